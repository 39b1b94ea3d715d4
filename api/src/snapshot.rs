//! One board, serialised once, with the steps that led to it.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::HeaderValue;
use etag::EntityTag;
use lamplight_rules::digest::digest;
use lamplight_shared::Board;
use tokio::sync::OnceCell;

use crate::encoding::Encoded;
use crate::reply::{Refusal, blocking};

/// A hidden tab polls once a minute, in which a busy office changes this often at most.
const MOST_STEPS: usize = 3_000;
/// Steps are also forgotten once together they outweigh the board by this many entries.
const SPARE_ENTRIES: usize = 2_000;

pub struct Snapshot {
    pub board: Board,
    pub tag: EntityTag,
    pub etag: HeaderValue,
    whole: Answer,
    /// Oldest first: each change that led here, and the answer for a client that has its base.
    steps: VecDeque<(Arc<Board>, OnceCell<Answer>)>,
}

struct Answer {
    json: Bytes,
    gzip: OnceCell<Encoded>,
}

impl Snapshot {
    pub fn new(board: Board) -> Self {
        let whole = Answer::new(&board);
        let tag = EntityTag::weak(&format!("{:016x}", digest(&whole.json)));
        let etag =
            HeaderValue::from_maybe_shared(Bytes::from(tag.to_string())).expect("a tag is ASCII");
        Self { board, tag, etag, whole, steps: VecDeque::new() }
    }

    /// The snapshot after this one, unless the board is the same.
    pub fn followed_by(&self, board: Board) -> Option<Self> {
        let mut next = Some(board).filter(|board| *board != self.board).map(Self::new)?;
        let step = Arc::new(self.board.diff(self.tag.tag(), &next.board));
        let mut room = next.board.entries() + SPARE_ENTRIES;
        for step in self.steps.iter().map(|(step, _)| step).chain([&step]).rev().take(MOST_STEPS) {
            let Some(left) = room.checked_sub(step.entries()) else { break };
            room = left;
            next.steps.push_front((step.clone(), OnceCell::new()));
        }
        Some(next)
    }

    /// What changed since `since`, or the whole board if that tag is not remembered. Each answer is
    /// made once, however many clients ask.
    pub async fn body(
        self: &Arc<Self>,
        since: Option<&str>,
        may_gzip: bool,
    ) -> Result<Encoded, Refusal> {
        let start = since.and_then(|tag| {
            self.steps.iter().rposition(|(step, _)| step.base.as_deref() == Some(tag))
        });
        let answer = match start {
            Some(start) => {
                let snapshot = self.clone();
                let make = || blocking(move || Ok(Answer::new(&snapshot.delta_from(start))));
                self.steps[start].1.get_or_try_init(make).await?
            }
            None if since == Some(self.tag.tag()) => {
                let nothing = Board {
                    base: since.map(str::to_owned),
                    roster: self.board.roster.clone(),
                    tier: self.board.tier,
                    ..Board::default()
                };
                return Ok(Encoded::plain(Answer::new(&nothing).json));
            }
            None => &self.whole,
        };
        let json = answer.json.clone();
        if !may_gzip {
            return Ok(Encoded::plain(json));
        }
        answer
            .gzip
            .get_or_try_init(|| blocking(move || Ok(Encoded::new(json, true))))
            .await
            .cloned()
    }

    fn delta_from(&self, start: usize) -> Board {
        let mut steps = self.steps.range(start..).map(|(step, _)| Board::clone(step));
        let mut delta = steps.next().unwrap_or_default();
        steps.for_each(|step| delta.apply(step));
        delta.removed.sort();
        delta.removed.dedup();
        delta
    }
}

impl Answer {
    fn new(board: &Board) -> Self {
        let json = serde_json::to_vec(board).expect("a board has only string keys");
        Self { json: json.into_boxed_slice().into(), gzip: OnceCell::new() }
    }
}
