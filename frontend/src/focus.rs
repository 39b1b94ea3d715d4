//! Restores the keyboard's focus when the control that had it is replaced or removed.

use gloo_timers::callback::Timeout;
use leptos::prelude::window;

use crate::dom::find;

/// Call this as an answer is shown. If the focused link or labelled control is then replaced, the
/// focus moves to the replacement. It never moves to a neighbour, which might be another action.
pub fn keep() {
    let Some(focused) = find("[href]:focus,[aria-label]:focus") else { return };
    let same_attributes = ["class", "href", "aria-label"].into_iter().filter_map(|name| {
        let quoted = serde_json::to_string(&focused.get_attribute(name)?).ok()?;
        Some(format!("[{name}={quoted}]"))
    });
    focus_if_lost(same_attributes.collect());
}

/// Call this as the view changes. If that removes the link that was followed, the focus moves to
/// the new view's tab.
pub fn keep_after_navigation() {
    focus_if_lost("[aria-current=page]".to_owned());
}

fn focus_if_lost(selector: String) {
    let after_rendering = move || {
        if let (None, Some(target)) = (find(":focus"), find(&selector)) {
            let scrolled = window().scroll_y().unwrap_or_default();
            _ = target.focus();
            window().scroll_to_with_x_and_y(0.0, scrolled);
        }
    };
    Timeout::new(0, after_rendering).forget();
}
