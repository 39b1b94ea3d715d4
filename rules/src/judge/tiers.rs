//! The one tier table.

use lamplight_shared::{Stamp, Tier};

use crate::config::Tiers;
use crate::time::cadence::Deadline;
use crate::time::clock::Clock;

/// The last second of each tier, for one stamp.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    fresh: Stamp,
    aging: Stamp,
    stale: Stamp,
}

impl Edges {
    pub fn new(updated: Stamp, tiers: Tiers, deadline: Option<Deadline>) -> Self {
        match deadline {
            Some(Deadline { due, grace_ends }) => {
                Self { fresh: due, aging: grace_ends, stale: grace_ends + (grace_ends - updated) }
            }
            None => Self {
                fresh: updated + tiers.fresh.seconds(),
                aging: updated + tiers.aging.seconds(),
                stale: updated + tiers.stale.seconds(),
            },
        }
    }

    pub fn tier(self, clock: &mut Clock) -> Tier {
        let table =
            [(self.fresh, Tier::Fresh), (self.aging, Tier::Aging), (self.stale, Tier::Stale)];
        table
            .into_iter()
            .find(|(last_second, _)| !clock.is_past(*last_second))
            .map_or(Tier::Cold, |(_, tier)| tier)
    }

    pub fn goes_stale(self) -> Stamp {
        self.aging + 1
    }
}
