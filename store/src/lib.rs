//! The office and state folders: confined reading, atomic writes under locks, and watching.

pub mod clock;
pub mod folder;
pub mod git;
pub mod office;
pub mod state;
