//! What has become of a subject that no longer needs attention. Only one that has been read, and is
//! healthy by the settings that it was in trouble under, has recovered.

use lamplight_shared::{Attention, AttentionKind, Board, Stamp, State};
use serde::{Deserialize, Serialize};

use super::message::News;
use crate::config;
use crate::records::Records;

/// What tells trouble that the subject ended from trouble that a change of config defined away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// The subject's latest news or receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    heard: Option<Stamp>,
    /// When that was written. A new time zone changes what a stamp means, but not this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written: Option<Stamp>,
    config: u64,
}

impl Evidence {
    pub fn of(trouble: &Attention, records: &Records) -> Self {
        let (heard, written) = (last_heard(trouble, records), written(trouble, records));
        Self { heard, written, config: records.config_digest }
    }
}

/// `None` if that cannot be told yet. `unwatched` has the faults that are no longer looked for.
pub(super) fn ending(
    was: &Attention,
    evidence: Option<Evidence>,
    board: &Board,
    records: &Records,
    unwatched: &[String],
) -> Option<News> {
    let id = &was.subject;
    let is_there = match was.kind {
        AttentionKind::Fault => return Some(recovered_or_gone(!unwatched.contains(id))),
        AttentionKind::Run => return Some(recovered_or_gone(records.runs.contains_key(id))),
        kind if kind.is_about_a_producer() => {
            board.producers.iter().any(|producer| producer.id == *id)
        }
        _ if records.desks.get(id).is_some_and(|record| record.failure.is_some()) => return None,
        _ if records.jobs.get(id).is_some_and(|record| record.failure.is_some()) => return None,
        _ if board.desk(id).is_some_and(|desk| desk.state == Some(State::Parked)) => {
            return Some(News::Parked);
        }
        // A state that cannot be read may well be "failed".
        AttentionKind::Blocked if board.desk(id).is_some_and(|desk| desk.state.is_none()) => {
            return None;
        }
        _ => board.desk(id).is_some(),
    };
    let has_new_config = evidence.is_none_or(|evidence| evidence.config != records.config_digest);
    let heard = last_heard(was, records).filter(|_| is_there);
    let has_spoken = match evidence {
        Some(evidence)
            if has_new_config
                && evidence.written.is_some()
                && evidence.written == written(was, records) =>
        {
            false
        }
        Some(evidence) => heard.is_some() && heard != evidence.heard,
        None => heard > Some(was.since),
    };
    if has_spoken {
        return Some(News::Recovered);
    }
    if !has_new_config {
        if was.kind.is_about_a_desk() && board.desk(id).is_some_and(|desk| desk.parked) {
            return Some(News::Parked);
        }
        // Only a report ends a silence. A new date on its file, or on the clock, does not.
        return (!(is_there && was.kind == AttentionKind::Stale))
            .then(|| recovered_or_gone(is_there));
    }
    // While the config is a fault, nobody chose the settings that are in force.
    (!records.faults.contains_key(config::FILE_NAME)).then_some(News::Unwatched)
}

fn recovered_or_gone(is_there: bool) -> News {
    if is_there { News::Recovered } else { News::Gone }
}

fn written(trouble: &Attention, records: &Records) -> Option<Stamp> {
    let record = records.desks.get(&trouble.subject).filter(|_| trouble.kind.is_about_a_desk());
    record.map(|record| record.dated).max(last_job_news(&trouble.subject, records))
}

fn last_heard(trouble: &Attention, records: &Records) -> Option<Stamp> {
    let id = &trouble.subject;
    match trouble.kind {
        kind if kind.is_about_a_desk() => {
            let reported = records.desks.get(id).and_then(|record| record.status.as_ref()?.updated);
            reported.max(last_job_news(id, records))
        }
        kind if kind.is_about_a_producer() => Some(records.receipts.get(id)?.first()?.at),
        _ => None,
    }
}

fn last_job_news(id: &str, records: &Records) -> Option<Stamp> {
    records.jobs.get(id)?.file.as_ref()?.jobs.iter().map(|job| job.news.stamp()).max()
}
