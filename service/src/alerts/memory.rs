//! What was told and what is still owed. Both are stored before anything is sent, as far as the store
//! allows, so delivery is at least once across restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use lamplight_rules::alerts::message::Message;
use lamplight_rules::alerts::outbox::Outbox;
use lamplight_rules::alerts::{Alerts, Rules};
use lamplight_rules::records::Records;
use lamplight_shared::{Board, Size, Stamp};
use lamplight_store::Store;
use serde::{Deserialize, Serialize};

use super::new_message;
use crate::state::StateFile;
use crate::tasks::Saver;
use crate::{Result, locked};

pub(super) struct Memory {
    state: Arc<dyn Store>,
    targets: BTreeSet<String>,
    stored: Mutex<Stored>,
    has_grown: Condvar,
    pub saver: Arc<Saver>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    alerts: Alerts,
    owed: Outbox,
}

impl StateFile for Stored {
    const NAME: &'static str = "alerts.json";
    const VERSION: u32 = 1;
    /// Well above what the outbox's own bounds come to.
    const LIMIT: Size = Size(256 << 20);
}

impl Memory {
    pub fn open(state: Arc<dyn Store>, targets: BTreeSet<String>) -> Result<Self> {
        let mut stored =
            if targets.is_empty() { Stored::default() } else { Stored::load(&*state)? };
        stored.owed.readdress(&targets);
        let (has_grown, saver) = Default::default();
        Ok(Self { state, targets, stored: Mutex::new(stored), has_grown, saver })
    }

    /// The text of each fault that was told and has not ended, by subject.
    pub fn open_faults(&self) -> BTreeMap<String, String> {
        let stored = locked(&self.stored);
        stored
            .alerts
            .open_faults()
            .map(|fault| (fault.subject.clone(), fault.text.clone()))
            .collect()
    }

    pub fn add_outage(&self, from: Stamp, until: Stamp) {
        if locked(&self.stored).alerts.outages.add(from, until) {
            self.saver.request();
        }
    }

    /// Puts whatever news is due in the outbox.
    pub fn check(&self, board: &Board, records: &Records, rules: &Rules, now: Stamp) {
        let Stored { alerts, owed } = &mut *locked(&self.stored);
        let items = alerts.check(board, records, rules, now);
        if !items.is_empty() {
            let outage = alerts.outages.behind(&items, board, records, now);
            owed.push(Message { outage, ..new_message(items) }, &self.targets);
            self.has_grown.notify_all();
        }
        if std::mem::take(&mut alerts.has_changed) {
            self.saver.request();
        }
    }

    /// The oldest message that the target is owed, if there is one within this time.
    pub fn next_for(&self, target: &str, longest: Duration) -> Option<Message> {
        let is_idle = |stored: &mut Stored| stored.owed.next_for(target).is_none();
        let waited = self.has_grown.wait_timeout_while(locked(&self.stored), longest, is_idle);
        waited.unwrap_or_else(PoisonError::into_inner).0.owed.next_for(target).cloned()
    }

    pub fn mark_delivered(&self, message: &Message, target: &str) {
        locked(&self.stored).owed.mark_delivered(&message.id, target);
        self.saver.request();
    }

    pub fn save(&self) -> Result<()> {
        let stored = locked(&self.stored).clone();
        stored.save(&*self.state)
    }
}
