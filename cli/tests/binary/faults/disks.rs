//! Real file systems that are full or read-only.

use std::fs;

use super::privileges::with_privileges;
use super::writers::{WRITERS, furnish};
use super::{await_needs, is_signed_in, looks, needs, serve_after, session, snooze, through};
use crate::receiver::Receiver;
use crate::support::{Sandbox, Served, assert_mentions, eventually};

/// As root; as anyone; and where, as on Ubuntu, users get no namespaces but may have sudo.
const WAYS_TO_MOUNT: [&str; 3] =
    ["unshare --mount", "unshare --mount --map-root-user", "sudo -n unshare --mount"];

/// Runs the calling test again in a mount namespace of its own, where its office and its state
/// folder are each a small file system.
fn on_small_disks(test: impl FnOnce(&Sandbox)) {
    let advice = "this test mounts a tmpfs: allow user namespaces, or sudo with no password";
    with_privileges(&WAYS_TO_MOUNT, "mount -t tmpfs small office", advice, || {
        let sandbox = Sandbox::new();
        sandbox.sh_ok("mkdir state; for disk in office state; do mount -t tmpfs -o size=1m,mode=700 small $disk; done");
        test(&sandbox);
        sandbox.sh_ok("umount --lazy office state");
    });
}

fn fill(sandbox: &Sandbox, disk: &str) {
    assert_mentions(&sandbox.sh(&format!("cat /dev/zero > {disk}/.filler")).err, &["No space"]);
}

/// Every writer, on the folder and through the server, is refused and changes nothing.
fn assert_writes_are_refused(sandbox: &Sandbox, served: &Served, cause: &str, remedy: &str) {
    for writer in &WRITERS {
        let direct = sandbox.sh(&writer.command(2));
        assert_eq!(direct.code, 1);
        assert_mentions(&direct.err, &["office/", "was not written", cause, remedy]);
        let remote = sandbox.sh(&(through(sandbox, served, writer.scope) + &writer.command(3)));
        assert_eq!(remote.code, 3);
        assert_mentions(&remote.err, &[cause]);
        assert_eq!(writer.stored(sandbox), [1]);
    }
    assert_eq!(sandbox.sh_ok("find office -name '*.tmp'"), "");
    assert_eq!(sandbox.sh_ok("lamplight wrap job -- echo done"), "done");
    sandbox.ok(&["check"]);
}

fn assert_writes_work_again(sandbox: &Sandbox, served: &Served) {
    for writer in &WRITERS {
        sandbox.sh_ok(&writer.command(4));
        sandbox.sh_ok(&(through(sandbox, served, writer.scope) + &writer.command(5)));
        assert_eq!(writer.stored(sandbox), [1, 4, 5]);
    }
    sandbox.ok(&["report", "job", "--block", "No key"]);
    await_needs(served, &["blocked:job"]);
}

#[test]
fn a_full_office_refuses_every_write_whole_until_space_returns() {
    on_small_disks(|sandbox| {
        furnish(sandbox);
        sandbox.write("torn.json", "{\"state\": \"wor");
        let served = sandbox.serve();
        let before = served.board();
        fill(sandbox, "office");
        for _ in 0..2 {
            assert_eq!(sandbox.run(&["report", "torn"]).code, 1);
        }
        assert_eq!(served.board(), before);
        assert_eq!(sandbox.sh_ok("cat office/torn.json.*"), sandbox.read("torn.json"));
        // Out of the way of `check`, without freeing any space.
        sandbox.sh_ok("mv office/torn.json office/torn.txt; lamplight dismiss torn");
        assert_writes_are_refused(sandbox, &served, "no space left", "free some space");
        fs::remove_file(sandbox.path("office/.filler")).unwrap();
        assert_writes_work_again(sandbox, &served);
    });
}

#[test]
fn a_read_only_office_is_served_and_refuses_every_write() {
    on_small_disks(|sandbox| {
        furnish(sandbox);
        sandbox.sh_ok("mount -o remount,bind,ro office");
        let served = sandbox.serve();
        assert_writes_are_refused(
            sandbox,
            &served,
            "read-only file system",
            "mount it for writing",
        );
        let board = await_needs(&served, &[]);
        assert_eq!([board.desks.len(), board.runs.len(), board.producers.len()], [1; 3]);
        sandbox.sh_ok("mount -o remount,bind,rw office");
        assert_writes_work_again(sandbox, &served);
    });
}

