//! Taking a desk out of the config. Only its own entries are cut from the text, so that every
//! comment, and all the rest of the layout, stays as it was written.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::config::Config;
use crate::reading::{decode, quoted, unfenced};

/// A config with nothing in it would be taken for one that was emptied by accident.
const NOTHING_LEFT: &str = "# This office has no settings.\n";
const BLANKS: [char; 2] = [' ', '\t'];

/// The config without this desk's seat and settings, or `None` if it has neither. The error is a
/// sentence with the remedy.
pub fn without_desk(bytes: &[u8], id: &str) -> Result<Option<String>, String> {
    let mut expected = Config::read(bytes)?;
    expected.desks.remove(id);
    expected.rooms.values_mut().for_each(|room| room.desks.retain(|seat| seat.as_ref() != id));
    let whole = decode(bytes).text;
    let settings = unfenced(&whole);
    let mut entries = entries(settings, id);
    entries.sort_by_key(|entry| entry.start);
    let mut rest = settings.to_owned();
    entries.iter().rev().for_each(|entry| cut(&mut rest, entry.clone()));
    if rest.trim().is_empty() {
        NOTHING_LEFT.clone_into(&mut rest);
    }
    let text = whole.replacen(settings, &rest, 1);
    if Config::read(text.as_bytes()) != Ok(expected) {
        return Err(format!(
            "{} cannot be taken out of it as it is laid out; remove its seat and its settings by hand, and try again.",
            quoted(id)
        ));
    }
    Ok((!entries.is_empty()).then_some(text))
}

/// Where the desk's seats, table headers and settings lie.
fn entries(text: &str, id: &str) -> Vec<Range<usize>> {
    let Ok(top) = DeTable::parse(text).map(Spanned::into_inner) else { return Vec::new() };
    let table = |name: &str| top.get(name).and_then(|value| value.get_ref().as_table());
    let rooms = table("rooms").into_iter().flat_map(|rooms| rooms.values());
    let rosters = rooms.filter_map(|room| room.get_ref().get("desks")?.get_ref().as_array());
    let seats = rosters.flat_map(|roster| roster.iter());
    let mut found: Vec<_> =
        seats.filter(|seat| seat.get_ref().as_str() == Some(id)).map(Spanned::span).collect();
    if let Some((key, value)) = table("desks").and_then(|desks| desks.get_key_value(id)) {
        add_setting(text, key.span().start, value, &mut found);
    }
    found
}

fn add_setting(
    text: &str,
    key: usize,
    value: &Spanned<DeValue<'_>>,
    found: &mut Vec<Range<usize>>,
) {
    let written = &text[value.span()];
    let Some(table) = value.get_ref().as_table().filter(|_| !written.starts_with('{')) else {
        // A dotted key begins before its last part.
        let before = text[..key].rfind(['\n', '{', ',']).map_or(0, |at| at + 1);
        let start = text.len() - text[before..].trim_start_matches(BLANKS).len();
        return found.push(start..value.span().end);
    };
    found.extend(written.starts_with('[').then(|| value.span()));
    table.iter().for_each(|(key, value)| add_setting(text, key.span().start, value, found));
}

/// Removes an entry with its comma, and its line if nothing else is on that.
fn cut(text: &mut String, Range { mut start, end }: Range<usize>) {
    let past_blanks =
        |text: &str, at: usize| text.len() - text[at..].trim_start_matches(BLANKS).len();
    let comma = next_token(text, end).filter(|at| text[*at..].starts_with(','));
    match comma {
        Some(comma) => text.replace_range(comma..past_blanks(text, comma + 1), ""),
        None => {
            let before = text[..start].trim_end_matches(BLANKS).strip_suffix(',');
            start = before.map_or(start, str::len);
        }
    }
    let line = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let opens_its_line = text[line..start].trim().is_empty();
    text.replace_range(start..if opens_its_line { past_blanks(text, end) } else { end }, "");
    let mut following = text[line..].split_inclusive('\n');
    let Some(emptied) = following.next().filter(|line| line.trim().is_empty()) else { return };
    // One blank line is enough where a table stood between two.
    let follows_a_gap = text[..line].lines().next_back().is_none_or(|line| line.trim().is_empty());
    let gap = following.next().filter(|line| follows_a_gap && line.trim().is_empty());
    text.replace_range(line..line + emptied.len() + gap.map_or(0, str::len), "");
}

/// The first place from here that is neither space nor comment.
fn next_token(text: &str, from: usize) -> Option<usize> {
    let mut rest = text[from..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    Some(text.len() - rest.len())
}
