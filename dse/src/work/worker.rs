//! Doing units, in this process: for the sweep itself, for one that started it, or as a task of a job array.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use loom_mapping::Shortfall;
use loom_model::{Dataflow, Error, Fabric, Identity, Place, files};
use loom_simulation::Recording;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bound::FreeRun;
use super::trial::Bench;
use super::{Finding, Step, Unit, key_of};
use crate::Mapper;
use crate::folder::{Cache, Entry, json};

/// A line of a worker's standard output.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    Started,
    Found(Entry),
    /// The folder cannot be used, which is no fault of a point's: the cause, and the file.
    Trouble(String, Option<PathBuf>),
    Finished,
}

pub(crate) struct Worker<'a> {
    pub(super) cache: Cache,
    pub(super) mapper: &'a dyn Mapper,
    pub(super) free_runs: Memo<Identity, Result<Arc<FreeRun>, String>>,
    graphs: Memo<Identity, Result<Arc<Dataflow>, Error>>,
    recordings: Memo<Identity, Result<Arc<Recording>, Error>>,
}

/// Each value is made once, by whichever thread asks first.
pub(super) struct Memo<Key, Value>(Mutex<HashMap<Key, Arc<OnceLock<Value>>>>);

impl<Key: Eq + Hash, Value: Clone> Memo<Key, Value> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// `make` must not use rayon, whose threads take up other work while they wait.
    pub(super) fn get(&self, key: Key, make: impl FnOnce() -> Value) -> Value {
        let cell = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        cell.get_or_init(make).clone()
    }
}

impl<'a> Worker<'a> {
    pub(crate) fn new(folder: &Path, mapper: &'a dyn Mapper) -> Self {
        Self { cache: Cache::new(folder), mapper, free_runs: Memo::new(), graphs: Memo::new(), recordings: Memo::new() }
    }

    /// Tells of each unit as it ends. Units that follow each other with one design share its fabric.
    pub(crate) fn work(
        &self,
        units: &[Unit],
        is_unwanted: &(dyn Fn() -> bool + Sync),
        tell: &(dyn Fn(Message) + Sync),
    ) {
        tell(Message::Started);
        units.par_chunk_by(|a, b| a.design == b.design).filter(|_| !is_unwanted()).for_each(|units| {
            let fabric = OnceLock::new();
            units.par_iter().with_max_len(1).for_each(|unit| {
                let find = || {
                    self.find(
                        unit,
                        fabric.get_or_init(|| unit.design.build(&self.cache)).as_ref().map_err(Error::clone)?,
                    )
                };
                tell(match catch_unwind(AssertUnwindSafe(find)).unwrap_or_else(|panic| Ok(crashed(&*panic))) {
                    Ok(finding) => Message::Found(Entry { key: key_of(unit), finding }),
                    Err(error) => Message::Trouble(error.cause, error.place.map(|place| place.file)),
                });
            });
        });
        tell(Message::Finished);
    }

    fn find(&self, unit: &Unit, fabric: &Fabric) -> Result<Finding, Error> {
        let recording = unit.recording.map(|it| self.recording(it)).transpose()?;
        let bench =
            Bench { worker: self, unit, fabric, graph: &*self.graph(unit.graph)?, recording: recording.as_deref() };
        match &unit.step {
            Step::Bound => Ok(bench.bound()),
            Step::Onward { starts, bound, how } => bench.onward(starts, *bound, *how),
            Step::Search(how) => bench.search(*how),
            Step::Faults { mapping, faults, how } => bench.faults(*mapping, *faults, *how),
        }
    }

    pub(super) fn graph(&self, identity: Identity) -> Result<Arc<Dataflow>, Error> {
        self.graphs.get(identity, || self.cache.get(identity))
    }

    fn recording(&self, identity: Identity) -> Result<Arc<Recording>, Error> {
        let read = || postcard::from_bytes(&self.cache.get_bytes(identity)?).map_err(|_| self.cache.damaged(identity));
        self.recordings.get(identity, read)
    }
}

fn crashed(panic: &(dyn std::any::Any + Send)) -> Finding {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Finding::Crashed(format!("Loom panicked: {}", cause.unwrap_or("for no stated reason")))
}

impl From<Shortfall> for Finding {
    fn from(why: Shortfall) -> Self {
        match why {
            Shortfall::Rejected(_) => Self::Failed(why.to_string()),
            Shortfall::SolverFailed(_) | Shortfall::Stopped => Self::Crashed(why.to_string()),
            _ => Self::Incomplete(why.to_string()),
        }
    }
}

/// Does the units in the file `batch` for the sweep in `folder`, and tells of them on standard output. With no file, each
/// line of standard input is a batch, and it returns as soon as that ends, since the sweep has then gone.
pub fn serve(folder: &Path, batch: Option<&Path>, mapper: &'static dyn Mapper) -> Result<(), Error> {
    let worker = Worker::new(folder, mapper);
    let parse = |text: &str| {
        let fault =
            |cause| Error::invalid(format!("these are not units of a sweep: {cause}")).at(batch.map(Place::file));
        serde_json::from_str::<Vec<Unit>>(text).map_err(fault)
    };
    let tell = |message: Message| {
        // What is not heard is done again. The line break first keeps clear of anything that a solver printed.
        io::stdout().write_all(&[b"\n", &json(&message)[..], b"\n"].concat()).ok();
    };
    if let Some(path) = batch {
        return parse(&files::read_text(path)?).map(|units| worker.work(&units, &|| false, &tell));
    }
    let (sender, batches) = mpsc::channel::<Vec<Unit>>();
    std::thread::spawn(move || batches.iter().for_each(|units| worker.work(&units, &|| false, &tell)));
    io::stdin().lines().map_while(Result::ok).try_for_each(|line| parse(&line).map(|units| _ = sender.send(units)))
}
