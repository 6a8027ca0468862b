//! varisat: a SAT solver unrelated to CaDiCaL, which the tests hold that one against. The search does not use it.

use varisat::{ExtendFormula, Lit, Solver};

use crate::{Budget, Outcome, Unknown};

/// Solves DIMACS `clauses`.
///
/// varisat has no limit and no interrupt, so the budget is applied beforehand, a unit of work to a clause. Give it
/// only formulas that another solver found easy.
pub fn solve(clauses: &[Vec<i32>], budget: Budget) -> Outcome<()> {
    if budget.stop.is_due() {
        return Outcome::Unknown(Unknown::Stopped);
    }
    if clauses.len() > budget.work as usize {
        return Outcome::Unknown(Unknown::OutOfWork);
    }
    let mut solver = Solver::new();
    for clause in clauses {
        solver.add_clause(&Vec::from_iter(clause.iter().map(|&number| Lit::from_dimacs(number as isize))));
    }
    match solver.solve() {
        Ok(true) => Outcome::Feasible(()),
        Ok(false) => Outcome::Infeasible(()),
        Err(error) => Outcome::failed(error),
    }
}
