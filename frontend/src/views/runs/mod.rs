//! The list of runs, and one run in full.

mod feed;
mod list;
mod recovery;
mod run;
mod tasks;
mod timeline;

use lamplight_shared::wording::inert;
use leptos::prelude::*;

use super::App;
use super::parts::{Entry, element, isolated, keyed, nothing};

pub fn runs(app: App) -> AnyView {
    keyed(move || {
        vec![match app.router.open_run() {
            Some(id) => Entry::new(id.clone(), move || run::run(app, id)),
            None => Entry::new(String::new(), move || list::list(app.office)),
        }]
    })
}

/// Text that a bot had a hand in.
fn said(class: &'static str, words: &str) -> AnyView {
    isolated(class, inert(words))
}

/// Left out when it has nothing in it.
fn section(class: &str, heading: &str, content: Vec<AnyView>) -> AnyView {
    if content.is_empty() {
        return nothing();
    }
    let heading = element("h3", "", vec![heading.to_owned().into_any()]);
    element("section", class, vec![heading, element("div", "card", content)])
}
