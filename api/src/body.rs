//! Reading a request's body within a limit, and getting rid of one that is not wanted.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::EXPECT;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use lamplight_shared::{ErrorCode, Size};

use crate::reply::ErrorResponse;

/// How long the rest of a body that is too large is taken in and dropped.
const LONGEST_DISCARDING: Duration = Duration::from_secs(30);

/// One that announces that it is too large is refused at once, by the limit's name.
pub async fn read(
    mut body: Body,
    headers: &HeaderMap,
    limit: Size,
) -> Result<Bytes, ErrorResponse> {
    let is_read = body.size_hint().lower() <= limit.0;
    if is_read {
        match Limited::new(&mut body, limit.0 as usize).collect().await {
            Ok(collected) => return Ok(collected.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => {}
            Err(_) => {
                let reason = "The request's body broke off; send it again.";
                return Err(ErrorResponse::new(ErrorCode::Invalid, reason));
            }
        }
    }
    // A client that waits for leave to send has sent nothing, and reading would give it leave.
    if is_read || !headers.contains_key(EXPECT) {
        tokio::spawn(discard(body, LONGEST_DISCARDING));
    }
    let reason = format!(
        "The request is larger than the limit of {limit}; keep long content elsewhere and point to it."
    );
    Err(ErrorResponse::new(ErrorCode::TooLarge, reason))
}

/// The last `length` bytes of as much as arrives in time.
pub async fn tail(mut body: Body, length: usize, longest: Duration) -> Vec<u8> {
    let mut tail = Vec::new();
    let reading = async {
        while let Some(Ok(frame)) = body.frame().await {
            tail.extend_from_slice(frame.into_data().unwrap_or_default().as_ref());
            tail.drain(..tail.len().saturating_sub(length));
        }
    };
    let _ = tokio::time::timeout(longest, reading).await;
    tail
}

/// Closing on a body that is still on its way would reset the connection, and lose the response.
pub async fn discard(body: Body, longest: Duration) {
    tail(body, 0, longest).await;
}
