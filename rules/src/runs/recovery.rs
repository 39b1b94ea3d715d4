//! When each of the five actions is safe, and what to tell a stranger about it. Terminal, API and
//! page all ask here, and so does the write itself, under the lock.

use std::collections::HashMap;

use lamplight_shared::runs::{Action, TaskStatus};
use lamplight_shared::wording::{cut, span};

use super::document::{DEFAULT_ATTEMPTS, Task};
use super::health::Health;

/// An owner that was heard from this many seconds ago may still be alive.
const RECENT_BEAT: i64 = 90;

pub(super) struct Conditions<'a> {
    health: &'a Health<'a>,
    /// For each task that an unfinished one needs: the first of those.
    needed_by: HashMap<&'a str, &'a str>,
    /// The first task that is blocked without saying on which.
    waits_unrecorded: Option<&'a str>,
    pub records_needs: bool,
}

impl<'a> Conditions<'a> {
    pub fn new(health: &'a Health<'a>) -> Self {
        let tasks = &health.run.tasks;
        let statuses = health.run.statuses();
        let unfinished = tasks.iter().rev().filter(|task| !task.status.is_finished());
        let needed_by = unfinished
            .flat_map(|task| task.needs().map(|need| (need, task.id.as_str())))
            .filter(|(need, _)| statuses.contains_key(need))
            .collect();
        let unrecorded =
            tasks.iter().find(|task| task.status == TaskStatus::Blocked && task.needs.is_none());
        Self {
            health,
            needed_by,
            waits_unrecorded: unrecorded.map(|task| task.id.as_str()),
            records_needs: tasks.iter().any(|task| task.needs.is_some()),
        }
    }

    /// What is offered for a stuck task, the recommended action first. Never nothing.
    pub fn offers(&self, task: &Task) -> Vec<(Action, String)> {
        let safe = Action::ALL
            .into_iter()
            .filter_map(|action| Some((action, self.check(action, task).ok()?)));
        let mut offers: Vec<_> = safe.collect();
        // Cancelling gives a task up rather than moving it on, so it does not displace escalating.
        if offers[0].0 != Action::Escalate {
            offers.retain(|(action, _)| *action != Action::Escalate);
        }
        offers
    }

    /// Why the action is safe now, or why it is not.
    pub fn check(&self, action: Action, task: &Task) -> Result<String, String> {
        if let Some(field) = task.in_doubt.filter(|_| action != Action::Escalate) {
            return Err(format!(
                "its `{field}` cannot be read, so nobody can tell who holds it; mend the document first"
            ));
        }
        let (checked, effect) = match action {
            Action::Release => (
                format!("{}, {}", self.abandoned(task)?, work_so_far(task)),
                "the next worker starts it from the beginning",
            ),
            Action::Accept => (
                format!("{}, {}", self.abandoned(task)?, complete(task)?),
                "it counts as done and nothing is redone",
            ),
            Action::Retry => {
                (self.may_retry(task)?, "the next worker starts it from the beginning")
            }
            Action::Cancel => (self.may_cancel(task)?, "its work is given up for good"),
            Action::Escalate => return Ok(self.escalation(task)),
        };
        let fence = match task.fence {
            Some(fence) => format!("fence goes {fence} -> {}, so a late write is refused", fence + 1),
            None => "no fence is recorded, so an agent that writes the file directly would not be locked out: check its host first".to_owned(),
        };
        Ok(format!("{checked}; {fence}; {effect}"))
    }

    fn abandoned(&self, task: &Task) -> Result<String, String> {
        let now = self.health.now;
        let expires = self
            .health
            .lease(task)
            .ok_or_else(|| format!("it is {}, not in progress", task.status.word()))?;
        if now <= expires {
            return Err(format!(
                "its lease has {} left; wait, or escalate it so that the lease is not renewed",
                span(expires - now)
            ));
        }
        if let Some(beat) =
            task.heartbeat_at.filter(|beat| *beat > expires && now - *beat <= RECENT_BEAT)
        {
            return Err(format!(
                "its owner sent a heartbeat {} ago, after the lease expired, so it may be alive; check its host",
                span(now - beat)
            ));
        }
        Ok(match task.lease_expires {
            Some(_) => format!("lease expired {} ago", span(now - expires)),
            None => format!(
                "no lease recorded, and no sign of life for {}",
                span(now - expires + self.health.stall_after)
            ),
        })
    }

