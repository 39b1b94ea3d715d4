//! The shared notes, which the server lays out and sanitises.

use lamplight_shared::wording::Outage;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::App;
use super::parts::{Entry, effect, element, keyed, live, nothing, paragraph};
use crate::http::{Request, encode};
use crate::json;
use crate::office::Office;

#[derive(Default)]
struct Fetched {
    html: Option<String>,
    etag: Option<String>,
    failure: Option<Outage>,
}

pub fn notes(App { office, router, .. }: App) -> AnyView {
    keyed(move || {
        let query = router.open_note().map(|topic| ["?topic=", &encode(&topic)].concat());
        let url = ["api/notes/html", &query.unwrap_or_default()].concat();
        vec![Entry::new(url.clone(), move || sheet(office, url))]
    })
}

/// HTML that the server has sanitised. Nothing else may be passed to this.
pub fn rendered(class: &'static str, html: String) -> AnyView {
    view! { <div class=class inner_html=html></div> }.into_any()
}

/// Notes do not change the board, so they are asked for after every poll.
fn sheet(office: Office, url: String) -> AnyView {
    let fetched = RwSignal::new(Fetched::default());
    effect(move || {
        office.polled.track();
        if document().hidden() {
            return;
        }
        let if_none_match = fetched.read_untracked().etag.clone();
        let request = Request { if_none_match, ..Request::get(url.clone()) };
        spawn_local(async move {
            let answer = request.send().await;
            let Some(mut fetched) = fetched.try_write() else { return };
            fetched.failure = match answer {
                Ok(reply) if reply.status == 304 => None,
                Ok(reply) => match json::parse(&reply.body).filter(|_| reply.status == 200) {
                    Some(html) => {
                        (fetched.html, fetched.etag) = (Some(html), reply.etag);
                        None
                    }
                    None => Some(reply.into_outage()),
                },
                Err(outage) => Some(outage),
            };
        });
    });
    let standing = live(move || {
        let fetched = fetched.read();
        let words = match (&fetched.failure, &fetched.html) {
            (Some(outage), _) => ["The notes are not up to date. ", &outage.sentence()].concat(),
            (None, None) => "Fetching the notes…".to_owned(),
            (None, Some(_)) => return nothing(),
        };
        paragraph("problem", vec![words.into_any()])
    });
    let body = live(move || rendered("sheets", fetched.read().html.clone().unwrap_or_default()));
    element("div", "notebook", vec![standing.into_any(), body.into_any()])
}
