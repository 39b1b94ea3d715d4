//! The board, a desk's detail, and whether the server is up.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri};
use axum::response::Response;
use etag::EntityTag;
use lamplight_store::office;

use crate::reply::{self, Refusal};
use crate::snapshot::Snapshot;
use crate::{App, encoding, markdown};

const BUILD: HeaderName = HeaderName::from_static("lamplight-build");

/// The answer to a poll that has the current tag. The server asks this before the router, whose
/// boxed services would cost more than the answer does.
pub(crate) fn unchanged(app: &App, headers: &HeaderMap) -> Option<Response> {
    let etag = app.live.current(|latest| {
        already_has(headers, &latest.snapshot).then(|| latest.snapshot.etag.clone())
    });
    let mut response = tagged(app, etag.ok()??, Response::default());
    *response.status_mut() = StatusCode::NOT_MODIFIED;
    Some(response)
}

pub(super) async fn poll(
    State(app): State<Arc<App>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let snapshot = app.live.current(|latest| latest.snapshot.clone())?;
    let mut pairs = uri.query().unwrap_or_default().split('&');
    let since = pairs.find_map(|pair| pair.strip_prefix("since=")).map(without_proxy_suffix);
    let body = snapshot.body(since, encoding::accepts(&headers, "gzip")).await?;
    Ok(tagged(&app, snapshot.etag.clone(), reply::content(reply::JSON, body)))
}

fn tagged(app: &App, etag: HeaderValue, mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(ETAG, etag);
    headers.insert(VARY, reply::BY_ENCODING);
    headers.insert(CACHE_CONTROL, reply::REVALIDATE);
    headers.insert(BUILD, HeaderValue::from_static(app.page.build));
    response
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
    reply::json(&headers, move || {
        let mut detail = office::detail(&app.office.dir, &basis.records, &entry, basis.at);
        detail.more.bio_html = markdown::render(&detail.more.bio, 3);
        if let Some(report) = &mut detail.more.report {
            report.html = markdown::render(&report.text, 3);
        }
        detail.more.history = Some(app.history.strip(&id));
        Ok(detail)
    })
    .await
}

pub(super) async fn health(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    match app.live.current(|_| ()) {
        Ok(()) => (StatusCode::OK, "up\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "down\n"),
    }
}

fn already_has(headers: &HeaderMap, snapshot: &Snapshot) -> bool {
    let current = &snapshot.tag;
    headers.get(IF_NONE_MATCH) == Some(&snapshot.etag)
        || encoding::list(headers, IF_NONE_MATCH).any(|offered| {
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
