//! The board's runs, worst first.

use lamplight_shared::runs::RunEntry;
use lamplight_shared::wording::{CREATE_RUN_COMMAND, NO_RUNS, RUNS_LISTED, runs_in_order};
use leptos::prelude::*;

use super::said;
use crate::office::Office;
use crate::route::run_href;
use crate::views::parts::{Entry, element, keyed, link, live_span, paragraph, span, text, when};

pub fn list(office: Office) -> AnyView {
    let has_runs = move || office.read(|board| !board.runs.is_empty());
    let entry = move |run: &RunEntry| {
        let moved = run.last_progress.unwrap_or_default().unix();
        let key = format!("{} {moved} {} {}", run.state.word(), run.tally(), run.id);
        let run = run.clone();
        Entry::new(key, move || row(office, run))
    };
    let rows = move || {
        let rows =
            keyed(move || office.read(|board| runs_in_order(&board.runs).map(entry).collect()));
        vec![element("ul", "card", vec![rows]), paragraph("aside", vec![RUNS_LISTED.into_any()])]
            .into_any()
    };
    let invitation = || {
        let command = element("code", "", vec![CREATE_RUN_COMMAND.into_any()]);
        paragraph("empty", vec![NO_RUNS.into_any(), command])
    };
    let content = vec![when(has_runs, rows), when(move || !has_runs(), invitation)];
    element("div", "runs", vec![content.into_any()])
}

fn row(office: Office, run: RunEntry) -> AnyView {
    let class = class(&run);
    let mut content = vec![
        link("name", run_href(&run.id), said("", &run.id)),
        span("look", run.state.word().to_owned()),
        span("tally", run.tally()),
    ];
    content.push(live_span("age", text(move || run.age(office.now.get()))));
    element("li", &class, content)
}

/// The classes that set a run's colours.
pub fn class(run: &RunEntry) -> String {
    ["is-", run.state.word(), " ", run.state.severity().word()].concat()
}
