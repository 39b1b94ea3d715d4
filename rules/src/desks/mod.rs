//! A desk's status file: reading it, changing it, and what is remembered of it.

pub mod decisions;
pub mod last_trouble;
pub mod ownership;
pub mod pattern;
pub mod record;
pub mod report;
pub mod status;
mod superseded;
pub mod unseat;
