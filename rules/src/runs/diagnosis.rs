//! A run, explained to someone who has never seen it: who holds what, what last moved, what is
//! blocked and why, and what is safe to do.

use std::collections::{BTreeMap, HashMap, HashSet};

use lamplight_shared::Stamp;
use lamplight_shared::runs::{Blockage, Diagnosis, Event, Hold, Offer, TaskRow, TaskStatus};
use lamplight_shared::time::DAY;
use lamplight_shared::wording::{cut, span};

use super::document::{Run, Task};
use super::health::Health;
use super::log::{self, Entry};
use super::recovery::{Conditions, command};
use super::text::{self, NOT_RECORDED, NOTHING};
use crate::Refusal;

const RECENT: usize = 5;
const MOST_NOTES: usize = 3;

/// How to explain it.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    at: Stamp,
    /// Whether `at` was chosen, and so may lie before the document was last written.
    may_replay: bool,
    most: usize,
    options: &'a str,
}

impl<'a> Asked<'a> {
    /// `most` is how many tasks to list: stuck ones first, then running ones. `options` is added
    /// to each command, to say where the run is.
    pub fn new(at: Option<Stamp>, now: Stamp, most: Option<usize>, options: &'a str) -> Self {
        Self {
            at: at.unwrap_or(now),
            may_replay: at.is_some(),
            most: most.unwrap_or(usize::MAX),
            options,
        }
    }
}

pub fn diagnose(run: &Run, log: &[Entry], asked: Asked<'_>) -> Result<Diagnosis, Refusal> {
    let beats = run.tasks.iter().flat_map(|task| [task.owned_since, task.heartbeat_at]);
    let last_written = run.updated_at.or_else(|| beats.chain([run.started_at]).max().flatten());
    let Some(last_written) = last_written.filter(|written| asked.may_replay && asked.at < *written)
    else {
        return Ok(explain(&Health::at(run, asked.at), log, asked, false));
    };
    let (then, log) = log::replay(run, log, asked.at).ok_or_else(|| {
        let earliest = log.first().map_or(last_written, |entry| entry.at);
        Refusal(format!("nothing is recorded of the run before {earliest}; ask for a later time"))
    })?;
    let mut health = Health::at(&then, asked.at);
    health.expired.fill(None);
    Ok(explain(&health, log, asked, true))
}

fn explain(health: &Health<'_>, log: &[Entry], asked: Asked<'_>, is_replay: bool) -> Diagnosis {
    let run = health.run;
    let stuck = health.stuck();
    let (shown, left_out) = choose(run, &stuck, asked.most);
    let conditions = Conditions::new(health);
    let statuses = run.statuses();
    let recovery = shown.iter().filter(|index| stuck[**index] && !is_replay).flat_map(|&index| {
        let task = &run.tasks[index];
        conditions.offers(task).into_iter().map(|(action, sentence)| Offer {
            task: task.id.clone(),
            action,
            fence: task.fence(),
            command: command(action, &run.run_id, &task.id, task.fence(), asked.options),
            sentence,
        })
    });
    let mut notes = notes(health, &stuck, conditions.records_needs);
    if is_replay {
        notes.insert(0, "This is replayed from the log: leases are not recorded there, and no action is offered.".to_owned());
    }
    Diagnosis {
        run: health.entry(),
        at: health.now,
        version: run.version,
        summary: summary(health),
        tasks: shown.iter().map(|&index| row(health, index, stuck[index])).collect(),
        left_out,
        blocked: shown
            .iter()
            .flat_map(|&index| blockages(health, index, stuck[index], &statuses))
            .collect(),
        recovery: recovery.collect(),
        read_only: None,
        notes,
        recent: recent(run, log),
        timeline: timeline(health, log, &shown),
    }
}

