//! What pings and agent runtimes' hooks say, as reports.

pub mod hooks;
pub mod ping;
