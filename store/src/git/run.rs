//! Running `git` so that it can neither ask a question nor take for ever.

use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group, setsid};

use super::address::without_users;
use crate::io_cause;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const LONGEST_TURN: Duration = Duration::from_secs(600);
/// For git to remove its lock files when told to stop, and for its last output to arrive.
const GRACE: Duration = Duration::from_secs(2);
/// Set inside git's hooks, where they would send us to another repository than the one meant.
const REDIRECTIONS: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
];
/// From a fetch under protocol 2, a fetch under an older one, and a push.
const HASH_MISMATCHES: [&str; 3] = [
    "mismatched algorithms",
    "this repository's object format",
    "this repository's hash algorithm",
];

pub(super) struct Git {
    command: Command,
    limit: Duration,
}

pub(super) struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder);
        for name in REDIRECTIONS {
            command.env_remove(name);
        }
        command.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            // Empty and not unset, so that git does not go on to core.askPass and SSH_ASKPASS.
            ("GIT_ASKPASS", ""),
            ("GCM_INTERACTIVE", "never"),
            ("SSH_ASKPASS_REQUIRE", "never"),
            // Some of its messages are recognised.
            ("LC_ALL", "C"),
        ]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Without a terminal, ssh fails where it would have asked.
        #[expect(unsafe_code, reason = "setsid is one system call, and safe after a fork")]
        unsafe {
            command.pre_exec(|| Ok(setsid().map(drop)?));
        }
        Self { command, limit: TIME_LIMIT }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// An error only if git could not be started or did not finish.
    pub fn run(mut self) -> anyhow::Result<Ran> {
        let mut child = self.command.spawn().map_err(|error| {
            anyhow!("git cannot be run ({}); install it, or put it on the PATH", io_cause(&error))
        })?;
        let group = Pid::from_child(&child);
        let (out, err) = (drain(child.stdout.take()), drain(child.stderr.take()));
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        let Ok(status) = ended.recv_timeout(self.limit) else {
            let _ = kill_process_group(group, Signal::TERM);
            if ended.recv_timeout(GRACE).is_err() {
                let _ = kill_process_group(group, Signal::KILL);
            }
            bail!("git did not finish in {} seconds", self.limit.as_secs());
        };
        Ok(Ran { code: status?.code(), out: collect(&out), err: collect(&err) })
    }

    /// What it printed, or its complaint as an error.
    pub fn text(self) -> anyhow::Result<String> {
        self.run()?.text()
    }

    /// The paths that it printed under `-z`.
    pub fn paths(self) -> anyhow::Result<Vec<String>> {
        Ok(self.text()?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// What it printed, or nothing if its answer is no.
    pub fn answer(self) -> anyhow::Result<Option<String>> {
        Ok(self.run()?.text().ok())
    }
}

impl Ran {
    pub fn is_ok(&self) -> bool {
        self.code == Some(0)
    }

    pub fn text(self) -> anyhow::Result<String> {
        if self.is_ok() {
            return Ok(self.out.trim_end_matches('\n').to_owned());
        }
        let complaint = if self.err.trim().is_empty() { &self.out } else { &self.err };
        let lines = complaint.lines().filter(|line| !line.starts_with("hint:"));
        let lines: Vec<_> = lines.map(|line| line.trim_start_matches("fatal: ")).collect();
        let complaint = without_users(&lines.join(" "));
        if let Some(remedy) = lines.iter().find(|line| line.contains("--add safe.directory")) {
            bail!(
                "git does not trust a repository that belongs to another user; work as that user, or allow it with `{}`",
                remedy.trim()
            );
        }
        if self.is_hash_mismatch() {
            bail!(
                "git: {complaint}; one repository uses SHA-1 and the other SHA-256, so check the remote and clone it again"
            );
        }
        if complaint.contains("terminal prompts disabled") {
            bail!(
                "git: {complaint}; nobody is asked for a password, so set up a credential helper or an SSH key"
            );
        }
        bail!("git: {complaint}")
    }

    /// Whether it failed because the remote names its objects with another hash function.
    pub fn is_hash_mismatch(&self) -> bool {
        !self.is_ok() && HASH_MISMATCHES.iter().any(|words| self.err.contains(words))
    }
}

/// Tries again while another git, such as an editor's, holds one of the clone's locks.
pub(super) fn run_past_locks(git: impl Fn() -> Git) -> anyhow::Result<Ran> {
    for attempt in 0..7 {
        let ran = git().run()?;
        if ran.is_ok() || !(ran.err.contains(".lock'") || ran.err.contains("cannot lock ref")) {
            return Ok(ran);
        }
        back_off(attempt);
    }
    git().run()
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut pipe, mut buffer) = (pipe?, [0; 8192]);
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            sender.send(buffer[..length].to_vec()).ok()?;
        }
        Some(())
    });
    receiver
}

/// Does not wait for the pipe's end, which a shared SSH connection can hold open for hours.
fn collect(chunks: &Receiver<Vec<u8>>) -> String {
    let bytes: Vec<_> = std::iter::from_fn(|| chunks.recv_timeout(GRACE).ok()).flatten().collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Keeps other Lamplights out of a repository until the file is dropped. Turns last as long as a
/// network takes, so they are waited for longer than a file's lock is.
pub(super) fn take_turn(folder: &Path) -> anyhow::Result<File> {
    let path = folder.join("lamplight-turn");
    let cannot = || format!("{} cannot be locked", path.display());
    let file = File::create(&path).or_else(|_| File::open(&path)).with_context(cannot)?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot),
            Err(TryLockError::WouldBlock) if began.elapsed() > LONGEST_TURN => {
                bail!("{}; resume or end the Lamplight that holds it", cannot())
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
        }
    }
}

/// Waits a random time whose ceiling doubles, so that those who collided do not collide again.
pub(super) fn back_off(attempt: u32) {
    let ceiling = (100 << attempt.min(5)).min(3_000);
    let random = getrandom::u64().unwrap_or_else(|_| std::process::id().into());
    std::thread::sleep(Duration::from_millis(random % ceiling));
}

#[cfg(test)]
mod slow {
    use super::*;

    #[test]
    fn a_git_that_hangs_is_stopped() {
        let git = Git::at(Path::new("/")).args(["-c", "alias.hang=!sleep 600", "hang"]);
        let error = git.within(Duration::from_millis(100)).text().unwrap_err();
        assert!(error.to_string().contains("did not finish"), "{error}");
    }
}
