//! The stored form of mappings and certificates: JSON that opens with a format name and a version.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use indexmap::IndexMap;
use serde::de::{self, DeserializeOwned};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{Certificate, Dataflow, Error, Fabric, Mapping, Place, files};

const VERSION: u32 = 1;

/// The content of a file that Loom stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "there is one for each file that is read")]
pub enum Artifact {
    Mapping(Mapping),
    Certificate(Certificate),
}

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "loom.mapping")]
    Mapping,
    #[serde(rename = "loom.certificate")]
    Certificate,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a Loom mapping or certificate")]
struct Header {
    format: Format,
    version: u32,
}

#[derive(Serialize)]
struct Document<'a, T> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    body: &'a T,
}

impl Artifact {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read_text(path)?)
    }

    /// Parses `text`, the content of `path`. The graph and fabric are checked; decisions and proofs are not.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let Header { format, version } = from_json(path, text)
            .map_err(|error| error.help("Loom expected a mapping or a certificate, as `loom map` writes them"))?;
        if version != VERSION {
            let cause = format!("the file has format version {version}, and this Loom reads version {VERSION}");
            return Err(Error::invalid(cause).at(Place::file(path)).help("a newer Loom may read it"));
        }
        let artifact = match format {
            Format::Mapping => Self::Mapping(refuse_misspelled_keys(path, text).and_then(|()| from_json(path, text))?),
            Format::Certificate => Self::Certificate(from_json(path, text)?),
        };
        let (graph, fabric) = artifact.subject();
        let checked = graph.check(|_| None).and_then(|()| fabric.check(|_| None));
        checked.and_then(|()| graph.check_suits(fabric)).map_err(|error| error.at(Place::file(path)))?;
        Ok(artifact)
    }

    /// The graph and the fabric that the artifact is about.
    pub fn subject(&self) -> (&Dataflow, &Fabric) {
        match self {
            Self::Mapping(Mapping { graph, fabric, .. }) | Self::Certificate(Certificate { graph, fabric, .. }) => {
                (graph, fabric)
            }
        }
    }
}

impl Mapping {
    pub fn to_json(&self) -> String {
        to_json(Format::Mapping, self)
    }
}

impl Certificate {
    pub fn to_json(&self) -> String {
        to_json(Format::Certificate, self)
    }
}

/// Each decision may be left out, so a slip in its key would drop it in silence. Keys of a user's own are let be.
fn refuse_misspelled_keys(path: &Path, text: &str) -> Result<(), Error> {
    const DECISIONS: [&str; 13] = [
        "ids",
        "switches",
        "placement",
        "schedule",
        "fused",
        "contexts",
        "ports",
        "routes",
        "tags",
        "ages",
        "buffered",
        "arrays",
        "disabled",
    ];
    let keys: IndexMap<String, de::IgnoredAny> = from_json(path, text)?;
    keys.keys().try_for_each(|key| match crate::nearest(key, DECISIONS).filter(|known| known != key) {
        Some(_) => {
            let place = Place::at_offset(path, text, text.find(&Value::from(key.as_str()).to_string()).unwrap_or(0));
            Err(Error::invalid(format!("a mapping has no key `{key}`")).at(place).expecting(key, DECISIONS))
        }
        None => Ok(()),
    })
}

fn from_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let cause = if error.is_eof() { "the file ends too soon" } else { cause };
        Error::invalid(cause).at(Place { file: path.into(), line: error.line() as u32, column: error.column() as u32 })
    })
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

fn to_json(format: Format, body: &impl Serialize) -> String {
    let document = Document { header: Header { format, version: VERSION }, body };
    lay_out(&serde_json::to_string(&document).expect("stored types have only string keys"))
}

/// Breaks compact JSON into one decision, node, link or proof step to a line, so that files are easy to edit and to compare.
fn lay_out(compact: &str) -> String {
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
