//! The shared notes and their index. They are read on request, and are no part of the board.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::{bail, ensure};
use lamplight_rules::Refusal;
use lamplight_rules::notes::entry::{self, Byline};
use lamplight_rules::notes::index::{self, IndexState};
use lamplight_rules::notes::{Addition, Name, Note, Notes, READ_LIMIT, Written};
use lamplight_rules::reading::names::check_id;
use lamplight_rules::reading::{decode, quoted};
use lamplight_shared::Stamp;

use super::open;
use crate::folder::{Folder, io_cause};

const NOTES: &str = "notes";
/// How much of the newest topics comes unasked, since it goes into a model's context.
const UNASKED_FILES: usize = 5;
const UNASKED_BYTES: usize = 32 * 1024;
/// How much of one topic's files comes at once. The rest can be asked for by file.
const ASKED_BYTES: usize = READ_LIMIT.0 as usize;

/// Appends an entry, and brings the index up to date.
pub fn add(office: &Path, by: &str, addition: &Addition, now: Stamp) -> anyhow::Result<Written> {
    check_id(by).map_err(Refusal)?;
    let name = addition.subject.name(now)?;
    let folder = open(office)?;
    let path = path_of(&name.file);
    let byline = Byline { at: now, by: by.to_owned() };
    let mark = RandomState::new().hash_one(by) as u32;
    folder.update(&path, READ_LIMIT, |current| {
        let current = current.map_err(|cause| Refusal(format!("{path}: {cause}")))?;
        Ok((Some(entry::append(current.as_deref(), &name, &byline, &addition.text, mark)?), ()))
    })?;
    // The entry is stored. A failure now would make its bot add it again.
    let notice = match refresh_index(&folder) {
        Ok(index_state) => complaint(index_state).filter(|_| index_state == IndexState::Edited),
        Err(error) if error.is::<Refusal>() => Some(error.to_string()),
        Err(_) => Some(
            "The index could not be written; run `lamplight note index` on the folder.".to_owned(),
        ),
    };
    Ok(Written { path, notice })
}

pub fn write_index(office: &Path) -> anyhow::Result<Written> {
    let path = path_of(index::FILE);
    match refresh_index(&open(office)?)? {
        IndexState::Current | IndexState::OutOfDate => Ok(Written { path, notice: None }),
        IndexState::Edited | IndexState::Foreign => bail!(Refusal(format!(
            "{path} has text that a person wrote, so it was left alone; rename it to keep it as a note, and run this again"
        ))),
    }
}

/// The notes on `topic` or, with none, what a bot should read when it starts.
pub fn read(office: &Path, topic: Option<&str>) -> anyhow::Result<Notes> {
    let folder = open(office)?;
    let mut names = names(&folder)?;
    // A person's index says what they want read, so it leads. A generated one says nothing new.
    if index_state(&folder, &names)
        .is_ok_and(|it| matches!(it, IndexState::Foreign | IndexState::Edited))
    {
        names.insert(
            0,
            Name { file: index::FILE.to_owned(), topic: "index".to_owned(), date: None },
        );
    }
    let (mut files, mut bytes) = (UNASKED_FILES, UNASKED_BYTES);
    if let Some(topic) = topic {
        names.retain(|name| name.answers_to(topic));
        ensure!(
            !names.is_empty(),
            Refusal(format!(
                "There is no note on {}; `lamplight note show` names those there are.",
                quoted(topic)
            ))
        );
        (files, bytes) = (usize::MAX, ASKED_BYTES);
    }
    let mut found = Notes::default();
    for name in names {
        if name.is_permanent() || name.file == index::FILE {
            found.notes.push(note(&folder, name).0);
            continue;
        }
        if files == 0 {
            found.others.push(name);
            continue;
        }
        let (note, size) = note(&folder, name);
        if size <= bytes {
            (files, bytes) = (files - 1, bytes - size);
            found.notes.push(note);
        } else {
            files = 0;
            found.others.push(note.name);
        }
    }
    Ok(found)
}

/// What `check` says of the notes. An office that cannot be opened is reported elsewhere.
pub fn problems(office: &Path) -> Vec<String> {
    let Ok(folder) = open(office) else { return Vec::new() };
    let names = match names(&folder) {
        Ok(names) => names,
        Err(refusal) => return vec![refusal.0],
    };
    let index = index_state(&folder, &names).map_or_else(|refusal| Some(refusal.0), complaint);
    names.into_iter().filter_map(|name| note(&folder, name).0.problem).chain(index).collect()
}

fn complaint(index_state: IndexState) -> Option<String> {
    let cause = match index_state {
        IndexState::Current | IndexState::Foreign => return None,
        IndexState::OutOfDate => "is out of date;",
        IndexState::Edited => "is generated, but has been typed into; move that text to a note and",
    };
    Some(format!("{} {cause} run `lamplight note index`.", path_of(index::FILE)))
}

/// Says how the index stood before.
fn refresh_index(folder: &Folder) -> anyhow::Result<IndexState> {
    folder.create(&path_of(index::ATTRIBUTES_FILE), index::ATTRIBUTES.as_bytes())?;
    let path = path_of(index::FILE);
    folder.update(&path, READ_LIMIT, |current| {
        let current = current.map_err(|cause| Refusal(format!("{path}: {cause}")))?;
        // Listed under the lock, so that the last writer has seen every other's file.
        let names = names(folder)?;
        let index_state =
            index::state(&decode(current.as_deref().unwrap_or_default()).text, &names);
        let is_due = index_state == IndexState::OutOfDate || current.is_none();
        Ok((is_due.then(|| index::generate(&names)), index_state))
    })
}

fn index_state(folder: &Folder, names: &[Name]) -> Result<IndexState, Refusal> {
    let path = path_of(index::FILE);
    let content = folder.read(&path, READ_LIMIT).map_err(|it| Refusal(format!("{path}: {it}")))?;
    Ok(index::state(&decode(&content.map(|it| it.bytes).unwrap_or_default()).text, names))
}

fn names(folder: &Folder) -> Result<Vec<Name>, Refusal> {
    folder.list(NOTES).map(|files| Name::all(&files)).map_err(|error| {
        Refusal(format!(
            "{NOTES} cannot be listed ({}); make it a folder that Lamplight's user can read.",
            io_cause(&error)
        ))
    })
}

/// With its size in bytes.
fn note(folder: &Folder, name: Name) -> (Note, usize) {
    let path = path_of(&name.file);
    let (entries, problem, size) = match folder.read(&path, READ_LIMIT) {
        Ok(content) => {
            let bytes = content.map(|content| content.bytes).unwrap_or_default();
            let decoded = decode(&bytes);
            (entry::read(&decoded.text, &name), decoded.problem(), bytes.len())
        }
        Err(cause) => (Vec::new(), Some(cause.to_string()), 0),
    };
    (Note { name, entries, problem: problem.map(|problem| format!("{path}: {problem}")) }, size)
}

fn path_of(file: &str) -> String {
    format!("{NOTES}/{file}")
}
