//! Lengthening routes. Where its FIFOs are too shallow, a short path gets its room from further links.

use std::collections::{BTreeSet, VecDeque};

use loom_model::dataflow::Port;
use loom_model::fabric::ComponentId;
use loom_model::problem::{Hop, JunctionId, NetId, ResourceId, Rule};
use loom_model::{Elastic, IdVec, Solution};

/// The most links that take the place of one.
const LONGEST: usize = 4;

pub(super) struct Detours<'a> {
    elastic: &'a Elastic<'a>,
    leaving: IdVec<JunctionId, Vec<ResourceId>>,
    may_change: &'a dyn Fn(NetId) -> bool,
}

impl<'a> Detours<'a> {
    pub(super) fn new(elastic: &'a Elastic, may_change: &'a dyn Fn(NetId) -> bool) -> Self {
        Self { elastic, leaving: elastic.problem.resources_by(|resource| resource.from), may_change }
    }

    /// The solution with a net going the long way round the link that has this FIFO, over links that are idle.
    pub(super) fn around(&self, solution: &Solution, net: Port, fifo: ComponentId) -> Option<Solution> {
        let (problem, net) = (&self.elastic.problem, self.elastic.net_of(net).filter(|&net| (self.may_change)(net))?);
        let route = &solution.routes[net];
        let position = route.iter().position(|hop| self.elastic.components_along(hop.resource).contains(&fifo))?;
        let (old, load) = (&problem.resources[route[position].resource], solution.load(problem));
        let ends =
            route.iter().flat_map(|hop| [problem.resources[hop.resource].from, problem.resources[hop.resource].to]);
        let mut reached = BTreeSet::from_iter(ends);

        let mut paths = VecDeque::from_iter(old.tags.is_none().then_some((old.from, Vec::new())));
        while let Some((junction, path)) = paths.pop_front() {
            for &id in &self.leaving[junction] {
                let resource = &problem.resources[id];
                if load[id] > 0 || resource.tags.is_some() || resource.bits < old.bits {
                    continue;
                }
                let longer = [&path[..], &[Hop { resource: id, tag: None }]].concat();
                if resource.to == old.to && !path.is_empty() {
                    let mut changed = solution.clone();
                    changed.routes[net].splice(position..=position, longer);
                    let is_spoilt =
                        |it: &Rule| !problem.holds(&it.condition, &changed) && problem.holds(&it.condition, solution);
                    if !problem.rules.iter().any(is_spoilt) {
                        return Some(changed);
                    }
                } else if longer.len() < LONGEST && reached.insert(resource.to) {
                    paths.push_back((resource.to, longer));
                }
            }
        }
        None
    }
}
