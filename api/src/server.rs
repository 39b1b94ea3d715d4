//! Connections, and the one path that every request takes: the gate, then the router.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::CONNECTION;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use lamplight_rules::records::Records;
use lamplight_shared::Board;
use lamplight_store::office::{Local, Reader};
use tokio::net::TcpListener;
use tokio::time::MissedTickBehavior;
use tower_service::Service;

use crate::connections::{Connections, LastRequest};
use crate::reply::Refusal;
use crate::{App, Route, Settings, routes};

/// Also how long an idle connection is kept. Longer than a hidden tab's minute between polls.
const HEADER_TIME_LIMIT: Duration = Duration::from_secs(75);
const SHUTDOWN_TIME_LIMIT: Duration = Duration::from_secs(3);
const DISCARD_TIME_LIMIT: Duration = Duration::from_secs(1);
const LOOK_FOR_STALLED: Duration = Duration::from_secs(15);
/// Comes back as it was sent, so that the page can tell an answer from a replay of an older one.
const ECHO: HeaderName = HeaderName::from_static("echo");
const BUFFER_LIMIT: usize = 64 * 1024;

/// A ping is a report, whatever its method.
fn writes(route: &Route) -> bool {
    route.path.starts_with("/ping/") || (route.path.starts_with("/api/") && !route.method.is_safe())
}

/// Closing on a small body that is still on its way would reset the connection, and lose the answer.
async fn discard(body: Body) {
    if body.size_hint().upper().is_some_and(|size| size <= BUFFER_LIMIT as u64) {
        _ = tokio::time::timeout(DISCARD_TIME_LIMIT, axum::body::to_bytes(body, BUFFER_LIMIT))
            .await;
    }
}

#[derive(Clone)]
pub struct Server {
    app: Arc<App>,
    router: Router,
}

impl Server {
    /// Begins watching the office. The state folder must already hold a password.
    pub fn start(reader: Reader, settings: Settings) -> anyhow::Result<Self> {
        let app = Arc::new(App::start(reader, settings)?);
        Ok(Self { router: routes::router(app.clone()), app })
    }

    /// A relative link that signs one browser in, once, within the next few minutes.
    pub fn sign_in_link(&self) -> String {
        format!("login?key={}", self.app.gate.new_link())
    }

    /// Reads the current board and what it was judged from; `None` if the reading loop has hung.
    pub fn with_board<T>(&self, read: impl FnOnce(&Board, &Records) -> T) -> Option<T> {
        let (snapshot, records) = self
            .app
            .live
            .current(|latest| (latest.snapshot.clone(), latest.basis.records.clone()))
            .ok()?;
        Some(read(&snapshot.board, &records))
    }

    /// Puts a fault of the server's own on the board, or with `None` takes it off.
    pub fn set_fault(&self, subject: &str, cause: Option<String>) {
        self.app.watch.note(Local::Fault(subject.to_owned(), cause));
    }

    pub async fn answer(&self, peer: IpAddr, mut request: Request) -> Response {
        let route = routes::find(request.method(), request.uri().path());
        let echo = request.headers_mut().remove(ECHO);
        let has_body = !request.body().is_end_stream();
        let admitted =
            self.app.gate.admit(route, peer, &mut request).and_then(|renewal| {
                match self.app.read_only.filter(|_| route.is_some_and(writes)) {
                    Some(reason) => Err(Refusal::new(StatusCode::CONFLICT, reason)),
                    None => Ok(renewal),
                }
            });
        let (mut response, renewal) = match admitted {
            Ok(renewal) => {
                let poll = route.filter(|route| route.path == routes::BOARD);
                let Ok(response) =
                    match poll.and_then(|_| routes::unchanged(&self.app, request.headers())) {
                        Some(response) => Ok(response),
                        None => Box::pin(self.router.clone().call(request)).await,
                    };
                (response, renewal)
            }
            Err(refusal) => {
                Box::pin(discard(request.into_body())).await;
                (refusal.into_response(), None)
            }
        };
        // An unread body ends the connection. Unwarned, a proxy would send another's request on it.
        if has_body && response.status().is_client_error() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        if let Some(session) = renewal {
            Box::pin(self.app.gate.renew(session, &mut response)).await;
        }
        response.headers_mut().extend(echo.map(|value| (ECHO, value)));
        crate::gate::seal(&mut response);
        // The route's pattern, never its path, which may hold a secret.
        tracing::debug!(%peer, route = route.map(|route| route.path), status = response.status().as_u16(), "answered");
        response
    }

    /// Serves until `shutdown` completes, then lets answers under way finish.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let (mut connections, graceful) = (Connections::new(), GracefulShutdown::new());
        let mut looks = tokio::time::interval(LOOK_FOR_STALLED);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIME_LIMIT)
            .max_buf_size(BUFFER_LIMIT);
        let mut shutdown = pin!(shutdown);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                _ = looks.tick() => {
                    connections.close_stalled();
                    continue;
                }
                () = &mut shutdown => break,
            };
            match accepted {
                Ok((stream, peer)) => {
                    let _ = stream.set_nodelay(true);
                    // One for each connection, so that threads do not contend for its count.
                    let server = Arc::new(self.clone());
                    let serve = |last_request: Arc<LastRequest>| {
                        let service = service_fn(move |request: Request<_>| {
                            last_request.is_now();
                            let server = server.clone();
                            async move {
                                Ok::<_, Infallible>(
                                    server.answer(peer.ip(), request.map(Body::new)).await,
                                )
                            }
                        });
                        let served =
                            graceful.watch(http.serve_connection(TokioIo::new(stream), service));
                        async { _ = served.await }
                    };
                    connections.add(serve).await;
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
        drop(listener);
        let _ = tokio::time::timeout(SHUTDOWN_TIME_LIMIT, graceful.shutdown()).await;
        let saving = tokio::task::spawn_blocking(move || self.app.history.save());
        if let Ok(Ok(Err(error))) = tokio::time::timeout(SHUTDOWN_TIME_LIMIT, saving).await {
            tracing::warn!(error = format!("{error:#}"), "the history was not saved");
        }
    }
}
