//! One desk, weighed against the clock.

use lamplight_shared::board::{DeskMore, Finished};
use lamplight_shared::time::WEEK;
use lamplight_shared::wording::{BOARD_TEXT_LIMIT, cut};
use lamplight_shared::{Attention, AttentionKind, Condition, Desk, DeskDetail, Stamp, State, Tier};

use super::short_hash;
use super::tiers::Edges;
use crate::desks::record::{DeskRecord, DocumentRecord};
use crate::desks::status::Status;
use crate::digest::digest;
use crate::fault::Fault;
use crate::records::Records;
use crate::time::cadence::Cadence;
use crate::time::clock::Clock;
use crate::time::stamp::CLOCK_SKEW;

static NO_CADENCE: Cadence = Cadence { every: None, schedule: None, grace: None };

/// The word for a desk, from its state, its tier, and whether it is parked or unreadable.
pub fn condition(desk: &Desk) -> Condition {
    match desk.state {
        _ if desk.unreadable => Condition::Unreadable,
        _ if desk.parked => Condition::Parked,
        _ if desk.tier == Tier::Unknown => Condition::Unknown,
        _ if desk.tier.is_stale() => Condition::Silent,
        Some(State::Working) => Condition::Working,
        Some(State::Idle) => Condition::Idle,
        Some(State::Blocked) => Condition::Blocked,
        Some(State::Parked) => Condition::Parked,
        None => Condition::Unclear,
    }
}

pub(super) struct Judged<'a> {
    id: &'a str,
    record: Option<&'a DeskRecord>,
    status: Option<&'a Status>,
    documents: [Option<&'a DocumentRecord>; 2],
    /// Set once an unreadable file counts as a problem.
    failure: Option<&'a Fault>,
    /// The stamp, if it is believed.
    updated: Option<Stamp>,
    due: Option<Stamp>,
    tier: Tier,
    /// When it became, or will become, stale or unknown.
    lapses: Stamp,
    parked: bool,
    has_entry_ahead: bool,
    /// The entries within seven days, newest first.
    pub week: &'a [Finished],
}

impl<'a> Judged<'a> {
    pub fn new(records: &'a Records, id: &'a str, clock: &mut Clock) -> Self {
        let config = &records.config;
        let record = records.desks.get(id);
        let status = record.and_then(|record| record.status.as_deref());
        let cadence = config.desks.get(id).unwrap_or(&NO_CADENCE);
        let updated = record.and_then(|record| believed_stamp(record, clock));
        let promised = status.and_then(|status| status.every);
        let deadline =
            updated.and_then(|last| cadence.desk_deadline(last, promised, &config.schedule_zone()));
        let (tier, lapses) = match (record, updated) {
            (None, _) => (Tier::Unknown, records.config_written.min(clock.now)),
            (Some(record), None) => (Tier::Stale, record.stamped),
            (Some(_), Some(updated)) => {
                let edges = Edges::new(updated, config.tiers, deadline);
                (edges.tier(clock), edges.goes_stale())
            }
        };
        let failure = record
            .and_then(|record| record.failure.as_ref())
            .filter(|failure| clock.has_outlasted_its_writer(failure, status.is_some()));
        // Without a stamp it is not known to have gone quiet, only that it cannot be judged.
        let is_off_duty = tier.is_stale() && updated.is_some() && !cadence.is_set();
        let parked = failure.is_none()
            && status.is_some_and(|status| {
                status.state == Some(State::Parked)
                    || (status.on_demand == Some(true) && is_off_duty)
            });
        Self {
            id,
            record,
            status,
            documents: [records.bios.get(id), records.reports.get(id)],
            failure,
            updated,
            due: deadline.map(|deadline| deadline.due),
            tier,
            lapses,
            parked,
            has_entry_ahead: status
                .and_then(|status| status.week.first())
                .is_some_and(|entry| is_ahead(entry, clock)),
            week: status.map_or(&[], |status| within_seven_days(&status.week, clock)),
        }
    }

    pub fn entry(&self, top: bool) -> Desk {
        let mut desk = self.desk(top, BOARD_TEXT_LIMIT);
        let content = self.record.map(|record| record.digest);
        let week = (self.week.len(), self.week.first());
        desk.hash = short_hash(digest(&(&desk, content, self.documents, week, self.due)));
        desk
    }

    pub fn detail(&self, entry: &Desk) -> DeskDetail {
        DeskDetail {
            desk: Desk { hash: entry.hash.clone(), ..self.desk(entry.top, usize::MAX) },
            more: DeskMore {
                week: self.week.to_vec(),
                due: self.due,
                extra: self.status.map(|status| status.extra.clone()).unwrap_or_default(),
                ..DeskMore::default()
            },
        }
    }

