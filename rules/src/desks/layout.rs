//! Where a status file keeps its state, stamp and texts. Readers and reports go by the same layout,
//! so a report changes the fields that the bot itself will write next.

use jsonc_parser::ast::{Object, Value};
use lamplight_shared::wording::cut;
use lamplight_shared::{Stamp, State};

use super::shape::{
    BLOCK_NAMES, DOING_NAMES, EXIT_NAMES, HEALTH_NAMES, REASON_NAMES, STAMP_NAMES, STATE_NAME,
    Shape,
};
use super::superseded::HOOK_MEMORY;
use crate::reading::json::{as_written, is_blank, is_key};
use crate::reading::quoted;
use crate::time::stamp::{self, Setting};
use crate::time::zone::Zone;

const STATE_WORDS: &str = "write idle, working, blocked or parked";
const IN_THE_CONFIG: &str = "under [desks.ID] in lamplight.toml";
/// In seconds. Two stamps this close were taken for the same heartbeat.
const SAME_BEAT: i64 = 5;
/// How far to look for fields that might be meant, and how many of them a message names.
const DEEPEST_SEARCH: usize = 3;
const MOST_NAMED: usize = 4;

/// A field, which the file may not have yet.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub path: Vec<&'a str>,
    pub value: Option<&'a Value<'a>>,
}

pub(super) struct Layout<'a> {
    object: &'a Object<'a>,
    pub source: &'a str,
    shape: &'a Shape,
    /// Whether its state and stamp are under Lamplight's names. Other fields then mean nothing.
    is_ours: bool,
    pub state: Place<'a>,
    /// Further fields that tell of the state, with what each says.
    pub also_state: Vec<(Place<'a>, State)>,
    /// Never empty.
    pub stamps: Vec<Place<'a>>,
    pub doing: Place<'a>,
    pub block: Place<'a>,
}

/// What a file says of its state.
#[derive(Default)]
pub(super) struct Said {
    pub state: Option<State>,
    /// How it says that it has failed, if not in Lamplight's word.
    pub failure: Option<String>,
    /// A sentence with a remedy, less its full stop.
    pub problem: Option<String>,
    /// Whether the problem may be hiding a failure.
    pub is_unclear: bool,
}

impl<'a> Place<'a> {
    fn top(object: &'a Object<'a>, name: &'a str) -> Self {
        let found = object.properties.iter().rfind(|field| is_key(field.name.as_str(), name));
        let key = found.map_or(name, |field| field.name.as_str());
        Self { path: vec![key], value: found.map(|field| &field.value) }
    }

    /// A name with dots is a path, unless the file has a key that is spelled so.
    fn named(object: &'a Object<'a>, name: &'a str) -> Self {
        let whole = Self::top(object, name);
        let Some((first, rest)) = name.split_once('.').filter(|_| whole.value.is_none()) else {
            return whole;
        };
        let step = |value: &'a Value<'a>, key| match value {
            Value::Object(object) => Self::top(object, key).value,
            Value::Array(list) => list.elements.get(key.parse::<usize>().ok()?),
            _ => None,
        };
        let value = Self::top(object, first).value;
        let value = value.and_then(|value| rest.split('.').try_fold(value, step));
        Self { path: name.split('.').collect(), value }
    }

    pub fn given(&self) -> Option<&'a Value<'a>> {
        self.value.filter(|value| !is_blank(value))
    }

    pub fn name(&self) -> String {
        cut(&self.path.join("."), 60)
    }

    pub fn is_among(&self, names: &[&str]) -> bool {
        self.path.last().is_some_and(|key| names.iter().any(|name| is_key(key, name)))
    }
}

