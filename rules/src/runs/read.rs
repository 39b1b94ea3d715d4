//! Reading a run's document, whichever system wrote it.

use std::collections::HashSet;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use lamplight_shared::Stamp;
use lamplight_shared::runs::TaskStatus;
use lamplight_shared::wording::cut;

use super::document::{BlockedOn, LastError, Output, Progress, Recovery, Run, Task, Transition};
use crate::limits::{RUN_TASKS, RUN_TEXT, TASK_ADVICE};
use crate::reading::json::{self, as_written, field, is_blank, is_key};
use crate::reading::{decode, quoted, unfenced};
use crate::time::stamp::{self, Setting};

/// `id` is the file's stem, which is the run's name whatever the document says.
pub fn read(bytes: &[u8], id: Option<&str>, setting: Setting<'_>) -> Result<Run, String> {
    let decoded = decode(bytes);
    let source = unfenced(&decoded.text);
    let mut run = from_tree(&parse(source)?, source, id, setting)?;
    run.problems.extend(decoded.problem());
    Ok(run)
}

/// A tree can take fifty times the memory of its text, so a long text's tasks are counted first.
pub(super) fn parse(source: &str) -> Result<Object<'_>, String> {
    const WORTH_COUNTING: usize = 2 << 20;
    if source.len() > WORTH_COUNTING && json::commas_in_list(source, "tasks", RUN_TASKS) > RUN_TASKS
    {
        return Err(too_many_tasks());
    }
    json::parse_object(source)
}

fn too_many_tasks() -> String {
    format!("The run has more than the limit of {RUN_TASKS} tasks; split it.")
}

pub(super) fn from_tree(
    root: &Object<'_>,
    source: &str,
    id: Option<&str>,
    setting: Setting<'_>,
) -> Result<Run, String> {
    let mut problems = Vec::new();
    let entries = entries(root)?;
    let mut tasks = Vec::with_capacity(entries.len());
    for (index, entry) in entries.iter().enumerate() {
        let fields = Fields {
            object: entry.as_object(),
            owner: "",
            source,
            setting,
            problems: &mut problems,
        };
        tasks.push(fields.task().map_err(|cause| format!("Task {} {cause}.", index + 1))?);
    }
    let mut seen = HashSet::new();
    if let Some(twin) = tasks.iter().find(|task| !seen.insert(&task.id)) {
        return Err(format!("Two tasks have the id {}; rename one.", quoted(&twin.id)));
    }
    let mut fields =
        Fields { object: Some(root), owner: "", source, setting, problems: &mut problems };
    let run = Run {
        run_id: id
            .map(str::to_owned)
            .or_else(|| fields.text("run_id"))
            .ok_or("The document has no `run_id`; add one.")?,
        version: fields.number("version"),
        started_at: fields.stamp("started_at"),
        updated_at: fields.stamp("updated_at"),
        last_transition: fields.inside("last_transition").and_then(|mut fields| {
            Some(Transition {
                at: fields.stamp("at")?,
                what: fields.text("what"),
                by: fields.text("by"),
            })
        }),
        stall_after_seconds: fields.seconds("stall_after_seconds"),
        max_attempts: fields.number("max_attempts"),
        tasks,
        written: setting.written,
        problems: Vec::new(),
    };
    Ok(Run { problems, ..run })
}

/// The tasks as they stand in the document.
pub(super) fn entries<'a>(root: &'a Object<'a>) -> Result<&'a [Value<'a>], String> {
    match field(root, "tasks") {
        Some(Value::Array(list)) if list.elements.len() > RUN_TASKS => {
            Err(too_many_tasks())
        }
        Some(Value::Array(list)) if !list.elements.is_empty() => Ok(&list.elements),
        // PowerShell writes a list of one as its only element.
        Some(lone @ Value::Object(task)) if field(task, "status").is_some() => Ok(std::slice::from_ref(lone)),
        _ => Err("The document has no list of `tasks`; give it one, with an `id` and a `status` in each.".to_owned()),
    }
}

