//! Nobody's write shuts anybody else out.

use super::super::writers::WRITERS;
use super::{ANN, BOB, Host, ROOT, SERVER, with_users};
use crate::support::assert_mentions;

const UMASKS: [&str; 2] = ["022", "077"];
const BEGIN_RUN: &str = "runctl create nightly --task crawl; runctl claim nightly --lease 1h";

/// A report, a note, a run's progress and a receipt.
fn write_all(host: &Host, user: u32, umask: &str, number: u32) {
    for writer in &WRITERS {
        host.ok(user, &format!("umask {umask}; {}", writer.command(number)));
    }
}

/// A folder or log that a member of the group could not write to, or a file they could not read.
#[track_caller]
fn assert_nothing_is_closed(host: &Host) {
    let closed = "find office -name '.locks-*' -prune -o \\( ! -readable -o \\( -type d -o -name '*.jsonl' -o -path '*/.locks/[!.]*' \\) ! -writable -o -name '.new-*' \\) -print";
    for user in [ANN, BOB, SERVER] {
        assert_eq!(host.ok(user, closed), "", "to {user}");
    }
}

#[test]
fn root_leaves_a_bots_file_its_owner_and_mode() {
    with_users(|host| {
        for (umask, mode) in [("022", "664"), ("077", "664"), ("022", "640")] {
            host.new_office(ROOT, "775");
            host.ok(ANN, &format!("echo '{{}}' > office/job.json; chmod {mode} office/job.json"));
            host.ok(ROOT, &format!("umask {umask}; lamplight report job --doing Mended"));
            assert_eq!(
                host.ok(ROOT, "stat -c %u:%g:%a office/job.json"),
                format!("{ANN}:{ANN}:{mode}")
            );
            host.ok(ANN, "echo '{}' > office/job.json; lamplight report job");
        }
    });
}

#[test]
fn bots_of_one_group_and_root_take_turns_at_every_kind_of_file() {
    with_users(|host| {
        for (mode, first) in [("775", ANN), ("775", ROOT), ("2775", ANN), ("770", ANN)] {
            for umask in UMASKS {
                host.new_office(ROOT, mode);
                host.ok(first, &format!("umask {umask}; {BEGIN_RUN}"));
                for (number, user) in (1..).zip([first, BOB, ROOT, ANN]) {
                    write_all(host, user, umask, number);
                    assert_nothing_is_closed(host);
                }
                WRITERS.iter().for_each(|writer| assert_eq!(writer.stored(&host.0), [1, 2, 3, 4]));
                // Bob's file was Ann's before, and a bot may write with no help from Lamplight.
                host.ok(BOB, "lamplight report job");
                host.ok(ANN, "echo '{}' > office/job.json");
            }
        }
    });
}

#[test]
fn first_writes_at_the_same_moment_all_succeed() {
    with_users(|host| {
        // Each change of owner is held up, so that the other user meets whatever is half made.
        let slowly = "strace -f -o /dev/null -e trace=fchown -e inject=fchown:delay_enter=40000";
        for umask in UMASKS {
            for write in [
                "lamplight report job --did write-$me",
                "lamplight note topic t$me write-$me --as job",
                "runctl create r$me --task write-$me",
                "lamplight receipt sign p --examined 0 --produced 0 --reason write-$me",
            ] {
                host.new_office(ROOT, "775");
                let script = format!("umask {umask}; me=$(id -u); {slowly} {write}");
                std::thread::scope(|scope| {
                    for user in [ANN, BOB] {
                        let script = &script;
                        scope.spawn(move || host.ok(user, script));
                    }
                });
                assert_mentions(
                    &host.ok(SERVER, "grep -r write- office"),
                    &["write-3001", "write-3002"],
                );
                assert_nothing_is_closed(host);
            }
        }
    });
}

#[test]
fn a_first_writer_that_is_killed_shuts_nobody_out() {
    with_users(|host| {
        for nth in 1.. {
            host.new_office(ROOT, "775");
            let strace = format!("strace -f -o /dev/null -e inject=fchmod:signal=KILL:when={nth}");
            let ran =
                host.run(ANN, &format!("umask 077; {strace} runctl create a --task t || exit $?"));
            host.ok(BOB, "runctl create a --task t || runctl claim a");
            if ran.code != 137 {
                assert!(ran.code == 0 && nth > 4, "{nth}: {}", ran.err);
                break;
            }
        }
    });
}

/// As 0.2.0 left an office that was not setgid: everything has its maker's own group.
fn furnish_as_ann(host: &Host) {
    host.new_office(ROOT, "775");
    host.ok(ANN, BEGIN_RUN);
    write_all(host, ANN, "022", 1);
    host.ok(ANN, &format!("chgrp -R {ANN} office/* office/.locks"));
}

#[test]
fn locks_that_have_their_makers_group_are_opened_to_the_others_and_stay_the_same_locks() {
    with_users(|host| {
        for umask in UMASKS {
            furnish_as_ann(host);
            let list = "stat -c '%i %n' office/.locks/*";
            let before = host.ok(ROOT, list);
            host.ok(
                BOB,
                &format!("umask {umask}; for n in 1 2 3 4; do lamplight report bob$n & done; wait; ls office/bob[1-4].json | wc -l | grep 4"),
            );
            assert_mentions(&host.ok(ROOT, list), &before.lines().collect::<Vec<_>>());
            host.ok(ANN, "lamplight report ann");
            assert_eq!(host.ok(SERVER, "cat office/.locks*/.gitignore"), "*\n*");
        }
    });
}

#[test]
fn other_such_folders_open_at_their_makers_next_write_and_until_then_the_remedy_is_named() {
    with_users(|host| {
        furnish_as_ann(host);
        for writer in &WRITERS[1..] {
            let refused = host.run(BOB, &writer.command(2));
            assert_eq!(refused.code, 1);
            assert_mentions(&refused.err, &["office's group", "chgrp --recursive 3000"]);
        }
        write_all(host, ANN, "077", 3);
        write_all(host, BOB, "077", 4);
        assert_nothing_is_closed(host);
    });
}
