//! The task that keeps the office's notice of keys true, whoever changes it or the keys.

use std::time::Duration;

use lamplight_store::{Store, Version};

use crate::Storage;
use crate::office::key_notice;
use crate::state::StateFile;
use crate::state::keys::Keys;
use crate::tasks::{Supervisor, USUAL_LIMIT};

const RECHECK: Duration = Duration::from_secs(2);

/// Posts it once before returning. A failure is only logged: a server may have an office that it
/// can only read, and a receipt that it does not accept is a gap on its board in any case.
pub(super) fn keep(supervisor: &Supervisor, storage: &Storage) {
    if storage.repository.is_some() {
        return;
    }
    // The task tries again, and says why.
    let _ = key_notice::post(storage);
    let storage = storage.clone();
    supervisor.spawn("keys", USUAL_LIMIT, move |pulse| {
        let (mut checked, mut last_failure) = (None, None);
        while pulse.sleep(RECHECK) {
            let versions = versions(&storage);
            if versions.is_some() && versions == checked {
                continue;
            }
            let failure = key_notice::repair(&storage).err().map(|error| error.to_string());
            if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
                tracing::warn!(error, "other users cannot be told which keys are accepted");
            }
            checked = versions.filter(|_| failure.is_none());
            last_failure = failure;
        }
    });
}

/// Of the keys and of the notice, unless either could change and keep its version.
fn versions(storage: &Storage) -> Option<[Option<Version>; 2]> {
    let settled = |store: &dyn Store, key| match store.version(key).ok()? {
        Some(version) => version.settled().map(Some),
        None => Some(None),
    };
    Some([
        settled(storage.state().ok()?, Keys::NAME)?,
        settled(&*storage.office, key_notice::FILE)?,
    ])
}
