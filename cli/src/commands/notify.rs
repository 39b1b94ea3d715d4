//! `lamplight notify`.

use anyhow::ensure;
use clap::Subcommand;
use lamplight_rules::alerts::message::Message;
use lamplight_shared::wording::Severity;
use lamplight_store::clock;
use lamplight_store::state::access::new_secret;

use crate::alerts::Targets;
use crate::alerts::courier::Courier;
use crate::output::{self, Outcome, Screen};

/// Try out the targets that `serve` sends alerts to
#[derive(Subcommand)]
pub enum Notify {
    /// Send each target one test message, and say how it went
    Test(Targets),
}

impl Notify {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let Self::Test(targets) = self;
        let targets = targets.parse()?;
        ensure!(
            !targets.is_empty(),
            "there is no target; name one with --notify or LAMPLIGHT_NOTIFY"
        );
        let courier = Courier::new(None)?;
        let message =
            Message { id: format!("msg_{}", new_secret()), at: clock::now(), items: Vec::new() };
        let (mut screen, mut outcome) = (Screen::new(), Outcome::Fine);
        for target in targets {
            match courier.deliver(&target, &message) {
                Ok(()) => screen
                    .line(output::style(Severity::Calm), &format!("{}: delivered", target.name())),
                Err(failure) => {
                    outcome = Outcome::Failed;
                    screen.line(
                        output::style(Severity::Alarm),
                        &format!("{}: not delivered, because {}", target.name(), failure.cause),
                    );
                }
            }
        }
        screen.show().map(|()| outcome)
    }
}
