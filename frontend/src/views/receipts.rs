//! Each producer: its verdict, its recent cycles, and why it turned candidates down.

use lamplight_shared::receipts::{Cycle, Ground, History, Producer, Verdict};
use lamplight_shared::wording::{FIRST_RECEIPT_COMMAND, NO_PRODUCERS, Outage, inert};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::parts::{
    Entry, effect, element, isolated, keyed, live, live_span, nothing, paragraph, span, text, when,
};
use crate::http::{Request, encode};
use crate::office::Office;

/// A bar's full length, in its drawing's own units.
const FULL: u64 = 100;

pub fn receipts(office: Office) -> AnyView {
    let entry = move |producer: &Producer| {
        let key = format!(
            "{} {} {}",
            producer.at.unwrap_or_default().unix(),
            producer.id,
            producer.sentence
        );
        let producer = producer.clone();
        Entry::new(key, move || card(office, producer))
    };
    let cards = keyed(move || office.read(|board| board.producers.iter().map(entry).collect()));
    let invitation = || {
        paragraph(
            "empty",
            vec![
                NO_PRODUCERS.into_any(),
                element("code", "", vec![FIRST_RECEIPT_COMMAND.into_any()]),
            ],
        )
    };
    element(
        "div",
        "receipts",
        vec![
            cards,
            when(move || office.read(|board| board.producers.is_empty()), invitation).into_any(),
        ],
    )
}

fn card(office: Office, producer: Producer) -> AnyView {
    let (history, set_history) = signal(None::<Result<History, Outage>>);
    let url = ["api/producers/", &encode(&producer.id)].concat();
    // A new receipt makes a new card. Only a lengthening gap, or a failed request, needs another.
    let is_in_a_gap = producer.verdict == Verdict::Unestablished;
    effect(move || {
        office.polled.track();
        if !document().hidden()
            && (is_in_a_gap || !matches!(*history.read_untracked(), Some(Ok(_))))
        {
            let request = Request::get(url.clone());
            spawn_local(async move {
                let answer = Some(request.receive().await);
                if history.try_read_untracked().is_some_and(|held| *held != answer) {
                    set_history.set(answer);
                }
            });
        }
    });
    let body = live(move || match &*history.read() {
        None => paragraph("role", vec!["Fetching its cycles…".into_any()]),
        Some(Err(outage)) => paragraph(
            "role",
            vec![["Its cycles could not be fetched. ", &outage.sentence()].concat().into_any()],
        ),
        Some(Ok(history)) => figures(history),
    });
    let class = ["card producer was-", producer.verdict.cycle_word()].concat();
    let mut heading = vec![
        element("h2", "", vec![isolated("", inert(&producer.id))]),
        span("look", producer.verdict.word().to_owned()),
        paragraph("", vec![isolated("", inert(&producer.sentence))]),
    ];
    heading.push(live_span("age", text(move || producer.age(office.now.get()))));
    element("section", &class, vec![element("div", "heading", heading), body.into_any()])
}

fn figures(history: &History) -> AnyView {
    let (Some(first), Some(last)) = (history.cycles.first(), history.cycles.last()) else {
        return nothing();
    };
    let most =
        history.cycles.iter().map(|cycle| cycle.examined.max(cycle.produced)).max().unwrap_or(0);
    let key = vec![
        span("key examined", format!("examined, up to {most}")),
        span("key produced", "produced".to_owned()),
    ];
    let cycles = vec![
        paragraph("role", key),
        element("ol", "", history.cycles.iter().map(|cycle| column(cycle, most)).collect()),
        paragraph("axis", vec![span("age", first.when()), span("age", last.when())]),
        paragraph("role", vec![history.tally().into_any()]),
    ];
    let commonest = history.grounds.first().map_or(0, |ground| ground.count);
    let ground = |Ground { name, count }: &Ground| {
        let bar = drawing(
            "0 0 100 1",
            &[("examined", format!("M0 0h{}v1H0z", share(*count, commonest)))],
        );
        element("li", "", vec![isolated("", inert(name)), span("age", count.to_string()), bar])
    };
    let heading = if history.grounds.is_empty() { "Nothing was rejected" } else { "Rejected" };
    let grounds = vec![
        element("h3", "role", vec![heading.into_any()]),
        element("ul", "", history.grounds.iter().map(ground).collect()),
    ];
    element(
        "div",
        "figures",
        vec![element("div", "cycles", cycles), element("div", "grounds", grounds)],
    )
}

/// One cycle: its bars, and under them its cell of the strip.
fn column(cycle: &Cycle, most: u64) -> AnyView {
    let bar = |count| format!("M0 {FULL}h1v-{}H0z", share(count, most));
    let bars = drawing(
        "0 0 1 100",
        &[("examined", bar(cycle.examined)), ("produced", bar(cycle.produced))],
    );
    let class = ["was-", cycle.verdict.cycle_word()].concat();
    let content = vec![bars, span("spoken", cycle.description())];
    view! { <li class=class title=cycle.description()>{content}</li> }.into_any()
}

/// Anything more than nothing can be seen.
fn share(count: u64, most: u64) -> u64 {
    if count == 0 { 0 } else { (count.saturating_mul(FULL) / most.max(1)).clamp(2, FULL) }
}

pub fn drawing(view_box: &'static str, shapes: &[(&'static str, String)]) -> AnyView {
    let paths: Vec<_> = shapes
        .iter()
        .map(|(class, outline)| {
            leptos::svg::path().class(*class).attr("d", outline.clone()).into_any()
        })
        .collect();
    view! { <svg viewBox=view_box preserveAspectRatio="none" aria-hidden="true">{paths}</svg> }
        .into_any()
}
