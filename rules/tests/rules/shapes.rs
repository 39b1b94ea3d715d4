//! Heartbeat files as other programs write them.

use lamplight_rules::config::Config;
use lamplight_rules::desks::report::Report;
use lamplight_rules::desks::status::is_foreign;
use lamplight_rules::time::stamp::Setting;
use lamplight_shared::State::{self, Blocked, Idle, Working};
use lamplight_shared::time::{DAY, HOUR};
use lamplight_shared::{AttentionKind, Board, Tier};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{Office, assert_mentions, file, noon, seeded};

const NESTED: &str = "fields = { state = 'agent.phase', updated = 'beats.1.at', doing = 'agent.step', block = 'agent.why' }
words = { reviewing = 'working', halted = 'blocked' }";

fn config(settings: &str) -> String {
    format!("[desks.bot]\n{settings}")
}

fn board(settings: &str, file: &Value) -> Board {
    let mut office = Office::with_config(&config(settings));
    office.write("bot", &file.to_string(), noon());
    office.board(noon())
}

fn report(settings: &str, file: Option<&Value>, report: Value) -> Value {
    let config = Config::read(config(settings).as_bytes()).unwrap();
    let report: Report = serde_json::from_value(report).unwrap();
    let (text, setting) = (file.map(Value::to_string), Setting { zone: None, written: noon() });
    let current = text.as_ref().map(String::as_bytes);
    serde_json::from_str(&report.rewrite(current, None, config.shape("bot"), setting).unwrap().text)
        .unwrap()
}

#[test]
fn common_names_and_words_are_read() {
    let (now, unix) = (noon(), noon().unix());
    for (file, state, doing, block) in [
        (json!({ "status": "running", "timestamp": now, "pid": 7 }), Some(Working), "", ""),
        (
            json!({ "Status": "BUSY", "lastHeartbeat": now, "currentTask": "Mail" }),
            Some(Working),
            "Mail",
            "",
        ),
        (
            json!({ "status": "in-progress", "updated_at": now, "task": { "id": 1 } }),
            Some(Working),
            "",
            "",
        ),
        (json!({ "state": "processing", "ts": unix * 1000 }), Some(Working), "", ""),
        (
            json!({ "status": "ok", "last_beat": unix as f64 + 0.5, "error": null }),
            Some(Idle),
            "",
            "",
        ),
        (json!({ "status": "done", "timestamp": now + 1, "ts": unix }), Some(Idle), "", ""),
        (json!({ "ok": true, "last_seen": now, "error": false }), Some(Idle), "", ""),
        (
            json!({ "state": null, "status": "active", "healthy": true, "ts": unix }),
            Some(Working),
            "",
            "",
        ),
        (json!({ "ts": unix, "pid": 7, "block": 1_938_222 }), None, "", "1938222"),
        (json!({ "state": "failed", "updated": now }), Some(Blocked), "", "`state` is \"failed\""),
        (
            json!({ "status": "error", "ts": unix, "error": "No disk" }),
            Some(Blocked),
            "",
            "No disk",
        ),
        (json!({ "status": "error", "ts": unix, "issues": ["a", "b"] }), Some(Blocked), "", "a; b"),
        (json!({ "success": false, "ts": unix }), Some(Blocked), "", "`success` is false"),
        (json!({ "ts": unix, "error": "No disk" }), Some(Blocked), "", "No disk"),
        (json!({ "ts": unix, "error": true }), Some(Blocked), "", "`error` is true"),
        (
            json!({ "state": "idle", "updated": now, "status": "failed", "ts": 1, "task": "x" }),
            Some(Idle),
            "",
            "",
        ),
    ] {
        let board = board("", &file);
        let desk = &board.desks[0];
        assert_eq!((desk.state, &*desk.doing, &*desk.block), (state, doing, block), "{file}");
        assert_eq!((desk.updated, &desk.problems), (Some(now), &vec![]), "{file}");
        assert_eq!(board.attention.len(), usize::from(state == Some(Blocked)), "{file}");
        assert!(!is_foreign(file.to_string().as_bytes()), "{file}");
    }
}

