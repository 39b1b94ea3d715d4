//! A report: the one change that is ever made to a status file.

use jsonc_parser::ast::Value;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use lamplight_shared::time::WEEK;
use lamplight_shared::{Stamp, State};
use serde::{Deserialize, Serialize};

use super::status::{self, STATE_SET};
use super::superseded::{HOOK_MEMORY, USUAL_EVERY};
use crate::jobs::Moment;
use crate::limits::STATUS_FILE;
use crate::reading::json::{self, is_key};
use crate::reading::{decode, unfenced};
use crate::time::cadence::Period;
use crate::time::stamp::Setting;

/// Past this many `week` entries, adding one drops those that are no longer shown.
const WEEK_ENTRIES_KEPT: usize = 100;

/// What to change. An absent field is left alone, and an empty text clears its field.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    pub name: Option<String>,
    pub room: Option<String>,
    pub role: Option<String>,
    pub state: Option<State>,
    pub doing: Option<String>,
    /// Without a `state`, a reason also means blocked.
    pub block: Option<String>,
    pub next: Option<String>,
    /// Each becomes a `week` entry.
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "Option<Texts>")]
    pub did: Vec<String>,
    /// Zero withdraws the promise.
    pub every: Option<Period>,
    pub on_demand: Option<bool>,
    /// Set by the writer for a desk that has jobs: the instant of the report, within its stamp's second.
    #[serde(skip)]
    pub at: Option<Moment>,
}

/// A file's new text.
#[derive(Debug, PartialEq)]
pub struct Rewritten {
    pub text: String,
    /// Why the old content could not be carried over whole, if so. A copy must then be kept.
    pub loss: Option<String>,
}

impl Report {
    /// Reads a report that came as JSON, however its sender encoded it.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut fields: serde_json::Map<_, _> = json::read_as(bytes)?;
        fields.retain(|name, _| !is_key(name, "updated"));
        let tidy = |(name, value): (String, serde_json::Value)| match (name.to_lowercase(), value) {
            (name, serde_json::Value::String(word)) if name == "state" => {
                (name, word.trim().to_lowercase().into())
            }
            // In a patch, null clears.
            (name, serde_json::Value::Null)
                if ["block", "next", "doing"].contains(&name.as_str()) =>
            {
                (name, "".into())
            }
            other => other,
        };
        serde_json::from_value(fields.into_iter().map(tidy).collect())
            .map_err(|error| format!("{error}; correct it"))
    }

    /// Edits the file in place, so that its other fields, comments and layout stay as they are.
    /// `setting.written` is the new stamp.
    pub fn apply(&self, current: Option<&[u8]>, setting: Setting<'_>) -> Result<Rewritten, String> {
        self.edit(current, None, setting)
    }

    /// The same for a whole `status` that takes the file's place. A block that both tell of goes on.
    pub fn apply_in_place_of(
        &self,
        current: Option<&[u8]>,
        status: &[u8],
        setting: Setting<'_>,
    ) -> Result<Rewritten, String> {
        self.edit(Some(status), Some(current.unwrap_or_default()), setting)
    }

    fn edit(
        &self,
        current: Option<&[u8]>,
        replaced: Option<&[u8]>,
        setting: Setting<'_>,
    ) -> Result<Rewritten, String> {
        const BLANK: &str = "{\n}\n";
        let decoded = decode(current.unwrap_or_default());
        let (source, loss) = match unfenced(&decoded.text) {
            source if source.trim().is_empty() => (BLANK, None),
            source => match json::parse_object(source) {
                Ok(_) => (source, decoded.problem()),
                Err(cause) => (BLANK, Some(cause)),
            },
        };
        let root =
            CstRootNode::parse(source, &json::options()).map_err(|error| error.to_string())?;
        let file = root.object_value_or_set();
        drop_superseded(&file, source, setting);
        self.set_fields(&file, current.is_none(), setting.written);
        self.keep_blocked_span(&file, source, replaced, setting);
        self.keep_state_set(&file, source, replaced.is_some(), setting);
        self.add_to_week(&file, source, setting)?;
        let text = root.to_string();
        if text.len() as u64 > STATUS_FILE.0 {
            return Err(format!(
                "the file would be larger than the limit of {STATUS_FILE}; report less, or shorten the file"
            ));
        }
        Ok(Rewritten { text, loss })
    }

    fn set_fields(&self, file: &CstObject, is_new: bool, stamp: Stamp) {
        let set_text = |name, text: &Option<String>| match text.as_deref().map(str::trim) {
            None => {}
            Some("") => clear(file, name),
            Some(text) => set(file, name, text.into()),
        };
        set_text("name", &self.name);
        set_text("room", &self.room);
        set_text("role", &self.role);
        // A bot that reports for the first time is running, and says nothing of being stuck.
        // Where the desk has jobs, they say whether it is running.
        let first_state =
            is_new.then_some(if self.at.is_some() { State::Idle } else { State::Working });
        if let Some(state) = self.new_state().or(first_state) {
            set(file, "state", state.word().into());
            if state != State::Blocked {
                clear(file, "block");
            }
        }
        set_text("doing", &self.doing);
        set_text("updated", &Some(stamp.to_string()));
        set_text("block", &self.block);
        set_text("next", &self.next);
        set_text(
            "every",
            &self
                .every
                .map(|every| if every.seconds() == 0 { String::new() } else { every.to_string() }),
        );
        if let Some(on_demand) = self.on_demand {
            set(file, "on_demand", on_demand.into());
        }
    }

    fn new_state(&self) -> Option<State> {
        let has_reason = self.block.as_ref().is_some_and(|reason| !reason.trim().is_empty());
        self.state.or(has_reason.then_some(State::Blocked))
    }

    fn keep_blocked_span(
        &self,
        file: &CstObject,
        source: &str,
        replaced: Option<&[u8]>,
        setting: Setting<'_>,
    ) {
        let read = |bytes| status::read(bytes, setting).unwrap_or_default();
        let edited = read(source.as_bytes());
        if self.new_state().or(edited.state) != Some(State::Blocked) {
            return remove(file, status::BLOCKED_SPAN);
        }
        let earlier = replaced.map_or(edited, read);
        let began = earlier.blocked_since.or(earlier.updated);
        let began = began.filter(|_| earlier.state == Some(State::Blocked));
        let now = setting.written;
        set(file, status::BLOCKED_SPAN, format!("{}/{now}", began.unwrap_or(now).min(now)).into());
    }

    /// A report that gives no state must not make the earlier one newer than the jobs since.
    fn keep_state_set(&self, file: &CstObject, source: &str, is_whole: bool, setting: Setting<'_>) {
        let Some(at) = self.at else { return remove(file, STATE_SET) };
        let earlier = || status::read(source.as_bytes(), setting).ok()?.state_given();
        let given = if is_whole || self.new_state().is_some() {
            at
        } else {
            earlier().unwrap_or_default().min(at)
        };
        set(file, STATE_SET, format!("{given}/{}", setting.written).into());
    }

    fn add_to_week(
        &self,
        file: &CstObject,
        source: &str,
        setting: Setting<'_>,
    ) -> Result<(), String> {
        let mut finished =
            self.did.iter().map(|did| did.trim()).filter(|did| !did.is_empty()).peekable();
        if finished.peek().is_none() {
            return Ok(());
        }
        let field =
            fields(file, "week").pop().unwrap_or_else(|| file.append("week", CstInputValue::Null));
        let original = json::parse_object(source)?;
        let earlier = json::field(&original, "week");
        let week = field.array_value_or_set();
        match earlier {
            Some(Value::Array(list)) if list.elements.len() >= WEEK_ENTRIES_KEPT => {
                for (node, entry) in week.elements().into_iter().zip(&list.elements).rev() {
                    if status::finished(entry, source, setting)
                        .is_ok_and(|entry| entry.at + WEEK < setting.written)
                    {
                        node.remove();
                    }
                }
            }
            None | Some(Value::Array(_)) => {}
            Some(lone) if json::is_blank(lone) => {}
            Some(lone) => drop(week.append(copy(lone))),
        }
        for did in finished {
            let at = setting.written.to_string();
            week.append(CstInputValue::Object(vec![
                ("at".into(), at.into()),
                ("did".into(), did.into()),
            ]));
        }
        Ok(())
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a text or a list of texts")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match Option::deserialize(deserializer)? {
        Some(Texts::One(text)) => vec![text],
        Some(Texts::Many(texts)) => texts,
        None => Vec::new(),
    })
}

