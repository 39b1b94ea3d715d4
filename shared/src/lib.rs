//! Lamplight's schema, rules and wording. Nothing here does I/O or reads a clock: `now` is an
//! argument.

pub mod board;
pub mod delta;
pub mod time;
pub mod wording;

pub use board::{Attention, AttentionKind, Board, Desk, DeskDetail, Room, State, Tier};
pub use time::Stamp;
