//! Plays a story to the desk, and holds what it shows against the oracle.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;
use std::mem::discriminant;

use lamplight_shared::{Board, Condition};

use crate::desk::{Desk, stamp};
use crate::oracle::{Oracle, Reason};
use crate::post::{Arrival, Post};
use crate::story::{Act, LENGTH, Story, kind};

/// The desk is looked at this often, and also at each arrival and around each change that it foresees.
const LOOK_EVERY: i64 = 120;

/// The kinds of thing that occurred in a story.
pub type Occurred = BTreeSet<String>;

/// Plays the story twice, once with a perfect post and once with every mishap.
pub fn check(story: &Story, seed: u64) -> Result<Occurred, String> {
    let oracle = Oracle::new(story);
    let mut plays = [None, Some(seed)].map(|seed| Play::new(story, seed));
    let mut occurred: Occurred = plays[1].post.mishaps.iter().map(|it| (*it).to_owned()).collect();
    let arrivals = plays.iter().flat_map(|play| &play.post.arrivals);
    let mut instants: BTreeSet<_> = arrivals.map(|(at, _)| *at).collect();
    instants.extend((0..LENGTH).step_by(LOOK_EVERY as usize));
    let mut verdicts = HashSet::new();
    while let Some(now) = instants.pop_first().filter(|now| *now < LENGTH) {
        let reasons = oracle.reasons(now);
        for (play, name) in plays.iter_mut().zip(["perfect", "faulty"]) {
            play.advance(now, &oracle, &reasons, &mut occurred)
                .map_err(|fault| format!("At {now}, with the {name} post, {fault}"))?;
            instants.extend(
                play.next_change.into_iter().flat_map(|at| [at - 1, at]).filter(|at| *at > now),
            );
        }
        let [perfect, faulty] = plays.each_ref().map(|play| result(&play.board));
        if plays[1].post.is_settled(now) && perfect != faulty {
            return Err(format!(
                "At {now}, the post changed the result: {perfect:?} became {faulty:?}"
            ));
        }
        // Only a reason that stands alone puts its rule to the test.
        let sole = reasons.first().filter(|_| reasons.len() == 1);
        if verdicts.insert((sole.map(discriminant), discriminant(&perfect.0))) {
            occurred.extend(sole.map(|reason| format!("only {}", kind(reason))));
            occurred.insert(format!("{:?} desk", perfect.0));
        }
    }
    Ok(occurred)
}

struct Play {
    post: Post,
    delivered: usize,
    desk: Desk,
    board: Board,
    next_change: Option<i64>,
}

impl Play {
    fn new(story: &Story, seed: Option<u64>) -> Self {
        let (post, desk) = (Post::new(story, seed), Desk::new(&story.settings));
        Self { post, delivered: 0, desk, board: Board::default(), next_change: Some(i64::MIN + 1) }
    }

    fn advance(
        &mut self,
        now: i64,
        oracle: &Oracle<'_>,
        reasons: &[Reason],
        occurred: &mut Occurred,
    ) -> Result<(), String> {
        // As on a server, the board stands until something arrives or the change that it foresaw.
        if self.next_change.is_some_and(|at| at <= now) {
            self.judge(now);
        }
        while self.post.arrivals.get(self.delivered).is_some_and(|(at, _)| *at <= now) {
            let arrival = &self.post.arrivals[self.delivered].1;
            let must_stand = match arrival {
                Arrival::Report { is_heartbeat: true, .. } => (self.post.is_settled(now - 1)
                    && !oracle.may_see_a_service_recover(now))
                .then_some("heartbeat"),
                Arrival::Restart => Some("restart"),
                _ => None,
            };
            let is_dismissal = matches!(arrival, Arrival::Act(Act::Dismiss));
            self.desk.take(arrival, now);
            self.delivered += 1;
            let before = self.judge(now);
            if !before.attention.is_empty() && self.board.attention.is_empty() {
                occurred.insert(if is_dismissal { "dismissal" } else { "recovery" }.to_owned());
            }
            let Some(what) = must_stand else { continue };
            let [before, after] =
                [&before, &self.board].map(|it| serde_json::to_string(it).unwrap());
            if before != after {
                return Err(format!("a {what} changed the board from\n{before} to\n{after}"));
            }
            occurred.insert(what.to_owned());
        }
        if self.post.is_settled(now) && self.board.attention.is_empty() != reasons.is_empty() {
            return Err(match reasons {
                [] => format!("a false alarm: {:?}", self.desk.troubles(now)),
                _ => format!("a false green: {reasons:?}"),
            });
        }
        Ok(())
    }

    /// Returns the board before.
    fn judge(&mut self, now: i64) -> Board {
        let judgement = self.desk.judge(now);
        self.next_change = judgement.next_change.map(|at| at - stamp(0));
        std::mem::replace(&mut self.board, judgement.board)
    }
}

/// What must not depend on how the reports arrived.
fn result(board: &Board) -> (Condition, impl PartialEq + Debug + use<>) {
    let (desk, item) = (&board.desks[0], board.attention.first());
    let item = item.map(|item| (item.kind, item.since));
    (desk.condition, (desk.state, desk.tier, desk.updated, item))
}