#[test]
fn what_is_not_plain_needs_attention_and_names_the_fields_and_the_setting() {
    let now = noon();
    for (settings, file, parts) in [
        (
            "",
            json!({ "state": "stopped", "updated": now }),
            &["\"stopped\"", "idle, working, blocked or parked", "`words`"][..],
        ),
        ("", json!({ "status": "waiting", "ts": now }), &["`status`", "`fields.state`"]),
        ("", json!({ "status": 500, "ts": now }), &["`status` is \"500\""]),
        (
            "",
            json!({ "state": { "page": 3 }, "status": "ok", "ts": now }),
            &["`state`", "`fields.state`"],
        ),
        (
            "",
            json!({ "status": "running", "healthy": false, "ts": now }),
            &["`status`", "`healthy` is false", "`fields.state`"],
        ),
        ("", json!({ "status": "ok", "error": "No disk", "ts": now }), &["`status`", "`error` is"]),
        ("", json!({ "status": "finished", "exit_code": 1, "ts": now }), &["`exit_code` is"]),
        ("", json!({ "state": "running", "status": "error", "ts": now }), &["`state`", "`status`"]),
        (
            "",
            json!({ "agent": { "status": "crashed" }, "ts": now }),
            &["`agent.status`", "`fields.state`"],
        ),
        (
            "",
            json!({ "status": "ok", "timestamp": now, "lastHeartbeat": now + -DAY }),
            &["`timestamp` and `lastHeartbeat`", "`fields.updated`"],
        ),
        ("", json!({ "status": "ok", "timestamp": now, "ts": "never" }), &["`timestamp` and `ts`"]),
        (
            "",
            json!({ "last_run": now, "meta": { "at": now } }),
            &["`last_run` or `meta.at`", "`fields.updated`"],
        ),
        (
            "fields.state = 'phase'",
            json!({ "status": "ok", "ts": now }),
            &["`phase` is missing", "`fields.state`"],
        ),
        (
            "fields.state = 'phase'",
            json!({ "phase": "ok", "state": "blocked", "ts": now }),
            &["`phase`", "`state`"],
        ),
        (
            "fields.state = 'failed'",
            json!({ "failed": true, "ts": now }),
            &["`failed` is true", "`words`"],
        ),
        (
            "fields.updated = 'a.b'",
            json!({ "status": "ok", "ts": now }),
            &["`a.b` is missing", "`fields.updated`"],
        ),
    ] {
        let board = board(settings, &file);
        assert_eq!(board.attention.len(), 1, "{file}");
        assert_mentions(&board.desks[0].problems[0], parts);
        assert!(!is_foreign(file.to_string().as_bytes()), "{file}");
    }
}

#[test]
fn neither_heartbeats_nor_resting_end_a_failure_or_a_word_that_is_not_understood() {
    for (word, kind) in [("failed", AttentionKind::Blocked), ("hmm", AttentionKind::Unreadable)] {
        let said =
            serde_json::from_str(&file(json!({ "state": word, "on_demand": true }))).unwrap();
        let mut office = Office::default();
        office.write("bot", &report("", Some(&said), json!({})).to_string(), noon());
        assert_eq!(office.board(noon()).attention[0].kind, kind);
        assert_eq!(office.board(noon() + 30 * DAY).attention.len(), 1, "{word}");
    }
}

#[test]
fn the_config_names_any_field_and_any_word() {
    let nested = |phase| {
        let agent = json!({ "phase": phase, "step": "Reading", "why": "No key" });
        json!({ "agent": agent, "beats": [{ "at": 1 }, { "at": noon() }], "status": "failed", "ts": noon() + -DAY })
    };
    let working = board(NESTED, &nested("Reviewing")).desks.remove(0);
    assert_eq!(
        (working.state, &*working.doing, working.tier),
        (Some(Working), "Reading", Tier::Fresh)
    );
    assert!(working.problems.is_empty());
    assert_eq!(board(NESTED, &nested("halted")).attention[0].text, "bot is blocked: No key");

    let flat = json!({ "app.failed": false, "at": noon() });
    let settings = "fields = { state = 'app.failed', updated = 'at' }\nwords.false = 'idle'";
    assert_eq!(board(settings, &flat).desks[0].state, Some(Idle));
}

#[test]
fn a_wrong_setting_for_a_shape_is_refused() {
    for (settings, part) in [
        ("fields.stat = 'a'", "`state`"),
        ("fields.state = '$.a[0]'", "joined by dots"),
        ("fields.state = ''", "joined by dots"),
        ("fields = 'status'", "a table such as"),
        ("words.stopped = 'fine'", "`parked`"),
        ("words.blocked = 'idle'", "cannot mean another"),
    ] {
        assert_mentions(
            &Config::read(config(settings).as_bytes()).unwrap_err(),
            &["Line 2:", part],
        );
    }
}

