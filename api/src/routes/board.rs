//! The board, a desk's detail, and whether the server is up.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use etag::EntityTag;
use lamplight_store::office;

use crate::App;
use crate::encoding::{self, Encoded};
use crate::reply::{self, Refusal, blocking};

const BUILD: HeaderName = HeaderName::from_static("lamplight-build");

pub(super) async fn poll(
    State(app): State<Arc<App>>,
    request: Request,
) -> Result<Response, Refusal> {
    let snapshot = app.live.current(|latest| latest.snapshot.clone())?;
    let (request, _) = request.into_parts();
    let mut response = if already_has(&request.headers, &snapshot.tag) {
        (StatusCode::NOT_MODIFIED, [(VARY, reply::BY_ENCODING)]).into_response()
    } else {
        let mut pairs = request.uri.query().unwrap_or_default().split('&');
        let since = pairs.find_map(|pair| pair.strip_prefix("since=")).map(without_proxy_suffix);
        reply::content(
            reply::JSON,
            snapshot.body(since, encoding::accepts(&request.headers, "gzip")).await?,
        )
    };
    let headers = response.headers_mut();
    headers.insert(ETAG, snapshot.etag.clone());
    headers.insert(CACHE_CONTROL, reply::REVALIDATE);
    headers.insert(BUILD, HeaderValue::from_static(app.page.build));
    Ok(response)
}

pub(super) async fn desk(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let (entry, basis) = app
        .live
        .current(|latest| (latest.snapshot.board.desk(&id).cloned(), latest.basis.clone()))?;
    let entry = entry
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "There is no desk with this id."))?;
    let body = blocking(move || {
        let detail = office::detail(&app.office, &basis.records, &entry, basis.at);
        Ok(Encoded::new(serde_json::to_vec(&detail)?, encoding::accepts(&headers, "gzip")))
    });
    Ok(reply::content(reply::JSON, body.await?))
}

pub(super) async fn health(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    match app.live.current(|_| ()) {
        Ok(()) => (StatusCode::OK, "up\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "down\n"),
    }
}

fn already_has(headers: &HeaderMap, current: &EntityTag) -> bool {
    encoding::list(headers, IF_NONE_MATCH).any(|offered| {
        offered == "*"
            || offered
                .parse()
                .is_ok_and(|tag: EntityTag| without_proxy_suffix(tag.tag()) == current.tag())
    })
}

/// Compressing proxies add the coding to a tag, and some let it come back to us.
fn without_proxy_suffix(tag: &str) -> &str {
    ["-gzip", "-br", "-zstd"].iter().find_map(|suffix| tag.strip_suffix(suffix)).unwrap_or(tag)
}
