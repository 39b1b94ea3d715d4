//! The loop that judges the office again whenever a file changes or a deadline passes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use lamplight_rules::judge;
use lamplight_rules::records::Records;
use lamplight_shared::{Board, Stamp};
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::documents::{BIOS, REPORTS};
use super::runs::RUNS;
use super::shelf::{self, RECEIPTS};
use super::{Changes, Local, Reader};
use crate::clock;

/// Watched with all that is in them. The office itself is not, since it may hold a whole repository.
const SUBFOLDERS: [&str; 3] = [BIOS, REPORTS, RUNS];
/// Lets a writer finish, and a burst of writes become one pass.
const SETTLE: Duration = Duration::from_millis(20);
/// Timers do not follow a clock that is set or a machine that sleeps, so the loop looks this often.
const GLANCE: Duration = Duration::from_secs(1);
/// For file systems that send no events. A large office is rescanned less often.
const RESCAN: Duration = Duration::from_secs(5);
const SLOWEST_RESCAN: Duration = Duration::from_secs(30);

/// One judging of the office.
pub struct Pass {
    pub board: Board,
    pub basis: Basis,
}

/// What a board was judged from.
#[derive(Clone)]
pub struct Basis {
    pub records: Arc<Records>,
    pub at: Stamp,
    next_change: Option<Stamp>,
}

impl Pass {
    pub fn judge(reader: &Reader, at: Stamp) -> Self {
        let records = reader.records().clone();
        let judge::Judgement { board, next_change } = judge::board(&records, at);
        Self { board, basis: Basis { records, at, next_change } }
    }
}

impl Basis {
    fn holds(&self, reader: &Reader, now: Stamp) -> bool {
        let is_in_time = self.at <= now && self.next_change.is_none_or(|change| now < change);
        is_in_time && Arc::ptr_eq(&self.records, reader.records())
    }
}

/// The running loop. Dropping this ends it, without waiting on a mount that may be hung.
pub struct Watch {
    stop: Arc<AtomicBool>,
    news: Sender<Local>,
    wake: Sender<notify::Result<Event>>,
}

