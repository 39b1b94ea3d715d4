//! Reading and changing one run. The cost depends on its document alone.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use lamplight_rules::config::Config;
use lamplight_rules::reading::names::check_id;
use lamplight_rules::records::Records;
use lamplight_rules::runs::change::{Change, Outcome};
use lamplight_rules::runs::diagnosis::{self, Asked};
use lamplight_rules::runs::document::Run;
use lamplight_rules::runs::log::{self, Entry};
use lamplight_rules::runs::plan::Plan;
use lamplight_rules::runs::{read, write};
use lamplight_rules::time::stamp::Setting;
use lamplight_rules::{Refusal, judge, limits};
use lamplight_shared::runs::{Diagnosis, RunEntry, RunState};
use lamplight_shared::{Size, Stamp};

use super::run_files::RunFiles;
use super::{Changes, Office, config_head, json_file};
use crate::clock;
use crate::folder::{Folder, Version};

pub const RUNS: &str = "runs";

#[derive(Debug)]
pub struct NoSuchRun(String);

impl fmt::Display for NoSuchRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "there is no run {:?}; `runctl list` shows those there are", self.0)
    }
}

impl std::error::Error for NoSuchRun {}

pub fn create(office: &Path, id: &str, plan: &Plan) -> anyhow::Result<()> {
    let folder = open(office, id)?;
    let file = RunFile::new(&folder, id);
    let now = clock::now();
    let text = write::new_document(&plan.start(id, now)?);
    if text.len() as u64 > limits::RUN_TEXT_UNTIL.0 {
        return Err(Refusal(format!(
            "the document would be over {}; split the run",
            limits::RUN_TEXT_UNTIL
        ))
        .into());
    }
    folder.update(&file.document, Size(0), |_| {
        if folder.has(&file.document) {
            return Err(Refusal(format!("there is already a run {id:?}; choose another id")).into());
        }
        file.append(Some(&Entry::creation(now)), 1)?;
        Ok((Some(text), ()))
    })
}

/// The check and the write are one step, under the document's lock.
pub fn change(office: &Path, id: &str, change: &Change) -> anyhow::Result<Outcome> {
    let folder = open(office, id)?;
    let file = RunFile::new(&folder, id);
    if !folder.has(&file.document) {
        return Err(NoSuchRun(id.to_owned()).into());
    }
    let config = config_head(&folder);
    folder.update(&file.document, file.limit(), |current| {
        let bytes = current
            .map_err(|cause| file.unreadable(&cause.to_string()))?
            .ok_or_else(|| NoSuchRun(id.to_owned()))?;
        let now = clock::now();
        let written = folder.version(&file.document).map_or(now, Version::written).min(now);
        let setting = Setting { zone: config.timezone.as_ref(), written };
        let result = write::apply(change, &bytes, id, setting, now)
            .map_err(|refusal| Refusal(format!("{}: {refusal}", file.document)))?;
        if result.text.is_some() {
            file.append(result.entry.as_ref(), result.outcome.version)?;
        }
        Ok((result.text, result.outcome))
    })
}

pub fn diagnose(office: &Path, id: &str, asked: Asked<'_>) -> anyhow::Result<Diagnosis> {
    let folder = open(office, id)?;
    let (run, log) = RunFile::new(&folder, id).with_log(id)?;
    Ok(diagnosis::diagnose(&run, &log, asked)?)
}

/// The same for a document that lies anywhere, with the log beside it if there is one.
pub fn diagnose_file(path: &Path, asked: Asked<'_>) -> anyhow::Result<Diagnosis> {
    let (folder, name) = super::inspect::beside(path)?;
    let (run, log) = RunFile::named(&folder, name).with_log(name)?;
    Ok(diagnosis::diagnose(&run, &log, asked)?)
}

