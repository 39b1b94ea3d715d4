//! Keeps the open run current, and sends the actions taken on it.

use lamplight_shared::runs::{Diagnosis, Offer};
use lamplight_shared::wording::{self, Outage};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::http::{Request, encode};
use crate::json;
use crate::office::Contact;
use crate::views::App;
use crate::views::parts::effect;

/// Enough tasks to scroll through. The server picks the stuck ones first and counts the rest.
const MOST: &str = "?most=60";

#[derive(Clone, Copy)]
pub struct Feed {
    app: App,
    pub state: ReadSignal<State>,
    writer: WriteSignal<State>,
}

#[derive(Default)]
pub struct State {
    /// The last one received, kept through an outage.
    pub diagnosis: Option<Diagnosis>,
    /// Why the latest request brought none.
    pub failure: Option<Outage>,
    /// How the last action ended.
    pub outcome: String,
    pub has_failed_to_act: bool,
    is_acting: bool,
    url: String,
    /// Requests are numbered, so that a slow answer cannot replace a newer one.
    asked: u32,
    answered: u32,
    /// The last request made before an action ended. Its offers may be spent.
    outdated: u32,
}

impl Feed {
    /// Heartbeats never change the board, so the run is asked for after every poll.
    pub fn start(app: App, id: &str) -> Self {
        let url = ["api/runs/", &encode(id)].concat();
        let (state, writer) = signal(State { url, ..State::default() });
        let feed = Self { app, state, writer };
        effect(move || {
            app.office.polled.track();
            if document().hidden() {
                writer.write().failure = Some(Outage::Asleep);
            } else {
                feed.refresh();
            }
        });
        feed
    }

    /// Reads from the diagnosis, and subscribes to it.
    pub fn read<T: Default>(self, read: impl FnOnce(&Diagnosis) -> T) -> T {
        self.state.read().diagnosis.as_ref().map(read).unwrap_or_default()
    }

    /// Why what is on show cannot be vouched for, if it cannot.
    pub fn doubt(self) -> Option<Outage> {
        self.state.read().failure.clone().or(match self.app.office.contact.get() {
            Contact::Lost { outage, .. } => Some(outage),
            _ => None,
        })
    }

    pub fn may_act(self) -> bool {
        let state = self.state.read();
        self.doubt().is_none() && !state.is_acting && state.answered > state.outdated
    }

    fn refresh(self) {
        let Some(mut state) = self.writer.try_write_untracked() else { return };
        state.asked += 1;
        let (number, request) = (state.asked, Request::get([&state.url, MOST].concat()));
        drop(state);
        spawn_local(async move {
            let answer = request.receive().await;
            let Some(mut state) = self.writer.try_write().filter(|it| it.answered < number) else {
                return;
            };
            state.answered = number;
            state.failure = answer.as_ref().err().cloned();
            match answer {
                Ok(diagnosis) => state.diagnosis = Some(diagnosis),
                // The run is gone or unreadable, so nothing said of it before still holds.
                Err(Outage::Refused { status: 404 | 409, .. }) => state.diagnosis = None,
                Err(_) => {}
            }
        });
    }

    /// Sends the offer's own fence, so the server refuses it if the task has changed hands.
    pub fn act(self, offer: Offer, reason: &str) {
        let reason = match reason.trim_ascii() {
            "" => String::new(),
            reason => [r#","reason":"#, &json::quote(reason)].concat(),
        };
        let (action, task, fence) = (offer.action.word(), json::quote(&offer.task), offer.fence);
        let body = format!(
            r#"{{"op":"recover","action":"{action}","task":{task},"fence":{fence}{reason}}}"#
        );
        let mut state = self.writer.write();
        (state.is_acting, state.has_failed_to_act) = (true, false);
        state.outcome = "Sending…".to_owned();
        let request = Request::post_json(state.url.clone(), body);
        drop(state);
        spawn_local(async move {
            let answer = request.send().await.and_then(|reply| match reply.status {
                // A captive portal answers 200 too.
                200 if js_sys::JSON::parse(&reply.body).is_ok() => Ok(()),
                _ => Err(reply.into_outage()),
            });
            if let Some(mut state) = self.writer.try_write() {
                (state.is_acting, state.has_failed_to_act) = (false, answer.is_err());
                state.outcome = wording::action_outcome(&offer, answer);
                state.outdated = state.asked;
            }
            self.refresh();
            self.app.poller.poll_now();
        });
    }
}
