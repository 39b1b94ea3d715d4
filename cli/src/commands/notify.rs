//! `lamplight notify`.

use anyhow::ensure;
use clap::Subcommand;
use lamplight_service::alerts::{Courier, new_message};
use lamplight_shared::wording::Severity;

use super::alerting::{Targets, webhook_secret};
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
        let (courier, message) = (Courier::new(None, webhook_secret()?)?, new_message(Vec::new()));
        let (mut screen, mut outcome) = (Screen::new(), Outcome::Fine);
        for target in targets {
            match courier.deliver(&target, &message, &std::thread::sleep) {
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
