//! Records desks' changes as snapshots arrive, on a thread of its own.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use lamplight_rules::history::{History, LONGEST_PAUSE};
use lamplight_rules::records::Records;
use lamplight_shared::Stamp;
use lamplight_shared::history::Strip;
use lamplight_store::clock;
use lamplight_store::state::StateFolder;
use lamplight_store::state::history::Journal;
use tokio::sync::watch;

use crate::live::Latest;
use crate::snapshot::Snapshot;

/// History is kept to the second, so a busy office need not be compared more often.
const REST: Duration = Duration::from_millis(500);
const SAVE_CHANGES: Duration = Duration::from_secs(5);
/// With no change. A killed server loses at most this much, as unknown.
const SAVE_ANYWAY: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Recorder {
    /// Set once the file has been read.
    memory: OnceLock<Mutex<Memory>>,
    /// Locked apart from the memory, so that no reader waits for the disk.
    journal: Mutex<Option<Journal>>,
}

#[derive(Default)]
struct Memory {
    history: History,
    unsaved: History,
    was_redated: bool,
    /// The latest look at the office, if it could be read.
    looked: Option<Stamp>,
}

impl Recorder {
    /// Returns at once. The thread ends when the snapshots do. `announce` is told why saving has
    /// begun to fail, and when it works again.
    pub fn start(
        state: StateFolder,
        mut passes: watch::Receiver<Latest>,
        announce: impl Fn(Option<String>) + Send + 'static,
    ) -> anyhow::Result<Arc<Self>> {
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let recorder = Arc::new(Self::default());
        let this = recorder.clone();
        std::thread::spawn(move || {
            let in_memory_only = |error: anyhow::Error| {
                format!("History is being kept in memory only, because {error:#}.")
            };
            if let Err(error) = this.load(&state) {
                announce(Some(in_memory_only(error)));
            }
            let mut compared = Weak::new();
            let mut saved: Option<Instant> = None;
            let mut fault = None;
            while runtime.block_on(passes.changed()).is_ok() {
                let latest = passes.borrow_and_update().clone();
                let has_changes = this.look(latest, &mut compared);
                let pause = if has_changes || fault.is_some() { SAVE_CHANGES } else { SAVE_ANYWAY };
                if saved.is_none_or(|saved| saved.elapsed() >= pause) {
                    let cause = this.save().err().map(in_memory_only);
                    if cause != fault {
                        fault = cause;
                        announce(fault.clone());
                    }
                    saved = Some(Instant::now());
                }
                std::thread::sleep(REST);
            }
        });
        Ok(recorder)
    }

    /// Blocks until the file has been read.
    pub fn strip(&self, id: &str) -> Strip {
        let (memory, now) = (self.memory(), clock::now());
        // The moment since the last look is no outage.
        let end = memory.looked.filter(|looked| (0..=LONGEST_PAUSE).contains(&(now - *looked)));
        memory.history.strip(id, end.unwrap_or(now))
    }

    /// Writes what is unsaved.
    pub fn save(&self) -> anyhow::Result<()> {
        let mut journal = locked(&self.journal);
        let (news, was_redated) = {
            let mut memory = self.memory();
            (std::mem::take(&mut memory.unsaved), std::mem::take(&mut memory.was_redated))
        };
        let Some(journal) = journal.as_mut() else { return Ok(()) };
        if was_redated {
            journal.outdate();
        }
        journal.save(&news, || self.memory().history.clone())
    }

    /// After a failure the file is left alone, and nothing is saved.
    fn load(&self, state: &StateFolder) -> anyhow::Result<()> {
        let mut memory = Memory::default();
        let opened = Journal::open(state).map(|(journal, history)| {
            *locked(&self.journal) = Some(journal);
            memory.history = history;
        });
        let _ = self.memory.set(Mutex::new(memory));
        opened
    }

    /// Takes in one pass, and says whether any change is unsaved.
    fn look(&self, latest: Latest, compared: &mut Weak<Snapshot>) -> bool {
        let (mut memory, now) = (self.memory(), clock::now());
        if latest.basis.records.faults.contains_key(Records::FOLDER) {
            memory.looked = None;
            return memory.unsaved.has_changes();
        }
        let after_a_break = memory.looked.is_none();
        if memory.history.follow_clock(now, after_a_break) {
            memory.unsaved = History::default();
            memory.was_redated = true;
        }
        let snapshot = Arc::downgrade(&latest.snapshot);
        let desks = (!snapshot.ptr_eq(compared)).then_some(&latest.snapshot.board.desks[..]);
        *compared = snapshot;
        let previous = memory.looked.replace(now);
        let news = memory.history.news(previous, now, desks);
        memory.unsaved.add(news.clone());
        memory.history.add(news);
        if desks.is_some() || previous.is_none_or(|then| now - then > LONGEST_PAUSE) {
            memory.history.trim(now);
        }
        memory.unsaved.has_changes() || memory.was_redated
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        locked(self.memory.wait())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
