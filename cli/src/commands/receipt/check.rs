//! `lamplight receipt check`.

use std::time::Duration;

use clap::Args;
use lamplight_rules::receipts::verdict::{CycleVerdict, Question};
use lamplight_rules::time::cadence::Period;
use lamplight_service::operations::{GetVerdict, Operation};
use lamplight_service::state::StateFile;
use lamplight_service::state::keys::Keys;
use lamplight_shared::ErrorCode;
use lamplight_shared::Stamp;
use lamplight_shared::receipts::Verdict;
use lamplight_shared::time::MINUTE;
use lamplight_store::clock;

use crate::backend::Backend;
use crate::options::{self, Folders, When};
use crate::output::{self, Outcome, Screen};

const WAITING_PAUSE: Duration = Duration::from_secs(1);

/// Ask, as the consumer, whether the queue is the whole truth about this cycle
#[derive(Args)]
#[command(after_help = "\
This cycle is what an option says, else the time since the producer's `schedule` last fired.

Exit codes: 0 work or quiet, 1 the producer failed, 3 unestablished.")]
pub struct Check {
    #[arg(value_parser = options::id)]
    producer: String,
    /// How many items you have seen this cycle, waiting or already taken
    #[arg(long, value_name = "N")]
    queued: u64,
    /// The cycle is the receipts with this run id
    #[arg(long, value_name = "ID", group = "cycle")]
    run_id: Option<String>,
    /// The cycle began at this time
    #[arg(long, value_name = "TIME", group = "cycle", value_parser = options::instant)]
    since: Option<Stamp>,
    /// The cycle began this long ago
    #[arg(long, value_name = "TIME", group = "cycle")]
    within: Option<Period>,
    /// If no receipt has come, wait out the grace for it
    #[arg(long, conflicts_with = "at")]
    wait: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    when: When,
}

impl Check {
    pub fn run(
        self,
        backend: impl Fn() -> anyhow::Result<Backend>,
        folders: &Folders,
    ) -> anyhow::Result<Outcome> {
        let question = Question {
            queued: self.queued,
            run_id: self.run_id,
            since: self.since,
            within: self.within,
            at: self.when.at,
            trusted: None,
        };
        let verdict = || {
            let (backend, mut question) = (backend()?, question.clone());
            if !backend.is_local() {
                // A key that this host knows must hold, whatever a server knows.
                let keys = Keys::load(folders.storage().state()?)?.insisted_on(&self.producer);
                question.trusted = (!keys.is_empty())
                    .then(|| keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(","));
            }
            Ok(backend.execute(GetVerdict::on(&self.producer, question))?)
        };
        // Exit 1 means that the producer failed, so no trouble of our own may end in it.
        let ask = || match verdict() {
            Err(error) if output::code_of(&error) != Some(ErrorCode::NoCycle) => {
                let grace_left =
                    (output::code_of(&error) == Some(ErrorCode::Unavailable)).then_some(MINUTE);
                Ok(CycleVerdict {
                    sentence: format!("{error:#}"),
                    grace_left,
                    ..CycleVerdict::default()
                })
            }
            answer => answer,
        };
        let mut answer = ask()?;
        let until = clock::now() + answer.grace_left.filter(|_| self.wait).unwrap_or(0);
        while answer.verdict == Verdict::Unestablished
            && answer.receipts.is_empty()
            && clock::now() < until
        {
            std::thread::sleep(WAITING_PAUSE);
            answer = ask()?;
        }
        let mut screen = Screen::new();
        screen.line(
            output::style(answer.verdict.severity()),
            &format!("{}: {}", answer.verdict.word(), answer.sentence),
        );
        if let Err(error) = if self.json { output::json(&answer) } else { screen.show() } {
            output::notice(&error.to_string());
        }
        Ok(match answer.verdict {
            Verdict::Work | Verdict::Quiet => Outcome::Fine,
            Verdict::Failed => Outcome::Failed,
            Verdict::Unestablished => Outcome::Unestablished,
        })
    }
}
