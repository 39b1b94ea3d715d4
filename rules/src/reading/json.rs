//! JSON with comments, trailing commas and keys in any case.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::CstInputValue;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::{decode, lazy, line_at, pasting_remedy, quoted, saving_fault, unfenced};
use crate::limits::{JSON_NESTING, LARGEST_NUMBER};

pub(super) const EMPTY: &str = "The file is empty; write a temporary file and rename it, so that it is never seen half-written.";

pub(crate) fn options() -> ParseOptions {
    // Extended escapes would silently drop the backslashes of a Windows path.
    ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() }
}

/// Parses a text that must hold exactly one object.
pub(crate) fn parse_object(text: &str) -> Result<Object<'_>, String> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &options());
    match parsed.map_err(|error| explain(text, error.kind(), error.line_display()))?.value {
        None => Err(EMPTY.to_owned()),
        Some(value) if depth(&value) > JSON_NESTING => Err(too_deep()),
        Some(Value::Object(object)) => Ok(object),
        Some(other) => Err(not_an_object(kind(&other))),
    }
}

pub(super) fn not_an_object(kind: &str) -> String {
    format!("The file holds {kind}, not an object; write one {{…}} with the fields in it.")
}

/// Reads a file whose fields are ours alone, and so are checked strictly.
pub(crate) fn read_as<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let decoded = decode(bytes);
    decoded.problem().map_or(Ok(()), Err)?;
    let source = unfenced(&decoded.text);
    lazy::Object::parse(source, &[])?;
    jsonc_parser::parse_to_serde_value(source, &options())
        .map_err(|error| format!("Line {}: {}; correct it.", error.line_display(), error.kind()))
}

/// The error continues a sentence that begins with the field's name.
pub(crate) fn whole_number(text: &str) -> Result<u64, String> {
    let number = text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse().ok();
    number
        .filter(|number| *number <= LARGEST_NUMBER)
        .ok_or_else(|| format!("is {}; write a whole number", quoted(text)))
}

pub(crate) fn kind(value: &Value<'_>) -> &'static str {
    match value {
        Value::StringLit(_) => "a string",
        Value::NumberLit(_) => "a number",
        Value::BooleanLit(_) => "true or false",
        Value::Object(_) => "an object",
        Value::Array(_) => "a list",
        Value::NullKeyword(_) => "null",
    }
}

/// A string's text, or any other value as it stands in `source`.
pub(crate) fn as_written<'a>(value: &'a Value<'_>, source: &'a str) -> &'a str {
    match value {
        Value::StringLit(string) => &string.value,
        other => other.text(source),
    }
}

/// Whether a key is `name`, whatever its case and the marks between its words.
pub(crate) fn is_key(written: &str, name: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    // `_state` is a field of someone else's, not a spelling of `state`.
    written == name || !written.starts_with('_') && letters(written).eq(letters(name))
}

pub(crate) fn field<'a>(object: &'a Object<'a>, name: &str) -> Option<&'a Value<'a>> {
    object
        .properties
        .iter()
        .rfind(|field| is_key(field.name.as_str(), name))
        .map(|field| &field.value)
}

pub(crate) fn is_blank(value: &Value<'_>) -> bool {
    match value {
        Value::NullKeyword(_) => true,
        Value::StringLit(string) => string.value.trim().is_empty(),
        Value::Object(object) => object.properties.is_empty(),
        _ => false,
    }
}

/// A value, ready to be put into a file that is edited in place.
pub(crate) fn input(value: serde_json::Value) -> CstInputValue {
    match value {
        serde_json::Value::Null => CstInputValue::Null,
        serde_json::Value::Bool(flag) => flag.into(),
        serde_json::Value::Number(number) => CstInputValue::Number(number.to_string()),
        serde_json::Value::String(text) => text.into(),
        serde_json::Value::Array(list) => {
            CstInputValue::Array(list.into_iter().map(input).collect())
        }
        serde_json::Value::Object(fields) => CstInputValue::Object(
            fields.into_iter().map(|(name, value)| (name, input(value))).collect(),
        ),
    }
}

fn depth(value: &Value<'_>) -> usize {
    match value {
        Value::Object(object) => {
            1 + object.properties.iter().map(|field| depth(&field.value)).max().unwrap_or(0)
        }
        Value::Array(array) => 1 + array.elements.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn too_deep() -> String {
    format!("The JSON is nested deeper than the limit of {JSON_NESTING} levels; flatten it.")
}

pub(super) fn explain(text: &str, mistake: &ParseErrorKind, line: usize) -> String {
    if let Some(fault) = saving_fault(text) {
        return fault;
    }
    let content = text.trim_end();
    let is_cut_off = content.trim_start().starts_with(['{', '[']) && !content.ends_with(['}', ']']);
    let cause = mistake.to_string().to_lowercase();
    let remedy = match mistake {
        ParseErrorKind::NestingDepthExceeded => return too_deep(),
        ParseErrorKind::MultipleRootJsonValues => {
            "replace the file on each report instead of appending to it"
        }
        kind if matches!(
            kind,
            ParseErrorKind::UnterminatedObject | ParseErrorKind::UnterminatedArray
        ) || (is_cut_off
            && (cause.contains("unterminated") || line >= line_at(text, content.len()))) =>
        {
            let last = line_at(text, content.len());
            return format!(
                "The file ends early at line {last}; write a temporary file and rename it, so that it is never seen half-written."
            );
        }
        ParseErrorKind::String(_) if cause.contains("unicode") || cause.contains("surrogate") => {
            "mend the \\u escape, which may be half of a character"
        }
        ParseErrorKind::String(_) if !cause.contains("escape") => {
            "close the quotes, and write a line break as \\n"
        }
        ParseErrorKind::String(_) => "write each backslash twice",
        _ => pasting_remedy(text, line)
            .unwrap_or("check the quotes and commas there, and write the file with a JSON library"),
    };
    format!("Line {line} is not valid JSON ({cause}); {remedy}.")
}
