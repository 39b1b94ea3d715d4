//! `lamplight note`.

use std::path::Path;

use anyhow::{bail, ensure};
use clap::{Args, Subcommand};
use lamplight_rules::notes::entry::Entry;
use lamplight_rules::notes::{
    Addition, FIRST_NOTE_COMMAND, LIMIT, NO_MORE_NOTES, NO_NOTES, Notes, Subject, inert_lines,
};
use lamplight_rules::reading::decode;
use lamplight_service::operations::notes::NotesQuery;
use lamplight_service::operations::{AddNote, IndexNotes, Operation, ReadNotes};
use lamplight_shared::wording::inert;

use crate::backend::{Backend, Remote};
use crate::options::{self, Folders};
use crate::output::{self, Outcome};

/// Leave a note for the other bots, or read theirs
#[derive(Args)]
#[command(after_help = "\
Examples:
  lamplight note show
  lamplight note decision \"Amounts are in cents\" --as ledger
  lamplight note topic bank-export - --as ledger < findings.md")]
pub struct Note {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Record something that was settled
    Decision(Words),
    /// Record something that is not settled
    Question(Words),
    /// Add to today's note on a topic
    Topic {
        /// A few words, such as bank-export
        topic: String,
        #[command(flatten)]
        words: Words,
    },
    /// Print what a bot should read when it starts, or every note on one topic
    Show {
        topic: Option<String>,
        /// Print only names, passing over this many notes first
        #[arg(long, value_name = "N")]
        skip: Option<usize>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Bring notes/index.md up to date
    Index,
}

#[derive(Args)]
struct Words {
    /// Markdown, or - for standard input
    #[arg(allow_hyphen_values = true, value_parser = options::words)]
    text: String,
    /// Who says so; through a server, the token's desk [default on a folder: your user name]
    #[arg(long = "as", env = "LAMPLIGHT_DESK", value_name = "ID", value_parser = options::id)]
    author: Option<String>,
}

impl Note {
    pub fn run(self, folders: &Folders) -> anyhow::Result<Outcome> {
        let backend = Backend::new(folders, &self.remote)?;
        let add = |subject, words: Words| {
            let author = words.author(&backend)?;
            anyhow::Ok(
                backend.execute(AddNote::on(&author, Addition { subject, text: words.text()? }))?,
            )
        };
        let written = match self.action {
            Action::Decision(words) => add(Subject::Decision, words)?,
            Action::Question(words) => add(Subject::Question, words)?,
            Action::Topic { topic, words } => add(Subject::Topic { topic }, words)?,
            Action::Index => backend.execute(IndexNotes::with(()))?,
            Action::Show { topic, skip, json } => {
                let query = || NotesQuery { topic: topic.clone(), skip };
                return show(&backend.execute(ReadNotes::with(query()))?, &query(), json);
            }
        };
        written.notice.as_deref().into_iter().for_each(output::notice);
        output::plain(&(inert(&written.path) + "\n")).map(|()| Outcome::Fine)
    }
}

impl Words {
    fn author(&self, backend: &Backend) -> anyhow::Result<String> {
        let user = |variable| options::id(&std::env::var(variable).ok()?).ok();
        Ok(match (&self.author, backend) {
            (Some(author), _) => author.clone(),
            (None, Backend::Server(_)) => {
                bail!("name the token's desk with --as or LAMPLIGHT_DESK")
            }
            (None, _) => user("USER").or_else(|| user("LOGNAME")).unwrap_or("anonymous".to_owned()),
        })
    }

    fn text(self) -> anyhow::Result<String> {
        if self.text != "-" {
            return Ok(self.text);
        }
        let bytes = options::read_input(Path::new("-"), LIMIT)
            .map_err(|error| error.context("no note was added from standard input"))?;
        let decoded = decode(&bytes);
        ensure!(decoded.damaged_line.is_none(), "standard input is not UTF-8; convert it first");
        Ok(decoded.text.into_owned())
    }
}

/// Fails if a note could not be read, since its reader has then missed something.
fn show(notes: &Notes, query: &NotesQuery, as_json: bool) -> anyhow::Result<Outcome> {
    if as_json {
        output::json(notes)?;
    } else {
        output::plain(&inert_lines(&markdown(notes, query)))?;
    }
    let problems: Vec<_> = notes.notes.iter().filter_map(|note| note.problem.as_deref()).collect();
    problems.iter().copied().for_each(output::notice);
    Ok(if problems.is_empty() { Outcome::Fine } else { Outcome::Failed })
}

fn markdown(Notes { notes, others, left_out }: &Notes, query: &NotesQuery) -> String {
    let mut blocks = Vec::new();
    for note in notes {
        blocks.push(format!("# {}", note.name.title()));
        blocks.extend(note.entries.iter().map(|Entry { byline, text }| match byline {
            // Still quoted, so that a reader cannot take part of it for another bot's entry.
            Some(byline) => {
                format!("## {} {}\n> {}", byline.at, byline.by, text.replace('\n', "\n> "))
            }
            None => text.clone(),
        }));
    }
    if !others.is_empty() {
        let files: String = others.iter().map(|it| format!("\n- {}", inert(&it.file))).collect();
        blocks.push(format!("# More notes\n\nRead one with `lamplight note show NAME`.\n{files}"));
    }
    if let Some(left_out) = left_out {
        let (sentence, command) = left_out.advice(query.topic.as_deref());
        blocks.push(format!("{sentence} `{command}`."));
    }
    if blocks.is_empty() && query.skip.is_some() {
        blocks.push(NO_MORE_NOTES.to_owned());
    } else if blocks.is_empty() {
        blocks.push(format!("{NO_NOTES}\n  {FIRST_NOTE_COMMAND}"));
    }
    blocks.join("\n\n") + "\n"
}
