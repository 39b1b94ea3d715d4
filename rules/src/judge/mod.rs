//! Records and an instant become the board. Every tier is decided here, once.

mod desk;
mod runs;
mod seating;
mod tiers;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use lamplight_shared::delta::Keyed;
use lamplight_shared::wording::{BOARD_TEXT_LIMIT, cut};
use lamplight_shared::{Attention, AttentionKind, Board, Desk, DeskDetail, Room, Stamp, Tier};

use self::desk::Judged;
use crate::digest::digest;
use crate::receipts::producer;
use crate::records::Records;
use crate::time::clock::Clock;

pub use self::desk::condition;
pub use self::runs::all_runs;

pub struct Judgement {
    pub board: Board,
    /// The first instant after `now` at which the same records could give another board.
    pub next_change: Option<Stamp>,
}

pub fn board(records: &Records, now: Stamp) -> Judgement {
    let mut clock = Clock::new(now);
    let mut board = Board::default();
    let (ids, rooms) = seating::plan(records);
    // In the records' own order: room by room, every look-up would miss the processor's cache.
    let everyone: Vec<_> = ids.iter().map(|id| Judged::new(records, id, &mut clock)).collect();
    let mut is_top = vec![false; ids.len()];
    for seats in rooms {
        if let Some(top) = top_of_room(&everyone, &seats.indices) {
            is_top[top] = true;
        }
        let desks = seats.indices.into_iter().map(|index| ids[index].to_owned()).collect();
        board.rooms.push(Room { slug: seats.slug, name: cut(seats.name, BOARD_TEXT_LIMIT), desks });
    }
    board.desks = everyone.iter().zip(is_top).map(|(desk, top)| desk.entry(top)).collect();
    let mut bearers = HashMap::with_capacity(everyone.len());
    everyone.iter().for_each(|desk| *bearers.entry(desk.name()).or_insert(0) += 1);
    board
        .attention
        .extend(everyone.iter().filter_map(|desk| desk.attention(|name| bearers[name] > 1)));
    runs::judge(records, &mut clock, &mut board);
    let config = &records.config;
    for id in config.producers.keys().chain(records.receipts.keys()).collect::<BTreeSet<_>>() {
        let recent = records.receipts.get(id).map_or(&[][..], |recent| recent);
        let configured = records.config_written.min(now);
        let (producer, attention) = producer::judge(id, recent, config, configured, &mut clock);
        board.producers.push(producer);
        board.attention.extend(attention);
    }
    board.attention.extend(records.faults.iter().map(|(subject, fault)| {
        Attention::new(
            AttentionKind::Fault,
            subject,
            fault.since,
            cut(&fault.cause, 2 * BOARD_TEXT_LIMIT),
        )
    }));
    for item in board.attention.iter_mut().filter(|_| !records.snoozes.is_empty()) {
        item.snoozed_until = records
            .snooze(&item.subject_key())
            .filter(|snooze| clock.has_reached(snooze.start) && !clock.has_reached(snooze.end))
            .map(|snooze| snooze.end);
    }
    board.attention.sort_by_cached_key(|item| item.key().into_owned());
    let seats: Vec<_> = board.rooms.iter().map(|room| (&room.slug, &room.desks)).collect();
    board.roster = short_hash(digest(&seats));
    let is_blind = records.faults.contains_key(Records::FOLDER);
    board.tier = if is_blind { Tier::Unknown } else { studio_tier(&board.desks) };
    Judgement { board, next_change: clock.next_change }
}

/// A desk's detail, less the texts of its bio and report. `entry` is its entry on the board.
pub fn detail(records: &Records, entry: &Desk, now: Stamp) -> DeskDetail {
    Judged::new(records, &entry.id, &mut Clock::new(now)).detail(entry)
}

fn studio_tier(desks: &[Desk]) -> Tier {
    let on_duty = || desks.iter().filter(|desk| !desk.parked).map(|desk| desk.tier);
    match on_duty().filter(|tier| *tier != Tier::Unknown).max() {
        None => Tier::Unknown,
        Some(Tier::Fresh) if on_duty().any(|tier| tier == Tier::Unknown) => Tier::Aging,
        Some(worst) => worst,
    }
}

/// The most entries win; then the latest entry; then the first id.
fn top_of_room(everyone: &[Judged<'_>], indices: &[usize]) -> Option<usize> {
    let ranks = indices.iter().filter_map(|&index| {
        let week = everyone[index].week;
        Some((week.len(), week.first()?.at, Reverse(index)))
    });
    ranks.max().map(|(_, _, Reverse(index))| index)
}

fn short_hash(digest: u64) -> String {
    format!("{:012x}", digest >> 16)
}
