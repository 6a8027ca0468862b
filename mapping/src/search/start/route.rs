//! Routing by negotiation (PathFinder): nets may overload a resource, at a price that rises until they part.
//!
//! A path to an urgent sink also pays for its delay from the source, and a busy net for sharing a resource.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use loom_encoders::{Survey, UNREACHABLE};
use loom_model::problem::{Hop, JunctionId, NetId, ResourceId};
use loom_model::{IdVec, Solution};
use loom_solvers::Stop;
use rand::seq::SliceRandom;

use crate::search::pace::Urgency;
use crate::search::stages::Search;
use crate::settings::Random;

/// The price of a hop over a resource that nobody disputes.
pub(super) const HOP: u64 = 256;
/// What each round of overload adds to a resource's price for good.
const HISTORY: u64 = HOP / 4;
/// The surcharge for overloading a resource, in hops: at first, its growth each round, and its cap.
const PRESSURE: (f64, f64, f64) = (0.3, 1.12, 20.0);
/// Sharing costs two nets their heats, over this.
const SHARING_DISCOUNT: u64 = 4;
/// The price of a cycle for a net whose hops are limited, which keeps each of its paths short.
const HOP_LIMITED: u64 = 4 * HOP;
/// What a net of a convoy pays where it is the first, which keeps a convoy together.
const NEW_PLACE: u64 = HOP / 2;
/// While heading for one sink, a path leans towards this many of the next.
const LOOKAHEAD: usize = 3;

pub(super) struct Router<'a> {
    survey: &'a Survey<'a>,
    pub(super) solution: Solution,
    /// How many more nets each resource can take; negative if it is overloaded.
    pub(super) spare: IdVec<ResourceId, i64>,
    /// How many nets of each convoy are on a resource.
    convoys: HashMap<(NetId, ResourceId), u32>,
    history: IdVec<ResourceId, u64>,
    /// What it costs to overload each, besides the surcharge.
    pub(super) weights: IdVec<ResourceId, u64>,
    /// The price of a cycle on the way to each sink of each net.
    urgency: IdVec<NetId, Vec<u64>>,
    /// What each net pays to take turns with one as busy, and the sum of that over those on each resource.
    heat: IdVec<NetId, u64>,
    resource_heat: IdVec<ResourceId, u64>,
    /// The width of the narrowest resource that leads on to another.
    narrowest: u32,
    labels: IdVec<JunctionId, Label>,
    /// Labels of earlier searches are told apart by this, and need no clearing.
    search: u32,
    queue: BinaryHeap<Reverse<(u64, JunctionId)>>,
}

#[derive(Clone, Copy, Default)]
struct Label {
    search: u32,
    price: u64,
    hops: u32,
    way_in: Option<ResourceId>,
}

/// A junction that a net has reached: after how many hops and cycles, and how wide the way there is.
#[derive(Clone, Copy)]
struct Branch {
    junction: JunctionId,
    hops: u32,
    delay: u64,
    bits: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    /// The price of a cycle, greatest first.
    urgency: Reverse<u64>,
    /// The hops from the tree.
    away: u8,
    junction: JunctionId,
    bits: u32,
    /// The most hops from the source.
    limit: u32,
}

impl<'a> Router<'a> {
    pub(super) fn new(Search { survey, pace, .. }: &'a Search, urgency: &Urgency, mut solution: Solution) -> Self {
        let (problem, price) = (survey.problem, |&hops: &f64| (hops * HOP as f64) as u64);
        let routes = std::mem::replace(&mut solution.routes, problem.nets.filled(Vec::new()));
        let mut router = Self {
            survey,
            solution,
            spare: problem.resources.map(|it| it.room().into()),
            convoys: HashMap::new(),
            history: problem.resources.filled(0),
            weights: problem.resources.filled(0),
            urgency: urgency.of_sinks(problem).map(|sinks| sinks.iter().map(price).collect()),
            heat: pace.net_heat.map(|heat| price(heat) / SHARING_DISCOUNT),
            resource_heat: problem.resources.filled(0),
            narrowest: problem
                .resources
                .iter()
                .filter(|it| !survey.leaving[it.to].is_empty())
                .map(|it| it.bits)
                .min()
                .unwrap_or(0),
            labels: problem.junctions.filled(Label::default()),
            search: 0,
            queue: BinaryHeap::new(),
        };
        for net in problem.nets.ids().filter(|&net| survey.bans.most_hops[net].is_some()) {
            router.urgency[net].iter_mut().for_each(|urgency| *urgency += HOP_LIMITED);
        }
        routes.entries().for_each(|(net, route)| _ = router.replace(net, route.clone()));
        router
    }

