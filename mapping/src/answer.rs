//! How a search ends.

use loom_model::{Refutation, Solution};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<Found = Solution> {
    /// What the verifier accepts.
    Solved(Found),
    /// A checked proof, about the problem with its lanes merged, and what it shows in words.
    Infeasible { refutation: Refutation, reason: String },
    /// Nothing is claimed. `best` is verified, and its improvement was cut short.
    Incomplete { why: Shortfall, best: Option<Found> },
}

/// Why a search is incomplete.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Shortfall {
    #[error("the search was stopped, by its time limit or a signal")]
    Stopped,
    #[error("no mapping was found within the effort budget")]
    OutOfWork,
    #[error("the problem is too large for the exact strategy")]
    TooLarge,
    #[error("the fabric has more than {0} switches and other junctions, which is too many to search")]
    FabricTooLarge(usize),
    #[error("a solver found no solution, but that could not be certified within the effort budget")]
    Uncertified,
    #[error("the mapping that was found would deadlock: {0}")]
    Deadlocks(String),
    #[error("a solver failed: {0}")]
    SolverFailed(String),
    #[error("the search gave a result that fails its check, which is a bug in Loom: {0}")]
    Rejected(String),
}

/// How a stage ends without a solution.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A count or a complete model shows that what it was given has none. That may be less than the whole problem.
    Impossible,
    GaveUp(Shortfall),
}

impl<Found> Answer<Found> {
    pub(crate) fn incomplete(why: Shortfall) -> Self {
        Self::Incomplete { why, best: None }
    }
}
