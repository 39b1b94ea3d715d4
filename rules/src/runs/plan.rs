//! What a run is created from.

use std::collections::HashMap;
use std::fmt;

use lamplight_shared::Stamp;
use lamplight_shared::runs::TaskStatus;
use lamplight_shared::wording::cut;
use schemars::JsonSchema;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::change::check_text;
use super::document::{BlockedOn, DEPENDENCY, Progress, Run, Task};
use super::needs::Needs;
use crate::Refusal;
use crate::limits::RUN_TASKS;
use crate::reading::json;

/// The tasks of a run that has not begun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(deserialize_with = "up_to_the_limit")]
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
    pub needs: Needs,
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
        for task in &mut plan.tasks {
            task.id = task.id.trim().to_owned();
            task.needs = task.needs.iter().map(str::trim).collect();
        }
        Ok(plan)
    }

    pub fn start(&self, run_id: &str, now: Stamp) -> Result<Run, Refusal> {
        self.check()?;
        let task = |planned: &PlannedTask| {
            // More than the detail has room for.
            let first_needs: Vec<_> = planned.needs.iter().take(200).collect();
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
                    detail: Some(cut(&first_needs.join(", "), 200)),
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
            let count = if self.tasks.is_empty() { "0" } else { "too many" };
            return Err(Refusal(format!(
                "the plan has {count} tasks; give it from 1 to the limit of {RUN_TASKS}"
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
                .map(|need| places.get(need).copied().ok_or_else(|| unknown(need)))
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

/// Keeps one task more than the limit, which is enough to have the plan refused.
fn up_to_the_limit<'de, D: Deserializer<'de>>(tasks: D) -> Result<Vec<PlannedTask>, D::Error> {
    struct Tasks;

    impl<'de> Visitor<'de> for Tasks {
        type Value = Vec<PlannedTask>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list of tasks")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut tasks = Vec::new();
            while let Some(task) = list.next_element()? {
                tasks.push(task);
                if tasks.len() > RUN_TASKS {
                    IgnoredAny.visit_seq(list)?;
                    break;
                }
            }
            Ok(tasks)
        }
    }

    tasks.deserialize_seq(Tasks)
}

/// Python writes `900.0`, and shell templates write `"900"`. Fractions round up.
fn whole<'de, D: Deserializer<'de>>(number: D) -> Result<Option<u32>, D::Error> {
    struct Whole;

    impl Visitor<'_> for Whole {
        type Value = Option<u32>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(formatter, "a number from 0 to {}", u32::MAX)
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
            self.visit_f64(number as f64)
        }

        fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
            let fits = (0.0..=f64::from(u32::MAX)).contains(&number);
            let refusal = || E::invalid_value(de::Unexpected::Float(number), &self);
            fits.then(|| Some(number.ceil() as u32)).ok_or_else(refusal)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
            let refusal = |_| E::invalid_value(de::Unexpected::Str(&cut(text, 60)), &Whole);
            self.visit_f64(text.trim().parse().map_err(refusal)?)
        }
    }

    number.deserialize_any(Whole)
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
