//! One desk in full, in a dialog that follows the route.

use lamplight_shared::board::DeskMore;
use lamplight_shared::time::MINUTE;
use lamplight_shared::wording::{self, Outage, inert};
use lamplight_shared::{Desk, Stamp};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlDialogElement, MouseEvent};

use super::parts::{
    Entry, button, effect, fixed, handler, isolated, keyed, live, memo, nothing, paragraph, span,
    when,
};
use super::{App, desk, history, notes, outage};
use crate::http::{Request, encode};
use crate::json;
use crate::office::Office;

/// The strip of history moves on even while the desk does not.
const REFRESH: i64 = 10 * MINUTE;

/// The answer to the latest request for a desk's detail.
#[derive(Default)]
struct Fetched {
    /// The hash that the board gave the desk when it was asked for.
    asked_for: String,
    asked_at: Stamp,
    /// Its entry with no text cut, while that is as new as the board's.
    whole: Option<Desk>,
    more: Option<DeskMore>,
    failure: Option<Outage>,
}

pub fn dialog(app: App) -> AnyView {
    let router = app.router;
    let element =
        || Some(document().get_element_by_id("detail")?.unchecked_into::<HtmlDialogElement>());
    // The browser traps focus in a modal dialog, and hands it back on closing.
    effect(move || match (router.open_desk(), element()) {
        (Some(_), Some(dialog)) => _ = dialog.show_modal(),
        (None, Some(dialog)) => dialog.close(),
        (_, None) => {}
    });
    let close = move || _ = element().map(|dialog| dialog.close());
    let follow_closing = handler(move |_: Event| {
        let is_open = element().is_some_and(|dialog| dialog.open());
        if !is_open && untrack(|| router.open_desk()).is_some() {
            router.close_desk();
        }
    });
    let close_from_backdrop = handler(move |event: MouseEvent| {
        if event.target().is_some_and(|target| target.has_type::<HtmlDialogElement>()) {
            close();
        }
    });
    let sheet = keyed(move || {
        router
            .open_desk()
            .map(|id| Entry::new(id.clone(), move || sheet(app, id)))
            .into_iter()
            .collect()
    });
    view! {
        <dialog id="detail" aria-labelledby="detail-name" on:close=follow_closing on:click=close_from_backdrop>
            <div class="detail">{vec![button("", fixed("Close"), close), sheet]}</div>
        </dialog>
    }
    .into_any()
}

fn sheet(app: App, id: String) -> AnyView {
    let office = app.office;
    let fetched = RwSignal::new(Fetched::default());
    let desk = memo(move || {
        let listed = office.read(|board| board.desk(&id).cloned());
        let whole = fetched.read().whole.clone();
        match listed {
            Some(listed) => whole.filter(|whole| whole.hash == listed.hash).unwrap_or(listed),
            None => Desk { name: id.clone(), ..Desk::default() },
        }
    });
    let is_seated = move || !desk.read().id.is_empty();
    effect(move || keep_fetched(office, &desk.read(), fetched));

    let name = live(move || isolated("", inert(&desk.read().name)));
    let standing = when(is_seated, move || {
        let small_print = live(move || desk::small_print(&desk.read()).into_any());
        vec![small_print.into_any(), desk::status(office, desk)].into_any()
    });
    let body = live(move || match is_seated() {
        true => sections(&desk.read(), &fetched.read(), office.now.get()),
        false => note("There is no such desk on the board.".to_owned()),
    });
    view! {
        <header class=desk::class(desk)><h2 id="detail-name">{name}</h2>{standing}</header>
        {vec![outage::notice(app), body.into_any()]}
    }
    .into_any()
}

