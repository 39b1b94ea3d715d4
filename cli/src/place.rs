//! The one place where a command chooses between the folder and a server.

use anyhow::ensure;
use clap::Args;
use lamplight_rules::desks::report::Report;
use lamplight_rules::judge;
use lamplight_rules::notes::{Addition, Notes, Written};
use lamplight_rules::receipts::receipt::{Receipt, ReceiptFile};
use lamplight_rules::receipts::signature::PublicKey;
use lamplight_rules::receipts::verdict::{CycleVerdict, Question};
use lamplight_rules::runs::change::{Change, Outcome};
use lamplight_rules::runs::diagnosis::Asked;
use lamplight_rules::runs::log::Entry;
use lamplight_rules::runs::plan::Plan;
use lamplight_rules::runs::recovery::shell_word;
use lamplight_shared::receipts::Producer;
use lamplight_shared::runs::{Diagnosis, RunEntry};
use lamplight_shared::{Board, Stamp};
use lamplight_store::clock;
use lamplight_store::office::receipts::{self, KeyChange};
use lamplight_store::office::{self, Office, Reader, runs};
use ureq::http::{Method, Uri};

use crate::client::{self, Client, encoded};
use crate::options::Folders;

#[derive(Args)]
pub struct Remote {
    /// Use this server in place of the folder, with the token in LAMPLIGHT_TOKEN
    #[arg(long, global = true, env = "LAMPLIGHT_SERVER", value_name = "URL", value_parser = client::url)]
    server: Option<Uri>,
}

impl Remote {
    pub fn address(&self) -> Option<&Uri> {
        self.server.as_ref()
    }
}

impl Remote {
    /// For a command that must go on even if the address is nonsense.
    pub fn parse(server: Option<&str>) -> anyhow::Result<Self> {
        Ok(Self {
            server: server.map(client::url).transpose().map_err(|remedy| {
                anyhow::anyhow!("the server's address is not usable; {remedy}")
            })?,
        })
    }
}

pub enum Place {
    Folder(Office),
    Server(Client),
}

impl Place {
    pub fn new(folders: &Folders, remote: &Remote) -> anyhow::Result<Self> {
        Ok(match &remote.server {
            Some(server) => Self::Server(Client::new(server)?),
            None => Self::Folder(folders.office()),
        })
    }

    pub fn board(&self, at: Option<Stamp>) -> anyhow::Result<Board> {
        let now = at.unwrap_or_else(clock::now);
        match self {
            Self::Folder(office) => {
                Ok(judge::board(Reader::open(office, now)?.records(), now).board)
            }
            Self::Server(client) => {
                ensure!(
                    at.is_none(),
                    "a server judges its board only now; leave out --at, or read the folder"
                );
                client.get("api/board")
            }
        }
    }

    pub fn report(&self, id: &str, report: &Report) -> anyhow::Result<office::Filed> {
        match self {
            Self::Folder(office) => office::report(&office.dir, id, report),
            Self::Server(client) => {
                client.send(Method::PATCH, &format!("api/desks/{}", encoded(id)), report)
            }
        }
    }

    pub fn notes(&self, topic: Option<&str>) -> anyhow::Result<Notes> {
        match self {
            Self::Folder(office) => office::notes::read(&office.dir, topic),
            Self::Server(client) => client.get(&format!("api/notes?{}", field("topic", topic))),
        }
    }

    pub fn add_note(&self, by: &str, addition: &Addition) -> anyhow::Result<Written> {
        match self {
            Self::Folder(office) => office::notes::add(&office.dir, by, addition, clock::now()),
            Self::Server(client) => {
                client.send(Method::POST, &format!("api/desks/{}/notes", encoded(by)), addition)
            }
        }
    }

    pub fn index_notes(&self) -> anyhow::Result<Written> {
        match self {
            Self::Folder(office) => office::notes::write_index(&office.dir),
            Self::Server(client) => client.send(Method::POST, "api/notes/index", &()),
        }
    }

    pub fn runs(&self, at: Option<Stamp>) -> anyhow::Result<Vec<RunEntry>> {
        match self {
            Self::Folder(office) => runs::list(office, at),
            Self::Server(client) => client.get(&format!("api/runs?{}", field("at", at))),
        }
    }

    pub fn create_run(&self, id: &str, plan: &Plan) -> anyhow::Result<()> {
        match self {
            Self::Folder(office) => runs::create(&office.dir, id, plan),
            Self::Server(client) => client.send(Method::PUT, &run_path(id), plan),
        }
    }

    pub fn change_run(&self, id: &str, change: &Change) -> anyhow::Result<Outcome> {
        match self {
            Self::Folder(office) => runs::change(&office.dir, id, change),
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
            Self::Folder(office) => {
                runs::diagnose(&office.dir, id, Asked::new(at, clock::now(), most, &options))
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
            Self::Folder(office) => runs::history(&office.dir, id),
            Self::Server(client) => client.get(&format!("{}/history", run_path(id))),
        }
    }

    /// Returns its path.
    pub fn file_receipt(&self, receipt: Receipt) -> anyhow::Result<String> {
        match self {
            Self::Folder(office) => receipts::file(office, receipt),
            Self::Server(client) => {
                client.send(Method::POST, &producer_path(&receipt.producer, "receipts"), &receipt)
            }
        }
    }

    pub fn verdict(&self, producer: &str, question: &Question) -> anyhow::Result<CycleVerdict> {
        match self {
            Self::Folder(office) => receipts::ask(office, producer, question),
            Self::Server(client) => {
                let Question { queued, run_id, since, within, at, trusted } = question.clone();
                let cycle = [
                    field("run_id", run_id),
                    field("since", since),
                    field("within", within),
                    field("at", at),
                    field("trusted", trusted),
                ]
                .concat();
                client.get(&producer_path(producer, &format!("verdict?{cycle}queued={queued}")))
            }
        }
    }

    pub fn producers(&self) -> anyhow::Result<Vec<Producer>> {
        match self {
            Self::Folder(office) => receipts::producers(office),
            Self::Server(_) => Ok(self.board(None)?.producers),
        }
    }

    pub fn receipts(&self, producer: &str, most: usize) -> anyhow::Result<Vec<ReceiptFile>> {
        match self {
            Self::Folder(office) => receipts::list(office, producer, most),
            Self::Server(client) => {
                client.get(&producer_path(producer, &format!("receipts?most={most}")))
            }
        }
    }

    pub fn change_keys(&self, producer: &str, change: &KeyChange) -> anyhow::Result<PublicKey> {
        match self {
            Self::Folder(office) => receipts::change_keys(office, producer, change, false),
            Self::Server(client) => {
                client.send(Method::POST, &producer_path(producer, "keys"), change)
            }
        }
    }

    /// The variable that names this place, and its value.
    pub fn as_variable(&self) -> (&'static str, String) {
        match self {
            Self::Folder(office) => ("LAMPLIGHT_DIR", office.dir.display().to_string()),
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

fn producer_path(id: &str, rest: &str) -> String {
    format!("api/producers/{}/{rest}", encoded(id))
}

fn field(name: &str, value: Option<impl ToString>) -> String {
    value.map(|value| format!("{name}={}&", encoded(&value.to_string()))).unwrap_or_default()
}
