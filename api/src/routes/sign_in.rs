//! Signing in and out.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::header::{ACCEPT, RETRY_AFTER, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use crate::encoding::{self, Encoded};
use crate::gate::Visitor;
use crate::reply::{self, Refusal};
use crate::{App, html};

#[derive(Deserialize)]
pub(super) struct Attempt {
    #[serde(default)]
    password: String,
}

#[derive(Deserialize)]
pub(super) struct Link {
    key: Option<String>,
}

pub(super) async fn by_password(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    Form(attempt): Form<Attempt>,
) -> Result<Response, Refusal> {
    if let Err(wait) = app.gate.guesses.allow(visitor.address) {
        let seconds = wait.as_secs() + 1;
        let notice = format!("Too many attempts. Try again in {seconds} seconds.");
        let refusal = refuse(&app, &headers, Refusal(StatusCode::TOO_MANY_REQUESTS, notice));
        return Ok(([(RETRY_AFTER, HeaderValue::from(seconds))], refusal).into_response());
    }
    if !app.gate.is_the_password(attempt.password).await? {
        tracing::warn!(address = %visitor.address, "wrong password");
        return Ok(refuse(
            &app,
            &headers,
            Refusal::new(StatusCode::UNAUTHORIZED, "That is not the password."),
        ));
    }
    welcome(&app, &visitor, &headers).await
}

pub(super) async fn by_link(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    Query(link): Query<Link>,
    method: Method,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    // Link checkers send HEAD, which must not use the link up.
    match link.key.filter(|_| method == Method::GET && !visitor.may_read) {
        None => Ok(Redirect::to("./").into_response()),
        Some(key) if app.gate.use_link(&key) => welcome(&app, &visitor, &headers).await,
        Some(_) => {
            let notice = "That link has been used, or has expired. Sign in with the password.";
            Ok(refuse(&app, &headers, Refusal::new(StatusCode::UNAUTHORIZED, notice)))
        }
    }
}

pub(super) async fn sign_out(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let cookie = app.gate.end_session(&headers).await?;
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]).into_response())
}

async fn welcome(app: &App, visitor: &Visitor, headers: &HeaderMap) -> Result<Response, Refusal> {
    let cookie = [(SET_COOKIE, app.gate.begin_session(headers).await?)];
    tracing::info!(address = %visitor.address, "signed in");
    Ok(if is_script(headers) {
        (StatusCode::NO_CONTENT, cookie).into_response()
    } else {
        (cookie, Redirect::to("./")).into_response()
    })
}

/// A browser's own form gets the sign-in page again; the app's gets only the sentence.
fn refuse(app: &App, headers: &HeaderMap, refusal: Refusal) -> Response {
    if is_script(headers) {
        return refusal.into_response();
    }
    let page = Encoded::new(
        html::sign_in(&app.page, Some(&refusal.1)),
        encoding::accepts(headers, "gzip"),
    );
    (refusal.0, reply::html(app, page)).into_response()
}

fn is_script(headers: &HeaderMap) -> bool {
    encoding::list(headers, ACCEPT).any(|wanted| wanted == reply::JSON)
}