impl<'a> Layout<'a> {
    pub fn new(object: &'a Object<'a>, source: &'a str, shape: &'a Shape) -> Self {
        let top = |name| Place::top(object, name);
        let chosen = |name: &'a Option<String>| Some(Place::named(object, name.as_deref()?));
        let is_given = |place: &Place<'_>| place.given().is_some();

        let updated = top("updated");
        let stamps = match chosen(&shape.fields.updated) {
            Some(chosen) if !is_given(&chosen) && is_given(&updated) => vec![chosen, updated],
            Some(chosen) => vec![chosen],
            None if is_given(&updated) => vec![updated],
            None => {
                let common: Vec<_> = STAMP_NAMES.into_iter().map(top).filter(is_given).collect();
                if common.is_empty() { vec![updated] } else { common }
            }
        };
        let own = top("state");
        let is_ours = is_given(&own) && stamps[0].is_among(&["updated"]);
        let (state, others) = match chosen(&shape.fields.state) {
            Some(chosen) => (chosen, vec![own]),
            None if is_ours => (own, Vec::new()),
            None => {
                let status = top(STATE_NAME);
                let mut others: Vec<_> =
                    HEALTH_NAMES.into_iter().map(top).filter(is_given).collect();
                // A `state` that a report added would hide whatever the bot then wrote.
                if !is_given(&own) && (status.value.is_some() || !others.is_empty()) {
                    (status, others)
                } else {
                    others.push(status);
                    (own, others)
                }
            }
        };
        let text = |own, name, common: &[&'a str], fits: fn(&Value<'_>) -> bool| {
            let own = top(own);
            let common = common.iter().filter(|_| !is_ours && !is_given(&own)).map(|it| top(it));
            let fitting = common.filter(|place| place.value.is_some_and(fits));
            let best = fitting.min_by_key(|place| !is_given(place));
            chosen(name)
                .filter(|chosen| is_given(chosen) || !is_given(&own))
                .or(best)
                .unwrap_or(own)
        };
        let is_text = |value: &Value<'_>| value.as_string_lit().is_some() || is_blank(value);
        let mut layout = Self {
            object,
            source,
            shape,
            is_ours,
            state,
            also_state: Vec::new(),
            stamps,
            doing: text("doing", &shape.fields.doing, &DOING_NAMES, is_text),
            block: text("block", &shape.fields.block, &BLOCK_NAMES, |_| true),
        };
        let with_meaning = |place| layout.meaning(&place).map(|state| (place, state));
        layout.also_state = others.into_iter().filter_map(with_meaning).collect();
        layout
    }

    pub fn written(&self, place: &Place<'a>) -> Option<&'a str> {
        Some(as_written(place.given()?, self.source).trim())
    }

    pub fn meaning(&self, place: &Place<'a>) -> Option<State> {
        let word = self.written(place)?;
        self.shape.meaning(word).or_else(|| {
            let is_well = word.to_lowercase().parse().ok()?;
            let state = if is_well { State::Idle } else { State::Blocked };
            place.is_among(&HEALTH_NAMES).then_some(state)
        })
    }

    pub fn said(&self) -> Said {
        let unclear =
            |problem| Said { problem: Some(problem), is_unclear: true, ..Said::default() };
        let is_failure = |(_, state): &&(_, State)| *state == State::Blocked;
        let failed = self.also_state.iter().find(is_failure);
        let (place, state) = match (self.state.given(), self.meaning(&self.state)) {
            (Some(_), Some(state)) => (&self.state, state),
            (Some(_), None) => {
                return unclear(format!(
                    "{}; {STATE_WORDS}, or set `words` or `fields.state` {IN_THE_CONFIG}",
                    self.described(&self.state)
                ));
            }
            (None, _) => match failed.or(self.also_state.first()) {
                Some((place, state)) => (place, *state),
                None => return self.said_without_a_state(),
            },
        };
        let against =
            failed.map(|(other, _)| other.clone()).or_else(|| self.signs_of_failure().pop());
        if let Some(other) = &against.filter(|_| state != State::Blocked) {
            return unclear(format!(
                "{} but {}; make them agree, or name the one that counts with `fields.state` {IN_THE_CONFIG}",
                self.described(place),
                self.described(other)
            ));
        }
        let is_our_word = self.written(place).and_then(State::from_word).is_some();
        let is_misnamed = self.shape.fields.state.is_some() && self.state.given().is_none();
        Said {
            state: Some(state),
            failure: (state == State::Blocked && !is_our_word).then(|| self.described(place)),
            problem: is_misnamed.then(|| misnamed(&self.state, "state")),
            is_unclear: false,
        }
    }

    /// Another program's account of its failure.
    pub fn other_reason(&self) -> Option<Place<'a>> {
        let places = REASON_NAMES.into_iter().map(|name| Place::top(self.object, name));
        places.filter(|_| !self.is_ours).find(|place| match place.given() {
            Some(Value::Array(list)) => {
                list.elements.first().is_some_and(|it| it.as_string_lit().is_some())
            }
            other => other.is_some_and(|value| value.as_string_lit().is_some()),
        })
    }

