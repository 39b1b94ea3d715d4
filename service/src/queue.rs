//! Shares out the threads that may block. Writers of one thing wait in its queue, without a
//! thread, so a lock that someone holds costs one thread and holds up nobody else.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lamplight_shared::ErrorCode;
use tokio::sync::Semaphore;

use crate::{Error, Result, locked};

/// Together these stay under the runtime's 512 blocking threads, which leaves some for polls.
const READERS: usize = 128;
const WRITERS: usize = 256;
const LONGEST_QUEUE: usize = 1_000;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// An operation's name, and the id that it is for.
type Key = (&'static str, String);
/// Each writer in its queue has two references to it, and the map has one.
type Turn = Arc<Semaphore>;

pub(crate) struct Queue {
    readers: Arc<Semaphore>,
    writers: Arc<Semaphore>,
    turns: Mutex<HashMap<Key, Turn>>,
}

impl Default for Queue {
    fn default() -> Self {
        let [readers, writers] = [READERS, WRITERS].map(|most| Arc::new(Semaphore::new(most)));
        Self { readers, writers, turns: Mutex::default() }
    }
}

impl Queue {
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        run_with(&[&self.readers], work).await
    }

    /// Must be run to its end, which is when a queue that has emptied is forgotten.
    pub async fn write<T: Send + 'static>(
        &self,
        key: Key,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let new_turn = || Arc::new(Semaphore::new(1));
        let turn = {
            let mut turns = locked(&self.turns);
            let turn = turns.entry(key.clone()).or_insert_with(new_turn);
            (Arc::strong_count(turn) <= 2 * LONGEST_QUEUE).then(|| turn.clone()).ok_or_else(busy)?
        };
        let outcome = run_with(&[&turn, &self.writers], work).await;
        let mut turns = locked(&self.turns);
        drop(turn);
        if turns.get(&key).is_some_and(|turn| Arc::strong_count(turn) == 1) {
            turns.remove(&key);
        }
        outcome
    }
}

/// Takes a permit from each, in order. The thread keeps them even if nobody is left waiting for it.
async fn run_with<T: Send + 'static>(
    limits: &[&Arc<Semaphore>],
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let acquire = async {
        let mut permits = Vec::new();
        for limit in limits {
            permits.push(Arc::clone(limit).acquire_owned().await);
        }
        permits
    };
    let permits = tokio::time::timeout(LONGEST_WAIT, acquire).await.map_err(|_| busy())?;
    tokio::task::spawn_blocking(move || {
        let _permits = permits;
        work()
    })
    .await?
}

fn busy() -> Error {
    Error::new(
        ErrorCode::Busy,
        "Too many earlier requests are still waiting, for a lock or a disk; nothing was changed, so try again.",
    )
}
