//! A running monitor, whose tasks keep real time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use lamplight_service::{Monitor, Storage};
use lamplight_shared::{Board, Size};
use lamplight_store::{
    Change, Document, Lease, Prefix, ReadError, Store, Subscription, Transaction, Version,
    WriteError,
};

use crate::{Scratch, status};

/// A store whose next read panics, once it is armed.
struct Trap {
    store: Arc<dyn Store>,
    is_armed: AtomicBool,
}

impl Store for Trap {
    fn read(&self, key: &str, limit: Size) -> Result<Option<Document>, ReadError> {
        assert!(!self.is_armed.swap(false, Relaxed), "the trap has sprung");
        self.store.read(key, limit)
    }

    fn check(&self) -> Result<(), String> {
        self.store.check()
    }

    fn describe(&self, key: &str) -> String {
        self.store.describe(key)
    }

    fn version(&self, key: &str) -> Result<Option<Version>, ReadError> {
        self.store.version(key)
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.store.list(prefix)
    }

    fn lock(&self, key: &str) -> Result<Box<dyn Transaction + '_>, WriteError> {
        self.store.lock(key)
    }

    fn follow(
        &self,
        prefixes: &[Prefix],
        listener: Box<dyn Fn(Change) + Send>,
    ) -> Box<dyn Subscription> {
        self.store.follow(prefixes, listener)
    }

    fn lease(&self, name: &str) -> Result<Option<Box<dyn Lease>>, WriteError> {
        self.store.lease(name)
    }
}

fn await_board(monitor: &Monitor, is_awaited: impl Fn(&Board) -> bool) {
    for _ in 0..3_000 {
        if is_awaited(&monitor.live.snapshot().unwrap().board) {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("the awaited board never came");
}

#[test]
fn a_board_task_that_dies_is_a_fault_and_its_successor_misses_nothing() {
    let scratch = Scratch::new();
    scratch.write("gone.json", status("Here"));
    let trap = Arc::new(Trap { store: scratch.office_store(), is_armed: false.into() });
    let storage = Storage::new(trap.clone(), scratch.state_store());
    let monitor = Monitor::start(storage, Default::default()).unwrap();
    assert!(monitor.is_healthy());

    trap.is_armed.store(true, Relaxed);
    scratch.write("new.json", status("Just in"));
    std::fs::remove_file(scratch.office.join("gone.json")).unwrap();
    await_board(&monitor, |board| board.attention.iter().any(|item| item.subject == "task-board"));
    assert!(!monitor.is_healthy());
    await_board(&monitor, |board| board.desk("new").is_some() && board.desk("gone").is_none());
}
