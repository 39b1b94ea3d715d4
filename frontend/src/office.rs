//! What the page knows. The poller writes it and the views read it.

use lamplight_shared::wording::Outage;
use lamplight_shared::{Board, Stamp};
use leptos::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Office {
    /// The last board received, kept through any outage.
    pub board: RwSignal<Option<Board>>,
    pub contact: RwSignal<Contact>,
    /// The server's time, for ages.
    pub now: RwSignal<Stamp>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Contact {
    #[default]
    Connecting,
    Live,
    Lost {
        last_heard: Option<Stamp>,
        outage: Outage,
    },
    SignedOut,
}

impl Contact {
    /// The value of the page's `data-contact`.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Live => "live",
            Self::Lost { .. } => "lost",
            Self::SignedOut => "signed-out",
        }
    }
}

impl Office {
    /// Reads from the board, and subscribes to it.
    pub fn read<T: Default>(self, read: impl FnOnce(&Board) -> T) -> T {
        self.board.read().as_ref().map(read).unwrap_or_default()
    }
}
