//! CaDiCaL: incremental SAT under assumptions, and LRAT proofs.

use std::error::Error;
use std::fs;

use rustsat::solvers::{ControlSignal, PhaseLit, Solve, SolveIncremental, SolverResult, Terminate};
use rustsat::types::{self, Clause, TernaryVal, Var};
use rustsat_cadical::{CaDiCaL, Limit, ProofFormat, Statistic};

use crate::{Assignment, Budget, Clauses, Lit, Outcome};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Up to this many literals, at-most-one is cheaper as all pairs than as a counter.
const PAIRWISE_LIMIT: usize = 6;

const OPTIONS: [(&str, i32); 5] = [
    // Bounded variable addition would number new variables as ours, and its proof steps are not unit propagation.
    ("factor", 0),
    // These three try assignments that ignore the hints. On routing models they take seconds and find nothing.
    ("lucky", 0),
    ("preprocesslight", 0),
    ("walk", 0),
    // Decide the earliest variables first, since encoders declare their real choices before their auxiliaries.
    ("reverse", 1),
];

pub struct Solver {
    cadical: CaDiCaL<'static, 'static>,
    hints: Vec<bool>,
    /// Clauses not yet handed over, each ended by a 0.
    pending: Vec<i32>,
    declared: usize,
}

impl Default for Solver {
    fn default() -> Self {
        let mut cadical = CaDiCaL::default();
        for (option, value) in OPTIONS {
            cadical.set_option(option, value).expect("CaDiCaL has this option");
        }
        Self { cadical, hints: Vec::new(), pending: Vec::new(), declared: 0 }
    }
}

impl Clauses for Solver {
    fn variable(&mut self, hint: bool) -> Lit {
        self.hints.push(hint);
        Lit(self.hints.len() as i32)
    }

    fn clause(&mut self, lits: impl IntoIterator<Item = Lit>) {
        self.pending.extend(lits.into_iter().map(|lit| lit.0).chain([0]));
    }

    fn at_most(&mut self, bound: u32, lits: &[Lit]) {
        match bound as usize {
            bound if lits.len() <= bound => {}
            0 => lits.iter().for_each(|&lit| self.clause([!lit])),
            1 if lits.len() <= PAIRWISE_LIMIT => {
                for (position, &first) in lits.iter().enumerate() {
                    lits[..position].iter().for_each(|&second| self.clause([!first, !second]));
                }
            }
            bound => self.sequential_counter(bound, lits),
        }
    }
}

impl Solver {
    /// Solves with `assumptions` true. If that is impossible, gives a subset of them that already is.
    pub fn solve(&mut self, assumptions: &[Lit], budget: Budget) -> Outcome<Assignment, Vec<Lit>> {
        self.try_solve(assumptions, budget).unwrap_or_else(Outcome::failed)
    }

    pub fn variables(&self) -> usize {
        self.hints.len()
    }

    /// The work of all solves so far.
    pub fn work_done(&self) -> u64 {
        self.cadical.get_statistic(Statistic::Conflicts)
    }

    /// `count[i]` holds once more than i of the literals so far do. Hints follow those of the literals.
    fn sequential_counter(&mut self, bound: usize, lits: &[Lit]) {
        let mut before: Vec<Lit> = Vec::new();
        let mut hinted = 0;
        for &lit in lits {
            if before.len() == bound {
                self.clause([!lit, !before[bound - 1]]);
            }
            hinted += usize::from(self.hints[lit.variable()] == (lit.0 > 0));
            let count = Vec::from_iter((0..bound.min(before.len() + 1)).map(|level| self.variable(level < hinted)));
            self.clause([!lit, count[0]]);
            before.iter().zip(&count).for_each(|(&was, &is)| self.clause([!was, is]));
            before.iter().zip(&count[1..]).for_each(|(&was, &more)| self.clause([!lit, !was, more]));
            before = count;
        }
    }

    fn hand_over(&mut self) -> Fallible<()> {
        self.cadical.reserve(Var::new(self.hints.len().saturating_sub(1) as u32))?;
        let mut clause = Clause::new();
        for number in self.pending.drain(..) {
            if number == 0 {
                self.cadical.add_clause_ref(&clause)?;
                clause.drain(..);
            } else {
                clause.add(foreign(Lit(number)));
            }
        }
        for (variable, &hint) in self.hints.iter().enumerate().skip(self.declared) {
            self.cadical.phase_lit(types::Lit::new(variable as u32, !hint))?;
        }
        self.declared = self.hints.len();
        Ok(())
    }

