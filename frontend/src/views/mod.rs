//! The page's frame: which screen is up, and what stands on every view.

mod desk;
mod detail;
mod history;
mod list;
mod notes;
mod outage;
mod parts;
mod receipts;
mod runs;
mod session;
mod snooze;
mod strip;
mod studio;
mod week;

use lamplight_shared::wording::{self, Tab};
use leptos::prelude::*;

use self::parts::{effect, live_span, text, when};
use crate::office::{Contact, Office};
use crate::on_window;
use crate::poller::Poller;
use crate::route::{Router, View};

/// What any view may need.
#[derive(Clone, Copy)]
struct App {
    office: Office,
    poller: Poller,
    router: Router,
}

pub fn app() -> impl IntoView {
    let (office, writer) = Office::new();
    let app = App { office, poller: Poller::start(writer), router: Router::start() };
    effect(move || keep_tab_true(office));
    on_window("keydown", Box::new(list::focus_search_on_slash));

    let has_board = move || office.board.read().is_some();
    let is_signed_out = move || *office.contact.read() == Contact::SignedOut;
    // Until there is a board, the first response stays on show under any outage.
    vec![
        when(is_signed_out, move || in_place_of_first_response(session::sign_in(app.poller))),
        when(has_board, move || in_place_of_first_response(page(app))),
        when(move || !has_board(), move || outage::notice(app)),
    ]
}

fn in_place_of_first_response(screen: AnyView) -> AnyView {
    if let Some(first_response) = document().get_element_by_id("first-response") {
        first_response.remove();
    }
    screen
}

fn page(app: App) -> AnyView {
    let office = app.office;
    let contact = text(move || office.contact.read().word().to_owned());
    let is_live = move || *office.contact.read() == Contact::Live;
    let liveness = text(move || if is_live() { "Live" } else { "Not live" }.to_owned());
    let masthead =
        vec![navigation(app.router), live_span("contact", liveness), session::sign_out(app.poller)];
    let content = vec![
        headline(office),
        outage::notice(app),
        strip::strip(app),
        View::ALL
            .map(|view| when(move || app.router.view() == view, move || content_of(view, app)))
            .into_iter()
            .collect::<Vec<_>>()
            .into_any(),
        detail::dialog(app),
    ];
    view! {
        <div class="page" data-contact=contact>
            <header class="masthead"><span class="brand">"Lamplight"</span>{masthead}</header>
            <main>{content}</main>
        </div>
    }
    .into_any()
}

fn content_of(view: View, app: App) -> AnyView {
    match view {
        View::Office => studio::studio(app),
        View::List => list::list(app.office),
        View::Notes => notes::notes(app),
        View::Receipts => receipts::receipts(app.office),
        View::Runs => runs::runs(app),
        View::Week => week::week(app.office),
    }
}

fn navigation(router: Router) -> AnyView {
    let link = |view: View| {
        let current = text(move || if router.view() == view { "page" } else { "false" }.to_owned());
        view! { <a href=view.href() aria-current=current>{view.name()}</a> }.into_any()
    };
    view! { <nav aria-label="Views">{Vec::from(View::ALL.map(link))}</nav> }.into_any()
}

fn headline(office: Office) -> AnyView {
    let headline = text(move || match office.contact.get() {
        Contact::Lost { last_heard, .. } => wording::no_contact(last_heard).text,
        _ => office.read(|board| wording::headline(board).text),
    });
    let tally = text(move || {
        let lead = if *office.contact.read() == Contact::Live { "" } else { "Last seen: " };
        [lead, &office.read(wording::tally)].concat()
    });
    view! { <div class="headline"><h1 aria-live="polite">{headline}</h1><p>{tally}</p></div> }
        .into_any()
}

fn keep_tab_true(office: Office) {
    let tab = match office.contact.get() {
        Contact::Connecting => None,
        Contact::Live => office.read(|board| Some(Tab::of(board))),
        Contact::Lost { .. } => Some(Tab::no_contact()),
        Contact::SignedOut => Some(Tab::signed_out()),
    };
    // The icon follows from the title, so an unchanged title means that there is nothing to do.
    let Some(tab) = tab.filter(|tab| tab.title != document().title()) else { return };
    document().set_title(&tab.title);
    if let Ok(Some(icon)) = document().query_selector("link[rel=icon]") {
        _ = icon.set_attribute("href", &tab.icon);
    }
}
