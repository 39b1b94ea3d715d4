//! Each limit: reached, passed by one, and passed by far, with memory and processor time capped.

use std::fs::{self, File};

use lamplight_rules::limits;
use lamplight_shared::runs::RunState;
use lamplight_shared::{Board, Size};
use lamplight_store::clock;
use serde_json::json;

use super::writers::furnish;
use super::{await_needs, detail, needs, serve_after, through};
use crate::support::{Ran, Response, Sandbox, Served, assert_mentions, eventually, header};

/// 512 MiB, and for each process a minute of the processor, however busy the machine is.
const CAPS: &str = "ulimit -d 524288; ulimit -t 60";
/// More than the caps would let anything read or copy. Such a file is all hole, and takes no space.
const FAR: u64 = 1 << 40;

struct Capped {
    served: Served,
    sandbox: Sandbox,
}

impl Capped {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        furnish(&sandbox);
        Self { served: sandbox.start(&mut serve_after(&sandbox, CAPS)), sandbox }
    }

    fn sh(&self, script: &str) -> Ran {
        self.sandbox.sh(&format!("{CAPS}; {script}"))
    }

    /// On the folder, and then through the server.
    #[track_caller]
    fn assert_refused(&self, scope: &str, script: &str, limit: &str) {
        for way in [String::new(), through(&self.sandbox, &self.served, scope)] {
            let ran = self.sh(&(way + script));
            assert_eq!(ran.code, 1, "{script}: {}", ran.err);
            assert_mentions(&ran.err, &[limit]);
        }
    }

    fn send(&self, scope: &str, method: &str, path: &str, body: &str) -> Response {
        let bearer =
            format!("Bearer {}", self.sandbox.sh_ok(&format!("lamplight token new {scope}")));
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        self.served.send(method, path, &headers, body)
    }

    /// Puts a file in place whole, at this length.
    fn put(&self, path: &str, text: &str, length: u64) {
        self.sandbox.write(".new", padded(text, if length == FAR { 1024 } else { length }));
        let new = self.sandbox.path("office/.new");
        File::options().write(true).open(&new).unwrap().set_len(length).unwrap();
        fs::rename(new, self.sandbox.path("office").join(path)).unwrap();
    }

    /// A file is read at its limit and refused past it, in words that the board and `check` share.
    fn assert_file_limit(&self, path: &str, text: &str, limit: Size) {
        let named = format!("limit of {limit}");
        let names_it = |board: &Board| {
            let producer = self.served.get("api/producers/triage/receipts", &[]).into_body();
            (json!(board).to_string() + &producer).contains(&named)
        };
        for length in [limit.0 + 1, limit.0, FAR, text.len() as u64] {
            self.put(path, text, length);
            let is_past = length > limit.0;
            let checked = self.sh("lamplight check");
            assert_eq!((checked.out + &checked.err).contains(&named), is_past, "{path}, {length}");
            let board = self.served.board_when(|board| names_it(board) == is_past);
            assert!(
                board.attention.len() <= 1 && board.desk("job").is_some_and(|it| !it.unreadable)
            );
        }
        await_needs(&self.served, &[]);
    }
}

fn padded(text: &str, length: u64) -> String {
    text.to_owned() + &" ".repeat(length as usize - text.len())
}

