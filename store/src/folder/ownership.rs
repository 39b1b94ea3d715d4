//! Who owns what is written, and who else may use it. A write must lock out nobody who could
//! write before: not the file's bot, its group, or a server that runs as another user.

use std::fs::{File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, fchown};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{RenameFlags, renameat_with};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid};

use super::read::non_blocking;

#[derive(Clone, Copy)]
pub(super) struct Ownership {
    user: u32,
    group: u32,
    pub mode: u32,
}

impl Ownership {
    pub fn of(metadata: &Metadata) -> Self {
        Self { user: metadata.uid(), group: metadata.gid(), mode: metadata.mode() }
    }

    /// The folder's owner and group, with this mode.
    pub fn within(dir: &Dir, mode: u32) -> io::Result<Self> {
        Ok(Self { mode, ..Self::of(&dir.dir_metadata()?) })
    }

    /// Sets as much as this user may, whatever the umask, and says whether that included the owner.
    /// A file system without owners refuses all of it.
    pub fn apply(self, file: &File) -> bool {
        let has_owner = fchown(file, Some(self.user), Some(self.group)).is_ok();
        if !has_owner {
            // Only root may give a file away, but any member of a group may choose that group.
            let _ = fchown(file, None, Some(self.group));
        }
        let _ = file.set_permissions(Permissions::from_mode(self.mode));
        has_owner
    }
}

/// Makes a file that has the folder's owner and group.
pub(super) fn create_file(dir: &Dir, key: &str, mode: u32) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let file = dir.open_with(key, options.write(true).create_new(true).mode(mode))?.into_std();
    Ownership::within(dir, mode)?.apply(&file);
    Ok(file)
}

/// Gives a file the owner, group and mode of the one that it will replace. If the owner cannot be
/// kept in a folder that a group shares, the former owner goes on writing as one of that group.
pub(super) fn inherit(dir: &Dir, file: &File, replaced: &Metadata) -> io::Result<()> {
    let earlier = Ownership { mode: replaced.mode() & 0o777, ..Ownership::of(replaced) };
    let is_shared = dir.dir_metadata()?.mode() & 0o020 != 0;
    if !earlier.apply(file) && is_shared {
        Ownership::within(dir, earlier.mode | 0o060)?.apply(file);
    }
    Ok(())
}

/// Makes a folder, and those above it, as open as `dir`.
pub(super) fn create_folder(dir: &Dir, path: &str) -> io::Result<()> {
    if path == "." {
        return Ok(());
    }
    create_folder(dir, split(path).0)?;
    if dir.is_dir(path) {
        share_with_group(dir, path);
        return Ok(());
    }
    create_ready(dir, path, |name| dir.create_dir(name).and_then(|()| match_folder(dir, name)))
}

/// Has `create` make an empty file or folder under another name, and moves it to `path` unless
/// something is there. Nobody then meets it before it has its group and mode, even after a kill.
pub(super) fn create_ready(
    dir: &Dir,
    path: &str,
    create: impl Fn(&str) -> io::Result<()>,
) -> io::Result<()> {
    let ((above, name), draft) = (split(path), unique_name(".new"));
    let parent = dir.open_dir(above)?;
    let moved = create(&format!("{above}/{draft}"))
        .map(|()| renameat_with(&parent, &draft, &parent, name, RenameFlags::NOREPLACE));
    if !matches!(moved, Ok(Ok(()))) {
        let _ = parent.remove_dir(&draft).or_else(|_| parent.remove_file(&draft));
    }
    match moved? {
        Ok(()) | Err(Errno::EXIST) => Ok(()),
        // Some file systems, NFS among them, cannot rename without replacing.
        Err(_) => match create(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            created => created,
        },
    }
}

/// Gives a subfolder the owner, group and mode of `dir`.
pub(super) fn match_folder(dir: &Dir, path: &str) -> io::Result<()> {
    Ownership::of(&dir.dir_metadata()?).apply(&dir.open(path)?.into_std());
    Ok(())
}

/// In an office that is not setgid, a folder or a log may have been left to its maker's own group.
/// When its maker next writes there, it passes to the office's. Any other group was chosen, and stays.
pub(super) fn share_with_group(dir: &Dir, path: &str) {
    if let Some((found, group)) = kept_from_group(dir, path)
        && (found.uid(), found.gid()) == (geteuid().as_raw(), getegid().as_raw())
        && let Ok(file) = dir.open_with(path, non_blocking().read(true))
    {
        let _ = fchown(file.into_std(), None, Some(group));
    }
}

/// Adds the remedy to a refusal that comes of such a folder or log, which only its maker can mend.
pub(super) fn explain(dir: &Dir, key: &str, error: io::Error) -> io::Error {
    let mut paths = key.match_indices('/').map(|(end, _)| &key[..end]).chain([key]);
    match paths.find_map(|path| Some((path, kept_from_group(dir, path)?.1))) {
        Some((path, group)) if error.kind() == ErrorKind::PermissionDenied => io::Error::new(
            error.kind(),
            format!(
                "permission denied: {path} does not have the office's group; `chgrp --recursive {group}` on it, as root, mends that"
            ),
        ),
        _ => error,
    }
}

/// With the office's group, if both are meant for a group to write to but have different ones.
fn kept_from_group(dir: &Dir, path: &str) -> Option<(Metadata, u32)> {
    let (office, found) = (dir.dir_metadata().ok()?, dir.symlink_metadata(path).ok()?);
    let is_shared = office.mode() & found.mode() & 0o020 != 0 && !found.is_symlink();
    (is_shared && found.gid() != office.gid()).then(|| (found, office.gid()))
}

pub(super) fn unique_name(start: &str) -> String {
    format!("{start}-{:016x}", RandomState::new().hash_one(start))
}

/// A key's folder and its name there.
pub(super) fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or((".", key))
}