/// A sentence for each task that holds content where it should hold a pointer.
pub fn oversized_tasks(bytes: &[u8]) -> Vec<String> {
    let text = decode(bytes).text;
    let source = unfenced(&text);
    let Ok(root) = parse(source) else { return Vec::new() };
    let large = entries(&root)
        .unwrap_or_default()
        .iter()
        .filter_map(Value::as_object)
        .filter(|task| task.width() > TASK_ADVICE);
    let advice = large.filter_map(|task| {
        let mut path = Vec::new();
        let mut inside = Some(task);
        while let Some(largest) = inside.and_then(|object| object.properties.iter().max_by_key(|field| field.value.width())) {
            path.push(largest.name.as_str());
            inside = largest.value.as_object();
        }
        let (id, size) = (quoted(as_written(field(task, "id")?, source)), task.width().div_ceil(1024));
        Some(format!("Task {id} is {size} KB, over the 4 KB that a task should take; move `{}` behind a URI.", cut(&path.join("."), 80)))
    });
    advice.collect()
}

/// One object's fields. One that cannot be read is a problem, and counts as not recorded.
struct Fields<'a, 'p> {
    object: Option<&'a Object<'a>>,
    /// The id of the task that they belong to, if any.
    owner: &'a str,
    source: &'a str,
    setting: Setting<'a>,
    problems: &'p mut Vec<String>,
}

