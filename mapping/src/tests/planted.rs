//! Problems that are built around a solution, and so are never impossible.

use loom_model::problem::{Condition, Fact, Hop, NetId, ResourceId, Set, SiteId, TaskId};
use loom_model::{Id, Problem, Solution};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::Strategy as _;

use super::least_change::change;
use super::{for_all, mend, problems, quickly, rules, solve};
use crate::{Answer, Repaired, Strategy};

fn link(problem: &Problem, from: usize, to: usize) -> ResourceId {
    problem.resources.ids().find(|&it| problem.resources[it].name == format!("r{from}-{to}")).unwrap()
}

fn pin(problem: &mut Problem, task: usize, site: usize) {
    rules::add(problem, Condition::Is(Fact::On(TaskId::new(task), Set::from_iter([SiteId::new(site)]))), None);
}

/// Two neighbours, with walls that leave one way between them: along every row of the square, and back down its side.
#[test]
fn the_only_route_is_found_however_long_its_detour() {
    for side in [4, 6, 10] {
        let mut problem = problems::on_grid(side, 1, None, 2, vec![(0, [1].into())]);
        let row = |y: usize| (1..side).map(move |x| y * side + if y.is_multiple_of(2) { x } else { side - x });
        let way =
            Vec::from_iter([0].into_iter().chain((0..side).flat_map(row)).chain((1..side).rev().map(|y| y * side)));
        let open = Set::from_iter(way.windows(2).map(|step| link(&problem, step[0], step[1])));
        let mut old =
            Solution { placement: vec![Some(Id::new(0)), Some(Id::new(side))].into(), ..Solution::empty(&problem) };
        old.routes[NetId::new(0)] = vec![Hop { resource: link(&problem, 0, side), tag: None }];
        pin(&mut problem, 0, 0);
        pin(&mut problem, 1, side);
        rules::add(&mut problem, Condition::IsNot(Fact::Busy(Set::from_iter([]), !open)), None);
        for strategy in [Strategy::Auto, Strategy::Exact] {
            let repaired = mend(&problem, &old, strategy);
            assert!(
                matches!(&repaired, Answer::Solved(Repaired { found, is_minimal: true }) if found.hops() == side * side - 1)
            );
            assert!(matches!(solve(&problem, strategy), Answer::Solved(found) if found.hops() == side * side - 1));
        }
    }
}

/// Rules of every kind that one solution meets, and no links but its own and a few others.
#[test]
fn a_problem_with_a_planted_solution_is_never_called_infeasible() {
    let solved = std::cell::Cell::new(0);
    let grids = (problems::dataflow(12), any::<bool>())
        .prop_map(|(nets, is_tagged)| problems::on_grid(4, 2, is_tagged.then_some(2), 12, nets));
    for_all(40, (rules::with_rules(grids, 12..=24, 0.0), vec(any::<Index>(), 8)), |(mut problem, spared)| {
        let plain = Problem { rules: Default::default(), ..problem.clone() };
        let from_seed =
            |seed| match crate::solve(&plain, &crate::Settings { seed, ..quickly(Strategy::Heuristic) }, &|_| {}) {
                Answer::Solved(solution) => Ok(solution),
                _ => Err(TestCaseError::reject("")),
            };
        let (planted, other) = (from_seed(1)?, from_seed(2)?);
        problem.rules = problem.rules.iter().filter(|it| plain.holds(&it.condition, &planted)).cloned().collect();
        let used = planted.routes.iter().flatten().map(|hop| hop.resource);
        let open = Set::from_iter(used.chain(spared.iter().map(|it| Id::new(it.index(plain.resources.len())))));
        rules::add(&mut problem, Condition::IsNot(Fact::Busy(Set::from_iter([]), !open)), None);
        prop_assert_eq!(problem.violations(&planted), vec![]);

        let repaired = mend(&problem, &other, Strategy::Auto).map(|it| it.found);
        for answer in [solve(&problem, Strategy::Auto), repaired] {
            match answer {
                Answer::Solved(found) => solved.set(solved.get() + u32::from(problem.violations(&found).is_empty())),
                Answer::Infeasible { reason, .. } => prop_assert!(false, "{reason}"),
                Answer::Incomplete { why, .. } => prop_assert_eq!(why, crate::Shortfall::OutOfWork),
            }
        }
        Ok(())
    });
    assert!(solved.get() >= 72, "{} of 80 are solved", solved.get());
}

/// These are large enough that a relaxation's zone is only a part of them, which tiny ones never are.
#[test]
fn no_repair_is_called_minimal_that_changes_more_than_a_planted_one() {
    let proved = std::cell::Cell::new(0);
    for_all(40, (problems::dataflow(18), any::<bool>(), any::<[Index; 3]>()), |(nets, is_tagged, choices)| {
        let mut problem = problems::on_grid(7, 1 + u32::from(is_tagged), is_tagged.then_some(2), 18, nets);
        let Answer::Solved(planted) = solve(&problem, Strategy::Heuristic) else {
            return Err(TestCaseError::reject(""));
        };
        let (mut elsewhere, used) =
            (problem.clone(), Vec::from_iter(planted.routes.iter().flatten().map(|it| it.resource)));
        let site = planted.placement[TaskId::new(choices[0].index(18))];
        let links = Set::from_iter(choices[1..].iter().map(|it| *it.get(&used)));
        rules::add(&mut elsewhere, Condition::IsNot(Fact::Busy(site.into_iter().collect(), links)), None);
        let Answer::Solved(Repaired { found: old, .. }) = mend(&elsewhere, &planted, Strategy::Heuristic) else {
            return Err(TestCaseError::reject(""));
        };

        let lost = old.routes.iter().flatten().map(|hop| hop.resource).filter(|it| !used.contains(it)).collect();
        let vacated = old.placement.iter().filter(|it| !planted.placement.contains(it)).flatten().copied().collect();
        rules::add(&mut problem, Condition::IsNot(Fact::Busy(vacated, lost)), None);
        for strategy in [Strategy::Auto, Strategy::Exact] {
            match mend(&problem, &old, strategy) {
                Answer::Solved(Repaired { found, is_minimal: true }) => {
                    prop_assert!(change(&old, &found) <= change(&old, &planted));
                    proved.set(proved.get() + 1);
                }
                other => prop_assert!(!matches!(other, Answer::Infeasible { .. }), "{other:?}"),
            }
        }
        Ok(())
    });
    assert!(proved.get() >= 60, "{} of 80 are proved minimal", proved.get());
}
