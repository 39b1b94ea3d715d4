//! Every write to a run, as a value, and what it does to the document.

use lamplight_shared::Stamp;
use lamplight_shared::runs::{Action, TaskStatus};
use lamplight_shared::wording::cut;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::document::{
    BlockedOn, DEFAULT_LEASE, ESCALATED, LastError, Progress, Run, Task, Transition,
};
use super::health::Health;
use super::log::Entry;
use super::recovery::Conditions;
use super::steps::{
    Effect, claim, held, leave_advice, let_go, record_output, recover, renew, weigh_progress,
};
use crate::Refusal;
use crate::limits::RUN_TEXT;
use crate::reading::quoted;
use crate::time::cadence::Period;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
pub enum Change {
    /// Takes the named task, else the first that is ready.
    Claim {
        task: Option<String>,
        owner: String,
        lease: Option<Period>,
    },
    Heartbeat {
        task: String,
        fence: u64,
    },
    Progress {
        task: String,
        fence: u64,
        done: u64,
        total: Option<u64>,
        uri: Option<String>,
    },
    Done {
        task: String,
        fence: u64,
        uri: Option<String>,
        count: Option<u64>,
    },
    Fail {
        task: String,
        fence: u64,
        reason: Option<String>,
        log_uri: Option<String>,
    },
    /// With a fence, it is refused if the task has changed hands since.
    Recover {
        action: Action,
        task: String,
        fence: Option<u64>,
        by: Option<String>,
        reason: Option<String>,
    },
}

/// What a change came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    /// Absent when a claim found no task ready.
    pub task: Option<String>,
    pub fence: u64,
    pub status: TaskStatus,
    /// How many seconds the task's lease still has.
    pub lease_left: Option<i64>,
    pub version: u64,
    pub run_finished: bool,
    pub notice: Option<String>,
}

impl Change {
    /// On a refusal, `run` is as it was.
    pub fn apply(&self, run: &mut Run, now: Stamp) -> Result<(Outcome, Option<Entry>), Refusal> {
        self.texts().into_iter().flatten().try_for_each(|text| check_text(text))?;
        let Some(index) = self.subject(run)? else {
            return Ok((
                Outcome {
                    version: run.version.unwrap_or(0),
                    run_finished: run.is_finished(),
                    ..Outcome::default()
                },
                None,
            ));
        };
        let before = run.tasks[index].clone();
        let mut task = before.clone();
        let refused = |cause| {
            Refusal(format!("{} is refused for {}: {cause}", self.verb(), quoted(&before.id)))
        };
        let effect = self.act(&mut task, run, now).map_err(refused)?;
        let mut entry = None;
        if effect != Effect::Nothing {
            if run.last_transition.is_none() {
                // Pinned, or the next claim of a released task would pass for progress.
                run.last_transition = Some(Transition {
                    at: Health::at(run, now).last_progress,
                    what: None,
                    by: None,
                });
            }
            if task.status != before.status {
                task.blocked_on = None;
                leave_advice(&mut task, &run.run_id);
            }
            run.tasks[index] = task;
            (run.version, run.updated_at) = (Some(run.version.unwrap_or(0) + 1), Some(now));
            entry = (effect != Effect::Heartbeat)
                .then(|| self.record(run, index, &before, effect == Effect::Progress, now));
        }
        let task = &run.tasks[index];
        let is_renewal = matches!(self, Self::Heartbeat { .. } | Self::Progress { .. });
        let outcome = Outcome {
            task: Some(task.id.clone()),
            fence: task.fence(),
            status: task.status,
            lease_left: task
                .lease_expires
                .filter(|_| task.status == TaskStatus::InProgress)
                .map(|expires| expires - now),
            version: run.version.unwrap_or(0),
            run_finished: run.is_finished(),
            notice: (is_renewal && task.escalation().is_some())
                .then(|| "the task is escalated, so its lease was not renewed".to_owned()),
        };
        Ok((outcome, entry))
    }

    /// The same change with no text to add, if it has any.
    pub(super) fn without_text(&self) -> Option<Self> {
        let mut bare = self.clone();
        match &mut bare {
            Self::Progress { uri: text, .. }
            | Self::Done { uri: text, .. }
            | Self::Recover { reason: text, .. } => *text = None,
            Self::Fail { reason, log_uri, .. } => (*reason, *log_uri) = (None, None),
            Self::Claim { .. } | Self::Heartbeat { .. } => {}
        }
        (bare != *self).then_some(bare)
    }

    fn texts(&self) -> [Option<&String>; 2] {
        match self {
            Self::Claim { owner, .. } => [Some(owner), None],
            Self::Heartbeat { .. } => [None, None],
            Self::Progress { uri, .. } | Self::Done { uri, .. } => [uri.as_ref(), None],
            Self::Fail { reason, log_uri: other, .. } | Self::Recover { reason, by: other, .. } => {
                [reason.as_ref(), other.as_ref()]
            }
        }
    }