#[test]
fn a_report_changes_the_files_own_fields_and_adds_none_beside_them() {
    let (now, unix, old) = (noon(), noon().unix(), noon() + -HOUR);
    let failed = json!({ "status": "error", "ok": false, "error": "x", "task": null, "ts": old.unix() * 1000, "timestamp": old });
    assert_eq!(
        report("", Some(&failed), json!({ "state": "working", "doing": "Mail" })),
        json!({ "status": "working", "ok": true, "error": null, "task": "Mail", "ts": unix * 1000, "timestamp": now })
    );
    let nested =
        json!({ "agent": { "phase": "halted", "why": "x" }, "beats": [{}, { "at": old }] });
    assert_eq!(
        report(NESTED, Some(&nested), json!({ "state": "idle" })),
        json!({ "agent": { "phase": "idle", "why": null }, "beats": [{}, { "at": now }] })
    );
    assert_eq!(
        report(
            "",
            Some(&json!({ "app": { "status": "failed" }, "ts": unix })),
            json!({ "state": "idle" })
        ),
        json!({ "app": { "status": "idle" }, "state": "idle", "ts": unix })
    );
    let settings = "fields = { state = 'a.b.c', updated = 'a.seen' }";
    assert_eq!(
        report(settings, None, json!({})),
        json!({ "a": { "b": { "c": "working" }, "seen": now } })
    );
    assert_eq!(
        report(
            "fields.state = 'all.0'",
            Some(&json!({ "all": ["failed", "x"] })),
            json!({ "state": "idle" })
        ),
        json!({ "all": ["idle", "x"], "updated": now })
    );
}

#[test]
fn a_writer_finds_its_desks_settings_however_they_are_spelled_and_reads_no_others() {
    let whole = Config::read(b"[desks.bot]\nfields.state = 'a'\nwords.b = 'idle'").unwrap();
    for settings in [
        "[desks.bot]\nfields.state = 'a'\nwords.b = 'idle'\n[desks.bot-2]\nevery = 'soon'",
        "[desks.robot]\nevery = 'soon'\n[ desks . \"bot\" . fields ] # mine\nstate = 'a'\n[desks.'bot'.words]\nb = 'idle'",
        "[desks]\nbots.every = 'soon'\nbot = { fields.state = 'a', words.b = 'idle' }",
        "[desks]\nbot = {\n  fields.state = 'a',\n  words.b = 'idle',\n}",
        "desks.bot.fields.state = 'a'\ndesks.bot.words.b = 'idle'\n[rooms.bot]\ndesks = 1",
        "[desks.\"b\\u006ft\"]\nfields.state = 'a'\nwords.b = 'idle'",
    ] {
        let part = Config::read_for_report(settings.as_bytes(), "bot").unwrap();
        assert_eq!(part.desks, whole.desks, "{settings}");
    }
    let roster = "[desks.a]\nlimit = 'soon'\nfields.state = ''\n[desks.a.words]\nb = 1\n[desks.b.fields]\nstate = 1";
    assert_eq!(Config::read_without_roster(roster.as_bytes()), Ok(Config::default()));
}

fn any_shape() -> impl Strategy<Value = Value> {
    let words = ["running", "ok", "failed", "idle", "blocked", "hmm"].map(Value::from);
    let word =
        select([&words[..], &[Value::Null, json!(3), json!({ "phase": "failed" })]].concat());
    let stamp =
        select(vec![json!(noon() + -DAY), json!(noon().unix() - 99), json!("never"), Value::Null]);
    let field = prop_oneof![
        (select(&["state", "status", "agent"][..]), word),
        (select(&["updated", "ts", "lastHeartbeat", "beats"][..]), stamp),
        (select(&["ok", "healthy", "alive"][..]), any::<bool>().prop_map(Value::from)),
        (select(&["error", "block", "message"][..]), Just(json!("Old"))),
    ];
    prop::collection::vec(field, 0..7).prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn after_a_report_any_shape_says_what_was_reported_and_nothing_else(
        file in any_shape(),
        settings in select(&["", NESTED, "fields.state = 'healthy'"][..]),
        state in select(&[Idle, Working, Blocked][..]),
    ) {
        let block = (state == Blocked).then_some("New");
        let after = report(settings, Some(&file), json!({ "state": state, "block": block }));
        let board = board(settings, &after);
        let desk = &board.desks[0];
        prop_assert_eq!((desk.state, desk.updated), (Some::<State>(state), Some(noon())), "{}", after);
        let reasons: Vec<_> = board.attention.iter().map(|item| item.text.as_str()).collect();
        prop_assert_eq!(reasons, Vec::from_iter(block.map(|_| "bot is blocked: New")), "{}", after);
    }
}
