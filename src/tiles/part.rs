//! The piece of a program that one search maps.

use std::path::Path;

use loom_frontend::tiles::Planned;
use loom_model::tiles::Device;

use crate::{ConstraintSet, Dataflow, Error, Fabric, Failure, Job, Outcome};

/// What is mapped at once: an `aie.device`, a function of AIR, or all of a `spatial` program.
pub struct Part {
    pub graph: Dataflow,
    pub fabric: Fabric,
    /// The program itself deadlocks, however it is mapped.
    pub deadlock: Option<Error>,
    /// For the places that the program asks for.
    pub(super) clauses: String,
    pub(super) number: usize,
    /// Whether it has no race, and no uninitialised read.
    pub(super) is_clean: [bool; 2],
    pub(super) planned: Option<Planned>,
}

pub(super) fn device_of(fabric: &Fabric) -> Result<&Device, Error> {
    let error = || Error::invalid(format!("{} is no tile array", fabric.name)).help("try --fabric npu2");
    fabric.device.as_deref().ok_or_else(error)
}

pub(super) fn device_named(name: &str) -> Result<Device, Error> {
    device_of(&loom_fabric::elaborate(name)?).cloned()
}

impl Part {
    pub(super) fn new(graph: Dataflow, fabric: Fabric) -> Result<Self, Error> {
        device_of(&fabric)?;
        Ok(Self {
            graph,
            fabric,
            deadlock: None,
            clauses: String::new(),
            number: 0,
            is_clean: [true; 2],
            planned: None,
        })
    }

    /// The user's set, followed by what the program in `path` asks for.
    pub fn constraints(&self, path: &Path, given: &ConstraintSet) -> Result<ConstraintSet, Error> {
        match self.clauses.find("[[") {
            None => Ok(given.clone()),
            Some(_) if given.is_empty() => ConstraintSet::parse(path, &self.clauses),
            Some(first) => {
                let file = given.place(loom_model::Id::new(0)).file;
                ConstraintSet::parse(&file, &format!("{}\n{}", given.text(), &self.clauses[first..]))
            }
        }
    }

    /// Under the program's own clauses alone.
    pub(crate) fn job(&self, path: &Path) -> Result<Job, Error> {
        let constraints = self.constraints(path, &ConstraintSet::default())?;
        Ok(Job { constraints, ..Job::new(self.graph.clone(), self.fabric.clone()) })
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.planned.is_some()
    }

    /// Fails if the program deadlocks.
    pub fn check_progress(&self) -> Result<(), Failure> {
        self.deadlock.clone().map_or(Ok(()), |error| Err(Failure { outcome: Outcome::Failed, ..error.into() }))
    }
}
