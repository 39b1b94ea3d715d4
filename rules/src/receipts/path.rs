//! `<UTC date>/<time>-<random>.json`: the path that places a receipt in time.

use lamplight_shared::Stamp;

/// `unique` sorts receipts of the same second.
pub fn of(at: Stamp, unique: &str) -> String {
    let time: String = at.to_string().chars().skip(11).filter(char::is_ascii_digit).collect();
    format!("{}/{time}-{unique}.json", at.date())
}

/// The first second of the day that a folder is named for.
pub fn day(folder: &str) -> Option<Stamp> {
    Stamp::from_rfc3339(&format!("{folder}T00:00:00Z"))
}

/// The time that a file's name begins with, as `060041`, `06-00-41` or `06:00:41`.
pub fn time(folder: &str, name: &str) -> Option<Stamp> {
    let name = name.strip_prefix(folder).unwrap_or(name).trim_start_matches('T');
    let width = if name.as_bytes().get(2)?.is_ascii_digit() { 6 } else { 8 };
    let digits: String = name.get(..width)?.chars().filter(char::is_ascii_digit).collect();
    let is_whole =
        digits.len() == 6 && !name[width..].starts_with(|next: char| next.is_ascii_digit());
    is_whole.then(|| {
        Stamp::from_rfc3339(&format!(
            "{folder}T{}:{}:{}Z",
            &digits[..2],
            &digits[2..4],
            &digits[4..]
        ))
    })?
}
