//! The end of what a desk's latest failed jobs printed. It may hold secrets, so it stays out of the office.

use lamplight_rules::jobs::Output;
use lamplight_rules::limits::JOB_OUTPUT;
use lamplight_shared::wording::cut;
use serde::{Deserialize, Serialize};

use super::StateFile;

const MOST_KEPT: usize = 25;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outputs {
    /// With each job's id, oldest first.
    jobs: Vec<(String, Output)>,
}

impl StateFile for Outputs {
    /// The folder that has one for each desk.
    const NAME: &'static str = "output";
    const VERSION: u32 = 1;
}

impl Outputs {
    pub fn key(desk: &str) -> String {
        format!("{}/{desk}.json", Self::NAME)
    }

    pub fn add(&mut self, job: &str, Output { text, cause }: Output) {
        let start = text.ceil_char_boundary(text.len().saturating_sub(JOB_OUTPUT));
        let output =
            Output { text: text[start..].to_owned(), cause: cause.map(|cause| cut(&cause, 200)) };
        self.jobs.retain(|(id, _)| id != job);
        self.jobs.push((job.to_owned(), output));
        self.jobs.drain(..self.jobs.len().saturating_sub(MOST_KEPT));
    }

    pub fn of(&self, job: &str) -> Option<&Output> {
        self.jobs.iter().find(|(id, _)| id == job).map(|(_, output)| output)
    }
}
