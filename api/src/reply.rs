//! The few shapes that answers take, and the headers that go with each.

use axum::body::Body;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, VARY,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use lamplight_rules::receipts::verdict::NoCycle;
use lamplight_store::folder::NotWritten;
use lamplight_store::office::runs::NoSuchRun;
use sha2::{Digest, Sha256};

use crate::encoding::{self, Encoded};
use crate::{App, Page};

pub type Answer = Result<Response, Refusal>;

pub const JSON: &str = "application/json";
pub const NO_STORE: HeaderValue = HeaderValue::from_static("private, no-store");
pub const REVALIDATE: HeaderValue = HeaderValue::from_static("private, no-cache");
pub const BY_ENCODING: HeaderValue = HeaderValue::from_static("accept-encoding");

/// A refusal or a failure, as one plain sentence.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, sentence: &str) -> Self {
        Self(status, sentence.to_owned())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.1 + "\n").into_response()
    }
}

/// Any cause but a refusal may name files on the server, so it goes to the log and not to the client.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        if error.is::<lamplight_rules::Refusal>() {
            return Self(StatusCode::CONFLICT, error.to_string());
        }
        if error.is::<NoCycle>() {
            return Self(StatusCode::BAD_REQUEST, error.to_string());
        }
        if error.is::<NoSuchRun>() {
            return Self(StatusCode::NOT_FOUND, error.to_string());
        }
        tracing::error!(error = format!("{error:#}"), "a request failed");
        if let Some(refused) = error.downcast_ref::<NotWritten>() {
            let status = if refused.is_for_lack_of_space() {
                StatusCode::INSUFFICIENT_STORAGE
            } else {
                StatusCode::INTERNAL_SERVER_ERROR
            };
            let cause = refused.cause();
            return Self(
                status,
                format!("The server could not write ({cause}); its log names the file."),
            );
        }
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The server could not do that; its log says why.",
        )
    }
}

/// Runs work that touches the disk or takes real time, off the threads that answer polls.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)??)
}

/// Answers with what [`blocking`] work comes to.
pub async fn json<T: serde::Serialize>(
    headers: &HeaderMap,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<Response, Refusal> {
    let may_gzip = encoding::accepts(headers, "gzip");
    Ok(content(
        JSON,
        blocking(move || Ok(Encoded::new(serde_json::to_vec(&work()?)?, may_gzip))).await?,
    ))
}

pub fn content(content_type: &'static str, body: Encoded) -> Response {
    let mut response = Response::new(Body::from(body.bytes));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(VARY, BY_ENCODING);
    if let Some(coding) = body.coding {
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static(coding));
    }
    response
}

pub fn html(app: &App, body: Encoded) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, app.content_policy.clone()),
        (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        (CACHE_CONTROL, NO_STORE),
    ];
    (headers, content("text/html; charset=utf-8", body)).into_response()
}

pub fn content_policy(page: &Page) -> anyhow::Result<HeaderValue> {
    let [style, script] = [page.inline_style, page.inline_script]
        .map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    Ok(HeaderValue::try_from(format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'sha256-{script}'; \
         style-src 'self' 'sha256-{style}'; \
         img-src 'self' data:; connect-src 'self'; manifest-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'"
    ))?)
}
