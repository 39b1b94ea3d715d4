//! Hooks, given the payloads that their runtimes document.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};

use lamplight_shared::State::{self, Blocked, Idle, Parked, Working};
use lamplight_shared::{Board, Desk};
use lamplight_store::Store;
use lamplight_store::folder::Folder;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_mentions, eventually};

/// So that a busy machine does not make a hook give up.
const PATIENT: [&str; 2] = ["--wait", "1m"];
const CONTINUE: &str = "{\"continue\":true}\n";

fn start(command: &mut Command, input: &[u8]) -> Child {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child
}

/// What a hook printed. It must exit 0.
#[track_caller]
fn fire(command: &mut Command, input: impl AsRef<[u8]>) -> String {
    let output = start(command, input.as_ref()).wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn hook(sandbox: &Sandbox, runtime: &str) -> Command {
    sandbox.command(&[&["hook", runtime][..], &PATIENT].concat())
}

fn event(sandbox: &Sandbox, runtime: &str, name: &str, fields: Value) -> String {
    let project = sandbox.path("ledger");
    let mut event = match runtime {
        "cursor" => {
            json!({ "conversation_id": "c5", "cursor_version": "3.7.0", "workspace_roots": [project] })
        }
        _ => json!({ "session_id": "s1", "transcript_path": null, "cwd": project.join("src") }),
    };
    let private = ["prompt", "tool_input", "tool_response", "last_assistant_message", "message"];
    private.into_iter().for_each(|field| event[field] = "SECRET".into());
    event["hook_event_name"] = name.into();
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event.to_string()
}

fn make_project(sandbox: &Sandbox) {
    fs::create_dir_all(sandbox.path("ledger/.git")).unwrap();
    fs::write(sandbox.path("ledger/.git/HEAD"), "ref: refs/heads/fix/refunds\n").unwrap();
}

/// From the folder, since a desk's token may not read a server's board.
fn desk(sandbox: &Sandbox, id: &str) -> Desk {
    let status = sandbox.sh_ok("LAMPLIGHT_SERVER= lamplight status --json --dir office");
    serde_json::from_str::<Board>(&status).unwrap().desk(id).expect(&status).clone()
}

/// Each step is an event, its fields, and the state and words that the desk must then show.
fn follow(runtime: &str, steps: &[(&str, Value, State, &str)]) {
    Sandbox::both_ways(&["--desk", "ledger"], |sandbox| {
        make_project(sandbox);
        for (name, fields, state, words) in steps {
            let output =
                fire(&mut hook(sandbox, runtime), event(sandbox, runtime, name, fields.clone()));
            assert_eq!(output, if *name == "beforeSubmitPrompt" { CONTINUE } else { "" });
            assert_mentions(&sandbox.ok(&["hook", "log"]), &["No hook failure"]);
            let desk = desk(sandbox, "ledger");
            let shown = if *state == Blocked { &desk.block } else { &desk.doing };
            assert_eq!((desk.state, &**shown), (Some(*state), *words), "{name}");
            assert!(desk.problems.is_empty() && !sandbox.read("ledger.json").contains("SECRET"));
        }
    });
}

#[test]
fn claude_reaches_the_board() {
    let (bash, asking) = (json!({ "tool_name": "Bash" }), "Needs permission to use Bash");
    follow(
        "claude",
        &[
            ("SessionStart", json!({ "source": "startup" }), Idle, "fix/refunds"),
            ("UserPromptSubmit", json!({}), Working, "fix/refunds"),
            ("SessionStart", json!({ "source": "compact" }), Working, "fix/refunds"),
            ("PermissionRequest", bash.clone(), Blocked, asking),
            ("Notification", json!({ "notification_type": "permission_prompt" }), Blocked, asking),
            (
                "PostToolUseFailure",
                json!({ "tool_name": "Bash", "error": "SECRET" }),
                Working,
                "fix/refunds: Bash",
            ),
            ("SubagentStop", json!({ "agent_id": "a2" }), Working, "fix/refunds: Bash"),
            (
                "StopFailure",
                json!({ "error": "rate_limit" }),
                Blocked,
                "The API failed: rate limit",
            ),
            ("UserPromptSubmit", json!({ "session_title": "Refunds" }), Working, "Refunds"),
            ("Stop", json!({ "background_tasks": [] }), Idle, "Refunds"),
            ("SessionEnd", json!({ "reason": "other" }), Parked, ""),
        ],
    );
}

#[test]
fn codex_reaches_the_board() {
    let bash = json!({ "tool_name": "Bash" });
    follow(
        "codex",
        &[
            ("UserPromptSubmit", json!({ "turn_id": "u3" }), Working, "fix/refunds"),
            ("PermissionRequest", bash.clone(), Blocked, "Needs permission to use Bash"),
            ("PostToolUse", bash, Working, "fix/refunds: Bash"),
            ("Interrupt", json!({}), Idle, "fix/refunds"),
            ("SessionEnd", json!({ "reason": "other" }), Parked, ""),
        ],
    );
}

#[test]
fn gemini_reaches_the_board() {
    follow(
        "gemini",
        &[
            ("BeforeAgent", json!({}), Working, "fix/refunds"),
            (
                "Notification",
                json!({ "notification_type": "ToolPermission" }),
                Blocked,
                "Needs permission to use a tool",
            ),
            ("AfterTool", json!({ "tool_name": "read_file" }), Working, "fix/refunds: read_file"),
            ("AfterAgent", json!({ "prompt_response": "SECRET" }), Idle, "fix/refunds"),
            ("SessionEnd", json!({ "reason": "exit" }), Parked, ""),
        ],
    );
}

#[test]
fn cursor_reaches_the_board() {
    follow(
        "cursor",
        &[
            ("beforeSubmitPrompt", json!({}), Working, "fix/refunds"),
            ("stop", json!({ "status": "error" }), Blocked, "The turn ended in an error"),
            ("postToolUse", json!({ "tool_name": "Shell" }), Working, "fix/refunds: Shell"),
            ("stop", json!({ "status": "aborted" }), Idle, "fix/refunds"),
            ("sessionEnd", json!({ "reason": "user_close" }), Parked, ""),
        ],
    );
}

#[test]
fn conversations_that_fire_at_once_are_all_kept() {
    let sandbox = Sandbox::new();
    let prompt = |id: u8| {
        event(&sandbox, "claude", "UserPromptSubmit", json!({ "session_id": id.to_string() }))
    };
    let mut command = hook(&sandbox, "claude");
    command.env("CLAUDE_PROJECT_DIR", sandbox.path(".dotfiles"));
    let children: Vec<_> = (0..12).map(|id| start(&mut command, prompt(id).as_bytes())).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert_eq!(sandbox.read("dotfiles.json").matches("\"seen\"").count(), 12);
}

#[test]
fn odd_but_sound_events_are_read() {
    let sandbox = Sandbox::new();
    make_project(&sandbox);
    fs::create_dir(sandbox.path("spare")).unwrap();
    fs::write(sandbox.path("spare/.git"), "gitdir: ../ledger/.git\n").unwrap();
    let fields = json!({ "cwd": sandbox.path("spare"), "session_id": 7, "tool_name": null, "prompt": "HALF" });
    let text = event(&sandbox, "codex", "UserPromptSubmit", fields).replace("HALF", "\\ud83d");
    let utf16: Vec<_> =
        format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fire(hook(&sandbox, "codex").args(["--desk", ""]).env("LAMPLIGHT_SERVER", ""), utf16);
    assert_eq!(desk(&sandbox, "spare").doing, "fix/refunds");
}

#[test]
fn every_failure_is_silent_and_logged() {
    let sandbox = Sandbox::new();
    let stop = event(&sandbox, "claude", "Stop", json!({}));
    for (arguments, input, cause) in [
        ("hook claude --wait 1m", "", "not a JSON object"),
        ("hook claude --wait 1m", "{\"prompt\": \"SECRET", "not valid JSON"),
        ("hook claude --wait 1m --desk ../up", &stop, "cannot be an id"),
        ("hook claude --wait 1m --dir gone", &stop, "lamplight init"),
        ("hook claude --wait 1m --server http://127.0.0.1:1", &stop, "needs a token"),
        ("hook claude --desk", &stop, "a value is required"),
        ("hook gemini --loud", &stop, "--loud"),
        ("hook cluade", &stop, "cluade"),
        ("--dir hook codex", &stop, "codex: "),
        ("hook cursor --loud", &stop, "cursor: "),
    ] {
        let mut command = sandbox.command(&arguments.split(' ').collect::<Vec<_>>());
        let reply = if arguments.contains("cursor") { CONTINUE } else { "" };
        // Logging has its own short limit, which a busy machine can miss.
        let mut attempts = (0..5).map(|_| {
            assert_eq!(fire(&mut command, input), reply, "{arguments}");
            sandbox.ok(&["hook", "log"])
        });
        let log = attempts.find(|log| log.contains(cause));
        assert!(!log.expect(cause).contains("SECRET"));
    }
    assert_eq!(fs::read_dir(sandbox.path("office")).unwrap().count(), 0);
    for others in ["hook install cluade", "--dir=x report hook --loud", "--dir hook status --loud"]
    {
        assert_eq!(sandbox.sh(&format!("lamplight {others}")).code, 2, "{others}");
    }
}

#[test]
fn a_held_lock_a_mute_server_and_an_open_pipe_are_given_up() {
    let sandbox = Sandbox::new();
    let stop = event(&sandbox, "claude", "Stop", json!({}));
    let office = Folder::office(&sandbox.path("office"));
    let _lock = office.lock("held.json").unwrap();
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", mute.local_addr().unwrap());
    for arguments in [["hook", "claude", "--desk", "held"], ["hook", "codex", "--server", &server]]
    {
        let cause = format!("{}: the report took too long", arguments[1]);
        assert!((0..5).any(|_| {
            fire(sandbox.command(&arguments).env("LAMPLIGHT_TOKEN", "any"), &stop);
            sandbox.ok(&["hook", "log"]).contains(&cause)
        }));
    }
    let mut child = sandbox.command(&["hook", "claude"]).stdin(Stdio::piped()).spawn().unwrap();
    assert!(eventually(|| child.try_wait().unwrap()).success());
}

#[test]
fn what_is_installed_reports_from_anywhere() {
    for (runtime, file, name, handler, timeout) in [
        ("claude", ".claude/settings.local.json", "UserPromptSubmit", "/0/hooks/0", 64),
        ("codex", ".codex/hooks.json", "UserPromptSubmit", "/0/hooks/0", 64),
        ("gemini", ".gemini/settings.json", "BeforeAgent", "/0/hooks/0", 64_000),
        ("cursor", ".cursor/hooks.json", "beforeSubmitPrompt", "/0", 64),
    ] {
        let sandbox = Sandbox::bare();
        let office = "Ann's $office";
        let install =
            [&["hook", "install", runtime, "--desk", "night shift", "--dir", office][..], &PATIENT]
                .concat();
        assert_mentions(&sandbox.run(&install).err, &["lamplight init"]);
        fs::create_dir(sandbox.path(office)).unwrap();
        assert_mentions(&sandbox.ok(&install), &[file, "added", name]);
        assert_mentions(&sandbox.ok(&install), &["nothing changed"]);

        let read =
            || serde_json::from_slice::<Value>(&fs::read(sandbox.path(file)).unwrap()).unwrap();
        let handler = read()["hooks"][name].pointer(handler).unwrap().clone();
        assert_eq!(handler["timeout"], timeout);
        let mut shell = sandbox.program("/bin/sh");
        shell.env_clear().current_dir("/").args(["-c", handler["command"].as_str().unwrap()]);
        fire(&mut shell, event(&sandbox, runtime, name, json!({})));
        assert_mentions(&sandbox.ok(&["status", "--dir", office]), &["night shift", "working"]);

        assert_mentions(&sandbox.ok(&["hook", "uninstall", runtime]), &["removed", name]);
        assert_eq!(
            read(),
            if runtime == "cursor" { json!({ "version": 1, "hooks": {} }) } else { json!({}) }
        );
    }
}

#[test]
fn installing_keeps_what_is_there() {
    let sandbox = Sandbox::new();
    let theirs = r#"{
  // Mine.
  "model": "large",
  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "lamplight hook claude && say done" }] }
    ]
  }
}
"#
    .replace('\n', "\r\n");
    let real = sandbox.path("dotfiles.json");
    fs::write(&real, format!("\u{feff}{theirs}")).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(sandbox.path(".claude")).unwrap();
    symlink(&real, sandbox.path(".claude/settings.json")).unwrap();

    sandbox.ok(&["hook", "install", "claude", "--user", "--desk", "before"]);
    assert_mentions(&sandbox.ok(&["hook", "install", "claude", "--user"]), &["updated"]);
    let text = fs::read_to_string(&real).unwrap();
    assert_eq!((text.matches("hook claude --dir").count(), text.contains("before")), (9, false));
    sandbox.ok(&["hook", "uninstall", "claude", "--user"]);
    assert_eq!(fs::read_to_string(&real).unwrap(), theirs);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (&b"{\n\"model\": "[..], "not valid JSON"),
        (b"[]", "JSON object"),
        (b"{\"hooks\": []}", "`hooks`"),
        (b"{\"hooks\": {\"Stop\": 1}}", "`hooks.Stop`"),
        (b"{\"name\": \"caf\xe9\"}", "UTF-8"),
    ] {
        fs::write(sandbox.path("mine.json"), text).unwrap();
        let ran = sandbox.run(&["hook", "install", "codex", "--file", "mine.json"]);
        assert_mentions(&ran.err, &["mine.json", cause]);
        assert_eq!((ran.code, &*fs::read(sandbox.path("mine.json")).unwrap()), (1, text));
    }
}

#[test]
fn install_spares_a_users_own_command_and_settings_that_the_runtime_could_not_read() {
    let sandbox = Sandbox::new();
    let install = || sandbox.sh("lamplight hook install claude --file office/_settings.json");
    sandbox.write("_settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "lamplight hook claude >/dev/null;./backup.sh"}]}]}}"#);
    assert!(install().code == 0 && sandbox.read("_settings.json").contains("./backup.sh"));
    sandbox.write("_settings.json", r#"{"a": 1 "b": 2}"#);
    assert_eq!(
        (install().code, sandbox.read("_settings.json").as_str()),
        (1, r#"{"a": 1 "b": 2}"#)
    );
}

#[test]
fn a_desk_that_is_not_on_demand_stays_so() {
    let sandbox = Sandbox::new();
    sandbox.sh_ok(r#"lamplight report a --on-demand=false; echo '{"hook_event_name":"Stop"}' | lamplight hook claude --desk a"#);
    let file: serde_json::Value = serde_json::from_str(&sandbox.read("a.json")).unwrap();
    assert_eq!((file["state"].as_str(), file["on_demand"].as_bool()), (Some("idle"), Some(false)));
}
