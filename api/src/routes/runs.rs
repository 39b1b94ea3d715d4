//! Runs. Their documents are read and written on request, so no answer here lags the disk.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use lamplight_rules::runs::change::Change;
use lamplight_rules::runs::diagnosis::Asked;
use lamplight_rules::runs::plan::Plan;
use lamplight_shared::Stamp;
use lamplight_shared::runs::Diagnosis;
use lamplight_store::clock;
use lamplight_store::office::runs;
use serde::Deserialize;

use crate::App;
use crate::reply::{self, Answer};

#[derive(Deserialize)]
pub(super) struct Wanted {
    at: Option<Stamp>,
    most: Option<usize>,
    /// Added to the commands in the answer, which only the asker sees.
    #[serde(default)]
    options: String,
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || runs::list(&app.office, wanted.at)).await
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Answer {
    let Wanted { at, most, options } = wanted;
    reply::json(&headers, move || {
        let asked = Asked::new(at, clock::now(), most, &options);
        let diagnosis = runs::diagnose(&app.office.dir, &id, asked)?;
        Ok(Diagnosis { read_only: app.read_only.map(str::to_owned), ..diagnosis })
    })
    .await
}

pub(super) async fn history(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || runs::history(&app.office.dir, &id)).await
}

pub(super) async fn create(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(plan): Json<Plan>,
) -> Answer {
    reply::json(&headers, move || runs::create(&app.office.dir, &id, &plan)).await
}

pub(super) async fn change(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(mut change): Json<Change>,
) -> Answer {
    if let Change::Recover { by, .. } = &mut change {
        by.get_or_insert_with(|| "the dashboard".to_owned());
    }
    reply::json(&headers, move || runs::change(&app.office.dir, &id, &change)).await
}
