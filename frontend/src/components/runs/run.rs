//! One run, for a stranger woken at night: its state, what to do, then the evidence.

use lamplight_shared::runs::{Blockage, Diagnosis, Event, RunEntry};
use lamplight_shared::wording::{self, inert};
use leptos::html;
use leptos::prelude::*;
use web_sys::HtmlElement;

use super::list::run_class;
use super::open_run::OpenRun;
use super::recovery::Recovery;
use super::section::RunSection;
use super::tasks::TaskTable;
use super::timeline::Timeline;
use crate::components::text::BotText;
use crate::office::use_office;
use crate::route::View;

/// A run that starts further down the screen than this many pixels is scrolled to.
const FAR_DOWN: f64 = 320.0;

#[component]
pub fn Run(id: String) -> impl IntoView {
    let run = OpenRun::new(&id);
    let element = NodeRef::<html::Div>::new();
    Effect::new(move || {
        if let Some(element) = element.get() {
            focus_and_reveal(&element);
        }
    });

    view! {
        <div node_ref=element id="run" class=move || class(run) tabindex="-1">
            <header>
                <a class="back" href=View::Runs.href()>"All runs"</a>
                <h2><BotText text=id /></h2>
                {move || run.with(|diagnosis| view! {
                    <Summary run=diagnosis.run.clone() facts=diagnosis.summary.clone() />
                })}
            </header>
            <FetchStatus run />
            <Recovery run />
            {move || run.with(|diagnosis| view! { <Evidence diagnosis=diagnosis.clone() /> })}
        </div>
    }
}

fn class(run: OpenRun) -> String {
    let state = run.with(|diagnosis| run_class(&diagnosis.run)).unwrap_or_default();
    format!("run {state}{}", if run.outage().is_some() { " outdated" } else { "" })
}

/// On a phone the strip can fill the screen, and following a link would seem to do nothing.
fn focus_and_reveal(run: &HtmlElement) {
    let (top, scrolled) = (run.get_bounding_client_rect().top(), window().scroll_y());
    _ = run.focus();
    if (0.0..FAR_DOWN).contains(&top) {
        window().scroll_to_with_x_and_y(0.0, scrolled.unwrap_or_default());
    } else {
        run.scroll_into_view();
    }
}

/// Says when the run has not been fetched, or may be out of date.
#[component]
fn FetchStatus(run: OpenRun) -> impl IntoView {
    let office = use_office();
    view! {
        <p class="fetch-status" role="alert">
            {move || match (run.outage(), run.with(|diagnosis| diagnosis.at)) {
                (Some(outage), Some(at)) => wording::run_out_of_date(at, office.now.get(), &outage),
                (Some(outage), None) => format!("This run cannot be shown. {}", outage.sentence()),
                (None, Some(_)) => String::new(),
                (None, None) => "Fetching the run…".to_owned(),
            }}
        </p>
    }
}

#[component]
fn Summary(run: RunEntry, facts: Vec<String>) -> impl IntoView {
    view! {
        <p class="state">
            <span class="look">{run.state.word()} " "</span>
            <span>{run.tally()}</span>
        </p>
        <p class="summary">
            {facts.iter().map(|fact| view! { <span>{inert(fact)} " "</span> }).collect_view()}
        </p>
    }
}

/// Everything below the recovery actions. A section with nothing in it is left out.
#[component]
fn Evidence(diagnosis: Diagnosis) -> impl IntoView {
    let Diagnosis { run, at, blocked, notes, tasks, left_out, timeline, recent, .. } = diagnosis;
    view! {
        {(!blocked.is_empty()).then(|| view! { <Blockages blocked /> })}
        {(!notes.is_empty()).then(|| view! { <Notes notes /> })}
        {(!tasks.is_empty()).then(|| view! { <TaskTable tasks left_out /> })}
        <Timeline holds=timeline state=run.state now=at />
        {(!recent.is_empty()).then(|| view! { <RecentEvents recent /> })}
    }
}

#[component]
fn Blockages(blocked: Vec<Blockage>) -> impl IntoView {
    let row = |Blockage { task, reason, detail }| {
        view! {
            <p>
                <BotText class="name" text=task />
                <BotText class="reason" text=reason />
                <BotText text=detail />
            </p>
        }
    };
    let rows = blocked.into_iter().map(row).collect_view();
    view! { <RunSection class="blockages" heading="Blocked">{rows}</RunSection> }
}

#[component]
fn Notes(notes: Vec<String>) -> impl IntoView {
    let rows = notes.into_iter().map(|text| view! { <p><BotText text /></p> }).collect_view();
    view! { <RunSection class="notes" heading="Notes">{rows}</RunSection> }
}

#[component]
fn RecentEvents(recent: Vec<Event>) -> impl IntoView {
    let row = |Event { at, what, by }| {
        view! {
            <p>
                <span class="age">{wording::time_of_day(at)}</span>
                " "
                <BotText text=what />
                <BotText class="role" text=by />
            </p>
        }
    };
    let rows = recent.into_iter().rev().map(row).collect_view();
    view! { <RunSection class="recent" heading="Recent">{rows}</RunSection> }
}
