//! The ways in: `report`, `wrap` and HTTP.

use std::fs;
use std::process::Stdio;

use lamplight_shared::{State, Tier};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_mentions, eventually};

const DESK: &[&str] = &["--desk", "job"];

fn file(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("job.json")).unwrap()
}

#[test]
fn fifty_reports_at_once_leave_a_valid_file_with_every_did() {
    Sandbox::both_ways(DESK, |sandbox| {
        sandbox.sh_ok("for n in $(seq 50); do lamplight report job --did \"item $n\" & done; wait");
        let week = file(sandbox)["week"].to_string();
        assert!((1..=50).all(|number| week.contains(&format!("\"item {number}\""))), "{week}");
    });
}

#[test]
fn killing_writers_never_leaves_a_torn_file() {
    let sandbox = Sandbox::new();
    let texts = ["a", "b"].map(|letter| letter.repeat(100_000));
    let began = std::time::Instant::now();
    sandbox.ok(&["report", "job", "--doing", &texts[0]]);
    // Spread over the whole life of a writer, however long that is here.
    let life = 2 * began.elapsed();
    for round in 0..60 {
        let mut writer = sandbox
            .command(&["report", "job", "--doing", &texts[round as usize % 2]])
            .spawn()
            .unwrap();
        std::thread::sleep(life * round / 60);
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!(texts.iter().any(|text| file(&sandbox)["doing"] == *text));
    }
    sandbox.ok(&["report", "job"]);
    assert_eq!(sandbox.sh_ok("ls -A office"), ".locks\njob.json");
}

#[test]
fn wrap_passes_everything_through_and_restores_the_promise_either_way() {
    Sandbox::both_ways(DESK, |sandbox| {
        sandbox.sh_ok("lamplight report job --every 1d");
        let during = sandbox.sh(
            "echo in | lamplight wrap job -- sh -c 'cat; echo err >&2; cp office/job.json during'",
        );
        assert_eq!((during.code, during.out.as_str(), during.err.as_str()), (0, "in\n", "err\n"));
        let during: Value =
            serde_json::from_slice(&fs::read(sandbox.path("during")).unwrap()).unwrap();
        assert_eq!(
            [&during["state"], &during["doing"], &during["every"]],
            ["working", "Running sh", "2m"]
        );
        assert_eq!([&file(sandbox)["state"], &file(sandbox)["every"]], ["idle", "1d"]);

        for (command, code, reason) in [
            ("sh -c 'exit 9'", 9, "exit status 9"),
            ("sh -c 'kill -9 $$'", 137, "signal 9"),
            ("nothing-here", 127, "could not be started"),
        ] {
            assert_eq!(sandbox.sh(&format!("lamplight wrap job -- {command}")).code, code);
            assert_eq!(
                [&file(sandbox)["state"], &file(sandbox)["every"], &file(sandbox)["usual_every"]],
                [&json!("blocked"), &json!("1d"), &Value::Null]
            );
            assert_mentions(file(sandbox)["block"].as_str().unwrap(), &[reason]);
        }
    });
}

#[test]
fn wrap_beats_forwards_signals_and_goes_dark_when_it_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.write("lamplight.toml", "[desks.job]\ngrace = '2s'");
    sandbox.ok(&["report", "job", "--every", "1d"]);
    let served = sandbox.serve();
    let start = || {
        let job = [
            "wrap",
            "job",
            "--every",
            "1s",
            "--",
            "sh",
            "-c",
            "trap 'exit 42' TERM; touch ready; while kill -0 $PPID; do sleep 0.1; done",
        ];
        let wrap = sandbox.command(&job).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| fs::remove_file(sandbox.path("ready")).ok());
        wrap
    };
    let mut killed = start();
    let first =
        served.board_when(|board| board.desks[0].state == Some(State::Working)).desks[0].updated;
    served.board_when(|board| board.desks[0].updated > first);
    killed.kill().unwrap();
    killed.wait().unwrap();
    served.board_when(|board| board.tier >= Tier::Stale && board.attention.len() == 1);

    let mut stopped = start();
    kill_process(Pid::from_child(&stopped), Signal::TERM).unwrap();
    assert_eq!(stopped.wait().unwrap().code(), Some(42));
    assert_eq!(file(&sandbox)["every"], "1d", "the promise from before the killed job");
}

