use lamplight_rules::desks::record::DocumentRecord;
use lamplight_rules::judge;
use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, HOUR, WEEK};
use serde_json::{Value, json};

use crate::support::{Office, noon};

fn week(hours_ago: &[i64]) -> Value {
    json!({ "week": hours_ago.iter().map(|hours| json!({ "at": noon() + -hours * HOUR, "did": "x" })).collect::<Vec<_>>() })
}

fn top(office: &Office, now: Stamp) -> Vec<String> {
    office.board(now).desks.into_iter().filter(|desk| desk.top).map(|desk| desk.id).collect()
}

#[test]
fn the_roster_seats_first_then_the_file_then_the_default_room() {
    let office =
        Office::with_config("[rooms.money]\nname = 'Billing'\ndesks = ['a']\n[rooms.empty]")
            .with("a", json!({ "room": "Elsewhere" }))
            .with("b", json!({ "room": "BILLING" }))
            .with("c", json!({ "room": "Ｍｏｎｅｙ." }))
            .with("d", json!({ "room": "night_shift" }))
            .with("e", json!({ "room": "Night Shift" }))
            .with("f", json!({}))
            .with("g", json!({ "room": "-" }));
    let rooms: Vec<_> = office
        .board(noon())
        .rooms
        .iter()
        .map(|room| format!("{} {} {}", room.slug, room.name, room.desks.concat()))
        .collect();
    assert_eq!(rooms, ["_ Main floor fg", "money Billing abc", "night-shift Night Shift de"]);
}

#[test]
fn the_roster_key_covers_slugs_and_seats_and_nothing_else() {
    let key =
        |config: &str, fields| Office::with_config(config).with("a", fields).board(noon()).roster;
    let plain = key("", json!({ "room": "ops" }));
    assert_eq!(
        plain,
        key(
            "[rooms.ops]\nname = 'Operations'",
            json!({ "room": "Ops", "name": "Other", "state": "idle" })
        )
    );
    assert_ne!(plain, key("", json!({ "room": "dev" })));
    assert_ne!(plain, key("[rooms.ops]\ndesks = ['b']", json!({ "room": "ops" })));
}

#[test]
fn the_mark_goes_to_the_most_entries_then_the_latest() {
    assert_eq!(
        top(&Office::default().with("a", week(&[1])).with("b", week(&[9, 8])), noon()),
        ["b"]
    );
    assert_eq!(top(&Office::default().with("a", week(&[2])).with("b", week(&[1])), noon()), ["b"]);
    assert!(
        top(&Office::default().with("a", week(&[])).with("b", week(&[169, -5])), noon()).is_empty()
    );
}

#[test]
fn an_entry_counts_for_exactly_seven_days() {
    let office = Office::default().with("a", week(&[0]));
    assert_eq!([-1, 0, 1].map(|offset| top(&office, noon() + WEEK + offset).len()), [1, 1, 0]);
    let later = noon() + WEEK + 1;
    assert_eq!(judge::detail(&office.0, &office.desk("a", later), later).more.week, []);
}

#[test]
fn a_desks_hash_covers_its_status_documents_tier_and_mark() {
    let base = || Office::default().with("a", week(&[1]));
    let document = || DocumentRecord { path: "a.md".into(), digest: 1, problem: None };
    let (mut with_bio, mut with_report) = (base(), base());
    with_bio.0.bios.insert("a".into(), document());
    with_report.0.reports.insert("a".into(), document());
    let mut unlisted_field = week(&[1]);
    unlisted_field["model"] = "m-3".into();
    let hash = base().desk("a", noon()).hash;
    for changed in
        [with_bio, with_report, base().with("a", unlisted_field), base().with("b", week(&[1, 2]))]
    {
        assert_ne!(changed.desk("a", noon()).hash, hash);
    }
    assert_ne!(base().desk("a", noon() + DAY).hash, hash);
    assert_eq!(base().with("b", json!({})).desk("a", noon() + HOUR).hash, hash);
}
