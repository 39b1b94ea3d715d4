//! Something that cannot be read or does not work, and since when.

use lamplight_shared::Stamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: String,
    pub since: Stamp,
}

impl Fault {
    /// A fault that follows on from an earlier one keeps the instant at which that began.
    pub(crate) fn continuing(earlier: Option<&Self>, cause: String, first_seen: Stamp) -> Self {
        Self { cause, since: earlier.map_or(first_seen, |fault| fault.since) }
    }
}