/// Takes out what Lamplight 0.2 kept in the file, and writes down what that was read as.
fn drop_superseded(file: &CstObject, source: &str, setting: Setting<'_>) {
    if [HOOK_MEMORY, USUAL_EVERY].iter().all(|name| fields(file, name).is_empty()) {
        return;
    }
    let status = status::read(source.as_bytes(), setting).unwrap_or_default();
    match status.every_before_job.unwrap_or(status.every) {
        Some(every) => set(file, "every", every.to_string().into()),
        None => clear(file, "every"),
    }
    if let Some(state) = status.state {
        set(file, "state", state.word().into());
    }
    remove(file, HOOK_MEMORY);
    remove(file, USUAL_EVERY);
}

fn remove(file: &CstObject, name: &str) {
    fields(file, name).into_iter().for_each(CstObjectProp::remove);
}

/// Every spelling of a field that the file has.
fn fields(file: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let is_named =
        |field: &CstObjectProp| field.decoded_name().is_some_and(|key| is_key(&key, name));
    file.properties().into_iter().filter(is_named).collect()
}

fn set(file: &CstObject, name: &str, value: CstInputValue) {
    let mut spellings = fields(file, name);
    match spellings.pop() {
        Some(last) => last.set_value(value),
        None => drop(file.append(name, value)),
    }
    spellings.into_iter().for_each(CstObjectProp::remove);
}

fn clear(file: &CstObject, name: &str) {
    if !fields(file, name).is_empty() {
        set(file, name, CstInputValue::Null);
    }
}

fn copy(value: &Value<'_>) -> CstInputValue {
    match value {
        Value::StringLit(string) => string.value.as_ref().into(),
        Value::NumberLit(number) => CstInputValue::Number(number.value.to_owned()),
        Value::BooleanLit(flag) => flag.value.into(),
        Value::NullKeyword(_) => CstInputValue::Null,
        Value::Array(list) => CstInputValue::Array(list.elements.iter().map(copy).collect()),
        Value::Object(object) => CstInputValue::Object(
            object
                .properties
                .iter()
                .map(|field| (field.name.as_str().to_owned(), copy(&field.value)))
                .collect(),
        ),
    }
}
