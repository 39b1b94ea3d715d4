//! Where an office's state folder is.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

/// The chosen folder, else the platform's folder for this office. Nothing is created.
pub fn state_path(chosen: Option<&Path>, office: &Path) -> anyhow::Result<PathBuf> {
    let office = resolved(office)?;
    let path = match chosen {
        Some(path) => resolved(path)?,
        None => resolved(&default_path(&office)?)?,
    };
    ensure!(
        !path.starts_with(&office),
        "the state folder {} is inside the office, where bots could change its secrets; name another with --state-dir",
        path.display()
    );
    Ok(path)
}

/// Twelve hex digits that stand for a path or an address in a folder's name.
pub fn short_name(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..6])
}

fn default_path(office: &Path) -> anyhow::Result<PathBuf> {
    let platform = etcetera::choose_base_strategy()
        .context("there is no home folder for Lamplight's state; name one with --state-dir")?;
    let name = office.file_name().unwrap_or_default().to_string_lossy();
    let own = format!("{name}-{}", short_name(office.as_os_str().as_encoded_bytes()));
    Ok(platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("lamplight").join(own))
}

/// The absolute path with links resolved, as far as it exists.
pub fn resolved(path: &Path) -> anyhow::Result<PathBuf> {
    let path =
        std::path::absolute(path).with_context(|| format!("{path:?} is not a usable path"))?;
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Ok(real)
}
