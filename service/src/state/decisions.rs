//! Dismissals and retirements. They silence a desk, so no bot may be able to write them.

use lamplight_rules::desks::decisions::Decisions;

use super::StateFile;

impl StateFile for Decisions {
    const NAME: &'static str = "dismissals.json";
    const VERSION: u32 = 1;
}
