use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_mentions};

const AT: &str = "--at=2026-06-01T12:00:00Z";

fn status_file(state: &str, updated: &str, doing: &str) -> String {
    json!({ "state": state, "updated": updated, "doing": doing, "room": "Night shift" }).to_string()
}

#[test]
fn a_new_user_gets_from_nothing_to_a_desk() {
    let sandbox = Sandbox::bare();
    let early = sandbox.run(&["report", "scout"]);
    assert_eq!(early.code, 1);
    assert_mentions(&early.err, &["office", "lamplight init"]);
    assert!(!sandbox.path("office").exists());

    sandbox.ok(&["init"]);
    assert_mentions(&sandbox.ok(&["status"]), &["lamplight report"]);
    sandbox.ok(&[
        "report",
        "scout",
        "--state",
        "Idle",
        "--doing",
        "--looking--",
        "--did",
        "Woke",
        "--every",
        "1h",
    ]);
    let desk = &sandbox.run(&["status", "--json"]).json()["desks"][0];
    assert_eq!(
        [&desk["id"], &desk["state"], &desk["doing"], &desk["tier"]],
        ["scout", "idle", "--looking--", "fresh"]
    );
    assert_mentions(&sandbox.ok(&["check"]), &["1 desk, 0 problems"]);
}

#[test]
fn init_seats_what_it_finds_ignores_other_json_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("it's.json", status_file("idle", "2026-06-01T11:00:00Z", "x"));
    sandbox.write("cut.json", "{\"state");
    sandbox.write("package[1].json", r#"{"name": "app"}"#);
    sandbox.write("README.md", "Mine");
    assert_mentions(
        &sandbox.ok(&["init"]),
        &["seated 2 desks", "package[1].json has neither", "kept  office/README.md"],
    );
    let config = sandbox.read("lamplight.toml");
    sandbox.ok(&["init"]);
    assert_eq!(
        (sandbox.read("README.md").as_str(), sandbox.read("lamplight.toml")),
        ("Mine", config)
    );

    std::fs::remove_file(sandbox.path("office/it's.json")).unwrap();
    let board = sandbox.run(&["status", "--json", AT]).json();
    assert_eq!(
        board["rooms"][1],
        json!({ "slug": "night-shift", "name": "Night shift", "desks": ["it's"] })
    );
    assert_eq!(
        (board["desks"].as_array().unwrap().len(), &board["desks"][1]["tier"]),
        (2, &json!("unknown"))
    );
    let schema: Value = serde_json::from_str(&sandbox.read("schema/status.schema.json")).unwrap();
    assert_eq!(schema["required"], json!(["state", "updated"]));
    assert_eq!(schema, sandbox.run(&["schema", "status"]).json());
}

#[test]
fn status_check_tells_fine_from_needed_from_nothing_to_judge() {
    let sandbox = Sandbox::new();
    let codes =
        |at| [sandbox.run(&["status", at]).code, sandbox.run(&["status", "--check", at]).code];
    assert_eq!(codes(AT), [0, 3]);
    sandbox.write("a.json", status_file("working", "2026-06-01T11:00:00Z", "x"));
    assert_eq!(codes(AT), [0, 0]);
    assert_eq!(codes("--at=2026-06-03T11:00:00Z"), [0, 1]);
    assert_eq!(codes("--at=yesterday"), [2, 2]);
    let missing = sandbox.run(&["status", "--json", "--dir", "nowhere"]);
    assert_eq!((missing.code, &missing.json()["attention"][0]["kind"]), (1, &json!("fault")));
}

#[test]
fn status_lays_the_board_out_plainly() {
    let sandbox = Sandbox::new();
    sandbox.write("ant.json", status_file("working", "2026-06-01T11:00:00Z", "Digging"));
    sandbox.write("夜.json", status_file("working", "2026-05-29T12:00:00Z", "Watching"));
    let expected = "\
1 thing needs you
  silent  for 3d  夜  夜 has gone silent, last said working.

Night shift
  ant  working  1h ago  fresh  Digging
  夜   silent   for 3d  cold   last said working: Watching

2 desks: 1 silent, 1 working";
    assert_eq!(sandbox.ok(&["status", AT]), expected);
    let coloured = |no_color| {
        Ran::of(
            sandbox.command(&["status", AT]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color),
        )
        .out
    };
    assert_eq!([coloured("").contains('\u{1b}'), coloured("1").contains('\u{1b}')], [true, false]);
}

