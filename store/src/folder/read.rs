//! Reading files, whatever someone has put in their place.

use std::io::{self, ErrorKind, Read};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use lamplight_shared::{Size, Stamp};
use rustix::fs::OFlags;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Document, ReadError, Version, clock, io_cause};

/// In seconds: the coarsest clock that a file system dates its files by.
const CLOCK_TICK: i64 = 2;

pub(super) fn document(dir: &Dir, key: &str, limit: Size) -> Result<Option<Document>, ReadError> {
    let file = match dir.open_with(key, non_blocking().read(true)) {
        Ok(file) => file,
        Err(error) => return version(dir, key)?.map_or(Ok(None), |_| absent_or_refused(&error)),
    };
    let metadata = file.metadata().map_err(|error| refused(&error))?;
    if !metadata.is_file() {
        return Err(ReadError::Unreadable(
            "It is not a regular file; replace it with one, or rename it.".to_owned(),
        ));
    }
    if metadata.len() > limit.0 {
        return Err(ReadError::TooLarge(limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(|error| refused(&error))?;
    Ok(Some(Document { bytes, version: version_of(&metadata) }))
}

pub(super) fn version(dir: &Dir, key: &str) -> Result<Option<Version>, ReadError> {
    match dir.metadata(key) {
        Ok(metadata) => Ok(Some(version_of(&metadata))),
        Err(_) if is_link(dir, key) => Err(ReadError::Unreadable(
            "It is a link that leads nowhere or out of the folder; put the file itself there, or use a relative link within the folder.".to_owned(),
        )),
        Err(error) => absent_or_refused(&error),
    }
}

/// A name that is not UTF-8 has replacement characters, and cannot be opened.
pub(super) fn names(dir: &Dir, prefix: &str) -> io::Result<Vec<String>> {
    match dir.read_dir(if prefix.is_empty() { "." } else { prefix }) {
        Ok(entries) => {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        }
        // A plain file may share a folder's name; a pipe or a broken link may be hiding one.
        Err(error)
            if is_absent(&error)
                && !prefix.is_empty()
                && (dir.symlink_metadata(prefix).is_err() || dir.is_file(prefix)) =>
        {
            Ok(Vec::new())
        }
        Err(error) => Err(error),
    }
}

pub(super) fn is_link(dir: &Dir, key: &str) -> bool {
    dir.symlink_metadata(key).is_ok_and(|metadata| metadata.is_symlink())
}

/// Without this flag, opening a named pipe waits for its other end.
pub(super) fn non_blocking() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    options
}

fn version_of(metadata: &Metadata) -> Version {
    let identity = [metadata.ino(), metadata.len()].map(u64::cast_signed);
    let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
    let bytes: Vec<u8> = identity.into_iter().chain(times).flat_map(i64::to_le_bytes).collect();
    Version {
        revision: xxh3_64(&bytes),
        written: Stamp::from_unix(metadata.mtime()),
        is_settled: (clock::now().unix() - metadata.ctime()).abs() > CLOCK_TICK,
    }
}

fn absent_or_refused<T>(error: &io::Error) -> Result<Option<T>, ReadError> {
    if is_absent(error) { Ok(None) } else { Err(refused(error)) }
}

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn refused(error: &io::Error) -> ReadError {
    ReadError::Unreadable(format!(
        "The file cannot be opened ({}); let Lamplight's user read it.",
        io_cause(error)
    ))
}
