//! What stored formats share: a name and a version at the head, and a schema.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{Error, Place};

/// That of every format, until one of them has to change.
pub const VERSION: u32 = 1;

/// What a file begins with.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a file that Loom stored")]
pub struct Header {
    pub format: String,
    pub version: u32,
}

impl Header {
    pub fn new(format: &str) -> Self {
        Self { format: format.into(), version: VERSION }
    }

    pub fn json_schema(format: &str) -> Value {
        let properties = json!({ "format": { "const": format }, "version": { "const": VERSION } });
        json!({ "type": "object", "properties": properties, "required": ["format", "version"] })
    }
}

/// A value's fields, after a header.
#[derive(Serialize)]
pub struct Headed<Body> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    body: Body,
}

impl<Body> Headed<Body> {
    pub fn new(format: &str, body: Body) -> Self {
        Self { header: Header::new(format), body }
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
            let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(bytes).map_err(damaged)?;
            let header = ["format", "version"].into_iter().filter_map(|key| fields.remove_entry(key));
            let Header { format, version } = Header::deserialize(MapDeserializer::new(header)).map_err(damaged)?;
            if format != Self::FORMAT {
                return Err(Error::invalid(format!("this is a `{format}`, and no `{}`", Self::FORMAT)));
            }
            check_version("file", version, VERSION)?;
            Self::deserialize(MapDeserializer::new(fields.into_iter())).map_err(damaged)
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

/// Other comments may come before it. MLIR with no heading is of version 1.
pub fn check_mlir_heading(path: &Path, text: &str) -> Result<(), Error> {
    let stated = |line: &str| match Vec::from_iter(line.split_whitespace().take(5))[..] {
        ["//", format, "version", number, ..] if format.starts_with("loom.") => number.parse().ok(),
        _ => None,
    };
    let lines = text.split(['\n', '\r']).map(str::trim_start);
    let stated = lines.take_while(|line| line.is_empty() || line.starts_with("//")).find_map(stated);
    check_version("file", stated.unwrap_or(1), VERSION).map_err(|error| error.at(Place::at_offset(path, text, 0)))
}

/// The JSON Schema of a [`Headed`] body, as it is published.
pub fn json_schema<Body: JsonSchema>(format: &str) -> String {
    let mut schema = Value::from(SchemaSettings::draft07().into_generator().into_root_schema_for::<Body>());
    schema["title"] = format.into();
    schema["properties"]["format"] = json!({ "const": format });
    schema["properties"]["version"] = json!({ "const": VERSION });
    let own = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    schema["required"] =
        indexmap::IndexSet::<_>::from_iter(["format", "version"].into_iter().chain(own)).into_iter().collect();
    format!("{schema:#}\n")
}
