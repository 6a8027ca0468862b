//! Proofs that a problem has no solution, and their checks. None of them searches.

mod counting;
mod formula;
mod lrat;

use serde::{Deserialize, Serialize};

pub use self::formula::Formula;
use crate::problem::{JunctionId, TaskId};
use crate::{Dataflow, Elastic, Fabric, Problem};

/// An argument that a [`Problem`] has no solution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Refutation {
    /// These tasks, no two of which fuse, outnumber the room on the sites that can run them and have ports for their nets.
    Hall { tasks: Vec<TaskId> },
    /// More nets must leave these junctions than the resources out of them carry.
    Cut { junctions: Vec<JunctionId> },
    /// An LRAT proof that [`Formula`], in the given version, is unsatisfiable. Each step is a clause number, the
    /// clause, and the numbers of the clauses that imply it by unit propagation.
    Lrat { encoding: u32, steps: Vec<(u64, Vec<i32>, Vec<u64>)> },
}

/// Why a refutation proves nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it names a task or junction that does not exist")]
    UnknownId,
    #[error("it counts two tasks that one unit could run together")]
    Fusible,
    #[error("its count shows no shortage: {needed} needed, {available} available")]
    NoShortage { needed: u64, available: u64 },
    #[error("it is stated in encoding {0}, which this Loom does not know")]
    UnknownEncoding(u32),
    #[error("the problem is larger than any that a proof is made for")]
    TooLarge,
    #[error("step {0} does not follow from the clauses that it cites")]
    BadStep(u64),
    #[error("the proof ends before it reaches a contradiction")]
    Unfinished,
}

impl Refutation {
    /// Checks the argument against `problem`, and says in words what it shows.
    pub fn check(&self, problem: &Problem) -> Result<String, Flaw> {
        match self {
            _ if problem.lacks_fusions => Err(Flaw::TooLarge),
            Self::Hall { tasks } => counting::check_hall_set(problem, tasks),
            Self::Cut { junctions } => counting::check_cut(problem, junctions),
            Self::Lrat { encoding: Formula::VERSION, steps } => {
                lrat::check(&Formula::of(problem).ok_or(Flaw::TooLarge)?.clauses, steps)?;
                Ok(format!("no placement can be routed, by an LRAT proof of {} steps", steps.len()))
            }
            Self::Lrat { encoding, .. } => Err(Flaw::UnknownEncoding(*encoding)),
        }
    }
}

/// A proof that a graph has no mapping on a fabric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    /// About the problem with its lanes merged.
    pub refutation: Refutation,
    pub graph: Dataflow,
    pub fabric: Fabric,
}

impl Certificate {
    /// Checks the proof, and says in words what it shows.
    pub fn check(&self) -> Result<String, Flaw> {
        self.refutation.check(&Elastic::new(&self.graph, &self.fabric).problem.reduced().problem)
    }
}