impl<'a> Fields<'a, '_> {
    fn task(mut self) -> Result<Task, String> {
        self.owner = self.written("id").ok_or("has no `id`; give it one")?;
        if self.owner.len() > RUN_TEXT {
            return Err("has an `id` longer than the limit of 1 KB; shorten it".to_owned());
        }
        let word = self.written("status").unwrap_or_default();
        let is_named = |status: &TaskStatus| {
            is_key(word, status.word())
                || (*status == TaskStatus::Cancelled && is_key(word, "canceled"))
        };
        let status = TaskStatus::ALL.into_iter().find(is_named).ok_or_else(|| {
            let (id, word) = (quoted(self.owner), quoted(word));
            format!("({id}) has the status {word}; write pending, blocked, in_progress, done, failed or cancelled")
        })?;
        let (fence, heartbeat_at, lease_expires) =
            (self.number("fence"), self.stamp("heartbeat_at"), self.stamp("lease_expires"));
        let read = [
            ("fence", fence.is_some()),
            ("heartbeat_at", heartbeat_at.is_some()),
            ("lease_expires", lease_expires.is_some()),
        ];
        Ok(Task {
            id: self.owner.to_owned(),
            status,
            needs: self.needs(),
            owner: self.text("owner"),
            fence,
            owned_since: self.stamp("owned_since"),
            heartbeat_at,
            lease_expires,
            lease_seconds: self.seconds("lease_seconds"),
            p95_seconds: self.seconds("p95_seconds"),
            progress: self.inside("progress").map(|mut fields| Progress {
                done: fields.number("done"),
                total: fields.number("total"),
            }),
            output: self.output(),
            blocked_on: self.blocked_on().filter(|blocked| *blocked != BlockedOn::default()),
            last_error: self.last_error(),
            prompt_uri: self.text("prompt_uri"),
            trace_uri: self.text("trace_uri"),
            recovery: self.recovery(),
            in_doubt: read
                .into_iter()
                .find(|(name, is_read)| !is_read && self.value(name).is_some())
                .map(|(name, _)| name),
        })
    }

    fn needs(&self) -> Option<Vec<String>> {
        let needs = match self.value("needs")? {
            Value::Array(list) => list.elements.as_slice(),
            lone => std::slice::from_ref(lone),
        };
        Some(needs.iter().map(|need| cut(as_written(need, self.source).trim(), RUN_TEXT)).collect())
    }

    /// Any value with something in it counts as an output, whatever its shape.
    fn output(&mut self) -> Option<Output> {
        let has_content = match self.value("output")? {
            Value::Object(object) => object.properties.iter().any(|field| !is_blank(&field.value)),
            Value::Array(list) => !list.elements.is_empty(),
            Value::BooleanLit(flag) => flag.value,
            _ => true,
        };
        let known = self
            .inside("output")
            .map(|mut fields| Output { uri: fields.text("uri"), count: fields.number("count") });
        has_content.then(|| known.unwrap_or_default())
    }

    fn blocked_on(&mut self) -> Option<BlockedOn> {
        Some(match self.inside("blocked_on") {
            Some(mut fields) => BlockedOn {
                reason: fields.text("reason"),
                detail: fields.text("detail"),
                by: fields.text("by"),
                at: fields.stamp("at"),
                was: fields.text("was"),
            },
            None => BlockedOn {
                reason: Some("blocked".to_owned()),
                detail: Some(self.text("blocked_on")?),
                ..BlockedOn::default()
            },
        })
    }

    fn last_error(&mut self) -> Option<LastError> {
        Some(match self.inside("last_error") {
            Some(mut fields) => LastError {
                message: fields.text("message").or_else(|| fields.text("reason")),
                by: fields.text("by"),
                at: fields.stamp("at"),
                log_uri: fields.text("log_uri"),
            },
            None => LastError { message: Some(self.text("last_error")?), ..LastError::default() },
        })
    }

    fn recovery(&mut self) -> Option<Recovery> {
        let recovery = self.inside("recovery").map(|mut fields| Recovery {
            action: fields.text("action"),
            safe_if: fields.text("safe_if"),
            attempts: fields.number("attempts"),
            furthest: fields.number("furthest"),
            cmd: fields.text("cmd"),
        });
        match self
            .number("attempts")
            .filter(|_| recovery.as_ref().is_none_or(|recovery| recovery.attempts.is_none()))
        {
            None => recovery,
            attempts => Some(Recovery { attempts, ..recovery.unwrap_or_default() }),
        }
    }

    fn inside(&mut self, name: &str) -> Option<Fields<'a, '_>> {
        let object = Some(self.value(name)?.as_object()?);
        Some(Fields {
            object,
            owner: self.owner,
            source: self.source,
            setting: self.setting,
            problems: self.problems,
        })
    }

    fn value(&self, name: &str) -> Option<&'a Value<'a>> {
        field(self.object?, name).filter(|value| !is_blank(value))
    }

    fn written(&self, name: &str) -> Option<&'a str> {
        Some(as_written(self.value(name)?, self.source).trim())
    }

    /// Cut, so that embedded content costs no memory. The file keeps it whole.
    fn text(&self, name: &str) -> Option<String> {
        Some(cut(self.written(name)?, RUN_TEXT))
    }

    fn stamp(&mut self, name: &str) -> Option<Stamp> {
        let result = stamp::read(self.written(name)?, self.setting);
        self.checked(name, result)
    }

    fn number(&mut self, name: &str) -> Option<u64> {
        let result = json::whole_number(self.written(name)?);
        self.checked(name, result)
    }

    fn seconds(&mut self, name: &str) -> Option<i64> {
        let text = self.written(name)?;
        let seconds = text.parse().ok().filter(|seconds: &f64| (0.0..1e10).contains(seconds));
        let seconds = self.checked(
            name,
            seconds.ok_or_else(|| format!("is {}; write a number of seconds", quoted(text))),
        );
        seconds.map(|seconds| seconds.ceil() as i64).filter(|seconds| *seconds > 0)
    }

    fn checked<T>(&mut self, name: &str, result: Result<T, String>) -> Option<T> {
        let place = || {
            if self.owner.is_empty() {
                String::new()
            } else {
                format!("Task {}: ", quoted(self.owner))
            }
        };
        let problem = result.as_ref().err().map(|rest| format!("{}`{name}` {rest}.", place()));
        self.problems.extend(problem);
        result.ok()
    }
}
