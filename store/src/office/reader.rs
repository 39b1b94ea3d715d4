//! Keeps an office's records in step with its folder, reading only what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use anyhow::bail;
use lamplight_rules::config::{self, Config};
use lamplight_rules::limits;
use lamplight_rules::records::Records;
use lamplight_shared::Stamp;

use super::desks::DeskFiles;
use super::documents::Documents;
use super::producers::Producers;
use super::run_files::RunFiles;
use super::{Office, folder_fault};
use crate::folder::{Folder, Version, io_cause};
use crate::git::Upstream;

/// The subject of the fault that says that a followed repository is not being heard from.
const REPOSITORY: &str = "repository";

/// What editors and file managers make of the config's name.
const MISNAMED: [&str; 5] = [
    "Lamplight.toml",
    "LAMPLIGHT.TOML",
    "lamplight.TOML",
    "lamplight.toml.txt",
    "Lamplight.toml.txt",
];

/// What may have changed since the last look.
#[derive(Debug, Default)]
pub struct Changes {
    /// Paths within the office that are known to have been touched.
    pub paths: BTreeSet<String>,
    /// Whether to compare everything else with what was last seen, too.
    pub rescan: bool,
}

impl Changes {
    pub fn anything() -> Self {
        Self { paths: BTreeSet::new(), rescan: true }
    }

    /// The rest of each touched path that lies under `folder`.
    pub(super) fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        self.paths.iter().filter_map(move |path| path.strip_prefix(folder)?.strip_prefix('/'))
    }
}

/// News for the board that comes from the server and not from the folder.
pub enum Local {
    /// A subject, and its cause unless it has cleared.
    Fault(String, Option<String>),
    Snoozes(BTreeMap<String, Stamp>),
}

pub struct Reader {
    office: Office,
    records: Arc<Records>,
    config_version: Option<Version>,
    /// The file system that the folder was last on.
    device: Option<u64>,
    desks: DeskFiles,
    documents: Documents,
    runs: RunFiles,
    producers: Producers,
    /// Set if the office is a server's clone of a repository.
    upstream: Option<Upstream>,
}

impl Reader {
    /// Reads the whole office. A missing folder is a fault in the records; a broken config is an
    /// error, since there is no earlier one to go by.
    pub fn open(office: &Office, now: Stamp) -> anyhow::Result<Self> {
        let reader = Self::open_despite_config(office, now);
        if let Some(fault) = reader.records.faults.get(config::FILE_NAME) {
            bail!("{}", fault.cause);
        }
        Ok(reader)
    }

    /// Reads the whole office, under the default settings if its config is broken.
    pub fn open_despite_config(office: &Office, now: Stamp) -> Self {
        Self::new(office, None, now)
    }

    /// Reads a followed repository's office. A broken config is only a fault, since the next pull
    /// may mend it.
    pub fn open_following(office: &Office, upstream: Upstream, now: Stamp) -> Self {
        Self::new(office, Some(upstream), now)
    }

    fn new(office: &Office, upstream: Option<Upstream>, now: Stamp) -> Self {
        let mut reader = Self {
            office: office.clone(),
            records: Arc::default(),
            config_version: None,
            device: None,
            desks: DeskFiles::default(),
            documents: Documents::default(),
            runs: RunFiles::default(),
            producers: Producers::default(),
            upstream,
        };
        reader.refresh(Changes::anything(), now);
        reader
    }

    pub fn office(&self) -> &Office {
        &self.office
    }

    /// Takes in what only this server knows.
    pub fn note(&mut self, news: Local, now: Stamp) {
        match news {
            Local::Fault(subject, cause) => set_fault(&mut self.records, &subject, cause, now),
            Local::Snoozes(until) => Arc::make_mut(&mut self.records).snoozes = until,
        }
    }

    /// Files that seemed to come from the future may only have met a clock that was behind. The
    /// next rescan weighs them afresh.
    pub(super) fn follow_clock(&mut self, now: Stamp) {
        for desk in Arc::make_mut(&mut self.records).desks.values_mut() {
            desk.stamped = desk.stamped.max(desk.dated.min(now));
        }
        self.desks.forget_versions();
        (self.runs, self.producers) = Default::default();
    }

    pub fn is_following(&self) -> bool {
        self.upstream.is_some()
    }

    /// The same allocation for as long as nothing changes and a clone of it is kept.
    pub fn records(&self) -> &Arc<Records> {
        &self.records
    }

