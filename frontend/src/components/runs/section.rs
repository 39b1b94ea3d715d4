//! One part of an open run: a heading beside a card.

use leptos::prelude::*;

#[component]
pub fn RunSection(class: &'static str, heading: &'static str, children: Children) -> impl IntoView {
    view! {
        <section class=class>
            <h3>{heading}</h3>
            <div class="card">{children()}</div>
        </section>
    }
}
