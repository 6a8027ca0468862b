//! A TOML file that people write, with every fault at its line. It is indexed, since there may be thousands to place.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toml::Spanned;
use toml::de::{DeTable, ValueDeserializer};

use crate::{Error, Place, stored};

const MAX_TABLES: usize = 500_000;

#[derive(Debug)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    line_starts: Vec<usize>,
    /// From which offset on the text was translated from elsewhere, or is its own again.
    origins: Vec<(usize, Option<Place>)>,
}

/// After a table's header, and before a file and a line: the table stands for what is written there.
pub(crate) const ORIGIN: &str = "]] # from ";

impl Source {
    pub fn new(path: &Path, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let line_starts = Vec::from_iter([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)));
        let origin = |line: &str| {
            let (file, line) = line.split_once(ORIGIN)?.1.trim_end().rsplit_once(':')?;
            Some(Place { file: path.with_file_name(file), line: line.parse().ok()?, column: 0 })
        };
        let lines = line_starts.iter().copied().zip(text.lines()).filter(|(_, line)| line.starts_with('['));
        let origins = lines.map(|(start, line)| (start, origin(line))).collect();
        Self { path: path.into(), text: text.into(), line_starts, origins }
    }

    pub(crate) fn file_name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub(crate) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub(crate) fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line(offset) - 1]
    }

    pub fn place(&self, offset: usize) -> Place {
        if let Some((_, Some(origin))) = self.origins[..self.origins.partition_point(|it| it.0 <= offset)].last() {
            return origin.clone();
        }
        let start = self.line_start(offset);
        Place { line: self.line(offset) as u32, ..Place::at_offset(&self.path, &self.text[start..], offset - start) }
    }

    pub fn error(&self, offset: usize, cause: impl Into<String>) -> Error {
        Error::invalid(cause).at(self.place(offset))
    }

    /// The whole file, which is a `noun` of this version or states none.
    pub fn parse<T: DeserializeOwned>(&self, noun: &str, version: u32) -> Result<T, Error> {
        self.check_version(&self.root()?, noun, version)?;
        toml::from_str(&self.text).map_err(|fault| self.reworded(&fault, 0, &[]))
    }

    pub(crate) fn root(&self) -> Result<DeTable<'_>, Error> {
        // Each of these may begin a table, which takes a kilobyte.
        if self.text.matches(['{', '.', '\n']).count() > MAX_TABLES {
            let cause = format!("the file has over {MAX_TABLES} lines, braces and dots");
            return Err(Error::invalid(cause).at(Place::file(&self.path)));
        }
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|fault| {
            let place = fault.span().map_or_else(|| Place::file(&self.path), |span| self.place(span.start));
            Error::invalid(format!("this is not TOML: {}", fault.message())).at(place)
        })
    }

    pub(crate) fn check_version(&self, root: &DeTable, noun: &str, known: u32) -> Result<(), Error> {
        let Some(value) = root.get("version") else { return Ok(()) };
        let offset = value.span().start;
        let stated = u32::deserialize(ValueDeserializer::from(value.clone()));
        let stated = stated.map_err(|fault| self.reworded(&fault, offset, &[]))?;
        stored::check_version(noun, stated, known).map_err(|error| error.at(self.place(offset)))
    }

    /// Puts serde's message in TOML's terms. `also` are keys that the table may have besides those that serde knows.
    pub(crate) fn reworded(&self, fault: &toml::de::Error, offset: usize, also: &[&str]) -> Error {
        let (message, offset) = (fault.message(), fault.span().map_or(offset, |span| span.start));
        if let Some((key, known)) =
            message.strip_prefix("unknown field `").and_then(|it| it.rsplit_once("`, expected "))
        {
            if key.starts_with("$__toml") {
                return self.error(offset, "a date means nothing here").help("put a name in quotes");
            }
            let known = Vec::from_iter(known.split('`').skip(1).step_by(2));
            let error = self.error(offset, format!("there is no key `{key}` here"));
            let slip = crate::nearest(key, also.iter().copied()).filter(|&it| it != key);
            return error.expecting(key, known.into_iter().chain(slip));
        }
        let cause = match message.strip_prefix("missing field ") {
            Some(key) => format!("the key {key} is missing"),
            None => {
                (message.replace("invalid type: map", "invalid type: table").replace("type: sequence", "type: list"))
                    .replace("expected u32", "expected a whole number from 0 to 4294967295")
                    .replace("expected f64", "expected a number")
            }
        };
        self.error(offset, cause)
    }
}

/// The JSON Schema of a kind of file that people write, as it is published.
pub fn json_schema<T: JsonSchema>() -> String {
    schema_text(SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().into())
}

pub(crate) fn schema_text(mut schema: Value) -> String {
    drop_nulls(&mut schema);
    format!("{schema:#}\n")
}

/// TOML has no null: an optional key is left out.
fn drop_nulls(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            items.retain(|item| *item != "null" && *item != json!({ "type": "null" }));
            items.iter_mut().for_each(drop_nulls);
        }
        Value::Object(keys) => {
            keys.retain(|_, value| !value.is_null());
            keys.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
