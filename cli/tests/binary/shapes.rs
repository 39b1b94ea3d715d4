//! Files that other programs wrote, and files that are damaged or full.

use lamplight_store::clock;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_mentions};

#[test]
fn init_seats_other_programs_heartbeats() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", json!({ "status": "running", "ts": clock::now().unix() }).to_string());
    sandbox.write("b.json", r#"{"agent": {"seen": "2026-06-01 11:00:00"}}"#);
    sandbox.write("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#);
    assert_mentions(&sandbox.ok(&["init"]), &["seated 2 desks"]);
    assert_mentions(&sandbox.read("lamplight.toml"), &["ignore = [\"tsconfig.json\"]"]);
    assert_mentions(&sandbox.run(&["check"]).out, &["`agent.seen`", "`fields.updated`"]);
}

#[test]
fn a_server_takes_up_new_field_names_and_reports_go_to_those_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", json!({ "app": { "mode": "busy", "at": clock::now() } }).to_string());
    let served = sandbox.serve();
    served.board_when(|board| board.attention.len() == 1);
    sandbox.write("lamplight.toml", "[desks.a.fields]\nstate = 'app.mode'\nupdated = 'app.at'");
    served.board_when(|board| board.attention.is_empty());
    sandbox.ok(&["report", "a", "--block", "No key"]);
    served.board_when(|board| board.desks[0].block == "No key" && board.attention.len() == 1);
    let file: Value = serde_json::from_str(&sandbox.read("a.json")).unwrap();
    assert_eq!(
        [&file["app"]["mode"], &file["state"], &file["updated"]],
        [&json!("blocked"), &Value::Null, &Value::Null]
    );
}

#[test]
fn only_a_state_ends_the_trouble_of_a_damaged_file() {
    let blocked = r#"{"state": "blocked", "block": "No key", "doing": "#;
    let too_large = format!("{blocked}\"{}\"}}", "x".repeat(300_000));
    for damaged in [blocked, &format!("<<<<<<< HEAD\n{blocked}"), &too_large, ""] {
        let sandbox = Sandbox::new();
        sandbox.write("a.json", damaged);
        sandbox.sh_ok("lamplight report a; lamplight report a --doing More");
        assert_eq!(sandbox.run(&["status", "--check"]).code, 1);
        sandbox.sh_ok("lamplight report a --state idle; lamplight status --check");
    }
}

#[test]
fn a_failure_is_reported_on_a_full_week_and_the_old_entries_are_kept_in_a_copy() {
    let sandbox = Sandbox::new();
    let entry = json!({ "at": clock::now(), "did": "x".repeat(58) });
    let mut full =
        json!({ "state": "idle", "updated": clock::now(), "week": vec![entry; 2_640] }).to_string();
    full += &" ".repeat(256 * 1024 - full.len());
    sandbox.write("a.json", &full);
    let ran = sandbox.run(&["report", "a", "--block", "No disk"]);
    assert_mentions(&ran.err, &["256 KiB", "a count for each day", "a.json.unreadable-1"]);
    assert_eq!((ran.code, sandbox.read("a.json.unreadable-1")), (0, full));
    assert_mentions(&sandbox.run(&["status"]).out, &["No disk"]);
}

#[test]
fn check_reads_a_jobs_file_under_its_offices_settings() {
    let sandbox = Sandbox::new();
    let now = clock::now();
    let ending = json!({ "at": now, "outcome": "failed", "summary": "exit status 3" });
    let job = json!({ "id": "one", "sequence": 1, "source": "wrap", "began": now, "news": now, "seen": now, "ending": ending });
    let text = json!({ "lamplight_jobs": 1, "jobs": [job] }).to_string();
    let check = || sandbox.run(&["check", "office/jobs/a.json"]);
    sandbox.write("jobs/a.json", &text);
    assert_mentions(&check().out, &["blocked", "wrap: failed, exit status 3", "0 problems"]);
    sandbox.write("lamplight.toml", "[desks.a]\ntolerate = 1\n[desks.b]");
    assert_mentions(&check().out, &["idle", "1 desk, 0 problems"]);
    for (bad, cause) in [
        (&text[..40], "ends early"),
        ("", "is empty"),
        ("{\"name\": \"app\"}", "not Lamplight's"),
        ("{\"lamplight_jobs\": 99}", "newer Lamplight"),
    ] {
        sandbox.write("jobs/a.json", bad);
        let ran = check();
        assert_eq!(ran.code, 1);
        assert_mentions(&ran.out, &["jobs/a.json", cause]);
    }
}
