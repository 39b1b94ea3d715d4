//! A folder that no path or symbolic link can lead out of.

mod write;

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use lamplight_shared::{Size, Stamp};
use rustix::fs::OFlags;

pub use self::write::{Lock, NotWritten};

/// Paths given to its methods are relative to it.
pub struct Folder {
    dir: Dir,
    path: PathBuf,
    file_mode: u32,
}

pub struct Content {
    pub bytes: Vec<u8>,
    pub version: Version,
}

/// Changes whenever a file or folder does, as far as its metadata can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    inode: u64,
    length: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            length: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn written(self) -> Stamp {
        Stamp::from_unix(self.modified.0)
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// `self`, unless a second write within the file system's clock tick could go unnoticed.
    pub fn settled(self) -> Option<Self> {
        ((crate::clock::now().unix() - self.changed.0).abs() > 2).then_some(self)
    }
}

/// Why a file that exists cannot be read. It displays as a sentence with a remedy.
#[derive(Debug)]
pub enum Unreadable {
    TooLarge(Size),
    NotAFile,
    BadLink,
    Refused(io::Error),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(limit) => {
                write!(formatter, "The file is larger than the limit of {limit}; keep long content elsewhere and point to it.")
            }
            Self::NotAFile => formatter.write_str("It is not a regular file; replace it with one, or rename it."),
            Self::BadLink => formatter.write_str(
                "It is a link that leads nowhere or out of the folder; put the file itself there, or use a relative link within the folder.",
            ),
            Self::Refused(error) => {
                write!(formatter, "The file cannot be opened ({}); let Lamplight's user read it.", io_cause(error))
            }
        }
    }
}

impl std::error::Error for Unreadable {}

impl Folder {
    /// Opens a folder whose files other users may read.
    pub fn open(path: &Path) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(path, ambient_authority())?;
        Ok(Self { dir, path: path.to_owned(), file_mode: 0o644 })
    }

    /// Opens a folder whose files only their owner may read.
    pub fn open_private(path: &Path) -> io::Result<Self> {
        let folder = Self { file_mode: 0o600, ..Self::open(path)? };
        if folder.dir.dir_metadata()?.mode() & 0o002 != 0 {
            return Err(io::Error::other("every user may write to it"));
        }
        Ok(folder)
    }

    /// A file's path as the user would write it.
    pub fn shown(&self, path: &str) -> String {
        self.path.join(path).display().to_string()
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: &str, limit: Size) -> Result<Option<Content>, Unreadable> {
        let file = match self.dir.open_with(path, unblocking().read(true)) {
            Ok(file) => file,
            Err(_) if self.is_link(path) && self.version(path).is_none() => {
                return Err(Unreadable::BadLink);
            }
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) => return Err(Unreadable::Refused(error)),
        };
        let metadata = file.metadata().map_err(Unreadable::Refused)?;
        if !metadata.is_file() {
            return Err(Unreadable::NotAFile);
        }
        if metadata.len() > limit.0 {
            return Err(Unreadable::TooLarge(limit));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(Unreadable::Refused)?;
        Ok(Some(Content { bytes, version: Version::of(&metadata) }))
    }

    /// The names in a folder, in no order; none if there is no such folder. A name that is not
    /// UTF-8 has replacement characters, and cannot be opened.
    pub fn list(&self, path: &str) -> io::Result<Vec<String>> {
        match self.dir.read_dir(path) {
            Ok(entries) => {
                entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
            }
            // A plain file may share a folder's name; a pipe or a broken link may be hiding one.
            Err(error)
                if is_absent(&error)
                    && path != "."
                    && (!self.has(path) || self.dir.is_file(path)) =>
            {
                Ok(Vec::new())
            }
            Err(error) => Err(error),
        }
    }

    pub fn version(&self, path: &str) -> Option<Version> {
        self.dir.metadata(path).ok().as_ref().map(Version::of)
    }

    pub fn device(&self) -> io::Result<u64> {
        Ok(self.dir.dir_metadata()?.dev())
    }

    /// Whether anything has this name, a broken link included.
    pub fn has(&self, path: &str) -> bool {
        self.dir.symlink_metadata(path).is_ok()
    }

    fn is_link(&self, path: &str) -> bool {
        self.dir.symlink_metadata(path).is_ok_and(|metadata| metadata.is_symlink())
    }
}

/// Without this flag, opening a named pipe waits for its other end.
fn unblocking() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    options
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The system's message without its number.
pub fn io_cause(error: &io::Error) -> String {
    let message = error.to_string().to_lowercase();
    message.split(" (os error").next().unwrap_or_default().to_owned()
}
