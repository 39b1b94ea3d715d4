//! The desks that a host's token is for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::reading::names::check_id;
use crate::reading::quoted;

/// Matches whole ids, and minds case. `*`, `?` and `[…]` are wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DeskPattern(glob::Pattern);

impl DeskPattern {
    pub fn matches(&self, id: &str) -> bool {
        check_id(id).is_ok() && self.0.matches(id)
    }
}

impl FromStr for DeskPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        check_id(text)?;
        glob::Pattern::new(text).map(Self).map_err(|error| {
            format!(
                "{} is not a pattern ({}); write one such as \"web-*\"",
                quoted(text),
                error.msg
            )
        })
    }
}

impl fmt::Display for DeskPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl TryFrom<String> for DeskPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DeskPattern> for String {
    fn from(pattern: DeskPattern) -> Self {
        pattern.to_string()
    }
}