    fn try_solve(&mut self, assumptions: &[Lit], budget: Budget) -> Fallible<Outcome<Assignment, Vec<Lit>>> {
        self.hand_over()?;
        let stop = budget.stop.clone();
        self.cadical
            .attach_terminator(move || if stop.is_due() { ControlSignal::Terminate } else { ControlSignal::Continue });
        self.cadical.set_limit(Limit::Conflicts(budget.work.try_into().unwrap_or(i32::MAX)))?;
        Ok(match self.cadical.solve_assumps(&Vec::from_iter(assumptions.iter().copied().map(foreign)))? {
            SolverResult::Sat => {
                let value = |variable| Ok(self.cadical.var_val(Var::new(variable))? == TernaryVal::True);
                Outcome::Feasible(Assignment((0..self.hints.len() as u32).map(value).collect::<Fallible<_>>()?))
            }
            // The core comes as a clause, so its literals are the negated assumptions.
            SolverResult::Unsat => {
                Outcome::Infeasible(self.cadical.core()?.iter().map(|lit| Lit(-lit.to_ipasir())).collect())
            }
            SolverResult::Interrupted => Outcome::Unknown(budget.spent()),
        })
    }
}

fn foreign(lit: Lit) -> types::Lit {
    types::Lit::new(lit.variable() as u32, lit.0 < 0)
}

/// LRAT steps: a clause number, the clause, and the numbers of the clauses that imply it by unit propagation.
pub type Proof = Vec<(u64, Vec<i32>, Vec<u64>)>;

/// Solves DIMACS `clauses`, none of which repeats a literal. If they are unsatisfiable, proves it.
pub fn refute(variables: u32, clauses: &[Vec<i32>], budget: Budget) -> Outcome<Assignment, Proof> {
    try_refute(variables, clauses, budget).unwrap_or_else(Outcome::failed)
}

fn try_refute(variables: u32, clauses: &[Vec<i32>], budget: Budget) -> Fallible<Outcome<Assignment, Proof>> {
    let trace = tempfile::NamedTempFile::new()?;
    let mut solver = Solver { hints: vec![false; variables as usize], ..Solver::default() };
    solver.cadical.trace_proof(trace.path(), ProofFormat::Lrat { binary: false })?;
    // CaDiCaL numbers what it derives while clauses are still arriving among those clauses. Behind a switch that is
    // thrown last it derives nothing early, so the input keeps the numbers 1 to n.
    let switch = solver.variable(true);
    for clause in clauses {
        solver.clause(clause.iter().map(|&number| Lit(number)).chain([!switch]));
    }
    solver.clause([switch]);
    let outcome = solver.try_solve(&[], budget)?;
    // Dropping the solver flushes the trace.
    drop(solver);
    Ok(match outcome {
        Outcome::Infeasible(_) => {
            Outcome::Infeasible(read_proof(&fs::read_to_string(trace.path())?, switch, clauses.len() as u64 + 1)?)
        }
        Outcome::Optimal(assignment) | Outcome::Feasible(assignment) => Outcome::Feasible(assignment),
        Outcome::Unknown(why) => Outcome::Unknown(why),
    })
}

/// Reads LRAT text, leaving out the switch, and the steps that the contradiction does not rest on.
fn read_proof(text: &str, switch: Lit, switch_clause: u64) -> Fallible<Proof> {
    let mut proof = Proof::new();
    let mut needed = std::collections::HashSet::new();
    for line in text.lines().rev().filter(|line| !line.contains('d')) {
        let mut words = line.split_ascii_whitespace();
        let number = words.next().unwrap_or_default().parse()?;
        let clause = words.by_ref().take_while(|&word| word != "0").map(str::parse);
        let mut clause = clause.collect::<Result<Vec<i32>, _>>()?;
        if needed.contains(&number) || (proof.is_empty() && clause.is_empty()) {
            let mut hints = words.take_while(|&word| word != "0").map(str::parse).collect::<Result<Vec<u64>, _>>()?;
            clause.retain(|&lit| lit != -switch.0);
            hints.retain(|&hint| hint != switch_clause);
            needed.extend(hints.iter().copied());
            proof.push((number, clause, hints));
        }
    }
    proof.reverse();
    Ok(proof)
}
