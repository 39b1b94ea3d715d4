//! The board for Prometheus.

use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use lamplight_rules::metrics;

use crate::App;
use crate::encoding::{self, Encoded};
use crate::reply::{self, Answer, blocking};

pub(super) async fn scrape(State(app): State<Arc<App>>, headers: HeaderMap) -> Answer {
    let snapshot = app.live.current(|latest| latest.snapshot.clone())?;
    let may_gzip = encoding::accepts(&headers, "gzip");
    let body = blocking(move || Ok(Encoded::new(metrics::render(&snapshot.board), may_gzip)));
    Ok(reply::content(metrics::CONTENT_TYPE, body.await?))
}
