//! A report: the one change that is ever made to a status file.

use jsonc_parser::ast::Value;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};

use crate::cadence::Period;
use crate::limits::STATUS_FILE;
use crate::reading::json::{self, is_key};
use crate::reading::stamp::Setting;
use crate::reading::{decode, status, unfenced};
use crate::time::WEEK;
use crate::{Stamp, State};

/// Past this many `week` entries, adding one drops those that are no longer shown.
const WEEK_ENTRIES_KEPT: usize = 100;

/// What to change. An absent field is left alone, and an empty text clears its field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    pub did: Vec<String>,
    /// Zero withdraws the promise.
    pub every: Option<Period>,
    pub on_demand: Option<bool>,
}

/// A file's new text.
#[derive(Debug, PartialEq)]
pub struct Rewritten {
    pub text: String,
    /// Why the old content could not be carried over whole, if so. A copy must then be kept.
    pub loss: Option<String>,
}

impl Report {
    /// Edits the file in place, so that its other fields, comments and layout stay as they are.
    /// `setting.written` is the new stamp.
    pub fn apply(&self, current: Option<&[u8]>, setting: Setting<'_>) -> Result<Rewritten, String> {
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
        self.set_fields(&file, current.is_none(), setting.written);
        self.add_to_week(&file, source, setting)?;
        let text = root.to_string();
        if text.len() as u64 > STATUS_FILE.0 {
            return Err(format!(
                "the file would be larger than the limit of {STATUS_FILE}; report less, or shorten the file"
            ));
        }
        Ok(Rewritten { text, loss })
    }

    fn set_fields(&self, file: &CstObject, is_new: bool, now: Stamp) {
        let set_text = |name, text: &Option<String>| match text.as_deref().map(str::trim) {
            None => {}
            Some("") => clear(file, name),
            Some(text) => set(file, name, text.into()),
        };
        set_text("name", &self.name);
        set_text("room", &self.room);
        set_text("role", &self.role);
        let has_reason = self.block.as_ref().is_some_and(|reason| !reason.trim().is_empty());
        // A bot that reports for the first time is running, and says nothing of being stuck.
        let first_state = is_new.then_some(State::Working);
        if let Some(state) = self.state.or(has_reason.then_some(State::Blocked)).or(first_state) {
            set(file, "state", state.word().into());
            if state != State::Blocked {
                clear(file, "block");
            }
        }
        set_text("doing", &self.doing);
        set(file, "updated", now.to_string().into());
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
