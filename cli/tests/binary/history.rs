use std::fs;

use lamplight_shared::DeskDetail;
use lamplight_shared::history::Span;
use lamplight_store::clock;

use crate::support::{Sandbox, Served, eventually};

const FILE: &str = "state/history.jsonl";

/// The desk's spans, once their words end with these.
#[track_caller]
fn spans_ending(served: &Served, words: &str) -> Vec<Span> {
    eventually(|| {
        let detail: DeskDetail =
            serde_json::from_str(served.get("api/desks/ledger", &[]).body()).ok()?;
        let spans = detail.more.history?.spans;
        let looks: Vec<_> = spans.iter().map(|span| span.look.as_str()).collect();
        looks.join(" ").ends_with(words).then_some(spans)
    })
}

fn working() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["report", "ledger", "--state", "working"]);
    sandbox
}

fn await_file(sandbox: &Sandbox, name: &str, words: &str) {
    eventually(|| fs::read_to_string(sandbox.path(name)).ok().filter(|text| text.contains(words)));
}

#[test]
fn history_outlives_a_stop_a_kill_and_a_torn_line_with_the_time_between_unknown() {
    let sandbox = working();
    let served = sandbox.serve();
    spans_ending(&served, "unknown working");
    sandbox.ok(&["report", "ledger", "--state", "idle"]);
    spans_ending(&served, "working idle");
    assert!(served.stop().success());
    let stopped = clock::now();
    eventually(|| (clock::now() > stopped).then_some(()));

    let served = sandbox.serve();
    let spans = spans_ending(&served, "unknown working idle unknown idle");
    assert!(spans[3].from <= stopped && stopped < spans[3].until && spans[3].tier.is_none());
    sandbox.ok(&["report", "ledger", "--state", "blocked", "--block", "a key"]);
    await_file(&sandbox, FILE, ",13]");
    drop(served);
    let torn = fs::read_to_string(sandbox.path(FILE)).unwrap() + "{\"watched\":[[17";
    fs::write(sandbox.path(FILE), torn).unwrap();

    sandbox.ok(&["report", "ledger", "--state", "parked"]);
    assert_eq!(spans_ending(&sandbox.serve(), "parked")[1..4], spans[1..4]);
    assert!(!sandbox.path("state/history.jsonl.unreadable-1").exists());
}

#[test]
fn an_office_that_cannot_be_read_is_unknown() {
    let sandbox = working();
    let served = sandbox.serve();
    spans_ending(&served, "working");
    fs::rename(sandbox.path("office"), sandbox.path("away")).unwrap();
    spans_ending(&served, "working unknown");
    fs::rename(sandbox.path("away"), sandbox.path("office")).unwrap();
    spans_ending(&served, "working unknown working");
}

#[test]
fn a_newer_file_is_left_alone_and_a_damaged_one_is_copied() {
    for (text, logged, kept) in [
        ("{\"version\":2}\n", "newer Lamplight", FILE),
        ("{\"version\":1}\nnonsense\n", "damaged", "state/history.jsonl.unreadable-1"),
    ] {
        let sandbox = working();
        sandbox.ok(&["token", "new", "--read"]);
        fs::write(sandbox.path(FILE), text).unwrap();
        let served = sandbox.serve();
        spans_ending(&served, "unknown working");
        let is_unsaved = kept == FILE;
        served.board_when(|board| {
            board.attention.iter().any(|item| item.subject == "history") == is_unsaved
        });
        await_file(&sandbox, "log", logged);
        served.stop();
        assert_eq!(fs::read_to_string(sandbox.path(kept)).unwrap(), text);
    }
}

#[test]
fn a_write_that_fails_is_logged_and_made_up_for() {
    let sandbox = working();
    sandbox.ok(&["token", "new", "--read"]);
    let obstacle = sandbox.path("state/.history.jsonl.tmp");
    fs::create_dir(&obstacle).unwrap();
    let served = sandbox.serve();
    await_file(&sandbox, "log", "History is being kept in memory only");
    let before = spans_ending(&served, "unknown working");
    fs::remove_dir(obstacle).unwrap();
    served.stop();
    assert_eq!(spans_ending(&sandbox.serve(), "working")[1].from, before[1].from);
}