/// The tasks to list, in the document's order, and a count of the others.
fn choose(run: &Run, stuck: &[bool], most: usize) -> (Vec<usize>, String) {
    let mut shown: Vec<_> = (0..run.tasks.len()).collect();
    let status = |index: &usize| run.tasks[*index].status;
    shown.sort_by_key(|index| {
        (!stuck[*index], status(index) != TaskStatus::InProgress, status(index).is_finished())
    });
    let rest = shown.split_off(most.min(shown.len()));
    shown.sort();
    let counts = TaskStatus::ALL
        .map(|wanted| (rest.iter().filter(|index| status(index) == wanted).count(), wanted.word()));
    let stuck = (rest.iter().filter(|index| stuck[**index]).count(), "of them stuck");
    let counts = counts
        .into_iter()
        .chain([stuck])
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"));
    let counts = counts.collect::<Vec<_>>().join(", ");
    (shown, if rest.is_empty() { counts } else { format!("and {} more: {counts}", rest.len()) })
}

fn summary(health: &Health<'_>) -> Vec<String> {
    let (run, now) = (health.run, health.now);
    let when = |stamp: Stamp| {
        if (now - stamp).abs() < DAY / 2 {
            stamp.clock()
        } else {
            format!("{} {}", stamp.date(), stamp.clock())
        }
    };
    let is_recorded = run.last_transition.as_ref().is_some_and(|last| last.what.is_some())
        || run.tasks.iter().any(|task| task.owned_since.is_some());
    let progress =
        format!("{} ({} ago)", when(health.last_progress), span(now - health.last_progress));
    let parts = [
        run.version.map(|version| format!("v{version}")),
        Some(format!(
            "started {}",
            run.started_at.map_or(NOT_RECORDED.to_owned(), |stamp| when(stamp) + " UTC")
        )),
        Some(if is_recorded {
            format!("last progress {progress}")
        } else {
            format!("last progress {NOT_RECORDED}; judged from {progress}")
        }),
    ];
    parts.into_iter().flatten().collect()
}

fn row(health: &Health<'_>, index: usize, stuck: bool) -> TaskRow {
    let task = &health.run.tasks[index];
    let is_running = task.status == TaskStatus::InProgress;
    let since = |stamp: Option<Stamp>| {
        stamp.filter(|_| is_running).map(|stamp| (health.now - stamp).max(0))
    };
    let absent = || if is_running { NOT_RECORDED } else { NOTHING }.to_owned();
    let held_seconds = since(task.owned_since);
    let held = held_seconds.map(|held| match task.p95_seconds {
        Some(p95) => format!(
            "{} ({:.1}x){}",
            span(held),
            held as f64 / p95 as f64,
            if held > p95 { " !" } else { "" }
        ),
        None => span(held),
    });
    TaskRow {
        id: task.id.clone(),
        status: task.status,
        stuck,
        lease_expired: health.expired[index].is_some(),
        fence: task.fence(),
        owner: task.owner.clone().unwrap_or_else(absent),
        held: held.unwrap_or_else(absent),
        p95: task.p95_seconds.map_or_else(absent, span),
        progress: text::progress(task),
        held_seconds,
        p95_seconds: task.p95_seconds,
        heartbeat_age_seconds: since(task.heartbeat_at),
        trace_uri: task.trace_uri.clone(),
    }
}

