//! Writing a change into a run's document. Only the values that changed are replaced, so
//! everything else, known or not, stays byte for byte.

use std::ops::Range;

use serde_json::{Map, Value};

use super::change::{Change, Outcome};
use super::document::{Run, Task};
use super::log::Entry;
use super::read::{NAMES, Outline};
use crate::Refusal;
use crate::limits::RUN_TEXT_UNTIL;
use crate::reading::lazy::Object;
use crate::reading::{decode, unfenced};
use crate::time::stamp::Setting;

pub struct Written {
    /// Absent if the change had been made already, or had nothing to act on.
    pub text: Option<String>,
    /// For the log. Absent for a heartbeat.
    pub entry: Option<Entry>,
    pub outcome: Outcome,
}

/// A new document, with one task to a line so that a diff shows which one moved.
pub fn new_document(run: &Run) -> String {
    let head =
        serde_json::to_string_pretty(&Run { tasks: Vec::new(), ..run.clone() }).unwrap_or_default();
    let line = |task| format!("    {}", serde_json::to_string(task).unwrap_or_default());
    let tasks = run.tasks.iter().map(line).collect::<Vec<_>>().join(",\n");
    head.replace("\"tasks\": []\n}", &format!("\"tasks\": [\n{tasks}\n  ]\n}}\n"))
}

/// Checks and applies a change at the instant `now`. `setting` describes the file as it was read.
pub fn apply(
    change: &Change,
    bytes: &[u8],
    id: &str,
    setting: Setting<'_>,
    now: lamplight_shared::Stamp,
) -> Result<Written, Refusal> {
    let unreadable = |cause: String| {
        Refusal(format!("the document cannot be read, so it is left as it is. {cause}"))
    };
    let decoded = decode(bytes);
    if let Some(problem) = decoded.problem() {
        return Err(unreadable(problem));
    }
    let source = unfenced(&decoded.text);
    let outline = Outline::parse(source).map_err(unreadable)?;
    let before = outline.run(Some(id), setting).map_err(unreadable)?;

    let bare = change.without_text().filter(|_| bytes.len() as u64 > RUN_TEXT_UNTIL.0);
    let mut after = before.clone();
    let (mut outcome, entry) = bare.as_ref().unwrap_or(change).apply(&mut after, now)?;
    if bare.is_some() {
        outcome.notice = Some(format!(
            "the document is over {RUN_TEXT_UNTIL}, so the change was made but its text was refused; move content behind URIs"
        ));
    }
    if after.version == before.version {
        return Ok(Written { text: None, entry, outcome });
    }
    let mut edits = Edits::default();
    // No change touches `needs`, which may be very long.
    let fields = |task: &Task| value(&Task { needs: None, ..task.clone() });
    for (node, (old, new)) in outline.tasks.iter().zip(before.tasks.iter().zip(&after.tasks)) {
        if old != new
            && let Some(task) = node.object(NAMES)
        {
            edits.object(&task, &fields(old), &fields(new));
        }
    }
    let head = |run: Run| value(&Run { tasks: Vec::new(), ..run });
    edits.object(&outline.root, &head(before), &head(after));
    Ok(Written { text: Some(edits.applied_to(source)), entry, outcome })
}

fn value(part: &impl serde::Serialize) -> Value {
    serde_json::to_value(part).unwrap_or_default()
}

/// Whether clearing an object would take someone else's fields with it. An output goes whole.
fn holds_more(name: &str, object: &Object<'_>, old: &Map<String, Value>) -> bool {
    let ours = old.get(name).and_then(Value::as_object).map_or(0, Map::len);
    name != "output" && object.filled > ours
}

#[derive(Default)]
struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    /// Makes `node`, which reads as `old`, read as `new`.
    fn object(&mut self, node: &Object<'_>, old: &Value, new: &Value) {
        let none = Map::new();
        let [old, new] = [old, new].map(|fields| fields.as_object().unwrap_or(&none));
        let cleared =
            old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name, &Value::Null));
        for (name, wanted) in
            new.iter().filter(|(name, wanted)| old.get(*name) != Some(wanted)).chain(cleared)
        {
            let present = node.field(name);
            let inner = present.and_then(|present| present.object(NAMES)).filter(|inner| {
                inner.end.is_some() && (wanted.is_object() || holds_more(name, inner, old))
            });
            match (inner, present, node.end) {
                (Some(inner), ..) => {
                    self.object(&inner, old.get(name).unwrap_or(&Value::Null), wanted)
                }
                (None, Some(present), _) => self.0.push((present.range(), wanted.to_string())),
                (None, None, Some(end)) if !wanted.is_null() => {
                    self.0.push((end..end, format!(",\"{name}\":{wanted}")));
                }
                (None, None, _) => {}
            }
        }
    }

    fn applied_to(mut self, source: &str) -> String {
        self.0.sort_by_key(|(range, _)| range.start);
        let mut text = String::with_capacity(source.len() + 1024);
        let mut copied = 0;
        for (range, replacement) in self.0 {
            text += &source[copied..range.start];
            text += &replacement;
            copied = range.end;
        }
        text + &source[copied..]
    }
}
