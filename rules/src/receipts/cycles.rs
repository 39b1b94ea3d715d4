//! How much of a producer's shelf is read, and its recent cycles. Both cost the same however many
//! years of receipts lie behind them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lamplight_shared::Stamp;
use lamplight_shared::receipts::{Cycle, Ground, History};
use lamplight_shared::wording::cut;

use super::producer::is_empty;
use super::receipt::ReceiptFile;
use super::verdict::sum_up;
use crate::time::cadence::Cadence;
use crate::time::zone::Zone;

const CYCLES: usize = 30;
const MOST_GROUNDS: usize = 8;
/// More than a day of a producer that runs every minute. A streak this long always counts.
pub(super) const MOST_READ: usize = 2_000;

/// What the board needs of a shelf, newest first: back to the last valid receipt that examined
/// something, and the rest of that one's cycle.
pub fn for_the_board(
    shelf: impl Iterator<Item = ReceiptFile>,
    cadence: &Cadence,
    zone: &Zone,
    now: Stamp,
) -> Vec<ReceiptFile> {
    let mut shelf = shelf.take(MOST_READ);
    let mut recent = Vec::new();
    let enough = shelf.find_map(|filed| {
        let at = filed.valid(now).is_ok_and(|receipt| !is_empty(receipt)).then_some(filed.at);
        recent.push(filed);
        at
    });
    if let Some(start) = enough.and_then(|at| cadence.schedule.as_ref()?.latest(at, zone)) {
        recent.extend(shelf.take_while(|filed| filed.at >= start));
    }
    recent
}

pub fn history(
    shelf: impl Iterator<Item = ReceiptFile>,
    cadence: &Cadence,
    zone: &Zone,
    now: Stamp,
) -> History {
    let mut shelf = shelf.take(MOST_READ).peekable();
    let mut history = History::default();
    let mut grounds = BTreeMap::<String, u64>::new();
    let gap = |start| Cycle { start, sentence: "no receipt".to_owned(), ..Cycle::default() };
    // Each cycle is found by looking back from the one after it.
    let mut later = now + 1;
    while let Some(newest) =
        shelf.peek().map(|filed| filed.at.min(now)).filter(|_| history.cycles.len() < CYCLES)
    {
        let firing =
            cadence.schedule.as_ref().and_then(|schedule| schedule.latest(later + -1, zone));
        let start = firing.unwrap_or(newest);
        if let Some(every) = cadence.every.filter(|_| firing.is_none()) {
            let overdue = cadence
                .deadline(newest, None, zone)
                .map_or(0, |deadline| later - deadline.grace_ends - 1);
            let missed = if overdue > 0 { 1 + (overdue - 1) / every.seconds().max(1) } else { 0 };
            history.cycles.extend(
                (1..=missed).rev().take(CYCLES).map(|nth| gap(newest + nth * every.seconds())),
            );
        }
        let files: Vec<_> =
            std::iter::from_fn(|| shelf.next_if(|filed| filed.at >= start)).collect();
        for (ground, count) in files
            .iter()
            .filter_map(|filed| filed.valid(now).ok())
            .flat_map(|receipt| &receipt.rejected)
        {
            let sum = grounds.entry(cut(ground, 80)).or_default();
            *sum = sum.saturating_add(*count);
        }
        let is_in_grace = || {
            cadence
                .deadline(start + -1, None, zone)
                .is_some_and(|deadline| now <= deadline.grace_ends)
        };
        history.cycles.extend(match sum_up(&files, u64::MAX, now) {
            Some(answer) => Some(Cycle {
                start,
                verdict: answer.verdict,
                examined: answer.examined,
                produced: answer.produced,
                sentence: answer.sentence,
            }),
            None => (later <= now || !is_in_grace()).then(|| gap(start)),
        });
        later = start;
    }
    history.cycles.truncate(CYCLES);
    history.cycles.reverse();
    history.grounds = grounds
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(name, count)| Ground { name, count })
        .collect();
    history.grounds.sort_by_key(|ground| Reverse(ground.count));
    history.grounds.truncate(MOST_GROUNDS);
    history
}
