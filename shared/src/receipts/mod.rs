//! Producer receipts: a producer signs for its output, even when that is nothing.

mod view;

#[cfg(not(target_arch = "wasm32"))]
pub mod history;
#[cfg(not(target_arch = "wasm32"))]
pub mod path;
#[cfg(not(target_arch = "wasm32"))]
pub mod receipt;
#[cfg(not(target_arch = "wasm32"))]
pub mod signature;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod standing;
#[cfg(not(target_arch = "wasm32"))]
pub mod verdict;

pub use self::view::{Cycle, Ground, History, Producer, Verdict};
