//! The ids of the tasks that one task waits for.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A run may list millions, and a `String` for each would take ten times the room of their text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs(Arc<Joined>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Joined {
    text: String,
    lengths: Vec<u32>,
}

impl Needs {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.lengths.iter().scan(self.0.text.as_str(), |rest, length| {
            let id;
            (id, *rest) = rest.split_at(*length as usize);
            Some(id)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.lengths.is_empty()
    }

    pub(super) fn push(&mut self, id: &str) {
        let joined = Arc::make_mut(&mut self.0);
        joined.text += id;
        joined.lengths.push(id.len() as u32);
    }
}

impl<T: AsRef<str>> FromIterator<T> for Needs {
    fn from_iter<I: IntoIterator<Item = T>>(ids: I) -> Self {
        let mut needs = Self::default();
        ids.into_iter().for_each(|id| needs.push(id.as_ref()));
        needs
    }
}

impl Serialize for Needs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Needs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Needs {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of ids")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut ids: A) -> Result<Self, A::Error> {
        while let Some(id) = ids.next_element::<String>()? {
            self.push(&id);
        }
        Ok(self)
    }
}

impl JsonSchema for Needs {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Needs".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<String>::json_schema(generator)
    }
}
