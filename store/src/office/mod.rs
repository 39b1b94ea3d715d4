//! The office folder. Bots can write anything in it, so nothing in it is trusted.

mod desks;
mod documents;
mod inspect;
mod reader;
mod report;
mod watch;

use std::io;
use std::path::Path;

use anyhow::anyhow;

pub use self::documents::detail;
pub use self::inspect::inspect;
pub use self::reader::{Changes, Reader};
pub use self::report::{Filed, report};
pub use self::watch::{Basis, Pass, Watch};
use crate::folder::{Folder, plainly};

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
    format!("The office folder {} cannot be read ({}); {remedy}.", path.display(), plainly(error))
}
