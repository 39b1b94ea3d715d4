//! A note's entries, as they stand in its file:
//!
//! ```text
//! ## 2027-03-09T08:15:00Z ledger <!--5f0c1a9e-->
//! > Amounts are in cents. <!--5f0c1a9e-->
//! ```
//!
//! The text is quoted, so none of it can pass for a heading. Git's union merge keeps one copy of a
//! line that both sides added, which would splice two entries; the mark makes every line distinct.

use lamplight_shared::Stamp;
use lamplight_shared::wording::inert;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LIMIT, Name, SHARED_LIMIT, inert_lines};
use crate::Refusal;
use crate::reading::decode;

const MARK_DIGITS: usize = 8;

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NoteEntry")]
pub struct Entry {
    /// Absent for text that someone typed into the file.
    #[serde(flatten)]
    pub byline: Option<Byline>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Byline {
    pub at: Stamp,
    pub by: String,
}

/// The note with one more entry. `mark` must be random.
pub fn append(
    current: Option<&[u8]>,
    name: &Name,
    byline: &Byline,
    text: &str,
    mark: u32,
) -> Result<String, Refusal> {
    let refusal = |cause: String| Refusal(format!("notes/{} was not changed: {cause}", name.file));
    if text.trim().is_empty() {
        return Err(refusal("the text is empty; say what the others should know".to_owned()));
    }
    let decoded = decode(current.unwrap_or_default());
    if let Some(problem) = decoded.problem() {
        return Err(refusal(problem));
    }
    let mut note = decoded.text.into_owned();
    let newline = if note.contains("\r\n") { "\r\n" } else { "\n" };
    if note.is_empty() {
        note = format!("# {}\n\n", name.title());
    } else if !note.ends_with('\n') {
        note += newline;
    }
    let end = format!(" <!--{mark:0MARK_DIGITS$x}-->{newline}");
    let by = inert(&byline.by);
    let of_others = note.len() - bytes_by(&note, &by);
    note += &format!("## {} {by}{end}", byline.at);
    for line in inert_lines(text).trim_end().lines().skip_while(|line| line.trim().is_empty()) {
        note.extend(["> ", line, &end]);
        let free = (SHARED_LIMIT.0 as usize).saturating_sub(note.len());
        if note.len() - of_others > free / 2 {
            return Err(refusal(format!(
                "{by} would pass its share of it, which is {LIMIT} at most and less as others write there; shorten the text, or move old entries to another file in notes/"
            )));
        }
    }
    Ok(note)
}

/// How much of a note is this author's entries, marks and all.
fn bytes_by(note: &str, author: &str) -> usize {
    let mut is_theirs = false;
    let lines = note.split_inclusive('\n').filter(|line| {
        let Some(marked) = unmarked(line) else { return false };
        is_theirs = byline(marked).map_or(is_theirs, |byline| byline.by == author);
        is_theirs
    });
    lines.map(str::len).sum()
}

/// Oldest first, whatever order merges left them in. Typed text stays after the entry it follows.
pub fn read(note: &str, name: &Name) -> Vec<Entry> {
    let title = format!("# {}", name.title());
    let mut entries: Vec<(Option<Stamp>, Entry)> = Vec::new();
    for line in inert_lines(note).lines().skip_while(|line| line.eq_ignore_ascii_case(&title)) {
        let marked = unmarked(line);
        if let Some(byline) = marked.and_then(byline) {
            entries.push((Some(byline.at), Entry { byline: Some(byline), text: String::new() }));
            continue;
        }
        // Someone who edits an entry may well leave out the mark.
        let quoted = marked.unwrap_or(line).strip_prefix('>');
        match (entries.last_mut(), quoted) {
            (Some((_, entry)), Some(quoted)) if entry.byline.is_some() => {
                entry.text.extend([quoted.strip_prefix(' ').unwrap_or(quoted), "\n"]);
            }
            (Some((_, entry)), _) if entry.byline.is_none() => entry.text.extend([line, "\n"]),
            _ if line.trim().is_empty() => {}
            (last, _) => {
                let follows = last.and_then(|(at, _)| *at);
                entries.push((follows, Entry { byline: None, text: format!("{line}\n") }));
            }
        }
    }
    entries.sort_by_key(|(at, _)| *at);
    let trimmed =
        |(_, entry): (_, Entry)| Entry { text: entry.text.trim_end().to_owned(), ..entry };
    entries.into_iter().map(trimmed).collect()
}

fn unmarked(line: &str) -> Option<&str> {
    let (rest, mark) = line.trim_end().strip_suffix("-->")?.rsplit_once(" <!--")?;
    (mark.len() == MARK_DIGITS && mark.bytes().all(|it| it.is_ascii_hexdigit())).then_some(rest)
}

fn byline(line: &str) -> Option<Byline> {
    let (at, by) = line.strip_prefix("## ")?.split_once(' ')?;
    Some(Byline { at: Stamp::from_rfc3339(at)?, by: by.to_owned() })
}
