//! Lets the outside check try the gate on a route that writes, without writing if the gate is open.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;

use crate::reply::{Answer, Refusal};

/// A write that has this header goes through the gate and no further.
pub const PROBE_HEADER: &str = "lamplight-probe";

pub(super) async fn stop(request: Request, next: Next) -> Answer {
    if request.headers().contains_key(PROBE_HEADER) {
        let reason = "The gate let this probe through; nothing was changed.";
        return Err(Refusal::new(StatusCode::PRECONDITION_FAILED, reason));
    }
    Ok(next.run(request).await)
}