fn blockages(
    health: &Health<'_>,
    index: usize,
    is_stuck: bool,
    statuses: &HashMap<&str, TaskStatus>,
) -> Vec<Blockage> {
    let (task, now) = (&health.run.tasks[index], health.now);
    let or_absent = |text: &Option<String>| {
        text.as_deref().map_or(NOT_RECORDED.to_owned(), |text| cut(text, 200))
    };
    let silence = || {
        task.heartbeat_at.map_or(format!("heartbeat {NOT_RECORDED}"), |beat| {
            format!("no heartbeat for {}", span(now - beat))
        })
    };
    let unmet = || task.needs().filter(|need| statuses.get(need) != Some(&TaskStatus::Done));
    let recorded = task.blocked_on.as_ref().filter(|_| task.escalation().is_none());
    let own = match task.status {
        TaskStatus::Done | TaskStatus::Cancelled => None,
        TaskStatus::InProgress
            if health.expired[index].is_some() && task.escalation().is_some() =>
        {
            Some((
                "lease_expired".to_owned(),
                "not renewed, because it is escalated; its owner may be alive".to_owned(),
            ))
        }
        TaskStatus::InProgress if health.expired[index].is_some() => {
            Some(("lease_expired".to_owned(), silence()))
        }
        TaskStatus::Failed => {
            let error = task.last_error.clone().unwrap_or_default();
            let log =
                error.log_uri.map(|uri| format!(" (log: {})", cut(&uri, 200))).unwrap_or_default();
            Some(("failed".to_owned(), or_absent(&error.message) + &log))
        }
        TaskStatus::Pending | TaskStatus::Blocked
            if unmet().next().is_some() && task.waits_only_for_tasks() =>
        {
            Some(("dependency".to_owned(), waits_for(unmet(), statuses)))
        }
        _ if task.is_ready(statuses) => (is_stuck || task.fence() > 0)
            .then(|| ("unclaimed".to_owned(), "waiting for a worker".to_owned())),
        _ if recorded.is_some() => recorded.map(|blocked| {
            let lead = if task.waits_only_for_tasks() && blocked.detail.is_some() {
                "waits for "
            } else {
                ""
            };
            (cut(&or_absent(&blocked.reason), 30), [lead, &or_absent(&blocked.detail)].concat())
        }),
        TaskStatus::InProgress => (is_stuck && health.stalled.is_some()).then(|| {
            let beat = task.heartbeat_at.map_or(format!("heartbeat {NOT_RECORDED}"), |beat| {
                format!("last heartbeat {} ago", span(now - beat))
            });
            ("no_progress".to_owned(), format!("{beat}, but nothing has moved"))
        }),
        _ => Some((
            "blocked".to_owned(),
            or_absent(&task.escalation().and_then(|escalation| escalation.was.clone())),
        )),
    };
    let escalated = task.escalation().map(|escalation| {
        (
            "escalated".to_owned(),
            format!(
                "by {}: {}",
                or_absent(&escalation.by),
                escalation
                    .detail
                    .as_deref()
                    .map_or("no reason given".to_owned(), |why| cut(why, 200))
            ),
        )
    });
    own.into_iter()
        .chain(escalated)
        .map(|(reason, detail)| Blockage { task: task.id.clone(), reason, detail })
        .collect()
}

fn waits_for<'a>(
    mut unmet: impl Iterator<Item = &'a str>,
    statuses: &HashMap<&str, TaskStatus>,
) -> String {
    const MOST_NAMED: usize = 3;
    let name = |need: &str| match statuses.get(need) {
        None => format!("{} (not in this run)", cut(need, 60)),
        Some(TaskStatus::Cancelled) => format!("{} (cancelled)", cut(need, 60)),
        Some(_) => cut(need, 60),
    };
    let mut named: Vec<_> = unmet.by_ref().take(MOST_NAMED).map(name).collect();
    let more = unmet.count();
    named.extend((more > 0).then(|| format!("and {more} more")));
    format!("waits for {}", named.join(", "))
}