    /// The stamp, and what is wrong with it as a sentence less its full stop.
    pub fn updated(&self, setting: Setting<'_>) -> (Option<Stamp>, Option<String>) {
        let read = |place| Some((place, stamp::read(self.written(place)?, setting)));
        let readings: Vec<_> = self.stamps.iter().filter_map(read).collect();
        let is_misnamed = self.shape.fields.updated.is_some() && self.stamps[0].given().is_none();
        let missing = is_misnamed.then(|| misnamed(&self.stamps[0], "updated"));
        let stamps = || readings.iter().filter_map(|(_, reading)| reading.as_ref().ok().copied());
        let problem = match (readings.first(), stamps().min().zip(stamps().max())) {
            (None, _) => missing.unwrap_or_else(|| self.missing_stamp()),
            (Some((place, Err(rest))), None) => format!("`{}` {rest}", place.name()),
            (_, Some((first, last)))
                if stamps().count() == readings.len() && last - first <= SAME_BEAT =>
            {
                return (Some(first), missing);
            }
            _ => format!(
                "{} do not give the same time; name the one that each report sets with `fields.updated` {IN_THE_CONFIG}",
                listed(&self.stamps, "and")
            ),
        };
        (None, Some(problem))
    }

    /// With no state to go by, the fields that plainly give one under some other name.
    pub fn unread_states(&self) -> Vec<Place<'a>> {
        let has_a_state = self.state.given().is_some() || !self.also_state.is_empty();
        if has_a_state || self.shape.fields.state.is_some() {
            return Vec::new();
        }
        self.possible_states().into_iter().filter(|place| self.meaning(place).is_some()).collect()
    }

    /// Whether anything in it could be a state or a stamp.
    pub fn may_be_a_heartbeat(&self) -> bool {
        let has_a_state = self.state.value.is_some() || !self.also_state.is_empty();
        has_a_state
            || self.stamps[0].value.is_some()
            || !self.possible_stamps().is_empty()
            || self.possible_states().iter().any(|place| self.meaning(place).is_some())
    }

    /// Another program's errors and exit statuses, unless the config says which field counts.
    pub fn signs_of_failure(&self) -> Vec<Place<'a>> {
        let is_a_sign = |place: &Place<'a>| {
            self.written(place).is_some_and(|text| match place.is_among(&EXIT_NAMES) {
                true => text.parse::<i64>().is_ok_and(|status| status != 0),
                false => !is_no_reason(text),
            })
        };
        let names = BLOCK_NAMES.into_iter().chain(EXIT_NAMES);
        let names = names.filter(|_| !self.is_ours && self.shape.fields.state.is_none());
        names.map(|name| Place::top(self.object, name)).filter(is_a_sign).collect()
    }

    fn said_without_a_state(&self) -> Said {
        // As in a report, a reason alone means blocked. A `block` that is a number is no reason.
        let has_reason = self.block.given().is_some_and(|value| {
            value.as_number_lit().is_none() && !is_no_reason(as_written(value, self.source))
        });
        if self.shape.fields.state.is_some() {
            let problem = Some(misnamed(&self.state, "state"));
            return Said { problem, is_unclear: true, ..Said::default() };
        } else if has_reason {
            return Said { state: Some(State::Blocked), ..Said::default() };
        } else if let Some(sign) =
            self.signs_of_failure().pop().filter(|it| it.is_among(&EXIT_NAMES))
        {
            let failure = Some(self.described(&sign));
            return Said { state: Some(State::Blocked), failure, ..Said::default() };
        }
        let mut possible = self.possible_states();
        let has_failed = |place: &Place<'a>| self.meaning(place) == Some(State::Blocked);
        possible.sort_by_key(|place| !has_failed(place));
        let problem = if possible.is_empty() {
            // Another program's file may be meant to say no more than that it is alive.
            self.stamps[0]
                .is_among(&["updated"])
                .then(|| format!("`state` is missing; {STATE_WORDS}"))
        } else {
            Some(format!(
                "`state` is missing; if {} holds it, name that with `fields.state` {IN_THE_CONFIG}",
                listed(&possible, "or")
            ))
        };
        Said { problem, is_unclear: possible.iter().any(has_failed), ..Said::default() }
    }

    fn missing_stamp(&self) -> String {
        match self.possible_stamps().as_slice() {
            [] => "`updated` is missing; write the time of each report there, such as 2027-03-09T08:15:00Z".to_owned(),
            possible => format!(
                "`updated` is missing; if each report sets {}, name that with `fields.updated` {IN_THE_CONFIG}",
                listed(possible, "or")
            ),
        }
    }

    fn possible_stamps(&self) -> Vec<Place<'a>> {
        let anywhere = Setting { zone: Some(&Zone::UTC), written: Stamp::default() };
        self.search(|place| {
            let is_ours = ["week", HOOK_MEMORY].iter().any(|name| is_key(place.path[0], name));
            !is_ours && self.written(place).is_some_and(|text| stamp::read(text, anywhere).is_ok())
        })
    }

    fn possible_states(&self) -> Vec<Place<'a>> {
        self.search(|place| {
            let key = place.path[place.path.len() - 1].to_lowercase();
            let endings = ["state", "status", "phase", "health", "result", "outcome"];
            let is_a_word = place.given().is_some_and(|value| value.as_string_lit().is_some());
            (is_a_word && endings.iter().any(|ending| key.ends_with(ending)))
                || (place.is_among(&HEALTH_NAMES) && self.meaning(place).is_some())
        })
    }

    /// The fields that hold neither an object nor a list, and are wanted.
    fn search(&self, is_wanted: impl Fn(&Place<'a>) -> bool) -> Vec<Place<'a>> {
        let mut found = Vec::new();
        let mut level = vec![(Vec::new(), self.object)];
        for _ in 0..DEEPEST_SEARCH {
            for (path, object) in std::mem::take(&mut level) {
                for field in &object.properties {
                    let path = [&path[..], &[field.name.as_str()]].concat();
                    match &field.value {
                        Value::Object(inner) => level.push((path, inner)),
                        Value::Array(_) => {}
                        value => found
                            .extend(Some(Place { path, value: Some(value) }).filter(&is_wanted)),
                    }
                }
            }
        }
        found
    }

    fn described(&self, place: &Place<'a>) -> String {
        let written = self.written(place).unwrap_or_default();
        let is_a_flag = place.value.is_some_and(|value| value.as_boolean_lit().is_some());
        format!(
            "`{}` is {}",
            place.name(),
            if is_a_flag { written.to_owned() } else { quoted(written) }
        )
    }
}

/// What shell templates, Python and models put where they mean null.
pub(super) fn means_nothing(text: &str) -> bool {
    ["null", "none", "nil", "n/a", "-"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// What an `error` holds when there is none.
pub(super) fn is_no_reason(text: &str) -> bool {
    means_nothing(text.trim())
        || ["false", "0", "[]"].contains(&text.trim().to_lowercase().as_str())
}

fn misnamed(place: &Place<'_>, setting: &str) -> String {
    format!(
        "`{}` is missing; write it, or correct `fields.{setting}` {IN_THE_CONFIG}",
        place.name()
    )
}

fn listed(places: &[Place<'_>], conjunction: &str) -> String {
    let names = places.iter().take(MOST_NAMED).map(|place| format!("`{}`", place.name()));
    names.collect::<Vec<_>>().join(&format!(" {conjunction} "))
}
