//! The access file in memory, so that a poll touches no disk, yet a change needs no restart.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, Weak};
use std::time::Duration;

use lamplight_store::folder::{Folder, Version};
use lamplight_store::state::access::{self, Access};
use lamplight_store::state::{StateFile, StateFolder};

/// For a state folder that sends no events.
const RECHECK: Duration = Duration::from_secs(2);

pub(super) struct Keyring {
    state: StateFolder,
    access: RwLock<Access>,
    /// The version that `access` came from. Held while loading, so that loads land in order.
    loaded: Mutex<Option<Version>>,
    watcher: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Keyring {
    pub fn open(state: StateFolder) -> anyhow::Result<Arc<Self>> {
        let access = RwLock::new(state.load()?);
        let keyring =
            Arc::new(Self { state, access, loaded: Mutex::default(), watcher: OnceLock::new() });
        let refresh = |keyring: &Weak<Self>| keyring.upgrade().map(|keyring| keyring.refresh());
        let (watched, timed) = (Arc::downgrade(&keyring), Arc::downgrade(&keyring));
        match access::watch(&keyring.state, move || _ = refresh(&watched)) {
            Ok(watcher) => _ = keyring.watcher.set(Box::new(watcher)),
            Err(error) => tracing::warn!(
                error = format!("{error:#}"),
                "a revoked token may work for two more seconds"
            ),
        }
        std::thread::spawn(move || {
            while refresh(&timed).is_some() {
                std::thread::sleep(RECHECK);
            }
        });
        Ok(keyring)
    }

    /// A miss checks the file, so that a token works from the moment it is made.
    pub fn find<T>(&self, look: impl Fn(&Access) -> Option<T>) -> Option<T> {
        let look = || look(&self.access.read().unwrap_or_else(PoisonError::into_inner));
        look().or_else(|| {
            self.refresh();
            look()
        })
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Access) -> T) -> anyhow::Result<T> {
        let outcome = self.state.update(|access| Ok(change(access)))?;
        self.refresh();
        Ok(outcome)
    }

    /// A file that cannot be read admits nobody.
    fn refresh(&self) {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let version =
            Folder::open(self.state.path()).ok().and_then(|folder| folder.version(Access::NAME));
        if std::mem::replace(&mut *loaded, version) != version {
            let access = self.state.load().unwrap_or_else(|error| {
                tracing::error!(error = format!("{error:#}"), "nobody can be admitted");
                Access::default()
            });
            *self.access.write().unwrap_or_else(PoisonError::into_inner) = access;
        }
    }
}
