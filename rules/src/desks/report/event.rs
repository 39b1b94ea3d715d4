//! Things that happen to a desk. Each becomes a plain report once the file's content is known,
//! which is under its lock.

use jsonc_parser::cst::CstInputValue;
use lamplight_shared::{Stamp, State};
use serde::{Deserialize, Serialize};

use super::Report;
use super::conversation::Event;
use crate::desks::status::Status;
use crate::reading::json::is_key;
use crate::time::cadence::Period;

/// Where a wrapped job keeps the desk's own `every`, so that even a killed one can be undone.
pub(super) const USUAL_EVERY: &str = "usual_every";
pub(super) const NO_PROMISE: Period = Period::from_seconds(0);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobEvent {
    /// A wrapped job is running, and the report's `every` holds only while it does.
    JobRunning,
    JobEnded,
    /// A job has begun. That is no sign that it will end, so the stamp stays.
    Started,
    /// Words alone, which change neither state nor stamp.
    Logged,
    /// An agent runtime's hook has fired.
    Conversation(Event),
}

pub(super) struct Resolved {
    pub report: Report,
    /// Fields of Lamplight's own to set or, with `None`, to remove.
    pub memory: Vec<(&'static str, Option<CstInputValue>)>,
    pub is_a_sign_of_life: bool,
}

impl Resolved {
    /// A promise made while a job is wrapped is the one to go back to.
    pub fn without_event(report: Report, is_wrapped: bool) -> Self {
        let usual = report
            .every
            .filter(|_| is_wrapped)
            .map(|every| (USUAL_EVERY, Some(every.to_string().into())));
        Self { memory: Vec::from_iter(usual), ..Self::plain(report) }
    }

    pub fn plain(report: Report) -> Self {
        Self { report, memory: Vec::new(), is_a_sign_of_life: true }
    }
}

impl JobEvent {
    /// `None` if nothing is worth writing.
    pub(super) fn resolve(
        &self,
        mut report: Report,
        current: &Status,
        now: Stamp,
    ) -> Option<Resolved> {
        let usual =
            remembered(current, USUAL_EVERY).map(|every| every.parse().unwrap_or(NO_PROMISE));
        Some(match self {
            Self::Conversation(event) => event.resolve(report, current, now)?,
            Self::JobRunning => {
                let usual = usual.or(current.every).unwrap_or(NO_PROMISE);
                Resolved {
                    memory: vec![(USUAL_EVERY, Some(usual.to_string().into()))],
                    ..Resolved::plain(report)
                }
            }
            Self::JobEnded => Resolved {
                memory: vec![(USUAL_EVERY, None)],
                ..Resolved::plain(Report { every: usual, ..report })
            },
            Self::Started | Self::Logged => {
                // A failure stands until a run succeeds.
                if *self == Self::Started && current.state != Some(State::Blocked) {
                    report.state = Some(State::Working);
                }
                Resolved { is_a_sign_of_life: current.updated.is_none(), ..Resolved::plain(report) }
            }
        })
    }
}

/// One of the fields that an event left in the file: a string's text, or any other value as JSON.
pub(super) fn remembered<'a>(current: &'a Status, name: &str) -> Option<&'a str> {
    current.extra.iter().find(|field| is_key(&field.name, name)).map(|field| field.value.as_str())
}

/// Whether `wrap` has begun a job on this desk and not yet ended it.
pub(crate) fn is_in_a_job(status: &Status) -> bool {
    remembered(status, USUAL_EVERY).is_some()
}
