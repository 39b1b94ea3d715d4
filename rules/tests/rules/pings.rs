//! What each ping means, and what a run of them does to a desk.

use std::sync::Arc;

use lamplight_rules::jobs::ping::{Ping, Protocol, Request, Signal};
use lamplight_rules::jobs::{JobsFile, Moment};
use lamplight_rules::judge;
use lamplight_shared::time::{DAY, HOUR, MINUTE};
use proptest::prelude::*;

use crate::support::{Office, assert_mentions, noon, seeded};

const A: &str = "rid=aaaaaaaa-0000-4000-8000-000000000000";
const B: &str = "rid=bbbbbbbb-0000-4000-8000-000000000000";

/// `address` is what follows the token's slash.
fn read_as(protocol: Protocol, address: &str, body: &[u8]) -> Result<Ping, String> {
    let (signal, query) = address.split_once('?').unwrap_or((address, ""));
    Request { protocol, signal, query, body }.read()
}

fn read(address: &str, body: &str) -> Result<Ping, String> {
    read_as(Protocol::Healthchecks, address, body.as_bytes())
}

fn meaning(reading: Result<Ping, String>) -> String {
    match reading.map(|ping| ping.signal) {
        Ok(Signal::Success { .. }) => "success".to_owned(),
        Ok(Signal::Start) => "start".to_owned(),
        Ok(Signal::Log) => "log".to_owned(),
        Ok(Signal::Failure(failure)) => failure.summary,
        Err(_) => "refused".to_owned(),
    }
}

/// The desk `job`. Its times are in seconds from noon.
struct Pinged {
    office: Office,
    file: JobsFile,
}

impl Pinged {
    fn new(settings: &str) -> Self {
        let office = Office::with_config(&format!("[desks.job]\n{settings}"));
        Self { office, file: JobsFile::default() }
    }

    fn take(&mut self, at: i64, ping: &Ping) {
        let now = Moment::start_of(noon() + at);
        self.file.apply(ping.describe(&self.file, now), now);
        let record = self.office.0.jobs.entry("job".to_owned()).or_default();
        record.file = Some(Arc::new(self.file.clone()));
    }

    fn ping(&mut self, at: i64, address: &str) {
        self.take(at, &read(address, "").unwrap());
    }

    fn needs(&self, at: i64) -> String {
        self.office.board(noon() + at).attention.pop().map(|item| item.text).unwrap_or_default()
    }

    /// Each job's status and length, oldest first.
    fn jobs(&self, at: i64) -> String {
        let rows = judge::jobs(&self.office.0, "job", noon() + at).into_iter();
        let words = rows.map(|row| match row.seconds {
            Some(seconds) => format!("{} {seconds}", row.status.word()),
            None => row.status.word().to_owned(),
        });
        words.collect::<Vec<_>>().join(", ")
    }
}

#[test]
fn each_address_is_understood_or_refused() {
    for (expected, addresses) in [
        (
            "success",
            "0 000 ? ?status=up&msg=OK&ping= ?state=complete&host=a&stamp=1.5 ?s=0&m=failed",
        ),
        ("success", "?success=true ?fail=0 ?errors=0 ?create=1 ?_=17 ?rid= ?Status=OK"),
        ("start", "start ?state=run ?state=run&status_code=0 start?status=up start?new=1"),
        ("log", "log log?status=up"),
        (
            "the job failed",
            "fail ?status=down ?state=fail ?STATE=Failed ?success=false ?ok=0 ?fail",
        ),
        ("the job failed", "?failed=3 ?error=No+disk ?result=error 0?status=down start?state=fail"),
        ("the job failed", "?status=down&status=up ?status=up&status=down ?create=1/fail&fail"),
        ("the job failed", "fail?rid=1 fail?new=1 ?status=up&msg=OK&ping=/fail ?status=%64own"),
        ("exit status 1", "1 ?s=1 ?state=complete&status_code=1 ?state=fail&status_code=1 0?rc=1"),
        ("exit status 255", "255"),
        ("exit status -9", "?exit_code=-9"),
        ("killed by SIGTERM", "TERM SIGTERM sigterm ?s=TERM"),
        ("killed by SIGRTMIN+3", "RTMIN+3"),
        ("refused", "256 -1 +0 other term STOP Start fail/more ?rid=1 start?rid=1 ?create=1?s=1"),
        ("refused", "?status=0 ?status=1 ?status= ?status=warning ?s= ?s=x ?success=maybe ?error"),
        ("refused", "?kaput=1 ?code=2 ?state=complete&alarm"),
    ] {
        for address in addresses.split(' ') {
            assert_eq!(meaning(read(address, "")), expected, "{address}");
        }
    }
    assert_mentions(&read("?kaput=1", "").unwrap_err(), &["kaput=1", "not counted", "remove it"]);
}

