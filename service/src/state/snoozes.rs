//! The subjects that nobody is to be alerted about for a while.

use std::collections::BTreeMap;

use lamplight_shared::Stamp;
use serde::{Deserialize, Serialize};

use super::StateFile;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snoozes {
    /// By the subject's key.
    pub until: BTreeMap<String, Stamp>,
}

impl StateFile for Snoozes {
    const NAME: &'static str = "snoozes.json";
    const VERSION: u32 = 1;
}
