//! The one way to write: lock, read, change, replace atomically.

use std::fmt;
use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Context;
use cap_std::fs::{MetadataExt, OpenOptions, OpenOptionsExt};
use lamplight_rules::digest::digest;
use lamplight_shared::Size;

use super::{Folder, Unreadable, Version, io_cause, unblocking};

/// Lock files are never renamed or removed, so every process locks the same one.
const LOCKS: &str = ".locks";
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Held until it is dropped or its process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

/// A write that the system refused. It displays as the file, the cause and a remedy.
#[derive(Debug)]
pub struct NotWritten {
    file: String,
    error: io::Error,
}

impl NotWritten {
    pub fn is_for_lack_of_space(&self) -> bool {
        use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(self.error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    }

    pub fn cause(&self) -> String {
        io_cause(&self.error)
    }
}

impl fmt::Display for NotWritten {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remedy = match self.error.kind() {
            _ if self.is_for_lack_of_space() => "free some space",
            ErrorKind::ReadOnlyFilesystem => "mount it for writing",
            ErrorKind::NotADirectory | ErrorKind::NotSeekable => "move away what is in its place",
            _ => "check that this user may write to the folder",
        };
        write!(formatter, "{} was not written ({}); {remedy}", self.file, self.cause())
    }
}

impl std::error::Error for NotWritten {}

impl Folder {
    /// Passes a file's content, or why it has none, to `change` and stores the text that comes
    /// back, all under the file's lock. With no text, nothing is written.
    pub fn update<T>(
        &self,
        path: &str,
        limit: Size,
        change: impl FnOnce(Result<Option<Vec<u8>>, Unreadable>) -> anyhow::Result<(Option<String>, T)>,
    ) -> anyhow::Result<T> {
        // Replacing a link would cut the desk off from the file that its bot writes.
        let target = self.is_link(path).then(|| self.dir.canonicalize(path).ok()).flatten();
        let path = target.as_deref().and_then(Path::to_str).unwrap_or(path);
        let _lock = self.lock(path)?;
        let current = self.read(path, limit).map(|content| content.map(|content| content.bytes));
        let (text, outcome) = change(current)?;
        if let Some(text) = text {
            self.replace(path, text.as_bytes())?;
        }
        Ok(outcome)
    }

    /// Writes a file unless there is one, and says whether it did.
    pub fn create(&self, path: &str, bytes: &[u8]) -> anyhow::Result<bool> {
        let _lock = self.lock(path)?;
        let is_new = !self.has(path);
        if is_new {
            self.replace(path, bytes)?;
        }
        Ok(is_new)
    }

