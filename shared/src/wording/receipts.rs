//! The receipts view's own words.

use super::{breakdown, count, inert, time_of_day};
use crate::receipts::{Cycle, History, Verdict};

pub const NO_PRODUCERS: &str =
    "No producer has filed a receipt. One that found nothing would say so like this:";
pub const FIRST_RECEIPT_COMMAND: &str =
    r#"lamplight receipt sign triage --examined 0 --produced 0 --reason "Public holiday""#;

impl History {
    /// `28 cycles: 20 work, 6 quiet, 1 failed, 1 gap`.
    pub fn tally(&self) -> String {
        let of = |verdict| self.cycles.iter().filter(|cycle| cycle.verdict == verdict).count();
        breakdown(
            count(self.cycles.len(), "cycle"),
            &Verdict::ALL.map(|verdict| (of(verdict), verdict.cycle_word())),
        )
    }
}

impl Cycle {
    pub fn when(&self) -> String {
        format!("{} {}", self.start.date(), time_of_day(self.start))
    }

    pub fn description(&self) -> String {
        format!("{}, {}: {}", self.when(), self.verdict.cycle_word(), inert(&self.sentence))
    }
}
