//! Who owns what is written, and who else may use it. A write must lock out nobody who could
//! write before: not the file's bot, its group, or a server that runs as another user.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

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
    if path.is_empty() || dir.is_dir(path) {
        return Ok(());
    }
    create_folder(dir, Path::new(path).parent().and_then(Path::to_str).unwrap_or_default())?;
    match dir.create_dir(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.and_then(|()| match_folder(dir, path)),
    }
}

/// Gives a subfolder the owner, group and mode of `dir`.
pub(super) fn match_folder(dir: &Dir, path: &str) -> io::Result<()> {
    Ownership::of(&dir.dir_metadata()?).apply(&dir.open(path)?.into_std());
    Ok(())
}
