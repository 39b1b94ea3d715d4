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
        self.last_progress.map(|at| ["last progress ", &ago(now - at)].concat()).unwrap_or_default()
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
    /// Its status, and whether it is stuck where that does not go without saying.
    pub fn standing(&self) -> String {
        let stuck = if self.stuck && self.status != TaskStatus::Failed { ", stuck" } else { "" };
        let is_running = self.status == TaskStatus::InProgress;
        [if is_running { "in progress" } else { self.status.word() }, stuck].concat()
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
        [&span(self.until - self.from), joint, ending, ", p95 ", &p95].concat()
    }
}

/// The warning over a run that is kept on show although it could not be fetched again.
pub fn run_out_of_date(at: Stamp, now: Stamp, outage: &Outage) -> String {
    let age = span(now - at);
    [
        "Not current: this is the run as it was ",
        &age,
        " ago, so its buttons are off. ",
        &outage.sentence(),
    ]
    .concat()
}

/// How an action ended. Only a refusal proves that nothing changed: an answer can be lost.
pub fn action_outcome(offer: &Offer, answer: Result<(), Outage>) -> String {
    let what = [offer.action.word(), " ", &inert(&cut(&offer.task, 60))].concat();
    match answer {
        Ok(()) => ["Done: ", &what, "."].concat(),
        Err(refusal @ Outage::Refused { status: 400..500, .. }) => {
            ["Refused, and nothing changed: ", &refusal.sentence()].concat()
        }
        Err(outage) => {
            ["It is not known whether this was done: ", &what, ". ", &outage.sentence()].concat()
        }
    }
}