    /// At most one item, so that the count is a count of desks.
    pub fn attention(&self, has_namesake: impl Fn(&str) -> bool) -> Option<Attention> {
        let name = || match cut(self.name(), 80) {
            name if has_namesake(self.name()) => format!("{name} ({})", self.id),
            name => name,
        };
        let state = self.status.and_then(|status| status.state);
        let reason = || match self.status.and_then(|status| status.block.as_ref()) {
            Some(block) => format!(": {}", cut(block, BOARD_TEXT_LIMIT)),
            None => ", with no reason given.".to_owned(),
        };
        let (kind, since, text) = if let Some(failure) = self.failure {
            let text = format!("{}'s file cannot be read. {}", name(), failure.cause);
            (AttentionKind::Unreadable, failure.since, text)
        } else if self.parked {
            return None;
        } else if self.tier == Tier::Unknown {
            let text = format!("{} is on the roster but has no status file.", name());
            (AttentionKind::Unknown, self.lapses, text)
        } else if self.tier.is_stale() {
            let silence =
                if self.updated.is_some() { "has gone silent" } else { "has no usable stamp" };
            let last_words = match state {
                Some(State::Blocked) => format!(", last said blocked{}", reason()),
                Some(state) => format!(", last said {}.", state.word()),
                None => ".".to_owned(),
            };
            (AttentionKind::Stale, self.lapses, format!("{} {silence}{last_words}", name()))
        } else if state == Some(State::Blocked) {
            let since = self.record?.blocked_since.or(self.updated)?;
            (AttentionKind::Blocked, since, format!("{} is blocked{}", name(), reason()))
        } else {
            return None;
        };
        Some(Attention::new(kind, self.id, since, text))
    }

    pub fn name(&self) -> &str {
        self.status.and_then(|status| status.name.as_deref()).unwrap_or(self.id)
    }

    fn desk(&self, top: bool, text_limit: usize) -> Desk {
        let text = |field: fn(&Status) -> &Option<String>| {
            let text = self.status.and_then(|status| field(status).as_deref());
            cut(text.unwrap_or_default(), text_limit)
        };
        let desk = Desk {
            id: self.id.to_owned(),
            hash: String::new(),
            name: cut(self.name(), text_limit),
            role: text(|status| &status.role),
            condition: Condition::default(),
            state: self.status.and_then(|status| status.state),
            doing: text(|status| &status.doing),
            block: text(|status| &status.block),
            next: text(|status| &status.next),
            updated: self.updated,
            tier: self.tier,
            parked: self.parked,
            unreadable: self.failure.is_some(),
            top,
            problems: self.problems().map(|problem| cut(&problem, text_limit)).collect(),
        };
        Desk { condition: condition(&desk), ..desk }
    }

    fn problems(&self) -> impl Iterator<Item = String> {
        let disbelieved =
            self.status.and_then(|status| status.updated).filter(|_| self.updated.is_none());
        let ahead = disbelieved.map(|stamp| {
            format!("`updated` is {stamp}, ahead of the clock, or of when its file was last modified; take the stamp from the clock, and check that clock.")
        });
        let newest = self.status.and_then(|status| status.week.first());
        let early = newest.filter(|_| self.has_entry_ahead).map(|entry| {
            format!("`week` has an entry dated {}, which is ahead, so it is not shown; take dates from the clock.", entry.at)
        });
        let in_the_file = self.status.into_iter().flat_map(|status| &status.problems);
        let in_documents =
            self.documents.into_iter().flatten().filter_map(|document| document.problem.as_ref());
        let failure = self.failure.map(|failure| failure.cause.clone());
        failure
            .into_iter()
            .chain(ahead)
            .chain(early)
            .chain(in_the_file.chain(in_documents).cloned())
    }
}

fn believed_stamp(record: &DeskRecord, clock: &mut Clock) -> Option<Stamp> {
    let stamp = record.status.as_ref()?.updated?;
    (stamp <= record.stamped + CLOCK_SKEW && clock.has_reached(stamp + -CLOCK_SKEW))
        .then_some(stamp)
}

fn is_ahead(entry: &Finished, clock: &mut Clock) -> bool {
    !clock.has_reached(entry.at + -CLOCK_SKEW)
}

fn within_seven_days<'a>(newest_first: &'a [Finished], clock: &mut Clock) -> &'a [Finished] {
    let ahead = newest_first.iter().take_while(|entry| is_ahead(entry, clock)).count();
    let begun = &newest_first[ahead..];
    &begun[..begun.iter().take_while(|entry| !clock.is_past(entry.at + WEEK)).count()]
}