/// At a chosen time, a run that has been written since is replayed, and left out if it had not begun.
pub fn list(office: &Office, at: Option<Stamp>) -> anyhow::Result<Vec<RunEntry>> {
    let (folder, now) = (super::open(&office.dir)?, clock::now());
    folder.list(RUNS)?;
    let mut records = Arc::new(Records { config: config_head(&folder), ..Records::default() });
    RunFiles::default().refresh(&folder, &Changes::anything(), &mut records, now);
    let runs = judge::all_runs(&records, now).into_iter();
    let then = |run: RunEntry| match run.state {
        RunState::Unreadable => Some(run),
        _ => Some(diagnose(&office.dir, &run.id, Asked::new(at, now, Some(0), "")).ok()?.run),
    };
    Ok(if at.is_some() { runs.filter_map(then).collect() } else { runs.collect() })
}

pub fn history(office: &Path, id: &str) -> anyhow::Result<Vec<Entry>> {
    let folder = open(office, id)?;
    Ok(RunFile::new(&folder, id).with_log(id)?.1)
}

/// Everything that is wrong with the runs' documents, each as a sentence that names one.
pub fn problems(office: &Path, records: &Records) -> Vec<String> {
    let Ok(folder) = Folder::open(office) else { return Vec::new() };
    records.runs.keys().flat_map(|id| RunFile::new(&folder, id).problems(&records.config)).collect()
}

/// The same for one file anywhere; `None` unless it lies among runs or reads as one.
pub fn file_problems(path: &Path) -> Option<Vec<String>> {
    let (folder, name) = super::inspect::beside(path).ok()?;
    let file = RunFile::named(&folder, name);
    let config = path
        .parent()?
        .parent()
        .and_then(|office| Folder::open(&office.join(".")).ok())
        .map(|office| config_head(&office))
        .unwrap_or_default();
    let is_a_run = path.parent()?.ends_with(RUNS) || file.read(&config, clock::now())?.0.is_ok();
    is_a_run.then(|| file.problems(&config))
}

fn open(office: &Path, id: &str) -> anyhow::Result<Folder> {
    check_id(id).map_err(Refusal)?;
    super::open(office)
}

pub(super) struct RunFile<'a> {
    folder: &'a Folder,
    /// Absent outside an office, where the document's own `run_id` names it.
    id: Option<&'a str>,
    document: String,
    log: String,
}

impl<'a> RunFile<'a> {
    pub fn new(folder: &'a Folder, id: &'a str) -> Self {
        let stem = format!("{RUNS}/{id}");
        Self { folder, id: Some(id), document: json_file(folder, &stem), log: stem + ".jsonl" }
    }

    fn named(folder: &'a Folder, name: &str) -> Self {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        Self { folder, id: None, document: name.to_owned(), log: format!("{stem}.jsonl") }
    }

    fn problems(&self, config: &Config) -> Vec<String> {
        let own = self
            .read(config, clock::now())
            .map(|(run, _)| run.map_or_else(|cause| vec![cause], |run| run.problems));
        let content = self.folder.read(&self.document, self.limit()).ok().flatten();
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
        Some(match self.folder.read(&self.document, self.limit()).transpose()? {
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
    fn with_log(&self, name: &str) -> anyhow::Result<(Run, Vec<Entry>)> {
        let (run, _) = self
            .read(&config_head(self.folder), clock::now())
            .ok_or_else(|| NoSuchRun(name.to_owned()))?;
        let mut run = run.map_err(|cause| self.unreadable(&cause))?;
        let log = self.folder.read(&self.log, limits::RUN_LOG).unwrap_or_else(|cause| {
            run.problems.insert(0, format!("{} is left out. {cause}", self.log));
            None
        });
        let entries = log.map(|log| log::committed(&log.bytes, run.version.unwrap_or(0)));
        Ok((run, entries.unwrap_or_default()))
    }

    fn limit(&self) -> Size {
        if self.folder.has(&self.log) { limits::RUN_GROWN } else { limits::RUN }
    }

    fn append(&self, entry: Option<&Entry>, version: u64) -> anyhow::Result<()> {
        self.folder.append(&self.log, log::TAIL, |tail| log::addition(tail, entry, version))
    }

    fn unreadable(&self, cause: &str) -> Refusal {
        Refusal(format!("{} cannot be read. {cause}", self.document))
    }
}
