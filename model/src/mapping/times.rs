//! What a mapping on a statically scheduled array says of time.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::Mapping;
use super::resolve::Names;
use crate::clocked::{Clocking, Timetable};
use crate::problem::{Hop, TaskId};
use crate::{Problem, Solution, Violation};

impl Mapping {
    /// Routes keep only the links that have slots of their own, each once.
    pub(super) fn name_times(&mut self, problem: &Problem, clocking: &Clocking, solution: &Solution) {
        if let Some(Timetable { ii, cycles }) = &solution.timetable {
            let named =
                problem.tasks.iter().zip(cycles.iter()).filter_map(|(task, &at)| Some((task.name.clone(), at?)));
            (self.ii, self.schedule) = (Some(*ii), named.collect());
        }
        (self.routes, self.tags) = Default::default();
        for (net, route) in problem.nets.iter().zip(solution.routes.iter()) {
            let mut ages = IndexMap::<String, Vec<u32>>::new();
            for hop in route.iter().filter(|hop| clocking.passages[hop.resource].is_contended()) {
                ages.entry(problem.resources[hop.resource].name.clone()).or_default().extend(hop.tag);
            }
            if !ages.is_empty() {
                self.routes.insert(net.name.clone(), ages.keys().cloned().collect());
                self.ages.insert(net.name.clone(), ages);
            }
        }
    }

    /// Gives a solution whose routes list each link once its timetable, and its hops their ages.
    pub(super) fn resolve_times(
        &self,
        problem: &Problem,
        tasks: &Names<TaskId>,
        solution: &mut Solution,
        faults: &mut Vec<Violation>,
    ) {
        let mut cycles = problem.tasks.filled(None);
        for (task, &cycle) in &self.schedule {
            tasks.find(task, faults).inspect(|&task| cycles[task] = Some(cycle));
        }
        solution.timetable = self.ii.map(|ii| Timetable { ii, cycles });
        for (net, route) in problem.nets.iter().zip(solution.routes.iter_mut()) {
            for Hop { resource, .. } in std::mem::take(route) {
                let link = &problem.resources[resource].name;
                match self.ages.get(&net.name).and_then(|ages| ages.get(link)).filter(|ages| !ages.is_empty()) {
                    Some(ages) => route.extend(ages.iter().map(|&age| Hop::aged(resource, age))),
                    None => faults.push(Violation::BadAge { net: net.name.clone(), resource: link.clone() }),
                }
            }
        }
        for (net, link) in self.ages.iter().flat_map(|(net, ages)| ages.keys().map(move |link| (net, link))) {
            if self.routes.get(net).is_none_or(|route| !route.contains(link)) {
                faults.push(Violation::BadAge { net: net.clone(), resource: link.clone() });
            }
        }
        problem.complete_routes(solution);
    }

    /// In an order of their own, for the identity.
    pub(super) fn times(&self) -> impl Serialize {
        let hops = self.ages.iter().flat_map(|(net, links)| {
            links.iter().flat_map(move |(link, ages)| ages.iter().map(move |age| (net, link, age)))
        });
        (self.ii, BTreeMap::from_iter(&self.schedule), BTreeSet::from_iter(hops))
    }
}
