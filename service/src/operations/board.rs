//! The board and what is drawn from it. A server has it ready; a command reads the office afresh.

use std::sync::Arc;

use lamplight_rules::desks::last_trouble::LastTroubles;
use lamplight_rules::jobs::log;
use lamplight_rules::limits::LONGEST_SNOOZE;
use lamplight_rules::records::Records;
use lamplight_rules::time::cadence::Period;
use lamplight_rules::{history, judge};
use lamplight_shared::history::Week;
use lamplight_shared::{Attention, AttentionKind, Board, DeskDetail, ErrorCode, Stamp};
use lamplight_store::clock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, jobs};
use crate::office::job_files;
use crate::reader::{self, Reader};
use crate::state::StateFile;
use crate::state::snoozes::Snoozes;
use crate::{Error, Need, Result};

const ENDED_JOBS_SHOWN: usize = 20;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct BoardQuery {
    /// The tag of a board that the client has. If a server remembers it, a delta is sent.
    pub since: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Snooze {
    pub kind: AttentionKind,
    pub subject: String,
    /// A week at most. Zero ends it.
    #[serde(rename = "for")]
    pub length: Period,
}

pub(super) fn get(call: &Call<'_>, _: BoardQuery) -> Result<Board> {
    match call.monitor {
        Some(monitor) => Ok(Board::clone(&monitor.live.snapshot()?.board)),
        None => judge_and_remember(call),
    }
}

/// An office may have no server, and only `status` to see that a desk was in trouble.
fn judge_and_remember(call: &Call<'_>) -> Result<Board> {
    let now = clock::now();
    let mut reader = Reader::read(call.storage, now).require_config()?;
    let earlier = reader.records().last_troubles.clone();
    let (board, _) = reader.judge(now);
    let mut latest = LastTroubles::clone(&reader.records().last_troubles);
    // Only a server sees enough to say that something has gone on without a break.
    latest.unbroken_since.retain(|id, since| earlier.unbroken_since.get(id) == Some(since));
    if let Some(state) = call.storage.reachable_state().filter(|_| latest != *earlier) {
        // The board is right without this, and its reader may have no leave to write there.
        let _ = LastTroubles::update(state, |stored| {
            // What a server has stored meanwhile is newer.
            if *stored == *earlier {
                *stored = latest;
            }
            Ok(())
        });
    }
    Ok(board)
}

pub(super) fn at(call: &Call<'_>, at: Stamp) -> Result<Board> {
    Ok(judge::board(Reader::read(call.storage, at).require_config()?.records(), at).board)
}

pub(super) fn week(call: &Call<'_>, (): ()) -> Result<Week> {
    with_board(call, |_, records, at| Ok(history::week(records, at)))
}

pub(super) fn desk(call: &Call<'_>, (): ()) -> Result<DeskDetail> {
    with_board(call, |board, records, at| {
        let entry = board.desk(call.id).ok_or_else(no_such_desk)?;
        let mut detail = reader::detail(&*call.storage.office, records, entry, at);
        detail.more.history = call.monitor.map(|monitor| monitor.history.strip(call.id));
        // The board's own account of the jobs stands even if their log cannot be read.
        let logged = job_files::read_log(&*call.storage.office, call.id, at).unwrap_or_default();
        let mut rows = log::joined(call.id, std::mem::take(&mut detail.more.jobs), &logged);
        let shown = rows.partition_point(|row| row.status.is_open()) + ENDED_JOBS_SHOWN;
        let earlier = rows.split_off(shown.min(rows.len()));
        // However many jobs have followed a failure, its cause is wanted while it is unmended.
        let troubles = &detail.more.troubles;
        rows.extend(earlier.into_iter().filter(|row| troubles.iter().any(|it| it.is_about(row))));
        jobs::add_outputs(call, &mut rows);
        detail.more.jobs = rows;
        detail.more.may_dismiss = call.monitor.is_some() && call.actor.may(Need::Person, call.id);
        detail.more.may_retire = detail.more.may_dismiss && call.storage.repository.is_none();
        Ok(detail)
    })
}

pub(super) fn snooze(call: &Call<'_>, Snooze { kind, subject, length }: Snooze) -> Result<()> {
    if length.seconds() > LONGEST_SNOOZE {
        return Err(Error::new(ErrorCode::Invalid, "A snooze lasts a week at most."));
    }
    let key = with_board(call, |board, _, _| {
        let item = board.attention.iter().find(|item| item.kind == kind && item.subject == subject);
        let missing = || Error::new(ErrorCode::NotFound, "That no longer needs attention.");
        item.map(Attention::subject_key).ok_or_else(missing)
    })?;
    let in_force = Snoozes::update(call.storage.state()?, |snoozes| {
        let now = clock::now();
        snoozes.until.insert(key, now + length.seconds());
        snoozes.until.retain(|_, until| *until > now);
        Ok(snoozes.until.clone())
    })?;
    if let Some(monitor) = call.monitor {
        monitor.inbox.set_snoozes(in_force);
    }
    Ok(())
}

pub(super) fn no_such_desk() -> Error {
    Error::new(ErrorCode::NotFound, "There is no desk with this id; `lamplight status` lists them.")
}

/// `read` is given the board, and the records and the instant that it was judged from.
pub(super) fn with_board<T>(
    call: &Call<'_>,
    read: impl FnOnce(&Board, &Arc<Records>, Stamp) -> Result<T>,
) -> Result<T> {
    if let Some(monitor) = call.monitor {
        let latest = monitor.live.current(Clone::clone)?;
        return read(&latest.snapshot.board, &latest.records, latest.judged_at);
    }
    let now = clock::now();
    let reader = Reader::read(call.storage, now).require_config()?;
    read(&judge::board(reader.records(), now).board, reader.records(), now)
}
