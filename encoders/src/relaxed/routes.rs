//! The clauses of routes: what a former route needs of its ends, and the paths of an open net through the zone.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::Solution;
use loom_model::problem::{End, Hop, JunctionId, NetId, ResourceId};
use loom_solvers::{Assignment, Clauses, Lit};

use super::{Leak, Relaxed};
use crate::Bans;
use crate::common::{group, places, steered_nets};
use crate::former::Tree;

#[derive(Default)]
struct Crossing {
    ways_in: Vec<Lit>,
    ways_out: Vec<Lit>,
    sources: Vec<Lit>,
    sinks: Vec<Lit>,
}

impl Relaxed<'_> {
    pub(super) fn nets_have_routes(&mut self, model: &mut impl Clauses, bans: &Bans) {
        let (problem, zone) = (self.problem, &self.scope.zone);
        let touching = problem.resources.entries().filter(|(_, it)| it.room() > 0 && (zone[it.from] || zone[it.to]));
        let touching = Vec::from_iter(touching.map(|(id, _)| id));
        let steered = steered_nets(problem);
        for net in problem.nets.ids() {
            self.former.tree(net).inspect(|tree| self.kept_route_joins_its_ends(model, net, tree));
            if self.scope.nets.contains(&net) {
                let usable = touching.iter().copied().filter(|&resource| !bans.bar(net, resource));
                self.net_is_a_tree(model, net, usable, steered.contains(&net));
                continue;
            }
            self.seals.push((self.keep[net], Leak::Unrouted(net)));
            if self.keep[net] != self.never {
                self.uses[net] =
                    self.former.solution.routes[net].iter().map(|it| (it.resource, self.keep[net])).collect();
            }
        }
        let hops = self.uses.entries().flat_map(|(net, uses)| uses.iter().map(move |(&it, &lit)| (it, (net, lit))));
        for (resource, users) in group(hops) {
            let places = places(model, problem, users);
            model.at_most(problem.resources[resource].room(), &places);
        }
        self.edges_are_leaks(model);
    }

    /// Each seat of a net's source, with its junction if that is known.
    pub(super) fn starts(&self, net: NetId) -> impl Iterator<Item = (Option<JunctionId>, Lit)> {
        let source = self.problem.nets[net].source;
        let start = move |site| self.problem.sites[site].output(source.pin);
        self.seats[source.task].iter().map(move |seat| (seat.site.map(start), seat.is_taken))
    }

    /// The same for the seats of a sink that need a route.
    pub(super) fn ends(&self, net: NetId, sink: End) -> impl Iterator<Item = (Option<JunctionId>, Lit)> {
        let routed = self.seats[sink.task].iter().filter(move |seat| !self.serves(seat, net, sink.task));
        routed.map(move |seat| (seat.site.map(|site| self.problem.sites[site].input(sink.pin)), seat.is_taken))
    }

    /// The literals by which a sink needs no route, or none that the model could check.
    fn excuses(&self, net: NetId, sink: End) -> Vec<Lit> {
        let inside = self.seats[sink.task].iter().filter(|seat| self.serves(seat, net, sink.task));
        inside.map(|seat| seat.is_taken).chain([self.away[sink.task]]).collect()
    }

    /// A site that is `elsewhere` is outside the zone, and so off the former route, if its task is open.
    fn is_off_route(&self, junction: Option<JunctionId>, tree: &Tree, is_on: impl Fn(JunctionId) -> bool) -> bool {
        junction.map_or_else(|| tree.widths.keys().all(|&it| self.scope.zone[it]), |junction| !is_on(junction))
    }

    fn kept_route_joins_its_ends(&self, model: &mut impl Clauses, net: NetId, tree: &Tree) {
        let (keep, sinks) = (self.keep[net], &self.problem.nets[net].sinks);
        let Some(root) = tree.root else {
            return sinks.iter().for_each(|&sink| self.sink_is_at_the_source(model, net, sink));
        };
        let astray = self.starts(net).filter(|&(start, _)| self.is_off_route(start, tree, |it| it == root));
        astray.for_each(|(_, seat)| model.clause([!keep, !seat]));
        for &sink in sinks {
            let is_unreached = |end| self.is_off_route(end, tree, |it| tree.reaches(it, sink.bits));
            self.ends(net, sink).filter(|it| is_unreached(it.0)).for_each(|(_, seat)| model.clause([!keep, !seat]));
        }
        for &leaf in &tree.leaves {
            let ends = sinks.iter().flat_map(|&sink| self.ends(net, sink));
            let there = ends.filter(|&(end, _)| end.is_none_or(|end| end == leaf)).map(|(_, seat)| seat);
            model.clause(there.chain(sinks.iter().map(|sink| self.away[sink.task])).chain([!keep]));
        }
    }

    fn sink_is_at_the_source(&self, model: &mut impl Clauses, net: NetId, sink: End) {
        let may_meet = |start: Option<JunctionId>, end: Option<JunctionId>| match (start, end) {
            (Some(start), Some(end)) => start == end,
            (known, other) => known.or(other).is_none_or(|junction| !self.scope.zone[junction]),
        };
        for (start, seat) in self.starts(net) {
            let beside = self.ends(net, sink).filter(|&(end, _)| may_meet(start, end)).map(|(_, seat)| seat);
            model.clause(beside.chain(self.excuses(net, sink)).chain([!seat, !self.keep[net]]));
        }
    }

    fn net_is_a_tree(
        &mut self,
        model: &mut impl Clauses,
        id: NetId,
        usable: impl Iterator<Item = ResourceId>,
        is_steered: bool,
    ) {
        let (problem, net, keep) = (self.problem, &self.problem.nets[id], self.keep[id]);
        let old = BTreeSet::from_iter(self.former.solution.routes[id].iter().map(|hop| hop.resource));
        let usable = usable.filter(|&it| net.sinks.iter().any(|sink| problem.resources[it].bits >= sink.bits));
        let uses = BTreeMap::from_iter(usable.map(|resource| (resource, model.variable(old.contains(&resource)))));
        if keep != self.never {
            old.iter().for_each(|resource| model.clause([!keep, *uses.get(resource).unwrap_or(&self.never)]));
            uses.iter().filter(|(it, _)| !old.contains(it)).for_each(|(_, &uses)| model.clause([!keep, !uses]));
        }

        let starts = self.starts(id).filter_map(|(start, seat)| Some((start?, seat)));
        let ways_in = uses.iter().map(|(&resource, &uses)| (problem.resources[resource].to, uses)).chain(starts);
        let ways_out = uses.iter().map(|(&resource, &uses)| (problem.resources[resource].from, uses));
        let single_exits = group(ways_out.filter(|&(junction, _)| !problem.junctions[junction].forks));
        group(ways_in).values().chain(single_exits.values()).for_each(|ways| model.at_most(1, ways));

        for &sink in &net.sinks {
            let wide = uses.iter().filter(|&(&resource, _)| problem.resources[resource].bits >= sink.bits);
            let flows = Vec::from_iter(wide.map(|(&resource, &uses)| {
                if net.sinks.len() == 1 {
                    return (resource, uses);
                }
                let flow = model.variable(false);
                model.clause([!flow, uses]);
                (resource, flow)
            }));
            self.path_is_unbroken(model, id, sink, &flows);
            flows
                .iter()
                .filter(|_| is_steered)
                .for_each(|&(it, flow)| self.flows.entry((id, it)).or_default().push(flow));
        }
        self.uses[id] = uses;
    }

    /// A path neither branches nor enters a junction twice. So from each end it leads to the other, or out of the zone.
    fn path_is_unbroken(&self, model: &mut impl Clauses, net: NetId, sink: End, flows: &[(ResourceId, Lit)]) {
        let mut crossings = BTreeMap::<JunctionId, Crossing>::new();
        for &(resource, flow) in flows {
            crossings.entry(self.problem.resources[resource].from).or_default().ways_out.push(flow);
            crossings.entry(self.problem.resources[resource].to).or_default().ways_in.push(flow);
        }
        for (start, seat) in self.starts(net) {
            start.inspect(|&start| crossings.entry(start).or_default().sources.push(seat));
        }
        for (end, seat) in self.ends(net, sink) {
            end.inspect(|&end| crossings.entry(end).or_default().sinks.push(seat));
        }
        let (excuses, source_is_away) = (self.excuses(net, sink), self.away[self.problem.nets[net].source.task]);
        for (_, crossing) in crossings.into_iter().filter(|&(junction, _)| self.scope.zone[junction]) {
            let (Crossing { ways_in, ways_out, sources, sinks }, on) = (crossing, model.variable(false));
            ways_in.iter().chain(&ways_out).for_each(|&way| model.clause([!way, on]));
            sources.iter().for_each(|&seat| model.clause(excuses.iter().copied().chain([!seat, on])));
            sinks.iter().for_each(|&seat| model.clause([!seat, on, source_is_away]));
            model.clause(ways_in.into_iter().chain(sources).chain([!on, source_is_away]));
            let onward = [ways_out, sinks].concat();
            model.at_most(1, &onward);
            model.clause(onward.into_iter().chain([!on, self.away[sink.task]]));
        }
    }

    fn edges_are_leaks(&mut self, model: &mut impl Clauses) {
        let (problem, zone) = (self.problem, &self.scope.zone);
        let crossings = self.scope.nets.iter().flat_map(|&net| &self.uses[net]).filter_map(|(&resource, &uses)| {
            let (from, to) = (problem.resources[resource].from, problem.resources[resource].to);
            (zone[from] != zone[to]).then_some((if zone[from] { to } else { from }, uses))
        });
        for (junction, crossings) in group(crossings) {
            let is_sealed = model.variable(true);
            crossings.into_iter().for_each(|uses| model.clause([!is_sealed, !uses]));
            self.seals.push((is_sealed, Leak::Edge(junction)));
        }
    }

    /// Walks back from each sink, which drops any resource that is switched on and serves nobody.
    pub(super) fn decode_route(&self, id: NetId, solution: &Solution, assignment: &Assignment) -> Option<Vec<Hop>> {
        let (problem, net) = (self.problem, &self.problem.nets[id]);
        let taken = self.uses[id].iter().filter(|&(_, &uses)| assignment[uses]);
        let mut way_in = BTreeMap::from_iter(taken.map(|(&resource, _)| (problem.resources[resource].to, resource)));
        let (mut route, mut reached) = (Vec::new(), BTreeSet::from([solution.origin(problem, net.source)?]));
        for &sink in &net.sinks {
            if self.ends(id, sink).all(|(_, seat)| !assignment[seat]) {
                continue;
            }
            let (mut junction, mut branch) = (solution.destination(problem, sink)?, Vec::new());
            while !reached.contains(&junction) {
                let resource = way_in.remove(&junction)?;
                branch.push(Hop { resource, tag: None });
                junction = problem.resources[resource].from;
            }
            reached.extend(branch.iter().map(|hop| problem.resources[hop.resource].to));
            route.extend(branch.into_iter().rev());
        }
        Some(route)
    }
}