#[test]
fn to_uptime_kuma_any_status_but_up_is_down() {
    for (expected, addresses) in [
        ("success", "? ?status= ?status=up&msg=OK&ping=12.5"),
        ("the job failed", "?status=down ?status=0 ?status=ok ?status=pending ?state=fail"),
    ] {
        for address in addresses.split(' ') {
            assert_eq!(meaning(read_as(Protocol::UptimeKuma, address, b"")), expected, "{address}");
        }
    }
}

#[test]
fn a_form_can_say_that_the_job_failed_and_a_log_cannot() {
    let form = read("", "m=No disk&s=2").unwrap();
    assert_eq!(
        (form.message.clone(), meaning(Ok(form))),
        ("No disk".into(), "exit status 2".into())
    );
    for log in [
        "s=0",
        "failed",
        "errors=0 files=12",
        "status=200",
        "Tried\ns=1",
        r#"{"errors": [], "failed": 0, "status_code": 200}"#,
    ] {
        assert_eq!(meaning(read("", log)), "success", "{log}");
    }
    for body in ["status=fail&job=x", r#"{"status": "failed", "job": 7}"#, r#"{"success": false}"#]
    {
        assert_eq!(meaning(read("", body)), meaning(read("fail", "")), "{body}");
    }
    assert_eq!(meaning(read("0", "s=1")), "success");
}

#[test]
fn the_cause_is_the_message_or_what_the_body_says() {
    for (address, body, cause) in [
        ("1?msg=503", "Fetching", ": 503"),
        ("1?msg=", "Fetching\nNo route\n}\n", ": No route"),
        ("1?error=No+disk", "", ": No disk"),
        ("1", "Disk at 97%\n", ": Disk at 97%"),
        ("1", "No route\nUploading 97%\n", ": No route"),
        ("1", "\n[runitor] exit status 1", ""),
    ] {
        let mut desk = Pinged::new("");
        desk.take(0, &read(address, body).unwrap());
        assert_eq!(desk.needs(0), format!("job is blocked: exit status 1{cause}"));
    }
}

#[test]
fn runs_with_ids_overlap_and_only_a_later_one_mends_a_failure() {
    let mut desk = Pinged::new("");
    desk.ping(0, &format!("start?{A}"));
    desk.ping(10, &format!("start?{B}"));
    desk.ping(15, &format!("3?{}", B.to_uppercase()));
    assert_eq!(desk.jobs(16), "running, failed 5");
    desk.ping(20, &format!("?{A}"));
    assert_eq!(desk.jobs(21), "done 20, failed 5");
    assert_eq!(desk.needs(21), "job is blocked: exit status 3");
    desk.ping(30, "");
    assert_eq!(desk.needs(30), "");
}

#[test]
fn only_its_own_id_or_none_ends_a_run() {
    let mut desk = Pinged::new("");
    desk.ping(0, &format!("start?{A}"));
    desk.ping(5, "");
    desk.ping(10, "?state=run&series=night");
    desk.ping(11, &format!("?{B}"));
    assert_eq!(desk.jobs(12), "done 5, running, done 0");
    desk.ping(13, "?state=complete&series=night");
    assert_eq!(desk.jobs(14), "done 5, done 3, done 0");
}

#[test]
fn without_an_id_a_new_start_means_that_the_last_was_lost() {
    let mut desk = Pinged::new("tolerate = 5");
    desk.ping(0, "start");
    desk.ping(10, "start");
    assert_mentions(&desk.needs(10), &["lost", "began again"]);
    desk.ping(20, "");
    assert_eq!((desk.jobs(20), desk.needs(20)), ("lost 0, done 10".into(), String::new()));
}

#[test]
fn a_new_start_does_not_bring_back_a_loss_that_was_mended() {
    let mut desk = Pinged::new("limit = '1m'");
    desk.ping(0, "start");
    desk.file.cleared = Some(Moment::start_of(noon() + HOUR));
    desk.ping(2 * HOUR, "start");
    assert_eq!(desk.needs(2 * HOUR), "");
}

#[test]
fn a_failure_is_not_hidden_in_an_old_start_that_was_made_up_for() {
    let mut desk = Pinged::new("");
    desk.ping(0, "start");
    desk.ping(HOUR, &format!("?{A}"));
    desk.ping(2 * HOUR, "fail");
    assert_eq!(desk.needs(2 * HOUR), "job is blocked: the job failed");
}

#[test]
fn a_start_is_lost_at_its_limit_whatever_is_logged_until_its_ending_comes() {
    for (settings, limit) in [
        ("every = '7d'\ngrace = '1h'", HOUR),
        ("every = '7d'\ngrace = '1h'\nlimit = '3h'", 3 * HOUR),
        ("every = '10h'", 12 * HOUR),
        ("", DAY),
    ] {
        let mut desk = Pinged::new(settings);
        desk.ping(0, "start");
        desk.take(limit, &read("log", "Half way").unwrap());
        assert_eq!((desk.jobs(limit), desk.needs(limit)), ("running".into(), String::new()));
        assert_mentions(&desk.needs(limit + 1), &["lost", "limit"]);
        desk.ping(limit + MINUTE, "");
        assert_eq!(desk.needs(limit + MINUTE), "", "{settings}");
    }
}

#[test]
fn retries_and_a_late_start_change_nothing() {
    let mut desk = Pinged::new("tolerate = 1");
    for (at, signal) in [(0, "start"), (5, "start"), (9, "fail"), (12, "fail"), (15, "start")] {
        desk.ping(at, &format!("{signal}?{A}"));
    }
    assert_eq!((desk.jobs(15), desk.needs(15)), ("failed 9".into(), String::new()));
    desk.ping(20, &format!("?{B}"));
    desk.ping(21, &format!("start?{B}"));
    assert_eq!(desk.jobs(21), "failed 9, done 0");
}

#[test]
fn an_id_that_is_used_for_every_run_still_works() {
    let mut desk = Pinged::new("");
    for (at, signal) in [(0, "0"), (HOUR, "1"), (2 * HOUR, "0"), (3 * HOUR, "0")] {
        desk.ping(at, &format!("start?{A}"));
        desk.ping(at + 5, &format!("{signal}?{A}"));
    }
    desk.ping(3 * HOUR + 6, &format!("fail?{A}"));
    assert_eq!(desk.jobs(4 * HOUR), "done 5, failed 5, done 5, done 5, failed 0");
}

#[test]
fn a_desk_that_a_ping_made_is_expected_daily_until_it_has_a_cadence() {
    for (settings, last_second) in
        [("", DAY + HOUR), ("grace = '5m'", DAY + 5 * MINUTE), ("every = '5d'", 6 * DAY)]
    {
        let mut desk = Pinged::new(settings);
        desk.file.created_by_ping = true;
        desk.ping(0, "");
        desk.take(last_second, &read("log", "Still here").unwrap());
        assert_eq!(desk.needs(last_second), "", "{settings}");
        assert_mentions(&desk.needs(last_second + 1), &["silent"]);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_ping_that_fails_is_blocked_whatever_its_query_and_body(code in 1..=255_u8, query in "[a-z=&%+]{0,20}", body: Vec<u8>) {
        let mut desk = Pinged::new("");
        desk.take(0, &read_as(Protocol::Healthchecks, &format!("{code}?{query}"), &body).unwrap());
        let expected = format!("job is blocked: exit status {code}");
        prop_assert!(desk.needs(0).starts_with(&expected), "{}", desk.needs(0));
    }

    #[test]
    fn an_unknown_parameter_is_never_a_success(name in "x[a-z_]{0,8}", value in "[a-z0-9]{0,8}", rest in "(status=up|s=0|msg=OK|)") {
        for protocol in [Protocol::Healthchecks, Protocol::UptimeKuma] {
            prop_assert_eq!(meaning(read_as(protocol, &format!("?{rest}&{name}={value}"), b"")), "refused");
        }
    }

    /// They all come within one millisecond.
    #[test]
    fn the_desk_needs_attention_exactly_if_a_run_has_gone_wrong_since_the_last_success(
        signals in prop::collection::vec(prop::sample::select(vec!["", "start", "fail", "log"]), 1..60),
    ) {
        let mut desk = Pinged::new("");
        desk.ping(0, "");
        let (mut is_open, mut has_gone_wrong) = (false, false);
        for signal in signals {
            desk.take(0, &read(signal, "Words").unwrap());
            match signal {
                "start" => (is_open, has_gone_wrong) = (true, has_gone_wrong || is_open),
                "log" => {}
                _ => (is_open, has_gone_wrong) = (false, signal == "fail"),
            }
            prop_assert_eq!(!desk.needs(1).is_empty(), has_gone_wrong, "{}", desk.jobs(1));
        }
    }
}
