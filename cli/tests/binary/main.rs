//! The built binary, on real folders and over real HTTP.

mod commands;
mod serving;
mod support;
