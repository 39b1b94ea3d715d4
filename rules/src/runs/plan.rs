//! What a run is created from.

use std::collections::HashMap;

use lamplight_shared::Stamp;
use lamplight_shared::runs::TaskStatus;
use lamplight_shared::wording::cut;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::check_text;
use super::document::{BlockedOn, DEPENDENCY, Progress, Run, Task};
use crate::Refusal;
use crate::limits::RUN_TASKS;
use crate::reading::json;

/// The tasks of a run that has not begun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub tasks: Vec<PlannedTask>,
    /// How long the run may go without progress.
    #[serde(default, deserialize_with = "whole")]
    pub stall_after_seconds: Option<u32>,
    /// How many times a task may be claimed and still be retried.
    #[serde(default, deserialize_with = "whole")]
    pub max_attempts: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlannedTask {
    pub id: String,
    /// The ids of the tasks that must be done first.
    #[serde(default)]
    pub needs: Vec<String>,
    #[serde(default, deserialize_with = "whole")]
    pub p95_seconds: Option<u32>,
    /// How many items the task has to get through.
    #[serde(default, deserialize_with = "whole")]
    pub total: Option<u32>,
    pub prompt_uri: Option<String>,
    pub trace_uri: Option<String>,
}

impl Plan {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut plan: Self = json::read_as(bytes)?;
        for text in
            plan.tasks.iter_mut().flat_map(|task| task.needs.iter_mut().chain([&mut task.id]))
        {
            *text = text.trim().to_owned();
        }
        Ok(plan)
    }

    pub fn start(&self, run_id: &str, now: Stamp) -> Result<Run, Refusal> {
        self.check()?;
        let task = |planned: &PlannedTask| {
            let waits = !planned.needs.is_empty();
            Task {
                id: planned.id.clone(),
                status: if waits { TaskStatus::Blocked } else { TaskStatus::Pending },
                needs: Some(planned.needs.clone()),
                fence: Some(0),
                p95_seconds: planned.p95_seconds.map(i64::from),
                progress: planned
                    .total
                    .map(|total| Progress { done: Some(0), total: Some(total.into()) }),
                blocked_on: waits.then(|| BlockedOn {
                    reason: Some(DEPENDENCY.to_owned()),
                    detail: Some(cut(&planned.needs.join(", "), 200)),
                    ..BlockedOn::default()
                }),
                prompt_uri: planned.prompt_uri.clone(),
                trace_uri: planned.trace_uri.clone(),
                ..Task::default()
            }
        };
        Ok(Run {
            run_id: run_id.to_owned(),
            version: Some(1),
            started_at: Some(now),
            updated_at: Some(now),
            last_transition: Some(super::document::Transition {
                at: now,
                what: Some("created".to_owned()),
                by: None,
            }),
            stall_after_seconds: self.stall_after_seconds.map(i64::from),
            max_attempts: self.max_attempts.map(u64::from),
            tasks: self.tasks.iter().map(task).collect(),
            written: now,
            problems: Vec::new(),
        })
    }

    fn check(&self) -> Result<(), Refusal> {
        if !(1..=RUN_TASKS).contains(&self.tasks.len()) {
            return Err(Refusal(format!(
                "the plan has {} tasks; give it from 1 to the limit of {RUN_TASKS}",
                self.tasks.len()
            )));
        }
        if [self.stall_after_seconds, self.max_attempts].contains(&Some(0)) {
            return Err(Refusal(
                "the stall time and the attempts must each be at least 1".to_owned(),
            ));
        }
        let mut places = HashMap::new();
        for (place, task) in self.tasks.iter().enumerate() {
            [&task.prompt_uri, &task.trace_uri]
                .into_iter()
                .flatten()
                .chain([&task.id])
                .try_for_each(|text| check_text(text))?;
            if task.id.is_empty() || task.id.trim() != task.id {
                return Err(Refusal(format!(
                    "task {} has the id {:?}; give it one with no space at either end",
                    place + 1,
                    task.id
                )));
            }
            if places.insert(task.id.as_str(), place).is_some() {
                return Err(Refusal(format!("two tasks have the id {:?}; rename one", task.id)));
            }
        }
        let needs = self.tasks.iter().map(|task| {
            let unknown = |need| {
                Refusal(format!(
                    "{:?} needs {need:?}, which is not in the plan; add it, or correct the name",
                    task.id
                ))
            };
            task.needs
                .iter()
                .map(|need| places.get(need.as_str()).copied().ok_or_else(|| unknown(need)))
                .collect()
        });
        match find_cycle(&needs.collect::<Result<Vec<_>, _>>()?) {
            None => Ok(()),
            Some(cycle) => {
                let names: Vec<_> =
                    cycle.into_iter().map(|place| self.tasks[place].id.as_str()).collect();
                Err(Refusal(format!(
                    "the plan has a dependency cycle, {}; remove one of those needs",
                    cut(&names.join(" -> "), 600)
                )))
            }
        }
    }
}

/// Python writes `900.0`, and shell templates write `"900"`. Fractions round up.
fn whole<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    let Some(value) = Option::<serde_json::Value>::deserialize(deserializer)? else {
        return Ok(None);
    };
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| (0.0..=f64::from(u32::MAX)).contains(number));
    number.map(|number| Some(number.ceil() as u32)).ok_or_else(|| {
        serde::de::Error::custom(format!("{value} is not a number from 0 to {}", u32::MAX))
    })
}

/// A path that returns to its start. The walk keeps its own stack, since a plan may be one long chain.
fn find_cycle(needs: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut followed = vec![0; needs.len()];
    let mut is_on_path = vec![false; needs.len()];
    for start in 0..needs.len() {
        let mut path = vec![start];
        while let Some(&task) = path.last() {
            is_on_path[task] = true;
            match needs[task].get(followed[task]) {
                Some(&need) if is_on_path[need] => {
                    return Some(
                        path.into_iter()
                            .skip_while(|earlier| *earlier != need)
                            .chain([need])
                            .collect(),
                    );
                }
                Some(&need) => {
                    followed[task] += 1;
                    path.push(need);
                }
                None => {
                    is_on_path[task] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
