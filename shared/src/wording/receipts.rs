//! The receipts view's own words.

use super::count;
use crate::receipts::{Cycle, History, Verdict};

pub const NO_PRODUCERS: &str =
    "No producer has filed a receipt. One that found nothing would say so like this:";
pub const FIRST_RECEIPT_COMMAND: &str =
    r#"lamplight receipt sign triage --examined 0 --produced 0 --reason "Public holiday""#;

impl History {
    /// `28 cycles: 20 work, 6 quiet, 1 failed, 1 gap`.
    pub fn tally(&self) -> String {
        let of = |verdict| self.cycles.iter().filter(|cycle| cycle.verdict == verdict).count();
        super::breakdown(
            count(self.cycles.len(), "cycle"),
            &mut Verdict::ALL.into_iter().map(|verdict| (of(verdict), verdict.cycle_word())),
        )
    }
}

impl Cycle {
    pub fn when(&self) -> String {
        [&self.start.date(), " ", &super::time_of_day(self.start)].concat()
    }

    pub fn description(&self) -> String {
        [&self.when(), ", ", self.verdict.cycle_word(), ": ", &super::inert(&self.sentence)]
            .concat()
    }
}