    /// Routes these nets. Returns the round with the least overload, which is none if negotiation succeeds.
    pub(super) fn negotiate(mut self, nets: &[NetId], patience: usize, stop: &Stop, random: &mut Random) -> Solution {
        let ((mut pressure, growth, cap), mut nets) = (PRESSURE, nets.to_vec());
        let (mut best, mut least, mut idle) = (self.solution.clone(), i64::MAX, 0);
        while least > 0 && idle < patience && !stop.is_due() {
            nets.shuffle(random);
            for &net in &nets {
                let route = &self.solution.routes[net];
                if route.is_empty() || route.iter().any(|hop| self.spare[hop.resource] < 0) {
                    self.replace(net, Vec::new());
                    let route = self.grow_tree(net, Some((pressure * HOP as f64) as u64));
                    self.replace(net, route.unwrap_or_default());
                }
            }
            let mut overload = 0;
            for (resource, &spare) in self.spare.entries().filter(|&(_, &spare)| spare < 0) {
                self.history[resource] += HISTORY * spare.unsigned_abs();
                overload -= spare;
            }
            idle += 1;
            if overload < least {
                (best, least, idle) = (self.solution.clone(), overload, 0);
            }
            pressure = cap.min(pressure * growth);
        }
        best
    }

    /// Reroutes these nets over spare capacity until none gets cheaper.
    pub(super) fn shorten(mut self, nets: &[NetId]) -> Solution {
        let mut has_gained = true;
        while std::mem::take(&mut has_gained) {
            for &net in nets {
                let before = self.price(net);
                let old = self.replace(net, Vec::new());
                let new = self.grow_tree(net, None).unwrap_or_else(|| old.clone());
                self.replace(net, new);
                has_gained |= self.price(net) < before;
                if self.price(net) > before {
                    self.replace(net, old);
                }
            }
        }
        self.solution
    }

    /// What a net's route costs. Each two nets on a resource pay the same for it, so cheaper routes cannot go on for ever.
    pub(super) fn price(&self, net: NetId) -> u64 {
        let (problem, solution) = (self.survey.problem, &self.solution);
        let sharing = |hop: &Hop| self.sharing(net, hop.resource, 1);
        let urgent = problem.nets[net].sinks.iter().zip(&self.urgency[net]).filter(|&(_, &urgency)| urgency > 0);
        let delays = urgent.filter_map(|(&sink, urgency)| {
            let hops = solution.path_to(problem, net, solution.destination(problem, sink)?);
            Some(urgency * hops.map(|hop| u64::from(problem.resources[hop.resource].delay)).sum::<u64>())
        });
        solution.routes[net].iter().map(|hop| HOP + sharing(hop)).chain(delays).sum()
    }

    /// The price of taking turns with the other nets on a resource. `own` is 1 if the net is on it already.
    fn sharing(&self, net: NetId, id: ResourceId, own: u64) -> u64 {
        let resource = &self.survey.problem.resources[id];
        if resource.tags.is_none_or(|tags| !tags.are_exclusive) {
            return 0;
        }
        let others = (i64::from(resource.room()) - self.spare[id]) as u64 - own;
        others * self.heat[net] + self.resource_heat[id] - own * self.heat[net]
    }

    pub(super) fn replace(&mut self, net: NetId, route: Vec<Hop>) -> Vec<Hop> {
        for hop in &route {
            self.spare[hop.resource] -= i64::from(self.joins(net, hop.resource, 1) == 1);
            self.resource_heat[hop.resource] += self.heat[net];
        }
        let old = std::mem::replace(&mut self.solution.routes[net], route);
        for hop in &old {
            self.spare[hop.resource] += i64::from(self.joins(net, hop.resource, -1) == 0);
            self.resource_heat[hop.resource] -= self.heat[net];
        }
        old
    }

    /// Adds a net to its party on a resource, or takes it off. Gives how many of the party are then there.
    fn joins(&mut self, net: NetId, resource: ResourceId, change: i32) -> u32 {
        let Some(convoy) = self.survey.problem.nets[net].convoy else { return u32::from(change > 0) };
        let members = self.convoys.entry((convoy, resource)).or_default();
        *members = members.saturating_add_signed(change);
        *members
    }

