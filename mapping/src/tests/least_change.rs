//! Repairs against exhaustive search.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Hop, NetId, TaskId};
use loom_model::{Id, Problem, Solution};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::enumeration::least;
use super::{for_all, mend, problems, rules, solve};
use crate::{Answer, Repaired, Strategy};

/// Moved tasks, rerouted nets and retagged nets.
pub(super) fn change(old: &Solution, new: &Solution) -> [usize; 3] {
    let moved = old.placement.iter().zip(new.placement.iter()).filter(|(old, new)| old.is_some() && old != new);
    let routes = old.routes.iter().zip(new.routes.iter());
    let links = |route: &[Hop]| BTreeSet::from_iter(route.iter().map(|hop| hop.resource));
    let (kept, rerouted): (Vec<_>, Vec<_>) = routes.partition(|(old, new)| links(old) == links(new));
    [moved.count(), rerouted.len(), kept.iter().filter(|(old, new)| old.iter().any(|hop| !new.contains(hop))).count()]
}

/// A solution for more room and no rules, which is then edited as a person might.
fn former(problem: &Problem, edits: &[(usize, [Index; 2])]) -> Option<Solution> {
    let mut roomy = Problem { rules: Default::default(), ..problem.clone() };
    roomy.resources.iter_mut().step_by(2).for_each(|resource| resource.capacity += 1);
    roomy.sites[Id::new(0)].capacity += 1;
    let Answer::Solved(mut solution) = solve(&roomy, Strategy::Heuristic) else { return None };
    for &(kind, [first, second]) in edits {
        let (task, net) = (TaskId::new(first.index(problem.tasks.len())), NetId::new(first.index(problem.nets.len())));
        let (route, resource) = (&mut solution.routes[net], Id::new(second.index(problem.resources.len())));
        match kind {
            0 => solution.placement[task] = None,
            1 => solution.placement[task] = Some(Id::new(second.index(problem.sites.len()))),
            2 => _ = route.pop(),
            3 if route.iter().all(|hop| hop.resource != resource) => route.push(Hop { resource, tag: None }),
            _ => route.iter_mut().flat_map(|hop| &mut hop.tag).for_each(|tag| *tag = second.index(3) as u32),
        }
    }
    Some(solution)
}

#[test]
fn verdicts_and_least_changes_equal_exhaustive_search() {
    let tally = RefCell::new(BTreeMap::<_, u32>::new());
    let edits = vec((0..6_usize, any::<[Index; 2]>()), 0..=2);
    for_all(
        1200,
        (prop_oneof![problems::tiny(), rules::tiny(), rules::tiny_with_wishes(), rules::with_a_dead_lane()], edits),
        |(problem, edits)| {
            let old = former(&problem, &edits).ok_or(TestCaseError::reject(""))?;
            let expected = least(&problem, |solution| change(&old, solution));
            for strategy in [Strategy::Auto, Strategy::Exact, Strategy::Heuristic] {
                match mend(&problem, &old, strategy) {
                    Answer::Solved(Repaired { found, is_minimal }) => {
                        prop_assert_eq!(problem.violations(&found), vec![]);
                        prop_assert!(is_minimal || strategy == Strategy::Heuristic, "{strategy:?} proves nothing");
                        prop_assert!(
                            !is_minimal || Some(change(&old, &found)) == expected,
                            "{strategy:?}: {found:?}, {expected:?}"
                        );
                    }
                    Answer::Infeasible { refutation, .. } => {
                        prop_assert!(expected.is_none() && refutation.check(&problem.reduced().problem).is_ok());
                    }
                    Answer::Incomplete { why, .. } => {
                        prop_assert!(strategy == Strategy::Heuristic, "{strategy:?}: {why}")
                    }
                }
            }
            let kind = expected.map(|counts| counts.iter().position(|&count| count > 0));
            *tally.borrow_mut().entry(kind).or_default() += 1;
            Ok(())
        },
    );
    let tally = tally.into_inner();
    assert!(tally.len() == 5 && tally.values().all(|&count| count >= 10), "every kind of change is met: {tally:?}");
}
