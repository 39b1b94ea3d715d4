//! What an agent's conversations, taken together, make of their desk.

use std::cmp::Reverse;

use lamplight_shared::time::{DAY, HOUR, MINUTE};
use lamplight_shared::wording::cut;
use lamplight_shared::{Stamp, State};
use serde::{Deserialize, Serialize};

use super::Report;
use super::event::{NO_PROMISE, Resolved, remembered};
use crate::desks::status::Status;
use crate::digest::stable_digest;
use crate::reading::json;
use crate::time::cadence::Period;

const MEMORY: &str = "hook_memory";
/// What a turn promises. One long tool call is silent, so it cannot be much shorter.
const WORKING_EVERY: i64 = 15 * MINUTE;
const MOST_CONVERSATIONS: usize = 32;
const LONGEST_TEXT: usize = 120;

/// Something that happened in one conversation. It has no room for a prompt or a reply.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Event {
    /// The conversation's id.
    pub id: String,
    pub step: Step,
    /// The subagent that it came from.
    pub subagent: Option<String>,
    pub title: Option<String>,
    pub branch: Option<String>,
    /// The name of the tool concerned.
    pub tool: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Opened,
    TurnBegan,
    ToolFinished,
    /// A person is needed, and why.
    Asked(String),
    /// The turn broke off, and why.
    Failed(String),
    TurnEnded,
    /// It sits at its prompt, which answers no question and mends no failure.
    Waiting,
    Closed,
}

/// Kept in the desk's file, so that it changes under the same lock, on a folder or a server.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The one heard from last comes first.
    conversations: Vec<Conversation>,
    /// What the hook wrote. Anything else in these three fields is the bot's own.
    doing: Option<String>,
    block: Option<String>,
    every: Option<Period>,
    /// The bot's own `every`, to be put back after the turn.
    usual_every: Option<Period>,
    /// The bot's own `doing` when its turn ended, which the next turn replaces.
    spent_doing: Option<String>,
    /// Why a conversation that has ended failed.
    failure: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
struct Conversation {
    id: String,
    state: State,
    seen: Stamp,
    title: Option<String>,
    branch: Option<String>,
    tool: Option<String>,
    why: Option<String>,
    /// The subagent that is waiting for a person.
    asker: Option<String>,
    /// Whether `why` is a failure and not a question.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    failed: bool,
}

impl Conversation {
    /// An interrupt or a kill sends no event, so silence is the only sign of either.
    fn is_alive(&self, now: Stamp) -> bool {
        let longest_silence = match self.state {
            State::Working => WORKING_EVERY,
            State::Blocked => 4 * HOUR,
            State::Idle | State::Parked => DAY,
        };
        (now - self.seen).abs() <= longest_silence
    }

    fn urgency(&self) -> u8 {
        match self.state {
            State::Blocked => 2,
            State::Working => 1,
            State::Idle | State::Parked => 0,
        }
    }

    fn doing(&self) -> Option<String> {
        self.title.clone().or_else(|| match (&self.branch, &self.tool) {
            (Some(branch), Some(tool)) => Some(format!("{branch}: {tool}")),
            (branch, tool) => branch.clone().or(tool.clone()),
        })
    }
}

impl Event {
    /// `None` if nothing is worth writing.
    pub(super) fn resolve(
        &self,
        mut report: Report,
        current: &Status,
        now: Stamp,
    ) -> Option<Resolved> {
        let kept = remembered(current, MEMORY);
        // The desk's owner may have said otherwise.
        report.on_demand = report.on_demand.or(current.on_demand.is_none().then_some(true));
        let mut memory: Memory =
            kept.and_then(|text| json::read_as(text.as_bytes()).ok()).unwrap_or_default();

        let was_failing = memory.failure.is_some();
        let lasting_failure = memory.failure.take().filter(|_| {
            // Trying again is not yet succeeding. A report from anyone else overrules it.
            let has_worked =
                matches!(self.step, Step::ToolFinished | Step::TurnEnded | Step::Asked(_));
            !has_worked && current.state == Some(State::Blocked) && current.block == memory.block
        });

        let id = short(&self.id);
        let all = &mut memory.conversations;
        let before = all.iter().position(|one| one.id == id).map(|place| all.remove(place));
        all.retain(|one| one.is_alive(now));
        let patience = before.as_ref().map(|before| (before.state, patience(before, all)));
        let own = self.advance(id, before, now);
        let state_now = own.state;
        let last_words = own.why.clone();
        // An unattended agent exits as soon as it fails, long before anyone could be told.
        let ends_in_failure = self.step == Step::Closed && own.failed;
        memory.failure = own.why.clone().filter(|_| ends_in_failure).or(lasting_failure);
        if self.step != Step::Closed {
            all.insert(0, own);
        }
        if all.len() > MOST_CONVERSATIONS {
            all.sort_by_key(|one| (Reverse(one.urgency()), Reverse(one.seen)));
            all.truncate(MOST_CONVERSATIONS);
        }
        let foremost = all.iter().min_by_key(|one| Reverse(one.urgency())).cloned();
        let combined = foremost.as_ref().map_or(State::Parked, |one| one.state);

        // The tool call in which a bot reports a block must not be what lifts it. A prompt is.
        let bot_is_blocked = current.state == Some(State::Blocked)
            && (memory.block.is_none() || current.block != memory.block)
            && self.step != Step::TurnBegan;
        let is_failing = memory.failure.is_some();
        let state = if bot_is_blocked || is_failing { State::Blocked } else { combined };
        let changes_nothing = current.state == Some(state)
            && was_failing == is_failing
            && matches!(self.step, Step::ToolFinished | Step::Waiting);
        if changes_nothing
            && let (Some((state_before, patience)), Some(updated)) = (patience, current.updated)
            && state_before == state_now
            && (0..patience).contains(&(now - updated))
        {
            return None;
        }

        report.state = Some(state);
        let why = foremost.as_ref().and_then(|one| one.why.clone());
        memory.block = why.or(memory.failure.clone()).filter(|_| !bot_is_blocked);
        report.block = memory.block.clone();
        let working = foremost.as_ref().filter(|_| state == State::Working);
        // Another conversation's event must not lengthen the life of a turn that may be dead.
        let promise = working.map(|one| (one.seen + WORKING_EVERY - now).max(MINUTE));
        report.every = memory.promise(promise.map(Period::from_seconds), current);
        let doing = match &foremost {
            Some(one) => one.doing(),
            None => last_words.map(|why| format!("Ended while blocked: {why}")),
        };
        let is_in_a_turn = matches!(combined, State::Working | State::Blocked);
        let ends_a_turn = matches!(self.step, Step::TurnEnded | Step::Closed);
        report.doing = memory.describe(doing, is_in_a_turn, ends_a_turn, current);

        let memory = serde_json::to_value(&memory).ok().map(json::input);
        Some(Resolved { memory: vec![(MEMORY, memory)], ..Resolved::plain(report) })
    }

