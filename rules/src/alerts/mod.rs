//! Who is to be told what. Alerts are keyed by subject, and read nothing but the attention list.

pub mod message;
pub mod wire;

use std::collections::{BTreeMap, HashMap};

use lamplight_shared::{Attention, AttentionKind, Board, Stamp};
use serde::{Deserialize, Serialize};

use self::message::{Item, News};
use crate::desks::report::is_in_a_job;
use crate::records::Records;

/// News waits this many seconds for more to join it, and longer while more keeps coming.
const QUIET: i64 = 2;
const LONGEST_GATHERING: i64 = 30;
/// A longer gap between two looks means that the machine slept.
const SLEPT: i64 = 30;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// In seconds: how long something must last before anyone is told.
    pub hold: i64,
    pub remind: Option<i64>,
    /// Empty for all.
    pub kinds: Vec<AttentionKind>,
    /// The subjects of faults that the server has ceased to look for, such as a removed target's.
    pub unwatched: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Alerts {
    /// The subjects that were announced and not yet closed, by [`Attention::subject_key`].
    told: BTreeMap<String, Told>,
    /// What is waiting to be told, since when, and its hold. A restart begins each wait afresh.
    #[serde(skip)]
    waiting: BTreeMap<String, (News, Stamp, i64)>,
    #[serde(skip)]
    last_look: Option<Stamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Told {
    at: Stamp,
    attention: Attention,
}

impl Alerts {
    /// The faults that were announced and not yet closed.
    pub fn open_faults(&self) -> impl Iterator<Item = &Attention> {
        let told = self.told.values().map(|told| &told.attention);
        told.filter(|attention| attention.kind == AttentionKind::Fault)
    }

    /// The items of the message that is due now, if one is. They count as told from here on.
    pub fn look(
        &mut self,
        board: &Board,
        records: &Records,
        rules: &Rules,
        now: Stamp,
    ) -> Vec<Item> {
        if self.last_look.replace(now).is_some_and(|last| !(0..=SLEPT).contains(&(now - last))) {
            self.waiting.clear();
        }
        let news = self.news(board, records, rules, now);
        // A job that fails each time it is restarted is never blocked for a whole hold on end.
        let is_paused = |key: &str| {
            key.strip_prefix("desk:").is_some_and(|id| is_trying_again(id, board, records))
        };
        self.waiting.retain(|key, (waiting, ..)| match news.get(key) {
            Some((news, _)) => news == waiting,
            None => *waiting == News::Needs && is_paused(key),
        });
        for (key, (news, attention)) in &news {
            // A restart forgets the server's own faults, and takes a while to find them again.
            let is_held = matches!(news, News::Needs | News::Gone)
                || (*news == News::Recovered && attention.kind == AttentionKind::Fault);
            self.waiting.entry(key.clone()).or_insert((
                *news,
                now,
                if is_held { rules.hold } else { 0 },
            ));
        }
        // The second in which a wait began may have been all but over.
        let ripens = |(_, since, hold): &(News, Stamp, i64)| *since + 1 + *hold;
        let current = self.waiting.iter().filter(|(key, _)| news.contains_key(*key));
        let mut current = current.map(|(_, waiting)| waiting);
        let Some(first) = current.clone().map(ripens).min() else { return Vec::new() };
        let more_is_close = current.any(|waiting| {
            now - waiting.1 < QUIET
                || (now < ripens(waiting) && ripens(waiting) - first <= LONGEST_GATHERING / 3)
        });
        if now < first || (more_is_close && now - first < LONGEST_GATHERING) {
            return Vec::new();
        }
        let ripe: Vec<_> = self
            .waiting
            .extract_if(.., |key, waiting| news.contains_key(key) && ripens(waiting) <= now)
            .map(|(key, _)| key)
            .collect();
        let mut items = Vec::new();
        for (key, (news, attention)) in ripe.into_iter().filter_map(|key| news.get_key_value(&key))
        {
            match news {
                News::Needs | News::Still => {
                    self.told.insert(key.clone(), Told { at: now, attention: attention.clone() })
                }
                News::Recovered | News::Parked | News::Gone => self.told.remove(key),
            };
            items.push(Item::new(*news, attention));
        }
        items.sort_by_key(|item| (item.news, item.kind));
        items
    }

    fn news(
        &self,
        board: &Board,
        records: &Records,
        rules: &Rules,
        now: Stamp,
    ) -> HashMap<String, (News, Attention)> {
        let current: HashMap<_, _> =
            board.attention.iter().map(|item| (item.subject_key(), item)).collect();
        let wanted = current.iter().filter(|(_, item)| {
            item.snoozed_until.is_none()
                && (rules.kinds.is_empty() || rules.kinds.contains(&item.kind))
        });
        let open = wanted.filter_map(|(key, item)| {
            let news = match self.told.get(key) {
                None => News::Needs,
                // Either way, or a clock that was set back would hold reminders off.
                Some(told) if (now - told.at).abs() >= rules.remind? => News::Still,
                Some(_) => return None,
            };
            Some((key.clone(), (news, Attention::clone(item))))
        });
        // While the folder cannot be read, nothing can be called healthy or gone.
        let is_blind = records.faults.contains_key(Records::FOLDER);
        // A snooze would keep back a relapse, and leave "recovered" as the last word.
        let is_snoozed =
            |key: &str| records.snooze(key).is_some_and(|snooze| snooze.contains(&now));
        let closed = self
            .told
            .iter()
            .filter(|(key, _)| !is_blind && !current.contains_key(*key) && !is_snoozed(key))
            .filter_map(|(key, told)| {
                Some((
                    key.clone(),
                    (ending(&told.attention, board, records, rules)?, told.attention.clone()),
                ))
            });
        open.chain(closed).collect()
    }
}

/// What has become of a subject that no longer needs attention, unless that cannot be told yet.
fn ending(was: &Attention, board: &Board, records: &Records, rules: &Rules) -> Option<News> {
    let id = &was.subject;
    let is_there = match was.kind {
        AttentionKind::Fault => !rules.unwatched.contains(id),
        AttentionKind::Run => records.runs.contains_key(id),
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
    Some(if is_there { News::Recovered } else { News::Gone })
}

/// Whether the desk's wrapped job is running, which is not yet succeeding.
fn is_trying_again(id: &str, board: &Board, records: &Records) -> bool {
    let status = records.desks.get(id).and_then(|record| record.status.as_deref());
    status.is_some_and(is_in_a_job) && board.desk(id).is_some_and(|desk| !desk.parked)
}