#[test]
fn no_command_passes_a_bots_control_characters_on() {
    let sandbox = Sandbox::new();
    let text = "a\u{1b}[2J\u{7}\r\u{9b}\u{202e}\u{2028}<b>z";
    let fields = json!({ "name": text, "room": text, "state": "blocked", "doing": text, "block": text, text: text, "updated": text });
    sandbox.write("odd\u{1b}.json", fields.to_string());
    sandbox.write("_\u{1b}.json", "");
    for arguments in [
        &["status"][..],
        &["status", "--json"],
        &["check"],
        &["check", "--json"],
        &["check", "office/odd\u{1b}.json"],
    ] {
        let ran = sandbox.run(arguments);
        assert!(ran.out.contains("<b>z"), "{arguments:?}");
        assert!(
            !ran.out.contains(['\u{1b}', '\u{7}', '\r', '\u{9b}', '\u{202e}']),
            "{arguments:?}"
        );
    }
    assert_eq!(sandbox.run(&["status", "--json"]).json()["desks"][0]["doing"], text);
}

#[test]
fn check_says_how_a_file_was_read_and_fails_on_any_problem() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", status_file("away", "2026-06-01T13:00:00", "Digging"));
    sandbox.write("a.json.tmp", "");
    sandbox.write("lamplight.toml", "timezone = 'Europe/Paris'");
    let file = sandbox.run(&["check", "office/a.json", AT]);
    assert_eq!(file.code, 1);
    assert_mentions(
        &file.out,
        &["a.json", "2026-06-01T11:00:00Z", "Digging", "`state` is \"away\"", "1 problem"],
    );
    let office = sandbox.run(&["check", "--json", AT]).json();
    assert_eq!(
        [&office["ok"], &office["skipped"], &office["desks"][0]["room"]],
        [&json!(false), &json!(["a.json.tmp"]), &json!("Night shift")]
    );

    sandbox.ok(&["check", "office/lamplight.toml"]);
    sandbox.write("lamplight.toml", "\ntimezon = 'UTC'");
    for arguments in [
        &["check"][..],
        &["check", "office/lamplight.toml"],
        &["status"],
        &["serve", "--listen", "127.0.0.1:0"],
    ] {
        let ran = sandbox.run(arguments);
        assert_eq!(ran.code, 1, "{arguments:?}");
        assert_mentions(&(ran.out + &ran.err), &["lamplight.toml", "Line 2", "timezon"]);
    }
    assert_mentions(&sandbox.run(&["check", "office/b.json"]).err, &["no file office/b.json"]);
}

#[test]
fn a_report_is_readable_by_others_whatever_the_umask() {
    let sandbox = Sandbox::new();
    let script = r#"umask 077 && lamplight report a && ls -l office/a.json"#;
    let ran = sandbox.sh(script);
    assert!(ran.out.starts_with("-rw-r--r--"), "{}{}", ran.out, ran.err);
}

#[test]
fn misuse_exits_2() {
    let sandbox = Sandbox::new();
    for arguments in [
        &["report", "../a"][..],
        &["report", "a", "--state", "busy"],
        &["report", "a", "--every", "5"],
        &["report", "a", "--doing", "--block=stuck"],
        &["token", "new"],
        &["token", "new", "--read", "--runs"],
        &["status", "--server", "example.org"],
    ] {
        assert_eq!(sandbox.run(arguments).code, 2, "{arguments:?}");
    }
}

#[test]
fn a_secret_is_not_made_for_an_office_that_is_not_there() {
    let sandbox = Sandbox::bare();
    let ran =
        Ran::of(sandbox.command(&["token", "new", "--read"]).env_remove("LAMPLIGHT_STATE_DIR"));
    assert_eq!((ran.code, ran.out.as_str()), (1, ""));
}

#[test]
fn completions_load_in_a_real_shell() {
    let sandbox = Sandbox::new();
    let script = r#"source <(lamplight completions bash) && COMP_WORDS=(lamplight rep) COMP_CWORD=1 && _lamplight lamplight rep lamplight && echo "${COMPREPLY[@]}""#;
    assert_eq!(Ran::of(sandbox.program("bash").args(["-c", script])).out, "report\n");
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let sandbox = Sandbox::new();
    assert_eq!(
        Ran::of(sandbox.command(&["status"]).env("LAMPLIGHT_DIR", "").env("LAMPLIGHT_SERVER", ""))
            .code,
        0
    );
}
