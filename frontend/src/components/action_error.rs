//! How a form or a control says that its request failed.

use lamplight_shared::wording::Outage;
use leptos::prelude::*;

use crate::http::Request;

/// Empty unless the action's last request failed. It is always present, because screen readers
/// announce only changes to an alert that they already know.
#[component]
pub fn ActionError(
    action: Action<Request, Result<(), Outage>>,
    /// Comes before the cause: `Not snoozed. `.
    #[prop(optional)]
    prefix: &'static str,
) -> impl IntoView {
    let pending = action.pending();
    let message = move || match action.value().get() {
        Some(Err(outage)) if !pending.get() => format!("{prefix}{}", outage.sentence()),
        _ => String::new(),
    };
    view! { <p class="refusal" role="alert">{message}</p> }
}