    /// Appends, durably, whatever `addition` makes of the file's last `tail` bytes. The caller holds
    /// a lock that covers the file.
    pub fn append(
        &self,
        path: &str,
        tail: u64,
        addition: impl FnOnce(&[u8]) -> Option<String>,
    ) -> anyhow::Result<()> {
        let append = || {
            let mut end = Vec::new();
            let existing = self
                .has(path)
                .then(|| self.dir.open_with(path, unblocking().read(true).append(true)))
                .transpose()?;
            let existing = existing.map(cap_std::fs::File::into_std);
            if let Some(mut file) = existing.as_ref() {
                file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(tail)))?;
                file.take(tail).read_to_end(&mut end)?;
            }
            let Some(text) = addition(&end) else { return Ok(()) };
            // Whoever may replace the folder's files must be able to append to this one.
            let mode = self.file_mode | self.dir.dir_metadata()?.mode() & 0o022;
            self.make_folder(path.rsplit_once('/').map_or(".", |(parent, _)| parent))?;
            let mut file = existing.map_or_else(|| self.create_new(path, mode), Ok)?;
            file.write_all(text.as_bytes())?;
            file.sync_data()
        };
        append().map_err(|error| self.cannot_write(path, error))
    }

    /// Keeps a file that is about to be replaced under a name that no reader picks up, and returns
    /// that name. A hard link takes no time or space, however large the file is.
    pub fn keep_copy(&self, path: &str) -> anyhow::Result<String> {
        let real = self.dir.canonicalize(path).map_err(|error| self.cannot_write(path, error))?;
        let inode = |name: &Path| self.dir.symlink_metadata(name).ok().map(|found| found.ino());
        // After a replacement that failed, the link is there already.
        let is_usable = |name: &String| !self.has(name) || inode(name.as_ref()) == inode(&real);
        let mut names = (1..).map(|number| format!("{path}.unreadable-{number}"));
        let name = names.find(is_usable).unwrap_or_default();
        if !self.has(&name) && self.dir.hard_link(&real, &self.dir, &name).is_err() {
            let copied = self.dir.copy(path, &self.dir, &name);
            copied.and_then(|_| self.dir.open(&name)?.sync_all()).map_err(|error| {
                let _ = self.dir.remove_file(&name);
                self.cannot_write(&name, error)
            })?;
        }
        Ok(name)
    }

    pub fn lock(&self, path: &str) -> anyhow::Result<Lock> {
        let file = self.open_lock_file(path).map_err(|error| self.cannot_write(path, error))?;
        let file = match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                // The system's wait is fair and prompt but has no time limit, so a thread does it.
                let (sender, receiver) = mpsc::channel();
                std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
                receiver.recv_timeout(LONGEST_WAIT).with_context(|| {
                    format!(
                        "{} has been locked for {} seconds; resume or end the process that is writing it",
                        self.shown(path),
                        LONGEST_WAIT.as_secs()
                    )
                })?
            }
        };
        file.map(Lock).map_err(|error| self.cannot_write(path, error))
    }

    fn open_lock_file(&self, path: &str) -> io::Result<File> {
        // Lower case, because some file systems treat the two spellings as one file.
        let name = format!("{LOCKS}/{:016x}", digest(&path.to_lowercase()));
        let open = || self.dir.open_with(&name, OpenOptions::new().read(true).write(true));
        if let Ok(file) = open() {
            return Ok(file.into_std());
        }
        self.make_folder(LOCKS)?;
        // Whoever made the folder may have been killed, or out of space, before writing this.
        let ignore = format!("{LOCKS}/.gitignore");
        if self.version(&ignore).is_none_or(Version::is_empty) {
            let _ = self.dir.remove_file(&ignore);
            match self.create_new(&ignore, 0o644) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => created?.write_all(b"*\n")?,
            }
        }
        match self.create_new(&name, 0o666) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(open()?.into_std()),
            created => created,
        }
    }

    /// The caller holds a lock that covers `path`.
    pub(crate) fn replace(&self, path: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let (parent, name) = path.rsplit_once('/').unwrap_or((".", path));
        // One name for each file, so that a killed writer leaves at most one behind.
        self.replace_through(&format!("{parent}/.{name}.tmp"), path, bytes)
    }

    /// The same, for a caller whose lock also covers `temporary`.
    pub(crate) fn replace_through(
        &self,
        temporary: &str,
        path: &str,
        bytes: &[u8],
    ) -> anyhow::Result<()> {
        let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
        let write = || {
            self.make_folder(parent)?;
            let _ = self.dir.remove_file(temporary);
            let mut file = self.create_new(temporary, self.file_mode)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            self.dir.rename(temporary, &self.dir, path)?;
            self.dir.open(parent)?.sync_all()
        };
        write().map_err(|error| {
            let _ = self.dir.remove_file(temporary);
            self.cannot_write(path, error)
        })
    }

    /// Makes a folder, and those above it, as open as this one.
    fn make_folder(&self, path: &str) -> io::Result<()> {
        if self.dir.is_dir(path) {
            return Ok(());
        }
        if let Some(parent) =
            Path::new(path).parent().and_then(Path::to_str).filter(|parent| !parent.is_empty())
        {
            self.make_folder(parent)?;
        }
        match self.dir.create_dir(path) {
            Ok(()) => {
                self.hand_over(&self.dir.open(path)?.into_std(), self.dir.dir_metadata()?.mode())
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn create_new(&self, path: &str, mode: u32) -> io::Result<File> {
        let file = self
            .dir
            .open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode))?
            .into_std();
        self.hand_over(&file, mode)?;
        Ok(file)
    }

    /// Sets the mode whatever the umask, and gives what root makes to the folder's owner, so that
    /// a server under another user can still read it. File systems without owners refuse both.
    fn hand_over(&self, file: &File, mode: u32) -> io::Result<()> {
        let folder = self.dir.dir_metadata()?;
        let _ = fchown(file, Some(folder.uid()), Some(folder.gid()));
        let _ = file.set_permissions(Permissions::from_mode(mode));
        Ok(())
    }

    fn cannot_write(&self, path: &str, error: io::Error) -> anyhow::Error {
        NotWritten { file: self.shown(path), error }.into()
    }
}