    /// While the folder cannot be read, the desks keep their last content and go on ageing.
    pub fn refresh(&mut self, mut changes: Changes, now: Stamp) {
        let upstream = self.upstream.clone();
        let pull = upstream.as_ref().map(Upstream::fault);
        changes.rescan |= self.records.faults.contains_key(Records::FOLDER);
        let outcome =
            Folder::open(&self.office.dir).and_then(|folder| self.read(&folder, changes, now));
        let cause = outcome.err().map(|error| folder_fault(&self.office.dir, &error));
        // Before the first pull there is no folder, and the reason for that is the repository's.
        let mut unheard = pull.as_deref().cloned().flatten();
        let cause = cause.map(|cause| unheard.take().unwrap_or(cause));
        set_fault(&mut self.records, Records::FOLDER, cause, now);
        set_fault(&mut self.records, REPOSITORY, unheard, now);
    }

    /// Whether pulling has begun or ceased to fail, which no file's event would tell.
    pub(super) fn has_news_of_upstream(&self) -> bool {
        let faults = &self.records.faults;
        let shown = faults.get(REPOSITORY).or_else(|| faults.get(Records::FOLDER));
        let shown = shown.map(|fault| &fault.cause);
        self.upstream.as_ref().is_some_and(|upstream| upstream.fault().as_ref() != shown)
    }

    fn read(&mut self, folder: &Folder, mut changes: Changes, now: Stamp) -> io::Result<()> {
        let device = folder.device()?;
        if self.device.is_some_and(|earlier| earlier != device) && folder.list(".")?.is_empty() {
            return Err(io::Error::other(
                "it is empty, and its file system is no longer mounted there",
            ));
        }
        self.device = Some(device);
        let is_touched = changes.paths.contains(config::FILE_NAME);
        if is_touched || changes.rescan {
            changes.rescan |= self.refresh_config(folder, is_touched, now);
        }
        self.desks.refresh(folder, &changes, &mut self.records, now)?;
        self.documents.refresh(folder, &changes, &mut self.records, now);
        self.runs.refresh(folder, &changes, &mut self.records, now);
        self.producers.refresh(&self.office, folder, &changes, &mut self.records, now);
        Ok(())
    }

    /// Says whether the settings changed.
    fn refresh_config(&mut self, folder: &Folder, is_touched: bool, now: Stamp) -> bool {
        if !is_touched
            && self.config_version.is_some()
            && self.config_version == folder.version(config::FILE_NAME)
        {
            return false;
        }
        let (mut config, version) = read_config(folder, config::FILE_NAME, Config::read);
        // Losing the roster would turn its silent desks into no desks at all.
        if version.is_some_and(Version::is_empty) && self.records.config != Config::default() {
            let name = folder.shown(config::FILE_NAME);
            config = Err(format!(
                "{name} has become empty; put its settings back, or remove the file to do without."
            ));
        }
        self.config_version = version.and_then(Version::settled);
        let cause = config.as_ref().err().cloned();
        set_fault(&mut self.records, config::FILE_NAME, cause, now);
        let Some(config) = config.ok().filter(|config| *config != self.records.config) else {
            return false;
        };
        if config.timezone != self.records.config.timezone {
            self.desks.forget_versions();
            self.runs = RunFiles::default();
        }
        let records = Arc::make_mut(&mut self.records);
        records.config = config;
        records.config_written = version.map_or(now, |version| version.written().min(now));
        true
    }
}

/// Leaves the records' allocation alone unless the fault is news.
pub(super) fn set_fault(
    records: &mut Arc<Records>,
    subject: &str,
    cause: Option<String>,
    now: Stamp,
) {
    if records.faults.get(subject).map(|fault| &fault.cause) != cause.as_ref() {
        Arc::make_mut(records).set_fault(subject, cause, now);
    }
}

/// The defaults if there is no such file. The error names the file.
pub(super) fn read_config(
    folder: &Folder,
    name: &str,
    read: fn(&[u8]) -> Result<Config, String>,
) -> (Result<Config, String>, Option<Version>) {
    let (config, version) = match folder.read(name, limits::CONFIG) {
        Ok(Some(content)) => (read(&content.bytes), Some(content.version)),
        Ok(None) => match MISNAMED.iter().find(|name| folder.has(name)) {
            Some(wrong) => (Err(format!("It is saved as {wrong}; rename it.")), None),
            None => (Ok(Config::default()), None),
        },
        Err(cause) => (Err(cause.to_string()), None),
    };
    (config.map_err(|cause| format!("{} cannot be used. {cause}", folder.shown(name))), version)
}

/// A subfolder's names. If it cannot be listed, that is a fault.
pub(super) fn list(
    folder: &Folder,
    name: &str,
    records: &mut Arc<Records>,
    now: Stamp,
) -> Vec<String> {
    let listing = folder.list(name);
    let cause = listing.as_ref().err().map(|error| {
        format!(
            "{} cannot be listed ({}); make it a folder that Lamplight's user can read.",
            folder.shown(name),
            io_cause(error)
        )
    });
    set_fault(records, name, cause, now);
    listing.unwrap_or_default()
}
