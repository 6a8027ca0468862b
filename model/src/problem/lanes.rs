//! Merging parallel resources, so that no search has to tell equal lanes apart.

use std::collections::HashMap;
use std::iter;

use super::{Hop, Problem, Resource, ResourceId, Solution};
use crate::IdVec;

/// A problem in which like resources between the same junctions are one, with their total capacity. Those whose tags
/// keep nets apart stay as they are.
///
/// It has a solution exactly when the original has: a route is a tree, so no net needs two of the lanes.
pub struct Merged {
    pub problem: Problem,
    /// For each merged resource, an original one for each net that it can carry.
    lanes: IdVec<ResourceId, Vec<ResourceId>>,
}

impl Problem {
    pub fn merge_lanes(&self) -> Merged {
        let mut resources = IdVec::<ResourceId, Resource>::default();
        let mut lanes = IdVec::<ResourceId, Vec<ResourceId>>::default();
        let mut bundles = HashMap::new();
        for (id, resource) in self.resources.entries() {
            let own = resource.tags.filter(|tags| tags.are_exclusive).map(|_| id);
            let key = (resource.from, resource.to, resource.bits, resource.delay, resource.tags, own);
            let merged = *bundles.entry(key).or_insert_with(|| {
                resources.push(Resource { capacity: 0, ..resource.clone() });
                lanes.push(Vec::new())
            });
            resources[merged].capacity += resource.capacity;
            lanes[merged].extend(iter::repeat_n(id, self.nets.len().min(resource.capacity as usize)));
        }
        Merged { problem: Problem { resources, ..self.clone() }, lanes }
    }
}

impl Merged {
    /// Gives each net a lane of the original problem. An overload stays one, for the verifier to find.
    pub fn assign_lanes(&self, solution: &Solution) -> Solution {
        let mut free = self.lanes.map(|lanes| lanes.clone().into_iter().cycle());
        let mut assign = |hop: &Hop| Some(Hop { resource: free[hop.resource].next()?, tag: hop.tag });
        let routes = solution.routes.map(|route| route.iter().filter_map(&mut assign).collect());
        Solution { routes, ..solution.clone() }
    }
}
