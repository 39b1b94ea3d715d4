//! The current snapshot, and whether it can still be called current.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use lamplight_shared::Board;
use lamplight_shared::delta::Keyed;
use lamplight_store::clock;
use lamplight_store::office::{Basis, Pass, Reader, Watch};
use tokio::sync::watch;

use crate::reply::Refusal;
use crate::snapshot::Snapshot;

pub struct Live {
    latest: watch::Sender<Latest>,
    frozen_after: Duration,
}

#[derive(Clone)]
pub struct Latest {
    pub snapshot: Arc<Snapshot>,
    pub basis: Basis,
    /// When the loop last finished a look at the folder.
    confirmed: Instant,
}

impl Live {
    pub fn start(reader: Reader, frozen_after: Duration) -> (Arc<Self>, Watch) {
        let Pass { board, basis } = Pass::judge(&reader, clock::now());
        log_attention(&Board::default(), &board);
        let first = Latest {
            snapshot: Arc::new(Snapshot::new(board)),
            basis: basis.clone(),
            confirmed: Instant::now(),
        };
        let live = Arc::new(Self { latest: watch::Sender::new(first), frozen_after });
        let publisher = live.clone();
        (live, Watch::start(reader, basis, move |pass| publisher.publish(pass)))
    }

    /// Picks from the latest pass, unless the loop has hung: a frozen board must not look live.
    pub fn current<T>(&self, pick: impl FnOnce(&Latest) -> T) -> Result<T, Refusal> {
        let latest = self.latest.borrow();
        if latest.confirmed.elapsed() > self.frozen_after {
            let reason = "The server has stopped being able to read the office folder; check its disk or mount.";
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, reason));
        }
        Ok(pick(&latest))
    }

    /// Hears of every finished look at the folder, so a loop that hangs falls silent.
    pub fn subscribe(&self) -> watch::Receiver<Latest> {
        self.latest.subscribe()
    }

    fn publish(&self, pass: Option<Pass>) {
        let mut latest = self.latest.borrow().clone();
        if let Some(Pass { board, basis }) = pass {
            if let Some(next) = latest.snapshot.followed_by(board) {
                log_attention(&latest.snapshot.board, &next.board);
                latest.snapshot = Arc::new(next);
            }
            latest.basis = basis;
        }
        latest.confirmed = Instant::now();
        self.latest.send_replace(latest);
    }
}

/// Logs what has begun to need a person, and only a few of a flood.
fn log_attention(before: &Board, after: &Board) {
    const MOST_NAMED: usize = 10;
    let mut begun = after.attention.iter().filter(|item| {
        let key = item.key();
        before.attention.binary_search_by(|earlier| earlier.key().cmp(&key)).is_err()
    });
    for item in begun.by_ref().take(MOST_NAMED) {
        tracing::info!(
            kind = item.kind.word(),
            subject = item.subject,
            text = item.text,
            "needs attention"
        );
    }
    let more = begun.count();
    if more > 0 {
        tracing::info!(more, "others need attention too");
    }
}
