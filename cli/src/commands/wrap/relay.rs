//! Passes a command's output on unchanged, and remembers its end.
//!
//! A stream that is a terminal is handed to the command itself, and so is not remembered: nothing in
//! between could leave job control, line editing and full-screen programs as they are.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::tail::Tail;
use crate::child::Streams;

/// As much as a pipe usually holds, so that one read takes all that was written before it.
const CHUNK: usize = 64 << 10;
/// For what the command's own `tee` or the like still has to write when the command has ended.
const LINGER: Duration = Duration::from_millis(200);

pub struct Relay {
    /// Closing it says that the command has ended.
    running: PipeWriter,
    thread: JoinHandle<Relayed>,
}

#[derive(Default)]
pub struct Relayed {
    pub tail: Tail,
    /// A write that failed, such as to a full disk. The command would have been told, and was not.
    pub fault: Option<io::Error>,
}

struct Stream {
    number: usize,
    from: PipeReader,
    to: File,
}

impl Relay {
    pub fn start() -> io::Result<(Self, Streams)> {
        let own = [io::stdout().as_fd(), io::stderr().as_fd()].map(|fd| fd.try_clone_to_owned());
        let (mut streams, mut given) = (Vec::<Stream>::new(), Streams::default());
        for (number, to) in own.into_iter().enumerate() {
            let to = File::from(to?);
            // After `2>&1`, only one pipe for both keeps their order.
            if streams.first().is_some_and(|first| is_the_same(&first.to, &to)) {
                given[number] = given[0].as_ref().map(PipeWriter::try_clone).transpose()?;
            } else if !to.is_terminal() {
                let (from, writer) = io::pipe()?;
                given[number] = Some(writer);
                streams.push(Stream { number, from, to });
            }
        }
        let (ended, running) = io::pipe()?;
        let thread = thread::Builder::new().spawn(move || relay(streams, &ended))?;
        Ok((Self { running, thread }, given))
    }

    /// Returns once all that the command wrote has been passed on.
    pub fn finish(self) -> Relayed {
        drop(self.running);
        self.thread.join().unwrap_or_default()
    }
}

/// One thread serves both streams, standard output first. So when it cannot tell which was written
/// last, the tail ends with the errors.
fn relay(mut streams: Vec<Stream>, ended: &PipeReader) -> Relayed {
    let (mut relayed, mut buffer) = (Relayed::default(), vec![0; CHUNK]);
    let mut deadline: Option<Instant> = None;
    while !streams.is_empty() {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let pipes = streams.iter().map(|stream| &stream.from);
        let mut ready = readable(pipes.chain(left.is_none().then_some(ended)), left).into_iter();
        streams.retain_mut(|stream| {
            ready.next() != Some(true) || stream.pass_on(&mut buffer, &mut relayed)
        });
        if ready.next() == Some(true) {
            deadline = Some(Instant::now() + LINGER);
        } else if left == Some(Duration::ZERO) {
            break;
        }
    }
    for stream in streams {
        stream.leave(&mut buffer, &mut relayed);
    }
    relayed
}

impl Stream {
    /// Returns whether the stream goes on.
    fn pass_on(&mut self, buffer: &mut [u8], relayed: &mut Relayed) -> bool {
        let bytes = match self.from.read(buffer) {
            Ok(0) => return false,
            Ok(length) => &buffer[..length],
            Err(error) => return error.kind() == ErrorKind::Interrupted,
        };
        relayed.tail.push(self.number, bytes);
        match write_patiently(&mut self.to, bytes) {
            // Closing our end tells the command, as the reader's leaving would have.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return false,
            Err(error) => relayed.fault = Some(error),
            Ok(()) => {}
        }
        true
    }

    /// Something that the command left running may still write here, and would die of a closed pipe.
    /// A `cat` serves it for as long as it lives.
    fn leave(mut self, buffer: &mut [u8], relayed: &mut Relayed) {
        let has_more = readable([&self.from].into_iter(), Some(Duration::ZERO)) == [true];
        if !has_more || self.pass_on(buffer, relayed) {
            let mut cat = Command::new("cat");
            cat.stdin(self.from).stdout(self.to).stderr(Stdio::null());
            let _ = cat.current_dir("/").process_group(0).spawn();
        }
    }
}

fn readable<'a>(pipes: impl Iterator<Item = &'a PipeReader>, wait: Option<Duration>) -> Vec<bool> {
    let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    // If a signal interrupts it, nothing is ready and the caller asks again.
    let _ = poll(&mut polled, wait.and_then(|wait| Timespec::try_from(wait).ok()).as_ref());
    polled.iter().map(|pipe| !pipe.revents().is_empty()).collect()
}

/// `write_all`, for a stream that whoever shares it may have made non-blocking.
fn write_patiently(to: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match to.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(length) => bytes = &bytes[length..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                let _ = poll(&mut [PollFd::new(to, PollFlags::OUT)], None);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn is_the_same(one: &File, other: &File) -> bool {
    let identity = |file: &File| file.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some() && identity(one) == identity(other)
}
