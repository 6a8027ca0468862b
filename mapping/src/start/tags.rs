//! Greedy tags: each stretch of a route takes the lowest tag that is free all along it.

use std::collections::BTreeSet;

use loom_model::problem::{Hop, JunctionId};
use loom_model::{Problem, Solution};

/// Tags every hop over a tagged resource. A stretch with no free tag gets 0, and the clash is left for repair.
///
/// Each route must list a hop after the one that leads to it.
pub(super) fn assign(problem: &Problem, solution: &mut Solution) {
    let mut taken = BTreeSet::<Hop>::new();
    for route in solution.routes.iter_mut() {
        for stretch in stretches(problem, route) {
            let is_free = |&tag: &u32| {
                stretch.iter().all(|&position| !taken.contains(&Hop { tag: Some(tag), ..route[position] }))
            };
            let count = stretch.iter().filter_map(|&position| problem.resources[route[position].resource].tags).min();
            let tag = (0..count.unwrap_or(0)).find(is_free).unwrap_or(0);
            for position in stretch {
                route[position].tag = Some(tag);
                taken.insert(route[position]);
            }
        }
    }
}

/// The positions of the route's tagged hops, grouped by stretch.
fn stretches(problem: &Problem, route: &[Hop]) -> Vec<Vec<usize>> {
    let mut stretches: Vec<(Vec<JunctionId>, Vec<usize>)> = Vec::new();
    for (position, hop) in route.iter().enumerate() {
        let resource = &problem.resources[hop.resource];
        match stretches.iter_mut().find(|(junctions, _)| junctions.contains(&resource.from)) {
            _ if resource.tags.is_none() => {}
            Some((junctions, positions)) => {
                junctions.push(resource.to);
                positions.push(position);
            }
            None => stretches.push((vec![resource.from, resource.to], vec![position])),
        }
    }
    stretches.into_iter().map(|(_, positions)| positions).collect()
}
