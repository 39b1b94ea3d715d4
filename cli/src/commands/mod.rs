//! One module for each command: its options, and what it does.

pub mod check;
pub mod demo;
pub mod init;
pub mod password;
pub mod receipt;
pub mod report;
pub mod schema;
pub mod serve;
pub mod status;
pub mod token;
pub mod wrap;
