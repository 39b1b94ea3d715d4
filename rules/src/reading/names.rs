//! Which files are desks, and which ids can name a file.

use super::quoted;
use crate::limits::ID_LENGTH;

/// The id of the desk that a file of this name would be, the config's `ignore` aside.
pub fn desk_id(file_name: &str) -> Option<&str> {
    let stem = stem_of(file_name, "json")?;
    let is_schema = stem.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("schema"));
    (!is_schema).then_some(stem)
}

/// The stem of a name that has this extension, in any case, and is not hidden by `.` or `_`.
pub fn stem_of<'a>(file_name: &'a str, extension: &str) -> Option<&'a str> {
    let (stem, found) = file_name.rsplit_once('.')?;
    (found.eq_ignore_ascii_case(extension) && !file_name.starts_with(['.', '_'])).then_some(stem)
}

/// Every spelling of `<stem>.json`, the usual one first.
pub fn json_names(stem: &str) -> impl Iterator<Item = String> {
    (0..16_u8).map(move |capitals| {
        let letter = |(place, letter): (usize, char)| {
            if capitals >> place & 1 == 1 { letter.to_ascii_uppercase() } else { letter }
        };
        format!("{stem}.{}", "json".char_indices().map(letter).collect::<String>())
    })
}

/// Refuses an id whose file would lie outside the folder, or would never be read.
pub fn check_id(id: &str) -> Result<(), String> {
    let cause = if id.trim().is_empty() {
        "it is empty".to_owned()
    } else if id.len() > ID_LENGTH {
        format!("it is longer than the limit of {ID_LENGTH} bytes")
    } else if id.contains(['/', '\\']) || id.contains(char::is_control) {
        "it has a slash or a control character".to_owned()
    } else if id.starts_with(['.', '_']) {
        "files that start with . or _ are not read".to_owned()
    } else if desk_id(&format!("{id}.json")).is_none() {
        "schema files are not read".to_owned()
    } else if stem_of(id, "json").is_some() {
        "an id is the file's name without .json".to_owned()
    } else {
        return Ok(());
    };
    Err(format!("{} cannot be an id: {cause}; use one such as \"night-shift\"", quoted(id)))
}
