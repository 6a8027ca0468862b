//! The stored form of mappings and certificates: JSON that opens with a format name and a version.

use std::path::Path;

use indexmap::IndexMap;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::stored::{Headed, VERSION, check_version};
use crate::{Certificate, Dataflow, Error, Fabric, Mapping, Place, files};

/// The content of a file that Loom stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "there is one for each file that is read")]
pub enum Artifact {
    Mapping(Mapping),
    Certificate(Certificate),
}

#[derive(Deserialize)]
enum Format {
    #[serde(rename = "loom.mapping")]
    Mapping,
    #[serde(rename = "loom.certificate")]
    Certificate,
}

#[derive(Deserialize)]
#[serde(expecting = "a Loom mapping or certificate")]
struct Header {
    format: Format,
    version: u32,
}

impl Artifact {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read_text(path)?)
    }

    /// Parses `text`, the content of `path`. The graph and fabric are checked; decisions and proofs are not.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let Header { format, version } = from_json(path, text)
            .map_err(|error| error.help("Loom expected a mapping or a certificate, as `loom map` writes them"))?;
        check_version("file", version, VERSION).map_err(|error| error.at(Place::file(path)))?;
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
        to_json("loom.mapping", self)
    }
}

impl Certificate {
    pub fn to_json(&self) -> String {
        to_json("loom.certificate", self)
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

fn to_json(format: &str, body: &impl Serialize) -> String {
    lay_out(&serde_json::to_string(&Headed::new(format, body)).expect("stored types have only string keys"))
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
