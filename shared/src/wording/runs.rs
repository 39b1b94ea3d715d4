//! The page's words for runs, beyond those that a diagnosis brings with it.

use super::{Outage, ago, cut, inert, span};
use crate::Stamp;
use crate::runs::{Action, Hold, Offer, RunEntry, TaskRow, TaskStatus};

pub const NO_RUNS: &str = "There are no runs yet. To start one: ";
pub const CREATE_RUN_COMMAND: &str = "runctl create my-run --task crawl --task embed:crawl";
pub const RUNS_LISTED: &str = "Every unfinished run, and the ten that finished last.";
pub const TIMELINE_LEGEND: &str =
    "The pale band is the task's p95. A bar thickens and turns red where it runs past that.";

impl RunEntry {
    /// `last progress 38m ago`.
    pub fn age(&self, now: Stamp) -> String {
        self.last_progress.map(|at| format!("last progress {}", ago(now - at))).unwrap_or_default()
    }
}

impl Action {
    pub fn label(self) -> &'static str {
        match self {
            Self::Accept => "Accept",
            Self::Release => "Release",
            Self::Retry => "Retry",
            Self::Escalate => "Escalate",
            Self::Cancel => "Cancel",
        }
    }
}

impl TaskRow {
    /// `in progress, stuck`. A failed task is always stuck, so that is left unsaid.
    pub fn status_text(&self) -> String {
        let stuck = if self.stuck && self.status != TaskStatus::Failed { ", stuck" } else { "" };
        let status = match self.status {
            TaskStatus::InProgress => "in progress",
            status => status.word(),
        };
        format!("{status}{stuck}")
    }
}

impl Hold {
    /// `38m so far, p95 5m`.
    pub fn sentence(&self) -> String {
        let (joint, ending) = match self.ending {
            TaskStatus::InProgress => (" ", "so far"),
            TaskStatus::Pending | TaskStatus::Blocked => (" then ", "released"),
            ending => (" then ", ending.word()),
        };
        let p95 = self.p95_seconds.map_or("not recorded".to_owned(), span);
        format!("{}{joint}{ending}, p95 {p95}", span(self.until - self.from))
    }
}

/// The warning over a run that is still shown although it could not be fetched again.
pub fn run_out_of_date(at: Stamp, now: Stamp, outage: &Outage) -> String {
    format!(
        "Not current: this is the run as it was {} ago, so its buttons are off. {}",
        span(now - at),
        outage.sentence()
    )
}

/// How an action ended. Only a refusal proves that nothing changed: an answer can be lost.
pub fn action_outcome(offer: &Offer, answer: Result<(), Outage>) -> String {
    let what = format!("{} {}", offer.action.word(), inert(&cut(&offer.task, 60)));
    match answer {
        Ok(()) => format!("Done: {what}."),
        Err(refusal @ Outage::Refused { status: 400..500, .. }) => {
            format!("Refused, and nothing changed: {}", refusal.sentence())
        }
        Err(outage) => {
            format!("It is not known whether this was done: {what}. {}", outage.sentence())
        }
    }
}
