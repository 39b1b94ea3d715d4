//! What every background task is built from: supervision, saving later, and a way to the board.

mod inbox;
mod saver;
mod supervisor;

pub(crate) use self::inbox::Inbox;
pub(crate) use self::saver::Saver;
pub(crate) use self::supervisor::{Pulse, Supervisor, USUAL_LIMIT};
