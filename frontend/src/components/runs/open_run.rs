//! The state of the run that is open: its latest diagnosis, and the recovery action sent for it.

use lamplight_shared::runs::{self, Diagnosis, Offer};
use lamplight_shared::wording::{self, Outage};
use leptos::prelude::*;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::http::{Request, encode};
use crate::office::{Office, use_office};
use crate::poller::use_poller;
use crate::remote::Remote;

/// Enough tasks to scroll through. The server picks the stuck ones first and counts the rest.
const MOST_TASKS: usize = 60;

#[derive(Clone, Copy)]
pub struct OpenRun {
    office: Office,
    diagnosis: Remote<Diagnosis>,
    /// Takes an offer and a reason for it. Gives a sentence on how that succeeded or failed.
    recovery: Action<(Offer, String), Result<String, String>>,
    is_sending: Memo<bool>,
}

#[derive(Serialize)]
#[serde(tag = "op", rename = "recover")]
struct RecoverRequest<'a> {
    action: runs::Action,
    task: &'a str,
    /// The fence that was on screen, so that the server refuses if the task has changed hands.
    fence: u64,
    #[serde(skip_serializing_if = "str::is_empty")]
    reason: &'a str,
}

impl OpenRun {
    pub fn new(id: &str) -> Self {
        let poller = use_poller();
        let url = format!("api/runs/{}", encode(id));
        // Heartbeats never change the board, so nothing else would say when to ask.
        let diagnosis = Remote::every_poll(format!("{url}?most={MOST_TASKS}"));
        let recovery = Action::new_local(move |(offer, reason): &(Offer, String)| {
            let Offer { action, ref task, fence, .. } = *offer;
            let body = RecoverRequest { action, task, fence, reason: reason.trim() };
            let (request, offer) = (Request::post_json(&url, &body), offer.clone());
            async move {
                let result = request.receive::<IgnoredAny>().await.map(drop);
                diagnosis.invalidate();
                poller.poll_now();
                match result {
                    Ok(()) => Ok(wording::action_outcome(&offer, result)),
                    Err(_) => Err(wording::action_outcome(&offer, result)),
                }
            }
        });
        Self { office: use_office(), diagnosis, recovery, is_sending: recovery.pending() }
    }

    /// Reads from the diagnosis, if there is one.
    pub fn with<T>(self, read: impl FnOnce(&Diagnosis) -> T) -> Option<T> {
        self.diagnosis.with(read)
    }

    /// Why the diagnosis may be out of date, if it may.
    pub fn outage(self) -> Option<Outage> {
        self.diagnosis.failure().or(self.office.outage())
    }

    /// After an action, the offers cannot be trusted until the run has been fetched again.
    pub fn can_recover(self) -> bool {
        self.outage().is_none() && !self.is_sending.get() && !self.diagnosis.is_invalidated()
    }

    pub fn recover(self, offer: Offer, reason: String) {
        self.recovery.dispatch_local((offer, reason));
    }

    /// A sentence about the last action, which is empty before the first.
    pub fn outcome(self) -> Result<String, String> {
        if self.is_sending.get() {
            return Ok("Sending…".to_owned());
        }
        self.recovery.value().get().unwrap_or(Ok(String::new()))
    }
}
