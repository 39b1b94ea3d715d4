//! Run blackboards: one JSON document for each multi-agent run, with fenced leases.

mod view;

#[cfg(not(target_arch = "wasm32"))]
pub mod change;
#[cfg(not(target_arch = "wasm32"))]
pub mod diagnosis;
#[cfg(not(target_arch = "wasm32"))]
pub mod document;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod health;
#[cfg(not(target_arch = "wasm32"))]
pub mod log;
#[cfg(not(target_arch = "wasm32"))]
pub mod plan;
#[cfg(not(target_arch = "wasm32"))]
pub mod read;
#[cfg(not(target_arch = "wasm32"))]
pub mod recovery;
#[cfg(not(target_arch = "wasm32"))]
mod steps;
#[cfg(not(target_arch = "wasm32"))]
pub mod text;
#[cfg(not(target_arch = "wasm32"))]
pub mod write;

pub use self::view::{
    Action, Blockage, Diagnosis, Event, Hold, Offer, RunEntry, RunState, TaskRow, TaskStatus,
};
