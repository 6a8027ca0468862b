//! Merging parallel resources, so that no search has to tell equal lanes apart.

use std::collections::HashMap;

use super::{Condition, Fact, Hop, NetId, Problem, Resource, ResourceId, Solution};
use crate::IdVec;

/// A problem in which like resources between the same junctions are one, with their total capacity. Those whose tags
/// keep nets apart stay as they are, and so do those that a rule tells apart.
///
/// It has a solution exactly when the original has: a route is a tree, so no net needs two of the lanes.
pub struct Merged {
    pub problem: Problem,
    /// What each original resource has become, and how many nets it carries.
    pub lanes: IdVec<ResourceId, (ResourceId, u32)>,
}

impl Problem {
    pub(super) fn merge_lanes(&self, is_apart: impl Fn(ResourceId, &Resource) -> bool) -> Merged {
        let mut resources = IdVec::<ResourceId, Resource>::default();
        let (mut bundles, mut lanes) = (HashMap::new(), IdVec::default());
        for ((id, resource), mentions) in self.resources.entries().zip(self.mentions().iter().cloned()) {
            let own = (resource.tags.is_some_and(|tags| tags.are_exclusive) || is_apart(id, resource)).then_some(id);
            let key = (resource.from, resource.to, resource.bits, resource.delay, resource.tags, own, mentions);
            let merged =
                *bundles.entry(key).or_insert_with(|| resources.push(Resource { capacity: 0, ..resource.clone() }));
            resources[merged].capacity += resource.capacity;
            lanes.push((merged, resource.capacity));
        }
        let merged = |resource: ResourceId| lanes[resource].0;
        let renamed = |fact: &Fact, _| {
            Condition::Is(match fact {
                Fact::Takes(net, resources, tags) => Fact::Takes(*net, resources.map(merged), tags.clone()),
                Fact::Busy(sites, resources) => Fact::Busy(sites.clone(), resources.map(merged)),
                other => other.clone(),
            })
        };
        let rules = self.rules.map(|rule| rule.substituted(&renamed));
        Merged { problem: Problem { resources, rules, ..self.clone() }, lanes }
    }

    /// For each resource, the facts that list it.
    fn mentions(&self) -> IdVec<ResourceId, Vec<usize>> {
        let mut mentions = self.resources.filled(Vec::new());
        for (number, (fact, _)) in self.rules.iter().flat_map(|rule| rule.condition.facts()).enumerate() {
            if let Fact::Takes(_, resources, _) | Fact::Busy(_, resources) = fact {
                resources.listed().iter().for_each(|&resource| mentions[resource].push(number));
            }
        }
        mentions
    }
}

impl Merged {
    /// A solution of the original problem, as one of this.
    pub fn merge(&self, solution: &Solution) -> Solution {
        let merged = |hop: &Hop| Hop { resource: self.lanes[hop.resource].0, tag: hop.tag };
        Solution { routes: solution.routes.map(|route| route.iter().map(merged).collect()), ..solution.clone() }
    }

    /// Gives each net a lane of the original problem. An overload stays one, for the verifier to find.
    pub fn assign_lanes(&self, solution: &Solution) -> Solution {
        self.assign_lanes_like(solution, &solution.routes.filled(Vec::new()))
    }

    /// The same, where nets have the lanes of `former` if they can. A convoy keeps to one lane.
    pub fn assign_lanes_like(&self, solution: &Solution, former: &IdVec<NetId, Vec<Hop>>) -> Solution {
        let (mut room, mut bundles) = (self.lanes.map(|&(_, room)| room), self.problem.resources.filled(Vec::new()));
        self.lanes.entries().for_each(|(lane, &(merged, _))| bundles[merged].push(lane));
        let mut chosen = solution.routes.map(|route| vec![None; route.len()]);
        let mut of_convoys = HashMap::new();
        for is_choosy in [true, false] {
            for net in former.ids() {
                for (hop, lane) in solution.routes[net].iter().zip(&mut chosen[net]).filter(|(_, lane)| lane.is_none())
                {
                    let suits = |&lane: &ResourceId| !is_choosy || former[net].iter().any(|it| it.resource == lane);
                    let convoy = self.problem.nets[net].convoy.map(|convoy| (convoy, hop.resource));
                    *lane = convoy.and_then(|it| of_convoys.get(&it).copied()).or_else(|| {
                        let free = bundles[hop.resource].iter().copied().find(|lane| room[*lane] > 0 && suits(lane))?;
                        room[free] -= 1;
                        of_convoys.extend(convoy.map(|it| (it, free)));
                        Some(free)
                    });
                }
            }
        }
        let assigned =
            |(hop, lane): (&Hop, &Option<_>)| Hop { resource: lane.unwrap_or(bundles[hop.resource][0]), ..*hop };
        let routes =
            solution.routes.iter().zip(chosen.iter()).map(|(hops, lanes)| hops.iter().zip(lanes).map(assigned));
        Solution { routes: routes.map(Vec::from_iter).collect(), ..solution.clone() }
    }
}
