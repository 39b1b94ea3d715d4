//! What a server remembers of its office, so that a restart does not make a loss look like a choice.

use lamplight_shared::Stamp;
use serde::{Deserialize, Serialize};

use super::StateFile;

/// The last config that could be read. It stays in force while the office's own is broken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastConfig {
    /// Absent if the office had no config.
    pub text: Option<String>,
    pub written: Stamp,
}

impl StateFile for LastConfig {
    const NAME: &'static str = "last-config.json";
    const VERSION: u32 = 1;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastOffice {
    /// Whether it had anything to judge. If it is found empty at a start, it is then a fault.
    pub was_in_use: bool,
}

impl StateFile for LastOffice {
    const NAME: &'static str = "last-office.json";
    const VERSION: u32 = 1;
}
