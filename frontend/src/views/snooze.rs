//! An attention item's snooze control. It changes nothing itself: the next poll says how things stand.

use gloo_timers::callback::Timeout;
use lamplight_shared::wording::{AttentionRow, inert};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::parts::{element, handler, refusal};
use crate::http::Request;
use crate::json;
use crate::poller::Poller;

const CHOICES: [(&str, &str); 4] =
    [("1h", "1 hour"), ("4h", "4 hours"), ("1d", "1 day"), ("7d", "1 week")];
/// In milliseconds: long enough for the server to have judged the board again.
const SETTLING: u32 = 300;

pub fn snooze(poller: Poller, row: &AttentionRow) -> AnyView {
    let reason = RwSignal::new(String::new());
    let subject = [
        r#"{"kind":""#,
        row.kind.word(),
        r#"","subject":"#,
        &json::quote(&row.subject),
        r#","for":""#,
    ]
    .concat();
    let choose = handler(move |event: web_sys::Event| {
        let request = Request::post_json(
            "snooze".to_owned(),
            [&subject, &event_target_value(&event), "\"}"].concat(),
        );
        // Back to its prompt, so that it never shows a snooze that did not take.
        _ = js_sys::Reflect::set(&event.target().into(), &"selectedIndex".into(), &0.into());
        spawn_local(async move {
            let answer = request.send().await.and_then(|reply| {
                if reply.status == 204 { Ok(()) } else { Err(reply.into_outage()) }
            });
            reason.try_set(
                answer
                    .err()
                    .map(|outage| ["Not snoozed. ", &outage.sentence()].concat())
                    .unwrap_or_default(),
            );
            Timeout::new(SETTLING, move || poller.poll_now()).forget();
        });
    });
    let wake = row.snoozed_until.map(|_| ("0", "Wake now"));
    let option = |(value, words): (&'static str, &'static str)| {
        view! { <option value=value>{words}</option> }.into_any()
    };
    let options: Vec<_> =
        [("", "Snooze")].into_iter().chain(CHOICES).chain(wake).map(option).collect();
    let label = ["Snooze alerts about ", &inert(&row.subject)].concat();
    element(
        "div",
        "snooze",
        vec![
            refusal(reason),
            view! { <select aria-label=label on:change=choose>{options}</select> }.into_any(),
        ],
    )
}