    /// Joins the sinks to the tree: the widest first where the way may be narrow, then the most urgent, then the
    /// nearest. Without a `surcharge`, full resources are closed.
    pub(super) fn grow_tree(&mut self, net: NetId, surcharge: Option<u64>) -> Option<Vec<Hop>> {
        let (survey, problem) = (self.survey, self.survey.problem);
        let root = self.solution.origin(problem, problem.nets[net].source)?;
        let targets = problem.nets[net].sinks.iter().zip(&self.urgency[net]).map(|(&sink, &urgency)| {
            let junction = self.solution.destination(problem, sink)?;
            let away = survey.distance(root, junction);
            let limit = survey.bans.most_hops[net].map_or(u32::MAX, |limit| limit.max(away.into()));
            Some(Target { urgency: Reverse(urgency), away, junction, bits: sink.bits, limit })
        });
        let mut waiting: Vec<_> = targets.collect::<Option<_>>()?;

        let (mut tree, mut route) = (vec![Branch { junction: root, hops: 0, delay: 0, bits: u32::MAX }], Vec::new());
        loop {
            waiting.sort_unstable_by_key(|&target| (target.bits.max(self.narrowest), Reverse(target)));
            let Some(target) = waiting.pop() else { return Some(route) };
            let may_exceed = target.limit < u32::MAX && surcharge.is_some();
            let mut limits = [target.limit].into_iter().chain(may_exceed.then_some(u32::MAX));
            limits.find_map(|limit| self.search_path(net, &tree, Target { limit, ..target }, &waiting, surcharge))?;
            let (first, mut junction) = (route.len(), target.junction);
            while let Some(resource) = self.labels[junction].way_in {
                waiting.iter_mut().for_each(|it| it.away = survey.distance(junction, it.junction).min(it.away));
                route.push(Hop { resource, tag: None });
                junction = problem.resources[resource].from;
            }
            route[first..].reverse();
            let mut last = *tree.iter().find(|branch| branch.junction == junction)?;
            for resource in route[first..].iter().map(|hop| &problem.resources[hop.resource]) {
                last = Branch {
                    junction: resource.to,
                    hops: last.hops + 1,
                    delay: last.delay + u64::from(resource.delay),
                    bits: last.bits.min(resource.bits),
                };
                tree.push(last);
            }
        }
    }

    /// A* from the whole tree, which it never enters again. Leaves the path in the labels.
    fn search_path(
        &mut self,
        net: NetId,
        tree: &[Branch],
        target: Target,
        waiting: &[Target],
        surcharge: Option<u64>,
    ) -> Option<()> {
        let (survey, Target { junction: goal, urgency: Reverse(urgency), bits, limit, .. }) = (self.survey, target);
        let estimate = |junction| {
            let delay = if urgency > 0 { urgency * u64::from(survey.delay(junction, goal)) } else { 0 };
            HOP * u64::from(survey.distance(junction, goal)) + delay
        };
        // With one way out of the source, that way has to lead on to the other sinks too.
        let junctions = &survey.problem.junctions;
        let is_trunk = !junctions[tree[0].junction].forks;
        let upcoming = &waiting[waiting.len().saturating_sub(LOOKAHEAD)..];
        self.search += 1;
        self.queue.clear();
        for branch in tree {
            self.labels[branch.junction] =
                Label { search: self.search, price: urgency * branch.delay, hops: branch.hops, way_in: None };
            if branch.bits >= bits && (tree.len() == 1 || junctions[branch.junction].forks) {
                self.queue.push(Reverse((urgency * branch.delay + estimate(branch.junction), branch.junction)));
            }
        }
        loop {
            let Reverse((bound, junction)) = self.queue.pop()?;
            let Label { price: paid, hops, .. } = self.labels[junction];
            if junction == goal {
                return Some(());
            } else if bound > paid + estimate(junction) {
                continue;
            }
            for &id in &survey.leaving[junction] {
                let (resource, next) = (&survey.problem.resources[id], survey.problem.resources[id].to);
                let strands_the_rest = is_trunk
                    && junction == tree[0].junction
                    && waiting.iter().any(|it| survey.distance(next, it.junction) == UNREACHABLE);
                let is_open = resource.bits >= bits && !strands_the_rest && !survey.bans.bar(net, id);
                let Some(toll) = self.toll(net, id, surcharge).filter(|_| is_open) else { continue };
                let lean = upcoming.iter().map(|it| survey.distance(next, it.junction).min(16)).min().unwrap_or(0);
                let price =
                    paid + toll + self.sharing(net, id, 0) + urgency * u64::from(resource.delay) + u64::from(lean);
                let label = self.labels[next];
                let is_better = label.search != self.search || label.way_in.is_some() && price < label.price;
                let left = survey.distance(next, goal);
                if is_better && left != UNREACHABLE && hops + u32::from(left) < limit {
                    self.labels[next] = Label { search: self.search, price, hops: hops + 1, way_in: Some(id) };
                    self.queue.push(Reverse((price + estimate(next), next)));
                }
            }
        }
    }

    fn toll(&self, net: NetId, resource: ResourceId, surcharge: Option<u64>) -> Option<u64> {
        let convoy = self.survey.problem.nets[net].convoy;
        let is_there = convoy.map(|convoy| self.convoys.get(&(convoy, resource)).is_some_and(|&members| members > 0));
        let base = HOP + self.history[resource] + if is_there == Some(false) { NEW_PLACE } else { 0 };
        match self.spare[resource] + i64::from(is_there == Some(true)) {
            1.. => Some(base),
            spare => Some(base + self.weights[resource] + base * surcharge? * (1 + spare.unsigned_abs()) / HOP),
        }
    }
}
