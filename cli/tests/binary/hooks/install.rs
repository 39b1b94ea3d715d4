//! `hook install` and `uninstall`.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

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
    assert_eq!((text.matches("hook claude --dir").count(), text.contains("before")), (15, false));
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
fn installing_brings_the_settings_of_a_release_up_to_date() {
    let sandbox = Sandbox::new();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0/settings");
    for (runtime, added) in
        [("claude", "Interrupt"), ("codex", "SubagentStop"), ("gemini", "BeforeTool")]
    {
        let old = fs::read(format!("{fixtures}/{runtime}.json")).unwrap();
        fs::write(sandbox.path("mine.json"), old).unwrap();
        let printed = sandbox.ok(&["hook", "install", runtime, "--file", "mine.json", "--words"]);
        assert_mentions(&printed, &["added", added, "updated", "SessionStart"]);
        let text = fs::read_to_string(sandbox.path("mine.json")).unwrap();
        assert_eq!(
            text.matches("\"command\":").count(),
            text.matches("--words --all-events").count()
        );
    }
}

#[test]
fn opencode_gets_a_plugin_and_nobody_elses_is_touched() {
    let sandbox = Sandbox::new();
    for (option, file) in [("--desk=a", ".opencode"), ("--user", ".config/opencode")] {
        let (install, file) = (
            ["hook", "install", "opencode", option],
            sandbox.path(file).join("plugins/lamplight.js"),
        );
        assert_mentions(&sandbox.ok(&install), &["added the plugin"]);
        assert_mentions(&sandbox.ok(&install), &["nothing changed"]);
        assert_mentions(
            &sandbox.ok(&[&install[..], &["--words"]].concat()),
            &["updated the plugin"],
        );
        assert_mentions(
            &fs::read_to_string(&file).unwrap(),
            &[r#"/lamplight","hook","opencode","--dir""#],
        );
        let uninstall = ["hook", "uninstall", "opencode", "--file", file.to_str().unwrap()];
        assert_mentions(&sandbox.ok(&uninstall), &["removed the plugin"]);
        assert!(!file.exists());
        fs::write(&file, "// Mine.").unwrap();
        assert_eq!((sandbox.run(&install).code, sandbox.run(&uninstall).code), (1, 1));
        assert_eq!(fs::read_to_string(&file).unwrap(), "// Mine.");
    }
}
