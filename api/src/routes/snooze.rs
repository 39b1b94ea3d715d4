//! Snoozing an attention item. It changes the state folder alone, so a read-only server allows it.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use lamplight_rules::limits::LONGEST_SNOOZE;
use lamplight_rules::time::cadence::Period;
use lamplight_shared::{Attention, AttentionKind};
use lamplight_store::clock;
use lamplight_store::office::Local;
use lamplight_store::state::snoozes;
use serde::Deserialize;

use crate::App;
use crate::reply::{Refusal, blocking};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Snooze {
    kind: AttentionKind,
    subject: String,
    /// Zero ends it.
    #[serde(rename = "for")]
    length: Period,
}

pub(super) async fn snooze(
    State(app): State<Arc<App>>,
    Json(wanted): Json<Snooze>,
) -> Result<StatusCode, Refusal> {
    if wanted.length.seconds() > LONGEST_SNOOZE {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "A snooze lasts a week at most."));
    }
    let is_meant = |item: &&Attention| item.kind == wanted.kind && item.subject == wanted.subject;
    let key = app.live.current(|latest| {
        latest.snapshot.board.attention.iter().find(is_meant).map(Attention::subject_key)
    })?;
    let key =
        key.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "That no longer needs attention."))?;
    blocking(move || {
        let now = clock::now();
        app.watch.note(Local::Snoozes(snoozes::set(
            &app.office.state()?,
            key,
            now + wanted.length.seconds(),
            now,
        )?));
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}
