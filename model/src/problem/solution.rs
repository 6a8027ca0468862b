//! Decisions for a problem, and the walks along their routes.

use std::collections::BTreeSet;

use super::{End, FlagId, FusionId, JunctionId, NetId, Problem, ResourceId, SiteId, TaskId};
use crate::IdVec;
use crate::clocked::Timetable;

/// A net's use of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hop {
    pub resource: ResourceId,
    /// Its tag there, if the resource is tagged. With a clock, its age.
    pub tag: Option<u32>,
}

/// Decisions for a [`Problem`]. They may be partial or illegal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The chosen fusions.
    pub cover: Vec<FusionId>,
    pub placement: IdVec<TaskId, Option<SiteId>>,
    pub routes: IdVec<NetId, Vec<Hop>>,
    /// Those that are true.
    pub flags: BTreeSet<FlagId>,
    /// For a problem with a clock.
    pub timetable: Option<Timetable>,
}

impl Solution {
    /// Nothing placed and nothing routed.
    pub fn empty(problem: &Problem) -> Self {
        let (placement, routes) = (problem.tasks.filled(None), problem.nets.filled(Vec::new()));
        Self { cover: Vec::new(), placement, routes, flags: BTreeSet::new(), timetable: None }
    }

    /// The junction from which a net sets out, if its source is placed.
    pub fn origin(&self, problem: &Problem, source: End) -> Option<JunctionId> {
        Some(problem.sites[self.placement[source.task]?].output(source.pin))
    }

    /// The junction that a sink needs its net at, if it is placed.
    pub fn destination(&self, problem: &Problem, sink: End) -> Option<JunctionId> {
        Some(problem.sites[self.placement[sink.task]?].input(sink.pin))
    }

    /// The hops that take a net to a junction, the last first.
    pub fn path_to<'a>(&'a self, problem: &'a Problem, net: NetId, end: JunctionId) -> impl Iterator<Item = &'a Hop> {
        let route = &self.routes[net];
        let way_in = move |junction| route.iter().find(|hop| problem.resources[hop.resource].to == junction);
        std::iter::successors(way_in(end), move |hop| way_in(problem.resources[hop.resource].from)).take(route.len())
    }

    /// The hops that take a net to one of its sinks, from the source on.
    pub fn way_to(&self, problem: &Problem, net: NetId, sink: End) -> Vec<Hop> {
        if problem.clocking.is_some() {
            let ways = problem.ways_to_reads(self, net).into_iter().filter(|(read, _)| read.task == sink.task);
            return ways.map(|(_, way)| way).max_by_key(|way| problem.links_among(way)).unwrap_or_default();
        }
        let backwards = self.destination(problem, sink).into_iter().flat_map(|end| self.path_to(problem, net, end));
        Vec::from_iter(backwards).into_iter().rev().copied().collect()
    }

    /// The most links between a net's source and one of its sinks.
    pub fn depth(&self, problem: &Problem, net: NetId) -> usize {
        let ways = problem.nets[net].sinks.iter().map(|&sink| self.way_to(problem, net, sink));
        ways.map(|way| problem.links_among(&way)).max().unwrap_or(0)
    }

    /// Lists each route depth first, so that equal trees are equal lists. Hops that no walk meets come last.
    pub fn order_routes(&mut self, problem: &Problem) {
        if problem.clocking.is_some() {
            return problem.complete_routes(self);
        }
        for route in self.routes.iter_mut() {
            let ends = |hop: &Hop| (problem.resources[hop.resource].from, problem.resources[hop.resource].to);
            let mut rest = std::mem::take(route);
            rest.sort_unstable_by(|a, b| b.cmp(a));
            let entered = BTreeSet::from_iter(rest.iter().map(|hop| ends(hop).1));
            let mut open = Vec::from_iter(rest.extract_if(.., |hop| !entered.contains(&ends(hop).0)));
            while let Some(hop) = open.pop() {
                open.extend(rest.extract_if(.., |next| ends(next).0 == ends(&hop).1));
                route.push(hop);
            }
            route.extend(rest);
        }
    }

    /// The total length of the routes.
    pub fn hops(&self) -> usize {
        self.routes.iter().map(Vec::len).sum()
    }

    /// How many places are taken on each resource.
    pub fn load(&self, problem: &Problem) -> IdVec<ResourceId, u32> {
        self.load_of(problem, self.routes.ids())
    }

    /// The same, by these nets alone.
    pub fn load_of(&self, problem: &Problem, nets: impl Iterator<Item = NetId>) -> IdVec<ResourceId, u32> {
        let (mut load, mut shared) = (problem.resources.filled(0), BTreeSet::new());
        for net in nets {
            for hop in &self.routes[net] {
                let is_new = problem.nets[net].convoy.is_none_or(|convoy| shared.insert((convoy, hop.resource)));
                load[hop.resource] += u32::from(is_new);
            }
        }
        load
    }
}
