//! Bots reporting by Healthchecks' ping protocol.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::Uri;
use axum::response::IntoResponse;
use lamplight_shared::ErrorCode;

use crate::gate::Visitor;
use crate::reply::{ErrorResponse, Reply};
use crate::{App, body};

/// What Healthchecks keeps of a ping's body, and announces to its clients.
const BODY_LIMIT: usize = 10_000;
const BODY_PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn ping(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    uri: Uri,
    body: Body,
) -> Reply {
    let signal = uri.path().split('/').nth(3).unwrap_or_default();
    // A log says the most at its end, so that is the part that is kept.
    let log = body::tail(body, BODY_LIMIT, BODY_PATIENCE).await;
    let _ = (signal, log, app, visitor, ErrorResponse::new(ErrorCode::Invalid, "PORT ME"));
    let headers = [
        ("ping-body-limit", BODY_LIMIT.to_string()),
        ("access-control-allow-origin", "*".to_owned()),
    ];
    Ok((headers, "OK").into_response())
}
