//! The private state folder: what bots must not be able to read or write.

pub mod access;
pub mod history;
pub mod keys;
pub mod password;
pub mod snoozes;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use etcetera::BaseStrategy;
use lamplight_shared::Size;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::folder::{Folder, Unreadable, io_cause};

const LIMIT: Size = Size(64 << 20);

/// A JSON file in the state folder.
pub trait StateFile: Default + Serialize + DeserializeOwned {
    const NAME: &'static str;
    /// Raised when an older Lamplight could no longer read the file without loss.
    const VERSION: u32;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Clone, Debug)]
pub struct StateFolder {
    path: PathBuf,
}

impl StateFolder {
    /// The chosen folder, else the platform's folder for this office. Nothing is created yet.
    pub fn locate(chosen: Option<&Path>, office: &Path) -> anyhow::Result<Self> {
        let office = resolved(office)?;
        let path = match chosen {
            Some(path) => resolved(path)?,
            None => {
                let platform = etcetera::choose_base_strategy().context(
                    "there is no home folder for Lamplight's state; name one with --state-dir",
                )?;
                let name = office.file_name().unwrap_or_default().to_string_lossy();
                let own =
                    format!("{name}-{}", &fingerprint(office.as_os_str().as_encoded_bytes())[..12]);
                resolved(
                    &platform
                        .state_dir()
                        .unwrap_or_else(|| platform.data_dir())
                        .join("lamplight")
                        .join(own),
                )?
            }
        };
        ensure!(
            !path.starts_with(&office),
            "the state folder {} is inside the office, where bots could change its secrets; name another with --state-dir",
            path.display()
        );
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the folder, making it if need be.
    pub fn open(&self) -> anyhow::Result<Folder> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.path);
        made.and_then(|()| Folder::open_private(&self.path))
            .map_err(|error| self.cannot_open(&error))
    }

    /// The default value if there is no such file.
    pub fn load<T: StateFile>(&self) -> anyhow::Result<T> {
        match Folder::open_private(&self.path) {
            Ok(folder) => self
                .parse(folder.read(T::NAME, LIMIT).map(|found| found.map(|content| content.bytes))),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(T::default()),
            Err(error) => Err(self.cannot_open(&error)),
        }
    }

    /// Changes a file under its lock. If `change` fails, nothing is written.
    pub fn update<T: StateFile, R>(
        &self,
        change: impl FnOnce(&mut T) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.open()?.update(T::NAME, LIMIT, |current| {
            let mut content = self.parse(current)?;
            let outcome = change(&mut content)?;
            Ok((
                Some(
                    serde_json::to_string_pretty(&Versioned { version: T::VERSION, content })?
                        + "\n",
                ),
                outcome,
            ))
        })
    }

    fn parse<T: StateFile>(
        &self,
        current: Result<Option<Vec<u8>>, Unreadable>,
    ) -> anyhow::Result<T> {
        let path = self.path.join(T::NAME);
        let Some(bytes) = current.with_context(|| path.display().to_string())? else {
            return Ok(T::default());
        };
        let damaged = |error| {
            anyhow!(
                "{} is damaged ({error}); restore it, or move it away to start afresh",
                path.display()
            )
        };
        let Versioned { version, content: () } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version > T::VERSION {
            bail!(
                "{} was written by a newer Lamplight (format {version}); upgrade this one",
                path.display()
            );
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    fn cannot_open(&self, error: &std::io::Error) -> anyhow::Error {
        anyhow!(
            "the state folder {} cannot be opened ({}); name another with --state-dir",
            self.path.display(),
            io_cause(error)
        )
    }
}

/// SHA-256, in hex.
pub fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The absolute path with links resolved, as far as it exists.
fn resolved(path: &Path) -> anyhow::Result<PathBuf> {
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
