//! The office replaced, odd things in place of its files, and all of them changing at once.

use std::fs;

use lamplight_shared::{Board, State, Tier};
use lamplight_store::clock;
use serde_json::json;

use super::writers::{WRITERS, furnish};
use super::{await_needs, detail, needs};
use crate::support::{Sandbox, Served, assert_mentions, eventually};

const SECRET: &str = "from-outside";

fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    furnish(&sandbox);
    sandbox.write("bios/job.md", "Keeps the books.");
    sandbox.write("reports/job/2027-03-09.md", "Closed February.");
    sandbox
}

/// Shows that every part of the office is still being followed.
fn assert_followed(sandbox: &Sandbox, served: &Served, number: u32) {
    let text = format!("Text {number}");
    sandbox.write("bios/job.md", &text);
    sandbox.write("reports/job/2027-03-09.md", &text);
    sandbox.sh_ok(&format!(
        "lamplight report job --doing '{text}'; runctl create run-{number} --task a
         lamplight receipt sign maker-{number} --examined 1 --produced 1"
    ));
    served.board_when(|board| {
        board.desk("job").is_some_and(|desk| desk.doing == text)
            && board.runs.iter().any(|run| run.id == format!("run-{number}"))
            && board.producers.iter().any(|producer| producer.id == format!("maker-{number}"))
    });
    let more = detail(served, "job").more;
    assert_eq!((&more.bio, &more.report.unwrap().text), (&text, &text));
}

