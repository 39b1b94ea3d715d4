//! An attention item's snooze control. It shows no snooze itself: the poll that follows does.

use lamplight_shared::AttentionKind;
use lamplight_shared::wording::inert;
use leptos::ev;
use leptos::prelude::*;
use serde::Serialize;
use web_sys::HtmlSelectElement;

use super::submit::{SubmitError, submit_action};
use crate::http::Request;

/// Long enough for the server to have judged the board again.
const POLL_DELAY_MS: u32 = 300;

#[derive(Serialize)]
struct SnoozeRequest<'a> {
    kind: AttentionKind,
    subject: &'a str,
    #[serde(rename = "for")]
    length: &'a str,
}

#[component]
pub fn Snooze(kind: AttentionKind, subject: String, is_snoozed: bool) -> impl IntoView {
    let snooze = submit_action(Some(POLL_DELAY_MS));
    let label = format!("Snooze alerts about {}", inert(&subject));
    let choose = move |event: ev::Event| {
        let select: HtmlSelectElement = event_target(&event);
        let body = SnoozeRequest { kind, subject: &subject, length: &select.value() };
        snooze.dispatch_local(Request::post_json("snooze", &body));
        // Back to the prompt, so that the control never shows a snooze that failed.
        select.set_selected_index(0);
    };

    view! {
        <div class="snooze">
            <SubmitError action=snooze prefix="Not snoozed. " />
            <select aria-label=label on:change=choose>
                <option value="">"Snooze"</option>
                <option value="1h">"1 hour"</option>
                <option value="4h">"4 hours"</option>
                <option value="1d">"1 day"</option>
                <option value="7d">"1 week"</option>
                {is_snoozed.then(|| view! { <option value="0">"Wake now"</option> })}
            </select>
        </div>
    }
}
