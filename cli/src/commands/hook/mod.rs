//! `lamplight hook`.

mod fire;
mod install;
mod log;
mod project;

use clap::{Args, Subcommand};
use lamplight_rules::jobs::hooks::Runtime;
use lamplight_rules::time::cadence::Period;

use crate::backend::Remote;
use crate::options::Folders;
use crate::output::Outcome;

pub use self::fire::absorb_usage_error;

/// Report from an agent runtime's own events
#[derive(Subcommand)]
#[command(after_help = "\
A runtime calls `lamplight hook RUNTIME` with an event on standard input. That always exits 0, and
keeps its failures for `lamplight hook log`.

Examples:
  lamplight hook install claude
  lamplight hook install codex --user --dir ~/office
  lamplight hook log")]
pub enum Hook {
    /// Add the hook to a runtime's settings; safe to repeat
    Install(install::Install),
    /// Take the hook out of a runtime's settings
    Uninstall(install::Settings),
    /// Show why recent events were not reported
    Log,
    /// Report the Claude Code event on standard input
    Claude(Destination),
    /// Report the Codex CLI event on standard input
    Codex(Destination),
    /// Report the Gemini CLI event on standard input
    Gemini(Destination),
    /// Report the Cursor event on standard input
    Cursor(Destination),
}

#[derive(Args)]
pub struct Destination {
    /// The desk to report to [default: the project folder's name]
    #[arg(long, env = "LAMPLIGHT_DESK", value_name = "ID")]
    desk: Option<String>,
    /// How long the agent may be kept waiting for a lock or a server, such as 3s [default: 0.8s]
    #[arg(long, value_name = "TIME")]
    wait: Option<Period>,
    #[command(flatten)]
    remote: Remote,
}

impl Destination {
    /// An empty one is what an unset shell variable leaves.
    fn desk(&self) -> Option<&str> {
        self.desk.as_deref().filter(|desk| !desk.trim().is_empty())
    }

    fn wait(&self) -> Option<Period> {
        self.wait.filter(|wait| wait.seconds() > 0)
    }
}

impl Hook {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        match self {
            Self::Install(command) => command.run(folders)?,
            Self::Uninstall(settings) => settings.uninstall()?,
            Self::Log => log::show(&folders.storage())?,
            Self::Claude(destination) => fire::run(Runtime::Claude, destination, folders),
            Self::Codex(destination) => fire::run(Runtime::Codex, destination, folders),
            Self::Gemini(destination) => fire::run(Runtime::Gemini, destination, folders),
            Self::Cursor(destination) => fire::run(Runtime::Cursor, destination, folders),
        }
        Ok(Outcome::Fine)
    }
}
