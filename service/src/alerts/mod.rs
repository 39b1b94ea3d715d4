//! The server's alerts: checking the board, remembering what is owed, and delivering it.

pub mod channels;
mod courier;
mod delivery;
mod heartbeat;
mod memory;
mod target;

use std::sync::Arc;
use std::time::Duration;

use lamplight_rules::alerts::Rules;
use lamplight_rules::alerts::message::{Item, Message};
use lamplight_rules::records::Records;
use lamplight_shared::{Attention, AttentionKind, Board, Stamp};
use lamplight_store::clock;

pub use self::courier::{Courier, Failure};
pub use self::heartbeat::Heartbeat;
use self::memory::Memory;
pub use self::target::Target;
use crate::reader::REPOSITORY;
use crate::state::access::new_secret;
use crate::tasks::{Inbox, Supervisor, USUAL_LIMIT};
use crate::{Result, Storage};

const CHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Settings {
    pub targets: Vec<Target>,
    pub rules: Rules,
    pub heartbeat: Option<Heartbeat>,
    /// The dashboard's address, if that is known.
    pub link: Option<String>,
    pub secret: Option<channels::Secret>,
}

pub(crate) struct Alerter {
    targets: Vec<Target>,
    rules: Rules,
    heartbeat: Option<Heartbeat>,
    courier: Courier,
    memory: Memory,
    inbox: Arc<Inbox>,
}

/// The current board and what it was judged from. It fails if the board is frozen.
type Current = Result<(Arc<Board>, Arc<Records>)>;

/// With no items, it is a test.
pub fn new_message(items: Vec<Item>) -> Message {
    Message { id: format!("msg_{}", new_secret()), at: clock::now(), items, outage: None }
}

impl Alerter {
    /// Reads what is stored, and puts the faults that a restart has not mended back on the board.
    pub fn open(storage: &Storage, settings: Settings, inbox: Arc<Inbox>) -> Result<Arc<Self>> {
        let Settings { targets, mut rules, heartbeat, link, secret } = settings;
        let names = || targets.iter().map(Target::name);
        let memory = Memory::open(storage.shared_state()?, names().collect())?;
        for (subject, text) in memory.open_faults() {
            let (is_watched, still_stands) = match subject.as_str() {
                heartbeat::SUBJECT => (heartbeat.is_some(), true),
                REPOSITORY => (storage.repository.is_some(), false),
                name if Target::is_a_name(name) => (
                    names().any(|known| known == name),
                    memory.next_for(name, Duration::ZERO).is_some(),
                ),
                _ => (true, false),
            };
            if !is_watched {
                rules.unwatched.push(subject);
            } else if still_stands {
                inbox.set_fault(&subject, Some(text));
            }
        }
        let courier = Courier::new(link, secret)?;
        Ok(Arc::new(Self { targets, rules, heartbeat, courier, memory, inbox }))
    }

    /// `last_watched` says when an earlier server last saw the office.
    pub fn start(
        self: &Arc<Self>,
        supervisor: &Supervisor,
        current: impl Fn() -> Current + Clone + Send + Sync + 'static,
        last_watched: impl Fn() -> Option<Stamp> + Send + Sync + 'static,
    ) {
        if let Some(heartbeat) = self.heartbeat.clone() {
            let (alerter, current) = (self.clone(), current.clone());
            supervisor.spawn(heartbeat::SUBJECT, USUAL_LIMIT, move |pulse| {
                let is_well =
                    || alerter.inbox.is_server_well() && alerter.can_tell_anyone(current());
                heartbeat.run(pulse, &alerter.courier, &alerter.inbox, is_well);
            });
        }
        if self.targets.is_empty() {
            return;
        }
        let saving = self.clone();
        self.memory.saver.start(supervisor, "alerts", move || saving.memory.save(), |_| ());
        for target in self.targets.clone() {
            let alerter = self.clone();
            supervisor.spawn(&target.name(), USUAL_LIMIT, move |pulse| {
                delivery::run(pulse, &target, &alerter.courier, &alerter.memory, &alerter.inbox);
            });
        }
        let (alerter, started) = (self.clone(), clock::now());
        supervisor.spawn("alerts", USUAL_LIMIT, move |pulse| {
            alerter.memory.add_outage(last_watched().unwrap_or(started), started);
            while pulse.beat() {
                alerter.check(current());
                pulse.sleep(CHECK_EVERY);
            }
        });
    }

    /// Waits briefly for what is unsaved, and says whether it is stored.
    pub fn flush(&self) -> bool {
        self.memory.saver.flush()
    }

    fn check(&self, current: Current) {
        let now = clock::now();
        let (board, records) = current.unwrap_or_else(|frozen| {
            // The board's task has hung, so it cannot say so itself.
            let mut records = Records::default();
            records.set_fault(Records::FOLDER, Some(frozen.to_string()), now);
            let fault =
                Attention::new(AttentionKind::Fault, Records::FOLDER, now, frozen.to_string());
            (Arc::new(Board { attention: vec![fault], ..Board::default() }), Arc::new(records))
        });
        self.memory.check(&board, &records, &self.rules, now);
    }

    /// Whether trouble in the office would be seen, and would reach at least one target.
    fn can_tell_anyone(&self, current: Current) -> bool {
        let can_see =
            current.is_ok_and(|(_, records)| !records.faults.contains_key(Records::FOLDER));
        let is_reached = |target: &Target| !self.inbox.has_fault(&target.name());
        can_see && (self.targets.is_empty() || self.targets.iter().any(is_reached))
    }
}
