//! The whole HTTP surface, in one table that both the router and the gate are built from.

mod board;
mod body_limit;
mod install;
mod metrics;
mod notes;
mod page;
mod probe;
mod producers;
mod reports;
mod runs;
mod sign_in;
mod snooze;
mod week;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn;
use axum::routing::{MethodFilter, MethodRouter, on};
use lamplight_rules::limits;
use lamplight_shared::Size;

use crate::App;
use crate::reply::Refusal;

pub(crate) use self::board::unchanged;
pub use self::probe::PROBE_HEADER;

pub(crate) const BOARD: &str = "/api/board";
const FORM_LIMIT: Size = Size(4096);

pub struct Route {
    pub method: Method,
    /// A `{name}` stands for one segment.
    pub path: &'static str,
    pub need: Need,
    handler: MethodRouter<Arc<App>>,
    /// Absent where the body is ignored, or only its end is kept.
    body_limit: Option<Size>,
}

/// What a request must show. Someone who is signed in may use every route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The allow-list.
    Nothing,
    /// A session; no token will do.
    Person,
    /// A read token.
    Read,
    /// A read token, or the token of the desk that the path names.
    ReadDesk,
    /// The token of the desk that the path names.
    Desk,
    /// A desk's token in the path itself; no other credential will do.
    Ping,
    /// A read token, or any desk's token.
    ReadNotes,
    /// Any desk's token.
    AnyDesk,
    /// A read token or a runs token.
    ReadRuns,
    /// A runs token.
    Runs,
    /// A read token, or the token of the producer that the path names.
    ReadProducer,
    /// The token of the producer that the path names.
    Producer,
}

pub fn table() -> &'static [Route] {
    static TABLE: LazyLock<Vec<Route>> = LazyLock::new(|| {
        let pings = ["/ping/{token}", "/ping/{token}/", "/ping/{token}/{signal}"]
            .into_iter()
            .flat_map(|path| {
                [Method::GET, Method::POST]
                    .map(|method| Route::new(method, path, Need::Ping, reports::ping))
            });
        let mut table = vec![
            Route::new(Method::GET, BOARD, Need::Read, board::poll),
            Route::new(Method::GET, "/api/desks/{id}", Need::ReadDesk, board::desk),
            Route::new(Method::PUT, "/api/desks/{id}", Need::Desk, reports::put),
            Route::new(Method::PATCH, "/api/desks/{id}", Need::Desk, reports::patch),
            Route::new(Method::POST, "/api/desks/{id}/notes", Need::Desk, notes::add)
                .taking(notes::BODY_LIMIT),
            Route::new(Method::GET, "/api/week", Need::Read, week::list),
            Route::new(Method::GET, "/api/notes", Need::ReadNotes, notes::read),
            Route::new(Method::GET, "/api/notes/html", Need::ReadNotes, notes::rendered),
            Route::new(Method::POST, "/api/notes/index", Need::AnyDesk, notes::index),
            Route::new(Method::GET, "/api/runs", Need::ReadRuns, runs::list),
            Route::new(Method::GET, "/api/runs/{id}", Need::ReadRuns, runs::show),
            Route::new(Method::GET, "/api/runs/{id}/history", Need::ReadRuns, runs::history),
            Route::new(Method::PUT, "/api/runs/{id}", Need::Runs, runs::create).taking(limits::RUN),
            Route::new(Method::POST, "/api/runs/{id}", Need::Runs, runs::change),
            Route::new(Method::GET, "/api/producers/{id}", Need::ReadProducer, producers::cycles),
            Route::new(
                Method::GET,
                "/api/producers/{id}/verdict",
                Need::ReadProducer,
                producers::verdict,
            ),
            Route::new(
                Method::GET,
                "/api/producers/{id}/receipts",
                Need::ReadProducer,
                producers::list,
            ),
            Route::new(
                Method::POST,
                "/api/producers/{id}/receipts",
                Need::Producer,
                producers::file,
            ),
            Route::new(Method::POST, "/api/producers/{id}/keys", Need::Producer, producers::keys),
            Route::new(Method::GET, "/metrics", Need::Read, metrics::scrape),
            Route::new(Method::GET, "/assets/{name}", Need::Read, page::asset),
            Route::new(Method::POST, "/snooze", Need::Person, snooze::snooze),
            Route::new(Method::POST, "/logout", Need::Person, sign_in::sign_out),
            Route::new(Method::GET, "/", Need::Nothing, page::front),
            Route::new(Method::POST, "/", Need::Nothing, sign_in::by_password).taking(FORM_LIMIT),
            Route::new(Method::GET, "/login", Need::Nothing, sign_in::by_link),
            Route::new(Method::POST, "/login", Need::Nothing, sign_in::by_password)
                .taking(FORM_LIMIT),
            Route::new(Method::GET, "/healthz", Need::Nothing, board::health),
            Route::new(Method::GET, "/app.webmanifest", Need::Nothing, install::manifest),
            Route::new(Method::GET, "/icon.png", Need::Nothing, install::icon),
        ];
        table.extend(pings);
        table
    });
    &TABLE
}

pub(crate) fn router(app: Arc<App>) -> Router {
    let routed = table().iter().fold(Router::new(), |router, route| {
        let handler = route.body_limit.into_iter().fold(route.handler.clone(), body_limit::apply);
        router.route(route.path, handler)
    });
    routed.fallback(async || not_found()).with_state(app)
}

pub(crate) fn find(method: &Method, path: &str) -> Option<&'static Route> {
    let method = if method == Method::HEAD { &Method::GET } else { method };
    table().iter().find(|route| route.method == method && route.matches(path))
}

impl Route {
    fn new<T: 'static>(
        method: Method,
        path: &'static str,
        need: Need,
        handler: impl Handler<T, Arc<App>>,
    ) -> Self {
        let filter =
            MethodFilter::try_from(method.clone()).expect("the table has only standard methods");
        let mut handler = on(filter, handler);
        if !method.is_safe() {
            handler = handler.route_layer(from_fn(probe::stop));
        }
        let body_limit = (!method.is_safe() && need != Need::Ping).then_some(limits::STATUS_FILE);
        Self { method, path, need, handler, body_limit }
    }

    fn taking(self, limit: Size) -> Self {
        Self { body_limit: Some(limit), ..self }
    }

    fn matches(&self, path: &str) -> bool {
        if !self.path.contains('{') {
            return self.path == path;
        }
        let mut segments = path.split('/');
        let fits = |wanted: &str| {
            segments.next().is_some_and(|found| {
                found == wanted || (wanted.starts_with('{') && !found.is_empty())
            })
        };
        self.path.split('/').all(fits) && segments.next().is_none()
    }

    /// The decoded segment of `path` that stands for this route's first `{name}`.
    pub(crate) fn subject(&self, path: &str) -> Option<String> {
        let (_, segment) = self
            .path
            .split('/')
            .zip(path.split('/'))
            .find(|(wanted, _)| wanted.starts_with('{'))?;
        Some(percent_encoding::percent_decode_str(segment).decode_utf8().ok()?.into_owned())
    }
}

fn not_found() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "There is nothing at this address.")
}
