//! What exploration is handed, and how it ends early.

use std::path::PathBuf;

use loom_mapping::{Progress, Settings, Shortfall};
use loom_model::{Certificate, ConstraintSet, Dataflow, Elastic, Error, Fabric, Mapping};
use loom_simulation::Recording;

use crate::{Choice, Workload};

#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub compiler: &'a dyn Compiler,
    pub mapper: &'a dyn Mapper,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
    pub on_warning: &'a (dyn Fn(&Error) + Sync),
}

pub trait Compiler: Sync {
    /// Choices change neither which kernels there are nor their parameters, so one recording serves them all.
    fn compile(&self, workload: &Workload, choices: &[Choice]) -> Result<Compiled<'_>, Error>;

    /// Shares a program out on a system, and runs it there.
    fn run_on_system(
        &self,
        workload: &Workload,
        _choices: &[Choice],
        _system: &Fabric,
    ) -> Result<Result<OnSystem, Miss>, Halt> {
        Err(Error::unsupported("this workload cannot run on a system").at(workload.place.clone()).into())
    }
}

pub struct OnSystem {
    pub mapping: Mapping,
    /// Those of all launches, by the system's model.
    pub cycles: u64,
    /// What holds them back.
    pub explanation: String,
}

#[derive(Default)]
pub struct Compiled<'a> {
    pub graphs: Vec<Dataflow>,
    /// The files that were read, besides the workload's own.
    pub headers: Vec<PathBuf>,
    /// The definitions and the libraries that it was built with, wherever they were given.
    pub flags: [Vec<String>; 2],
    /// None if there is no program around the graphs.
    pub record: Option<Record<'a>>,
}

/// Runs the program, and gives the launches of each graph.
pub type Record<'a> = Box<dyn FnOnce() -> Result<Vec<Recording>, Halt> + Send + 'a>;

pub trait Mapper: Sync {
    /// A verified mapping, perhaps of an expansion of the graph.
    fn map(&self, graph: &Dataflow, on: &Fabric, under: &ConstraintSet, settings: &Settings) -> Result<Mapping, Miss>;

    /// The decisions under the names of their counterparts in another fabric. They may be partial or illegal.
    fn carry(&self, old: &Mapping, onto: &Elastic) -> Mapping;
}

/// Why there is no mapping.
#[derive(Debug)]
pub enum Miss {
    Infeasible { certificate: Box<Certificate>, reason: String },
    Incomplete(Shortfall),
    Refused(Error),
}

/// Why a sweep did not get to its end.
#[derive(Debug)]
pub enum Halt {
    Refused(Error),
    /// By the time limit or a signal.
    Stopped,
    /// A check failed.
    Failed(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}
