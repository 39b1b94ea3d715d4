//! The backend that keeps each document in a file. No key or symbolic link can lead out of its
//! folder.

mod events;
mod location;
mod lock;
mod ownership;
mod read;
mod shared_locks;
mod write;

use std::fs::DirBuilder;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, MetadataExt};
use lamplight_shared::Size;

pub use self::location::{resolved, short_name, state_path};
use self::write::Writer;
use crate::{
    Change, Document, Lease, Prefix, ReadError, Store, Subscription, Transaction, Version,
    WriteError, io_cause,
};

/// The folder is opened afresh for each call, so one that is replaced or put back is followed.
pub struct Folder {
    path: PathBuf,
    is_private: bool,
    /// The folder that was last seen at that path with anything in it: its device, its inode and,
    /// since inodes are used again, when it was made.
    inhabited: Mutex<Option<(u64, u64, Option<SystemTime>)>>,
}

impl Folder {
    /// A folder that other users may share. It must exist.
    pub fn office(path: &Path) -> Self {
        Self { path: path.to_owned(), is_private: false, inhabited: Mutex::default() }
    }

    /// A folder whose files only their owner may read. The first write makes it.
    pub fn state(path: &Path) -> Self {
        Self { is_private: true, ..Self::office(path) }
    }

    fn open(&self) -> io::Result<Dir> {
        let dir = Dir::open_ambient_dir(&self.path, ambient_authority())?;
        if self.is_private && dir.dir_metadata()?.mode() & 0o002 != 0 {
            return Err(io::Error::other("every user may write to it"));
        }
        Ok(dir)
    }

    /// `None` for a state folder that nothing has been written to yet.
    fn open_to_read(&self) -> io::Result<Option<Dir>> {
        // What a broken link led to, such as a disk that is not mounted, may well hold keys.
        let is_broken_link = |path: &Path| path.is_symlink() && !path.exists();
        match self.open() {
            Err(error) if self.is_private && error.kind() == ErrorKind::NotFound => {
                if self.path.ancestors().any(is_broken_link) { Err(error) } else { Ok(None) }
            }
            opened => opened.map(Some),
        }
    }

    pub(crate) fn open_to_write(&self) -> io::Result<Dir> {
        if self.is_private {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        }
        self.open()
    }

    /// What an unmounted file system or a failed restore leaves behind looks just like a new office.
    fn check_not_replaced(&self, dir: &Dir) -> io::Result<()> {
        let metadata = dir.dir_metadata()?;
        let made = metadata.created().ok().map(|time| time.into_std());
        let identity = Some((metadata.dev(), metadata.ino(), made));
        let known = || self.inhabited.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_private || *known() == identity {
            return Ok(());
        }
        if dir.entries()?.next().is_some() {
            *known() = identity;
        } else if known().is_some() {
            return Err(io::Error::new(
                ErrorKind::NotFound,
                "an empty folder has taken its place, as when its file system is no longer mounted",
            ));
        }
        Ok(())
    }

    fn explain(&self, error: &io::Error) -> String {
        let (path, cause) = (self.path.display(), io_cause(error));
        if self.is_private {
            return format!(
                "the state folder {path} cannot be opened ({cause}); name another with --state-dir"
            );
        }
        let remedy = match error.kind() {
            ErrorKind::NotFound => {
                "put it back, name another with --dir, or make one with `lamplight init`"
            }
            _ => "make it a folder that Lamplight's user can read",
        };
        format!("The office folder {path} cannot be read ({cause}); {remedy}.")
    }

    fn reading<T>(
        &self,
        read: impl FnOnce(&Dir) -> Result<Option<T>, ReadError>,
    ) -> Result<Option<T>, ReadError> {
        let dir =
            self.open_to_read().map_err(|error| ReadError::Unreadable(self.explain(&error)))?;
        dir.as_ref().map_or(Ok(None), read)
    }

    fn not_written(&self, key: &str, error: io::Error) -> WriteError {
        WriteError::Refused { document: self.describe(key), error }
    }
}

impl Store for Folder {
    fn check(&self) -> Result<(), String> {
        let checked = self
            .open_to_read()
            .and_then(|dir| dir.map_or(Ok(()), |dir| self.check_not_replaced(&dir)));
        checked.map_err(|error| self.explain(&error))
    }

    fn describe(&self, key: &str) -> String {
        let path = if key.is_empty() { &self.path } else { &self.path.join(key) };
        path.display().to_string()
    }

    fn read(&self, key: &str, limit: Size) -> Result<Option<Document>, ReadError> {
        self.reading(|dir| read::document(dir, key, limit))
    }

    fn version(&self, key: &str) -> Result<Option<Version>, ReadError> {
        self.reading(|dir| read::version(dir, key))
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.open_to_read()?.map_or(Ok(Vec::new()), |dir| read::names(&dir, prefix))
    }

    fn lock(&self, key: &str) -> Result<Box<dyn Transaction + '_>, WriteError> {
        Ok(Box::new(Writer::begin(self, key)?))
    }

    fn follow(
        &self,
        prefixes: &[Prefix],
        listener: Box<dyn Fn(Change) + Send>,
    ) -> Box<dyn Subscription> {
        Box::new(events::Watch::start(&self.path, prefixes, listener))
    }

    fn lease(&self, name: &str) -> Result<Option<Box<dyn Lease>>, WriteError> {
        let file = format!("{name}.lease");
        let lease = self.open_to_write().and_then(|dir| lock::lease(&dir, &file));
        let lease = lease.map_err(|error| self.not_written(&file, error))?;
        Ok(lease.map(|lease| Box::new(lease) as Box<dyn Lease>))
    }
}
