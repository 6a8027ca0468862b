//! Pieces of the serde forms of the model's types, and the layout of their text.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

/// An object of a name and one other field.
pub(crate) fn named<S: Serializer>(
    to: S,
    name: &str,
    (key, value): (&str, &impl Serialize),
) -> Result<S::Ok, S::Error> {
    let mut map = to.serialize_map(Some(2))?;
    map.serialize_entry("name", name)?;
    map.serialize_entry(key, value)?;
    map.end()
}

pub(crate) fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("stored types have only string keys")
}

/// Reads a map in which a repeated key is an error: taking the last would drop a decision in silence.
pub(crate) fn without_repeated_keys<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
    deserializer: D,
) -> Result<IndexMap<String, V>, D::Error> {
    struct Visitor<V>(PhantomData<V>);

    impl<'de, V: Deserialize<'de>> de::Visitor<'de> for Visitor<V> {
        type Value = IndexMap<String, V>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object keyed by name")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut map = IndexMap::new();
            while let Some(key) = entries.next_key::<String>()? {
                if map.contains_key(&key) {
                    return Err(de::Error::custom(format!("`{key}` is listed twice")));
                }
                map.insert(key, entries.next_value()?);
            }
            Ok(map)
        }
    }

    deserializer.deserialize_map(Visitor(PhantomData))
}

/// Breaks compact JSON into one decision, node, link or proof step to a line, so that files are easy to edit and to compare.
pub(crate) fn lay_out(compact: &str) -> String {
    let (bytes, mut text) = (compact.as_bytes(), String::with_capacity(2 * compact.len()));
    // For each bracket that is open, whether its members have lines of their own.
    let (mut open, mut copied, mut position) = (Vec::<bool>::new(), 0, 0);
    while position < bytes.len() {
        let (is_broken, next) = (open.last().is_none_or(|&it| it), bytes.get(position + 1).copied().unwrap_or(0));
        let gap_before = match bytes[position] {
            b'"' => {
                position += 1;
                while bytes[position] != b'"' {
                    position += if bytes[position] == b'\\' { 2 } else { 1 };
                }
                None
            }
            bracket @ (b'{' | b'[') => {
                let has_rows = matches!((bracket, open.len(), next), (b'{', 0 | 1, b'"') | (b'[', 2, b'{' | b'['));
                let breaks = is_broken && (has_rows || bracket == b'[' && open.len() == 1 && next != b']');
                open.push(breaks);
                breaks.then_some(position + 1)
            }
            b'}' | b']' => open.pop().filter(|&was_broken| was_broken).map(|_| position),
            b',' | b':' => is_broken.then_some(position + 1),
            _ => None,
        };
        if let Some(end) = gap_before {
            text.push_str(&compact[std::mem::replace(&mut copied, end)..end]);
            match bytes[position] {
                b':' => text.push(' '),
                _ => text.extend(["\n"].into_iter().chain(open.iter().map(|_| "  "))),
            }
        }
        position += 1;
    }
    text + &compact[copied..] + "\n"
}
