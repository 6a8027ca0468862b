//! The stored form of mappings and certificates: JSON that opens with a format name and a version.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::{self, DeserializeOwned};
use serde_json::Value;

use crate::json::lay_out;
use crate::stored::{Headed, Header, VERSION, check_version};
use crate::{Certificate, Dataflow, Error, Fabric, Mapping, Place, files};

/// The content of a file that Loom stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "there is one for each file that is read")]
pub enum Artifact {
    Mapping(Mapping),
    Certificate(Certificate),
}

impl Artifact {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read_text(path)?)
    }

    /// Parses `text`, the content of `path`. The graph and fabric are checked; decisions and proofs are not.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        const EXPECTED: &str = "Loom expected a mapping or a certificate, as `loom map` writes them";
        let Header { format, version } = from_json(path, text).map_err(|error| error.help(EXPECTED))?;
        check_version("file", version, VERSION).map_err(|error| error.at(Place::file(path)))?;
        let artifact = match format.as_str() {
            Mapping::FORMAT => Self::Mapping(refuse_misspelled_keys(path, text).and_then(|()| from_json(path, text))?),
            Certificate::FORMAT => Self::Certificate(from_json(path, text)?),
            other => return Err(Error::invalid(format!("this is a `{other}`")).at(Place::file(path)).help(EXPECTED)),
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
    #[doc(hidden)]
    pub const FORMAT: &str = "loom.mapping";

    pub fn to_json(&self) -> String {
        to_json(Self::FORMAT, self)
    }
}

impl Certificate {
    #[doc(hidden)]
    pub const FORMAT: &str = "loom.certificate";

    pub fn to_json(&self) -> String {
        to_json(Self::FORMAT, self)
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
