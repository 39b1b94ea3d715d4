//! Status files that the hooks and `wrap` of Lamplight 0.2 wrote, before jobs had a file of their own.

use lamplight_shared::State;
use serde::Deserialize;

use super::status::Status;
use crate::reading::json;
use crate::time::cadence::Period;

pub(super) const HOOK_MEMORY: &str = "hook_memory";
pub(super) const USUAL_EVERY: &str = "usual_every";

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookMemory {
    /// Those that had not ended.
    conversations: Vec<serde_json::Value>,
    /// The promise that the hook made for a turn, and the bot's own from before it.
    every: Option<Period>,
    usual_every: Option<Period>,
}

/// A wait or a failure stands, as the bot's own block. The short promise of a job or a turn that
/// never ended stands too, until the desk has jobs or a report to go by.
pub(super) fn translate(status: &mut Status, hook_memory: Option<&str>, usual_every: Option<&str>) {
    let is_a_promise = |every: &Period| every.seconds() > 0;
    status.every_before_job = usual_every.map(|text| text.parse().ok().filter(is_a_promise));
    let Some(text) = hook_memory else { return };
    let memory: HookMemory = json::read_as(text.as_bytes()).unwrap_or_default();
    if memory.every.is_some() && memory.every == status.every_before_job.unwrap_or(status.every) {
        status.every_before_job = Some(memory.usual_every.filter(is_a_promise));
    }
    // A hook parked a desk only when its last conversation ended. Any other parking was a person's.
    if status.state == Some(State::Parked) && memory.conversations.is_empty() {
        (status.state, status.has_left) = (Some(State::Idle), true);
    }
}
