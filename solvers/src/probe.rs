//! Asking each solver for its version, and whether it works.

use rustsat::solvers::Solve;
use rustsat_cadical::CaDiCaL;

use crate::ilp::Solution;
use crate::{Budget, Clauses, Outcome, Stop, cp, ilp, sat, second_opinion, smt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Cadical,
    CpSat,
    Highs,
    Varisat,
    Z3,
}

impl Backend {
    pub const ALL: [Self; 5] = [Self::Cadical, Self::CpSat, Self::Highs, Self::Varisat, Self::Z3];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cadical => "cadical",
            Self::CpSat => "cp-sat",
            Self::Highs => "highs",
            Self::Varisat => "varisat",
            Self::Z3 => "z3",
        }
    }

    /// The version of the library in use, or why it cannot be loaded.
    pub fn version(self) -> Result<String, String> {
        Ok(match self {
            Self::Cadical => CaDiCaL::default().signature().trim_start_matches("cadical-").into(),
            Self::CpSat => cp::version()?,
            Self::Highs => ilp::version(),
            // The crate cannot be asked, so Cargo.toml pins it.
            Self::Varisat => "0.2.2".into(),
            Self::Z3 => z3::full_version().trim_start_matches("Z3 ").into(),
        })
    }

    /// Whether the solver finds the known answer to a tiny problem.
    pub fn works(self) -> bool {
        let budget = Budget { work: 10_000, stop: &Stop::default() };
        let contradiction = [vec![1, 2], vec![-1, 2], vec![1, -2], vec![-1, -2]];
        match self {
            Self::Cadical => matches!(sat::refute(2, &contradiction, budget), Outcome::Infeasible(_)),
            Self::Varisat => second_opinion::solve(&contradiction, budget) == Outcome::Infeasible(()),
            Self::CpSat => {
                let mut model = cp::Model::default();
                let [left, middle, right] = [(); 3].map(|()| model.variable(true));
                model.clause([left, middle]);
                model.clause([middle, right]);
                let best = model.minimise(&[(left, 2), (middle, 3), (right, 2)], budget);
                matches!(best, Outcome::Optimal(best) if !best[left] && best[middle] && !best[right])
            }
            Self::Highs => {
                let mut variables = ilp::ProblemVariables::new();
                let x = variables.add(ilp::variable().integer().min(0));
                let best = ilp::solve(variables.maximise(x), vec![(2 * x).leq(7)], budget);
                matches!(best, Outcome::Optimal(best) if best.value(x).round() == 3.0)
            }
            Self::Z3 => {
                let x = smt::ast::BV::new_const("x", 8);
                let model = smt::solve(&[x.bvmul(smt::ast::BV::from_u64(3, 8)).eq(1)], budget).solution();
                model.and_then(|model| model.eval(&x, true)?.as_u64()) == Some(171)
            }
        }
    }
}
