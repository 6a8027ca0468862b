//! Proofs that a problem has no solution, and their checks. None of them searches.

mod counting;
mod formula;
mod interval;
mod islands;
mod lrat;
mod regions;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::formula::Formula;
use crate::clocked::Obstacles;
use crate::problem::{JunctionId, NetId, Part, RuleId, TaskId};
use crate::{ConstraintSet, Dataflow, Elastic, Error, Fabric, Problem};

/// An argument that a [`Problem`] has no solution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Refutation {
    /// These tasks, no two of which fuse, outnumber the room on the sites that can run them and have ports for their nets.
    Hall { tasks: Vec<TaskId> },
    /// More nets must leave these junctions than the resources out of them carry.
    Cut { junctions: Vec<JunctionId> },
    /// However these tasks are seated, these nets between them cannot all cross between these regions and the rest.
    Regions { tasks: Vec<TaskId>, nets: Vec<NetId>, regions: Vec<Vec<JunctionId>> },
    /// The tasks that nets join to this one need more seats than any sites have that resources join.
    Island { task: TaskId },
    /// An LRAT proof that [`Formula`], in the given version, is unsatisfiable. Each step is a clause number, the
    /// clause, and the numbers of the clauses that imply it by unit propagation.
    Lrat {
        encoding: u32,
        /// The demands that the formula is of, if not all.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        part: Option<Part>,
        steps: Vec<(u64, Vec<i32>, Vec<u64>)>,
    },
    /// This rule limits the interval of a loop, whose recurrence or whose ops' turns take longer on any mapping.
    Interval { rule: RuleId },
    /// Each II that a clocked problem allows has too few slots, or cycles that cannot be ordered.
    Period,
}

/// Why a refutation proves nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    #[error("it names a task, junction or limit that does not exist")]
    UnknownId,
    #[error("it counts two tasks that one unit could run together")]
    Fusible,
    #[error("its count shows no shortage: {needed} needed, {available} available")]
    NoShortage { needed: u64, available: u64 },
    #[error("its nets can cross between its regions")]
    Passable,
    #[error("it is stated in encoding {0}, which this Loom does not know")]
    UnknownEncoding(u32),
    #[error("the problem is larger than any that a proof is made for")]
    TooLarge,
    #[error("step {0} does not follow from the clauses that it cites")]
    BadStep(u64),
    #[error("the proof ends before it reaches a contradiction")]
    Unfinished,
    #[error("the loop's bound does not exceed the limit")]
    WithinLimit,
    #[error("it is about an interval, and the problem has no loops")]
    Untimed,
    #[error("its constraints do not apply to its graph and fabric: {0}")]
    Inapplicable(Error),
}

impl Refutation {
    /// Checks the argument against `problem`, and says in words what it shows.
    pub fn check(&self, problem: &Problem) -> Result<String, Flaw> {
        match self {
            _ if problem.lacks_fusions => Err(Flaw::TooLarge),
            Self::Hall { tasks } => counting::check_hall_set(problem, tasks),
            Self::Cut { junctions } => counting::check_cut(problem, junctions),
            Self::Regions { tasks, nets, regions } => regions::check(problem, tasks, nets, regions),
            Self::Island { task } => islands::check(problem, *task),
            Self::Lrat { encoding: Formula::VERSION, part, steps } => {
                let kept = part.as_ref().map(|part| problem.keeping(part));
                lrat::check(&Formula::of(kept.as_ref().unwrap_or(problem)).ok_or(Flaw::TooLarge)?.clauses, steps)?;
                let what = if problem.rules.is_empty() { "can be routed" } else { "and routing meets the constraints" };
                Ok(format!("no placement {what}, by an LRAT proof of {} steps", steps.len()))
            }
            Self::Interval { .. } => Err(Flaw::Untimed),
            Self::Period => {
                let clocking = problem.clocking.as_ref().ok_or(Flaw::Untimed)?;
                Obstacles::new(&problem.tightened(), clocking).of_every_ii()
            }
            Self::Lrat { encoding, .. } => Err(Flaw::UnknownEncoding(*encoding)),
        }
    }
}

/// A proof that a graph has no mapping on a fabric, or none that meets some constraints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Certificate {
    /// About the reduced problem, unless it speaks of time.
    #[doc(hidden)]
    pub refutation: Refutation,
    #[serde(default, skip_serializing_if = "ConstraintSet::is_empty")]
    pub constraints: ConstraintSet,
    /// The resources that are out of order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disabled: Vec<String>,
    pub graph: Dataflow,
    pub fabric: Fabric,
}

impl Certificate {
    #[doc(hidden)]
    pub fn new(elastic: &Elastic, refutation: Refutation) -> Self {
        let (constraints, disabled) = (elastic.constraints.clone(), elastic.disabled.clone());
        Self { refutation, constraints, disabled, graph: elastic.graph.clone(), fabric: elastic.fabric.clone() }
    }

    /// What it refutes.
    #[doc(hidden)]
    pub fn lowered(&self) -> Result<Elastic<'_>, Error> {
        Elastic::new(&self.graph, &self.fabric).constrained(&self.constraints, &self.disabled)
    }

    /// Whether more links might void a proof that has been checked.
    #[doc(hidden)]
    pub fn blames_links(&self) -> bool {
        match &self.refutation {
            Refutation::Hall { tasks } => self.lowered().is_ok_and(|it| {
                counting::room_whatever_the_links(&it.problem.reduced().problem, tasks) >= tasks.len() as u64
            }),
            Refutation::Interval { .. } => false,
            _ => true,
        }
    }

    /// Checks the proof, and says in words what it shows.
    pub fn check(&self) -> Result<String, Flaw> {
        let elastic = self.lowered().map_err(Flaw::Inapplicable)?;
        match self.refutation {
            Refutation::Interval { rule } => elastic.check_interval(rule),
            Refutation::Period => self.refutation.check(&elastic.problem),
            _ => self.refutation.check(&elastic.problem.reduced().problem),
        }
    }
}
