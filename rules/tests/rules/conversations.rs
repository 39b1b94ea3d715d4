use std::collections::BTreeMap;

use lamplight_rules::desks::report::Report;
use lamplight_rules::desks::status::Status;
use lamplight_rules::time::stamp::Setting;
use lamplight_shared::time::{DAY, HOUR, MINUTE};
use lamplight_shared::{Stamp, State};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Office, noon, read, seeded};

struct Desk {
    text: Option<String>,
    now: Stamp,
}

impl Desk {
    fn new() -> Self {
        Self { text: None, now: noon() }
    }

    /// Says whether the file was written.
    fn report(&mut self, report: Value) -> bool {
        let report: Report = serde_json::from_value(report).unwrap();
        let setting = Setting { zone: None, written: self.now };
        let written = report.apply(self.text.as_deref().map(str::as_bytes), setting).unwrap();
        written.map(|written| self.text = Some(written.text)).is_some()
    }

    fn event(&mut self, event: Value) -> bool {
        self.report(json!({ "cue": { "conversation": event } }))
    }

    fn step(&mut self, id: &str, step: &str) -> bool {
        let tool = ["tool_finished", "asked"].contains(&step).then_some("Bash");
        let step = match step {
            "asked" | "failed" => json!({ step: format!("{id} {step}") }),
            _ => json!(step),
        };
        self.event(json!({ "id": id, "step": step, "branch": "main", "tool": tool }))
    }

    fn after(&mut self, seconds: i64) -> &mut Self {
        self.now = self.now + seconds;
        self
    }

    fn status(&self) -> Status {
        read(self.text.as_ref().unwrap()).unwrap()
    }

    fn state_after(&mut self, id: &str, step: &str) -> State {
        self.step(id, step);
        self.status().state.unwrap()
    }

    fn doing_after(&mut self, step: &str) -> String {
        self.step("a", step);
        self.status().doing.unwrap_or_default()
    }

    /// Whether it counts as parked, and how many things need attention, this much later.
    fn judged_in(&self, seconds: i64) -> (bool, usize) {
        let mut office = Office::default();
        office.write("bot", self.text.as_ref().unwrap(), self.now);
        let board = office.board(self.now + seconds);
        (board.desk("bot").unwrap().parked, board.attention.len())
    }
}

#[test]
fn an_interrupted_turn_ages_out_and_pages_nobody_but_a_question_keeps_asking() {
    let mut desk = Desk::new();
    desk.step("a", "turn_began");
    assert_eq!(desk.judged_in(10 * MINUTE), (false, 0));
    assert_eq!(desk.judged_in(20 * MINUTE), (true, 0));
    desk.step("a", "asked");
    assert_eq!(desk.judged_in(8 * HOUR), (false, 1));
}

#[test]
fn a_live_conversation_does_not_keep_a_dead_one_working() {
    let mut desk = Desk::new();
    desk.step("killed", "turn_began");
    assert_eq!(desk.after(14 * MINUTE).state_after("b", "opened"), State::Working);
    assert_eq!(desk.judged_in(5 * MINUTE), (true, 0));
    assert_eq!(desk.after(2 * MINUTE).state_after("b", "closed"), State::Parked);
}

#[test]
fn tool_events_that_change_nothing_write_once_a_minute_and_starve_nobody() {
    let mut desk = Desk::new();
    desk.step("busy", "turn_began");
    assert!(!desk.after(59).step("busy", "tool_finished"));
    assert!(desk.after(1).step("busy", "tool_finished"));
    desk.step("slow", "turn_began");
    let mut last = desk.now;
    for tick in 1..=360 {
        desk.after(5);
        for id in ["busy", "slow"].into_iter().take(if tick % 4 == 0 { 2 } else { 1 }) {
            if desk.step(id, "tool_finished") {
                assert!(desk.now - last >= MINUTE);
                last = desk.now;
            }
        }
    }
    assert_eq!(desk.state_after("busy", "turn_ended"), State::Working);
}

#[test]
fn the_bots_own_words_last_until_its_next_turn() {
    let mut desk = Desk::new();
    assert_eq!(desk.doing_after("turn_began"), "main");
    assert_eq!(desk.after(MINUTE).doing_after("tool_finished"), "main: Bash");
    desk.report(json!({ "doing": "Matching payouts" }));
    for step in ["tool_finished", "asked", "turn_ended", "waiting"] {
        assert_eq!(desk.after(MINUTE).doing_after(step), "Matching payouts");
    }
    assert_eq!(desk.doing_after("turn_began"), "main");
    desk.event(json!({ "id": "a", "step": "opened", "title": " Refund\nreport " }));
    assert_eq!(desk.doing_after("tool_finished"), "Refund report");
}

#[test]
fn the_bots_own_block_lasts_until_a_person_writes() {
    let mut desk = Desk::new();
    desk.step("a", "turn_began");
    desk.report(json!({ "block": "Two days are missing" }));
    for step in ["tool_finished", "asked", "turn_ended", "closed", "opened"] {
        desk.after(MINUTE).step("a", step);
        assert_eq!(desk.status().block.as_deref(), Some("Two days are missing"));
    }
    assert_eq!(desk.judged_in(HOUR), (false, 1));
    assert_eq!(desk.state_after("a", "turn_began"), State::Working);
}

