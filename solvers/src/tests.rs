use std::time::Instant;

use crate::ilp::Expression;
use crate::smt::ast::BV;
use crate::{Backend, Budget, Clauses, Lit, Outcome, Stop, Unknown, cp, ilp, sat, smt};

/// Unsatisfiable, and far beyond a small budget.
fn pigeons(model: &mut impl Clauses) {
    let seats: Vec<Vec<Lit>> = (0..13).map(|_| (0..12).map(|_| model.variable(false)).collect()).collect();
    seats.iter().for_each(|choices| model.clause(choices.iter().copied()));
    (0..12).for_each(|hole| model.at_most(1, &Vec::from_iter(seats.iter().map(|choices| choices[hole]))));
}

#[test]
fn every_backend_loads_and_answers() {
    for backend in Backend::ALL {
        assert!(backend.works(), "{backend:?}");
    }
    assert_eq!(Backend::CpSat.version().unwrap(), "9.15");
}

#[test]
fn at_most_allows_exactly_the_assignments_that_it_should() {
    let budget = Budget { work: 1000, stop: &Stop::default() };
    for (count, bound) in [(3, 0), (4, 1), (7, 1), (6, 2), (7, 4), (3, 3)] {
        for pattern in 0_u32..1 << count {
            fn build(model: &mut impl Clauses, count: u32, bound: u32, pattern: u32) {
                // Negated literals are counted too.
                let lits = Vec::from_iter(
                    (0..count).map(|at| if at % 2 == 0 { model.variable(false) } else { !model.variable(true) }),
                );
                model.at_most(bound, &lits);
                (0..).zip(lits).for_each(|(at, lit)| model.clause([if pattern >> at & 1 == 1 { lit } else { !lit }]));
            }
            let (mut sat, mut cp) = (sat::Solver::default(), cp::Model::default());
            build(&mut sat, count, bound, pattern);
            build(&mut cp, count, bound, pattern);
            let allowed = pattern.count_ones() <= bound;
            assert_eq!(sat.solve(&[], budget).solution().is_some(), allowed, "{bound} of {pattern:b}");
            assert_eq!(cp.minimise(&[], budget).solution().is_some(), allowed, "{bound} of {pattern:b}");
        }
    }
}

#[test]
fn a_core_names_the_assumptions_at_fault() {
    let budget = Budget { work: 1000, stop: &Stop::default() };
    let mut solver = sat::Solver::default();
    let [a, b, c] = [(); 3].map(|()| solver.variable(false));
    solver.clause([!a, c]);
    assert_eq!(solver.solve(&[a, b, !c], budget), Outcome::Infeasible(vec![a, !c]));
    assert!(solver.solve(&[a, b], budget).solution().is_some_and(|model| model[c]));
}

#[test]
fn a_spent_budget_or_a_stop_is_never_infeasible() {
    let (never, at_once) = (Stop::default(), Stop { deadline: Some(Instant::now()), ..Stop::default() });
    let cases = [
        (Budget { work: 20, stop: &never }, Unknown::OutOfWork),
        (Budget { work: u32::MAX, stop: &at_once }, Unknown::Stopped),
    ];
    for (budget, why) in cases {
        let (mut sat, mut cp) = (sat::Solver::default(), cp::Model::default());
        pigeons(&mut sat);
        pigeons(&mut cp);
        assert_eq!(sat.solve(&[], budget), Outcome::Unknown(why.clone()));
        assert_eq!(cp.minimise(&[], budget), Outcome::Unknown(why.clone()));

        // The Mersenne number 2^61 - 1 is prime.
        let [x, y] = ["x", "y"].map(|name| BV::new_const(name, 40).zero_ext(40));
        let factors = [x.bvmul(&y).eq(BV::from_u64((1 << 61) - 1, 80))];
        assert!(matches!(smt::solve(&factors, budget), Outcome::Unknown(found) if found == why));

        // Market split: equations with large coefficients, which branching settles only after many nodes.
        let mut variables = ilp::ProblemVariables::new();
        let picks = variables.add_vector(ilp::variable().binary(), 36);
        let halves = (1..=5_u64).map(|row| {
            let weights = Vec::from_iter((1..=36_u64).map(|column| ((row * 7919 + column * 31).pow(3) % 97) as u32));
            let picked: Expression = weights.iter().zip(&picks).map(|(&weight, &pick)| f64::from(weight) * pick).sum();
            picked.eq(weights.iter().sum::<u32>() / 2)
        });
        assert!(
            matches!(ilp::solve(variables.minimise(0), halves.collect(), budget), Outcome::Unknown(found) if found == why)
        );
    }
}
