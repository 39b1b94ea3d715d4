//! How one desk is put into words.

use super::{Severity, ago, inert, span};
use crate::{Desk, Stamp, State, Tier};

/// What a desk amounts to once its tier has been weighed against its words. Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Blocked,
    /// Stale or cold, whatever it last said.
    Silent,
    Unreadable,
    /// On the roster, with no file.
    Unknown,
    /// Heard from, with a state that is none of the four.
    Unclear,
    Working,
    Idle,
    Parked,
}

impl Look {
    pub const ALL: [Self; 8] = [
        Self::Blocked,
        Self::Silent,
        Self::Unreadable,
        Self::Unknown,
        Self::Unclear,
        Self::Working,
        Self::Idle,
        Self::Parked,
    ];

    pub fn of(desk: &Desk) -> Self {
        match desk.state {
            _ if desk.unreadable => Self::Unreadable,
            _ if desk.parked => Self::Parked,
            _ if desk.tier == Tier::Unknown => Self::Unknown,
            _ if desk.tier.is_stale() => Self::Silent,
            Some(State::Working) => Self::Working,
            Some(State::Idle) => Self::Idle,
            Some(State::Blocked) => Self::Blocked,
            Some(State::Parked) => Self::Parked,
            None => Self::Unclear,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Silent => "silent",
            Self::Unreadable => "unreadable",
            Self::Unknown => "unknown",
            Self::Unclear => "unclear",
            Self::Working => "working",
            Self::Idle => "idle",
            Self::Parked => "parked",
        }
    }
}

/// A desk in words, all but its age: see [`Desk::age`].
#[derive(Clone, Debug, PartialEq)]
pub struct DeskRow {
    pub name: String,
    pub role: String,
    pub look: Look,
    pub severity: Severity,
    /// The lines under the name, in order.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub kind: LineKind,
    /// Lamplight's own words, which come before the bot's: `last said working`. May be empty.
    pub lead: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Doing,
    Block,
    Problem,
}

impl LineKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Doing => "doing",
            Self::Block => "block",
            Self::Problem => "problem",
        }
    }
}

impl Line {
    /// The lead and the text as one run of words.
    pub fn sentence(&self) -> String {
        let joint = if self.lead.is_empty() || self.text.is_empty() { "" } else { ": " };
        format!("{}{joint}{}", self.lead, self.text)
    }
}

impl Desk {
    pub fn row(&self) -> DeskRow {
        let look = Look::of(self);
        let doing_lead = match self.state {
            Some(state) if state.word() != look.word() => format!("last said {}", state.word()),
            _ if look == Look::Unknown => "on the roster, with no status file".to_owned(),
            _ => String::new(),
        };
        let line =
            |kind, lead: &str, text: &str| Line { kind, lead: lead.to_owned(), text: inert(text) };
        let mut lines = Vec::new();
        if !(doing_lead.is_empty() && self.doing.is_empty()) {
            lines.push(line(LineKind::Doing, &doing_lead, &self.doing));
        }
        if !self.block.is_empty() {
            lines.push(line(LineKind::Block, "blocked on", &self.block));
        }
        lines.extend(self.problems.iter().map(|problem| line(LineKind::Problem, "", problem)));
        DeskRow {
            name: inert(&self.name),
            role: inert(&self.role),
            look,
            severity: self.severity(),
            lines,
        }
    }

    pub fn severity(&self) -> Severity {
        match Look::of(self) {
            Look::Blocked | Look::Silent | Look::Unreadable | Look::Unknown => Severity::Alarm,
            Look::Unclear => Severity::Notice,
            _ if !self.problems.is_empty() => Severity::Notice,
            Look::Working | Look::Idle if self.tier == Tier::Aging => Severity::Notice,
            Look::Working | Look::Idle | Look::Parked => Severity::Calm,
        }
    }

    /// Look and age where there is little room: `silent · 2d`, `working · 5m`.
    pub fn caption(&self, now: Stamp) -> String {
        let age = self.age(now);
        let age = age
            .strip_prefix("for ")
            .or(age.strip_prefix("just "))
            .or(age.strip_suffix(" ago"))
            .unwrap_or(&age);
        format!("{} · {age}", Look::of(self).word())
    }

    /// The words that follow the look's: (silent) `for 2d`, (working) `5m ago`.
    pub fn age(&self, now: Stamp) -> String {
        match (self.updated, Look::of(self)) {
            (Some(updated), Look::Silent) => format!("for {}", span(now - updated)),
            (Some(updated), _) => ago(now - updated),
            (None, Look::Unknown) => "no file".to_owned(),
            (None, _) => "age unknown".to_owned(),
        }
    }
}
