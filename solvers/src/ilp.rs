//! HiGHS, through `good_lp`: integer linear programs.

use std::time::Instant;

use good_lp::solvers::highs::{HighsSolution, highs};
use good_lp::variable::UnsolvedProblem;
pub use good_lp::{Constraint, Expression, ProblemVariables, Solution, Variable, variable};
use good_lp::{ResolutionError, SolutionStatus, SolverModel};

use crate::{Budget, Outcome};

/// A branch-and-bound node costs about as much as this many SAT conflicts.
const WORK_PER_NODE: u32 = 10;

/// Solves `problem`, which has variables and an objective, under `constraints`.
///
/// `good_lp` has no way to interrupt HiGHS, so a running solve heeds the deadline and not the interrupt flag.
pub fn solve(problem: UnsolvedProblem, constraints: Vec<Constraint>, budget: Budget) -> Outcome<HighsSolution> {
    if budget.stop.is_due() {
        return Outcome::Unknown(budget.spent());
    }
    let mut model = problem
        .using(highs)
        .set_threads(1)
        .set_option("mip_rel_gap", 0.0)
        .set_option("mip_max_nodes", (budget.work / WORK_PER_NODE) as i32)
        .with_all(constraints);
    if let Some(deadline) = budget.stop.deadline {
        model = model.set_time_limit(deadline.saturating_duration_since(Instant::now()).as_secs_f64());
    }
    match model.solve() {
        Ok(solution) if matches!(solution.status(), SolutionStatus::Optimal) => Outcome::Optimal(solution),
        Ok(solution) => Outcome::Feasible(solution),
        Err(ResolutionError::Infeasible) => Outcome::Infeasible(()),
        Err(ResolutionError::Other("NoSolutionFound")) => Outcome::Unknown(budget.spent()),
        Err(error) => Outcome::failed(error),
    }
}

#[allow(unsafe_code)]
pub(crate) fn version() -> String {
    // SAFETY: these take nothing and return constants.
    let (major, minor, patch) =
        unsafe { (highs_sys::Highs_versionMajor(), highs_sys::Highs_versionMinor(), highs_sys::Highs_versionPatch()) };
    format!("{major}.{minor}.{patch}")
}
