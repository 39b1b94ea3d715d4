//! The commands `lamplight` and `runctl`.

mod backend;
mod child;
mod client;
mod commands;
pub mod lamplight;
mod options;
mod output;
pub mod runctl;
