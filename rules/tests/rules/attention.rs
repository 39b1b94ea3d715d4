use lamplight_rules::judge;
use lamplight_rules::records::Records;
use lamplight_shared::time::{DAY, HOUR};
use lamplight_shared::{AttentionKind, Stamp, State, Tier};
use serde_json::json;

use crate::support::{Office, assert_mentions, file, noon};

fn items(office: &Office, now: Stamp) -> Vec<(AttentionKind, Stamp, String)> {
    office.board(now).attention.into_iter().map(|item| (item.kind, item.since, item.text)).collect()
}

#[test]
fn a_blocked_desk_that_falls_silent_shows_both_in_one_item() {
    let office = Office::default()
        .with("bot", json!({ "name": "Ada", "state": "blocked", "block": "No key" }));
    assert_eq!(
        items(&office, noon()),
        [(AttentionKind::Blocked, noon(), "Ada is blocked: No key".into())]
    );
    let silence = (
        AttentionKind::Stale,
        noon() + DAY + 1,
        "Ada has gone silent, last said blocked: No key".into(),
    );
    assert_eq!(items(&office, noon() + 9 * DAY), [silence]);
}

#[test]
fn heartbeats_do_not_restart_a_block() {
    let mut office = Office::default();
    let mut say = |state: &str, hours: i64| {
        let now = noon() + hours * HOUR;
        office.write("bot", &file(json!({ "state": state, "updated": now })), now);
        items(&office, now).first().map(|(_, since, _)| (*since - noon()) / HOUR)
    };
    assert_eq!(
        [say("blocked", 0), say("blocked", 1), say("idle", 2), say("blocked", 3)],
        [Some(0), Some(0), None, Some(3)]
    );
}

#[test]
fn parked_and_resting_on_demand_desks_page_nobody() {
    let office = Office::default()
        .with("a", json!({ "state": "parked" }))
        .with("b", json!({ "on_demand": true }));
    assert!(!office.desk("b", noon() + DAY).parked);
    let board = office.board(noon() + 3 * DAY);
    assert_eq!(board.attention, []);
    let resting = board.desk("b").unwrap();
    assert_eq!(
        (resting.parked, resting.tier, resting.state),
        (true, Tier::Cold, Some(State::Working))
    );
}

#[test]
fn on_demand_excuses_neither_a_configured_cadence_nor_a_missing_stamp() {
    let office = Office::with_config("[desks.a]\nevery = '1h'")
        .with("a", json!({ "on_demand": true }))
        .with("b", json!({ "on_demand": true, "updated": null }));
    assert_eq!(items(&office, noon() + DAY).len(), 2);
}

#[test]
fn an_expected_desk_with_no_file_is_unknown() {
    let board =
        Office::with_config("[rooms.r]\ndesks = ['a']\n[desks.b]\nevery = '1h'").board(noon());
    assert_eq!(
        board.desks.iter().map(|desk| (desk.tier, desk.state)).collect::<Vec<_>>(),
        [(Tier::Unknown, None); 2]
    );
    assert_eq!(
        board.attention.iter().map(|item| item.kind).collect::<Vec<_>>(),
        [AttentionKind::Unknown; 2]
    );
}

#[test]
fn a_half_written_file_keeps_its_content_and_is_a_problem_after_five_seconds() {
    let mut office = Office::default().with("bot", json!({ "doing": "Sorting" }));
    let before = office.board(noon());
    office.write("bot", "{\"sta", noon());
    office.write("bot", "{\"state", noon() + 3);
    assert_eq!(office.board(noon() + 4), before);
    assert_eq!(office.judge(noon() + 4).next_change, Some(noon() + 5));
    let desk = office.desk("bot", noon() + 5);
    assert_eq!((desk.doing.as_str(), desk.tier, desk.unreadable), ("Sorting", Tier::Fresh, true));
    assert_mentions(&items(&office, noon() + 5)[0].2, &["cannot be read", "ends early"]);
    assert_eq!(office.desk("bot", noon() + 3 * DAY).tier, Tier::Cold);
    office.write("bot", &file(json!({ "doing": "Sorting" })), noon() + 9);
    assert_eq!(office.board(noon() + 9), before);
}

#[test]
fn a_file_that_was_never_readable_is_stale_at_once() {
    let mut office = Office::default();
    office.write("bot", "", noon());
    assert_eq!(office.desk("bot", noon()).tier, Tier::Stale);
    assert_eq!(items(&office, noon())[0].0, AttentionKind::Unreadable);
}

#[test]
fn an_office_that_cannot_be_read_is_never_in_daylight() {
    let mut office = Office::default().with("bot", json!({}));
    office.0.set_fault(Records::FOLDER, Some("Gone.".into()), noon());
    office.0.set_fault(Records::FOLDER, Some("Still gone.".into()), noon() + 9);
    assert_eq!(office.board(noon()).tier, Tier::Unknown);
    assert_eq!(items(&office, noon() + 9), [(AttentionKind::Fault, noon(), "Still gone.".into())]);
}

#[test]
fn long_text_is_cut_on_the_board_and_whole_in_the_detail() {
    let office =
        Office::default().with("bot", json!({ "doing": "é".repeat(301), "next": "é".repeat(300) }));
    let desk = office.desk("bot", noon());
    assert_eq!((&desk.doing, &desk.next), (&("é".repeat(299) + "…"), &"é".repeat(300)));
    assert_eq!(judge::detail(&office.0, &desk, noon()).desk.doing, "é".repeat(301));
}

#[test]
fn namesakes_are_told_apart() {
    let office = Office::default()
        .with("a", json!({ "name": "Ada", "state": "blocked" }))
        .with("b", json!({ "name": "Ada" }));
    assert_eq!(items(&office, noon())[0].2, "Ada (a) is blocked, with no reason given.");
}

#[test]
fn work_dated_ahead_is_a_problem_until_its_day() {
    let office =
        Office::default().with("a", json!({ "week": [{ "at": noon() + HOUR, "did": "x" }] }));
    assert_mentions(&office.desk("a", noon()).problems[0], &["`week`", "ahead"]);
    assert!(office.desk("a", noon() + HOUR).problems.is_empty());
}
