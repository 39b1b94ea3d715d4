//! Who sits in which room.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use crate::Room;
use crate::records::Records;

const DEFAULT_NAME: &str = "Main floor";

pub(super) struct Seats<'a> {
    pub slug: String,
    pub name: &'a str,
    pub ids: Vec<&'a str>,
}

/// The rooms that have a desk, sorted by slug, with their ids sorted. A desk sits where the roster
/// seats it, else in the room that its file names, else in the default room.
pub(super) fn rooms(records: &Records) -> impl Iterator<Item = Seats<'_>> {
    let config = &records.config;
    let mut rooms = BTreeMap::new();
    let mut roster = HashMap::new();
    let mut slug_by_alias = HashMap::new();
    for (slug, room) in &config.rooms {
        let name = room.name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(slug);
        rooms.insert(slug.clone(), (name, Vec::new()));
        roster.extend(room.desks.iter().map(|id| (id.as_ref().as_str(), slug)));
        slug_by_alias.entry(slugify(name)).or_insert(slug);
    }
    slug_by_alias.extend(config.rooms.keys().map(|slug| (slugify(slug), slug)));

    // A desk that has a cadence is expected, even if no room seats it.
    let filed_or_expected = records.desks.keys().chain(config.desks.keys()).map(String::as_str);
    let mut ids: Vec<_> = filed_or_expected.chain(roster.keys().copied()).collect();
    ids.sort();
    ids.dedup();
    for id in ids {
        let named = || records.desks.get(id)?.status.as_ref()?.room.as_deref();
        let (slug, name) = match roster.get(id) {
            Some(slug) => ((*slug).clone(), DEFAULT_NAME),
            None => {
                let name = named().unwrap_or(DEFAULT_NAME);
                let slug = slugify(name);
                let name = if slug == Room::DEFAULT { DEFAULT_NAME } else { name };
                (slug_by_alias.get(&slug).map_or(slug, |slug| (*slug).clone()), name)
            }
        };
        let is_configured = config.rooms.contains_key(&slug);
        let (room_name, seated) = rooms.entry(slug).or_insert((name, Vec::new()));
        // Of several spellings the least is kept, which prefers capitals.
        if !is_configured && name < *room_name {
            *room_name = name;
        }
        seated.push(id);
    }
    let occupied = rooms.into_iter().filter(|(_, (_, ids))| !ids.is_empty());
    occupied.map(|(slug, (name, ids))| Seats { slug, name, ids })
}

/// Names that differ only in case, in Unicode form or in what separates their words have one slug.
fn slugify(name: &str) -> String {
    const LONGEST: usize = 80;
    let name: String = if name.is_ascii() { name.to_owned() } else { name.nfkc().collect() };
    let mut slug = String::new();
    let words =
        name.split(|character: char| character.is_whitespace() || "-_.".contains(character));
    for word in words.filter(|word| !word.is_empty()) {
        if !slug.is_empty() {
            slug.push('-');
        }
        slug.push_str(&word.to_lowercase());
    }
    slug.truncate(slug.floor_char_boundary(LONGEST));
    if slug.is_empty() || name.eq_ignore_ascii_case(DEFAULT_NAME) {
        Room::DEFAULT.to_owned()
    } else {
        slug
    }
}