/// Asks again whenever the desk's hash moves and, after a failure, with each poll.
fn keep_fetched(office: Office, desk: &Desk, fetched: RwSignal<Fetched>) {
    office.polled.track();
    let now = office.now.get_untracked();
    let is_current = |it: &Fetched| {
        it.asked_for == desk.hash && it.failure.is_none() && now - it.asked_at < REFRESH
    };
    if desk.id.is_empty() || is_current(&fetched.read_untracked()) {
        return;
    }
    let hash = desk.hash.clone();
    let request = Request::get(["api/desks/", &encode(&desk.id)].concat());
    {
        let mut quietly = fetched.write_untracked();
        quietly.asked_for = hash.clone();
        quietly.asked_at = now;
        quietly.failure = None;
    }
    spawn_local(async move {
        let answer = fetch(request).await;
        // The dialog may have closed, or a later request may have overtaken this one.
        let Some(mut fetched) = fetched.try_write().filter(|it| it.asked_for == hash) else {
            return;
        };
        match answer {
            Ok((whole, more)) => (fetched.whole, fetched.more) = (Some(whole), Some(more)),
            Err(outage) => fetched.failure = Some(outage),
        }
    });
}

async fn fetch(request: Request) -> Result<(Desk, DeskMore), Outage> {
    let reply = request.send().await?;
    if reply.status != 200 {
        return Err(reply.into_outage());
    }
    // Read twice, because serde's `flatten` would add kilobytes to the page.
    json::parse(&reply.body).zip(json::parse(&reply.body)).ok_or(Outage::NotLamplight)
}

fn sections(desk: &Desk, fetched: &Fetched, now: Stamp) -> AnyView {
    let mut lines: Vec<_> =
        desk.row().lines.into_iter().map(|line| desk::line(line, false)).collect();
    if !desk.next.is_empty() {
        let next = vec![span("lead", "next:".to_owned()), isolated("", inert(&desk.next))];
        lines.push(paragraph("", next));
    }
    let mut facts = vec![fact("Id".to_owned(), inert(&desk.id))];
    facts.push(fact("Tier".to_owned(), desk.tier.word().to_owned()));
    facts.extend(desk.updated.map(|stamp| fact("Updated".to_owned(), stamp.to_string())));

    let mut parts = vec![section("Last word".to_owned(), lines)];
    parts.push(match (&fetched.failure, &fetched.more) {
        (Some(outage), _) => note(["The rest is not up to date. ", &outage.sentence()].concat()),
        (None, None) => note("Fetching the rest…".to_owned()),
        (None, Some(_)) => nothing(),
    });
    if let Some(more) = &fetched.more {
        let strip = more.history.iter().map(history::strip).collect();
        parts.push(section("Last seven days".to_owned(), strip));
        parts.push(section("This week".to_owned(), vec![week(more, now)]));
        if let Some(report) = &more.report {
            parts.push(section(
                ["Daily report, ", &inert(&report.date)].concat(),
                prose(&report.html),
            ));
        }
        parts.push(section("Bio".to_owned(), prose(&more.bio_html)));
        facts.extend(more.due.map(|stamp| fact("Report due".to_owned(), stamp.to_string())));
        facts.extend(more.extra.iter().map(|field| fact(inert(&field.name), inert(&field.value))));
    }
    parts.push(section("On file".to_owned(), vec![table(facts)]));
    parts.into_any()
}

fn week(more: &DeskMore, now: Stamp) -> AnyView {
    if more.week.is_empty() {
        return span("lead", "Nothing finished in the last seven days.".to_owned());
    }
    table(
        more.week.iter().map(|done| fact(wording::ago(now - done.at), inert(&done.did))).collect(),
    )
}

fn prose(html: &str) -> Vec<AnyView> {
    if html.is_empty() { Vec::new() } else { vec![notes::rendered("prose", html.to_owned())] }
}

/// Left out when it has nothing in it.
fn section(heading: String, content: Vec<AnyView>) -> AnyView {
    if content.is_empty() {
        return nothing();
    }
    view! { <section><h3>{heading}</h3>{content}</section> }.into_any()
}

fn table(facts: Vec<AnyView>) -> AnyView {
    view! { <dl>{facts}</dl> }.into_any()
}

fn fact(name: String, value: String) -> AnyView {
    view! { <dt>{name}</dt><dd>{isolated("", value)}</dd> }.into_any()
}

fn note(words: String) -> AnyView {
    paragraph("note", vec![words.into_any()])
}
