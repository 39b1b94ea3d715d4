use lamplight_shared::Tier::{Aging, Cold, Fresh, Stale, Unknown};
use lamplight_shared::time::{DAY, HOUR, MINUTE};
use lamplight_shared::{Stamp, Tier};
use serde_json::json;

use crate::support::{Office, assert_mentions, at, file, noon};

/// Checks the last second of fresh, aging and stale, a second either side, and the timer.
#[track_caller]
fn assert_edges(office: &Office, last_seconds: [Stamp; 3]) {
    for (last, [tier, next]) in
        last_seconds.into_iter().zip([[Fresh, Aging], [Aging, Stale], [Stale, Cold]])
    {
        let tiers = [-1, 0, 1].map(|offset| office.desk("bot", last + offset).tier);
        assert_eq!(tiers, [tier, tier, next], "around {last}");
        assert_eq!(office.judge(last).next_change, Some(last + 1));
    }
    assert_eq!(office.judge(last_seconds[2] + 1).next_change, None);
}

fn after_noon(seconds: [i64; 3]) -> [Stamp; 3] {
    seconds.map(|seconds| noon() + seconds)
}

#[test]
fn the_default_edges_are_4_24_and_48_hours() {
    assert_edges(&Office::default().with("bot", json!({})), after_noon([4 * HOUR, DAY, 2 * DAY]));
}

#[test]
fn the_config_moves_the_edges() {
    let office = Office::with_config("[tiers]\nfresh = '1m'\naging = '2m'\nstale = '1h'");
    assert_edges(&office.with("bot", json!({})), after_noon([60, 120, HOUR]));
}

#[test]
fn grace_is_a_fifth_of_the_interval_and_at_least_a_minute() {
    assert_edges(
        &Office::default().with("bot", json!({ "every": "15m" })),
        after_noon([900, 1080, 2160]),
    );
    assert_edges(
        &Office::default().with("bot", json!({ "every": "30s" })),
        after_noon([30, 90, 180]),
    );
}

#[test]
fn the_earlier_of_two_cadences_applies() {
    let config = "[desks.bot]\nevery = '1h'\ngrace = '5m'";
    assert_edges(
        &Office::with_config(config).with("bot", json!({ "every": "1d" })),
        after_noon([3600, 3900, 7800]),
    );
    assert_edges(
        &Office::with_config(config).with("bot", json!({ "every": "10m" })),
        after_noon([600, 900, 1800]),
    );
}

#[test]
fn a_weekday_schedule_sleeps_through_the_weekend_without_stretching_its_grace() {
    let mut office =
        Office::with_config("timezone = 'America/New_York'\n[desks.bot]\nschedule = '0 6 * * 1-5'");
    let friday = at("2027-03-12T11:00:00Z");
    office.write("bot", &file(json!({ "updated": friday })), friday);
    // The clocks go forward on the Sunday.
    let due = at("2027-03-15T10:00:00Z");
    let grace_ends = due + DAY / 5;
    assert_edges(&office, [due, grace_ends, grace_ends + (grace_ends - friday)]);
}

#[test]
fn a_report_up_to_five_minutes_before_a_daily_firing_is_that_firings() {
    let next_day = |early: i64| {
        let office = Office::with_config("[desks.bot]\nschedule = '0 12 * * *'\ngrace = '1h'")
            .with("bot", json!({ "updated": noon() + -early }));
        [DAY, DAY + HOUR + 1].map(|later| office.desk("bot", noon() + later).tier.is_stale())
    };
    assert_eq!([0, 60, 300].map(next_day), [[false, true]; 3]);
    assert_eq!(next_day(301), [true, true]);
}

#[test]
fn a_stamp_may_be_five_minutes_ahead_and_no_more() {
    let ahead = |seconds| {
        Office::default().with("bot", json!({ "updated": noon() + seconds })).desk("bot", noon())
    };
    assert_eq!([299, 300, 301].map(|seconds| ahead(seconds).tier), [Fresh, Fresh, Stale]);
    assert_eq!(ahead(301).updated, None);
    assert_mentions(&ahead(301).problems[0], &["`updated`", "ahead"]);
}

#[test]
fn an_invented_stamp_stays_unbelievable_until_it_changes() {
    let invented = noon() + HOUR;
    let mut office = Office::default().with("bot", json!({ "updated": invented }));
    assert_eq!(office.desk("bot", invented).tier, Stale);
    office.write("bot", &file(json!({ "updated": invented, "doing": "More" })), invented);
    assert_eq!(office.desk("bot", invented).tier, Stale);
    office.write("bot", &file(json!({ "updated": invented + 1 })), invented);
    assert_eq!(office.desk("bot", invented).tier, Fresh);
}

#[test]
fn a_clock_that_is_set_back_and_put_right_leaves_no_mark() {
    let office = Office::default().with("bot", json!({}));
    assert_eq!(office.desk("bot", noon() + -HOUR).tier, Stale);
    assert_eq!(office.judge(noon() + -HOUR).next_change, Some(noon() + -5 * MINUTE));
    assert_eq!(office.desk("bot", noon()).tier, Fresh);
}

#[test]
fn the_studio_tier_is_the_worst_on_duty() {
    let aged =
        |hours: i64, state: &str| json!({ "updated": noon() + -hours * HOUR, "state": state });
    let tier = |office: Office| -> Tier { office.board(noon()).tier };
    let fresh = |office: Office| office.with("a", aged(0, "idle"));
    let rostered = || Office::with_config("[rooms.r]\ndesks = ['ghost']");
    assert_eq!(tier(Office::default()), Unknown);
    assert_eq!(tier(rostered()), Unknown);
    assert_eq!(tier(Office::default().with("p", aged(0, "parked"))), Unknown);
    assert_eq!(tier(fresh(Office::default()).with("p", aged(99, "parked"))), Fresh);
    assert_eq!(tier(fresh(rostered())), Aging);
    assert_eq!(tier(fresh(rostered()).with("b", aged(30, "idle"))), Stale);
    assert_eq!(
        tier(fresh(Office::default()).with("b", aged(30, "idle")).with("c", aged(49, "idle"))),
        Cold
    );
}
