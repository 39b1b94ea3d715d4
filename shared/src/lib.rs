//! Lamplight's schema, rules and wording. Nothing here does I/O or reads a clock: `now` is an
//! argument.

pub mod board;
pub mod delta;
pub mod history;
pub mod receipts;
mod refusal;
pub mod runs;
pub mod time;
pub mod wording;

// The browser decides nothing, so it is not sent the code that reads, judges and writes.
#[cfg(not(target_arch = "wasm32"))]
pub mod alerts;
#[cfg(not(target_arch = "wasm32"))]
pub mod cadence;
#[cfg(not(target_arch = "wasm32"))]
pub mod change;
#[cfg(not(target_arch = "wasm32"))]
pub mod hooks;
#[cfg(not(target_arch = "wasm32"))]
pub mod judge;
#[cfg(not(target_arch = "wasm32"))]
pub mod limits;
#[cfg(not(target_arch = "wasm32"))]
pub mod metrics;
#[cfg(not(target_arch = "wasm32"))]
pub mod notes;
#[cfg(not(target_arch = "wasm32"))]
pub mod ownership;
#[cfg(not(target_arch = "wasm32"))]
pub mod reading;
#[cfg(not(target_arch = "wasm32"))]
pub mod records;
#[cfg(not(target_arch = "wasm32"))]
pub mod schema;
#[cfg(not(target_arch = "wasm32"))]
pub mod zone;

pub use board::{Attention, AttentionKind, Board, Desk, DeskDetail, Room, State, Tier};
pub use refusal::Refusal;
pub use time::Stamp;
