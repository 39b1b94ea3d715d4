//! Leptos's `For` and `Show`, adapted to this page. Import these in place of the prelude's.
//!
//! They take the same props, but box them. Leptos's own are compiled again for every use, which
//! adds to the page's weight.

use leptos::prelude::*;

#[component]
pub fn Show(
    when: impl Fn() -> bool + Send + Sync + 'static,
    #[prop(optional, into)] fallback: ViewFn,
    children: ChildrenFn,
) -> impl IntoView {
    show(Box::new(when), fallback, children)
}

fn show(
    when: Box<dyn Fn() -> bool + Send + Sync>,
    fallback: ViewFn,
    children: ChildrenFn,
) -> AnyView {
    view! { <leptos::control_flow::Show when fallback>{children()}</leptos::control_flow::Show> }
        .into_any()
}

#[component]
pub fn For<Item, Items, View>(
    each: impl Fn() -> Items + Send + 'static,
    key: impl Fn(&Item) -> String + Send + 'static,
    children: impl Fn(Item) -> View + Send + Clone + 'static,
) -> impl IntoView
where
    Item: Send + 'static,
    Items: IntoIterator<Item = Item>,
    View: IntoView + 'static,
{
    keyed_list(Box::new(move || {
        let row = |item| {
            let children = children.clone();
            Row { key: key(&item), view: Box::new(move || children(item).into_any()) }
        };
        each().into_iter().map(row).collect()
    }))
}

struct Row {
    key: String,
    view: Children,
}

/// Leptos's `For` keeps a weak reference to every row that it has ever made, so a list whose keys
/// keep changing would grow without end. Here the list's owner forgets each row before the row is
/// built. The row still sees context, and is disposed of when its view is dropped.
fn keyed_list(rows: Box<dyn Fn() -> Vec<Row> + Send>) -> AnyView {
    let list = Owner::new();
    let children = {
        let list = list.clone();
        move |row: Row| {
            list.cleanup();
            (row.view)()
        }
    };
    let key = |row: &Row| row.key.clone();
    list.with(|| view! { <leptos::control_flow::For each=rows key children /> }).into_any()
}
