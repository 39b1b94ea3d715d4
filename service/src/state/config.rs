//! The last config that a server could read. It stays in force across a restart while the office's
//! own is broken.

use lamplight_shared::Stamp;
use serde::{Deserialize, Serialize};

use super::StateFile;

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
