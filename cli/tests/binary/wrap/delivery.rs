//! An ending arrives although its destination was away.

use std::fs;

use lamplight_shared::Condition::{Blocked, Idle, Working};
use serde_json::Value;

use super::{ALL, HANG, Site, Way, each};
use crate::support::{Sandbox, assert_mentions, eventually};

const SPOOLS: &str = ".local/state/lamplight/host/unsent";

/// The desks of the endings that wait in the default place.
fn waiting(sandbox: &Sandbox) -> Vec<String> {
    let spool: Value = sandbox.sh(&format!("cat {SPOOLS}/*.json")).json();
    let endings = spool["endings"].as_array().unwrap();
    endings.iter().map(|ending| ending["desk"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_ending_arrives_although_the_server_restarts_just_then() {
    each(ALL, "", |site| {
        let mut job = site.start(&format!("-- {HANG}"));
        site.shows(Working, None);
        let (way, refused) = (site.way, site.front.refused.clone());
        let site = site.restart_around(|sandbox| match way {
            Way::Git => {
                _ = sandbox.sh_ok("mv hub.git away; touch finish; sleep 1; mv away hub.git")
            }
            _ => {
                sandbox.sh_ok("touch finish");
                eventually(|| (way == Way::Folder || *refused.lock().unwrap() > 1).then_some(()));
            }
        });
        assert_eq!(job.code(), Some(0));
        site.shows(Idle, None);
        assert_eq!(site.statuses(), ["done"]);
    });
}

#[test]
fn an_ending_that_cannot_be_delivered_goes_with_the_next_report() {
    each(ALL, "", |site| {
        let (leave, come_back) = match site.way {
            Way::Folder => ("mv office away", "mv away office"),
            Way::Server => ("", ""),
            Way::Git => ("mv hub.git away", "mv away hub.git"),
        };
        let script = format!(
            "{}{leave}\nlamplight wrap a $GIT -- false || {{ {come_back}\n:; }}",
            site.settings
        );
        let site = site.restart_around(|sandbox| {
            assert_mentions(&sandbox.sh(&script).err, &["not reported", "The ending is kept"]);
        });
        site.sh_ok("lamplight report a $GIT");
        site.shows(Blocked, Some("false: exit status 1"));
        if site.way != Way::Folder {
            assert_eq!(waiting(&site.sandbox), [""; 0]);
            assert_eq!(site.sh_ok(&format!("stat -c %a {SPOOLS}/.. {SPOOLS}/*")), "700\n600");
        }
    });
}

#[test]
fn an_ending_arrives_after_a_long_outage_with_no_further_report() {
    let site = Site::new(Way::Server, "");
    let mut job = site.start(&format!("-- {HANG}"));
    site.shows(Working, None);
    let site = site.restart_around(|sandbox| {
        sandbox.sh_ok("touch finish");
        assert_eq!(job.code(), Some(0));
    });
    site.shows(Idle, None);
    assert_eq!(site.statuses(), ["done"]);
}

#[test]
fn a_kept_failure_is_delivered_before_the_state_that_mends_it() {
    let site = Site::new(Way::Server, "");
    site.sh("LAMPLIGHT_TOKEN= lamplight wrap a -- false");
    site.sh_ok("lamplight report a --state working");
    assert_eq!(site.statuses(), ["failed"]);
    site.shows(Working, None);
}

#[test]
fn an_ending_that_is_refused_holds_up_no_other_and_is_not_dropped_in_silence() {
    let site = Site::new(Way::Server, "");
    site.sandbox.write("jobs/a2.json", "{\"someone\": \"else's\"}");
    site.sh(
        "for desk in a1 a2 b; do LAMPLIGHT_TOKEN=revoked lamplight wrap $desk -- false || :; done",
    );
    assert_eq!(waiting(&site.sandbox), ["a1", "a2", "b"]);
    let token = site.sandbox.ok(&["token", "new", "--desks", "a*"]);
    let next = site.sh(&format!("LAMPLIGHT_TOKEN={token} lamplight wrap a -- true"));
    assert_mentions(&next.err, &["a job of a2 (failed at ", "given up", "is not Lamplight's"]);
    assert_mentions(&site.sandbox.ok(&["jobs", "a1"]), &["failed"]);
    assert_eq!(waiting(&site.sandbox), ["b"], "it waits for a report with its own token");
}

#[test]
fn a_full_spool_gives_up_what_a_later_ending_has_replaced() {
    let site = Site::new(Way::Server, "");
    site.sh("export LAMPLIGHT_TOKEN=; lamplight wrap nightly -- true; lamplight wrap a -- true");
    let path = site.sandbox.path(site.sh_ok(&format!("ls {SPOOLS}/*")));
    let mut spool: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let endings = spool["endings"].as_array_mut().unwrap();
    for number in 2..200 {
        endings.push(endings[1].clone());
        endings[number]["job"]["id"] = number.to_string().into();
    }
    fs::write(&path, spool.to_string()).unwrap();
    let crowded = site.sh("LAMPLIGHT_TOKEN= lamplight wrap a -- true");
    assert_mentions(&crowded.err, &["a job of a (done at ", "given up, since 200 others wait"]);
    let desks = waiting(&site.sandbox);
    assert_eq!((desks.len(), desks[0].as_str()), (200, "nightly"));
}

#[test]
fn the_jobs_of_one_desk_arrive_from_two_clones() {
    let site = Site::new(Way::Git, "");
    site.sh_ok("git clone -q hub.git other");
    let in_the_other = "cd other; LAMPLIGHT_DIR=office lamplight wrap a $GIT";
    site.wrap("--job export -- true");
    assert_eq!(site.sh(&format!("{in_the_other} --job import -- false")).err, "");
    site.shows(Blocked, Some("import: false"));
    assert_eq!(site.wrap("--job export -- true").err, "");
    assert_eq!(site.statuses(), ["done", "failed", "done"]);
    site.sh_ok(&format!("{in_the_other} --job import -- true"));
    site.shows(Idle, None);
}

#[test]
fn a_jobs_file_goes_up_whole_after_a_forced_push() {
    let site = Site::new(Way::Git, "");
    site.wrap("-- true");
    site.sh_ok("git -C hub.git update-ref refs/heads/main main~1");
    assert_eq!(site.wrap("-- false").err, "");
    site.shows(Blocked, Some("exit status 1"));
}

#[test]
fn a_commit_leaves_out_a_job_that_lives_by_heartbeats() {
    let site = Site::new(Way::Git, "");
    site.sh_ok("lamplight wrap a -- lamplight report a $GIT");
    assert_eq!(site.sh_ok("git ls-files office"), "office/a.json\noffice/lamplight.toml");
}
