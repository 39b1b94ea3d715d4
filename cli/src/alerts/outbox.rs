//! What was told and what is still owed. Both are stored before anything is sent, so delivery is
//! at least once across restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lamplight_api::Server;
use lamplight_rules::alerts::message::Message;
use lamplight_rules::alerts::wire::Target;
use lamplight_rules::alerts::{Alerts, Rules};
use lamplight_rules::records::Records;
use lamplight_shared::{Board, Stamp};
use lamplight_store::state::access::new_secret;
use lamplight_store::state::{StateFile, StateFolder};
use serde::{Deserialize, Serialize};

use super::courier::{Courier, PACE};

/// Past this, the oldest are dropped; by then the failing target has long been on the board.
const MOST_OWED: usize = 500;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
const FAILURES_THAT_COUNT: u32 = 4;

pub(super) struct Outbox {
    state: StateFolder,
    targets: BTreeSet<String>,
    memory: Mutex<Memory>,
    has_grown: Condvar,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    alerts: Alerts,
    /// Oldest first.
    owed: Vec<Owed>,
    #[serde(skip)]
    is_unsaved: bool,
}

impl StateFile for Memory {
    const NAME: &'static str = "alerts.json";
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
struct Owed {
    message: Message,
    /// Targets' names, never their addresses.
    to: BTreeSet<String>,
    delivered: BTreeSet<String>,
}

impl Outbox {
    pub fn open(state: StateFolder, targets: &[Target]) -> anyhow::Result<Self> {
        let targets: BTreeSet<_> = targets.iter().map(Target::name).collect();
        let mut memory: Memory = state.load()?;
        // A target that has been replaced leaves its debts to those that have not had the message.
        for owed in &mut memory.owed {
            owed.to = &targets - &owed.delivered;
        }
        memory.owed.retain(|owed| !owed.to.is_empty());
        Ok(Self { state, targets, memory: Mutex::new(memory), has_grown: Condvar::new() })
    }

    /// The text of each fault that was told and has not ended, by subject.
    pub fn open_faults(&self) -> BTreeMap<String, String> {
        let memory = self.memory();
        memory
            .alerts
            .open_faults()
            .map(|fault| (fault.subject.clone(), fault.text.clone()))
            .collect()
    }

    pub fn look(&self, board: &Board, records: &Records, rules: &Rules, now: Stamp) {
        let mut memory = self.memory();
        let items = memory.alerts.look(board, records, rules, now);
        if !items.is_empty() {
            memory.owed.push(Owed {
                message: Message { id: format!("msg_{}", new_secret()), at: now, items },
                to: self.targets.clone(),
                delivered: BTreeSet::new(),
            });
            let surplus = memory.owed.len().saturating_sub(MOST_OWED);
            memory.owed.drain(..surplus);
            self.store(&mut memory);
            self.has_grown.notify_all();
        } else if memory.is_unsaved {
            self.store(&mut memory);
        }
    }

    /// Delivers in order, for as long as the process lives. A `fault` that was told before a restart
    /// stands until a message gets through.
    pub fn deliver_to(
        &self,
        target: &Target,
        courier: &Courier,
        server: &Server,
        fault: Option<String>,
    ) {
        let name = target.name();
        let next = |memory: &Memory| {
            memory.owed.iter().find(|owed| owed.to.contains(&name)).map(|owed| owed.message.clone())
        };
        let fault = fault.filter(|_| next(&self.memory()).is_some());
        let mut failures = if fault.is_some() { FAILURES_THAT_COUNT } else { 0 };
        server.set_fault(&name, fault);
        loop {
            let waited = self.has_grown.wait_while(self.memory(), |memory| next(memory).is_none());
            let Some(message) = next(&waited.unwrap_or_else(PoisonError::into_inner)) else {
                continue;
            };
            let (pause, fault) = match courier.deliver(target, &message) {
                Ok(()) => {
                    tracing::info!(
                        to = name,
                        id = message.id,
                        title = message.title(),
                        "alert delivered"
                    );
                    self.settle(&message, &name);
                    failures = 0;
                    (PACE, None)
                }
                Err(failure) => {
                    tracing::warn!(
                        to = name,
                        id = message.id,
                        cause = failure.cause,
                        "alert not delivered"
                    );
                    let back_off = (PACE * (1 << failures.min(16)))
                        .min(LONGEST_BACK_OFF)
                        .mul_f64(1.0 + fastrand::f64() / 4.0);
                    failures += 1;
                    let keeps_failing =
                        failures >= FAILURES_THAT_COUNT || failure.wait > LONGEST_BACK_OFF;
                    let fault = format!(
                        "Alerts are not reaching {name} ({}); check its address with `lamplight notify test`.",
                        failure.cause
                    );
                    (back_off.max(failure.wait), keeps_failing.then_some(fault))
                }
            };
            server.set_fault(&name, fault);
            std::thread::sleep(pause);
        }
    }

    fn settle(&self, message: &Message, name: &str) {
        let mut memory = self.memory();
        memory
            .owed
            .iter_mut()
            .filter(|owed| owed.message.id == message.id)
            .for_each(|owed| owed.delivered.extend(owed.to.take(name)));
        memory.owed.retain(|owed| !owed.to.is_empty());
        self.store(&mut memory);
    }

    /// A full disk is no reason to stay silent. Each look tries again, and at worst a restart
    /// before then repeats a message.
    fn store(&self, memory: &mut Memory) {
        let stored = self.state.update(|stored: &mut Memory| {
            stored.clone_from(memory);
            Ok(())
        });
        let was_unsaved = std::mem::replace(&mut memory.is_unsaved, stored.is_err());
        if let (Err(error), false) = (stored, was_unsaved) {
            tracing::error!(error = format!("{error:#}"), "the alerts' memory could not be stored");
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
