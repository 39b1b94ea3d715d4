//! Saves what a task holds in memory, on a thread of its own, and tries again until that works.
//! A full disk or a held lock then stops nobody from signing in, and no alert from being sent.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Pulse, Supervisor, USUAL_LIMIT};
use crate::{Result, locked};

const RETRY: Duration = Duration::from_secs(2);
/// How long anyone waits for a save before going on without it.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Saver {
    progress: Mutex<Progress>,
    moved: Condvar,
}

/// Each counts the requests that it covers.
#[derive(Default)]
struct Progress {
    requested: u64,
    attempted: u64,
    saved: u64,
}

impl Saver {
    /// `save` stores all that is unsaved. `report` is told why that has begun to fail, and with
    /// `None` that it works again.
    pub fn start(
        self: &Arc<Self>,
        supervisor: &Supervisor,
        what: &'static str,
        save: impl Fn() -> Result<()> + Send + Sync + 'static,
        report: impl Fn(Option<&str>) + Send + Sync + 'static,
    ) {
        let (saver, last_failure) = (self.clone(), Mutex::new(None));
        supervisor.spawn(&format!("{what}-saving"), USUAL_LIMIT, move |pulse| {
            while let Some(requested) = saver.next_request(pulse) {
                let failure = save().err().map(|error| error.to_string());
                saver.record(requested, failure.is_none());
                if std::mem::replace(&mut *locked(&last_failure), failure.clone()) != failure {
                    if let Some(error) = &failure {
                        tracing::error!(what, error, "kept in memory until it can be saved");
                    }
                    report(failure.as_deref());
                }
                if failure.is_some() {
                    pulse.sleep(RETRY);
                }
            }
        });
    }

    /// Returns at once.
    pub fn request(&self) {
        locked(&self.progress).requested += 1;
        self.moved.notify_all();
    }

    /// Waits briefly for all that was requested so far, and says whether it is saved.
    pub fn flush(&self) -> bool {
        let wanted = locked(&self.progress).requested;
        self.wait_while(PATIENCE, |progress| progress.attempted < wanted).saved >= wanted
    }

    fn next_request(&self, pulse: &Pulse) -> Option<u64> {
        while pulse.beat() {
            let progress =
                self.wait_while(USUAL_LIMIT / 6, |progress| progress.saved == progress.requested);
            if progress.saved < progress.requested {
                return Some(progress.requested);
            }
        }
        None
    }

    fn record(&self, requested: u64, is_saved: bool) {
        let mut progress = locked(&self.progress);
        progress.attempted = progress.attempted.max(requested);
        if is_saved {
            progress.saved = progress.saved.max(requested);
        }
        self.moved.notify_all();
    }

    fn wait_while(
        &self,
        longest: Duration,
        condition: impl FnMut(&mut Progress) -> bool,
    ) -> MutexGuard<'_, Progress> {
        let waited = self.moved.wait_timeout_while(locked(&self.progress), longest, condition);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