    fn advance(&self, id: String, before: Option<Conversation>, now: Stamp) -> Conversation {
        let mut own = before.unwrap_or(Conversation {
            id,
            state: State::Idle,
            seen: now,
            title: None,
            branch: None,
            tool: None,
            why: None,
            asker: None,
            failed: false,
        });
        own.seen = now;
        own.title = self.title.as_deref().and_then(line).or(own.title);
        own.branch = self.branch.as_deref().and_then(line);
        let subagent = self.subagent.as_deref().map(short);
        let is_blocked = own.state == State::Blocked;
        let (state, why) = match &self.step {
            Step::Closed => return own,
            // A notification follows the request that it is about, and says less.
            Step::Asked(_) if is_blocked && self.tool.is_none() => return own,
            Step::Waiting if is_blocked => return own,
            // Subagents work on while another waits for its answer.
            Step::ToolFinished if is_blocked && subagent.is_some() && subagent != own.asker => {
                return own;
            }
            Step::Opened | Step::TurnEnded | Step::Waiting => (State::Idle, None),
            Step::TurnBegan | Step::ToolFinished => (State::Working, None),
            Step::Asked(why) | Step::Failed(why) => {
                (State::Blocked, line(why).or_else(|| line("Needs a person")))
            }
        };
        let tool = self.tool.as_deref().and_then(line).filter(|_| state != State::Idle);
        let failed = matches!(self.step, Step::Failed(_));
        Conversation { state, asker: subagent.filter(|_| why.is_some()), why, tool, failed, ..own }
    }
}

impl Memory {
    /// The report's `every`: this promise during a turn, and the bot's own again after it.
    fn promise(&mut self, promise: Option<Period>, current: &Status) -> Option<Period> {
        let is_ours = self.every.is_some() && current.every == self.every;
        let usual = if is_ours { self.usual_every } else { current.every };
        (self.every, self.usual_every) = (promise, promise.and(usual));
        promise.or(is_ours.then_some(usual.unwrap_or(NO_PROMISE)))
    }

    /// The report's `doing`, which leaves the bot's own words alone until its next turn.
    fn describe(
        &mut self,
        doing: Option<String>,
        is_in_a_turn: bool,
        ends_a_turn: bool,
        current: &Status,
    ) -> Option<String> {
        let is_spent = is_in_a_turn && current.doing == self.spent_doing;
        if current.doing.is_none() || current.doing == self.doing || is_spent {
            (self.doing, self.spent_doing) = (doing.clone(), None);
            return Some(doing.unwrap_or_default());
        }
        self.doing = None;
        if ends_a_turn && !is_in_a_turn {
            self.spent_doing = current.doing.clone();
        }
        None
    }
}

/// How long after a write an event that changes nothing is let go. Conversations heard from less
/// recently get the first chance, so that a busy one cannot make a slow one seem dead.
fn patience(own: &Conversation, others: &[Conversation]) -> i64 {
    let ahead = others.iter().filter(|one| one.state == State::Working && one.seen < own.seen);
    MINUTE + 30 * ahead.take(8).count() as i64
}

/// A runtime's id can resume its conversation, and need only be told from the others here.
fn short(id: &str) -> String {
    format!("{:012x}", stable_digest(id) >> 16)
}

fn line(text: &str) -> Option<String> {
    let words: Vec<_> = text.split_whitespace().collect();
    (!words.is_empty()).then(|| cut(&words.join(" "), LONGEST_TEXT))
}
