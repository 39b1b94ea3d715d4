//! One desk's row, and the pieces of it that its detail reuses.

use std::sync::atomic::{AtomicBool, Ordering};

use lamplight_shared::Desk;
use lamplight_shared::wording::{Line, Look, inert, marks};
use leptos::prelude::*;

use super::parts::{Entry, Live, isolated, keyed, live, live_span, memo, paragraph, span, text};
use crate::office::Office;
use crate::route::desk_href;

pub fn row(office: Office, id: String) -> AnyView {
    let href = desk_href(&id);
    let key = id.clone();
    // The one step between the board and this row: it passes on only this desk's changes.
    let desk = memo(move || office.read(|board| board.desk(&key).cloned().unwrap_or_default()));
    let tier = text(move || desk.read().tier.word().to_owned());
    let who = live(move || {
        let desk = desk.read();
        let name = isolated("", inert(&desk.name));
        view! { <div class="who"><a class="name" href=href.clone()>{name}</a>{small_print(&desk)}</div> }
            .into_any()
    });
    let content = vec![who.into_any(), status(office, desk), lines(desk)];
    view! { <li class=class(desk) data-desk=id data-tier=tier>{content}</li> }.into_any()
}

/// The classes that set a desk's lamp and colours.
pub fn class(desk: Memo<Desk>) -> Live<String> {
    text(move || {
        let desk = desk.read();
        ["desk ", Look::of(&desk).word(), " ", desk.severity().word()].concat()
    })
}

pub fn small_print(desk: &Desk) -> Vec<AnyView> {
    let mut parts = vec![isolated("role", inert(&desk.role))];
    for mark in marks(desk) {
        parts.extend([" ".into_any(), isolated("mark", mark.to_owned())]);
    }
    parts
}

pub fn status(office: Office, desk: Memo<Desk>) -> AnyView {
    let look = live_span("look", text(move || Look::of(&desk.read()).word().to_owned()));
    let age = live_span("age", text(move || desk.read().age(office.now.get())));
    view! { <div class="status">{vec![look, age]}</div> }.into_any()
}

/// Keyed by their words, so that a line that changed is a new node, which can fade in.
fn lines(desk: Memo<Desk>) -> AnyView {
    let is_on_show = AtomicBool::new(false);
    let lines = keyed(move || {
        let has_moved = is_on_show.swap(true, Ordering::Relaxed);
        let entry = |(index, words): (usize, Line)| {
            Entry::new(format!("{index} {}", words.sentence()), move || line(words, has_moved))
        };
        desk.read().row().lines.into_iter().enumerate().map(entry).collect()
    });
    view! { <div class="lines">{lines}</div> }.into_any()
}

pub fn line(line: Line, has_moved: bool) -> AnyView {
    let class = [line.kind.word(), if has_moved { " moved" } else { "" }].concat();
    paragraph(&class, vec![span("lead", line.lead_in()), isolated("", line.text)])
}
