//! CP-SAT: Boolean models with a linear objective.
//!
//! A solve has one worker, since several are not repeatable. Run independent solves in parallel instead.

mod library;

use cp_sat::proto::constraint_proto::Constraint;
use cp_sat::proto::{
    BoolArgumentProto, ConstraintProto, CpModelProto, CpObjectiveProto, CpSolverStatus, IntegerVariableProto,
    LinearConstraintProto, SatParameters,
};

pub(crate) use self::library::version;
use crate::{Assignment, Budget, Clauses, Lit, Outcome};

/// CP-SAT's deterministic seconds for one unit of work.
const SECONDS_PER_WORK: f64 = 2e-5;

#[derive(Clone, Default)]
pub struct Model(CpModelProto);

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// No assignment costs less.
    pub bound: f64,
    pub work: usize,
}

impl Clauses for Model {
    fn variable(&mut self, hint: bool) -> Lit {
        let index = self.0.variables.len() as i32;
        self.0.variables.push(IntegerVariableProto { domain: vec![0, 1], ..Default::default() });
        let hints = self.0.solution_hint.get_or_insert_default();
        hints.vars.push(index);
        hints.values.push(hint.into());
        Lit(index + 1)
    }

    fn clause(&mut self, lits: impl IntoIterator<Item = Lit>) {
        self.add(Constraint::BoolOr(BoolArgumentProto { literals: lits.into_iter().map(reference).collect() }));
    }

    fn at_most(&mut self, bound: u32, lits: &[Lit]) {
        if lits.len() <= bound as usize {
            return;
        }
        self.add(if bound == 1 {
            Constraint::AtMostOne(BoolArgumentProto { literals: lits.iter().copied().map(reference).collect() })
        } else {
            let (vars, coeffs, constant) = sum(lits);
            Constraint::Linear(LinearConstraintProto {
                vars,
                coeffs,
                domain: vec![-constant, i64::from(bound) - constant],
            })
        });
    }
}

impl Model {
    /// Finds an assignment in which the literals that hold cost as little as the budget allows.
    pub fn minimise(self, costs: &[(Lit, u32)], budget: Budget) -> Outcome<Assignment> {
        // Loom's models are small and mostly clauses, and their budgets short, so all of the budget goes to search.
        let parameters = SatParameters {
            cp_model_presolve: Some(false),
            cp_model_probing_level: Some(0),
            symmetry_level: Some(0),
            linearization_level: Some(0),
            ..Default::default()
        };
        self.solve(costs, parameters, budget).0
    }

    /// The same by way of the whole linear relaxation, which gives a better bound. No literal of `costs` is negated.
    pub fn minimise_with_bound(self, costs: &[(Lit, u32)], budget: Budget) -> (Outcome<Assignment>, Statistics) {
        let parameters = SatParameters {
            cp_model_probing_level: Some(0),
            symmetry_level: Some(0),
            linearization_level: Some(2),
            add_lp_constraints_lazily: Some(false),
            ..Default::default()
        };
        self.solve(costs, parameters, budget)
    }

    fn solve(
        mut self,
        costs: &[(Lit, u32)],
        parameters: SatParameters,
        budget: Budget,
    ) -> (Outcome<Assignment>, Statistics) {
        let term = |&(lit, cost): &(Lit, u32)| (lit.variable() as i32, i64::from(lit.0.signum()) * i64::from(cost));
        let (vars, coeffs) = costs.iter().map(term).unzip();
        self.0.objective = Some(CpObjectiveProto { vars, coeffs, ..Default::default() });
        let parameters = SatParameters {
            num_workers: Some(1),
            max_deterministic_time: Some(f64::from(budget.work) * SECONDS_PER_WORK),
            catch_sigint_signal: Some(false),
            ..parameters
        };
        let response = match library::solve(&self.0, &parameters, budget.stop) {
            Ok(response) => response,
            Err(cause) => return (Outcome::failed(cause), Statistics::default()),
        };
        let assignment = || Assignment(response.solution.iter().map(|&value| value != 0).collect());
        let outcome = match response.status() {
            CpSolverStatus::Optimal => Outcome::Optimal(assignment()),
            CpSolverStatus::Feasible => Outcome::Feasible(assignment()),
            CpSolverStatus::Infeasible => Outcome::Infeasible(()),
            CpSolverStatus::Unknown => Outcome::Unknown(budget.spent()),
            CpSolverStatus::ModelInvalid => Outcome::failed(&response.solution_info),
        };
        let work = (response.deterministic_time / SECONDS_PER_WORK) as usize;
        (outcome, Statistics { bound: response.best_objective_bound, work })
    }

    fn add(&mut self, constraint: Constraint) {
        self.0.constraints.push(ConstraintProto { constraint: Some(constraint), ..Default::default() });
    }
}

/// CP-SAT writes variable i as i, and its negation as -i - 1.
fn reference(lit: Lit) -> i32 {
    if lit.0 > 0 { lit.0 - 1 } else { lit.0 }
}

/// The number of true literals, as variables, coefficients and a constant.
fn sum(lits: &[Lit]) -> (Vec<i32>, Vec<i64>, i64) {
    let (vars, coeffs) = lits.iter().map(|lit| (lit.variable() as i32, i64::from(lit.0.signum()))).unzip();
    (vars, coeffs, lits.iter().filter(|lit| lit.0 < 0).count() as i64)
}
