//! The example office's runs: one finished, one stalled and one under way.

use std::fs;
use std::path::Path;
use std::time::Duration;

use lamplight_rules::runs::change::Change;
use lamplight_rules::runs::log::{self, Entry};
use lamplight_rules::runs::plan::{Plan, PlannedTask};
use lamplight_rules::runs::write;
use lamplight_rules::time::cadence::Period;
use lamplight_service::office::RUNS;
use lamplight_service::operations::{ChangeRun, Operation};
use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, MINUTE};

use crate::options::Folders;

const LIVING: &str = "backfill-tickets";
const TICKETS: u32 = 90_000;

/// Each change comes so many minutes after the start.
type Story = Vec<(i64, Change)>;

pub fn furnish(office: &Path, now: Stamp) -> anyhow::Result<()> {
    let index = plan(&[
        ("crawl", &[], 10, 240),
        ("embed-docs", &["crawl"], 5, 120),
        ("embed-blog", &["crawl"], 5, 120),
        ("summarise", &["crawl"], 8, 40),
        ("publish", &["embed-docs", "embed-blog", "summarise"], 2, 1),
    ]);
    let opening = || {
        vec![
            (0, claim("crawl", "crawler@node2")),
            (9, done("crawl", 240)),
            (10, claim("embed-docs", "embedder-a1@node7")),
            (10, claim("embed-blog", "embedder-a2@node7")),
            (10, claim("summarise", "digest@node3")),
        ]
    };
    let finishes = vec![
        (13, done("embed-blog", 120)),
        (14, done("embed-docs", 120)),
        (17, done("summarise", 40)),
        (17, claim("publish", "publisher@node2")),
        (18, done("publish", 1)),
    ];
    let stalls = vec![
        (12, progress("embed-docs", 35)),
        (14, progress("embed-blog", 120)),
        (17, done("summarise", 40)),
    ];
    let backfill = plan(&[
        ("export", &[], 3, 1),
        ("label", &["export"], 600, TICKETS),
        ("load", &["label"], 10, 1),
    ]);
    let under_way = vec![
        (0, claim("export", "triage@node4")),
        (2, done("export", 1)),
        (2, claim("label", "triage@node4")),
    ];
    fs::create_dir_all(office.join(RUNS))?;
    tell(office, "index-0411", &index, now + -DAY, [opening(), finishes].concat())?;
    tell(office, "index-0412", &index, now + -55 * MINUTE, [opening(), stalls].concat())?;
    tell(office, LIVING, &backfill, now + -6 * MINUTE, under_way)
}

/// Keeps the run that is under way moving.
pub fn work(folders: &Folders) {
    for labelled in (0..TICKETS).step_by(9) {
        if folders.execute(ChangeRun::on(LIVING, progress("label", labelled.into()))).is_err() {
            return;
        }
        std::thread::sleep(Duration::from_secs(30));
    }
}

/// Writes the document and the log that a story leaves behind.
fn tell(office: &Path, id: &str, plan: &Plan, start: Stamp, story: Story) -> anyhow::Result<()> {
    let mut run = plan.start(id, start)?;
    let mut entries = vec![Entry::creation(start)];
    for (minutes, change) in story {
        entries.extend(change.apply(&mut run, start + minutes * MINUTE)?.1);
    }
    let lines: String =
        entries.iter().filter_map(|entry| log::addition(&[], Some(entry), entry.version)).collect();
    fs::write(office.join(format!("{RUNS}/{id}.jsonl")), lines)?;
    Ok(fs::write(office.join(format!("{RUNS}/{id}.json")), write::new_document(&run))?)
}

/// Each task's id, needs, p95 in minutes and total.
fn plan(tasks: &[(&str, &[&str], u32, u32)]) -> Plan {
    let task = |&(id, needs, minutes, total): &(&str, &[&str], u32, u32)| PlannedTask {
        id: id.to_owned(),
        needs: needs.iter().collect(),
        p95_seconds: Some(minutes * 60),
        total: Some(total),
        ..PlannedTask::default()
    };
    Plan { tasks: tasks.iter().map(task).collect(), ..Plan::default() }
}

fn claim(task: &str, owner: &str) -> Change {
    Change::Claim {
        task: Some(task.to_owned()),
        owner: owner.to_owned(),
        lease: Some(Period::from_seconds(10 * MINUTE)),
    }
}

fn progress(task: &str, done: u64) -> Change {
    Change::Progress {
        task: task.to_owned(),
        fence: 1,
        done,
        total: None,
        uri: Some(format!("s3://example/{task}/")),
    }
}

fn done(task: &str, count: u64) -> Change {
    Change::Done {
        task: task.to_owned(),
        fence: 1,
        uri: Some(format!("s3://example/{task}/")),
        count: Some(count),
    }
}
