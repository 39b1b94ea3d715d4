//! The office and state folders: confined reading, atomic writes under locks, and watching.

pub mod clock;
pub mod folder;
pub mod office;
pub mod state;
