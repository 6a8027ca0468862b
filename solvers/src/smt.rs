//! Z3: bit-vector and integer formulas.

pub use z3::{Model, ast};
use z3::{Params, SatResult, Solver, Tactic};

use crate::{Budget, Outcome};

/// Z3's resource count for one unit of work.
const RESOURCES_PER_WORK: u32 = 200;

/// Looks for a model of all `assertions`, which must have been built on this thread.
pub fn solve(assertions: &[ast::Bool], budget: Budget) -> Outcome<Model> {
    solve_with(&Solver::new(), assertions, budget)
}

/// The same for a formula that needs little search. It skips Z3's choice of tactics, which would take longer than the
/// search does, and which for non-linear arithmetic goes by the clock.
pub fn solve_small(assertions: &[ast::Bool], budget: Budget) -> Outcome<Model> {
    solve_with(&Tactic::new("simplify").and_then(&Tactic::new("smt")).solver(), assertions, budget)
}

fn solve_with(solver: &Solver, assertions: &[ast::Bool], budget: Budget) -> Outcome<Model> {
    let mut parameters = Params::new();
    // A limit of 0 would mean none.
    parameters.set_u32("rlimit", budget.work.saturating_mul(RESOURCES_PER_WORK).max(1));
    parameters.set_bool("ctrl_c", false);
    solver.set_params(&parameters);
    assertions.iter().for_each(|assertion| solver.assert(assertion));
    let context = solver.get_context().handle();
    match budget.stop.watching(|| context.interrupt(), || solver.check()) {
        SatResult::Sat => solver.get_model().map_or_else(|| Outcome::failed("Z3 gave no model"), Outcome::Feasible),
        SatResult::Unsat => Outcome::Infeasible(()),
        SatResult::Unknown => Outcome::Unknown(budget.spent()),
    }
}
