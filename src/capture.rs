//! A run of an executable, kept as a workload: its kernels, and their launches with the memory that those touch.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use loom_dse::CAPTURE_MANIFEST;
use loom_frontend::Lowered;
use loom_model::stored::{Stored, json_schema};
use loom_model::{Error, Identity, Place, files};
use loom_simulation::{Engine, Fault, Process, Recording};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::driver::Payload;
use crate::runner::DFG_SLOTS;
use crate::{Failure, Outcome, Stop};

const EXTENSION: &str = "launches";

#[derive(Serialize, Deserialize, JsonSchema)]
struct Manifest {
    kernels: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Entry {
    name: String,
    launches: usize,
    /// The hash of its launches, which names their file.
    recording: Identity,
    mlir: String,
}

impl Stored for Manifest {
    const FORMAT: &str = "loom.capture";
}

pub(crate) struct Capture {
    pub(crate) kernels: Vec<Lowered>,
    recordings: Vec<Identity>,
    folder: PathBuf,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Captured {
    /// Each that was launched, and how often.
    pub kernels: Vec<(String, usize)>,
    pub status: ExitStatus,
}

pub(crate) fn schema() -> String {
    json_schema::<Manifest>(Manifest::FORMAT)
}

pub(crate) fn is_capture(path: &Path) -> bool {
    path.is_dir() || path.file_name().is_some_and(|name| name == CAPTURE_MANIFEST)
}

fn file_of(folder: &Path, recording: Identity) -> PathBuf {
    folder.join(recording.digits()).with_extension(EXTENSION)
}

/// Runs an executable of `loom-cc` on Loom's own standard streams, checks each launch, and writes the workload into `folder`.
pub fn capture(program: &Path, arguments: &[OsString], folder: &Path, stop: &Stop) -> Result<Captured, Failure> {
    let on_path =
        || std::env::split_paths(&std::env::var_os("PATH")?).map(|it| it.join(program)).find(|it| it.is_file());
    let path = if program.is_file() { std::path::absolute(program).ok() } else { on_path() }.unwrap_or(program.into());
    let refuse = |cause: &str| Error::invalid(cause).at(Place::file(program));
    let payload = Payload::of(&path)?
        .ok_or_else(|| refuse("this is no executable with kernels").help("build it with loom-cc"))?;
    let manifest = folder.join(CAPTURE_MANIFEST);
    let earlier = manifest.exists().then(|| Manifest::parse(&manifest, &files::read_bytes(&manifest)?)).transpose()?;
    files::make_folder(folder)?;

    let kernels = payload.lowered(&path)?;
    let mut engines = Vec::from_iter(kernels.iter().map(|it| Engine::dfg(&it.graph, DFG_SLOTS, |_| 1)));
    let process =
        Process::spawn(&path, program, arguments).map_err(|cause| refuse(&format!("cannot be started: {cause}")))?;
    let (ending, recordings) = process.record(&mut engines, &|| stop.is_due());
    let status = ending.status.map_err(|fault| match fault {
        Fault::Stopped => Failure::of_stopped_program(),
        Fault::Disconnected | Fault::TooMuchToRecord(_) => Failure::new(Outcome::Unsupported, fault.to_string()),
        _ => Failure::new(Outcome::Failed, fault.to_string()),
    })?;

    let (mut entries, mut contents) = (Vec::new(), Vec::new());
    for (kernel, recording) in kernels.into_iter().zip(recordings).filter(|it| it.1.launches() > 0) {
        let bytes = postcard::to_stdvec(&recording).expect("a recording has only lists of known lengths");
        let (launches, recording) = (recording.launches(), Identity::of_bytes(&bytes));
        contents.push((file_of("".as_ref(), recording), bytes));
        entries.push(Entry { name: kernel.graph.name, launches, recording, mlir: kernel.located });
    }
    if entries.is_empty() {
        return Err(refuse(&format!("it launched no kernel, and ended with {status}")).into());
    }
    let new = Manifest { kernels: entries };
    contents.push((CAPTURE_MANIFEST.into(), new.to_json().into()));
    files::write_within(folder, contents.iter().map(|(name, bytes)| (name.clone(), &bytes[..])))?;
    let stale = earlier
        .into_iter()
        .flat_map(|it| it.kernels)
        .filter(|old| new.kernels.iter().all(|it| it.recording != old.recording));
    stale.for_each(|old| _ = fs::remove_file(file_of(folder, old.recording)));
    Ok(Captured { kernels: new.kernels.into_iter().map(|it| (it.name, it.launches)).collect(), status })
}

impl Capture {
    pub(crate) fn read(path: &Path, only: Option<&str>) -> Result<Self, Error> {
        let path = &if path.is_dir() { path.join(CAPTURE_MANIFEST) } else { path.into() };
        let Manifest { kernels: all } = Manifest::parse(path, files::read_text(path)?.as_bytes())?;
        let chosen = Vec::from_iter(all.iter().filter(|it| only.is_none_or(|name| name == it.name)));
        if let Some(name) = only.filter(|_| chosen.is_empty()) {
            let error = Error::invalid(format!("there is no kernel `{name}`")).at(Place::file(path));
            return Err(error.expecting(name, all.iter().map(|it| it.name.as_str())));
        }
        Ok(Self {
            kernels: chosen.iter().map(|it| Lowered::parse(path, &it.mlir)).collect::<Result<_, _>>()?,
            recordings: chosen.iter().map(|it| it.recording).collect(),
            folder: path.with_file_name(""),
        })
    }

    pub(crate) fn recordings(&self) -> Result<Vec<Recording>, Error> {
        let read = |&identity: &Identity| {
            let path = file_of(&self.folder, identity);
            let bytes = files::read_bytes(&path)?;
            let recording = postcard::from_bytes(&bytes)
                .ok()
                .filter(|it: &Recording| Identity::of_bytes(&bytes) == identity && it.is_sound());
            recording.ok_or_else(|| {
                Error::invalid("the file is damaged").at(Place::file(&path)).help("capture the run again")
            })
        };
        self.recordings.iter().map(read).collect()
    }
}
