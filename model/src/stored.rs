//! What stored formats share: a name and a version at the head, and a schema.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::{self, DeserializeOwned};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Error, Place};

/// That of every format, until one of them has to change.
pub const VERSION: u32 = 1;

/// A value after the name and the version of its format.
#[derive(Serialize, Deserialize)]
pub struct Headed<Body> {
    pub format: String,
    pub version: u32,
    #[serde(flatten)]
    pub body: Body,
}

impl<Body> Headed<Body> {
    pub fn new(format: &str, body: Body) -> Self {
        Self { format: format.into(), version: VERSION, body }
    }
}

/// JSON that people do not edit.
pub trait Stored: Serialize + DeserializeOwned {
    const FORMAT: &str;

    fn to_json(&self) -> String {
        serde_json::to_string(&Headed::new(Self::FORMAT, self)).expect("stored types have only string keys") + "\n"
    }

    /// Errors are blamed on `path`.
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let damaged = |fault| Error::invalid(format!("this is no `{}` that can be read: {fault}", Self::FORMAT));
        let read = || {
            let Headed::<Value> { format, version, body } = serde_json::from_slice(bytes).map_err(damaged)?;
            if format != Self::FORMAT {
                return Err(Error::invalid(format!("this is a `{format}`, and no `{}`", Self::FORMAT)));
            }
            check_version("file", version, VERSION)?;
            serde_json::from_value(body).map_err(damaged)
        };
        read().map_err(|error| error.at(Place::file(path)))
    }
}

/// This comes before all other checks, since a newer version may have what this one would refuse.
pub fn check_version(noun: &str, stated: u32, known: u32) -> Result<(), Error> {
    if stated == known {
        return Ok(());
    }
    let error = Error::invalid(format!("the {noun} has version {stated}, and this Loom reads version {known}"));
    Err(if stated > known { error.help("a newer Loom may read it") } else { error })
}

/// The first line of MLIR that Loom stores. It is a comment, so that it can be read when the rest cannot.
pub fn mlir_heading(format: &str) -> String {
    format!("// {format} version {VERSION}\n")
}

/// MLIR with no heading is of version 1.
pub fn check_mlir_heading(path: &Path, text: &str) -> Result<(), Error> {
    let first = text.split(['\n', '\r']).next().unwrap_or_default();
    let stated = match Vec::from_iter(first.split_whitespace().take(5))[..] {
        ["//", format, "version", number] if format.starts_with("loom.") => number.parse().ok(),
        _ => None,
    };
    check_version("file", stated.unwrap_or(1), VERSION).map_err(|error| error.at(Place::at_offset(path, text, 0)))
}

/// The JSON Schema of a [`Headed`] body, as it is published.
pub fn json_schema<Body: JsonSchema>(format: &str) -> String {
    let mut schema = Value::from(SchemaSettings::draft07().into_generator().into_root_schema_for::<Body>());
    schema["title"] = format.into();
    schema["properties"]["format"] = json!({ "const": format });
    schema["properties"]["version"] = json!({ "const": VERSION });
    let own = schema["required"].as_array().cloned().unwrap_or_default();
    schema["required"] = ["format".into(), "version".into()].into_iter().chain(own).collect::<Vec<Value>>().into();
    format!("{schema:#}\n")
}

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
