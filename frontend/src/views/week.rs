//! What the whole office finished within seven days, by day.

use lamplight_shared::history::{Deed, Week};
use lamplight_shared::time::DAY;
use lamplight_shared::wording::inert;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::parts::{Entry, effect, element, isolated, keyed, link, live_span, memo, span, text};
use crate::http::Request;
use crate::office::Office;
use crate::route::desk_href;

/// From the first day of 1970.
const WEEKDAYS: [&str; 7] =
    ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];

#[derive(Default)]
struct Fetched {
    /// Counts requests, so that a late answer cannot replace a newer one.
    asked: u32,
    week: Option<Week>,
    failure: String,
}

pub fn week(office: Office) -> AnyView {
    let fetched = RwSignal::new(Fetched::default());
    let has_failed = memo(move || !fetched.read().failure.is_empty());
    // A desk's hash moves with its week, so an unchanged board means an unchanged list.
    effect(move || {
        office.board.track();
        if has_failed.get() {
            office.polled.track();
        }
        let asked = fetched.read_untracked().asked + 1;
        fetched.write_untracked().asked = asked;
        spawn_local(async move {
            let answer = Request::get("api/week".to_owned()).receive().await;
            let Some(mut fetched) = fetched.try_write().filter(|it| it.asked == asked) else {
                return;
            };
            match answer {
                Ok(week) => (fetched.week, fetched.failure) = (Some(week), String::new()),
                Err(outage) => {
                    fetched.failure =
                        ["This list is not up to date. ", &outage.sentence()].concat();
                }
            }
        });
    });
    let failure = text(move || fetched.read().failure.clone());
    let rows = keyed(move || fetched.read().week.as_ref().map(rows).unwrap_or_default());
    let ending = text(move || match &fetched.read().week {
        None => "Fetching the week…".to_owned(),
        Some(week) if week.finished.is_empty() => {
            "Nothing finished in the last seven days. Bots add to this list with `report --did`."
                .to_owned()
        }
        Some(Week { more: 0, .. }) => "Days and times are in UTC.".to_owned(),
        Some(Week { more, .. }) => format!("and {more} more, each in its desk's detail"),
    });
    element("div", "week", vec![live_span("problem", failure), rows, live_span("aside", ending)])
}

fn rows(week: &Week) -> Vec<Entry> {
    let mut rows = Vec::new();
    let mut earlier: Option<&Deed> = None;
    let mut twins = 0;
    for deed in &week.finished {
        let day = deed.at.unix() / DAY;
        if earlier.is_none_or(|earlier| earlier.at.unix() / DAY != day) {
            let title = [WEEKDAYS[day as usize % 7], " ", &deed.at.date()].concat();
            rows.push(Entry::new(title.clone(), || element("h2", "", vec![title.into_any()])));
        }
        let is_twin = earlier.is_some_and(|it| it.at == deed.at && it.desk == deed.desk);
        twins = if is_twin { twins + 1 } else { 0 };
        earlier = Some(deed);
        let Deed { at, desk, name, did } = deed.clone();
        rows.push(Entry::new(format!("{} {twins} {desk}/{name}/{did}", at.unix()), move || {
            let who = link("name", desk_href(&desk), isolated("", inert(&name)));
            element("div", "deed", vec![span("age", at.clock()), who, isolated("", inert(&did))])
        }));
    }
    rows
}
