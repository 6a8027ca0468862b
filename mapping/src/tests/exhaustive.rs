//! Verdicts against a search that tries every placement, tree and tag.

use std::cell::RefCell;
use std::collections::BTreeMap;

use loom_model::{Formula, Id, Refutation};
use loom_solvers::{Outcome, second_opinion};
use proptest::prelude::*;

use super::enumeration::{is_solvable, least};
use super::{for_all, problems, rules, solve};
use crate::{Answer, Settings, Strategy};

#[test]
fn verdicts_on_tiny_problems_equal_exhaustive_search() {
    let tally = RefCell::new(BTreeMap::<_, u32>::new());
    for_all(1500, prop_oneof![problems::tiny(), rules::tiny()], |problem| {
        let solvable = is_solvable(&problem);
        for strategy in [Strategy::Exact, Strategy::Auto, Strategy::Heuristic] {
            let verdict = match solve(&problem, strategy) {
                Answer::Solved(solution) => {
                    prop_assert!(solvable && problem.violations(&solution).is_empty());
                    "solved"
                }
                Answer::Infeasible { refutation, .. } => {
                    prop_assert!(!solvable, "{refutation:?}");
                    match refutation {
                        Refutation::Hall { .. } => "hall",
                        Refutation::Cut { .. } | Refutation::Regions { .. } => "cut",
                        Refutation::Island { .. } => "island",
                        Refutation::Lrat { .. } => "lrat",
                        Refutation::Interval { .. } | Refutation::Period => unreachable!("a problem has no loops"),
                    }
                }
                Answer::Incomplete { why, .. } => {
                    prop_assert!(
                        strategy == Strategy::Heuristic && why == crate::Shortfall::OutOfWork,
                        "{strategy:?}: {why}"
                    );
                    continue;
                }
            };
            *tally.borrow_mut().entry(verdict).or_default() += u32::from(strategy == Strategy::Exact);
        }
        Ok(())
    });
    let tally = tally.into_inner();
    assert!(tally.len() == 5 && tally.values().all(|&count| count >= 3), "every kind of verdict is met: {tally:?}");
}

#[test]
fn the_certificates_formula_is_satisfiable_exactly_when_the_problem_is() {
    for_all(800, prop_oneof![problems::tiny(), rules::tiny()], |problem| {
        let formula = Formula::of(&problem).unwrap();
        let expected = if is_solvable(&problem) { Outcome::Feasible(()) } else { Outcome::Infeasible(()) };
        for formula in [formula, Formula::of(&problem.reduced().problem).unwrap()] {
            prop_assert_eq!(&second_opinion::solve(&formula.clauses, Settings::default().budget(100_000)), &expected);
        }
        Ok(())
    });
}

#[test]
fn a_refutation_holds_for_no_solvable_problem_and_needs_its_last_step() {
    for_all(100, problems::tiny(), |problem| {
        let Answer::Infeasible { refutation, .. } = solve(&problem, Strategy::Exact) else {
            return Err(TestCaseError::reject(""));
        };
        let mut roomy = problem.reduced().problem;
        if let Refutation::Lrat { encoding, part, steps } = &refutation {
            let with = |steps| Refutation::Lrat { encoding: *encoding, part: part.clone(), steps };
            let (cut_short, unsupported) =
                (with(steps[..steps.len() - 1].to_vec()), with(vec![(u64::MAX, vec![], vec![1])]));
            prop_assert!(cut_short.check(&roomy).is_err() && unsupported.check(&roomy).is_err());
        }
        // With everything at one junction and room for all, any placement is a solution.
        roomy
            .sites
            .iter_mut()
            .for_each(|site| (site.inputs, site.outputs, site.capacity) = (vec![Id::new(0)], vec![Id::new(0)], 9));
        roomy.rivals.clear();
        prop_assert!(refutation.check(&roomy).is_err());
        Ok(())
    });
}

#[test]
fn the_weight_of_unmet_wishes_is_the_least_that_any_solution_has() {
    let unmet = RefCell::new(0);
    for_all(300, rules::tiny_with_wishes(), |problem| {
        let weight = |solution: &_| problem.unmet_wishes(solution).filter_map(|rule| rule.weight).sum::<u32>();
        let Answer::Solved(solution) = solve(&problem, Strategy::Auto) else { return Err(TestCaseError::reject("")) };
        prop_assert_eq!(Some(weight(&solution)), least(&problem, weight));
        *unmet.borrow_mut() += u32::from(weight(&solution) > 0);
        Ok(())
    });
    assert!(unmet.into_inner() >= 50);
}
