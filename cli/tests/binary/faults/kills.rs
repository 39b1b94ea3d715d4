//! SIGKILL, of writers, of the server and of `runctl exec`.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use super::writers::{WRITERS, furnish};
use super::{await_needs, is_signed_in, looks, session, snooze, through};
use crate::support::{Sandbox, eventually};

/// Has strace kill a command as it enters the nth such system call. Says whether it got that far.
fn is_killed_at(sandbox: &Sandbox, call: &str, nth: u32, command: &str) -> bool {
    let strace =
        format!("strace -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={nth}");
    let ran = sandbox.sh(&format!("{strace} {command} || exit $?"));
    assert!([0, 137].contains(&ran.code), "{command}: {}", ran.err);
    ran.code == 137
}

#[test]
fn a_writer_killed_at_any_step_leaves_the_old_or_the_new_and_blocks_nobody() {
    let sandbox = Sandbox::new();
    furnish(&sandbox);
    let served = sandbox.serve();
    for writer in &WRITERS {
        let (mut number, mut kills, mut stored) = (1, 0, vec![1]);
        for call in ["flock", "fchown", "write", "/sync$", "/^rename"] {
            for nth in 1.. {
                number += 1;
                let was_killed = is_killed_at(&sandbox, call, nth, &writer.command(number));
                let with_it = [&stored[..], &[number]].concat();
                let found = writer.stored(&sandbox);
                assert!(
                    found == with_it || (was_killed && found == stored),
                    "{call} {nth}: {found:?}"
                );
                stored = found;
                sandbox.ok(&["check"]);
                assert_eq!(served.board().attention, []);
                if !was_killed {
                    break;
                }
                kills += 1;
            }
        }
        assert!(kills >= 6, "{} was killed only {kills} times", writer.command(0));
    }
    assert_eq!(sandbox.sh_ok("find office -name '*.tmp'"), "");
}

#[test]
fn locks_stay_out_of_git_though_their_first_maker_was_killed() {
    let sandbox = Sandbox::new();
    assert!(is_killed_at(&sandbox, "write", 1, "lamplight report job"));
    let untracked = "lamplight report job; git init -q office; git -C office status --short -uall";
    assert_eq!(sandbox.sh_ok(untracked), "?? job.json");
}

#[test]
fn a_server_killed_among_writes_keeps_all_that_it_acknowledged() {
    let sandbox = Sandbox::new();
    furnish(&sandbox);
    sandbox.ok(&["report", "stuck", "--block", "No key"]);
    let mut served = sandbox.serve();
    let cookie = session(&served);
    assert_eq!(snooze(&served, &cookie, "stuck"), 204);
    let acknowledged = |index: usize| -> Vec<u32> {
        let lines = fs::read_to_string(sandbox.path(format!("acknowledged-{index}")));
        lines.unwrap_or_default().lines().map(|line| line.parse().unwrap()).collect()
    };
    for round in 1..=3 {
        let start = |index: usize| {
            let writer = &WRITERS[index];
            let script = format!(
                "{} n={round}000; while {}; do echo $n >> acknowledged-{index}; n=$((n + 1)); done",
                through(&sandbox, &served, writer.scope),
                writer.command("$n")
            );
            let mut shell = sandbox.program("sh");
            shell.args(["-c", &script]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let mut writing = [0, 1, 2, 3].map(start);
        let is_under_way = |index| acknowledged(index).contains(&(round * 1000 + 2));
        eventually(|| (0..4).all(is_under_way).then_some(()));
        drop(served);
        writing.iter_mut().for_each(|shell| _ = shell.wait().unwrap());

        served = sandbox.serve();
        for (index, writer) in WRITERS.iter().enumerate() {
            let stored = writer.stored(&sandbox);
            assert!(acknowledged(index).iter().all(|number| stored.contains(number)), "{stored:?}");
        }
        assert!(await_needs(&served, &["blocked:stuck"]).attention[0].snoozed_until.is_some());
        assert!(is_signed_in(&served, &cookie));
    }
    eventually(|| looks(&served, "job").ends_with("working").then_some(()));
    assert_eq!(sandbox.sh_ok("find office state -name '*.unreadable-*'"), "");
}

#[test]
fn a_killed_exec_takes_its_command_and_that_commands_children_along() {
    let sandbox = Sandbox::new();
    sandbox.sh_ok("runctl create nightly --task crawl");
    let work =
        "trap 'echo warned' TERM; (trap '' TERM; touch ready; sleep 60; echo survived) & wait";
    let mut exec = sandbox.program("runctl");
    exec.args(["exec", "nightly", "--", "sh", "-c", work]);
    let mut exec = exec.stdout(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.path("ready").exists().then_some(()));
    exec.kill().unwrap();
    exec.wait().unwrap();
    // The pipe stays open for as long as any of those processes lives.
    let mut output = String::new();
    exec.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    assert_eq!(output, "warned\n");
}
