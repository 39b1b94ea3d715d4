//! Reads the API's types through the browser's own JSON parser. serde_json's parser and error
//! messages would be an eighth of the page's weight, and the page only needs to know that it failed.

use std::fmt;

use js_sys::{Array, JSON, Object, Reflect};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use wasm_bindgen::{JsCast, JsValue};

pub fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    // Native tests have no browser to ask.
    if cfg!(target_arch = "wasm32") {
        T::deserialize(Value(JSON::parse(text).ok()?)).ok()
    } else {
        serde_json::from_str(text).ok()
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    JSON::stringify(&text.into()).ok().and_then(|json| json.as_string()).unwrap_or_default()
}

#[derive(Debug)]
struct Mismatch;

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("not the JSON that was expected")
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

struct Value(JsValue);

impl<'de> de::Deserializer<'de> for Value {
    type Error = Mismatch;

    /// Strings, booleans and whole numbers: the API has no fractions.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if let Some(text) = self.0.as_string() {
            visitor.visit_string(text)
        } else if let Some(flag) = self.0.as_bool() {
            visitor.visit_bool(flag)
        } else {
            visitor.visit_i64(self.0.as_f64().ok_or(Mismatch)? as i64)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_seq(Items { array: self.0.dyn_into().map_err(|_| Mismatch)?, next: 0 })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        if !self.0.is_object() {
            return Err(Mismatch);
        }
        let keys = Items { array: Object::keys(self.0.unchecked_ref::<Object>()), next: 0 };
        visitor.visit_map(Fields { object: self.0, keys, value: JsValue::NULL })
    }

    /// Only variants that are a bare word.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(self.0.as_string().ok_or(Mismatch)?.as_str().into_deserializer())
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(&self.0.as_string().ok_or(Mismatch)?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map
    }
}

struct Items {
    array: Array,
    next: u32,
}

impl Iterator for Items {
    type Item = JsValue;

    fn next(&mut self) -> Option<JsValue> {
        let item = self.array.get(self.next);
        self.next += 1;
        // JSON has no `undefined`, so this is the end.
        (!item.is_undefined()).then_some(item)
    }
}

impl<'de> de::SeqAccess<'de> for Items {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        self.next().map(|item| seed.deserialize(Value(item))).transpose()
    }
}

struct Fields {
    object: JsValue,
    keys: Items,
    /// Belongs to the key that was read last.
    value: JsValue,
}

impl<'de> de::MapAccess<'de> for Fields {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let Some(key) = self.keys.next() else { return Ok(None) };
        self.value = Reflect::get(&self.object, &key).map_err(|_| Mismatch)?;
        seed.deserialize(Value(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(Value(std::mem::take(&mut self.value)))
    }
}
