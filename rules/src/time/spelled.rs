//! Dates and times as people and programs spell them.

use chrono::{DateTime, NaiveDateTime};
use lamplight_shared::Stamp;

/// A date and time as someone spelled it.
pub(super) enum Spelled {
    Exact(Stamp),
    /// No offset was given: the wall clock's reading, as if it were UTC.
    Local(Stamp),
}

/// Reads the spellings in which the order of day and month is certain.
pub(super) fn parse_spelled(text: &str) -> Option<Spelled> {
    const LAYOUTS: [&str; 10] = [
        "%Y-%m-%dT%H:%M:%S%.f",
        "%Y-%m-%d %H:%M:%S%.f",
        "%Y-%m-%dT%H:%M",
        "%Y-%m-%d %H:%M",
        "%Y/%m/%d %H:%M:%S%.f",
        "%Y/%m/%d %H:%M",
        "%Y%m%dT%H%M%S%.f",
        "%a %b %e %H:%M:%S %Y",
        "%a %b %e %I:%M:%S %p %Y",
        "%a %b %e %Y %H:%M:%S",
    ];
    let exact = |time: DateTime<_>| Spelled::Exact(Stamp::from_unix(time.timestamp()));
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or(DateTime::parse_from_rfc2822(text)) {
        return Some(exact(time));
    }
    // `date -Ins` puts a comma before the fraction; `date -u` puts the zone before the year.
    let mut text = text.to_uppercase().replace(',', ".").replace("GMT", "UTC");
    if text.contains("UTC") {
        let has_offset = [" +", " -", "C+", "C-"].iter().any(|sign| text.contains(sign));
        text = text.replace("UTC", "").trim().to_owned() + if has_offset { "" } else { "Z" };
    }
    LAYOUTS.iter().find_map(|layout| {
        let local = NaiveDateTime::parse_from_str(&text, layout)
            .map(|time| Spelled::Local(Stamp::from_unix(time.and_utc().timestamp())));
        local.or_else(|_| DateTime::parse_from_str(&text, &format!("{layout} %#z")).map(exact)).ok()
    })
}
