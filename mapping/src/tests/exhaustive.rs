//! Verdicts against a search that tries every placement, tree and tag.

use std::cell::RefCell;
use std::collections::BTreeMap;

use loom_model::problem::{Hop, NetId, TaskId};
use loom_model::{Formula, Id, Problem, Refutation, Solution};
use loom_solvers::{Outcome, second_opinion};
use proptest::prelude::*;

use super::{for_all, problems, solve};
use crate::{Answer, Settings, Strategy};

fn is_solvable(problem: &Problem) -> bool {
    (0..1_u32 << problem.fusions.len()).any(|chosen| {
        let cover = problem.fusions.ids().filter(|fusion| chosen >> fusion.index() & 1 == 1).collect();
        place(problem, &mut Solution { cover, ..Solution::empty(problem) }, 0)
    })
}

fn place(problem: &Problem, solution: &mut Solution, task: usize) -> bool {
    if task < problem.tasks.len() {
        return problem.sites_in_any_cover(TaskId::new(task)).into_iter().any(|site| {
            solution.placement[TaskId::new(task)] = Some(site);
            place(problem, solution, task + 1)
        });
    }
    let unwired = Problem { nets: Default::default(), ..problem.clone() };
    unwired.violations(&Solution { routes: Default::default(), ..solution.clone() }).is_empty() && {
        let trees = Vec::from_iter(problem.nets.ids().map(|net| trees(problem, solution, net)));
        route(problem, solution, &trees, 0)
    }
}

/// Every way to give each junction one way in or none, with every tag, that is legal for the net alone.
fn trees(problem: &Problem, solution: &Solution, net: NetId) -> Vec<Vec<Hop>> {
    let mut routes = vec![Vec::new()];
    for ways_in in problem.resources_by(|resource| resource.to).iter() {
        let hops = ways_in.iter().flat_map(|&resource| {
            let tags = problem.resources[resource].tags.map_or(vec![None], |tags| (0..tags.count).map(Some).collect());
            tags.into_iter().map(move |tag| Hop { resource, tag })
        });
        routes
            .extend(Vec::from_iter(hops.flat_map(|hop| routes.iter().map(move |route| [&route[..], &[hop]].concat()))));
    }
    let mut alone = (problem.clone(), Solution { routes: problem.nets.filled(Vec::new()), ..solution.clone() });
    problem.nets.ids().filter(|&other| other != net).for_each(|other| alone.0.nets[other].sinks.clear());
    routes.retain(|route| {
        alone.1.routes[net].clone_from(route);
        alone.0.violations(&alone.1).is_empty()
    });
    routes
}

fn route(problem: &Problem, solution: &mut Solution, trees: &[Vec<Vec<Hop>>], net: usize) -> bool {
    let Some(choices) = trees.get(net) else { return problem.violations(solution).is_empty() };
    choices.iter().any(|tree| {
        solution.routes[NetId::new(net)].clone_from(tree);
        route(problem, solution, trees, net + 1)
    })
}

#[test]
fn verdicts_on_tiny_problems_equal_exhaustive_search() {
    let tally = RefCell::new(BTreeMap::<_, u32>::new());
    for_all(1000, problems::tiny(), |problem| {
        let solvable = is_solvable(&problem);
        for strategy in [Strategy::Exact, Strategy::Auto, Strategy::Heuristic] {
            let verdict = match solve(&problem, strategy) {
                Answer::Solved(solution) => {
                    prop_assert!(solvable && problem.violations(&solution).is_empty());
                    "solved"
                }
                Answer::Infeasible { refutation, .. } => {
                    prop_assert!(!solvable);
                    match refutation {
                        Refutation::Hall { .. } => "hall",
                        Refutation::Cut { .. } => "cut",
                        Refutation::Lrat { .. } => "lrat",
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
    assert!(tally.len() == 4 && tally.values().all(|&count| count >= 10), "every kind of verdict is met: {tally:?}");
}

#[test]
fn the_certificates_formula_is_satisfiable_exactly_when_the_problem_is() {
    for_all(300, problems::tiny(), |problem| {
        let formula = Formula::of(&problem).unwrap();
        let expected = if is_solvable(&problem) { Outcome::Feasible(()) } else { Outcome::Infeasible(()) };
        prop_assert_eq!(second_opinion::solve(&formula.clauses, Settings::default().budget(100_000)), expected);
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
        if let Refutation::Lrat { encoding, steps } = &refutation {
            let cut_short = Refutation::Lrat { encoding: *encoding, steps: steps[..steps.len() - 1].to_vec() };
            let unsupported = Refutation::Lrat { encoding: *encoding, steps: vec![(u64::MAX, vec![], vec![1])] };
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
