//! Named time zones and cron schedules. The only module that names jiff and croner.

use std::str::FromStr;
use std::sync::{Arc, Mutex};

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use lamplight_shared::Stamp;
use lamplight_shared::wording::cut;

use crate::reading::quoted;

#[derive(Clone, Debug, PartialEq)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The earlier and the later instant at which this zone's clocks read `wall`. They differ
    /// only in the hour that the clocks change.
    pub(crate) fn instants(&self, wall: Stamp) -> Option<[Stamp; 2]> {
        let reading = TimeZone::UTC.to_datetime(Timestamp::from_second(wall.unix()).ok()?);
        let choices = self.0.to_ambiguous_timestamp(reading);
        Some([choices.earlier().ok()?, choices.later().ok()?].map(stamp))
    }

    fn at(&self, instant: Stamp) -> Option<ZonedDateTime> {
        Some(Timestamp::from_second(instant.unix()).ok()?.to_zoned_datetime(self.0.clone()))
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown());
        known.map(Self).ok_or_else(|| {
            format!(
                "{} is not a time zone; use a name such as \"Europe/Lisbon\" or \"UTC\"",
                quoted(name)
            )
        })
    }
}

/// A cron expression.
#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Arc<Cron>,
    /// The board is judged far more often than a bot reports, and searching cron is slow.
    latest_answer: Arc<Mutex<Option<(Stamp, Zone, Firing)>>>,
}

/// One time that a schedule fires.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Firing {
    pub at: Stamp,
    /// The shorter of the gaps to its neighbours, so that a weekend stretches nothing.
    pub interval: i64,
}

impl Schedule {
    /// The last firing that is not later than `instant`.
    pub fn latest(&self, instant: Stamp, zone: &Zone) -> Option<Stamp> {
        Some(stamp(self.cron.find_previous_occurrence(&zone.at(instant)?, true).ok()?.timestamp()))
    }

    /// The first firing later than `instant`.
    pub fn after(&self, instant: Stamp, zone: &Zone) -> Option<Firing> {
        let mut latest = self.latest_answer.lock().ok()?;
        if let Some((asked, asked_zone, firing)) = &*latest
            && (*asked, asked_zone) == (instant, zone)
        {
            return Some(*firing);
        }
        let next = self.cron.find_next_occurrence(&zone.at(instant)?, false).ok()?;
        let at = stamp(next.timestamp());
        let neighbours = [
            self.cron.find_previous_occurrence(&next, false),
            self.cron.find_next_occurrence(&next, false),
        ];
        let gaps =
            neighbours.into_iter().flatten().map(|other| (stamp(other.timestamp()) - at).abs());
        let firing = Firing { at, interval: gaps.min().unwrap_or(0) };
        *latest = Some((instant, zone.clone(), firing));
        Some(firing)
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Self) -> bool {
        self.cron == other.cron
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refusal = |cause: &dyn std::fmt::Display| {
            format!(
                "{} is not a usable schedule ({}); write cron's five fields, such as \"0 2 * * *\"",
                quoted(text),
                cut(&cause.to_string(), 120)
            )
        };
        // Crontabs in the wild have `5/15`, which strict cron refuses.
        let parser = CronParser::builder()
            .sloppy_ranges(true)
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .build();
        let cron = parser.parse(text).map_err(|cause| refusal(&cause))?;
        let long_ago = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
        cron.find_next_occurrence(&long_ago, true).map_err(|_| refusal(&"it never fires"))?;
        Ok(Self { cron: Arc::new(cron), latest_answer: Arc::default() })
    }
}

fn stamp(timestamp: Timestamp) -> Stamp {
    Stamp::from_unix(timestamp.as_second())
}
