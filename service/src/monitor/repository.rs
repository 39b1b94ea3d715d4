//! The task that keeps a followed repository's clone up to date.

use std::sync::mpsc;
use std::time::Duration;

use crate::Storage;
use crate::tasks::Supervisor;

/// A restart should not raise a fault, nor a slow remote keep the server from listening.
const START_UP_WAIT: Duration = Duration::from_secs(10);
/// Longer than git's own time limits come to.
const PULL_LIMIT: Duration = Duration::from_secs(1_800);

/// Waits a little for the first pull.
pub(super) fn follow(supervisor: &Supervisor, storage: &Storage, pause: Duration) {
    let Some((follower, upstream)) = storage.repository.clone() else { return };
    let (pulled, first) = mpsc::channel();
    supervisor.spawn("repository", PULL_LIMIT, move |pulse| {
        while pulse.beat() {
            follower.pull_and_record(&upstream);
            let _ = pulled.send(());
            pulse.sleep(pause);
        }
    });
    let _ = first.recv_timeout(START_UP_WAIT);
}
