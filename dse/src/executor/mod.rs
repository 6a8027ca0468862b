//! Getting units done: from the journal if they are there, and otherwise by workers, again if those are lost.

mod local;
mod slurm;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexMap;
use loom_model::{Error, Identity, Place};
use loom_solvers::Stop;

use self::local::{InProcess, Subprocess};
use self::slurm::Cluster;
pub use self::slurm::Slurm;
use crate::folder::{Entry, Folder};
use crate::work::{Finding, Message, Unit, Worker, key_of};
use crate::{Halt, Mapper};

/// Where the work is done. It changes no result.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Executor {
    /// On the current rayon pool. A panic is a row, and any other crash is the process's.
    #[default]
    InProcess,
    /// By rayon, in a process of this `loom` binary that is started anew if it dies.
    Subprocess {
        loom: PathBuf,
        threads: usize,
    },
    Slurm(Slurm),
}

type Listener<'a> = &'a mut (dyn FnMut(Message) -> Result<(), Halt> + Send);

trait Workers {
    /// Has the units tried once: each in a process by itself if they are `suspect`. Says how any worker was lost.
    fn attempt(&mut self, units: &[Unit], suspect: bool, listener: Listener) -> Result<Option<String>, Halt>;

    /// Tells of what the workers of an earlier sweep in the folder have left.
    fn salvage(&mut self, _listener: Listener) -> Result<(), Halt> {
        Ok(())
    }
}

/// So many in a row may find nothing. A unit that takes its worker with it is told from its fellows by the last.
const ATTEMPTS: usize = 3;

pub(crate) struct Dispatcher<'a> {
    pub(crate) folder: Folder,
    workers: Box<dyn Workers + 'a>,
    stop: &'a Stop,
    /// The findings that the journal does not keep.
    faults: HashMap<Identity, Finding>,
    /// The units that have been asked for, and how many of those were not in the journal.
    pub(crate) asked: HashSet<Identity>,
    pub(crate) done: usize,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(
        mut folder: Folder,
        how: &'a Executor,
        mapper: &'a dyn Mapper,
        stop: &'a Stop,
    ) -> Result<Self, Halt> {
        let mut workers: Box<dyn Workers> = match how {
            Executor::InProcess => Box::new(InProcess { worker: Worker::new(&folder.path, mapper), stop }),
            Executor::Subprocess { loom, threads } => Box::new(Subprocess::new(loom, *threads, &folder.path, stop)),
            Executor::Slurm(slurm) => Box::new(Cluster::new(slurm, &folder.path, stop)?),
        };
        workers.salvage(&mut |message| match message {
            Message::Found(entry) if !entry.finding.is_lasting() => Ok(()),
            Message::Found(entry) if entry.finding.files().into_iter().all(|it| folder.cache.get_bytes(it).is_ok()) => {
                Ok(folder.journal.add(entry)?)
            }
            _ => Ok(()),
        })?;
        Ok(Self { folder, workers, stop, faults: HashMap::new(), asked: HashSet::new(), done: 0 })
    }

    /// Whether this run or an earlier one has insisted on the unit.
    pub(crate) fn is_wanted(&self, unit: &Unit) -> bool {
        self.folder.journal.get(key_of(&("wanted", unit))).is_some()
    }

    pub(crate) fn insist_on(&mut self, unit: &Unit) -> Result<(), Error> {
        let entry = Entry { key: key_of(&("wanted", unit)), finding: Finding::Wanted };
        if self.is_wanted(unit) { Ok(()) } else { self.folder.journal.add(entry) }
    }

    /// A finding for each unit. `on_progress` hears what share of them is done.
    pub(crate) fn find(&mut self, units: Vec<Unit>, on_progress: &(dyn Fn(f64) + Sync)) -> Result<Vec<Finding>, Halt> {
        let keys = Vec::from_iter(units.iter().map(key_of));
        let mut open =
            IndexMap::<_, _>::from_iter(keys.iter().copied().zip(units).filter(|it| self.finding(it.0).is_none()));
        self.asked.extend(&keys);
        self.done += open.len();
        let (mut attempt, mut has_started, mut loss) = (1, false, String::new());
        while attempt <= ATTEMPTS {
            if self.stop.is_due() {
                return Err(Halt::Stopped);
            } else if open.is_empty() {
                break;
            } else if attempt == ATTEMPTS && !has_started {
                return Err(Error::invalid(format!("no worker could be started: {loss}")).into());
            }
            let units = Vec::from_iter(open.values().cloned());
            let mut listener = |message| {
                match message {
                    Message::Started => has_started = true,
                    Message::Found(entry) if open.swap_remove(&entry.key).is_some() => {
                        keep(&mut self.folder, &mut self.faults, entry)?
                    }
                    Message::Trouble(cause, file) => {
                        return Err(Error::invalid(cause).at(file.as_deref().map(Place::file)).into());
                    }
                    Message::Found(_) | Message::Finished => {}
                }
                on_progress(1.0 - open.len() as f64 / keys.len() as f64);
                Ok(())
            };
            loss = self.workers.attempt(&units, attempt == ATTEMPTS, &mut listener)?.unwrap_or(loss);
            self.folder.journal.sync()?;
            // A batch that outlasts the time limit of its jobs gets there in steps.
            attempt = if open.len() < units.len() { 1 } else { attempt + 1 };
        }
        let lost = || Finding::Crashed(format!("its worker was lost {ATTEMPTS} times: {loss}"));
        self.faults.extend(open.into_keys().map(|key| (key, lost())));
        Ok(keys.into_iter().map(|key| self.finding(key).cloned().unwrap_or_else(lost)).collect())
    }

    pub(crate) fn keep(&mut self, entry: Entry) -> Result<(), Error> {
        keep(&mut self.folder, &mut self.faults, entry)
    }

    pub(crate) fn finding(&self, key: Identity) -> Option<&Finding> {
        self.folder.journal.get(key).or_else(|| self.faults.get(&key))
    }
}

fn keep(folder: &mut Folder, faults: &mut HashMap<Identity, Finding>, entry: Entry) -> Result<(), Error> {
    if entry.finding.is_lasting() {
        return folder.journal.add(entry);
    }
    faults.insert(entry.key, entry.finding);
    Ok(())
}
