//! One desk in full, in a dialog that follows the route.

use lamplight_shared::Desk;
use lamplight_shared::board::{DeskMore, Finished};
use lamplight_shared::time::MINUTE;
use lamplight_shared::wording::{ago, inert};
use leptos::prelude::*;
use leptos::{ev, html};
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use super::control_flow::{For, Show};
use super::desk::{DeskLine, DeskStatus, RoleAndMarks, desk_class};
use super::history::SevenDays;
use super::outage::OutageNotice;
use super::text::{BotText, Note};
use crate::http::encode;
use crate::office::use_office;
use crate::remote::Remote;
use crate::route::use_router;

/// The seven-day history grows even while the desk is unchanged, so it is fetched this often.
const HISTORY_REFRESH: i64 = 10 * MINUTE;

/// The API's `DeskDetail`. That type uses serde's `flatten`, which would add 10 kB to the page.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct FullDesk {
    desk: Desk,
    more: DeskMore,
}

impl TryFrom<Value> for FullDesk {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Ok(Self { desk: Desk::deserialize(&value)?, more: DeskMore::deserialize(&value)? })
    }
}

#[component]
pub fn DeskDialog() -> impl IntoView {
    let router = use_router();
    let dialog = NodeRef::<html::Dialog>::new();
    // The browser traps focus in a modal dialog, and hands it back on closing.
    Effect::new(move || match (router.open_desk(), dialog.get()) {
        (Some(_), Some(dialog)) => _ = dialog.show_modal(),
        (None, Some(dialog)) => dialog.close(),
        (_, None) => {}
    });
    let close = move || {
        if let Some(dialog) = dialog.get() {
            dialog.close();
        }
    };
    // The event comes late, by when the route may have opened another desk.
    let on_close = move |event: ev::Event| {
        if !event_target::<HtmlDialogElement>(&event).open() {
            router.close_desk();
        }
    };
    let close_from_backdrop = move |event: ev::MouseEvent| {
        if event.target().is_some_and(|target| target.has_type::<HtmlDialogElement>()) {
            close();
        }
    };

    view! {
        <dialog
            node_ref=dialog
            id="detail"
            aria-labelledby="detail-name"
            on:close=on_close
            on:click=close_from_backdrop
        >
            <div class="detail">
                <button on:click=move |_| close()>"Close"</button>
                <For each=move || router.open_desk() key=String::clone let:id>
                    <Detail id />
                </For>
            </div>
        </dialog>
    }
}

#[component]
fn Detail(id: String) -> impl IntoView {
    let office = use_office();
    let detail = Remote::<FullDesk>::versioned(format!("api/desks/{}", encode(&id)), {
        let id = id.clone();
        move || {
            let hash = office.desk(&id).unwrap_or_default().hash;
            Some(format!("{hash} {}", office.now.get().unix() / HISTORY_REFRESH))
        }
    });
    // The board's entry has its texts cut, so it is shown only until the whole one arrives.
    let desk = Memo::new(move |_| match office.desk(&id) {
        Some(listed) => {
            let whole = detail.with(|detail| detail.desk.clone());
            whole.filter(|whole| whole.hash == listed.hash).unwrap_or(listed)
        }
        None => Desk { name: id.clone(), ..Desk::default() },
    });
    let more = Memo::new(move |_| detail.with(|detail| detail.more.clone()));
    let is_on_board = move || !desk.read().id.is_empty();
    let status = move || detail.status("Fetching the rest…", "The rest is not up to date.");

    view! {
        <header class=move || desk_class(&desk.read())>
            <h2 id="detail-name"><bdi>{move || inert(&desk.read().name)}</bdi></h2>
            <Show when=is_on_board>
                <RoleAndMarks desk />
                <DeskStatus desk />
            </Show>
        </header>
        <OutageNotice />
        <Show
            when=is_on_board
            fallback=|| view! { <p class="note">"There is no such desk on the board."</p> }
        >
            {move || view! { <LastWord desk=desk.get() /> }}
            {move || view! { <Note class="note" text=status() /> }}
            {move || more.get().map(|more| view! { <Background more /> })}
            {move || view! { <OnFile desk=desk.get() more=more.get().unwrap_or_default() /> }}
        </Show>
    }
}

#[component]
fn LastWord(desk: Desk) -> impl IntoView {
    let lines = desk.row().lines;
    let next = (!desk.next.is_empty())
        .then(|| view! { <p><span class="lead">"next:"</span> " " <BotText text=desk.next /></p> });
    (!lines.is_empty() || next.is_some()).then(|| {
        view! {
            <Section heading="Last word">
                {lines.into_iter().map(|line| view! { <DeskLine line /> }).collect_view()}
                {next}
            </Section>
        }
    })
}

/// The desk's history, week, daily report and bio.
#[component]
fn Background(more: DeskMore) -> impl IntoView {
    let DeskMore { history, week, report, bio_html, .. } = more;
    view! {
        {history.map(|strip| view! {
            <Section heading="Last seven days"><SevenDays strip /></Section>
        })}
        <Section heading="This week"><FinishedWork week /></Section>
        {report.map(|report| view! {
            <Prose heading=format!("Daily report, {}", inert(&report.date)) html=report.html />
        })}
        <Prose heading="Bio" html=bio_html />
    }
}

#[component]
fn FinishedWork(week: Vec<Finished>) -> impl IntoView {
    if week.is_empty() {
        return view! { <span class="lead">"Nothing finished in the last seven days."</span> }
            .into_any();
    }
    let office = use_office();
    let entry = |Finished { at, did }| {
        view! {
            <dt>{move || ago(office.now.get() - at)}</dt>
            <dd><BotText text=did /></dd>
        }
    };
    view! { <dl>{week.into_iter().map(entry).collect_view()}</dl> }.into_any()
}

/// A section of Markdown, left out if it is empty.
#[component]
fn Prose(
    #[prop(into)] heading: String,
    /// Must be HTML that the server has sanitised.
    html: String,
) -> impl IntoView {
    (!html.is_empty())
        .then(|| view! { <Section heading><div class="prose" inner_html=html></div></Section> })
}

#[component]
fn OnFile(desk: Desk, more: DeskMore) -> impl IntoView {
    view! {
        <Section heading="On file">
            <dl>
                <Fact name="Id" value=desk.id />
                <Fact name="Tier" value=desk.tier.word() />
                {desk.updated.map(|at| view! { <Fact name="Updated" value=at.to_string() /> })}
                {more.due.map(|at| view! { <Fact name="Report due" value=at.to_string() /> })}
                {more
                    .extra
                    .into_iter()
                    .map(|field| view! { <Fact name=inert(&field.name) value=field.value /> })
                    .collect_view()}
            </dl>
        </Section>
    }
}

#[component]
fn Fact(#[prop(into)] name: String, #[prop(into)] value: String) -> impl IntoView {
    view! {
        <dt>{name}</dt>
        <dd><BotText text=value /></dd>
    }
}

#[component]
fn Section(#[prop(into)] heading: String, children: Children) -> impl IntoView {
    view! {
        <section>
            <h3>{heading}</h3>
            {children()}
        </section>
    }
}