#[test]
fn the_owners_settings_come_back_or_stay() {
    let mut desk = Desk::new();
    desk.report(json!({ "every": "2d" }));
    desk.step("a", "turn_began");
    desk.report(json!({ "on_demand": false }));
    desk.after(MINUTE).step("a", "tool_finished");
    assert_eq!(desk.status().every.unwrap().seconds(), 15 * MINUTE);
    desk.step("a", "turn_ended");
    assert_eq!(
        (desk.status().every.unwrap().seconds(), desk.status().on_demand),
        (2 * DAY, Some(false))
    );
}

#[test]
fn a_block_is_lifted_only_by_what_answers_it() {
    let mut desk = Desk::new();
    desk.event(json!({ "id": "a", "step": { "asked": "May I?" }, "subagent": "x" }));
    desk.event(json!({ "id": "a", "step": "tool_finished", "subagent": "y" }));
    assert_eq!(desk.status().block.as_deref(), Some("May I?"));
    desk.event(json!({ "id": "a", "step": "tool_finished", "subagent": "x" }));
    assert_eq!(desk.status().state, Some(State::Working));
    desk.step("a", "failed");
    assert_eq!(desk.state_after("a", "waiting"), State::Blocked);
    assert_eq!(desk.doing_after("closed"), "Ended while blocked: a failed");
}

#[test]
fn a_failure_outlasts_its_conversation_until_a_turn_gets_somewhere() {
    let failed = || {
        let mut desk = Desk::new();
        for step in ["opened", "turn_began", "failed", "closed"] {
            desk.step("a", step);
        }
        assert_eq!(desk.status().block.as_deref(), Some("a failed"));
        desk
    };
    assert_eq!(failed().judged_in(8 * HOUR), (false, 1));
    for success in ["tool_finished", "turn_ended"] {
        let mut desk = failed();
        for step in ["opened", "closed", "opened", "turn_began"] {
            assert_eq!(desk.after(MINUTE).state_after("b", step), State::Blocked);
        }
        assert_ne!(desk.state_after("b", success), State::Blocked);
        assert_eq!(desk.state_after("b", "closed"), State::Parked);
    }
    let mut dismissed = failed();
    dismissed.report(json!({ "state": "parked" }));
    assert_eq!(dismissed.state_after("b", "opened"), State::Idle);
}

#[test]
fn damaged_memory_is_replaced_and_a_crowd_does_not_push_out_a_block() {
    let text = Some(r#"{"state": "idle", "hook_memory": [7]}"#.to_owned());
    let mut desk = Desk { text, ..Desk::new() };
    desk.step("first", "asked");
    for id in 0..40 {
        assert_eq!(desk.after(1).state_after(&id.to_string(), "opened"), State::Blocked);
    }
    assert_eq!(desk.text.unwrap().matches("\"seen\"").count(), 32);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_desk_shows_the_most_urgent_of_its_living_conversations(
        steps in prop::collection::vec((
            prop::sample::select(&["a", "b", "c"][..]),
            prop::sample::select(&["opened", "turn_began", "tool_finished", "asked", "failed", "turn_ended", "closed"][..]),
            prop::sample::select(&[0, 0, 1, 59, 60, 15 * MINUTE, 4 * HOUR, DAY][..]),
        ), 1..30),
    ) {
        let mut desk = Desk::new();
        let mut living = BTreeMap::new();
        let (mut last_steps, mut is_failing) = (BTreeMap::new(), false);
        for (id, step, pause) in steps {
            let (state, life) = match step {
                "turn_began" | "tool_finished" => (State::Working, 15 * MINUTE),
                "asked" | "failed" => (State::Blocked, 4 * HOUR),
                "closed" => (State::Parked, -1),
                _ => (State::Idle, DAY),
            };
            if desk.after(pause).step(id, step) {
                let ends_in_failure = last_steps.insert(id, step) == Some("failed") && living.contains_key(id) && step == "closed";
                is_failing = ends_in_failure || (is_failing && !["tool_finished", "asked", "turn_ended"].contains(&step));
                living.insert(id, (state, desk.now + life));
                living.retain(|_, (_, until)| *until >= desk.now);
            } else {
                prop_assert_eq!((step, living[id].0), ("tool_finished", State::Working));
            }
            let is_present = |state: &State| living.values().any(|(own, until)| own == state && *until >= desk.now);
            let expected = [State::Blocked, State::Working, State::Idle].into_iter().find(is_present);
            let expected = is_failing.then_some(State::Blocked).or(expected);
            let status = desk.status();
            prop_assert_eq!(status.state, expected.or(Some(State::Parked)));
            prop_assert_eq!(status.block.is_some(), expected == Some(State::Blocked));
            prop_assert_eq!(status.every.is_some(), expected == Some(State::Working));
            prop_assert!(status.on_demand == Some(true) && status.problems.is_empty());
        }
    }
}
