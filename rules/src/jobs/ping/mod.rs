//! Pings, as jobs. A ping carries no clock and no sequence, so the receiver describes its job.

mod request;
mod signal;

use lamplight_shared::time::{DAY, HOUR, MINUTE};
use lamplight_shared::wording::cut;

pub use self::request::{Protocol, Request, is_slug};
pub use self::signal::{Failure, Signal};
use super::assess::PING;
use super::{Ending, Job, JobsFile, Moment, Outcome, Output, cause};
use crate::config::DeskConfig;
use crate::time::cadence::Period;

/// In milliseconds. So soon after a run's end, the same word about it is a retry or a straggler.
/// Any later, its id is being used again.
const REPEAT_WITHIN: i64 = MINUTE * 1_000;
/// In characters.
const LONGEST_GIST: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Ping {
    pub signal: Signal,
    /// Pairs a start with its ending.
    pub run: Option<String>,
    pub body: String,
    /// From its query. It says more than the body does.
    pub message: String,
    /// Whether it may make a desk that a slug names.
    pub creates: bool,
}

impl Ping {
    /// The jobs that it begins, changes or ends. The one that it is about comes last.
    pub fn describe(&self, file: &JobsFile, now: Moment) -> Vec<Job> {
        // Only what begins later mends a failure, so no two pings may share an instant.
        let latest = file.jobs.iter().map(|job| job.news).chain(file.cleared).max();
        let now = latest.map_or(now, |latest| now.max(latest + 1));
        let words = gist(&self.message).or_else(|| gist(&self.body));
        match &self.signal {
            Signal::Start => self.start(file, words, now),
            Signal::Log => Vec::from_iter(self.log(file, words)),
            Signal::Success { exit_status } => {
                let ending = Ending::new(now, Outcome::Done, None);
                Vec::from_iter(self.end(
                    file,
                    words,
                    Ending { exit_status: *exit_status, ..ending },
                ))
            }
            Signal::Failure(Failure { summary, exit_status }) => {
                let ending = Ending::new(now, Outcome::Failed, Some(summary.clone()));
                let ending = Ending { exit_status: *exit_status, cause: words, ..ending };
                Vec::from_iter(self.end(file, None, ending))
            }
        }
    }

    /// What a failure printed. Its cause is already in its ending.
    pub fn into_output(self) -> Option<Output> {
        let text = format!("{}\n{}", self.body.trim_end(), self.message);
        let is_kept = matches!(self.signal, Signal::Failure(_)) && !text.trim().is_empty();
        is_kept.then(|| Output { text: cause::as_shown(text.trim()), cause: None })
    }

    /// A traced script prints its own ping address, and a preview of that in an alert would ping.
    pub fn hide(&mut self, token: &str) {
        for text in [&mut self.body, &mut self.message] {
            *text = text.replace(token, "TOKEN");
        }
    }

    fn start(&self, file: &JobsFile, doing: Option<String>, now: Moment) -> Vec<Job> {
        let last = self.last_of_its_run(file);
        let is_this_run = |job: &Job| job.ending.is_none() || now - job.news <= REPEAT_WITHIN;
        if self.run.is_some() && last.is_some_and(is_this_run) {
            return Vec::new();
        }
        let lost = last.filter(|job| job.ending.is_none()).cloned().map(|mut job| {
            let summary = "it began, and had not ended when it began again".to_owned();
            // Dated now, a loss that was already dismissed or mended would be new trouble.
            job.end(Ending::new(job.seen, Outcome::Lost, Some(summary)));
            job
        });
        lost.into_iter().chain([Job { doing, ..self.new_job(now) }]).collect()
    }

    /// It is neither news nor a sign of life, so it moves none of the job's times.
    fn log(&self, file: &JobsFile, words: Option<String>) -> Option<Job> {
        let last = || self.last_of_its_run(file);
        let mut job = self.unfinished(file).or_else(last)?.clone();
        let place = if job.ending.is_none() { &mut job.doing } else { &mut job.note };
        *place = Some(words?);
        job.sequence += 1;
        Some(job)
    }

    fn end(&self, file: &JobsFile, doing: Option<String>, ending: Ending) -> Option<Job> {
        let is_the_same = |known: &Ending| {
            ending.at - known.at <= REPEAT_WITHIN
                && Ending { at: known.at, ..ending.clone() } == *known
        };
        let known = self.last_of_its_run(file).and_then(|job| job.ending.as_ref());
        if self.run.is_some() && known.is_some_and(is_the_same) {
            return None;
        }
        // Paired by a guess with a start that later work has made up for, a failure would not show.
        let would_be_hidden = |job: &Job| {
            let is_done = |later: &Job| later.ending.as_ref().is_some_and(|it| !it.is_trouble());
            let is_a_guess = self.run.is_none() && ending.is_trouble();
            is_a_guess && file.jobs.iter().any(|other| other.began > job.began && is_done(other))
        };
        let started = self.unfinished(file).filter(|job| !would_be_hidden(job));
        let mut job = started.cloned().unwrap_or_else(|| self.new_job(ending.at));
        job.doing = doing.or(job.doing);
        job.end(ending);
        Some(job)
    }

    /// The job that still waits for this ping's word. A ping that names no run may also be about
    /// the latest start of any, as in Healthchecks.
    fn unfinished<'a>(&self, file: &'a JobsFile) -> Option<&'a Job> {
        let is_unfinished =
            |job: &&Job| job.ending.as_ref().is_none_or(|ending| ending.outcome == Outcome::Lost);
        let latest =
            file.jobs.iter().rfind(|job| job.source == PING).filter(|_| self.run.is_none());
        self.last_of_its_run(file).filter(is_unfinished).or(latest.filter(is_unfinished))
    }

    fn last_of_its_run<'a>(&self, file: &'a JobsFile) -> Option<&'a Job> {
        let prefix = self.id_prefix();
        file.jobs.iter().rfind(|job| job.source == PING && job.id.starts_with(&prefix))
    }

    fn new_job(&self, now: Moment) -> Job {
        Job::new(format!("{}{}", self.id_prefix(), now - Moment::default()), PING, now)
    }

    fn id_prefix(&self) -> String {
        format!("{}.", self.run.as_deref().unwrap_or(PING))
    }
}

/// A line by itself was written to be read, even if in a log it would pass for a progress meter,
/// as `Disk at 97%` would.
fn gist(text: &str) -> Option<String> {
    let only_line = || {
        let shown = cause::as_shown(text).trim().to_owned();
        let is_a_trailer = shown.starts_with("[runitor]");
        Some(shown).filter(|line| !line.is_empty() && !line.contains('\n') && !is_a_trailer)
    };
    cause::of(text).or_else(only_line).map(|line| cut(&line, LONGEST_GIST))
}

/// The settings of a desk that a ping made, until someone gives it a cadence: Healthchecks' own
/// for a new check, which are a job a day and an hour's grace.
pub(crate) fn created_settings(configured: &DeskConfig) -> DeskConfig {
    let mut settings = configured.clone();
    settings.cadence.every = Some(Period::from_seconds(DAY));
    settings.cadence.grace.get_or_insert(Period::from_seconds(HOUR));
    settings
}
