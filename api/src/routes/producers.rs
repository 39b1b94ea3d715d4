//! Producers' receipts and keys.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use lamplight_rules::Refusal;
use lamplight_rules::receipts::receipt::Receipt;
use lamplight_rules::receipts::verdict::Question;
use lamplight_store::office::receipts::{self, KeyChange};
use serde::Deserialize;

use crate::App;
use crate::reply::{self, Answer};

#[derive(Deserialize)]
pub(super) struct Wanted {
    most: Option<usize>,
}

pub(super) async fn cycles(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || receipts::cycles(&app.office, &id)).await
}

pub(super) async fn verdict(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(question): Query<Question>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || receipts::ask(&app.office, &id, &question)).await
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || receipts::list(&app.office, &id, wanted.most.unwrap_or(20))).await
}

pub(super) async fn file(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(receipt): Json<Receipt>,
) -> Answer {
    reply::json(&headers, move || {
        anyhow::ensure!(
            receipt.producer == id,
            Refusal("the receipt names another producer than its address does".to_owned())
        );
        receipts::file(&app.office, receipt)
    })
    .await
}

pub(super) async fn keys(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(change): Json<KeyChange>,
) -> Answer {
    reply::json(&headers, move || receipts::change_keys(&app.office, &id, &change, true)).await
}
