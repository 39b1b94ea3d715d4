//! The office folder. Bots can write anything in it, so nothing in it is trusted.

mod desks;
mod documents;
mod inspect;
pub mod notes;
mod producers;
mod reader;
pub mod receipts;
mod report;
mod run_files;
pub mod runs;
mod shelf;
mod watch;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use lamplight_rules::config::{self, Config};
use lamplight_rules::limits;
use lamplight_rules::reading::names::json_names;

use crate::folder::{Folder, io_cause};
use crate::state::StateFolder;

pub use self::documents::detail;
pub use self::inspect::inspect;
pub use self::reader::{Changes, Local, Reader};
pub use self::report::{Filed, replace, report};
pub use self::watch::{Basis, Pass, Watch};

/// An office, and the state folder whose keys its receipts are checked against.
#[derive(Clone, Debug)]
pub struct Office {
    pub dir: PathBuf,
    /// Absent for the platform's.
    pub state_dir: Option<PathBuf>,
}

impl Office {
    pub fn state(&self) -> anyhow::Result<StateFolder> {
        StateFolder::locate(self.state_dir.as_deref(), &self.dir)
    }
}

/// Opens an office that must exist. Only `init` creates one.
pub fn open(path: &Path) -> anyhow::Result<Folder> {
    Folder::open(path).map_err(|error| anyhow!(folder_fault(path, &error)))
}

fn folder_fault(path: &Path, error: &io::Error) -> String {
    let remedy = match error.kind() {
        io::ErrorKind::NotFound => {
            "put it back, name another with --dir, or make one with `lamplight init`"
        }
        _ => "make it a folder that Lamplight's user can read",
    };
    format!("The office folder {} cannot be read ({}); {remedy}.", path.display(), io_cause(error))
}

/// The settings that a writer needs. A broken config is the board's to announce; it must not
/// silence a bot as well.
pub fn config_head(folder: &Folder) -> Config {
    let content = folder.read(config::FILE_NAME, limits::CONFIG).ok().flatten();
    content.and_then(|content| Config::read_head(&content.bytes).ok()).unwrap_or_default()
}

/// The existing `<stem>.json`, whatever the case of its extension, or else its usual name.
fn json_file(folder: &Folder, stem: &str) -> String {
    json_names(stem).find(|name| folder.has(name)).unwrap_or_else(|| format!("{stem}.json"))
}

/// Maps in order. The threads end with the call, so that a server at rest keeps no pool.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    const WORTH_A_THREAD: usize = 200;
    if items.len() <= WORTH_A_THREAD {
        return items.iter().map(work).collect();
    }
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(threads).max(WORTH_A_THREAD));
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
