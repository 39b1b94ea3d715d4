//! Run blackboards: one JSON document for each multi-agent run, with fenced leases.

pub mod change;
pub mod diagnosis;
pub mod document;
pub(crate) mod health;
pub mod log;
pub mod needs;
pub mod plan;
pub mod read;
pub mod record;
pub mod recovery;
mod steps;
pub mod text;
pub mod write;
