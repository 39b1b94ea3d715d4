//! Bots reporting over HTTP: whole, in part, or by Healthchecks' ping protocol.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use http_body_util::BodyExt;
use lamplight_rules::desks::report::Report;
use lamplight_rules::jobs::ping;
use lamplight_store::office;

use crate::App;
use crate::gate::Pinged;
use crate::reply::{self, Answer, Refusal, blocking};

/// What Healthchecks keeps of a ping's body, and announces to its clients.
const PING_BODY_LIMIT: usize = 10_000;
const PING_BODY_PATIENCE: Duration = Duration::from_secs(10);

/// Bodies are JSON whatever their type says, since `curl -d` says otherwise.
pub(super) async fn put(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Answer {
    reply::json(&headers, move || office::replace(&app.office.dir, &id, &body)).await
}

pub(super) async fn patch(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Answer {
    let report = if body.is_empty() { Ok(Report::default()) } else { Report::read(&body) };
    let report = report.map_err(|cause| Refusal(StatusCode::BAD_REQUEST, cause))?;
    reply::json(&headers, move || office::report(&app.office.dir, &id, &report)).await
}

pub(super) async fn ping(
    State(app): State<Arc<App>>,
    Extension(Pinged(id)): Extension<Pinged>,
    uri: Uri,
    body: Body,
) -> Answer {
    let signal = uri.path().split('/').nth(3).unwrap_or_default();
    let report = ping::report(signal, &end_of(body).await)
        .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "invalid url format"))?;
    blocking(move || office::report(&app.office.dir, &id, &report)).await?;
    let headers = [
        ("ping-body-limit", PING_BODY_LIMIT.to_string()),
        ("access-control-allow-origin", "*".to_owned()),
    ];
    Ok((headers, "OK").into_response())
}

/// A log says the most at its end, so that is the part that is kept.
async fn end_of(mut body: Body) -> Vec<u8> {
    let mut end = Vec::new();
    let reading = async {
        while let Some(Ok(frame)) = body.frame().await {
            end.extend_from_slice(frame.into_data().unwrap_or_default().as_ref());
            end.drain(..end.len().saturating_sub(PING_BODY_LIMIT));
        }
    };
    let _ = tokio::time::timeout(PING_BODY_PATIENCE, reading).await;
    end
}
