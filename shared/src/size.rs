//! Sizes, as limits name them.

use std::fmt;

const KIB: u64 = 1024;

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 / KIB {
            kib @ ..KIB => write!(formatter, "{kib} KiB"),
            kib => write!(formatter, "{} MiB", kib / KIB),
        }
    }
}
