//! The shared notes: as they were written, as the page shows them, and adding to them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header::{ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use lamplight_rules::notes::entry::Entry;
use lamplight_rules::notes::{Addition, FIRST_NOTE_COMMAND, LIMIT, NO_NOTES, Note, Notes};
use lamplight_shared::Size;
use lamplight_shared::wording::inert;
use lamplight_store::clock;
use lamplight_store::office::notes;
use maud::{Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::reply::{self, Answer};
use crate::{App, encoding, markdown};

/// JSON may spell one byte of a text with six.
pub(super) const BODY_LIMIT: Size = Size(7 * LIMIT.0);

#[derive(Deserialize)]
pub(super) struct Wanted {
    topic: Option<String>,
}

pub(super) async fn read(
    State(app): State<Arc<App>>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Answer {
    reply::json(&headers, move || notes::read(&app.office.dir, wanted.topic.as_deref())).await
}

/// The page asks after every poll, so notes that it already has are neither rendered nor sent.
/// The HTML travels as a JSON string, which no browser would show as a document.
pub(super) async fn rendered(
    State(app): State<Arc<App>>,
    Query(Wanted { topic }): Query<Wanted>,
    headers: HeaderMap,
) -> Answer {
    let is_one_topic = topic.is_some();
    let notes = reply::blocking(move || notes::read(&app.office.dir, topic.as_deref())).await?;
    let mut hasher = DefaultHasher::new();
    (&notes, is_one_topic).hash(&mut hasher);
    let digest = format!("{:016x}", hasher.finish());
    let tag = [(ETAG, format!("W/\"{digest}\""))];
    // `contains`, because compressing proxies add to a tag.
    if encoding::list(&headers, IF_NONE_MATCH).any(|offered| offered.contains(&digest)) {
        return Ok((StatusCode::NOT_MODIFIED, tag).into_response());
    }
    let body = reply::json(&headers, move || Ok(view(&notes, is_one_topic).into_string())).await?;
    Ok((tag, body).into_response())
}

pub(super) async fn add(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(addition): Json<Addition>,
) -> Answer {
    reply::json(&headers, move || notes::add(&app.office.dir, &id, &addition, clock::now())).await
}

pub(super) async fn index(State(app): State<Arc<App>>, headers: HeaderMap) -> Answer {
    reply::json(&headers, move || notes::write_index(&app.office.dir)).await
}

fn view(Notes { notes, others }: &Notes, is_one_topic: bool) -> Markup {
    html! {
        @if is_one_topic { p { a href="#/notes" { "All notes" } } }
        @if notes.is_empty() && others.is_empty() {
            p.empty { (NO_NOTES) code { (FIRST_NOTE_COMMAND) } }
        }
        @for note in notes { (card(note)) }
        @if !others.is_empty() {
            section {
                h2 { "More notes" }
                ul {
                    @for name in others {
                        @let file = utf8_percent_encode(&name.file, NON_ALPHANUMERIC).to_string();
                        li { a href={ "#/notes/" (file) } { bdi { (name.title()) } } }
                    }
                }
            }
        }
    }
}

fn card(note: &Note) -> Markup {
    // Newest first, but typed text stays under the title or the entry that it follows.
    let mut groups: Vec<_> = note.entries.chunk_by(|_, next| next.byline.is_none()).collect();
    let preface = usize::from(note.entries.first().is_some_and(|first| first.byline.is_none()));
    groups[preface..].reverse();
    html! {
        section {
            h2 { bdi { (note.name.title()) } }
            @if let Some(problem) = &note.problem { p.problem { (inert(problem)) } }
            @for Entry { byline, text } in groups.into_iter().flatten() {
                article {
                    @if let Some(byline) = byline {
                        header {
                            bdi.name { (byline.by) } " "
                            time.age datetime=(byline.at.to_string()) {
                                (byline.at.date()) " " (byline.at.clock()) " UTC"
                            }
                        }
                    }
                    div.prose { (PreEscaped(markdown::render(text, 2))) }
                }
            }
        }
    }
}