fn notes(health: &Health<'_>, stuck: &[bool], records_needs: bool) -> Vec<String> {
    let run = health.run;
    let stuck_tasks =
        || run.tasks.iter().zip(stuck).filter(|(_, is_stuck)| **is_stuck).map(|(task, _)| task);
    fn owner(task: &Task) -> Option<&str> {
        task.owner.as_deref().or_else(|| {
            task.last_error.as_ref().filter(|_| task.status == TaskStatus::Failed)?.by.as_deref()
        })
    }
    let mut by_host = BTreeMap::new();
    for (_, host) in stuck_tasks().filter_map(|task| owner(task)?.rsplit_once('@')) {
        *by_host.entry(host).or_insert(0) += 1;
    }
    let hosts = by_host.into_iter().filter(|(_, owners)| *owners > 1).map(|(host, owners)| {
        format!(
            "{owners} stuck tasks have their owners on {}: suspect that host, not the tasks.",
            cut(host, 60)
        )
    });
    let outlived = run.tasks.iter().zip(&health.expired).filter_map(|(task, expired)| {
        let beyond = Some(task.heartbeat_at? - (*expired)?).filter(|beyond| *beyond > 0)?;
        let (who, what) = (cut(owner(task).unwrap_or("Its owner"), 60), cut(&task.id, 60));
        Some(format!(
            "{who} outlived its lease on {what}: it was still beating {} after that expired.",
            span(beyond)
        ))
    });
    // The task that has been held longest is the likeliest cause.
    let suspect = stuck_tasks()
        .filter(|task| task.trace_uri.is_some())
        .min_by_key(|task| (task.owned_since.is_none(), task.owned_since));
    let trace = suspect.and_then(|task| {
        Some(format!(
            "Open the trace of {} first: {}",
            cut(&task.id, 60),
            cut(task.trace_uri.as_ref()?, 300)
        ))
    });
    let has_blocked = run.tasks.iter().any(|task| task.status == TaskStatus::Blocked);
    let unlinked = (has_blocked && !records_needs).then(|| {
        "No task records `needs`, so blocked tasks will not unblock by themselves.".to_owned()
    });
    let problems = run.problems.iter().take(MOST_NOTES).cloned();
    hosts
        .take(MOST_NOTES)
        .chain(outlived.take(MOST_NOTES))
        .chain(trace)
        .chain(unlinked)
        .chain(problems)
        .collect()
}

fn recent(run: &Run, log: &[Entry]) -> Vec<Event> {
    let logged: Vec<_> = log[log.len().saturating_sub(RECENT)..].iter().map(Entry::event).collect();
    // Another system's transition is in the document alone.
    let recorded = run
        .last_transition
        .as_ref()
        .filter(|last| logged.iter().all(|event| event.at < last.at) || logged.len() < RECENT);
    let recorded = recorded.and_then(|last| {
        Some(Event {
            at: last.at,
            what: last.what.clone()?,
            by: last.by.clone().unwrap_or_default(),
        })
    });
    let unlogged = recorded.filter(|last| logged.iter().all(|event| event.what != last.what));
    let mut events: Vec<_> = unlogged.into_iter().chain(logged).collect();
    events.sort_by_key(|event| event.at);
    events
}

fn timeline(health: &Health<'_>, log: &[Entry], shown: &[usize]) -> Vec<Hold> {
    /// Of each task; a crash loop would otherwise fill the picture.
    const MOST_HOLDS: usize = 8;
    let tasks: HashMap<_, _> = shown
        .iter()
        .map(|index| &health.run.tasks[*index])
        .map(|task| (task.id.as_str(), task))
        .collect();
    let hold = |task: &Task, owner: Option<&String>, from, until, ending| Hold {
        task: task.id.clone(),
        owner: owner.map_or(NOT_RECORDED, String::as_str).to_owned(),
        from,
        until,
        ending,
        p95_seconds: task.p95_seconds,
    };
    let mut open = HashMap::new();
    let mut holds = Vec::new();
    for (entry, step) in
        log.iter().flat_map(|entry| entry.tasks.iter().map(move |step| (entry, step)))
    {
        let Some(task) = tasks.get(step.id.as_str()) else { continue };
        if step.status == TaskStatus::InProgress {
            open.insert(&step.id, step);
        } else if let Some(began) = open.remove(&step.id) {
            holds.extend(
                began
                    .owned_since
                    .map(|from| hold(task, began.owner.as_ref(), from, entry.at, step.status)),
            );
        }
    }
    let running = shown
        .iter()
        .map(|index| &health.run.tasks[*index])
        .filter(|task| task.status == TaskStatus::InProgress);
    holds.extend(running.filter_map(|task| {
        Some(hold(task, task.owner.as_ref(), task.owned_since?, health.now, task.status))
    }));
    let mut kept = HashSet::new();
    holds.reverse();
    holds.retain(|hold| (0..MOST_HOLDS).any(|nth| kept.insert((hold.task.clone(), nth))));
    holds.reverse();
    holds.sort_by_key(|hold| hold.from);
    holds
}
