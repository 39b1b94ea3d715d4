//! Reloads the page once the server has a different one.

use leptos::prelude::window;

use crate::dom;

pub fn reload_if_outdated(served: &str) {
    let meta = dom::find("meta[name=lamplight-build]");
    let own = meta.and_then(|meta| meta.get_attribute("content")).unwrap_or_default();
    if is_outdated(&own, served) && is_first_attempt(&own, served) == Some(true) {
        _ = window().location().reload();
    }
}

/// Under Trunk the page's own build is still the marker, and never out of date.
fn is_outdated(own: &str, served: &str) -> bool {
    own != served && own.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Each step between two builds is tried once per tab, so neither a cached page nor two servers
/// that disagree can cause a loop.
fn is_first_attempt(own: &str, served: &str) -> Option<bool> {
    let storage = window().session_storage().ok()??;
    let key = format!("lamplight-reloaded-{own}-{served}");
    let is_first = storage.get_item(&key).ok()?.is_none();
    storage.set_item(&key, "yes").ok()?;
    Some(is_first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_built_page_with_another_hash_is_outdated() {
        assert!(is_outdated("0a1b", "ffee"));
        assert!(!is_outdated("0a1b", "0a1b"));
        assert!(!is_outdated("<!--build-->", "ffee"));
    }
}
