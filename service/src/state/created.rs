//! The desks that hosts' tokens have made, so that a script gone wrong cannot fill the office.

use std::collections::BTreeMap;

use lamplight_rules::desks::pattern::DeskPattern;
use lamplight_rules::digest::stable_digest;
use lamplight_rules::limits::DESKS_PER_TOKEN;
use lamplight_shared::Stamp;
use lamplight_shared::time::MINUTE;
use serde::{Deserialize, Serialize};

use super::StateFile;

/// For this long, a desk with no file may still be about to get one.
const BEING_MADE: i64 = MINUTE;

/// Tokens with the same pattern share one, so replacing a token does not start the count again.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Created {
    /// When each was made, by its id.
    desks: BTreeMap<String, Stamp>,
}

impl StateFile for Created {
    /// The folder that has one for each pattern.
    const NAME: &'static str = "created";
    const VERSION: u32 = 1;
}

impl Created {
    pub fn key(pattern: &DeskPattern) -> String {
        format!("{}/{:016x}.json", Self::NAME, stable_digest(&pattern.to_string()))
    }

    /// Counts a new desk, unless there is no room. Those that no longer exist make room.
    pub fn add(&mut self, id: &str, now: Stamp, exists: impl Fn(&str) -> bool) -> bool {
        self.desks.remove(id);
        if self.desks.len() >= DESKS_PER_TOKEN {
            self.desks.retain(|id, made| (now - *made).abs() <= BEING_MADE || exists(id));
        }
        let has_room = self.desks.len() < DESKS_PER_TOKEN;
        self.desks.extend(has_room.then(|| (id.to_owned(), now)));
        has_room
    }
}
