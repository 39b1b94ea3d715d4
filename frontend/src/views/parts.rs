//! Leptos compiles its machinery once for every type of closure it is given. These box theirs, so
//! that the page carries one copy of each.

use leptos::prelude::*;
use leptos::tachys::{self, reactive_graph::OwnedView};
use web_sys::MouseEvent;

pub type Live<T> = Box<dyn FnMut() -> T + Send>;

/// Text or an attribute that follows signals. The document is touched only when it differs.
pub fn text(read: impl FnMut() -> String + Send + 'static) -> Live<String> {
    Box::new(read)
}

/// A view that follows signals, patched in place for as long as it keeps its shape.
pub fn live(render: impl FnMut() -> AnyView + Send + 'static) -> Live<AnyView> {
    Box::new(render)
}

/// A view that is built when `condition` becomes true and left alone while it stays so.
pub fn when(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    render: impl Fn() -> AnyView + Send + 'static,
) -> Live<AnyView> {
    #[inline(never)]
    fn gate(condition: Memo<bool>, render: Box<dyn Fn() -> AnyView + Send>) -> Live<AnyView> {
        live(move || if condition.get() { render() } else { nothing() })
    }
    gate(memo(condition), Box::new(render))
}

/// A value that follows signals, and tells its own followers only when it differs.
pub fn memo<T: PartialEq + Send + Sync + 'static>(
    compute: impl Fn() -> T + Send + Sync + 'static,
) -> Memo<T> {
    #[inline(never)]
    fn boxed<T: PartialEq + Send + Sync + 'static>(
        compute: Box<dyn Fn() -> T + Send + Sync>,
    ) -> Memo<T> {
        Memo::new(move |_| compute())
    }
    boxed(Box::new(compute))
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// One item of a [`keyed`] list.
pub struct Entry {
    key: String,
    render: Box<dyn FnOnce() -> AnyView + Send>,
}

impl Entry {
    pub fn new(key: String, render: impl FnOnce() -> AnyView + Send + 'static) -> Self {
        Self { key, render: Box::new(render) }
    }
}

/// A list whose entries are each built once, and keep their nodes while their key is in it.
pub fn keyed(entries: impl Fn() -> Vec<Entry> + Send + 'static) -> AnyView {
    #[inline(never)]
    fn list(entries: Box<dyn Fn() -> Vec<Entry> + Send>) -> AnyView {
        let render = |_, entry: Entry| {
            // Leptos's `For` gives this owner a parent, which remembers every child it ever had.
            let owner = Owner::default();
            (drop, OwnedView::new_with_owner(owner.with(entry.render), owner))
        };
        let key = |entry: &Entry| entry.key.clone();
        live(move || tachys::view::keyed::keyed(entries(), key, render).into_any()).into_any()
    }
    list(Box::new(entries))
}

pub fn effect(run: impl FnMut() + 'static) {
    Effect::new(Box::new(run) as Box<dyn FnMut()>);
}

pub fn handler<E>(handle: impl FnMut(E) + 'static) -> Box<dyn FnMut(E)> {
    Box::new(handle)
}

pub fn span(class: &'static str, words: String) -> AnyView {
    view! { <span class=class>{words + " "}</span> }.into_any()
}

pub fn live_span(class: &'static str, words: Live<String>) -> AnyView {
    view! { <span class=class>{words}" "</span> }.into_any()
}

/// A bot's words, which cannot reorder those around them.
pub fn isolated(class: &'static str, words: String) -> AnyView {
    view! { <bdi class=class>{words}</bdi> }.into_any()
}

pub fn paragraph(class: &str, content: Vec<AnyView>) -> AnyView {
    view! { <p class=class.to_owned()>{content}</p> }.into_any()
}

/// Any plain element, since each further tag in a `view!` has its own code.
pub fn element(tag: &'static str, class: &str, content: Vec<AnyView>) -> AnyView {
    // Leptos patches it in place only if this equals the DOM's `tagName`, which is in capitals.
    let tag = tag.to_ascii_uppercase();
    leptos::html::custom(tag).class(class.to_owned()).child(content).into_any()
}

pub fn link(class: &'static str, href: String, content: AnyView) -> AnyView {
    view! { <a class=class href=href>{content}</a> }.into_any()
}

pub fn button(class: &'static str, label: Live<String>, press: impl Fn() + 'static) -> AnyView {
    button_with_event(class, label, handler(move |_| press()))
}

#[inline(never)]
pub fn button_with_event(
    class: &'static str,
    label: Live<String>,
    press: Box<dyn FnMut(MouseEvent)>,
) -> AnyView {
    view! { <button class=class on:click=press>{label}</button> }.into_any()
}

/// A label that never changes.
pub fn fixed(words: &'static str) -> Live<String> {
    text(move || words.to_owned())
}

/// Says why something that the reader asked for did not happen, once there is a reason.
pub fn refusal(reason: RwSignal<String>) -> AnyView {
    let reason = text(move || reason.get());
    view! { <p class="refusal" role="alert">{reason}</p> }.into_any()
}
