//! Small pieces of text that many views use.

use lamplight_shared::wording::inert;
use leptos::prelude::*;

/// A bot's words, isolated so that they cannot reorder the text around them.
#[component]
pub fn BotText(
    #[prop(into)] text: String,
    #[prop(optional)] class: Option<&'static str>,
) -> impl IntoView {
    view! { <bdi class=class>{inert(&text)}</bdi> }
}

/// What an empty view says, with the command that would fill it.
#[component]
pub fn EmptyState(sentence: &'static str, command: &'static str) -> impl IntoView {
    view! { <p class="empty">{sentence} " " <code>{command}</code></p> }
}

/// A paragraph of Lamplight's own words, left out if there are none.
#[component]
pub fn Note(class: &'static str, text: Option<String>) -> impl IntoView {
    text.map(|text| view! { <p class=class>{text}</p> })
}
