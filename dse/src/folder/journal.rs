//! What has been found out, a JSON line to each unit of work. Only the sweep that holds its lock writes it.
//!
//! A line is written after the files that it names, and one that is cut short or damaged is passed over. So whenever the
//! writer stops, the journal says nothing untrue, and what it lacks is done again.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use loom_model::files::unwritable;
use loom_model::stored::{Header, VERSION, check_version};
use loom_model::{Error, Identity, Place};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};

use super::{Cache, json};
use crate::work::{Finding, seed_of};

const FORMAT: &str = "loom.journal";

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    findings: HashMap<Identity, Finding>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Entry {
    /// The hash of all that the finding depends on.
    pub(crate) key: Identity,
    pub(crate) finding: Finding,
}

/// An entry with a sum of it, since damage may leave a line that still parses.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    #[serde(flatten)]
    entry: Entry,
    sum: u32,
}

impl Entry {
    fn sum(&self) -> u32 {
        seed_of(self) as u32
    }
}

impl Journal {
    /// That of any one line.
    pub(crate) fn schema() -> String {
        let mut generator = SchemaSettings::draft07().into_generator();
        let lines = [Header::json_schema(FORMAT), generator.subschema_for::<Line>().into()];
        let (dialect, definitions) = (generator.settings().meta_schema.clone(), generator.take_definitions(true));
        let schema =
            serde_json::json!({ "$schema": dialect, "title": FORMAT, "anyOf": lines, "definitions": definitions });
        format!("{schema:#}\n")
    }

    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let refuse = |cause: String| Error::invalid(cause).at(Place::file(path));
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(unwritable(path))?;
        file.try_lock().map_err(|fault| match fault {
            TryLockError::WouldBlock => Error::invalid("another sweep is running in this folder")
                .at(path.parent().map(Place::file))
                .help("wait for it to end, or name another folder"),
            TryLockError::Error(cause) => refuse(format!("cannot be locked: {cause}")),
        })?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|cause| refuse(format!("cannot be read: {cause}")))?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut lines = bytes[..whole].split(|&byte| byte == b'\n');
        let header = Header::new(FORMAT);
        match serde_json::from_slice(lines.next().unwrap_or_default()) {
            _ if json(&header).starts_with(&bytes) => {}
            Ok(Header { format, version }) if format == FORMAT => {
                check_version("journal", version, VERSION).map_err(|error| error.at(Place::file(path)))?
            }
            _ => return Err(refuse("this is not the journal of a sweep".into()).help("name a new folder")),
        }
        let sound =
            lines.filter_map(|line| serde_json::from_slice::<Line>(line).ok()).filter(|it| it.sum == it.entry.sum());
        let findings = sound.map(|it| (it.entry.key, it.entry.finding)).collect();
        file.set_len(whole as u64).map_err(unwritable(path))?;
        let mut journal = Self { path: path.into(), file, findings };
        if whole == 0 {
            journal.append(&header)?;
        }
        Ok(journal)
    }

    /// Forgets each finding whose files are missing or damaged.
    pub(super) fn keep_what_is_whole(&mut self, cache: &Cache) {
        let mut is_whole = HashMap::new();
        let mut check = |file| *is_whole.entry(file).or_insert_with(|| cache.get_bytes(file).is_ok());
        self.findings.retain(|_, finding| finding.files().into_iter().all(&mut check));
    }

    pub(crate) fn get(&self, key: Identity) -> Option<&Finding> {
        self.findings.get(&key)
    }

    pub(crate) fn add(&mut self, entry: Entry) -> Result<(), Error> {
        let line = Line { sum: entry.sum(), entry };
        self.append(&line)?;
        self.findings.insert(line.entry.key, line.entry.finding);
        Ok(())
    }

    /// Makes what it has outlast a power cut.
    pub(crate) fn sync(&self) -> Result<(), Error> {
        self.file.sync_data().map_err(unwritable(&self.path))
    }

    fn append(&mut self, value: &impl Serialize) -> Result<(), Error> {
        self.file.write_all(&[json(value), b"\n".into()].concat()).map_err(unwritable(&self.path))
    }
}
