//! How a desk's jobs bear on one another: which run inside which, and what mends a failure. It
//! depends only on when each began and ended, never on when it was reported.

use std::borrow::Cow;

use lamplight_shared::time::{HOUR, MINUTE};

use super::{Ending, Job, Moment, Outcome};

/// In milliseconds: how long a service must stay up to have recovered.
pub(super) const STEADY: i64 = 5 * MINUTE * 1_000;
/// In milliseconds. A child's ending can be noticed just after its parent's.
const SLACK: i64 = 2_000;

/// A job among the others.
pub(super) struct Linked<'a> {
    pub job: &'a Job,
    /// Its own, or what its silence or its children make of it.
    pub ending: Option<Cow<'a, Ending>>,
    /// The index of the job that answers for it.
    pub parent: Option<usize>,
}

/// Every job of a desk, in the order in which they began.
pub(super) struct Family<'a> {
    pub jobs: Vec<Linked<'a>>,
    /// When the bot last reported a state while no job was open.
    cleared: Option<Moment>,
}

impl<'a> Family<'a> {
    /// `presume_lost` gives an open job its ending, if its silence has lasted too long.
    pub fn new(
        jobs: &'a [Job],
        cleared: Option<Moment>,
        mut presume_lost: impl FnMut(&Job) -> Option<Ending>,
    ) -> Self {
        let mut family = Self { jobs: Vec::with_capacity(jobs.len()), cleared };
        for job in jobs {
            let ending = job.ending.as_ref().map(Cow::Borrowed);
            let mut linked = Linked {
                job,
                ending: ending.or_else(|| presume_lost(job).map(Cow::Owned)),
                parent: None,
            };
            linked.parent =
                family.named_parent(job).filter(|&index| family.jobs[index].answers_for(&linked));
            family.jobs.push(linked);
        }
        // From the last, so that a failure passes up through every level.
        for index in (0..family.jobs.len()).rev() {
            let child = &family.jobs[index];
            let Some(parent) = child.parent.filter(|_| family.is_unmended(child)) else { continue };
            let Some(failure) = child.ending.as_deref().cloned() else { continue };
            if let Some(ending) =
                family.jobs[parent].ending.as_mut().filter(|it| it.outcome == Outcome::Done)
            {
                let summary = failure.summary.as_deref().unwrap_or("no reason was given");
                let summary = Some(format!("a job inside it did not succeed ({summary})"));
                let ending = ending.to_mut();
                (ending.outcome, ending.summary, ending.cause) =
                    (Outcome::Failed, summary, failure.cause);
            }
        }
        family
    }

    /// Whether it failed or was lost, and nothing has made up for that.
    pub fn is_unmended(&self, linked: &Linked<'_>) -> bool {
        let Some(ending) = linked.ending.as_deref().filter(|ending| ending.is_trouble()) else {
            return false;
        };
        let was_cleared = self.cleared.is_some_and(|cleared| ending.at <= cleared);
        let mut later = self.jobs.iter().filter(|other| other.job.began > linked.job.began);
        let Some(conversation) = linked.job.conversation.as_ref().filter(|it| it.attended) else {
            return !was_cleared && !later.any(|other| self.mends(other, linked));
        };
        let is_gone = conversation.gone || ending.outcome == Outcome::Lost;
        let is_its_next_turn = |other: &Linked<'_>| {
            other.job.conversation.as_ref().is_some_and(|its| {
                its.id == conversation.id || (is_gone && other.job.began > ending.at)
            })
        };
        !(conversation.closed || (is_gone && was_cleared) || later.any(is_its_next_turn))
    }

    /// Whether `later` makes up for an unattended failure.
    fn mends(&self, later: &Linked<'_>, failed: &Linked<'_>) -> bool {
        let has_succeeded = match later.job.service {
            true => later.uptime() >= self.uptime_to_recover(later.job),
            false => later.has_outcome(Outcome::Done) && !later.job.is_attended(),
        };
        let is_the_same_work = match failed.parent {
            Some(_) => later.parent == failed.parent && later.job.name == failed.job.name,
            // One that outlived its parent is run again by the parent's successor.
            None if failed.job.parent.is_some() => {
                let parent = self.named_parent(failed.job).map(|index| self.jobs[index].job);
                later.job.name == failed.job.name
                    || parent.is_some_and(|parent| !parent.service && later.job.name == parent.name)
            }
            None => later.parent.is_none() && later.job.name == failed.job.name,
        };
        has_succeeded && is_the_same_work
    }

    /// A service that keeps failing has to outlast its last attempt, or each would be a recovery.
    fn uptime_to_recover(&self, service: &Job) -> i64 {
        let mut failures = self.jobs.iter().rev().filter(|other| {
            let is_recent =
                |ending: &Ending| ending.is_trouble() && service.began - ending.at <= HOUR * 1_000;
            other.job.began < service.began
                && other.job.name == service.name
                && other.ending.as_deref().is_some_and(is_recent)
        });
        match (failures.next(), failures.next()) {
            (Some(last), Some(_)) => STEADY.max(2 * last.uptime()),
            _ => STEADY,
        }
    }

    fn named_parent(&self, job: &Job) -> Option<usize> {
        let id = job.parent.as_ref()?;
        self.jobs.iter().position(|other| other.job.id == *id)
    }
}

impl Linked<'_> {
    pub fn has_outcome(&self, outcome: Outcome) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.outcome == outcome)
    }

    /// Whether it counts for its desk as work that nobody was watching.
    pub fn is_unattended_work(&self) -> bool {
        self.parent.is_none() && !self.job.is_attended()
    }

    /// When it ended or, if it has not, was last seen.
    pub fn last_alive(&self) -> Moment {
        self.ending.as_ref().map_or(self.job.seen, |ending| ending.at)
    }

    pub fn uptime(&self) -> i64 {
        self.last_alive() - self.job.began
    }

    /// A parent cannot speak for a child that outlives it, nor a service for any, since it has no
    /// end at which to do so. An attended turn is always its person's.
    fn answers_for(&self, child: &Linked<'_>) -> bool {
        let outlasts =
            |own: &Ending| child.ending.as_ref().is_some_and(|its| its.at <= own.at + SLACK);
        !self.job.service && !child.job.is_attended() && self.ending.as_deref().is_none_or(outlasts)
    }
}

/// The ending of a job whose heartbeats have stopped.
pub(super) fn silenced(job: &Job) -> Ending {
    Ending::new(job.seen, Outcome::Lost, Some("its heartbeats stopped".to_owned()))
}
