//! Signing in and out.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{ACCEPT, RETRY_AFTER, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use lamplight_shared::{ErrorCode, Size};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::encoding::{self, Encoded};
use crate::gate::Visitor;
use crate::reply::{self, ErrorResponse, Reply};
use crate::{App, body, html};

const FORM_LIMIT: Size = Size(4096);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Attempt {
    password: String,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Link {
    key: Option<String>,
}

pub(super) async fn by_password(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let form = body::read(body, &headers, FORM_LIMIT).await?;
    let Attempt { password } = serde_urlencoded::from_bytes(&form).map_err(|_| {
        ErrorResponse::new(ErrorCode::Invalid, "Send a form with the field `password`.")
    })?;
    let address = app.gate.client_address(&visitor, &headers);
    if let Err(wait) = app.gate.guesses.allow(address) {
        let seconds = wait.as_secs() + 1;
        let notice = format!("Too many attempts. Try again in {seconds} seconds.");
        let refusal = refuse(&app, &headers, ErrorCode::TooManyAttempts, &notice);
        return Ok(([(RETRY_AFTER, HeaderValue::from(seconds))], refusal).into_response());
    }
    let Some(cookie) = app.gate.sign_in_by_password(password, &headers).await? else {
        tracing::warn!(%address, "wrong password");
        return Ok(refuse(&app, &headers, ErrorCode::Unauthenticated, "That is not the password."));
    };
    Ok(welcome(&app, &visitor, &headers, cookie))
}

pub(super) async fn by_link(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let Link { key } =
        serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap_or_default();
    // Link checkers send HEAD, which must not use the link up.
    let Some(key) = key.filter(|_| method == Method::GET && !visitor.may_read()) else {
        return Redirect::to("./").into_response();
    };
    match app.gate.sign_in_by_link(&key, &headers).await {
        Some(cookie) => welcome(&app, &visitor, &headers, cookie),
        None => {
            let notice = "That link has been used, or has expired. Sign in with the password.";
            refuse(&app, &headers, ErrorCode::Unauthenticated, notice)
        }
    }
}

pub(super) async fn sign_out(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let cookies = app.gate.sign_out(&headers).into_iter().map(|cookie| (SET_COOKIE, cookie));
    let stored = app.monitor.keyring.flush().await.map_err(ErrorResponse::from);
    (AppendHeaders(cookies), stored.map(|()| StatusCode::NO_CONTENT)).into_response()
}

fn welcome(app: &App, visitor: &Visitor, headers: &HeaderMap, cookie: HeaderValue) -> Response {
    tracing::info!(address = %app.gate.client_address(visitor, headers), "signed in");
    let cookie = [(SET_COOKIE, cookie)];
    if is_script(headers) {
        (StatusCode::NO_CONTENT, cookie).into_response()
    } else {
        (cookie, Redirect::to("./")).into_response()
    }
}

/// A browser's own form gets the sign-in page again; the app's gets only the sentence.
fn refuse(app: &App, headers: &HeaderMap, code: ErrorCode, notice: &str) -> Response {
    let refusal = ErrorResponse::new(code, notice);
    if is_script(headers) {
        return refusal.into_response();
    }
    let page =
        Encoded::new(html::sign_in(&app.page, Some(notice)), encoding::accepts(headers, "gzip"));
    refusal.with_body(reply::html(&app.content_policy, page))
}

fn is_script(headers: &HeaderMap) -> bool {
    encoding::list(headers, ACCEPT).any(|wanted| wanted == reply::JSON)
}
