//! Changing single fields of a status file, so that its others, its comments and its layout stay.

use jsonc_parser::ast::Value;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp};
use lamplight_shared::{Stamp, State};

use super::layout::{Layout, Place};
use super::shape::HEALTH_NAMES;
use crate::reading::json::is_key;
use crate::time::stamp;

/// Changes every field that tells of the state, so that the file says one thing.
pub(super) fn set_state(file: &CstObject, layout: &Layout<'_>, state: State) {
    let is_well = state != State::Blocked;
    for sign in layout.signs_of_failure().iter().filter(|_| is_well) {
        set_at(file, sign, "block", CstInputValue::Null);
    }
    // Of several that no setting chooses between, some are about other things than the bot.
    let unread =
        Some(layout.unread_states()).filter(|places| places.len() == 1).unwrap_or_default();
    let others = layout.also_state.iter().map(|(place, _)| place).chain(&unread);
    for place in [&layout.state].into_iter().chain(others) {
        // A flag that is the only state cannot say working or parked.
        let is_only = place.path == layout.state.path;
        let is_a_flag = place.is_among(&HEALTH_NAMES)
            && place.value.is_some_and(|value| value.as_boolean_lit().is_some())
            && (!is_only || matches!(state, State::Idle | State::Blocked));
        if is_a_flag {
            // A bot that reports a block is still alive.
            let is_life = place.is_among(&["alive"]) && !is_only;
            set_at(file, place, "state", (is_well || is_life).into());
        } else if place.path == ["state"] || layout.meaning(place) != Some(state) {
            set_at(file, place, "state", state.word().into());
        }
    }
}

/// Another program may read its own stamp back, so a count since 1970 stays one.
pub(super) fn set_stamp(file: &CstObject, layout: &Layout<'_>, now: Stamp) {
    for place in &layout.stamps {
        let written = layout.written(place).filter(|_| !place.is_among(&["updated"]));
        let value = match written.and_then(|text| stamp::counted_like(text, now)) {
            Some(count) if matches!(place.value, Some(Value::NumberLit(_))) => {
                CstInputValue::Number(count.to_string())
            }
            Some(count) => count.to_string().into(),
            None => now.to_string().into(),
        };
        set_at(file, place, "updated", value);
    }
}

/// Where something else is in the way of the path, the field goes under `own_name`.
pub(super) fn set_at(file: &CstObject, place: &Place<'_>, own_name: &str, value: CstInputValue) {
    let Some((last, parents)) = place.path.split_last() else { return };
    let parent = parents.iter().try_fold(CstNode::from(file.clone()), |node, key| {
        if let Some(list) = node.as_array() {
            return list.elements().into_iter().nth(key.parse().ok()?);
        }
        let object = node.as_object()?;
        match fields(&object, key).pop().and_then(|field| field.value()) {
            Some(inner) if inner.as_null_keyword().is_none() => Some(inner),
            _ => {
                set(&object, key, CstInputValue::Object(Vec::new()));
                fields(&object, key).pop()?.value()
            }
        }
    });
    let index = last.parse().ok().filter(|_| place.value.is_some());
    match (
        parent.as_ref().and_then(CstNode::as_object),
        parent.and_then(|it| it.as_array()).zip(index),
    ) {
        (Some(object), _) => set(&object, last, value),
        (_, Some((list, index))) => {
            list.insert(index, value);
            list.elements().into_iter().skip(index + 1).take(1).for_each(CstNode::remove);
        }
        _ => set(file, own_name, value),
    }
}

pub(super) fn set(file: &CstObject, name: &str, value: CstInputValue) {
    let mut spellings = fields(file, name);
    match spellings.pop() {
        Some(last) => last.set_value(value),
        None => drop(file.append(name, value)),
    }
    spellings.into_iter().for_each(CstObjectProp::remove);
}

pub(super) fn clear(file: &CstObject, name: &str) {
    if !fields(file, name).is_empty() {
        set(file, name, CstInputValue::Null);
    }
}

pub(super) fn remove(file: &CstObject, name: &str) {
    fields(file, name).into_iter().for_each(CstObjectProp::remove);
}

/// Every spelling of a field that the file has.
pub(super) fn fields(file: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let is_named =
        |field: &CstObjectProp| field.decoded_name().is_some_and(|key| is_key(&key, name));
    file.properties().into_iter().filter(is_named).collect()
}

pub(super) fn copy(value: &Value<'_>) -> CstInputValue {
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
