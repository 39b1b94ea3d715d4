//! `lamplight wrap`. PORT ME

use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use clap::Args;
use lamplight_rules::desks::report::Report;
use lamplight_rules::time::cadence::Period;
use lamplight_service::operations::{AmendStatus, Operation};
use lamplight_shared::State;

use crate::backend::{Backend, Remote};
use crate::child::Child;
use crate::options::{self, Folders};
use crate::output::{self, Outcome};

/// How long the job waits for its first report, and its caller for the last.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
const LAST_PATIENCE: Duration = Duration::from_secs(10);
const BEATS_IN_A_PROMISE: u32 = 4;

/// Run a command, and report for it: working while it runs, then idle or blocked
#[derive(Args)]
#[command(after_help = "\
Streams, signals and the exit code pass through. A fault in reporting never stops the command.

Example:
  lamplight wrap backup --doing \"Backing up the database\" -- ./backup.sh --full")]
pub struct Wrap {
    /// The desk's id
    id: String,
    /// What it is on [default: the program's name]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = options::words)]
    doing: Option<String>,
    /// The desk's promise while the command runs, which sets how soon a killed one goes dark
    #[arg(long, value_name = "TIME", default_value = "2m")]
    every: Period,
    /// Use this server in place of the folder, with the token in LAMPLIGHT_TOKEN
    #[arg(long, env = "LAMPLIGHT_SERVER", value_name = "URL")]
    server: Option<String>,
    #[command(flatten)]
    has_dir: options::HasDir,
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Wrap {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        // Its arguments may hold secrets.
        let program =
            Path::new(&self.command[0]).file_name().unwrap_or_default().display().to_string();
        let every = self.every.max(Period::from_seconds(1));
        let beat = Report { every: Some(every), ..Report::default() };
        let afterwards = self.doing.is_none().then(|| format!("Ran {program}"));
        let first = Report {
            state: Some(State::Working),
            doing: Some(self.doing.unwrap_or(format!("Running {program}"))),
            ..beat.clone()
        };
        let ((last_word, last_words), (attempted, attempts)) = (mpsc::channel(), mpsc::channel());
        let reporter = Reporter {
            backend: Remote::parse(self.server.as_deref(), self.has_dir)
                .and_then(|remote| Backend::new(folders, &remote)),
            id: self.id,
            attempted,
        };
        std::thread::spawn(move || {
            reporter.run(first, &beat, every.std() / BEATS_IN_A_PROMISE, &last_words)
        });
        let _ = attempts.recv_timeout(FIRST_PATIENCE);

        let ending = match Child::start(&self.command, &[], false) {
            Ok(child) => child.ending(),
            Err(ending) => {
                output::notice(&ending.words);
                ending
            }
        };
        let (state, block) = if ending.code == 0 {
            (State::Idle, None)
        } else {
            (State::Blocked, Some(format!("{program}: {}", ending.words)))
        };
        let _ = last_word.send(Report {
            state: Some(state),
            doing: afterwards,
            block,
            ..Report::default()
        });
        let mut waits = std::iter::repeat_with(|| attempts.recv_timeout(LAST_PATIENCE));
        if waits.find_map(Result::err) == Some(RecvTimeoutError::Timeout) {
            output::notice(
                "the command's end could not be reported in time, so its desk will go silent",
            );
        }
        Ok(Outcome::Passed(ending.code))
    }
}

/// Sends reports in order, on a thread of its own, so that none can hold the job up.
struct Reporter {
    backend: anyhow::Result<Backend>,
    id: String,
    /// Told of the first attempt, and dropped after the last.
    attempted: Sender<()>,
}

impl Reporter {
    fn run(self, first: Report, beat: &Report, pause: Duration, last_words: &Receiver<Report>) {
        let mut complaint = None;
        let mut send = |report: &Report| {
            let outcome = match &self.backend {
                Ok(backend) => backend
                    .execute(AmendStatus::on(&self.id, report.clone()))
                    .map_err(|error| format!("{error:#}")),
                Err(error) => Err(format!("{error:#}")),
            };
            let news = outcome.as_ref().map_or_else(
                |cause| Some(format!("not reported: {cause}")),
                |filed| filed.notice.clone(),
            );
            if news.is_some() && news != complaint {
                output::notice(complaint.insert(news.unwrap_or_default()));
            }
            outcome.is_ok()
        };
        let mut has_begun = send(&first);
        let _ = self.attempted.send(());
        let last = loop {
            match last_words.recv_timeout(pause) {
                Ok(last) => break last,
                // Later beats say no more than "alive", so the job's own reports stand.
                Err(RecvTimeoutError::Timeout) => {
                    has_begun |= send(if has_begun { beat } else { &first })
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        };
        send(&Report { doing: last.doing.clone().or(first.doing.filter(|_| !has_begun)), ..last });
    }
}