#[test]
fn an_office_that_is_deleted_and_put_back_or_replaced_by_a_clone_is_the_same_office() {
    let sandbox = furnished();
    sandbox.write("silent.json", r#"{"state": "working", "updated": "2020-01-01T00:00:00Z"}"#);
    let served = sandbox.serve();
    let commit =
        "git -C office add -A; git -C office -c user.name=a -c user.email=a@b commit -qm a";
    sandbox.sh_ok("git init -q office");
    for (number, (take_away, put_back)) in (0..).zip([
        ("cp -a office copy; rm -rf office", "cp -r copy office; rm -rf copy"),
        ("mv office origin", "git clone -q origin office"),
    ]) {
        sandbox.sh_ok(commit);
        let before = served.board();
        sandbox.sh_ok(take_away);
        let blind = served.board_when(|board| needs(board).contains(&"fault:office".to_owned()));
        assert_eq!(blind.tier, Tier::Unknown);
        assert_mentions(&sandbox.run(&["report", "job"]).err, &["put it back"]);
        sandbox.sh_ok(put_back);
        // Every file is new, and the silent bot is as silent as it was.
        assert_eq!(needs(&served.board_when(|board| *board == before)), ["stale:silent"]);
        assert_followed(&sandbox, &served, number);
    }
    assert!(WRITERS.iter().all(|writer| writer.stored(&sandbox) == [1]));
}

#[test]
fn a_checkout_of_another_branch_and_back_is_followed() {
    let sandbox = furnished();
    sandbox.sh_ok(
        "cd office; git init -qb main; git config user.name a; git config user.email a@b
         git add -A; git commit -qm main; git checkout -qb bare; git rm -qr bios reports runs receipts job.json
         git commit -qm bare; git checkout -q main",
    );
    let served = sandbox.serve();
    let before = served.board();
    sandbox.sh_ok("git -C office checkout -q bare");
    let bare = served.board_when(|board| board.runs.is_empty() && board.attention.len() == 2);
    assert_eq!(needs(&bare), ["gap:triage", "unknown:job"]);
    sandbox.sh_ok("git -C office checkout -q main");
    served.board_when(|board| *board == before);
    assert_followed(&sandbox, &served, 1);
}

#[test]
fn a_state_folder_that_cannot_be_used_for_a_while_admits_people_again_afterwards() {
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    let await_status = |status: u16| {
        eventually(|| (served.get("api/board", &[]).status() == status).then_some(()));
    };
    sandbox.sh_ok("chmod 777 state; touch state/access.json");
    await_status(401);
    sandbox.sh_ok("chmod 700 state");
    await_status(200);
}

/// Whether the board says that something is wrong at `path`.
fn shows(board: &Board, path: &str, sign: &str) -> bool {
    let problems = board.desk("job").into_iter().flat_map(|desk| &desk.problems);
    needs(board) == [sign] || sign.is_empty() && problems.into_iter().any(|it| it.contains(path))
}

fn assert_named_wherever_it_stands(oddity: &str) {
    let sandbox = furnished();
    sandbox.ok(&["report", "bystander"]);
    sandbox.sh_ok(&format!("cp -r office outside; find outside -type f -exec sed -i 's/write-1/{SECRET}/; s/Keeps/{SECRET}/; s/Closed/{SECRET}/' {{}} +"));
    let outside = || sandbox.sh_ok("find outside -type f -exec cksum {} + | sort");
    let untouched = outside();
    let receipt = sandbox.sh_ok("cd office; ls receipts/triage/*/*.json");
    let day = receipt.rsplit_once('/').unwrap().0;
    let served = sandbox.serve();
    let healthy = served.board();
    // With what the board raises, or "" for a problem of the desk; notes and logs are not on it.
    for (path, sign) in [
        ("lamplight.toml", Some("fault:lamplight.toml")),
        ("bios", Some("fault:bios")),
        ("bios/job.md", Some("")),
        ("reports", Some("fault:reports")),
        ("reports/job", Some("")),
        ("reports/job/2027-03-09.md", Some("")),
        ("runs", Some("fault:runs")),
        ("runs/nightly.jsonl", None),
        ("receipts/triage", Some("gap:triage")),
        (day, Some("gap:triage")),
        (&receipt, Some("gap:triage")),
        ("notes", None),
        ("notes/decisions.md", None),
        ("notes/index.md", None),
        ("receipts", None),
        ("runs/nightly.json", None),
        ("job.json", None),
    ] {
        sandbox
            .sh_ok(&format!("at=office/{path}; target=$PWD/outside/{path}; mv $at kept; {oddity}"));
        if let Some(sign) = sign {
            served.board_when(|board| shows(board, path, sign));
        }
        let output = sandbox.sh("timeout 60 lamplight check && timeout 60 runctl show nightly");
        let output = output.out + &output.err;
        let name =
            path.rsplit_once('/').filter(|_| path.starts_with("runs")).map_or(path, |it| it.1);
        assert_mentions(&output, &[name.trim_end_matches(".json")]);
        for route in
            ["board", "desks/job", "notes", "runs/nightly/history", "producers/triage/receipts"]
        {
            let answer = served.get(&format!("api/{route}"), &[]);
            assert!(answer.status().as_u16() < 500 || path == "lamplight.toml", "{path}: {route}");
            assert!(!answer.body().contains(SECRET), "{path}: {route}");
        }
        assert!(!output.contains(SECRET));
        assert_eq!(served.board().desk("bystander"), healthy.desk("bystander"));
        // In a copy, since those that the oddity is not in the way of will succeed.
        let writes =
            WRITERS.map(|writer| format!("timeout 60 {} || [ $? = 1 ];", writer.command(2)));
        sandbox.sh_ok(&format!(
            "cp -a office copy; export LAMPLIGHT_DIR=copy; {} rm -r copy",
            writes.concat()
        ));
        sandbox.sh_ok(&format!("rm office/{path}; mv kept office/{path}"));
        served.board_when(|board| *board == healthy);
    }
    assert_eq!(outside(), untouched);

    // Desks and runs keep their last content for a few seconds, so these share one wait.
    for path in ["job.json", "runs/nightly.json", "receipts"] {
        sandbox
            .sh_ok(&format!("at=office/{path}; target=$PWD/outside/{path}; rm -r $at; {oddity}"));
    }
    await_needs(&served, &["fault:receipts", "gap:triage", "run:nightly", "unreadable:job"]);
}

#[test]
fn a_named_pipe_is_named_wherever_it_stands_and_blocks_nothing() {
    assert_named_wherever_it_stands("mkfifo $at");
}

#[test]
fn a_link_loop_is_named_wherever_it_stands() {
    assert_named_wherever_it_stands("ln -s $(basename $at) $at");
}

#[test]
fn a_link_out_of_the_folder_is_named_wherever_it_stands_and_never_followed() {
    assert_named_wherever_it_stands("ln -s $(realpath --relative-to=$(dirname $at) $target) $at");
}

#[test]
fn a_thousand_files_that_change_at_once_all_reach_the_board() {
    let sandbox = Sandbox::new();
    let write_all = |state: &str| {
        let status = json!({ "state": state, "updated": clock::now() }).to_string();
        (0..1_000).for_each(|number| sandbox.write(&format!("bot-{number}.json"), &status));
    };
    write_all("idle");
    let served = sandbox.serve();
    std::thread::scope(|scope| {
        // Twenty rounds, written in place: more events than the kernel's queue holds.
        let writing = scope.spawn(|| {
            (0..19).for_each(|round| write_all(["working", "idle"][round % 2]));
            write_all("parked");
        });
        eventually(|| {
            let board = served.board();
            assert_eq!((board.desks.len(), needs(&board)), (1_000, Vec::new()));
            let has_all = board.desks.iter().all(|desk| desk.state == Some(State::Parked));
            (writing.is_finished() && has_all).then_some(())
        });
    });
    (0..1_000).for_each(|number| {
        fs::remove_file(sandbox.path(format!("office/bot-{number}.json"))).unwrap()
    });
    served.board_when(|board| board.desks.is_empty());
}
