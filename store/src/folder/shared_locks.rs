//! Keeps the folder of locks as open as the office. One that is not would shut a user out of
//! every file, even their own.

use std::io;
use std::time::Duration;

use cap_std::fs::{Dir, MetadataExt};
use rustix::fs::{Access, AtFlags, RenameFlags, accessat, renameat_with};

use super::lock::{LOCKS, keep_out_of_git, wait_for};
use super::ownership::{match_folder, unique_name};
use super::read;

/// For another process that is doing the same.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(super) fn follow_office(dir: &Dir) -> io::Result<()> {
    if is_as_open(dir, LOCKS)? {
        return Ok(());
    }
    // Everyone who finds it so waits here, and so nobody adds a lock while it is being replaced.
    let Some(_turn) = wait_for(dir.open(".")?.into_std(), LONGEST_WAIT)? else { return Ok(()) };
    match_folder(dir, LOCKS)?;
    let may_write = accessat(dir, LOCKS, Access::WRITE_OK, AtFlags::EACCESS).is_ok();
    // The office's owner need not be in its group, and could be shut out in turn.
    let is_the_owners = dir.symlink_metadata(LOCKS)?.uid() == dir.dir_metadata()?.uid();
    if may_write || is_the_owners || is_as_open(dir, LOCKS)? {
        return Ok(());
    }
    let other = unique_name(LOCKS);
    dir.create_dir(&other)?;
    let replaced = replace(dir, &other);
    // Once they have changed places, this is the old folder, which only its owner may empty.
    let _ = dir.remove_dir_all(&other);
    replaced.and_then(|()| keep_out_of_git(dir))
}

/// Only its owner can change a folder's group, but any writer to the office can put another folder
/// in its place. That one has links to the same files, so a lock that is held stays held.
fn replace(dir: &Dir, new: &str) -> io::Result<()> {
    match_folder(dir, new)?;
    if !is_as_open(dir, new)? {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    for name in read::names(dir, LOCKS)?.iter().filter(|name| !name.starts_with('.')) {
        dir.hard_link(format!("{LOCKS}/{name}"), dir, format!("{new}/{name}"))?;
    }
    Ok(renameat_with(dir, new, dir, LOCKS, RenameFlags::EXCHANGE)?)
}

/// A link is left as someone made it.
fn is_as_open(dir: &Dir, path: &str) -> io::Result<bool> {
    let (office, found) = (dir.dir_metadata()?, dir.symlink_metadata(path)?);
    let lacks_rights = office.mode() & !found.mode() & 0o077 != 0;
    Ok(!found.is_dir() || (found.gid() == office.gid() && !lacks_rights))
}
