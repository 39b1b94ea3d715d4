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
    /// The promise that the hook made for a turn, and the bot's own from before it.
    every: Option<Period>,
    usual_every: Option<Period>,
}

/// A wait or a failure stands, as the bot's own block. What a hook did to `every` and by parking
/// does not, since nothing is left that would ever undo it.
pub(super) fn translate(status: &mut Status, hook_memory: Option<&str>, usual_every: Option<&str>) {
    let is_a_promise = |every: &Period| every.seconds() > 0;
    if let Some(text) = hook_memory {
        let memory: HookMemory = json::read_as(text.as_bytes()).unwrap_or_default();
        if memory.every.is_some() && memory.every == status.every {
            status.every = memory.usual_every.filter(is_a_promise);
        }
        if status.state == Some(State::Parked) {
            status.state = Some(State::Idle);
        }
    }
    status.every_before_job = usual_every.map(|text| text.parse().ok().filter(is_a_promise));
}
