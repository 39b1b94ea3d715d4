//! `lamplight receipt sign`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use lamplight_rules::receipts::receipt::{Ending, Receipt};
use lamplight_service::operations::{FileReceipt, Operation};
use lamplight_service::state::StateFile;
use lamplight_service::state::keys::Keys;
use lamplight_store::clock;

use crate::backend::Backend;
use crate::options::{self, Folders};
use crate::output::{PLAIN, Screen};

/// File a receipt, as the last thing that a producer does, and print its path
#[derive(Args)]
#[command(after_help = "\
It must add up: examined = accepted + rejected.

Examples:
  lamplight receipt sign triage --examined 40 --produced 5 --rejected \"already handled=35\"
  lamplight receipt sign triage --examined 0 --produced 0 --reason \"public holiday\"
  lamplight receipt sign triage --failed --reason \"The inbox answered 503\"")]
pub struct Sign {
    #[arg(value_parser = options::id)]
    producer: String,
    /// How many candidates it looked at
    #[arg(long, value_name = "N", required_unless_present = "failed")]
    examined: Option<u64>,
    /// How many items it put in the queue
    #[arg(long, value_name = "N", required_unless_present = "failed")]
    produced: Option<u64>,
    /// How many candidates became those items [default: as many as were produced]
    #[arg(long, value_name = "N")]
    accepted: Option<u64>,
    /// Candidates turned down on one ground; may be repeated
    #[arg(long, value_name = "GROUND=N", value_parser = ground)]
    rejected: Vec<(String, u64)>,
    /// Why nothing was examined, or why it failed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = options::words)]
    reason: Option<String>,
    /// Names this cycle, for `check --run-id`
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The file or folder that it examined, or - for standard input; its SHA-256 is recorded
    #[arg(long, value_name = "PATH")]
    scanned: Option<PathBuf>,
    /// It failed; its counts may be partial
    #[arg(long)]
    failed: bool,
}

impl Sign {
    pub fn run(self, backend: &Backend, folders: &Folders) -> anyhow::Result<()> {
        let mut rejected = BTreeMap::<_, u64>::new();
        for (ground, count) in self.rejected {
            let sum = rejected.entry(ground).or_default();
            *sum = sum.saturating_add(count);
        }
        let mut receipt = Receipt {
            scanned: self.scanned.as_deref().map(super::scanned::digest).transpose()?,
            at: clock::now(),
            producer: self.producer,
            run_id: self.run_id,
            outcome: if self.failed { Ending::Failed } else { Ending::Ok },
            examined: self.examined.unwrap_or(0),
            accepted: self.accepted,
            produced: self.produced.unwrap_or(0),
            rejected,
            reason: self.reason,
            signature: None,
        };
        if !backend.is_local() {
            // A key that is here signs here, and so never has to reach the server.
            Keys::load(folders.storage().state()?)?
                .secret(&receipt.producer)
                .inspect(|key| receipt.sign(key));
        }
        let mut screen = Screen::new();
        screen.line(PLAIN, &backend.execute(FileReceipt::on(&receipt.producer.clone(), receipt))?);
        screen.show()
    }
}

fn ground(text: &str) -> Result<(String, u64), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, count)| Some((name.trim().to_owned(), count.trim().parse().ok()?)));
    parsed
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write a ground and a count, such as \"out of scope=9\"")
}
