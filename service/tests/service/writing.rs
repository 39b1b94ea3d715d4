use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use lamplight_rules::desks::report::Report;
use lamplight_service::operations::desks::Saved;
use lamplight_service::operations::{AmendStatus, Operation};
use lamplight_service::{Actor, Result};

use crate::{Scratch, board, status};

fn did(scratch: &Scratch, id: &str, what: &str) -> Result<Saved> {
    let report = Report { did: vec![what.to_owned()], ..Report::default() };
    scratch.service().execute(&Actor::Local, AmendStatus::on(id, report))
}

#[test]
fn reports_at_the_same_moment_lose_nothing() {
    let scratch = Scratch::new();
    std::thread::scope(|scope| {
        for number in 0..24 {
            let scratch = &scratch;
            scope.spawn(move || did(scratch, "a", &format!("job {number}")).unwrap());
        }
    });
    assert_eq!(scratch.reader().records().desks["a"].status.as_ref().unwrap().week.len(), 24);
    let mut names = scratch.office_store().list("").unwrap();
    names.sort();
    assert_eq!(names, [".locks", "a.json"]);
    assert_eq!(
        fs::metadata(scratch.office.join("a.json")).unwrap().permissions().mode() & 0o777,
        0o644
    );
}

#[test]
fn what_cannot_be_parsed_is_copied_before_it_is_replaced() {
    let scratch = Scratch::new();
    for (number, old) in [(1, "{\"half".to_owned()), (2, status(&"x".repeat(300_000)))] {
        scratch.write("a.json", &old);
        let copy = format!("a.json.unreadable-{number}");
        assert!(did(&scratch, "a", "x").unwrap().notice.unwrap().contains(&copy));
        assert_eq!(scratch.read(&copy), old);
    }
    let board = board(&scratch.reader());
    assert_eq!((board.desks.len(), board.attention.len()), (1, 1));
}

#[test]
fn a_report_finds_a_file_whose_extension_is_in_capitals() {
    let scratch = Scratch::new();
    scratch.write("a.JSON", status("x"));
    did(&scratch, "a", "Found it").unwrap();
    assert!(scratch.read("a.JSON").contains("Found it"));
}

#[test]
fn a_report_that_nobody_would_see_is_refused() {
    let scratch = Scratch::new();
    scratch.write("lamplight.toml", "ignore = ['package.json']\n[broken");
    assert!(did(&scratch, "package", "x").unwrap_err().to_string().contains("`ignore`"));
    did(&scratch, "a", "x").unwrap();
    fs::remove_dir_all(&scratch.office).unwrap();
    assert!(did(&scratch, "a", "x").unwrap_err().to_string().contains("lamplight init"));
    assert!(!scratch.office.exists());
}

#[test]
fn no_link_makes_a_write_leave_the_folder() {
    let scratch = Scratch::new();
    let victim = scratch.outside().join("victim");
    fs::write(&victim, "{}").unwrap();
    symlink("../victim", scratch.office.join("a.json")).unwrap();
    symlink("../victim", scratch.office.join(".b.json.tmp")).unwrap();
    assert!(did(&scratch, "a", "x").is_err());
    did(&scratch, "b", "x").unwrap();
    assert_eq!(fs::read_to_string(victim).unwrap(), "{}");
}

#[test]
fn a_report_goes_through_a_link_within_the_folder() {
    let scratch = Scratch::new();
    scratch.write("bots/a.json", status("x"));
    symlink("bots/a.json", scratch.office.join("a.json")).unwrap();
    did(&scratch, "a", "Followed it").unwrap();
    assert!(scratch.read("bots/a.json").contains("Followed it"));
}
