//! How a search ends.

use loom_model::problem::Part;
use loom_model::{Refutation, Solution};

use crate::Settings;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<Found = Solution> {
    /// What the verifier accepts.
    Solved(Found),
    /// A checked proof, about the reduced problem, and what it shows in words.
    Infeasible { refutation: Refutation, reason: String },
    /// Nothing is claimed. `best` is verified, and its improvement was cut short. `draft` is the nearest miss.
    Incomplete { why: Shortfall, best: Option<Found>, draft: Option<Found> },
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
    #[error("the routes that were found cannot be switched: {0}")]
    Unswitchable(String),
    #[error("no mapping that was found is quick enough: {0}")]
    TooSlow(String),
    #[error("a solver failed: {0}")]
    SolverFailed(String),
    #[error("the search gave a result that fails its check, which is a bug in Loom: {0}")]
    Rejected(String),
}

/// A legal solution near a former one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repaired<Found = Solution> {
    pub found: Found,
    /// Whether it is proved that none moves fewer tasks; or as many, and reroutes fewer nets; or those, and retags fewer.
    pub is_minimal: bool,
}

impl<Found> Repaired<Found> {
    pub(crate) fn map<Other>(self, change: impl FnOnce(Found) -> Other) -> Repaired<Other> {
        Repaired { found: change(self.found), is_minimal: self.is_minimal }
    }
}

/// How a stage ends without a solution.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A count or a complete model shows that what it was given has none. That may be less than the whole problem.
    Impossible,
    /// A relaxation shows that these demands of it have none, under any cover.
    Refuted(Part),
    /// The work ran out, and this is the nearest miss.
    Stuck(Box<Solution>),
    GaveUp(Shortfall),
}

impl Failure {
    pub(crate) fn map_draft(self, convert: impl FnOnce(&Solution) -> Solution) -> Self {
        if let Self::Stuck(draft) = self { Self::Stuck(convert(&draft).into()) } else { self }
    }
}

impl<Found> Answer<Found> {
    pub(crate) fn incomplete(why: Shortfall) -> Self {
        Self::Incomplete { why, best: None, draft: None }
    }

    /// The answer for something that has been verified.
    pub(crate) fn unless_stopped(found: Found, settings: &Settings) -> Self {
        match settings.stop.is_due() {
            true => Self::Incomplete { why: Shortfall::Stopped, best: Some(found), draft: None },
            false => Self::Solved(found),
        }
    }

    pub fn map<Other>(self, convert: impl Fn(Found) -> Other) -> Answer<Other> {
        match self {
            Self::Solved(found) => Answer::Solved(convert(found)),
            Self::Infeasible { refutation, reason } => Answer::Infeasible { refutation, reason },
            Self::Incomplete { why, best, draft } => {
                Answer::Incomplete { why, best: best.map(&convert), draft: draft.map(convert) }
            }
        }
    }

    pub(crate) fn solved(self) -> Option<Found> {
        if let Self::Solved(found) = self { Some(found) } else { None }
    }

    pub(crate) fn and_then(self, next: impl FnOnce(Found) -> Self) -> Self {
        if let Self::Solved(found) = self { next(found) } else { self }
    }
}
