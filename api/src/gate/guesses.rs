//! The limit on guessing the password. It never touches people who are already signed in.

use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, NotUntil, Quota, RateLimiter};
use tokio::sync::{Mutex, OwnedMutexGuard};

const EACH_A_MINUTE: NonZeroU32 = NonZeroU32::new(10).unwrap();
const ALL_A_MINUTE: NonZeroU32 = NonZeroU32::new(60).unwrap();

pub struct Guesses {
    each: DefaultKeyedRateLimiter<IpAddr>,
    all: DefaultDirectRateLimiter,
    hashing: Arc<Mutex<()>>,
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            each: RateLimiter::keyed(Quota::per_minute(EACH_A_MINUTE)),
            all: RateLimiter::direct(Quota::per_minute(ALL_A_MINUTE)),
            hashing: Arc::default(),
        }
    }
}

impl Guesses {
    /// Counts an attempt, or says how long to wait.
    pub fn allow(&self, address: IpAddr) -> Result<(), Duration> {
        // One IPv6 subscriber has a whole /64.
        let guesser = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let wait = |refusal: NotUntil<_>| refusal.wait_time_from(self.all.clock().now());
        self.each.check_key(&guesser).map_err(wait)?;
        self.all.check().map_err(wait)?;
        self.each.retain_recent();
        Ok(())
    }

    /// Each hash takes tens of mebibytes, so they run one at a time.
    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.hashing.clone().lock_owned().await
    }
}
