//! Reading a solution off rules that leave no choice.

use std::collections::BTreeSet;

use loom_model::problem::{Condition, Fact, Hop, Set};
use loom_model::{Problem, Solution};

use super::ground::dictated_flags;
use super::tags;

/// The solution, if rules give each task its site and each net its resources, and that meets every rule and wish.
pub(crate) fn dictated(problem: &Problem) -> Option<Solution> {
    let (solution, is_complete) = read_off(problem);
    let is_right = || problem.violations(&solution).is_empty() && problem.unmet_wishes(&solution).next().is_none();
    (is_complete && is_right()).then_some(solution)
}

/// The sites and resources that rules name one by one, legal or not.
pub fn suggested(problem: &Problem) -> Solution {
    read_off(problem).0
}

/// Also says whether they leave nothing open.
fn read_off(problem: &Problem) -> (Solution, bool) {
    let mut solution = Solution { flags: dictated_flags(problem, &BTreeSet::new()), ..Solution::empty(problem) };
    let (mut is_closed, mut fused) = (problem.nets.filled(false), Vec::new());
    for must in problem.musts() {
        match must {
            Condition::Is(Fact::On(task, sites)) if let Some(site) = only(sites) => {
                solution.placement[*task] = Some(site);
            }
            Condition::Is(Fact::Takes(net, all, _)) if let Some(resource) = only(all) => {
                solution.routes[*net].push(Hop { resource, tag: None });
            }
            Condition::IsNot(Fact::Takes(net, others, None)) => is_closed[*net] |= others.is_complement(),
            Condition::Is(Fact::Fused(fusions)) => fused.push(fusions),
            _ => {}
        }
    }
    let mut is_complete = !solution.placement.contains(&None) && !is_closed.contains(&false);
    for fusions in fused {
        let is_on_its_site = |&&fusion: &&_| {
            let fusion = &problem.fusions[fusion];
            solution.placement[fusion.tasks[0]].is_some_and(|site| problem.kinds[fusion.kind].sites.contains(&site))
        };
        let found = fusions.iter().find(is_on_its_site);
        is_complete &= found.is_some();
        solution.cover.extend(found);
    }
    if !solution.placement.contains(&None) {
        solution.order_routes(problem);
    }
    if is_complete {
        tags::fill(problem, &mut solution);
    }
    (solution, is_complete)
}

/// The member of a set that has just one.
pub(crate) fn only<T: Ord + Copy>(set: &Set<T>) -> Option<T> {
    if let (&[item], false) = (set.listed(), set.is_complement()) { Some(item) } else { None }
}
