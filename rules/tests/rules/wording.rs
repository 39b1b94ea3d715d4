use lamplight_shared::time::{DAY, HOUR};
use lamplight_shared::wording::{self, Severity};
use lamplight_shared::{Condition, Desk};
use serde_json::json;

use crate::support::{Office, noon};

#[test]
fn spans_round_to_the_nearest_unit() {
    let seconds = [-5, 59, 60, 89, 90, 3569, 3570, 47 * HOUR, 47 * HOUR + 1800, 13 * DAY];
    assert_eq!(
        seconds.map(wording::span),
        ["0s", "59s", "1m", "1m", "2m", "59m", "1h", "47h", "2d", "13d"]
    );
}

#[test]
fn the_board_sends_each_desks_look_and_a_desk_without_one_is_never_healthy() {
    let office = Office::default().with("a", json!({ "doing": "Sorting" }));
    let sent = |now| serde_json::to_value(office.desk("a", now)).unwrap();
    assert_eq!(sent(noon() + 2 * DAY)["look"], "silent");

    let mut from_an_older_server = sent(noon());
    assert_eq!(from_an_older_server.as_object_mut().unwrap().remove("look").unwrap(), "working");
    let desk: Desk = serde_json::from_value(from_an_older_server).unwrap();
    assert_eq!((desk.condition, desk.severity()), (Condition::Unknown, Severity::Alarm));
}

#[test]
fn a_silent_desk_keeps_its_last_words_and_is_not_counted_as_working() {
    let office = Office::default().with("a", json!({ "doing": "Sorting" }));
    let now = noon() + 2 * DAY;
    let desk = office.desk("a", now);
    let row = desk.row();
    assert_eq!(
        (row.condition, row.severity, desk.age(now)),
        (Condition::Silent, Severity::Alarm, "for 2d".into())
    );
    assert_eq!(row.lines[0].sentence(), "last said working: Sorting");
    assert_eq!(wording::tally(&office.board(now)), "1 desk: 1 silent");
}

#[test]
fn an_empty_office_is_not_called_calm() {
    assert_eq!(wording::headline(&Office::default().board(noon())).severity, Severity::Notice);
}

#[test]
fn the_worst_come_first() {
    let board = Office::default()
        .with("calm", json!({}))
        .with("late", json!({ "updated": noon() + -5 * HOUR }))
        .with("gone", json!({ "updated": noon() + -3 * DAY }))
        .with("stuck", json!({ "state": "blocked" }))
        .board(noon());
    assert_eq!(
        wording::worst_first(&board).iter().map(|desk| &desk.id).collect::<Vec<_>>(),
        ["stuck", "gone", "late", "calm"]
    );
    assert_eq!(
        wording::attention_rows(&board).iter().map(|row| row.label).collect::<Vec<_>>(),
        ["blocked", "silent"]
    );
}

#[test]
fn steering_characters_are_spelled_out() {
    assert_eq!(wording::inert("a\u{1b}[2J\r\u{9b}\u{202e}<b>é"), "a\\u001b[2J \\u009b\\u202e<b>é");
}

#[test]
fn the_legend_names_the_desk_that_dims_the_light() {
    let office = Office::default()
        .with("a", json!({}))
        .with("b", json!({ "name": "Bea", "updated": noon() + -HOUR }))
        .with("parked", json!({ "state": "parked", "updated": noon() + -9 * DAY }));
    let legend_at = |hours: i64, is_live| {
        let legend = wording::legend(&office.board(noon() + hours * HOUR), is_live);
        format!("{}: {}", legend.light, legend.reason)
    };
    assert_eq!(legend_at(0, true), "Late morning: every desk on duty is fresh");
    assert_eq!(legend_at(24, true), "Low sun: Bea is stale");
    assert_eq!(legend_at(99, true), "Dusk: Bea is cold, and 1 more");
    assert_eq!(legend_at(0, false), "Power cut: no contact with the server");
}
