//! Keeps the reader's place in a job's output. Leptos may move a row to make room for others, and
//! a browser forgets the focus and the scroll of whatever is moved.

use gloo_timers::callback::Timeout;

use crate::dom::{find, find_all};

/// Call this as an answer is shown.
pub fn keep() {
    let Some(dialog) = find("dialog[open]:has(details)") else { return };
    let outputs = find_all("details[open] > pre");
    let focused = find("details :focus");
    // At the top of the sheet, what arrives must be seen. Browsers anchor by the same rule.
    let anchor = outputs.iter().filter(|_| dialog.scroll_top() > 0).find_map(|output| {
        let (bounds, sheet) =
            (output.get_bounding_client_rect(), dialog.get_bounding_client_rect());
        let is_on_screen = bounds.bottom() > sheet.top() && bounds.top() < sheet.bottom();
        is_on_screen.then(|| (output.clone(), bounds.top()))
    });
    let scrolled: Vec<_> =
        outputs.into_iter().map(|output| (output.scroll_top(), output)).collect();
    let after_rendering = move || {
        if let (None, Some(focused)) = (find(":focus"), focused) {
            let top = dialog.scroll_top();
            _ = focused.focus();
            dialog.set_scroll_top(top);
        }
        for (top, output) in scrolled.into_iter().filter(|(_, output)| output.scroll_top() == 0) {
            output.set_scroll_top(top);
        }
        if let Some((output, top)) = anchor.filter(|(output, _)| output.is_connected()) {
            let drift = (output.get_bounding_client_rect().top() - top).round() as i32;
            dialog.set_scroll_top(dialog.scroll_top() + drift);
        }
    };
    Timeout::new(0, after_rendering).forget();
}
