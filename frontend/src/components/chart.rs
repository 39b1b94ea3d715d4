//! The SVG element that bars and lanes are drawn in.

use leptos::prelude::*;

/// Stretches its shapes to fill it. Screen readers skip it, so say the same in words beside it.
#[component]
pub fn Chart(width: i64, height: i64, children: Children) -> impl IntoView {
    view! {
        <svg viewBox=format!("0 0 {width} {height}") preserveAspectRatio="none" aria-hidden="true">
            {children()}
        </svg>
    }
}