fn status(extra: &str) -> String {
    format!(r#"{{"state": "idle", "updated": "{}", "extra": {extra}}}"#, clock::now())
}

fn nested(depth: usize) -> String {
    "[".repeat(depth - 1) + &"]".repeat(depth - 1)
}

fn run_of(tasks: usize, rest: &str) -> String {
    let tasks: Vec<_> = (0..tasks).map(|number| format!(r#"{{"id":"t{number}"{rest}}}"#)).collect();
    format!(r#"{{"tasks":[{}]}}"#, tasks.join(","))
}

#[test]
fn a_status_file_may_have_256_kib() {
    let office = Capped::new();
    office.assert_file_limit("big.json", &status("1"), limits::STATUS_FILE);
    office.put("big.json", &status("1"), limits::STATUS_FILE.0);
    let one_more = office.sh("lamplight report big --doing 'One more'");
    assert_mentions(&one_more.err, &["256 KiB", "big.json.unreadable-1"]);
    assert_mentions(&office.sandbox.read("big.json"), &["One more"]);
    office.put("big.json", &status("1"), FAR);
    assert_mentions(&office.sh("lamplight report big").err, &["256 KiB", "big.json.unreadable-2"]);
    assert_eq!(office.sandbox.path("office/big.json.unreadable-2").metadata().unwrap().len(), FAR);
}

#[test]
fn a_receipt_may_have_256_kib() {
    let office = Capped::new();
    let path = office.sandbox.sh_ok("cd office; ls receipts/triage/*/*.json");
    office.assert_file_limit(&path, &office.sandbox.read(&path), limits::RECEIPT);
    let grounds = "$(for n in $(seq 3000); do printf -- '--rejected %0100d=1 ' $n; done)";
    let sign = format!("lamplight receipt sign triage --examined 3000 --produced 0 {grounds}");
    office.assert_refused("--producer triage", &sign, "256 KiB");
}

#[test]
fn a_bio_and_a_report_may_have_1_mib_and_the_config_8() {
    let office = Capped::new();
    office.sandbox.sh_ok("mkdir -p office/bios office/reports/job");
    office.assert_file_limit("bios/job.md", "Keeps the books.", limits::DOCUMENT);
    office.assert_file_limit("reports/job/2027-03-09.md", "Closed February.", limits::DOCUMENT);
    office.assert_file_limit(
        "lamplight.toml",
        &office.sandbox.read("lamplight.toml"),
        limits::CONFIG,
    );
}

#[test]
fn a_note_takes_entries_up_to_1_mib() {
    let office = Capped::new();
    let add = |bytes: u64| {
        format!("head -c {bytes} /dev/zero | tr '\\0' a | lamplight note topic big - --as job")
    };
    assert_eq!(office.sh(&add(limits::DOCUMENT.0 - 200)).code, 0);
    let before = office.sandbox.sh_ok("cksum office/notes/*");
    for bytes in [200, limits::DOCUMENT.0 + 1, FAR] {
        office.assert_refused("--desk job", &add(bytes), "1 MiB");
    }
    assert_eq!(office.sandbox.sh_ok("cksum office/notes/*"), before);
    office.put("notes/open-questions.md", "", FAR);
    let shown = office.sh("lamplight note show");
    for text in [shown.out + &shown.err, office.served.get("api/notes", &[]).into_body()] {
        assert_mentions(&text, &["open-questions.md", "limit of 4 MiB", "write-1."]);
    }
}

#[test]
fn a_run_may_have_16_mib_and_near_that_takes_a_change_of_status_but_no_text() {
    let office = Capped::new();
    let run = run_of(1, r#","status":"pending""#);
    office.put("runs/big.json", &run, limits::RUN.0);
    let failed = office.sh("runctl claim big; runctl fail big t0 --fence 1 --reason 'Long story'");
    assert_eq!(failed.code, 0, "{}", failed.err);
    assert_mentions(&failed.err, &["15 MiB", "text was refused"]);
    let shown = office.served.get("api/runs/big", &[]).into_body();
    assert!(shown.contains(r#""status":"failed""#) && !shown.contains("Long story"));
    office.sandbox.sh_ok("rm office/runs/big.*");
    for (id, length) in [("past", limits::RUN.0 + 1), ("far", FAR)] {
        office.put(&format!("runs/{id}.json"), &run, length);
        office.assert_refused("--runs", &format!("runctl claim {id}"), "16 MiB");
    }
    await_needs(&office.served, &["run:far", "run:past"]);
}

#[test]
fn a_run_may_have_5000_tasks() {
    let office = Capped::new();
    office.sandbox.write("../plan.json", run_of(limits::RUN_TASKS, ""));
    let remote = through(&office.sandbox, &office.served, "--runs");
    let made = office.sh(&format!("runctl create a --plan plan.json; {remote} runctl create b --plan plan.json; runctl claim b"));
    assert_eq!(made.code, 0, "{}", made.err);
    for tasks in [limits::RUN_TASKS + 1, 100_000] {
        office.sandbox.write("../plan.json", run_of(tasks, ""));
        office.assert_refused("--runs", "runctl create c --plan plan.json", "5000");
        let run = run_of(tasks, r#","status":"pending""#);
        office.put(&format!("runs/r{tasks}.json"), &run, run.len() as u64);
        office.assert_refused("--runs", &format!("runctl claim r{tasks}"), "5000");
    }
    let board = await_needs(&office.served, &["run:r100000", "run:r5001"]);
    let read = board.runs.iter().filter(|run| run.state != RunState::Unreadable);
    assert_eq!(read.map(|run| run.tasks).collect::<Vec<_>>(), [5_000, 5_000, 1]);
}

#[test]
fn a_long_run_is_refused_for_its_tasks_before_they_fill_the_memory_and_for_no_other_list() {
    let office = Capped::new();
    let others = format!(r#""tasks", "other": [{}], "tasks":"#, "0,".repeat(9_000));
    let full = run_of(limits::RUN_TASKS, r#","status":"done""#);
    let full = full.replace(r#""tasks":"#, &format!(r#""about": {others}"#)).replace("}]", "},]");
    office.put("runs/full.json", &full, 3 << 20);
    let dense = format!(r#"{{"tasks":[{}0]}}"#, "0,".repeat(5_000_000));
    office.put("runs/dense.json", &dense, dense.len() as u64);
    let board = office.served.board_when(|board| board.runs.len() == 3);
    assert_eq!(needs(&board), ["run:dense"]);
    assert_mentions(&board.attention[0].text, &["limit of 5000 tasks"]);
}

/// About 4 MB of the tiniest values, in each place where a run or a plan can have them.
#[test]
fn a_run_or_a_plan_of_tiny_values_takes_a_small_multiple_of_its_size() {
    let many = |item: &str| item.repeat(4_000_000 / item.len());
    let distinct: String = (0..500_000).map(|number| format!(r#""{number:x}","#)).collect();
    let sandbox = Sandbox::new();
    let capped = |script: &str| sandbox.sh(&format!("ulimit -d 40000; {script}"));
    for (root, task) in [
        (format!(r#""mine":[{}],"#, many("0,")), String::new()),
        (many(r#""a":0,"#), String::new()),
        (String::new(), many(r#""fence":0,"#)),
        (String::new(), format!(r#""output":{{"rows":[{}]}},"#, many("{},"))),
        (String::new(), format!(r#""needs":[{}],"#, many("0,"))),
        (String::new(), format!(r#""needs":[{distinct}],"#)),
    ] {
        let run = format!(r#"{{{root}"tasks":[{{{task}"id":"a","status":"pending"}}]}}"#);
        sandbox.write("runs/r.json", run);
        let ran = capped("runctl escalate r a --reason Look && runctl show r");
        assert_eq!(ran.code, 0, "{}", ran.err);
        assert_mentions(&ran.out, &["escalated"]);
    }
    for (tasks, cause) in [
        (many(r#"{"id":""},"#) + r#"{"id":""}"#, "5000"),
        (format!(r#"{{"id":"a","total":[{}0]}}"#, many("0,")), "a number"),
        (
            format!(r#"{{"id":"a"}},{{"id":"b","needs":[{}"c"]}}"#, many(r#""a","#)),
            "not in the plan",
        ),
    ] {
        sandbox.write("../plan.json", format!(r#"{{"tasks":[{tasks}]}}"#));
        assert_mentions(&capped("runctl create p --plan plan.json").err, &[cause]);
    }
}

#[test]
fn json_may_nest_64_deep() {
    let office = Capped::new();
    for depth in [limits::JSON_NESTING, limits::JSON_NESTING + 1, 100_000] {
        let (text, is_past) = (status(&nested(depth)), depth > limits::JSON_NESTING);
        office.put(&format!("deep-{depth}.json"), &text, text.len() as u64);
        let run =
            format!(r#"{{"tasks":[{{"id":"a","status":"done"}}],"extra":{}}}"#, nested(depth));
        office.put(&format!("runs/deep-{depth}.json"), &run, run.len() as u64);
        let answer = office.send("--desk sent", "PUT", "api/desks/sent", &text);
        assert_eq!(answer.status(), if is_past { 409 } else { 200 });
        assert_eq!(answer.body().contains("limit of 64"), is_past);
    }
    let past = ["run:deep-100000", "run:deep-65", "unreadable:deep-100000", "unreadable:deep-65"];
    for item in await_needs(&office.served, &past).attention {
        assert_mentions(&item.text, &["limit of 64"]);
    }
}

#[test]
fn text_on_the_board_is_cut_after_300_characters_and_whole_in_the_detail() {
    let office = Capped::new();
    for length in [300, 301, 50_000] {
        let (id, text) = (format!("bot-{length}"), "é".repeat(length));
        let body = json!({ "doing": text }).to_string();
        let sent = office.send(&format!("--desk {id}"), "PATCH", &format!("api/desks/{id}"), &body);
        assert_eq!(sent.status(), 200);
        let board = office.served.board_when(|board| board.desk(&id).is_some());
        let cut = if length == 300 { text.clone() } else { "é".repeat(299) + "…" };
        assert_eq!(board.desk(&id).unwrap().doing, cut);
        assert_eq!(detail(&office.served, &id).desk.doing, text);
    }
}

#[test]
fn a_request_past_its_limit_is_refused_by_name_however_it_is_sent() {
    let office = Capped::new();
    let receipt = json!({ "producer": "triage", "at": clock::now(), "outcome": "ok", "examined": 1, "produced": 1 });
    let note = r#"{"kind":"decision","text":"Cents"}"#;
    for (scope, method, path, body, limit) in [
        ("--desk job", "PATCH", "api/desks/job", "{}", limits::STATUS_FILE),
        (
            "--producer triage",
            "POST",
            "api/producers/triage/receipts",
            &receipt.to_string(),
            limits::RECEIPT,
        ),
        ("--desk job", "POST", "api/desks/job/notes", note, Size(7 << 20)),
        ("--runs", "PUT", "api/runs/sent", &run_of(1, ""), limits::RUN),
    ] {
        let named = format!("limit of {limit}");
        let at_the_limit = office.send(scope, method, path, &padded(body, limit.0));
        assert_eq!(at_the_limit.status(), 200, "{path}: {}", at_the_limit.body());
        for length in [limit.0 + 1, 64 << 20] {
            let answer = office.send(scope, method, path, &padded(body, length));
            assert_eq!(answer.status(), 413);
            assert_mentions(answer.body(), &[&named]);
        }
        // With no length announced, and no end.
        let curl = format!(
            r#"curl -s --noproxy '*' -m 60 -X {method} -T - -H "authorization: Bearer $LAMPLIGHT_TOKEN" \
               -H 'content-type: application/json' "$LAMPLIGHT_SERVER/{path}" < /dev/zero"#
        );
        let endless = office.sh(&(through(&office.sandbox, &office.served, scope) + &curl));
        assert_mentions(&endless.out, &[&named]);
    }
    await_needs(&office.served, &[]);
}

#[test]
fn an_office_may_have_50000_desks() {
    let sandbox = Sandbox::new();
    let status = status("1");
    let add = |numbers: std::ops::Range<usize>| {
        numbers.for_each(|number| {
            fs::write(sandbox.path(format!("office/bot-{number}.json")), &status).unwrap()
        });
    };
    add(0..limits::DESKS);
    let served = sandbox.start(&mut serve_after(&sandbox, CAPS));
    let whole = served.get("api/board", &[]);
    let board: Board = serde_json::from_str(whole.body()).unwrap();
    assert_eq!((board.desks.len(), needs(&board)), (limits::DESKS, Vec::new()));
    let since = format!(
        "api/board?since={}",
        header(&whole, "etag").trim_start_matches("W/").trim_matches('"')
    );
    for past in [1, 10_000] {
        add(limits::DESKS..limits::DESKS + past);
        let refusal = format!("limit of 50000 desks, so {past} are not shown");
        let delta = eventually(|| {
            Some(served.get(&since, &[]).into_body()).filter(|it| it.contains(&refusal))
        });
        let delta: Board = serde_json::from_str(&delta).unwrap();
        assert_eq!((delta.desks, delta.removed), (Vec::new(), Vec::new()));
    }
}
