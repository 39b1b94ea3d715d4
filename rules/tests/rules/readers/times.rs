//! Stamps, lengths of time, schedules and the paths of receipts.

use lamplight_rules::receipts::path;
use lamplight_rules::time::cadence::Period;
use lamplight_rules::time::stamp::{self, Setting};
use lamplight_rules::time::zone::{Schedule, Zone};
use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, HOUR, MINUTE};
use proptest::prelude::*;
use proptest::sample::select;

use super::{assert_has_remedy, setting};
use crate::support::{at, seeded};

fn instant() -> impl Strategy<Value = Stamp> {
    (1_000_100_000..4_000_000_000_i64).prop_map(Stamp::from_unix)
}

fn wall(stamp: Stamp) -> String {
    stamp.to_string().replace('Z', "")
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_spelling_of_an_instant_reads_as_that_instant(instant in instant(), quarters in -48..=56_i64, millis in 0..1_000) {
        let (local, unix) = (wall(instant + quarters * 15 * MINUTE), instant.unix());
        let hours = format!("{}{:02}", if quarters < 0 { '-' } else { '+' }, quarters.abs() / 4);
        let minutes = format!("{:02}", quarters.abs() % 4 * 15);
        for text in [
            format!("{local}{hours}:{minutes}"),
            format!("{local}.{millis:03}4567{hours}{minutes}"),
            format!("{local},{millis:03}{hours}:{minutes}"),
            format!("{} {hours}{minutes}", local.replace('T', " ")),
            format!("{} UTC", wall(instant).replace('T', " ")),
            format!("{}Z", wall(instant).replace(['-', ':'], "")),
            format!("{unix}"),
            format!("{unix}.{millis:03}"),
            format!("{unix}{millis:03}"),
            format!("{unix}{millis:03}000000"),
            format!("/Date({unix}{millis:03}{hours}{minutes})/"),
        ] {
            prop_assert_eq!(stamp::read(&text, setting()), Ok(instant), "{}", text);
        }
    }

    #[test]
    fn a_stamp_with_no_offset_is_never_guessed(instant in instant(), noise in "[^0-9]{0,20}") {
        prop_assert!(stamp::read(&wall(instant), setting()).unwrap_err().contains("no offset"));
        assert_has_remedy(&stamp::read(&noise, setting()).unwrap_err());
        let tokyo: Zone = "Asia/Tokyo".parse().unwrap();
        let setting = Setting { zone: Some(&tokyo), written: instant };
        prop_assert_eq!(stamp::read(&wall(instant + 9 * HOUR), setting), Ok(instant));
    }

    #[test]
    fn a_receipts_path_gives_its_time_back(instant in instant(), unique in "[0-9a-z-]{1,20}") {
        let path = path::of(instant, &unique);
        let (folder, name) = path.split_once('/').unwrap();
        prop_assert_eq!(path::time(folder, name), Some(instant));
        prop_assert_eq!(path::day(folder), Some(instant + -(instant.unix() % DAY)));
    }

    #[test]
    fn a_length_of_time_is_the_sum_of_its_parts_and_needs_a_unit(days in 0..900_i64, hours in 0..99_i64, minutes in 0..999_i64, seconds in 1..9_999_i64) {
        let length = Period::from_seconds(days * DAY + hours * HOUR + minutes * MINUTE + seconds);
        for text in [
            length.to_string(),
            format!("{days}d {hours}h {minutes}m {seconds}s"),
            format!(" {days}D{hours}H{minutes}M{seconds}S "),
            format!("{days} days {hours} hours {minutes} minutes {seconds} seconds"),
        ] {
            prop_assert_eq!(text.parse(), Ok(length), "{}", text);
        }
        for text in [format!("{seconds}"), format!("-{seconds}s"), format!("{seconds}x")] {
            assert_has_remedy(&text.parse::<Period>().unwrap_err());
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_schedule_fires_when_a_walk_through_the_minutes_says(
        step in 1..60_i64,
        hours in prop::collection::btree_set(0..24_i64, 1..4),
        weekdays in (0..7_i64, 0..7_i64).prop_map(|(one, other)| one.min(other)..=one.max(other)),
        now in instant(),
    ) {
        let list: Vec<_> = hours.iter().map(i64::to_string).collect();
        let text = format!("*/{step} {} * * {}-{}", list.join(","), weekdays.start(), weekdays.end());
        let schedule: Schedule = text.parse().unwrap();
        // The first day of 1970 was a Thursday.
        let fires = |minute: &i64| minute % 60 % step == 0 && hours.contains(&(minute / 60 % 24)) && weekdays.contains(&((minute / 1_440 + 4) % 7));
        let (minute, stamp) = (now.unix() / 60, |minute| Stamp::from_unix(60 * minute));
        prop_assert_eq!(schedule.latest(now, &Zone::UTC), (0..=minute).rfind(fires).map(stamp), "{}", text);
        prop_assert_eq!(schedule.after(now, &Zone::UTC).map(|firing| firing.at), (minute + 1..).find(fires).map(stamp), "{}", text);
        assert_has_remedy(&format!("0 {text}").parse::<Schedule>().unwrap_err());
    }

    #[test]
    fn looking_back_and_ahead_agree_while_the_clocks_change(
        (zone, change) in select(&[
            ("Europe/Berlin", "2027-03-28T01:00:00Z"),
            ("Europe/Berlin", "2027-10-31T01:00:00Z"),
            ("Australia/Lord_Howe", "2027-04-03T15:00:00Z"),
            ("America/Santiago", "2027-09-05T04:00:00Z"),
        ][..]),
        schedule in "(0|30|\\*/20) (0|1|2|3|1-3|\\*) \\* \\* \\*",
        offset in -2 * HOUR..2 * HOUR,
    ) {
        let (zone, schedule, now): (Zone, Schedule, _) = (zone.parse().unwrap(), schedule.parse().unwrap(), at(change) + offset);
        let (latest, next) = (schedule.latest(now, &zone).unwrap(), schedule.after(now, &zone).unwrap().at);
        prop_assert!(latest <= now && now < next);
        prop_assert_eq!(schedule.after(latest, &zone).unwrap().at, next);
        prop_assert_eq!(schedule.latest(next, &zone), Some(next));
    }
}
