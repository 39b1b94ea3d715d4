//! When a promised report is due, and how long it may be late.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, HOUR, MINUTE};

use super::stamp::CLOCK_SKEW;
use super::zone::{Schedule, Zone};
use crate::reading::quoted;

/// In seconds: how early work may be for a firing, unless the schedule is sparse enough for more.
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cadence {
    pub every: Option<Period>,
    pub schedule: Option<Schedule>,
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

    /// The deadline that follows a receipt at `last`. `promised` is the reporter's own `every`.
    pub fn deadline(&self, last: Stamp, promised: Option<Period>, zone: &Zone) -> Option<Deadline> {
        self.desk_deadline(last, last, promised, zone)
    }

    /// The same for a desk's work, which took from `began` to `ended`.
    pub fn desk_deadline(
        &self,
        began: Stamp,
        ended: Stamp,
        promised: Option<Period>,
        zone: &Zone,
    ) -> Option<Deadline> {
        // The long grace of a rare firing must not cover for a short `every`.
        let earliest = |one: Deadline, other: Deadline| Deadline {
            due: one.due.min(other.due),
            grace_ends: one.grace_ends.min(other.grace_ends),
        };
        self.deadlines(began, ended, promised, zone).map(|(deadline, _)| deadline).reduce(earliest)
    }

    /// When work that began at this instant counts as having begun. Work a little before a firing
    /// is that firing's: the clock that starts a bot is not always the one that stamps its report.
    /// A receipt gets no such benefit, since the late one of an earlier cycle would then answer a
    /// consumer for this one.
    pub fn counted_start(&self, began: Stamp, zone: &Zone) -> Stamp {
        let Some(firing) = self.schedule.as_ref().and_then(|schedule| schedule.after(began, zone))
        else {
            return began;
        };
        let share = firing.gap / 15;
        // Work within the grace of the firing before is that one's, and must not count for both.
        // A grace that reaches the next firing lets one be missed in any case.
        let allowance = match firing.gap - self.grace_for(firing.gap) {
            ..=0 => share.min(EARLY),
            beyond_grace => share.clamp(EARLY, CLOCK_SKEW).min(beyond_grace - 1),
        };
        if firing.at - began <= allowance { firing.at } else { began }
    }

    /// In seconds: the interval plus the grace, as they are at this instant.
    pub fn longest_cycle(&self, at: Stamp, promised: Option<Period>, zone: &Zone) -> Option<i64> {
        let length =
            |(deadline, interval): (Deadline, i64)| interval + (deadline.grace_ends - deadline.due);
        self.deadlines(at, at, promised, zone).map(length).min()
    }

    /// Each deadline that applies, with its interval.
    fn deadlines(
        &self,
        scheduled_after: Stamp,
        counted_from: Stamp,
        promised: Option<Period>,
        zone: &Zone,
    ) -> impl Iterator<Item = (Deadline, i64)> {
        let every = [self.every, promised].into_iter().flatten();
        let periodic = every.map(move |every| (counted_from + every.0, every.0));
        let scheduled =
            self.schedule.as_ref().and_then(|schedule| schedule.after(scheduled_after, zone));
        periodic.chain(scheduled.map(|firing| (firing.at, firing.interval))).map(
            |(due, interval)| {
                (Deadline { due, grace_ends: due + self.grace_for(interval) }, interval)
            },
        )
    }

    fn grace_for(&self, interval: i64) -> i64 {
        self.grace.map_or((interval / 5).max(MINUTE), Period::seconds)
    }
}
