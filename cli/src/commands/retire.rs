//! `lamplight retire`.

use clap::Args;
use lamplight_rules::config::FILE_NAME;
use lamplight_service::operations::{Operation, RetireDesk};
use lamplight_shared::wording::count;

use crate::options::Folders;
use crate::output::{Outcome, PLAIN, Screen};

/// Take a desk off the board for good, and alert nobody
#[derive(Args)]
#[command(after_help = "\
Its files move to retired/ in the office, its seat and settings leave lamplight.toml, and its tokens
are revoked. Stop the bot first: a desk that reports again is back.

Example:
  lamplight retire old-crawler")]
pub struct Retire {
    /// The desk's id
    desk: String,
}

impl Retire {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        folders.require_office()?;
        let retired = folders.execute(RetireDesk::on(&self.desk, ()))?;
        let mut screen = Screen::new();
        screen.line(PLAIN, &format!("Retired {}.", self.desk));
        if let Some(archive) = retired.archive {
            let archive = folders.dir.join(archive);
            screen.line(PLAIN, &format!("Its files are in {}.", archive.display()));
        }
        if retired.config_changed {
            screen.line(PLAIN, &format!("It was taken out of {FILE_NAME}."));
        }
        if retired.tokens_revoked > 0 {
            screen.line(PLAIN, &format!("Revoked {}.", count(retired.tokens_revoked, "token")));
        }
        screen.show()?;
        Ok(Outcome::Fine)
    }
}
