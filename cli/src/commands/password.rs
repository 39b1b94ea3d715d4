//! `lamplight password`.

use std::io::{self, IsTerminal};

use anyhow::{Context, ensure};
use clap::Args;
use lamplight_service::operations::{Operation, SetPassword};
use lamplight_service::state::password;

use crate::options::Folders;
use crate::output::{self, Outcome};

/// Set the dashboard's password, and sign everyone out
#[derive(Args)]
#[command(after_help = "\
It asks twice in a terminal, and otherwise reads one line from standard input. A running server
follows at once. A server that starts with LAMPLIGHT_PASSWORD goes back to that one.")]
pub struct Password {
    /// Generate one and print it
    #[arg(long)]
    generate: bool,
}

impl Password {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        folders.require_known_state()?;
        let chosen = if self.generate { password::generate() } else { ask()? };
        folders.execute(SetPassword::with(chosen.clone()))?;
        if self.generate {
            output::plain(&(chosen + "\n"))?;
        }
        output::notice("the password is set, and everyone is signed out");
        Ok(Outcome::Fine)
    }
}

fn ask() -> anyhow::Result<String> {
    if !io::stdin().is_terminal() {
        let line = io::stdin().lines().next().transpose().context("the password cannot be read")?;
        return Ok(line.unwrap_or_default().trim_start_matches('\u{feff}').to_owned());
    }
    let chosen = rpassword::prompt_password("New password: ")?;
    ensure!(
        chosen == rpassword::prompt_password("Again: ")?,
        "the two differ, so nothing was changed"
    );
    Ok(chosen)
}
