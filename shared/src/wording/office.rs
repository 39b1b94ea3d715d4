//! How the office as a whole is put into words.

use super::{Look, Severity, count, inert, span};
use crate::runs::RunEntry;
use crate::{Attention, AttentionKind, Board, Desk, Stamp, Tier};

pub const EMPTY_OFFICE: &str = "No bot has filed a status yet. To seat the first one:";
pub const FIRST_REPORT_COMMAND: &str =
    r#"lamplight report my-bot --state working --doing "Saying hello""#;

/// The answer to "is anything wrong?".
#[derive(Clone, Debug, PartialEq)]
pub struct Headline {
    pub text: String,
    pub severity: Severity,
}

pub fn headline(board: &Board) -> Headline {
    let (text, severity) = match (board.attention.len(), board.tier) {
        (0, _) if board.has_nothing_to_judge() => {
            ("Nothing to judge yet".to_owned(), Severity::Notice)
        }
        (0, Tier::Unknown) if !board.desks.is_empty() => {
            ("Every desk is parked".to_owned(), Severity::Notice)
        }
        (0, _) => ("Nothing needs you".to_owned(), Severity::Calm),
        (1, _) => ("1 thing needs you".to_owned(), Severity::Alarm),
        (many, _) => (format!("{many} things need you"), Severity::Alarm),
    };
    Headline { text, severity }
}

/// The desks counted by look: `12 desks: 1 blocked, 9 working, 2 idle`.
pub fn tally(board: &Board) -> String {
    let of = |look| board.desks.iter().filter(|desk| Look::of(desk) == look).count();
    super::breakdown(
        count(board.desks.len(), "desk"),
        &mut Look::ALL.into_iter().map(|look| (of(look), look.word())),
    )
}

/// An attention item in words.
#[derive(Clone, Debug, PartialEq)]
pub struct AttentionRow {
    pub kind: AttentionKind,
    pub subject: String,
    /// The kind, in the word that the subject's own row uses.
    pub label: &'static str,
    pub text: String,
    pub since: Stamp,
    pub snoozed_until: Option<Stamp>,
}

impl AttentionRow {
    /// How long it has needed someone: `for 3h`.
    pub fn age(&self, now: Stamp) -> String {
        let snoozed =
            self.snoozed_until.map(|until| [", snoozed for ", &span(until - now)].concat());
        ["for ", &span(now - self.since), &snoozed.unwrap_or_default()].concat()
    }
}

/// The attention list for a reader: the most urgent kind first, then the longest waiting.
pub fn attention_rows(board: &Board) -> Vec<AttentionRow> {
    // Silence is counted from the last word, as in the desk's own row, not from the tier's edge.
    let since = |item: &Attention| {
        let silent = board.desk(&item.subject).filter(|_| item.kind == AttentionKind::Stale);
        silent.and_then(|desk| desk.updated).unwrap_or(item.since)
    };
    let rank = |item: &Attention| [item.kind as i64, since(item).unix()];
    let row = |item: &Attention| AttentionRow {
        kind: item.kind,
        subject: item.subject.clone(),
        label: match item.kind {
            AttentionKind::Stale => Look::Silent.word(),
            kind => kind.word(),
        },
        text: inert(&item.text),
        since: since(item),
        snoozed_until: item.snoozed_until,
    };
    ranked(&board.attention, rank).map(row).collect()
}

/// Every desk, worst first; among equals, the one heard from longest ago.
pub fn worst_first(board: &Board) -> Vec<&Desk> {
    let rank = |desk: &Desk| {
        let worry = Look::of(desk) as i64 - 16 * desk.severity() as i64;
        [worry, desk.updated.unwrap_or_default().unix()]
    };
    ranked(&board.desks, rank).collect()
}

/// Every run, worst first; among equals, the one that moved last.
pub fn runs_in_order(runs: &[RunEntry]) -> impl Iterator<Item = &RunEntry> {
    ranked(runs, |run| [run.state as i64, -run.last_progress.unwrap_or_default().unix()])
}

/// Sorts through one key type, because each further one adds kilobytes to the page.
fn ranked<T>(items: &[T], rank: impl Fn(&T) -> [i64; 2]) -> impl Iterator<Item = &T> {
    let order: std::collections::BinaryHeap<_> =
        items.iter().map(rank).zip(0..items.len()).collect();
    order.into_sorted_vec().into_iter().map(|(_, index)| &items[index])
}
