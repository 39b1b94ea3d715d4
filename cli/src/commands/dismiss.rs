//! `lamplight dismiss`.

use clap::Args;
use lamplight_service::operations::{DismissAll, Operation};

use crate::options::Folders;
use crate::output::{self, Outcome, PLAIN, Screen};

/// Say that a desk's present trouble needs nobody
#[derive(Args)]
#[command(after_help = "\
The desk's next failure or missed deadline needs attention again. No token can dismiss, so run this
where the server's folders are, or use the page.

Example:
  lamplight dismiss backup")]
pub struct Dismiss {
    /// The desk's id
    desk: String,
}

impl Dismiss {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        folders.require_office()?;
        let dismissed = folders.execute(DismissAll::on(&self.desk, ()))?;
        if dismissed.is_empty() {
            output::notice("that desk needs no attention, so nothing was dismissed");
        }
        let mut screen = Screen::new();
        for trouble in dismissed {
            screen.line(PLAIN, &format!("Dismissed: {}", trouble.text));
        }
        screen.show()?;
        Ok(Outcome::Fine)
    }
}