    fn may_retry(&self, task: &Task) -> Result<String, String> {
        let most = self.health.run.max_attempts.unwrap_or(DEFAULT_ATTEMPTS);
        match task.attempts() {
            _ if task.status != TaskStatus::Failed => {
                Err(format!("it is {}, not failed", task.status.word()))
            }
            attempts if attempts.unwrap_or(1) >= most => Err(format!(
                "it has used up its attempts ({most}); mend the cause, then raise `max_attempts` in the document"
            )),
            Some(attempts) => Ok(format!("it failed on attempt {attempts} of {most}")),
            None => Ok("it failed, and its attempts are not recorded".to_owned()),
        }
    }

    fn may_cancel(&self, task: &Task) -> Result<String, String> {
        if task.status.is_finished() {
            return Err(format!("it is already {}", task.status.word()));
        }
        let holder = if task.status == TaskStatus::InProgress {
            self.abandoned(task)?
        } else {
            "nobody holds it".to_owned()
        };
        if !self.records_needs {
            return Err("no task records `needs`, so nobody can tell what depends on it".to_owned());
        }
        if let Some(other) = self.waits_unrecorded.filter(|other| *other != task.id) {
            return Err(format!(
                "{} is blocked and records no `needs`, so it may depend on this one",
                cut(other, 60)
            ));
        }
        match self.needed_by.get(task.id.as_str()).filter(|other| **other != task.id) {
            Some(other) => {
                Err(format!("{} is unfinished and needs it; cancel that first", cut(other, 60)))
            }
            None => Ok(format!("{holder}, and no unfinished task needs it")),
        }
    }

    fn escalation(&self, task: &Task) -> String {
        let now = self.health.now;
        let next = match (task.status, self.health.lease(task)) {
            (_, Some(expires)) if now <= expires => format!(
                "its lease is no longer renewed, so it can be released in {}",
                span(expires + 1 - now)
            ),
            (TaskStatus::Failed, _) => {
                self.may_retry(task).err().unwrap_or_else(|| "it stays failed".to_owned())
            }
            (TaskStatus::InProgress, _) => {
                "its owner keeps the task for now, so check that host".to_owned()
            }
            (TaskStatus::Pending, _) => {
                "it stays pending, so check that a worker is running".to_owned()
            }
            (status, _) => format!("it stays {}", status.word()),
        };
        format!("this only records that a person is needed, and no work is lost; {next}")
    }
}

fn work_so_far(task: &Task) -> String {
    let done = task.progress.and_then(|progress| progress.done).filter(|done| *done > 0);
    match (done, &task.output) {
        (Some(done), _) => format!("{done} done so far, which will be redone"),
        (None, Some(_)) => "an output is recorded, which will be replaced".to_owned(),
        (None, None) => "no output written".to_owned(),
    }
}

fn complete(task: &Task) -> Result<String, String> {
    let progress = task.progress.unwrap_or_default();
    match progress.done.zip(progress.total) {
        None => {
            Err("it records no `done` and `total`, so it is not known to be complete".to_owned())
        }
        Some((done, total)) if done != total => {
            Err(format!("it has done {done} of {total}; release it instead"))
        }
        Some(_) if task.output.is_none() => {
            Err("it records no output; release it instead".to_owned())
        }
        Some((done, total)) => Ok(format!("{done} of {total} done and an output recorded")),
    }
}

/// The command that takes an action. `options` say where the run is, and are already quoted.
pub fn command(action: Action, run: &str, task: &str, fence: u64, options: &str) -> String {
    let (action, ids) = (action.word(), format!("{} {}", shell_word(run), shell_word(task)));
    if run.starts_with('-') || task.starts_with('-') {
        format!("runctl {action} --fence {fence}{options} -- {ids}")
    } else {
        format!("runctl {action} {ids} --fence {fence}{options}")
    }
}

/// `text` as one word of a shell command that is safe to show and to paste.
pub fn shell_word(text: &str) -> String {
    match shlex::try_quote(text) {
        Ok(word) if lamplight_shared::wording::inert(text) == text => word.into_owned(),
        _ => format!("$'{}'", text.as_bytes().escape_ascii()),
    }
}
