//! Repositories and git settings that differ from the usual.

use lamplight_shared::Board;

use super::{fault, follow, hub, hub_with_hash};
use crate::support::{PASSWORD, Sandbox, assert_mentions};

#[test]
fn a_sha256_remote_is_pushed_to_followed_and_verified() {
    for protocol in [0, 2] {
        let sandbox = hub_with_hash("sha256", "a b");
        sandbox.sh_ok(&format!(
            "git config --global protocol.version {protocol}
             for id in a b; do (cd $id; lamplight report $id --commit --push); done"
        ));
        let served = follow(&sandbox, &["--repo", "hub.git"]);
        served.board_when(|board| board.desks.len() == 3 && board.attention.is_empty());
        sandbox.ok(&["verify", &served.url, "--repo", "hub.git", "--min-filed", "3"]);
    }
}

#[test]
fn a_remote_that_changes_its_hash_is_still_followed() {
    let sandbox = hub("a");
    sandbox.sh_ok("cd a; lamplight report old --commit --push");
    let served = follow(&sandbox, &["--repo", "hub.git"]);
    let is_well = |board: &Board, desks| board.desks.len() == desks && board.attention.is_empty();
    served.board_when(|board| is_well(board, 2));

    let other = hub_with_hash("sha256", "");
    sandbox.sh_ok(&format!("mv hub.git sha1.git; mv {} .", other.path("hub.git").display()));
    served.board_when(|board| is_well(board, 1));
    let ran = sandbox.sh("cd a; lamplight report old --doing more --commit --push");
    assert_mentions(&ran.err, &["committed but not pushed", "SHA-256", "clone it again"]);

    sandbox.sh_ok("mv hub.git sha256.git; mv sha1.git hub.git");
    served.board_when(|board| is_well(board, 2));
}

#[test]
fn no_program_is_run_to_ask_for_a_password() {
    // A server of our own, which answers git with 401.
    let other = Sandbox::new();
    let remote = other.serve();
    let url = format!("{}/bots.git", remote.url);
    let sandbox = hub("a");
    sandbox.sh_ok(&format!(
        "printf '#!/bin/sh\\ntouch $HOME/asked' > ask; chmod +x ask; git -C a remote set-url origin {url}"
    ));
    for setting in [
        "export GIT_ASKPASS=$HOME/ask",
        "export SSH_ASKPASS=$HOME/ask",
        "git config --global core.askPass $HOME/ask",
    ] {
        for command in [
            "cd a; lamplight report a --commit --push".to_owned(),
            format!("lamplight verify {} --repo {url}", remote.url),
        ] {
            let ran = sandbox.sh(&format!("{setting}; {command}"));
            assert!(!sandbox.path("asked").exists(), "{setting}; {command}");
            assert_mentions(&(ran.out + &ran.err), &["credential helper"]);
        }
    }
    let mut command = sandbox.command(&["serve", "--repo", &url]);
    command.env("GIT_ASKPASS", sandbox.path("ask")).env("LAMPLIGHT_PASSWORD", PASSWORD);
    sandbox.start(&mut command).board_when(|board| {
        fault(board, "office").is_some_and(|it| it.contains("credential helper"))
    });
    assert!(!sandbox.path("asked").exists());
}

#[test]
fn another_users_clone_gets_advice_that_works() {
    let sandbox = hub("a");
    // Git's own switch for tests, since only root can give a folder away.
    let as_stranger =
        |script: &str| sandbox.sh(&format!("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1; {script}"));
    let commands = ["cd a; lamplight report a --commit", "cd a; lamplight check --staged --as a"];
    let refusals = commands.map(|command| as_stranger(command).err);
    for refusal in &refusals {
        assert_mentions(refusal, &["another user", "safe.directory"]);
        assert!(!refusal.contains("git init"), "{refusal}");
    }
    sandbox.sh_ok(refusals[0].split('`').nth(1).unwrap());
    for command in commands {
        assert_eq!(as_stranger(command).code, 0, "{command}");
    }
}

#[test]
fn git_init_is_not_the_advice_for_other_troubles() {
    let sandbox = hub("a");
    for (trouble, expected) in [
        ("PATH=$(dirname $(command -v lamplight))", "git cannot be run"),
        ("echo '[broken' >> .git/config", "bad config"),
    ] {
        let ran = sandbox.sh(&format!("cd a; {trouble}; lamplight report a --commit"));
        assert_mentions(&ran.err, &["written but not committed", expected]);
        assert!(!ran.err.contains("git init"), "{}", ran.err);
    }
}