    fn verb(&self) -> &'static str {
        match self {
            Self::Claim { .. } => "claim",
            Self::Heartbeat { .. } => "heartbeat",
            Self::Progress { .. } => "progress",
            Self::Done { .. } => "done",
            Self::Fail { .. } => "fail",
            Self::Recover { action, .. } => action.word(),
        }
    }

    fn subject(&self, run: &Run) -> Result<Option<usize>, Refusal> {
        let id = match self {
            Self::Claim { task: None, .. } => {
                let statuses = run.statuses();
                return Ok(run
                    .tasks
                    .iter()
                    .position(|task| task.in_doubt.is_none() && task.is_ready(&statuses)));
            }
            Self::Claim { task: Some(task), .. }
            | Self::Heartbeat { task, .. }
            | Self::Progress { task, .. }
            | Self::Done { task, .. }
            | Self::Fail { task, .. }
            | Self::Recover { task, .. } => task,
        };
        let found = run.tasks.iter().position(|task| task.id == *id);
        found.map(Some).ok_or_else(|| {
            Refusal(format!("there is no task {}; `runctl show` lists them", quoted(id)))
        })
    }

    fn act(&self, task: &mut Task, run: &Run, now: Stamp) -> Result<Effect, String> {
        match self {
            Self::Claim { owner, lease, .. } => {
                claim(task, run, owner, lease.map_or(DEFAULT_LEASE, Period::seconds), now)
            }
            Self::Recover { action, fence, by, reason, .. } => {
                if let Some(fence) = fence.filter(|fence| *fence != task.fence()) {
                    return Err(format!(
                        "it has changed hands, and its fence is {}, not {fence}; look at the run again",
                        task.fence()
                    ));
                }
                Conditions::new(&Health::at(run, now)).check(*action, task)?;
                Ok(recover(
                    task,
                    *action,
                    BlockedOn {
                        detail: reason.clone(),
                        by: by.clone(),
                        at: Some(now),
                        ..BlockedOn::default()
                    },
                ))
            }
            Self::Done { fence, uri, count, .. }
                if task.status == TaskStatus::Done && *fence == task.fence() && *fence > 0 =>
            {
                let output = task.output.clone().unwrap_or_default();
                let is_the_same = (uri.is_none() || *uri == output.uri)
                    && (count.is_none() || *count == output.count);
                if is_the_same {
                    Ok(Effect::Nothing)
                } else {
                    Err("it is already done, with another output".to_owned())
                }
            }
            Self::Fail { fence, reason, .. }
                if task.status == TaskStatus::Failed && *fence == task.fence() =>
            {
                let is_the_same = reason.is_none()
                    || task.last_error.as_ref().is_none_or(|error| error.message == *reason);
                if is_the_same {
                    Ok(Effect::Nothing)
                } else {
                    Err("it has already failed, for another reason".to_owned())
                }
            }
            Self::Heartbeat { fence, .. } => {
                renew(held(task, *fence)?, now);
                Ok(Effect::Heartbeat)
            }
            Self::Progress { fence, done, total, uri, .. } => {
                let earlier = held(task, *fence)?.progress.unwrap_or_default();
                let total = total.or(earlier.total);
                if let Some(total) = total.filter(|total| done > total) {
                    return Err(format!("{done} done is more than the total of {total}"));
                }
                renew(task, now);
                task.progress = Some(Progress { done: Some(*done), total });
                record_output(task, uri, None);
                Ok(weigh_progress(task, earlier.done.unwrap_or(0), *done))
            }
            Self::Done { fence, uri, count, .. } => {
                record_output(held(task, *fence)?, uri, *count);
                let_go(task, TaskStatus::Done);
                Ok(Effect::Progress)
            }
            Self::Fail { fence, reason, log_uri, .. } => {
                let by = held(task, *fence)?.owner.clone();
                task.last_error = Some(LastError {
                    message: reason.clone(),
                    by,
                    at: Some(now),
                    log_uri: log_uri.clone(),
                });
                let_go(task, TaskStatus::Failed);
                // Failing again is a crash loop, not an end.
                Ok(if task.attempts().unwrap_or(1) > 1 {
                    Effect::Transition
                } else {
                    Effect::Progress
                })
            }
        }
    }

    /// Unblocks what the change has freed, and returns the log's entry for all of it.
    fn record(
        &self,
        run: &mut Run,
        index: usize,
        before: &Task,
        is_progress: bool,
        now: Stamp,
    ) -> Entry {
        let task = &run.tasks[index];
        let by = match self {
            Self::Recover { by, .. } => by.clone(),
            _ => task.owner.clone().or(before.owner.clone()),
        };
        let happened = match self {
            Self::Progress { .. } => format!("{} done", super::text::progress(task)),
            Self::Recover { action: Action::Escalate, .. } => ESCALATED.to_owned(),
            Self::Recover { action, .. } => {
                format!("{} -> {} ({})", before.status.word(), task.status.word(), action.word())
            }
            _ => format!("{} -> {}", before.status.word(), task.status.word()),
        };
        let why = match self {
            Self::Recover { reason: Some(reason), .. } => format!(": {}", cut(reason, 200)),
            _ => String::new(),
        };
        let what = format!("{}: {happened}{why}", cut(&task.id, 120));
        let mut entry = Entry::new(
            now,
            self.verb(),
            &what,
            by.as_deref(),
            is_progress,
            run.version.unwrap_or(0),
        );
        entry.add(before.status, task);
        if is_progress {
            run.last_transition = Some(Transition { at: now, what: Some(what), by });
        }
        if run.tasks[index].status == TaskStatus::Done {
            let statuses = run.statuses();
            let is_freed =
                |task: &Task| task.status == TaskStatus::Blocked && task.is_ready(&statuses);
            let freed: Vec<_> = run.tasks.iter().map(is_freed).collect();
            for (task, _) in run.tasks.iter_mut().zip(freed).filter(|(_, is_freed)| *is_freed) {
                (task.status, task.blocked_on) = (TaskStatus::Pending, None);
                entry.add(TaskStatus::Blocked, task);
            }
        }
        entry
    }
}

pub(super) fn check_text(text: &str) -> Result<(), Refusal> {
    if text.len() > RUN_TEXT {
        return Err(Refusal(format!(
            "{} is longer than the limit of 1 KB; put it behind a URI",
            quoted(text)
        )));
    }
    Ok(())
}
