use lamplight_rules::jobs::Outcome::{Done, Lost};
use lamplight_rules::jobs::log;
use lamplight_shared::time::DAY;

use super::ran;
use crate::support::noon;

#[test]
fn an_ending_is_kept_for_30_days() {
    let jobs = [ran("old", 0, 10, Done), ran("new", 0, 11, Done)];
    let after = |seconds| log::read(log::lines(&jobs).as_bytes(), noon() + 30 * DAY + seconds);
    assert_eq!(after(10), jobs);
    assert_eq!(after(11), jobs[1..]);
}

#[test]
fn the_latest_1000_jobs_are_kept() {
    let jobs: Vec<_> = (0..1_010).map(|at| ran(at, at, at, Done)).collect();
    assert_eq!(log::read(log::lines(&jobs).as_bytes(), noon() + DAY), jobs[10..]);
}

#[test]
fn a_later_line_corrects_an_earlier_one_and_a_broken_line_is_passed_over() {
    let [lost, done] = [Lost, Done].map(|outcome| [ran("job", 0, 10, outcome)]);
    let text = log::lines(&lost) + "{\"id\":\"cut\n" + &log::lines(&done) + "{\"id\":";
    assert_eq!(log::read(text.as_bytes(), noon() + DAY), done);
}
