//! The digest of what a producer examined.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::anyhow;
use lamplight_store::io_cause;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::options::open_input;

pub fn digest(path: &Path) -> anyhow::Result<String> {
    let digest = if path.is_dir() { of_folder(path) } else { of_file(path) };
    let digest = digest.map_err(|error| {
        anyhow!("{} cannot be read ({}); check --scanned", path.display(), io_cause(&error))
    })?;
    Ok(format!("sha256:{digest}"))
}

fn of_file(path: &Path) -> io::Result<String> {
    let (mut input, mut hasher) =
        (BufReader::with_capacity(1 << 16, open_input(path)?), Sha256::new());
    while let chunk @ [_, ..] = input.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        input.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// Of one line for each regular file, `HEX  ./PATH`, in the order of the paths' bytes.
fn of_folder(root: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            lines.push((name.as_os_str().as_encoded_bytes().to_owned(), of_file(entry.path())?));
        }
    }
    lines.sort();
    let mut hasher = Sha256::new();
    lines.iter().for_each(|(name, digest)| {
        hasher.update([digest.as_bytes(), b"  ./", name, b"\n"].concat())
    });
    Ok(hex::encode(hasher.finalize()))
}
