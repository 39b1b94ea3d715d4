//! Pings and hosts' tokens, through a real server.

use std::fs;

use lamplight_rules::limits::DESKS_PER_TOKEN;
use lamplight_shared::time::{DAY, HOUR, MINUTE};
use lamplight_shared::{Board, Condition, DeskDetail, Tier};
use lamplight_store::clock;
use serde_json::Value;

use crate::support::{Response, Sandbox, Served, assert_mentions, header};

const RID: &str = "rid=1f0c6a52-7c1e-4b0a-9d53-0e1f2a3b4c5d";

/// A server, with a token for the desk `job` and one for the desks `web-*`.
struct Site {
    served: Served,
    sandbox: Sandbox,
    own: String,
    host: String,
}

impl Site {
    fn new(config: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("lamplight.toml", format!("timezone = 'UTC'\n{config}"));
        let mut serve = sandbox.command(&["serve", "--log", "debug"]);
        let served = sandbox.start(serve.env("LAMPLIGHT_PASSWORD", "x"));
        let own = sandbox.ok(&["token", "new", "--desk", "job"]);
        let host = sandbox.ok(&["token", "new", "--desks", "web-*"]);
        Self { served, sandbox, own, host }
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Response {
        let path = path.replace("OWN", &self.own).replace("HOST", &self.host);
        self.served.send(method, &path, &[], body)
    }

    #[track_caller]
    fn ping(&self, rest: &str, body: &str) {
        let answer = self.send("POST", &format!("ping/OWN{rest}"), body);
        assert_eq!((answer.status().as_u16(), answer.body().as_str()), (200, "OK"), "{rest}");
    }

    fn status(&self, path: &str) -> u16 {
        self.send("GET", path, "").status().as_u16()
    }

    /// The board as it will be in so many seconds, if nothing more is heard.
    fn board_in(&self, seconds: i64) -> Board {
        let at = (clock::now() + seconds).to_string();
        serde_json::from_str(&self.sandbox.ok(&["status", "--json", "--at", &at])).unwrap()
    }

    fn condition(&self, id: &str) -> Condition {
        self.board_in(0).desk(id).unwrap().condition
    }

    fn needs_in(&self, seconds: i64) -> String {
        let items = self.board_in(seconds).attention.into_iter();
        items.map(|item| item.text).collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn pings_follow_the_protocol_and_their_token_stays_out_of_the_log() {
    let site = Site::new("");
    let long_log = format!("{}No disk\n\n", "working\n".repeat(50_000));
    for (method, rest, body, condition) in [
        ("GET", "/start", "", Condition::Working),
        ("POST", "/log", "Half way", Condition::Working),
        ("HEAD", "", "", Condition::Idle),
        ("POST", "/3", &long_log, Condition::Blocked),
        ("GET", &format!("/start?{RID}"), "", Condition::Blocked),
        ("GET", &format!("/0?{RID}"), "", Condition::Idle),
        ("GET", "/fail", "", Condition::Blocked),
        ("POST", "/", "", Condition::Idle),
        ("GET", "/KILL/", "", Condition::Blocked),
        ("POST", "", "Copied 3 files\n", Condition::Idle),
    ] {
        let answer = site.send(method, &format!("ping/OWN{rest}"), body);
        let headers = ["ping-body-limit", "access-control-allow-origin", "cache-control"];
        assert_eq!(answer.status(), 200, "{rest}");
        assert_eq!(headers.map(|name| header(&answer, name)), ["10000", "*", "private, no-store"]);
        let board = site.board_in(0);
        assert_eq!(board.desks[0].condition, condition, "{rest}");
        assert!(rest != "/log" || board.desks[0].doing == "Half way");
        assert!(rest != "/3" || board.desks[0].block == "exit status 3: No disk");
        assert!(rest != "/KILL/" || board.desks[0].block == "killed by SIGKILL");
    }
    site.served.board_when(|board| {
        board.desk("job").is_some_and(|it| it.doing == "Copied 3 files" && it.tier == Tier::Fresh)
    });
    assert!(!site.sandbox.path("office/job.json").exists());
    let (read, unknown) = (&site.served.token, &site.own.replace('-', "0"));
    let refused = ["OWN/256", "OWN/other", "OWN/job/start", "OWN?rid=1", read, unknown];
    let statuses = refused.map(|rest| site.status(&format!("ping/{rest}")));
    assert_eq!(statuses, [400, 400, 400, 400, 403, 401]);
    let log = fs::read_to_string(site.sandbox.path("log")).unwrap();
    assert!(log.contains("/ping/{token}") && !log.contains(&site.own));
}

/// The requests are those that runitor makes.
#[test]
fn a_failures_cause_is_shown_and_the_rest_of_its_body_stays_private() {
    let site = Site::new("");
    site.ping(&format!("/start?{RID}"), "");
    site.ping(&format!("/1?{RID}"), "password is sesame\ndisk full\n\n[runitor] exit status 1");
    assert_eq!(site.needs_in(0), "job is blocked: exit status 1: disk full");
    assert_eq!(site.sandbox.sh_ok("grep -rl sesame office state"), "state/output/job.json");

    site.served.board_when(|board| !board.attention.is_empty());
    let bearer = format!("Bearer {}", site.own);
    let sheet = site.served.send("GET", "api/desks/job", &[("authorization", &bearer)], "");
    let jobs = serde_json::from_str::<DeskDetail>(sheet.body()).unwrap().more.jobs;
    assert_eq!((jobs.len(), jobs[0].cause.as_deref()), (1, Some("disk full")));
    assert_mentions(jobs[0].output.as_ref().unwrap(), &["sesame"]);
    assert!(!site.served.get("api/desks/job", &[]).body().contains("sesame"));

    site.ping("/fail", &format!("could not reach https://bots.example/ping/{}", site.own));
    assert_mentions(&site.needs_in(0), &["could not reach https://bots.example/ping/TOKEN"]);
    assert_eq!(site.sandbox.sh(&format!("grep -r {} office state", site.own)).code, 1);
}

#[test]
fn a_start_and_nothing_more_needs_attention_after_the_grace() {
    let site = Site::new("[desks.job]\nevery = '7d'\ngrace = '1h'");
    site.ping("", "");
    site.ping("/start", "");
    assert_eq!(site.needs_in(HOUR - 5 * MINUTE), "");
    for later in [HOUR + MINUTE, 6 * DAY, 60 * DAY] {
        assert_mentions(&site.needs_in(later), &["job is blocked", "lost", "limit of 1h"]);
    }
}

#[test]
fn a_log_leaves_a_rostered_desk_with_no_file_unknown() {
    let site = Site::new("[rooms.r]\ndesks = ['job', 'web-1']");
    site.ping("/log", "Hello");
    assert_eq!(site.status("ping/HOST/web-1/log"), 200);
    assert_eq!(site.status("ping/HOST/web-2/log?create=1"), 200);
    assert_eq!(["job", "web-1"].map(|id| site.condition(id)), [Condition::Unknown; 2]);
    assert_eq!(site.board_in(0).desks.len(), 2);
    assert_eq!(site.sandbox.run(&["status", "--check"]).code, 1);
}

#[test]
fn another_monitors_word_for_failure_is_never_a_success() {
    let site = Site::new("");
    site.ping("/fail", "");
    site.ping("?status=down&msg=No+route", "");
    assert_mentions(&site.needs_in(0), &["job is blocked", "No route"]);
    for unclear in ["status=0", "state=degraded", "kaput=1"] {
        let answer = site.send("GET", &format!("ping/OWN?{unclear}"), "");
        assert_eq!((answer.status().as_u16(), site.condition("job")), (400, Condition::Blocked));
        assert_mentions(answer.body(), &[unclear]);
    }
    for (query, form) in [
        ("?state=fail&message=No+disk", ""),
        ("?s=1&m=No+disk", ""),
        ("?success=false", "No disk"),
        ("", "m=No disk&s=1"),
    ] {
        site.ping("?status=up&msg=OK&ping=", "");
        assert_eq!(site.needs_in(0), "");
        site.ping(query, form);
        assert_mentions(&site.needs_in(0), &["job is blocked", ": No disk"]);
    }
}

#[test]
fn uptime_kumas_push_address_works() {
    let site = Site::new("");
    for (method, query, needs) in [
        ("GET", "?status=down&msg=No%20disk&ping=", "job is blocked: the job failed: No disk"),
        ("GET", "?status=up&msg=OK&ping=", ""),
        ("POST", "?status=pending", "job is blocked: the job failed"),
        ("POST", "", ""),
    ] {
        let answer = site.send(method, &format!("api/push/OWN{query}"), "");
        assert_eq!((answer.body().as_str(), &*site.needs_in(0)), (r#"{"ok":true}"#, needs));
    }
    assert_eq!(["api/push/HOST", "api/push/guess"].map(|path| site.status(path)), [403, 401]);
}

#[test]
fn a_success_ends_a_failure_that_a_released_server_wrote() {
    let site = Site::new("");
    site.sandbox.write(
        "job.json",
        r#"{"state": "blocked", "block": "exit status 3", "updated": "2026-01-01T00:00:00Z"}"#,
    );
    site.ping("/start", "");
    assert_mentions(&site.needs_in(0), &["exit status 3"]);
    site.ping("", "");
    assert_eq!(site.needs_in(0), "");
}

#[test]
fn a_slug_names_a_desk_that_exists_or_asks_to_create_it() {
    let site = Site::new("[desks.web-Set]\nevery = '9d'");
    for (rest, status) in [
        ("", 403),
        ("/job", 403),
        ("/db-1?create=1", 403),
        ("/web-..%2Fjob?create=1", 403),
        ("/web-1", 404),
        ("/web-1/fail", 404),
        ("/web-A?create=1", 400),
        ("/web-1/other?create=1", 400),
        ("/web-1/start?create=1", 201),
        ("/web-1/2", 200),
        ("/web-1/?create=1", 200),
        ("/web-Set?create=1", 200),
    ] {
        assert_eq!(site.status(&format!("ping/HOST{rest}")), status, "{rest}");
    }
    let ids: Vec<_> = site.board_in(0).desks.into_iter().map(|desk| desk.id).collect();
    assert_eq!(ids, ["web-1", "web-Set"]);
    assert_eq!(site.needs_in(DAY + HOUR - 5 * MINUTE), "");
    assert_eq!(site.needs_in(DAY + HOUR + MINUTE), "web-1 has gone silent, last said idle.");
    assert_eq!(site.status("ping/HOST/web-1/start"), 200);
    assert_mentions(&site.needs_in(HOUR + MINUTE), &["web-1", "lost"]);

    // Someone has put a host's token where a desk's belongs.
    let any = site.sandbox.ok(&["token", "new", "--desks", "*"]);
    assert_eq!(site.status(&format!("ping/{any}/fail?create=1")), 400);
}

#[test]
fn a_hosts_token_makes_only_so_many_desks_by_any_route() {
    let site = Site::new("[rooms.r]\ndesks = ['web-seated']");
    let bearer = format!("Bearer {}", site.host);
    let headers = [("authorization", bearer.as_str())];
    let report = |method, id: &str| {
        site.served.send(method, &format!("api/desks/{id}"), &headers, r#"{"state": "idle"}"#)
    };
    assert_eq!(site.status("ping/HOST/web-0?create=1"), 201);
    // Stands for all but one of the rest, made long ago.
    let ledger = site.sandbox.path(site.sandbox.sh_ok("ls state/created/*.json"));
    let mut created: Value = serde_json::from_slice(&fs::read(&ledger).unwrap()).unwrap();
    for id in (2..DESKS_PER_TOKEN).map(|number| format!("web-{number}")) {
        site.sandbox.write(&format!("{id}.json"), "{}");
        created["desks"][id] = "2026-01-01T00:00:00Z".into();
    }
    fs::write(ledger, created.to_string()).unwrap();
    assert_eq!(report("PUT", "web-1").status(), 200);

    let pinged = site.send("GET", "ping/HOST/web-more?create=1", "");
    for refusal in [pinged, report("PUT", "web-more"), report("PATCH", "web-more")] {
        assert_eq!(refusal.status(), 409);
        assert_mentions(refusal.body(), &["limit of 1000 desks", "retire"]);
    }
    assert_eq!(site.sandbox.sh_ok("find office -name 'web-more*'"), "");
    assert_eq!(["web-0", "web-seated"].map(|id| report("PATCH", id).status()), [200; 2]);
    fs::remove_file(site.sandbox.path("office/web-2.json")).unwrap();
    assert_eq!(["web-more", "web-most"].map(|id| report("PATCH", id).status()), [200, 409]);
}

#[test]
fn a_hosts_token_serves_the_commands_of_each_of_its_desks() {
    let site = Site::new("");
    let login = format!(
        "export LAMPLIGHT_SERVER={} LAMPLIGHT_TOKEN={} LAMPLIGHT_DIR=nowhere",
        site.served.url, site.host
    );
    site.sandbox.sh_ok(&format!("{login}; lamplight report web-1 --block 'No key'"));
    assert_eq!(site.needs_in(0), "web-1 is blocked: No key");
    let refused = site.sandbox.sh(&format!("{login}; lamplight report db-1 --state idle"));
    assert_ne!(refused.code, 0);
    assert_mentions(&refused.err, &["`desks web-*` cannot do this"]);
}

/// Version 0.2.0 refuses a higher format than 1 by name, and leaves the file alone.
#[test]
fn the_access_file_has_a_new_format_only_while_it_holds_a_hosts_token() {
    let sandbox = Sandbox::new();
    let format = || sandbox.sh("cat state/access.json").json()["version"].clone();
    sandbox.ok(&["token", "new", "--desk", "job"]);
    assert_eq!(format(), 1);
    let host = sandbox.ok(&["token", "new", "--desks", "web-*"]);
    assert_eq!(format(), 2);
    assert_mentions(&sandbox.ok(&["token", "list"]), &["desk job", "desks web-*"]);
    sandbox.ok(&["token", "revoke", &host]);
    assert_eq!(format(), 1);
    for pattern in ["", "web-[", "web/*"] {
        let refused = sandbox.run(&["token", "new", "--desks", pattern]);
        assert_eq!(refused.code, 2);
        assert_mentions(&refused.err, &["--desks", "such as"]);
    }
}
