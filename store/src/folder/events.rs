//! The file system's events, as changes to keys.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Change, Prefix, Subscription};

pub(super) struct Watch {
    path: PathBuf,
    /// The folder that was at that path when the watch began.
    watched: Option<Identity>,
    _watcher: Option<RecommendedWatcher>,
}

#[derive(PartialEq)]
struct Identity {
    real_path: PathBuf,
    device: u64,
    inode: u64,
}

impl Watch {
    pub fn start(path: &Path, prefixes: &[Prefix], listener: Box<dyn Fn(Change) + Send>) -> Self {
        let (watched, mut watcher) = (identity(path), None);
        if let Some(Identity { real_path: root, .. }) = &watched {
            let outcome = new_watcher(root.clone(), listener)
                .and_then(|new| watch(watcher.insert(new), root, prefixes));
            if let Err(error) = outcome {
                tracing::warn!(%error, "not every folder can be watched; changes will be found a few seconds later");
            }
        }
        Self { path: path.to_owned(), watched, _watcher: watcher }
    }
}

impl Subscription for Watch {
    fn is_lost(&self) -> bool {
        identity(&self.path) != self.watched
    }
}

fn new_watcher(
    root: PathBuf,
    listener: Box<dyn Fn(Change) + Send>,
) -> notify::Result<RecommendedWatcher> {
    let on_event = move |event: notify::Result<Event>| match event {
        Ok(event) if !event.need_rescan() => {
            let keys = event.paths.iter().filter_map(|path| path.strip_prefix(&root).ok());
            keys.for_each(|key| listener(Change::Key(key.to_string_lossy().into_owned())));
        }
        _ => listener(Change::Unknown),
    };
    let config =
        notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    RecommendedWatcher::new(on_event, config)
}

fn watch(watcher: &mut RecommendedWatcher, root: &Path, prefixes: &[Prefix]) -> notify::Result<()> {
    watcher.watch(root, RecursiveMode::NonRecursive)?;
    for prefix in prefixes {
        let (path, mode) = match prefix {
            Prefix::Children(prefix) => (root.join(prefix), RecursiveMode::NonRecursive),
            Prefix::Tree(prefix) => (root.join(prefix), RecursiveMode::Recursive),
        };
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            watcher.watch(&path, mode)?;
        }
    }
    Ok(())
}

fn identity(folder: &Path) -> Option<Identity> {
    let real_path = folder.canonicalize().ok()?;
    let metadata = real_path.metadata().ok()?;
    Some(Identity { real_path, device: metadata.dev(), inode: metadata.ino() })
}
