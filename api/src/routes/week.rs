//! What the whole office finished within seven days.

use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use lamplight_rules::history;

use crate::App;
use crate::reply::{self, Answer};

pub(super) async fn list(State(app): State<Arc<App>>, headers: HeaderMap) -> Answer {
    let basis = app.live.current(|latest| latest.basis.clone())?;
    reply::json(&headers, move || Ok(history::week(&basis.records, basis.at))).await
}
