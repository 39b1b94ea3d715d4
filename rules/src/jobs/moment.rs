//! Instants to the millisecond, since one job can follow another within a second.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, SecondsFormat};
use lamplight_shared::Stamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PER_SECOND: i64 = 1_000;

/// Written as RFC 3339 in UTC. Arithmetic is in milliseconds.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, extend("format" = "date-time"))]
pub struct Moment(i64);

impl Moment {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Stamp::from_unix(i64::MAX).unix() * PER_SECOND))
    }

    pub fn start_of(stamp: Stamp) -> Self {
        Self(stamp.unix() * PER_SECOND)
    }

    pub fn end_of(stamp: Stamp) -> Self {
        Self::start_of(stamp) + (PER_SECOND - 1)
    }

    pub fn stamp(self) -> Stamp {
        Stamp::from_unix(self.0 / PER_SECOND)
    }
}

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Self {
        Self::from_millis(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
    }
}

impl Add<i64> for Moment {
    type Output = Self;

    fn add(self, millis: i64) -> Self {
        Self::from_millis(self.0.saturating_add(millis))
    }
}

impl Sub for Moment {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0).unwrap_or_default();
        formatter.write_str(&time.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = DateTime::parse_from_rfc3339(text);
        time.map(|time| Self::from_millis(time.timestamp_millis()))
            .map_err(|_| "expected a time such as 2027-03-09T08:15:00.250Z")
    }
}

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Moment> for String {
    fn from(moment: Moment) -> Self {
        moment.to_string()
    }
}
