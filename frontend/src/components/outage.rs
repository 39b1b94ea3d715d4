//! The notice that is shown while there is no contact with the server.

use lamplight_shared::wording;
use leptos::prelude::*;

use super::control_flow::Show;
use crate::office::{Contact, Office, use_office};
use crate::poller::use_poller;

#[component]
pub fn OutageNotice() -> impl IntoView {
    let (office, poller) = (use_office(), use_poller());
    view! {
        <Show when=move || office.outage().is_some()>
            <div class="outage">
                <p>
                    <strong>{move || warning(office)}</strong>
                    {move || office.outage().map(|outage| outage.sentence()).unwrap_or_default()}
                </p>
                <button on:click=move |_| poller.poll_now()>"Try now"</button>
            </div>
        </Show>
    }
}

fn warning(office: Office) -> String {
    match office.contact.get() {
        Contact::Lost { last_heard: Some(last_heard), .. } => {
            wording::out_of_date(last_heard, office.now.get())
        }
        _ => wording::no_contact(None).text,
    }
}