#[test]
fn neither_a_reporting_fault_nor_a_hangup_under_nohup_stops_the_job() {
    let sandbox = Sandbox::new();
    for wrap in [
        "lamplight wrap job --dir nowhere",
        "lamplight wrap ../job",
        "lamplight wrap job --server nonsense",
    ] {
        let ran = sandbox.sh(&format!("{wrap} -- echo ran"));
        assert_eq!(
            (ran.code, ran.out.as_str(), ran.err.matches("not reported").count()),
            (0, "ran\n", 1),
            "{wrap}"
        );
    }
    assert_eq!(
        sandbox.sh_ok("nohup lamplight wrap job -- sh -c 'kill -HUP $PPID; sleep 0.3; echo ran'"),
        "ran"
    );
}

#[test]
fn only_its_own_token_writes_a_desk_and_the_server_stamps_it() {
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    let [own, other] = ["job", "other"].map(|id| sandbox.ok(&["token", "new", "--desk", id]));
    let send = |method, token: &str, body: &str| {
        served.send(method, "api/desks/job", &[("authorization", &format!("Bearer {token}"))], body)
    };
    for method in ["PUT", "PATCH"] {
        assert_eq!(
            [&other, &served.token].map(|token| send(method, token, "{}").status()),
            [403, 403]
        );
        assert!(send(method, &own, "{\"state").status().is_client_error());
    }
    assert!(!sandbox.path("office/job.json").exists());

    assert_eq!(
        send(
            "PUT",
            &own,
            r#"{"state": "blocked", "block": "x", "model": "m", "updated": "2099-01-01T00:00:00Z"}"#
        )
        .status(),
        200
    );
    assert_eq!(send("PATCH", &own, r#"{"State": "Idle", "did": "Copied"}"#).status(), 200);
    assert_mentions(send("PATCH", &own, r#"{"doign": "x"}"#).body(), &["doign", "`doing`"]);
    let desk =
        served.board_when(|board| board.desks.first().is_some_and(|desk| desk.top)).desks.remove(0);
    assert_eq!(
        (desk.tier, desk.state, desk.block.as_str(), &file(&sandbox)["model"]),
        (Tier::Fresh, Some(State::Idle), "", &json!("m"))
    );
    send("PUT", &own, r#"{"state": "parked"}"#);
    assert_eq!(file(&sandbox).as_object().unwrap().len(), 2);
}

#[test]
fn the_manuals_recipes_reach_the_board() {
    let manual =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/connect.md")).unwrap();
    let block = |holding: &str| {
        manual
            .split("```")
            .skip(1)
            .step_by(2)
            .find(|block| block.contains(holding))
            .unwrap()
            .split_once('\n')
            .unwrap()
            .1
    };
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    let settings = format!(
        "export LAMPLIGHT_SERVER={} LAMPLIGHT_TOKEN={}",
        served.url,
        sandbox.ok(&["token", "new", "--desk", "backup"])
    );
    sandbox.write("recipe.py", block("urllib"));
    for (recipe, state) in [
        (
            block("0 2 * * *")[10..]
                .replace("/srv/office", "office")
                .replace("/usr/local/bin/backup", "true"),
            State::Idle,
        ),
        (format!("{settings}; {}", block("-X PATCH")), State::Working),
        (
            format!("{settings} SIGNAL=fail; {}", block("always()").split("run: ").last().unwrap()),
            State::Blocked,
        ),
        (format!("{settings}; python3 office/recipe.py"), State::Idle),
    ] {
        sandbox.sh_ok(&recipe);
        served
            .board_when(|board| board.desk("backup").is_some_and(|desk| desk.state == Some(state)));
    }
}

#[test]
fn wrap_runs_a_script_with_no_first_line_and_keeps_a_promise_that_it_makes() {
    let sandbox = Sandbox::new();
    sandbox.write("job", "lamplight report job --every \"$1\"");
    sandbox.sh_ok("chmod +x office/job; lamplight wrap job -- office/job 6h");
    assert_eq!([&file(&sandbox)["every"], &file(&sandbox)["doing"]], ["6h", "Ran job"]);
}
