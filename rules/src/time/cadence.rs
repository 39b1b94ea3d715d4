//! When a promised report is due, and how long it may be late.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, HOUR, MINUTE};

use super::zone::{Schedule, Zone};
use crate::reading::quoted;

/// In seconds: half of the shortest gap that cron can leave between two firings.
const EARLY: i64 = 30;

/// A length of time as people write it: `90s`, `15m`, `1h 30m`, `2 days`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period(i64);

impl Period {
    pub const fn from_seconds(seconds: i64) -> Self {
        Self(seconds)
    }

    pub fn seconds(self) -> i64 {
        self.0
    }

    pub fn std(self) -> Duration {
        Duration::from_secs(self.0.unsigned_abs())
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: u64 = 36_500 * DAY as u64;
        // Lower case, because the library reads `15M` as months.
        match humantime::parse_duration(text.trim().to_lowercase().as_str()) {
            Ok(length) if length.is_zero() || length.as_secs() > 0 => {
                Ok(Self(length.as_secs().min(LONGEST) as i64))
            }
            _ => Err(format!(
                "{} is not a length of time; write a number and a unit, such as \"90s\", \"15m\", \"4h\" or \"2d\"",
                quoted(text)
            )),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = [(DAY, "d"), (HOUR, "h"), (MINUTE, "m")]
            .into_iter()
            .find(|(unit, _)| self.0 % unit == 0);
        let (unit, letter) = whole.unwrap_or((1, "s"));
        write!(formatter, "{}{letter}", self.0 / unit)
    }
}

impl serde::Serialize for Period {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How often something has promised to report. With both `every` and `schedule`, the earlier
/// deadline applies.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cadence {
    /// The longest gap between two reports, such as "15m".
    pub every: Option<Period>,
    /// When it runs, as cron's five fields in the office's `timezone`.
    pub schedule: Option<Schedule>,
    /// How late a report may be. Default: a fifth of the interval, at least a minute.
    pub grace: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    /// The last second at which the report is on time.
    pub due: Stamp,
    /// The last second of grace.
    pub grace_ends: Stamp,
}

impl Cadence {
    pub fn is_set(&self) -> bool {
        self.every.is_some() || self.schedule.is_some()
    }

    /// The deadline that follows a report at `last`. `promised` is the reporter's own `every`.
    pub fn deadline(&self, last: Stamp, promised: Option<Period>, zone: &Zone) -> Option<Deadline> {
        self.deadline_with_lead(last, 0, promised, zone)
    }

    /// The same for a desk, whose report a little before a firing is that firing's: the clock that
    /// starts a bot is not always the one that stamps its report. A receipt gets no such benefit,
    /// since the late one of an earlier cycle would then answer a consumer for this one.
    pub fn desk_deadline(
        &self,
        last: Stamp,
        promised: Option<Period>,
        zone: &Zone,
    ) -> Option<Deadline> {
        self.deadline_with_lead(last, EARLY, promised, zone)
    }

    fn deadline_with_lead(
        &self,
        last: Stamp,
        lead: i64,
        promised: Option<Period>,
        zone: &Zone,
    ) -> Option<Deadline> {
        let periodic =
            [self.every, promised].into_iter().flatten().map(|every| (last + every.0, every.0));
        let scheduled =
            self.schedule.as_ref().and_then(|schedule| schedule.after(last + lead, zone));
        periodic
            .chain(scheduled.map(|firing| (firing.at, firing.interval)))
            .map(|(due, interval)| {
                let grace = self.grace.map_or((interval / 5).max(MINUTE), Period::seconds);
                Deadline { due, grace_ends: due + grace }
            })
            .min()
    }
}
