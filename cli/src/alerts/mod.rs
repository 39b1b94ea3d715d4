//! The server's alerts: watching the board, remembering what is owed, and delivering it.

pub mod courier;
mod heartbeat;
mod outbox;

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lamplight_api::Server;
use lamplight_rules::alerts::Rules;
use lamplight_rules::alerts::wire::Target;
use lamplight_rules::records::Records;
use lamplight_rules::time::cadence::Period;
use lamplight_shared::{Attention, AttentionKind, Board};
use lamplight_store::clock;
use lamplight_store::state::StateFolder;

use self::courier::Courier;
use self::outbox::Outbox;
use crate::client;

const GLANCE: Duration = Duration::from_secs(1);

/// Addresses are taken as plain text and parsed later, because a usage error would print them.
#[derive(Args)]
pub struct Targets {
    /// Send alerts to KIND+URL, where KIND is ntfy, slack, discord, telegram or webhook; may be repeated
    #[arg(long, env = "LAMPLIGHT_NOTIFY", hide_env_values = true, value_name = "KIND+URL")]
    notify: Vec<String>,
}

impl Targets {
    pub fn parse(&self) -> anyhow::Result<Vec<Target>> {
        let words = self.notify.iter().flat_map(|list| Target::split(list));
        let parsed = words.enumerate().map(|(index, word)| {
            word.parse()
                .map_err(|remedy| anyhow!("alert target {} is not usable; {remedy}", index + 1))
        });
        let mut targets = parsed.collect::<anyhow::Result<Vec<Target>>>()?;
        targets.sort_by_key(Target::name);
        targets.dedup_by_key(|target| target.name());
        Ok(targets)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Alerts")]
pub struct Alerting {
    #[command(flatten)]
    targets: Targets,
    /// Tell nobody of what clears within this time
    #[arg(long, env = "LAMPLIGHT_HOLD", default_value = "2m", value_name = "TIME")]
    hold: Period,
    /// Remind this often while something still needs attention
    #[arg(long, env = "LAMPLIGHT_REMIND", value_name = "TIME")]
    remind: Option<Period>,
    /// Alert only for these kinds, separated by commas [default: all]
    #[arg(long, env = "LAMPLIGHT_NOTIFY_KINDS", value_delimiter = ',', value_name = "KIND", value_parser = kind())]
    notify_kinds: Vec<AttentionKind>,
    /// Request this address regularly while the server is healthy, so that its death is noticed
    #[arg(long, env = "LAMPLIGHT_HEARTBEAT_URL", hide_env_values = true, value_name = "URL")]
    heartbeat_url: Option<String>,
    /// How often to do that
    #[arg(long, env = "LAMPLIGHT_HEARTBEAT_EVERY", default_value = "1m", value_name = "TIME")]
    heartbeat_every: Period,
}

impl Alerting {
    /// Checks the settings and what is stored, and returns what starts the threads.
    pub fn prepare(
        &self,
        state: &StateFolder,
        link: Option<String>,
    ) -> anyhow::Result<impl FnOnce(&Server) + use<>> {
        let targets = self.targets.parse()?;
        let courier = Courier::new(link)?;
        let outbox =
            (!targets.is_empty()).then(|| Outbox::open(state.clone(), &targets)).transpose()?;
        let heartbeat_url = self.heartbeat_url.clone();
        if heartbeat_url
            .as_deref()
            .is_some_and(|url| client::url(url.split('?').next().unwrap_or_default()).is_err())
        {
            return Err(anyhow!(
                "--heartbeat-url is not usable; write an address that begins with https:// or http://"
            ));
        }
        let pause = self.heartbeat_every.std().max(GLANCE);
        let remind = self.remind.map(Period::seconds).filter(|seconds| *seconds > 0);
        let open_faults = outbox.as_ref().map(Outbox::open_faults).unwrap_or_default();
        let is_unwatched = |subject: &&String| match subject.as_str() {
            heartbeat::SUBJECT => heartbeat_url.is_none(),
            name => Target::is_a_name(name) && targets.iter().all(|target| target.name() != name),
        };
        let rules = Rules {
            hold: self.hold.seconds(),
            remind,
            kinds: self.notify_kinds.clone(),
            unwatched: open_faults.keys().filter(is_unwatched).cloned().collect(),
        };
        Ok(move |server: &Server| {
            if let Some(url) = heartbeat_url {
                let (server, courier) = (server.clone(), courier.clone());
                let fault = open_faults.get(heartbeat::SUBJECT).cloned();
                std::thread::spawn(move || heartbeat::keep(&server, &courier, &url, pause, fault));
            }
            let Some(outbox) = outbox.map(Arc::new) else { return };
            for target in targets {
                let (server, courier, outbox) = (server.clone(), courier.clone(), outbox.clone());
                let fault = open_faults.get(&target.name()).cloned();
                std::thread::spawn(move || outbox.deliver_to(&target, &courier, &server, fault));
            }
            let server = server.clone();
            std::thread::spawn(move || watch(&server, &outbox, &rules));
        })
    }
}

fn watch(server: &Server, outbox: &Outbox, rules: &Rules) {
    loop {
        let now = clock::now();
        if server.with_board(|board, records| outbox.look(board, records, rules, now)).is_none() {
            // The reading loop has hung, so it cannot say so itself.
            let text = "The server has stopped being able to read the office folder; check its disk or mount.".to_owned();
            let mut records = Records::default();
            records.set_fault(Records::FOLDER, Some(text.clone()), now);
            let fault = Attention::new(AttentionKind::Fault, Records::FOLDER, now, text);
            outbox.look(
                &Board { attention: vec![fault], ..Board::default() },
                &records,
                rules,
                now,
            );
        }
        std::thread::sleep(GLANCE);
    }
}

fn kind() -> impl TypedValueParser<Value = AttentionKind> {
    let named = |word: String| {
        AttentionKind::ALL.into_iter().find(|kind| kind.word() == word).ok_or("not a kind")
    };
    PossibleValuesParser::new(AttentionKind::ALL.map(AttentionKind::word)).try_map(named)
}
