//! Asking the time in a way that says when to ask again.

use lamplight_shared::Stamp;

use crate::fault::Fault;

/// How long a file may be unreadable, in the hope that its writer has not finished.
const HALF_WRITTEN_SECONDS: i64 = 5;

/// The clock as the judge sees it. Each question put to it that will one day get another answer
/// is remembered, so no rule can depend on the time without also setting the timer.
pub(crate) struct Clock {
    pub now: Stamp,
    pub next_change: Option<Stamp>,
}

impl Clock {
    pub fn new(now: Stamp) -> Self {
        Self { now, next_change: None }
    }

    pub fn has_reached(&mut self, instant: Stamp) -> bool {
        if instant > self.now {
            self.next_change =
                Some(self.next_change.map_or(instant, |earliest| earliest.min(instant)));
        }
        instant <= self.now
    }

    /// Whether an unreadable file counts yet. One that was readable may only be half-written.
    pub fn has_outlasted_its_writer(&mut self, failure: &Fault, was_readable: bool) -> bool {
        !was_readable || self.has_reached(failure.since + HALF_WRITTEN_SECONDS)
    }

    pub fn is_past(&mut self, last_second: Stamp) -> bool {
        self.has_reached(last_second + 1)
    }
}
