//! What is safe to do. Offers keep their nodes, and so a confirmation and its focus, for exactly
//! as long as the server offers the same action at the same fence.

use lamplight_shared::runs::{Action, Offer};
use lamplight_shared::wording::inert;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, HtmlElement, MouseEvent};

use super::feed::Feed;
use super::{said, section};
use crate::clipboard;
use crate::views::parts::{
    Entry, button, button_with_event, element, fixed, handler, keyed, live, paragraph, text, when,
};

pub fn recovery(feed: Feed) -> AnyView {
    let outcome = text(move || feed.state.read().outcome.clone());
    let class = text(move || {
        if feed.state.read().has_failed_to_act { "outcome refused" } else { "outcome" }.to_owned()
    });
    let tasks = move || {
        let entry = |offers: &[Offer]| {
            let task = offers[0].task.clone();
            Entry::new(task.clone(), move || choices(feed, task))
        };
        feed.read(|it| it.recovery.chunk_by(|a, b| a.task == b.task).map(entry).collect())
    };
    let read_only = move || {
        let reason = feed.read(|diagnosis| diagnosis.read_only.clone());
        paragraph("sentence", vec![said("", &reason.unwrap_or_default())])
    };
    let content = move || {
        vec![
            when(move || is_read_only(feed), move || live(read_only).into_any()).into_any(),
            keyed(tasks),
        ]
    };
    let has_offers = move || feed.read(|diagnosis| !diagnosis.recovery.is_empty());
    vec![
        view! { <p class=class id="outcome" role="status" tabindex="-1">{outcome}</p> }.into_any(),
        when(has_offers, move || section("recovery", "Safe to do", content())).into_any(),
    ]
    .into_any()
}

fn is_read_only(feed: Feed) -> bool {
    feed.read(|diagnosis| diagnosis.read_only.is_some())
}

/// One task's offers, the recommended one first.
fn choices(feed: Feed, task: String) -> AnyView {
    let heading = element("h4", "", vec![said("", &task)]);
    let offers = keyed(move || {
        let entry = |it: &Offer| {
            let it = it.clone();
            Entry::new(format!("{} {}", it.action.word(), it.fence), move || offer(feed, it))
        };
        feed.read(|it| it.recovery.iter().filter(|offer| offer.task == task).map(entry).collect())
    });
    element("div", "", vec![heading, element("ul", "", vec![offers])])
}

fn offer(feed: Feed, offer: Offer) -> AnyView {
    let (is_open, set_open) = signal(false);
    let (action, task) = (offer.action, offer.task.clone());
    // The ages in a sentence move while the offer stands.
    let sentence = live(move || {
        let is_this = |offer: &&Offer| offer.action == action && offer.task == task;
        let words = feed.read(|it| it.recovery.iter().find(is_this).map(|it| it.sentence.clone()));
        paragraph("sentence", vec![said("", &words.unwrap_or_default())])
    });
    if untrack(|| is_read_only(feed)) {
        let name = paragraph("name", vec![action.label().into_any()]);
        return element("li", "offer", vec![name, sentence.into_any(), command(&offer.command)]);
    }
    let expanded = text(move || is_open.get().to_string());
    let toggle = handler(move |_: MouseEvent| set_open.set(!is_open.get_untracked()));
    let opener = view! { <button class="act" aria-expanded=expanded on:click=toggle>{action.label()}</button> };
    let command = command(&offer.command);
    // It opens below the button, so that a double tap cannot confirm.
    let confirmation =
        when(move || is_open.get(), move || confirmation(feed, offer.clone(), set_open));
    let controls = vec![opener.into_any(), sentence.into_any(), confirmation.into_any()];
    let is_disabled = move || !feed.may_act();
    let controls = view! { <fieldset disabled=is_disabled>{controls}</fieldset> }.into_any();
    element("li", "offer", vec![controls, command])
}

fn confirmation(feed: Feed, offer: Offer, set_open: WriteSignal<bool>) -> AnyView {
    let (reason, set_reason) = signal(String::new());
    let action = offer.action;
    let question = [action.label(), " \u{2068}", &inert(&offer.task), "\u{2069}?"].concat();
    let mut content = vec![paragraph("name", vec![question.into_any()])];
    if action == Action::Escalate {
        let note = handler(move |event| set_reason.set(event_target_value(&event)));
        // 300 characters of any script stay within the kilobyte that a run's texts may have.
        content.push(
            view! { <label on:input=note>"Reason (optional)"<input maxlength="300" autocomplete="off" /></label> }
                .into_any(),
        );
    }
    let confirm = move || {
        set_open.set(false);
        feed.act(offer.clone(), &reason.read_untracked());
        focus("#outcome");
    };
    let dismiss = move || {
        focus(".offer:focus-within .act");
        set_open.set(false);
    };
    let yes = text(move || ["Yes, ", action.word(), " it"].concat());
    content.extend([button("yes", yes, confirm), button("", fixed("Not now"), dismiss)]);
    element("div", "confirmation", content)
}

/// Focus would otherwise be lost with the button that had it.
fn focus(selector: &str) {
    if let Ok(Some(element)) = document().query_selector(selector) {
        _ = element.unchecked_ref::<HtmlElement>().focus();
    }
}

/// Stays usable without contact: the command carries its fence and is checked where it runs.
fn command(command: &str) -> AnyView {
    let (label, set_label) = signal("Copy".to_owned());
    let copy = handler(move |event: MouseEvent| {
        let Some(code) = event_target::<Element>(&event).previous_element_sibling() else { return };
        spawn_local(async move {
            let is_copied = clipboard::copy(&code).await;
            set_label.try_set(if is_copied { "Copied" } else { "Selected" }.to_owned());
        });
    });
    let code = element("code", "", vec![inert(command).into_any()]);
    paragraph("command", vec![code, button_with_event("", text(move || label.get()), copy)])
}
