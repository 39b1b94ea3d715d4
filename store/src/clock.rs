//! The system's clock, which the rules never read.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use lamplight_shared::Stamp;
use lamplight_shared::time::MINUTE;

pub fn now() -> Stamp {
    stamp(SystemTime::now())
}

/// The second that `time` lies in.
pub fn stamp(time: SystemTime) -> Stamp {
    Stamp::from_unix(since_epoch(time).as_secs().cast_signed())
}

/// How long it is until `instant` begins; zero if it has.
pub fn until(instant: Stamp) -> Duration {
    Duration::from_secs(instant.unix().unsigned_abs())
        .saturating_sub(since_epoch(SystemTime::now()))
}

/// Notices when the clock is set, or the machine has slept.
pub struct Steps(Instant, Stamp);

impl Default for Steps {
    fn default() -> Self {
        Self(Instant::now(), now())
    }
}

impl Steps {
    /// Since it was last asked, by over a minute.
    pub fn has_stepped(&mut self) -> bool {
        let Self(instant, stamp) = std::mem::take(self);
        (self.1 - stamp - (self.0 - instant).as_secs().cast_signed()).abs() > MINUTE
    }
}

pub fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}
