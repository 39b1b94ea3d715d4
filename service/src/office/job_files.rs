//! A desk's jobs file, and the log beside it.

use lamplight_rules::jobs::file::NotJobs;
use lamplight_rules::jobs::{Job, JobsFile, log};
use lamplight_rules::limits;
use lamplight_shared::Stamp;
use lamplight_store::{Document, ReadError, Store, Transaction, WriteError};

use super::JOBS;

/// The log is one host's own, and would only make conflicts.
const IGNORED_BY_GIT: &str = ".gitignore\n*.jsonl\n*.unreadable-*\n";

pub fn path(id: &str) -> String {
    format!("{JOBS}/{id}.json")
}

pub(crate) fn log_path(id: &str) -> String {
    format!("{JOBS}/{id}.jsonl")
}

/// `None` if there is no such file.
pub(crate) fn parse(
    reading: &Result<Option<Document>, ReadError>,
    now: Stamp,
) -> Option<Result<JobsFile, NotJobs>> {
    Some(match reading.as_ref().map(Option::as_ref).transpose()? {
        Ok(document) => JobsFile::read(&document.bytes, document.version.written().min(now)),
        Err(cause) => Err(NotJobs::Damaged(cause.to_string())),
    })
}

/// Oldest first.
pub(crate) fn read_log(office: &dyn Store, id: &str, now: Stamp) -> Result<Vec<Job>, ReadError> {
    let document = office.read(&log_path(id), limits::JOB_LOG)?;
    Ok(document.map(|document| log::read(&document.bytes, now)).unwrap_or_default())
}

/// With `is_due_for_trimming`, what is too old or too many is dropped as well.
pub(crate) fn add_to_log(
    office: &dyn Store,
    transaction: &mut dyn Transaction,
    id: &str,
    ended: &[Job],
    is_due_for_trimming: bool,
    now: Stamp,
) -> Result<(), WriteError> {
    let ignore = format!("{JOBS}/.gitignore");
    if !office.exists(&ignore) {
        office.create(&ignore, IGNORED_BY_GIT)?;
    }
    if is_due_for_trimming {
        let kept = read_log(office, id, now).unwrap_or_default();
        return transaction
            .write(&log_path(id), (log::lines(&kept) + &log::lines(ended)).as_bytes());
    }
    // A killed writer may have left its last line unfinished.
    let on_a_new_line = |tail: &[u8]| {
        Some(if matches!(tail, [] | [b'\n']) { "" } else { "\n" }.to_owned() + &log::lines(ended))
    };
    transaction.append(&log_path(id), 1, &on_a_new_line)
}
