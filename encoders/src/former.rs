//! The decisions that a repair measures its change against.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Hop, JunctionId, NetId, ResourceId};
use loom_model::{IdVec, Problem, Solution};

/// A solution that may be partial or illegal, with the shape of each route.
pub struct Former {
    pub solution: Solution,
    /// None for a route that no placement could make legal.
    trees: IdVec<NetId, Option<Tree>>,
}

/// A route that is a tree.
#[derive(Default)]
pub(crate) struct Tree {
    /// None if it has no hops.
    pub(crate) root: Option<JunctionId>,
    /// Each junction, with the narrowest width on the way to it.
    pub(crate) widths: BTreeMap<JunctionId, u32>,
    pub(crate) leaves: BTreeSet<JunctionId>,
    pub(crate) depth: u32,
    /// Whether its tags would be legal if no other net had any.
    pub(crate) has_sound_tags: bool,
}

/// How far a solution is from the former one. The fields are in order of importance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// Tasks that had a site, and have another.
    pub moved: usize,
    /// Nets whose set of resources differs, of those that could have kept it.
    pub rerouted: usize,
    /// Nets that keep their resources, and not all their tags.
    pub retagged: usize,
}

impl Former {
    /// `is_severed` nets have lost a resource, so what is left of their routes is only a hint.
    pub fn new(problem: &Problem, mut solution: Solution, is_severed: impl Fn(NetId) -> bool) -> Self {
        solution.order_routes(problem);
        let trees = solution.routes.entries().map(|(net, route)| Tree::of(problem, route).filter(|_| !is_severed(net)));
        Self { trees: trees.collect(), solution }
    }

    pub(crate) fn tree(&self, net: NetId) -> Option<&Tree> {
        self.trees[net].as_ref()
    }

    /// Whether the net's route in `solution` has the resources that it had.
    pub fn is_kept(&self, net: NetId, solution: &Solution) -> bool {
        let (old, new) = (&self.solution.routes[net], &solution.routes[net]);
        let has = |resource: ResourceId| new.iter().any(|hop| hop.resource == resource);
        self.trees[net].is_some() && old.len() == new.len() && old.iter().all(|hop| has(hop.resource))
    }

    /// Whether the net's former route would join its ends, placed as in `solution`.
    pub fn still_serves(&self, problem: &Problem, id: NetId, solution: &Solution) -> bool {
        let net = &problem.nets[id];
        let (Some(tree), Some(origin)) = (self.tree(id), solution.origin(problem, net.source)) else { return false };
        let is_inside = |task| solution.cover.iter().any(|&it| problem.fusions[it].inside.contains(&(id, task)));
        let sinks = net.sinks.iter().filter(|sink| !is_inside(sink.task));
        let ends = Vec::from_iter(sinks.map(|&sink| (solution.destination(problem, sink), sink.bits)));
        tree.root.is_none_or(|root| root == origin)
            && ends.iter().all(|&(end, bits)| end.is_some_and(|end| end == origin || tree.reaches(end, bits)))
            && tree.leaves.iter().all(|&leaf| ends.iter().any(|&(end, _)| end == Some(leaf)))
    }

    pub fn change_to(&self, solution: &Solution) -> Change {
        let seats = self.solution.placement.iter().zip(solution.placement.iter());
        let keepable = self.trees.ids().filter(|&net| self.trees[net].is_some());
        let (kept, rerouted): (Vec<_>, Vec<_>) = keepable.partition(|&net| self.is_kept(net, solution));
        let is_retagged =
            |&&net: &&NetId| self.solution.routes[net].iter().any(|it| !solution.routes[net].contains(it));
        Change {
            moved: seats.filter(|(old, new)| old.is_some() && old != new).count(),
            rerouted: rerouted.len(),
            retagged: kept.iter().filter(is_retagged).count(),
        }
    }
}

impl Tree {
    /// `route` lists a hop after the one that leads to it.
    fn of(problem: &Problem, route: &[Hop]) -> Option<Self> {
        let root = route.first().map(|hop| problem.resources[hop.resource].from);
        let widths = root.map(|root| (root, u32::MAX)).into_iter().collect();
        let mut tree = Self { root, widths, leaves: root.into_iter().collect(), depth: 0, has_sound_tags: true };
        let (mut depths, mut tags) = (BTreeMap::new(), BTreeMap::new());
        for hop in route {
            let resource = &problem.resources[hop.resource];
            let (width, is_first_exit) = (*tree.widths.get(&resource.from)?, tree.leaves.remove(&resource.from));
            let is_entered_twice = tree.widths.insert(resource.to, width.min(resource.bits)).is_some();
            if is_entered_twice || !is_first_exit && !problem.junctions[resource.from].forks {
                return None;
            }
            let depth = depths.get(&resource.from).unwrap_or(&0) + 1;
            depths.insert(resource.to, depth);
            tree.depth = tree.depth.max(depth);
            tree.leaves.insert(resource.to);
            tree.has_sound_tags &= match (hop.tag, resource.tags) {
                (Some(tag), Some(all)) => {
                    let mut ends =
                        [resource.from, resource.to].into_iter().filter(|&it| problem.junctions[it].keeps_tags);
                    tag < all.count && ends.all(|end| *tags.entry(end).or_insert(tag) == tag)
                }
                (tag, all) => tag.is_none() && all.is_none(),
            };
        }
        Some(tree)
    }

    pub(crate) fn reaches(&self, junction: JunctionId, bits: u32) -> bool {
        self.widths.get(&junction).is_some_and(|&width| width >= bits)
    }
}
