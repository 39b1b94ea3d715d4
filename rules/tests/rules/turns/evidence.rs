//! What the agent's host shows, where a runtime says nothing.

use lamplight_rules::jobs::hooks::Attendance::{Attended, Headless, Unknown};
use lamplight_rules::jobs::hooks::Runtime::{Claude, Codex, Gemini, Opencode};
use lamplight_rules::jobs::hooks::command::Fingerprint;
use lamplight_rules::jobs::hooks::{Finding, transcript};

use super::*;

/// Split at `|`.
fn arguments(text: &str) -> Vec<String> {
    text.split('|').map(str::to_owned).collect()
}

#[test]
fn a_command_is_recognised_however_it_is_run_but_not_where_it_is_only_mentioned() {
    for (command, process, is_running) in [
        ("touch x && sleep 180", "sleep|180", true),
        (
            "echo 'a b'; read x",
            r#"/bin/bash|-c|source s && eval 'echo '"'"'a b'"'"'; read x'"#,
            true,
        ),
        ("cd web && CI=1 npm test > out.txt", "node|/usr/bin/npm|test", true),
        ("npm test", "npm test", true),
        ("./scripts/build.sh \"$NAME\"", "/bin/sh|./scripts/build.sh|ledger", true),
        ("sleep 180", "sleep|18", false),
        ("sleep 180", "notify-send|Allow sleep 180?", false),
        ("ls", "/usr/bin/tools|--list", false),
        ("git push", "git|status", false),
        ("&&", "sh|-c|&&", false),
    ] {
        assert_eq!(
            Fingerprint::of(command).is_run_by(&arguments(process)),
            is_running,
            "{command}"
        );
    }
}

#[test]
fn a_process_that_another_tool_accounts_for_approves_nothing() {
    let mut desk = attended(Claude);
    desk.says("UserPromptSubmit")
        .hear(by_subagent(bash("PreToolUse", "make")))
        .asks("./clean && make");
    let awaited = desk.tracker().awaited_commands().remove(0);
    assert!(!awaited.command.is_run_by(&arguments("make")));
    assert!(awaited.command.is_run_by(&arguments("./clean")));
    desk.act(|tracker, now| tracker.approve(&awaited.wait, now))
        .passes(3_600)
        .is(&[JobStatus::Running]);
}

#[test]
fn a_runtime_is_told_from_wrappers_around_its_hook() {
    for (runtime, name, process, is_it) in [
        (Codex, "codex", "/opt/vendor/bin/codex|exec", true),
        (Gemini, "MainThread", "node|--no-warnings|/usr/bin/gemini", true),
        (Gemini, "node", "node|/lib/@google/gemini-cli/dist/index.js", true),
        (Claude, "node", "node|/lib/@anthropic-ai/claude-code/cli.js", true),
        (Claude, "node", "node|/home/a/.claude/hooks/claude-caller.js", false),
        (Claude, "claude-hook.sh", "/bin/sh|claude-hook.sh", false),
        (Codex, "sh", "/bin/sh|-c|lamplight hook codex", false),
        (Codex, "python3", "python3|/home/codex/hook.py", false),
    ] {
        assert_eq!(runtime.is_process(name, &arguments(process)), is_it, "{process}");
    }
}

#[test]
fn a_turn_is_attended_only_where_a_terminal_is_known_to_be_behind_it() {
    for (runtime, process, has_terminal, attendance) in [
        (Codex, "codex|exec|Fix it", true, Headless),
        (Codex, "codex|app-server|--managed-daemon", false, Attended),
        (Codex, "codex|app-server", true, Unknown),
        (Gemini, "node|gemini|--prompt=Fix it", true, Headless),
        (Gemini, "node|gemini", false, Headless),
        (Gemini, "node|gemini|-i|Fix it", true, Attended),
        (Opencode, "opencode|run|Fix it", true, Headless),
        (Opencode, "opencode|serve", true, Unknown),
        (Claude, "claude", false, Unknown),
    ] {
        assert_eq!(runtime.attendance(&arguments(process), has_terminal), attendance, "{process}");
    }
}

#[test]
fn a_transcript_gives_the_endings_of_this_turn_and_none_of_its_text() {
    let failed = |text: &str| Some(Finding::Failed(text.to_owned()));
    let said = |kind: &str, text: &str| json!({ "type": kind, "message": { "content": [{ "text": text }] } });
    let error = json!({ "message": "SECRET", "codex_error_info": "usage_limit_exceeded" });
    for (runtime, entry, finding) in [
        (
            Claude,
            said("user", "[Request interrupted by user for tool use]"),
            Some(Finding::Interrupted),
        ),
        (Claude, said("assistant", "[Request interrupted by user]"), None),
        (
            Claude,
            json!({ "isApiErrorMessage": true, "error": "server_error" }),
            failed("the API failed: server error"),
        ),
        (
            Claude,
            json!({ "attachment": { "type": "max_turns_reached" } }),
            failed("it ran out of turns"),
        ),
        (
            Codex,
            json!({ "type": "event_msg", "payload": { "type": "task_complete", "error": error } }),
            failed("the API failed: usage limit exceeded"),
        ),
        (Codex, json!({ "type": "event_msg", "payload": { "type": "task_complete" } }), None),
        (
            Gemini,
            json!({ "type": "info", "content": "Request cancelled." }),
            Some(Finding::Interrupted),
        ),
        (Gemini, json!({ "type": "gemini", "content": "Request cancelled." }), None),
        (
            Gemini,
            json!({ "type": "error", "content": "[API Error: SECRET]" }),
            failed("the API failed"),
        ),
    ] {
        let at = Moment::start_of(noon());
        let tail = format!(
            "cut off\"}}\n{}\n{{\"$set\":{{}}}}\n",
            with(entry, "timestamp", at.to_string())
        );
        assert_eq!(transcript::finding(runtime, tail.as_bytes(), at + -1), finding, "{tail}");
        assert_eq!(transcript::finding(runtime, tail.as_bytes(), at + 1), None);
    }
}
