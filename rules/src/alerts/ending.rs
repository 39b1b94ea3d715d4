//! What has become of a subject that no longer needs attention. Only one that has been read, and is
//! healthy by the settings that it was in trouble under, has recovered.

use lamplight_shared::{Attention, AttentionKind, Board, Stamp};
use serde::{Deserialize, Serialize};

use super::message::News;
use crate::config;
use crate::desks::report::is_in_a_job;
use crate::records::Records;

/// What tells trouble that the subject ended from trouble that a change of config defined away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// The subject's latest report or receipt, if its trouble is one that settings decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    heard: Option<Stamp>,
    config: u64,
}

impl Evidence {
    pub fn of(trouble: &Attention, records: &Records) -> Self {
        // A blocked desk reports all the time, and any end to its trouble is its own doing.
        let is_blocked = trouble.kind == AttentionKind::Blocked;
        let heard = last_heard(trouble, records).filter(|_| !is_blocked);
        Self { heard, config: records.config_digest }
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
        _ if board.desk(id).is_some_and(|desk| desk.parked) => return Some(News::Parked),
        AttentionKind::Blocked if is_trying_again(id, board, records) => return None,
        // A state that cannot be read may well be "failed".
        AttentionKind::Blocked if board.desk(id).is_some_and(|desk| desk.state.is_none()) => {
            return None;
        }
        _ => board.desk(id).is_some(),
    };
    let heard_before = match evidence {
        Some(evidence) => evidence.heard,
        None => Some(was.since),
    };
    let has_spoken = is_there && last_heard(was, records) > heard_before;
    let has_new_config = evidence.is_none_or(|evidence| evidence.config != records.config_digest);
    if has_spoken || !has_new_config {
        return Some(recovered_or_gone(is_there));
    }
    // While the config is a fault, nobody chose the settings that are in force.
    (!records.faults.contains_key(config::FILE_NAME)).then_some(News::Unwatched)
}

/// Whether the desk's wrapped job is running, which is not yet succeeding.
pub(super) fn is_trying_again(id: &str, board: &Board, records: &Records) -> bool {
    let status = records.desks.get(id).and_then(|record| record.status.as_deref());
    status.is_some_and(is_in_a_job) && board.desk(id).is_some_and(|desk| !desk.parked)
}

fn recovered_or_gone(is_there: bool) -> News {
    if is_there { News::Recovered } else { News::Gone }
}

fn last_heard(trouble: &Attention, records: &Records) -> Option<Stamp> {
    let id = &trouble.subject;
    match trouble.kind {
        kind if kind.is_about_a_desk() => records.desks.get(id)?.status.as_ref()?.updated,
        kind if kind.is_about_a_producer() => Some(records.receipts.get(id)?.first()?.at),
        _ => None,
    }
}