#[test]
fn an_office_that_is_unmounted_is_a_fault_and_not_an_empty_office() {
    on_small_disks(|sandbox| {
        furnish(sandbox);
        let served = sandbox.serve();
        sandbox.sh_ok("mkdir away; mount --bind office away; umount --lazy office");
        assert_eq!(await_needs(&served, &["fault:office"]).desks.len(), 1);
        sandbox.sh_ok("mount --bind away office; umount --lazy away");
        await_needs(&served, &[]);
    });
}

#[test]
fn with_a_full_state_folder_people_get_in_and_are_alerted_and_all_is_stored_later() {
    on_small_disks(|sandbox| {
        let receiver = Receiver::start();
        sandbox.ok(&["report", "job", "--state", "working"]);
        let token = sandbox.serve().token.clone();
        fill(sandbox, "state");
        let alerting = format!(
            "export LAMPLIGHT_HOLD=1s LAMPLIGHT_NOTIFY_KINDS=blocked LAMPLIGHT_NOTIFY=webhook+{}",
            receiver.url
        );
        let mut served = sandbox.launch(&mut serve_after(sandbox, &alerting));
        served.token = token;
        let fault = &await_needs(&served, &["fault:history"]).attention[0];
        assert_mentions(&fault.text, &["history.jsonl", "no space left", "free some space"]);
        let cookie = session(&served);
        assert!(is_signed_in(&served, &cookie));
        eventually(|| looks(&served, "job").ends_with("working").then_some(()));
        sandbox.ok(&["report", "job", "--block", "No key"]);
        assert_eq!(receiver.items(0), ["needs job"]);
        assert_eq!(snooze(&served, &cookie, "job"), 507);
        assert_eq!(served.board().attention[0].snoozed_until, None);
        assert_mentions(&sandbox.run(&["token", "new", "--read"]).err, &["free some space"]);

        fs::remove_file(sandbox.path("state/.filler")).unwrap();
        await_needs(&served, &["blocked:job"]);
        for (file, words) in [("alerts.json", "\"owed\": []"), ("access.json", "renewed")] {
            let text = || fs::read_to_string(sandbox.path("state").join(file)).ok();
            eventually(|| text().filter(|text| text.contains(words)));
        }
        drop(served);

        let served = sandbox.start(&mut serve_after(sandbox, &alerting));
        assert!(is_signed_in(&served, &cookie));
        assert_mentions(&looks(&served, "job"), &["working blocked"]);
        receiver.assert_quiet_until(1, sandbox);
        assert_eq!(snooze(&served, &cookie, "job"), 204);
    });
}

#[test]
fn a_session_that_could_not_be_stored_still_ends_with_its_password() {
    on_small_disks(|sandbox| {
        let served = sandbox.serve();
        fill(sandbox, "state");
        let cookie = session(&served);
        assert!(is_signed_in(&served, &cookie));
        // The new file is made elsewhere and written over the old, so the disk stays full.
        sandbox.sh_ok(
            "cp -r state other; lamplight password --generate --state-dir other
             dd if=other/access.json of=state/access.json conv=notrunc",
        );
        eventually(|| (!is_signed_in(&served, &cookie)).then_some(()));
        fs::remove_file(sandbox.path("state/.filler")).unwrap();
        assert_eq!(served.get("api/board", &[]).status(), 200);
        assert!(!is_signed_in(&served, &cookie));
    });
}

#[test]
fn a_followed_repository_that_has_no_room_is_a_fault_and_catches_up_despite_dead_locks() {
    on_small_disks(|sandbox| {
        let commit = "git add -A; git -c user.name=a -c user.email=a@b commit -qm a";
        sandbox.sh_ok(&format!(
            "git init -q hub; cd hub; mkdir office; lamplight report job; {commit}"
        ));
        let served = sandbox
            .start(&mut serve_after(sandbox, "export LAMPLIGHT_REPO=$PWD/hub LAMPLIGHT_PULL=1s"));
        await_needs(&served, &[]);
        fill(sandbox, "state");
        sandbox.sh_ok(&format!(
            "cd hub; lamplight report job --block 'No key'; head -c 200000 /dev/urandom > office/data; {commit}"
        ));
        let full = served.board_when(|board| needs(board).contains(&"fault:repository".to_owned()));
        assert_eq!(full.desks.len(), 1);
        sandbox
            .sh_ok("cd state; for git in clone-*/git; do touch $git/index.lock; done; rm .filler");
        await_needs(&served, &["blocked:job"]);
    });
}
