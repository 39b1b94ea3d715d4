//! The command's streams are as they would be without `wrap`.

use std::fs;

use lamplight_shared::Condition::Blocked;

use super::{Site, Way};
use crate::support::{assert_mentions, eventually};

fn site() -> Site {
    Site::new(Way::Folder, "")
}

#[test]
fn every_byte_passes_in_order_and_only_the_last_four_kibibytes_are_kept() {
    let site = site();
    let ran = site.sh("echo in | lamplight wrap a -- sh -c 'cat; echo err >&2'");
    assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (0, "in\n", "err\n"));
    site.sh_ok("head -c 5000000 /dev/urandom > data; lamplight wrap a -- cat data | cmp - data");
    assert!(site.jobs().iter().all(|job| job.output.is_none()));

    let mixed = "for n in $(seq 2000); do echo out $n; echo err $n >&2; done; exit 1";
    let merged = site.wrap(&format!("-- sh -c '{mixed}' 2>&1")).out;
    assert_eq!(merged, site.sh(&format!("exec 2>&1; {mixed}")).out);
    let kept = site.jobs().remove(0).output.unwrap();
    assert!(kept.len() == 4096 && merged.trim_end().ends_with(&kept), "{kept}");
}

#[test]
fn a_terminal_stays_a_terminal_and_a_stream_that_is_not_one_is_still_kept() {
    let site = site();
    site.sh_ok("script -qec \"lamplight wrap a -- sh -c '[ -t 0 -a -t 1 -a -t 2 ]'\" /dev/null");
    let half = "lamplight wrap a -- sh -c '[ -t 1 ] && echo no key >&2; false' 2> errors";
    site.sh(&format!("script -qec \"{half}\" /dev/null"));
    assert_eq!(site.jobs()[0].cause.as_deref(), Some("no key"));
}

#[test]
fn what_the_command_leaves_running_neither_holds_wrap_up_nor_loses_its_output() {
    let site = site();
    let child = "(while [ -e log -a ! -e finish ]; do echo tick; sleep 0.01; done; echo later) &";
    site.sh_ok(&format!("lamplight wrap a -- sh -c '{child}' > log 2>&1"));
    assert_eq!(site.statuses(), ["done"]);
    site.sh_ok("touch finish");
    eventually(|| {
        fs::read_to_string(site.sandbox.path("log")).ok().filter(|it| it.ends_with("later\n"))
    });
}

#[test]
fn a_reader_that_leaves_ends_the_command_and_output_that_is_lost_fails_it() {
    let site = site();
    assert_eq!(site.wrap("-- yes | head -1").out, "y\n");
    assert_eq!(site.jobs()[0].exit_status, Some(141));
    let full = site.wrap("-- echo dump > /dev/full");
    assert_eq!(full.code, 1);
    assert_mentions(&full.err, &["output could not be written"]);
    site.shows(Blocked, Some("output could not be written"));
}

#[test]
fn makes_trailer_is_not_taken_for_the_cause() {
    let site = site();
    site.sandbox.write("Makefile", "all:\n\t@echo disk full; false\n");
    site.wrap("-- make -C office");
    assert_eq!(site.jobs()[0].cause.as_deref(), Some("disk full"));
}
