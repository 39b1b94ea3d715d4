//! `lamplight resend`, which `wrap` and the witness leave behind when a server is away.

use clap::Args;

use crate::backend::Remote;
use crate::delivery::{Delivery, ThroughGit};
use crate::options::Folders;
use crate::output::{self, Outcome};

#[derive(Args)]
pub struct Resend {
    #[command(flatten)]
    remote: Remote,
}

impl Resend {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        Delivery::new(folders, &self.remote, ThroughGit::default(), output::notice)?
            .resend_when_it_is_back();
        Ok(Outcome::Fine)
    }
}
