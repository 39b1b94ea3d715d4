//! One run's document, and the log beside it.

use lamplight_rules::config::Config;
use lamplight_rules::limits;
use lamplight_rules::runs::document::Run;
use lamplight_rules::runs::log::{self, Entry};
use lamplight_rules::runs::read;
use lamplight_rules::time::stamp::Setting;
use lamplight_shared::{ErrorCode, Size, Stamp};
use lamplight_store::{Store, Transaction, Version, clock};

use super::{RUNS, config, json_file};
use crate::{Error, Result};

pub(crate) struct RunFile<'a> {
    office: &'a dyn Store,
    /// Absent outside an office, where the document's own `run_id` names it.
    id: Option<&'a str>,
    pub document: String,
    log: String,
}

impl<'a> RunFile<'a> {
    pub fn new(office: &'a dyn Store, id: &'a str) -> Self {
        let stem = format!("{RUNS}/{id}");
        Self { office, id: Some(id), document: json_file(office, &stem), log: stem + ".jsonl" }
    }

    pub fn named(office: &'a dyn Store, name: &str) -> Self {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        Self { office, id: None, document: name.to_owned(), log: format!("{stem}.jsonl") }
    }

    pub fn problems(&self, config: &Config) -> Vec<String> {
        let own = self
            .read(config, clock::now())
            .map(|(run, _)| run.map_or_else(|cause| vec![cause], |run| run.problems));
        let content = self.office.read(&self.document, self.limit()).ok().flatten();
        let oversized = content.map(|content| read::oversized_tasks(&content.bytes));
        own.into_iter()
            .chain(oversized)
            .flatten()
            .map(|problem| format!("{}: {problem}", self.document))
            .collect()
    }

    /// `None` if there is no such document.
    pub fn read(
        &self,
        config: &Config,
        now: Stamp,
    ) -> Option<(Result<Run, String>, Option<Version>)> {
        Some(match self.office.read(&self.document, self.limit()).transpose()? {
            Ok(content) => {
                let setting = Setting {
                    zone: config.timezone.as_ref(),
                    written: content.version.written().min(now),
                };
                (read::read(&content.bytes, self.id, setting), Some(content.version))
            }
            Err(cause) => (Err(cause.to_string()), None),
        })
    }

    /// The document comes first, so that the log has at least all that it has.
    pub fn with_log(&self, name: &str) -> Result<(Run, Vec<Entry>)> {
        let (run, _) =
            self.read(&config::head(self.office), clock::now()).ok_or_else(|| no_such_run(name))?;
        let mut run = run.map_err(|cause| self.unreadable(&cause))?;
        let log = self.office.read(&self.log, limits::RUN_LOG).unwrap_or_else(|cause| {
            run.problems.insert(0, format!("{} is left out. {cause}", self.log));
            None
        });
        let entries = log.map(|log| log::committed(&log.bytes, run.version.unwrap_or(0)));
        Ok((run, entries.unwrap_or_default()))
    }

    pub fn limit(&self) -> Size {
        if self.office.exists(&self.log) { limits::RUN_GROWN } else { limits::RUN }
    }

    pub fn append(
        &self,
        transaction: &mut dyn Transaction,
        entry: Option<&Entry>,
        version: u64,
    ) -> Result<()> {
        Ok(transaction.append(&self.log, log::TAIL, &|tail| log::addition(tail, entry, version))?)
    }

    pub fn unreadable(&self, cause: &str) -> Error {
        Error::refused(format!("{} cannot be read. {cause}", self.document))
    }
}

pub(crate) fn no_such_run(id: &str) -> Error {
    let sentence = format!("there is no run {id:?}; `runctl list` shows those there are");
    Error::new(ErrorCode::NotFound, sentence)
}
