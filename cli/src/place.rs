//! The one place where a command chooses between the folder and a server.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use lamplight_shared::runs::change::{Change, Outcome};
use lamplight_shared::runs::diagnosis::Asked;
use lamplight_shared::runs::log::Entry;
use lamplight_shared::runs::plan::Plan;
use lamplight_shared::runs::recovery::shell_word;
use lamplight_shared::runs::{Diagnosis, RunEntry};
use lamplight_shared::{Board, Stamp, judge};
use lamplight_store::clock;
use lamplight_store::office::{self, Reader, runs};
use ureq::http::{Method, Uri};

use crate::client::{self, Client, encoded};
use crate::options::Folders;

#[derive(Args)]
pub struct Remote {
    /// Use this server in place of the folder, with the token in LAMPLIGHT_TOKEN
    #[arg(long, global = true, env = "LAMPLIGHT_SERVER", value_name = "URL", value_parser = client::url)]
    server: Option<Uri>,
}

pub enum Place {
    Folder(PathBuf),
    Server(Client),
}

impl Place {
    pub fn new(folders: &Folders, remote: &Remote) -> anyhow::Result<Self> {
        Ok(match &remote.server {
            Some(server) => Self::Server(Client::new(server)?),
            None => Self::Folder(folders.dir.clone()),
        })
    }

    pub fn board(&self, at: Option<Stamp>) -> anyhow::Result<Board> {
        let now = at.unwrap_or_else(clock::now);
        match self {
            Self::Folder(dir) => Ok(judge::board(Reader::open(dir, now)?.records(), now).board),
            Self::Server(client) => {
                ensure!(
                    at.is_none(),
                    "a server judges its board only now; leave out --at, or read the folder"
                );
                client.get("api/board")
            }
        }
    }

    pub fn runs(&self, at: Option<Stamp>) -> anyhow::Result<Vec<RunEntry>> {
        match self {
            Self::Folder(dir) => {
                let now = at.unwrap_or_else(clock::now);
                office::open(dir)?.list(runs::RUNS)?;
                Ok(judge::all_runs(Reader::open(dir, now)?.records(), now))
            }
            Self::Server(client) => client.get(&format!("api/runs?{}", field("at", at))),
        }
    }

    pub fn create_run(&self, id: &str, plan: &Plan) -> anyhow::Result<()> {
        match self {
            Self::Folder(dir) => runs::create(dir, id, plan),
            Self::Server(client) => client.send(Method::PUT, &run_path(id), plan),
        }
    }

    pub fn change_run(&self, id: &str, change: &Change) -> anyhow::Result<Outcome> {
        match self {
            Self::Folder(dir) => runs::change(dir, id, change),
            Self::Server(client) => client.send(Method::POST, &run_path(id), change),
        }
    }

    pub fn diagnose(
        &self,
        id: &str,
        at: Option<Stamp>,
        most: Option<usize>,
    ) -> anyhow::Result<Diagnosis> {
        let options = self.as_options();
        match self {
            Self::Folder(dir) => {
                runs::diagnose(dir, id, Asked::new(at, clock::now(), most, &options))
            }
            Self::Server(client) => client.get(&format!(
                "{}?{}{}options={}",
                run_path(id),
                field("at", at),
                field("most", most),
                encoded(&options)
            )),
        }
    }

    pub fn history(&self, id: &str) -> anyhow::Result<Vec<Entry>> {
        match self {
            Self::Folder(dir) => runs::history(dir, id),
            Self::Server(client) => client.get(&format!("{}/history", run_path(id))),
        }
    }

    /// The variable that names this place, and its value.
    pub fn as_variable(&self) -> (&'static str, String) {
        match self {
            Self::Folder(dir) => ("LAMPLIGHT_DIR", dir.display().to_string()),
            Self::Server(client) => ("LAMPLIGHT_SERVER", client.base().to_owned()),
        }
    }

    /// What a pasted command needs to get here from this shell.
    fn as_options(&self) -> String {
        let (variable, value) = self.as_variable();
        let usual = std::env::var(variable).unwrap_or_else(|_| "office".to_owned());
        if usual.trim_end_matches('/') == value.trim_end_matches('/') {
            return String::new();
        }
        format!(
            " --{} {}",
            if matches!(self, Self::Folder(_)) { "dir" } else { "server" },
            shell_word(&value)
        )
    }
}

fn run_path(id: &str) -> String {
    format!("api/runs/{}", encoded(id))
}

fn field(name: &str, value: Option<impl ToString>) -> String {
    value.map(|value| format!("{name}={}&", encoded(&value.to_string()))).unwrap_or_default()
}