impl Watch {
    /// Starts the loop after the pass `first`. It calls `finished` after each look at the folder,
    /// with a new pass if there was anything to judge again.
    pub fn start(
        mut reader: Reader,
        first: Basis,
        mut finished: impl FnMut(Option<Pass>) + Send + 'static,
    ) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let mut events = Events::new(&reader.office().dir);
        let (wake, (news, noted)) = (events.sender.clone(), mpsc::channel());
        std::thread::spawn(move || {
            let mut basis = first;
            let mut steps = clock::Steps::default();
            while !stopped.load(Ordering::Relaxed) {
                let mut changes = events.wait(basis.next_change.map_or(GLANCE, clock::until));
                if steps.has_stepped() {
                    reader.follow_clock(clock::now());
                    changes.rescan = true;
                }
                let began = Instant::now();
                let is_rescan = changes.rescan;
                if is_rescan || !changes.paths.is_empty() || reader.has_news_of_upstream() {
                    reader.refresh(changes, clock::now());
                }
                if is_rescan {
                    events.rescan_due =
                        began + (100 * began.elapsed()).clamp(RESCAN, SLOWEST_RESCAN);
                }
                noted.try_iter().for_each(|news| reader.note(news, clock::now()));
                let work_began = if is_rescan { Instant::now() } else { began };
                let pass = (!basis.holds(&reader, clock::now()))
                    .then(|| Pass::judge(&reader, clock::now()));
                basis = pass.as_ref().map_or(basis, |pass| pass.basis.clone());
                finished(pass);
                // Constant writing then takes at most half a core.
                events.quiet_until = Instant::now() + work_began.elapsed().min(GLANCE);
            }
        });
        Self { stop, news, wake }
    }

    pub fn note(&self, news: Local) {
        let _ = self.news.send(news);
        let _ = self.wake.send(Ok(Event::default()));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// The file system's events, as changes to the office.
struct Events {
    office: PathBuf,
    sender: Sender<notify::Result<Event>>,
    receiver: Receiver<notify::Result<Event>>,
    watcher: Option<RecommendedWatcher>,
    /// The folder that the watcher is on: its real path, device and inode.
    watched: Option<(PathBuf, u64, u64)>,
    rescan_due: Instant,
    quiet_until: Instant,
}

impl Events {
    fn new(office: &Path) -> Self {
        let (sender, receiver) = mpsc::channel();
        let now = Instant::now();
        Self {
            office: office.to_owned(),
            sender,
            receiver,
            watcher: None,
            watched: None,
            rescan_due: now,
            quiet_until: now,
        }
    }

    fn wait(&mut self, longest: Duration) -> Changes {
        let until_rescan = self.rescan_due.saturating_duration_since(Instant::now());
        let first = self.receiver.recv_timeout(longest.min(GLANCE).min(until_rescan)).ok();
        if first.is_some() {
            std::thread::sleep(
                SETTLE.max(self.quiet_until.saturating_duration_since(Instant::now())),
            );
        }
        let mut changes =
            Changes { rescan: Instant::now() >= self.rescan_due, ..Changes::default() };
        for event in first.into_iter().chain(self.receiver.try_iter()) {
            changes.rescan |= event.as_ref().map_or(true, Event::need_rescan);
            let within = |path: &PathBuf| {
                Some(
                    path.strip_prefix(&self.watched.as_ref()?.0)
                        .ok()?
                        .to_string_lossy()
                        .into_owned(),
                )
            };
            changes.paths.extend(event.iter().flat_map(|event| &event.paths).filter_map(within));
        }
        let folder = identity(&self.office);
        // A folder that is removed and made again can have the same inode, but has lost its watch.
        let has_lost_a_watch = changes.paths.iter().any(|path| is_watched_folder(path));
        if has_lost_a_watch || folder != self.watched {
            self.watched = folder;
            self.watch();
            changes.rescan = true;
        }
        changes
    }

    fn watch(&mut self) {
        self.watcher = None;
        let Some((root, ..)) = &self.watched else { return };
        let config = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let outcome = RecommendedWatcher::new(self.sender.clone(), config).and_then(|watcher| {
            let watcher = self.watcher.insert(watcher);
            watcher.watch(root, RecursiveMode::NonRecursive)?;
            let whole = SUBFOLDERS.iter().map(|name| (root.join(name), RecursiveMode::Recursive));
            let shelves = shelf::growing(root)
                .into_iter()
                .map(|path| (root.join(path), RecursiveMode::NonRecursive));
            let mut real = whole
                .chain(shelves)
                .filter(|(path, _)| path.symlink_metadata().is_ok_and(|found| found.is_dir()));
            real.try_for_each(|(path, mode)| watcher.watch(&path, mode))
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, "not every folder can be watched; rescans will find changes a few seconds later");
        }
    }
}

fn is_watched_folder(path: &str) -> bool {
    match path.split('/').next() {
        // A writer's temporary file lies beside the days, and must not cost a rescan.
        Some(RECEIPTS) => path.matches('/').count() < 3 && !path.contains("/."),
        _ => path.is_empty() || SUBFOLDERS.contains(&path),
    }
}

fn identity(folder: &Path) -> Option<(PathBuf, u64, u64)> {
    let real = folder.canonicalize().ok()?;
    let metadata = real.metadata().ok()?;
    Some((real, metadata.dev(), metadata.ino()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_renews_the_watch() {
        for folder in ["", "runs", "receipts", "receipts/p", "receipts/p/2027-03-09"] {
            assert!(is_watched_folder(folder), "{folder}");
        }
        for file in ["a.json", "runs/r.json", "receipts/p/.receipt.tmp", "receipts/p/2027-03-09/x"]
        {
            assert!(!is_watched_folder(file), "{file}");
        }
    }
}
