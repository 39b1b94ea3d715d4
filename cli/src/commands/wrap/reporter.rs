//! Reports a wrapped job from threads of its own, so that no report can hold the command up.

use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lamplight_rules::jobs::{Ending, Job, Output};
use lamplight_rules::time::cadence::Period;
use lamplight_service::operations::jobs::JobsQuery;
use lamplight_service::operations::{ListDeskJobs, Operation};
use lamplight_shared::jobs::JobStatus;

use super::Event;
use crate::delivery::{self, Delivery, LOST_THROUGH_GIT_AFTER};
use crate::output;

const BEATS_BEFORE_LOST: u32 = 4;
/// How soon a heartbeat that failed is sent again, and how soon waking from sleep is noticed.
const RETRY_PAUSE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_secs(1);
/// How often, at least, a job that reports through git checks whether it has passed its limit.
const WEIGH_EVERY: Duration = Duration::from_secs(30);
/// In seconds. Less than this is only two clocks drifting apart.
const SHORTEST_SLEEP: u32 = 5;
/// How long an ending is tried again, which covers a server's restart.
const RETRIES: Duration = Duration::from_secs(10);

/// How long the command waits for its first report, and its caller for the last.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(12));
/// Git takes longer, and should have left the clone alone before the command works in it.
const GIT_PATIENCE: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(150));
const PATIENCE_AFTER_A_SIGNAL: Duration = Duration::from_secs(2);

pub struct Reporter {
    shared: Arc<Shared>,
    heart: JoinHandle<()>,
}

struct Shared {
    delivery: anyhow::Result<Delivery>,
    desk: String,
    job: Mutex<Job>,
    /// By a clock that stands still while the host sleeps.
    began: Instant,
    events: Sender<Event>,
}

impl Reporter {
    pub fn start(
        delivery: anyhow::Result<Delivery>,
        desk: &str,
        job: Job,
        events: Sender<Event>,
    ) -> Self {
        let (desk, job, began) = (desk.to_owned(), Mutex::new(job), Instant::now());
        let shared = Arc::new(Shared { delivery, desk, job, began, events });
        let own = shared.clone();
        Self { shared, heart: thread::spawn(move || own.keep_beating()) }
    }

    pub fn first_patience(&self) -> Duration {
        self.shared.patience().0
    }

    /// Returns once the ending is delivered or kept, or has taken too long.
    pub fn end(
        self,
        ending: Ending,
        doing: Option<String>,
        output: Option<Output>,
        events: &Receiver<Event>,
    ) {
        let Self { shared, heart } = self;
        let mut deadline = Instant::now() + shared.patience().1;
        let job = {
            let mut job = shared.job();
            job.paused = shared.slept(&job);
            job.doing = doing.or(job.doing.take());
            job.end(ending);
            job.clone()
        };
        heart.thread().unpark();
        // Not on the heart's thread, which may be waiting for a server that has hung.
        let own = shared.clone();
        thread::spawn(move || {
            own.send(Instant::now() + RETRIES, &job, output);
            if own.is_through_git() {
                let _ = heart.join();
            }
            let _ = own.events.send(Event::Ended);
        });
        loop {
            match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::Ended) => break,
                Ok(Event::Begun) => {}
                Ok(Event::Signal(_)) => {
                    deadline = deadline.min(Instant::now() + PATIENCE_AFTER_A_SIGNAL);
                }
                Err(_) => {
                    break output::notice(
                        "reporting took too long; an ending that was not sent will be sent again",
                    );
                }
            }
        }
        shared.delivery.iter().for_each(Delivery::hand_over);
    }
}

impl Shared {
    fn keep_beating(&self) {
        let (mut due, mut is_first) = (Some(Instant::now()), true);
        let mut weighed = Instant::now();
        loop {
            let mut job = self.job();
            if job.ending.is_some() {
                return;
            }
            // Through git it would be lost at its limit, and a later success would hide its hang.
            if due.is_none()
                && weighed.elapsed() >= (self.began.elapsed() / 8).clamp(TICK, WEIGH_EVERY)
            {
                weighed = Instant::now();
                if self.looks_lost(&job) {
                    (job.lost_after, due) = (Some(LOST_THROUGH_GIT_AFTER), Some(weighed));
                }
            }
            let slept = self.slept(&job);
            // On waking it looks lost or overdue, so that is put right at once, even through git.
            if due.is_some_and(|due| due <= Instant::now()) || slept >= job.paused + SHORTEST_SLEEP
            {
                job.paused = slept;
                job.beat(delivery::now());
                let (latest, now) = (job.clone(), Instant::now());
                drop(job);
                let pause = latest.lost_after.map_or(TICK, Period::std) / BEATS_BEFORE_LOST;
                let needs_no_more = latest.lost_after < Some(LOST_THROUGH_GIT_AFTER);
                due = match (self.send(now, &latest, None), self.is_through_git()) {
                    (true, true) if needs_no_more => None,
                    (false, false) => Some(now + pause.min(RETRY_PAUSE)),
                    (false, true) => Some(now + pause.min(WEIGH_EVERY)),
                    (true, _) => Some(now + pause),
                };
                if std::mem::take(&mut is_first) {
                    let _ = self.events.send(Event::Begun);
                }
            } else {
                drop(job);
                let left = due.map_or(TICK, |due| due.saturating_duration_since(Instant::now()));
                thread::park_timeout(left.min(TICK));
            }
        }
    }

    fn send(&self, deadline: Instant, job: &Job, output: Option<Output>) -> bool {
        let sent = match &self.delivery {
            Ok(delivery) => delivery
                .send_until(deadline, &self.desk, job, output)
                .map_err(|error| error.to_string()),
            Err(error) => Err(format!("{error:#}")),
        };
        sent.inspect_err(|cause| tell_once(&format!("not reported: {cause}"))).is_ok()
    }

    /// By the settings in this host's clone.
    fn looks_lost(&self, job: &Job) -> bool {
        let backend = self.delivery.as_ref().ok().and_then(|delivery| delivery.backend().ok());
        let listing = ListDeskJobs::on(&self.desk, JobsQuery { most: Some(usize::MAX) });
        let rows = backend.and_then(|backend| backend.execute(listing).ok()).unwrap_or_default();
        rows.iter().any(|row| row.id == job.id && row.status == JobStatus::Lost)
    }

    /// In seconds: how much further the calendar has moved than the clock that sleeps.
    fn slept(&self, job: &Job) -> u32 {
        let millis = (delivery::now() - job.began) - self.began.elapsed().as_millis() as i64;
        u32::try_from(millis / 1_000).unwrap_or(0).max(job.paused)
    }

    fn patience(&self) -> (Duration, Duration) {
        if self.is_through_git() { GIT_PATIENCE } else { PATIENCE }
    }

    fn is_through_git(&self) -> bool {
        self.delivery.as_ref().is_ok_and(|delivery| !delivery.carries_heartbeats())
    }

    fn job(&self) -> MutexGuard<'_, Job> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leaves out what the last notice has said, so that a long outage does not fill the job's log.
pub fn tell_once(text: &str) {
    static LAST: Mutex<String> = Mutex::new(String::new());
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let news = text.strip_prefix(last.trim_end_matches('.')).unwrap_or(text);
    let news = news.trim_start_matches(['.', ' ']);
    if !news.is_empty() {
        output::notice(news);
        text.clone_into(&mut last);
    }
}
