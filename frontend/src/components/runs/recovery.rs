//! What is safe to do. An offer keeps its elements, and so its confirmation and its focus, for as
//! long as the server offers the same action at the same fence.

use lamplight_shared::runs::{Action, Offer};
use lamplight_shared::wording::inert;
use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos::{ev, html};

use super::open_run::OpenRun;
use super::section::RunSection;
use crate::components::control_flow::{For, Show};
use crate::components::text::BotText;
use crate::{clipboard, dom};

#[component]
pub fn Recovery(run: OpenRun) -> impl IntoView {
    let tasks = move || {
        let mut tasks: Vec<_> = offers(run).into_iter().map(|offer| offer.task).collect();
        tasks.dedup();
        tasks
    };
    view! {
        <p
            id="outcome"
            class=move || if run.outcome().is_ok() { "outcome" } else { "outcome refused" }
            role="status"
            tabindex="-1"
        >
            {move || run.outcome().unwrap_or_else(|failure| failure)}
        </p>
        <Show when=move || !offers(run).is_empty()>
            <RunSection class="recovery" heading="Safe to do">
                {move || read_only_reason(run).map(|text| view! {
                    <p class="sentence"><BotText text /></p>
                })}
                <For each=tasks key=String::clone let:task>
                    <TaskOffers run task />
                </For>
            </RunSection>
        </Show>
    }
}

fn offers(run: OpenRun) -> Vec<Offer> {
    run.with(|diagnosis| diagnosis.recovery.clone()).unwrap_or_default()
}

fn offers_for(run: OpenRun, task: &str) -> Vec<Offer> {
    run.with(|it| it.recovery.iter().filter(|offer| offer.task == task).cloned().collect())
        .unwrap_or_default()
}

fn read_only_reason(run: OpenRun) -> Option<String> {
    run.with(|diagnosis| diagnosis.read_only.clone())?
}

/// One task's offers, the recommended one first.
#[component]
fn TaskOffers(run: OpenRun, task: String) -> impl IntoView {
    let heading = task.clone();
    view! {
        <div>
            <h4><BotText text=heading /></h4>
            <ul>
                <For
                    each=move || offers_for(run, &task)
                    key=|offer| format!("{} {}", offer.action.word(), offer.fence)
                    let:offer
                >
                    <OfferItem run offer />
                </For>
            </ul>
        </div>
    }
}

#[component]
fn OfferItem(run: OpenRun, offer: Offer) -> impl IntoView {
    let command = inert(&offer.command);
    let controls = if read_only_reason(run).is_some() {
        view! { <p class="name">{offer.action.label()}</p> <Explanation run offer /> }.into_any()
    } else {
        view! { <Controls run offer /> }.into_any()
    };
    view! { <li class="offer">{controls} <Command command /></li> }
}

/// Why the action is safe. It follows the diagnosis, because the ages in it change.
#[component]
fn Explanation(run: OpenRun, offer: Offer) -> impl IntoView {
    let latest =
        move || offers_for(run, &offer.task).into_iter().find(|it| it.action == offer.action);
    view! {
        <p class="sentence">
            <bdi>{move || latest().map(|offer| inert(&offer.sentence)).unwrap_or_default()}</bdi>
        </p>
    }
}

#[component]
fn Controls(run: OpenRun, offer: Offer) -> impl IntoView {
    let is_confirming = RwSignal::new(false);
    let on_keydown = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" {
            dismiss(is_confirming);
        }
    };
    view! {
        <fieldset disabled=move || !run.can_recover() on:keydown=on_keydown>
            <button
                class="act"
                aria-expanded=move || is_confirming.get().to_string()
                on:click=move |_| is_confirming.set(!is_confirming.get())
            >
                {offer.action.label()}
            </button>
            <Explanation run offer=offer.clone() />
            // It opens below the button, so that a double tap cannot confirm.
            <Show when=move || is_confirming.get()>
                <Confirmation run offer=offer.clone() is_confirming />
            </Show>
        </fieldset>
    }
}

#[component]
fn Confirmation(run: OpenRun, offer: Offer, is_confirming: RwSignal<bool>) -> impl IntoView {
    let reason = RwSignal::new(String::new());
    let (action, task) = (offer.action, offer.task.clone());
    let confirm = move |_| {
        is_confirming.set(false);
        run.recover(offer.clone(), reason.get());
        focus("#outcome");
    };
    view! {
        <div class="confirmation">
            <p class="name">{action.label()} " " <BotText text=task /> "?"</p>
            {(action == Action::Escalate).then(|| view! {
                <label>
                    "Reason (optional)"
                    // 300 characters of any script fit in the kilobyte that a run's texts may have.
                    <input
                        maxlength="300"
                        autocomplete="off"
                        on:input=move |event| reason.set(event_target_value(&event))
                    />
                </label>
            })}
            <button class="yes" on:click=confirm>{format!("Yes, {} it", action.word())}</button>
            <button on:click=move |_| dismiss(is_confirming)>"Not now"</button>
        </div>
    }
}

fn dismiss(is_confirming: RwSignal<bool>) {
    focus(".offer:focus-within .act");
    is_confirming.set(false);
}

/// Closing a confirmation removes the button that has the focus, so the focus must be moved.
fn focus(selector: &str) {
    if let Some(element) = dom::find(selector) {
        _ = element.focus();
    }
}

/// Stays usable without contact: the command carries its fence and is checked where it runs.
#[component]
fn Command(command: String) -> impl IntoView {
    let code = NodeRef::<html::Code>::new();
    let (label, set_label) = signal("Copy");
    let copy = move |_| {
        let Some(code) = code.get() else { return };
        spawn_local(async move {
            let is_copied = clipboard::copy(&code).await;
            set_label.try_set(if is_copied { "Copied" } else { "Selected" });
        });
    };
    view! {
        <p class="command">
            <code node_ref=code>{command}</code>
            <button on:click=copy>{move || label.get()}</button>
        </p>
    }
}
