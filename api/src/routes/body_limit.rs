//! Refuses a body that is too large, at once and by the limit's name.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::http::header::EXPECT;
use axum::middleware::{Next, from_fn_with_state};
use axum::routing::MethodRouter;
use http_body_util::BodyExt;
use lamplight_shared::Size;

use crate::App;
use crate::reply::{Answer, Refusal};

const LONGEST_DISCARDING: Duration = Duration::from_secs(30);

pub(super) fn apply(handler: MethodRouter<Arc<App>>, limit: Size) -> MethodRouter<Arc<App>> {
    handler
        .route_layer(DefaultBodyLimit::max(limit.0 as usize))
        .route_layer(from_fn_with_state(limit, hold))
}

async fn hold(State(limit): State<Size>, request: Request, next: Next) -> Answer {
    if request.body().size_hint().lower() <= limit.0 {
        let response = next.run(request).await;
        // A body of unannounced length shows its size only as it is read.
        if response.status() != StatusCode::PAYLOAD_TOO_LARGE {
            return Ok(response);
        }
    } else if !request.headers().contains_key(EXPECT) {
        tokio::spawn(tokio::time::timeout(LONGEST_DISCARDING, discard(request.into_body())));
    }
    let reason = format!(
        "The request is larger than the limit of {limit}; keep long content elsewhere and point to it."
    );
    Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, reason))
}

/// Most clients read no answer until they have sent everything, and would see only a broken pipe.
async fn discard(mut body: Body) {
    while let Some(Ok(_)) = body.frame().await {}
}
