//! The system's clock, which `lamplight-shared` never reads.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lamplight_shared::Stamp;

pub fn now() -> Stamp {
    Stamp::from_unix(since_epoch().as_secs().cast_signed())
}

/// How long it is until `instant` begins; zero if it has.
pub fn until(instant: Stamp) -> Duration {
    Duration::from_secs(instant.unix().unsigned_abs()).saturating_sub(since_epoch())
}

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
