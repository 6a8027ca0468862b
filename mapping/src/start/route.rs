//! Routing by negotiation (PathFinder): nets may overload a resource, at a price that rises until they part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use loom_encoders::{Survey, UNREACHABLE};
use loom_model::problem::{Hop, JunctionId, NetId, ResourceId};
use loom_model::{IdVec, Solution};
use rand::seq::SliceRandom;

use crate::Settings;
use crate::settings::Random;

/// The price of a hop over a resource that nobody disputes.
const HOP: u64 = 256;
/// What each round of overload adds to a resource's price for good.
const HISTORY: u64 = HOP / 4;
/// The surcharge for overloading a resource, in hops: at first, its growth each round, and its cap.
const PRESSURE: (f64, f64, f64) = (0.3, 1.12, 20.0);
/// Rounds without a new least overload before giving up.
const PATIENCE: usize = 120;
/// While heading for one sink, a path leans towards this many of the next.
const LOOKAHEAD: usize = 3;

pub(super) struct Router<'a> {
    survey: &'a Survey<'a>,
    solution: Solution,
    /// How many more nets each resource can take; negative if it is overloaded.
    spare: IdVec<ResourceId, i64>,
    history: IdVec<ResourceId, u64>,
    labels: IdVec<JunctionId, Label>,
    /// Labels of earlier searches are told apart by this, and need no clearing.
    search: u32,
    queue: BinaryHeap<Reverse<(u64, JunctionId)>>,
}

#[derive(Clone, Copy, Default)]
struct Label {
    search: u32,
    price: u64,
    way_in: Option<ResourceId>,
}

impl<'a> Router<'a> {
    pub(super) fn new(survey: &'a Survey, solution: Solution) -> Self {
        let (problem, load) = (survey.problem, solution.load(survey.problem));
        Self {
            survey,
            solution,
            spare: problem.resources.entries().map(|(id, it)| i64::from(it.room()) - i64::from(load[id])).collect(),
            history: problem.resources.filled(0),
            labels: problem.junctions.filled(Label::default()),
            search: 0,
            queue: BinaryHeap::new(),
        }
    }

    /// Routes every net. Returns the round with the least overload, which is none if negotiation succeeds.
    pub(super) fn negotiate(mut self, settings: &Settings, random: &mut Random) -> Solution {
        let (mut pressure, growth, cap) = PRESSURE;
        let mut nets = Vec::from_iter(self.survey.problem.nets.ids());
        let (mut best, mut least, mut idle) = (self.solution.clone(), i64::MAX, 0);
        while least > 0 && idle < settings.scaled(PATIENCE) && !settings.stop.is_due() {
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

    /// Reroutes nets over spare capacity until none gets shorter.
    pub(super) fn shorten(mut self) -> Solution {
        loop {
            let before = self.solution.hops();
            for net in self.survey.problem.nets.ids() {
                let old = self.replace(net, Vec::new());
                let new = self.grow_tree(net, None).filter(|new| new.len() <= old.len());
                self.replace(net, new.unwrap_or(old));
            }
            if self.solution.hops() == before {
                return self.solution;
            }
        }
    }

    fn replace(&mut self, net: NetId, route: Vec<Hop>) -> Vec<Hop> {
        route.iter().for_each(|hop| self.spare[hop.resource] -= 1);
        let old = std::mem::replace(&mut self.solution.routes[net], route);
        old.iter().for_each(|hop| self.spare[hop.resource] += 1);
        old
    }

    /// Joins the sinks to the tree, nearest first. Without a `surcharge`, full resources are closed.
    fn grow_tree(&mut self, net: NetId, surcharge: Option<u64>) -> Option<Vec<Hop>> {
        let (survey, problem) = (self.survey, self.survey.problem);
        let site = |task| Some(&problem.sites[self.solution.placement[task]?]);
        let root = site(problem.nets[net].source)?.output;
        let inputs = problem.nets[net].sinks.iter().map(|&sink| Some(site(sink)?.input));
        let mut waiting: Vec<_> =
            inputs.map(|input| Some((survey.distance(root, input?), input?))).collect::<Option<_>>()?;

        let (mut tree, mut route) = (vec![root], Vec::new());
        loop {
            waiting.sort_unstable_by_key(|&sink| Reverse(sink));
            let Some((_, sink)) = waiting.pop() else { return Some(route) };
            self.search_path(&tree, sink, &waiting[waiting.len().saturating_sub(LOOKAHEAD)..], surcharge)?;
            let (branch, mut junction) = (route.len(), sink);
            while let Some(resource) = self.labels[junction].way_in {
                waiting.iter_mut().for_each(|(away, sink)| *away = survey.distance(junction, *sink).min(*away));
                tree.push(junction);
                route.push(Hop { resource, tag: None });
                junction = problem.resources[resource].from;
            }
            route[branch..].reverse();
        }
    }

    /// A* from the whole tree. Leaves the path in the labels.
    fn search_path(
        &mut self,
        tree: &[JunctionId],
        goal: JunctionId,
        upcoming: &[(u8, JunctionId)],
        surcharge: Option<u64>,
    ) -> Option<()> {
        let survey = self.survey;
        let estimate = |junction| HOP * u64::from(survey.distance(junction, goal));
        self.search += 1;
        self.queue.clear();
        for &junction in tree {
            self.labels[junction] = Label { search: self.search, price: 0, way_in: None };
            self.queue.push(Reverse((estimate(junction), junction)));
        }
        loop {
            let Reverse((bound, junction)) = self.queue.pop()?;
            let paid = self.labels[junction].price;
            if junction == goal {
                return Some(());
            } else if bound > paid + estimate(junction) {
                continue;
            }
            for &resource in &survey.leaving[junction] {
                let next = survey.problem.resources[resource].to;
                let Some(toll) = self.toll(resource, surcharge) else { continue };
                let lean = upcoming.iter().map(|&(_, sink)| survey.distance(next, sink).min(16)).min().unwrap_or(0);
                let price = paid + toll + u64::from(lean);
                let is_better = self.labels[next].search != self.search || price < self.labels[next].price;
                if is_better && survey.distance(next, goal) != UNREACHABLE {
                    self.labels[next] = Label { search: self.search, price, way_in: Some(resource) };
                    self.queue.push(Reverse((price + estimate(next), next)));
                }
            }
        }
    }

    fn toll(&self, resource: ResourceId, surcharge: Option<u64>) -> Option<u64> {
        let base = HOP + self.history[resource];
        match self.spare[resource] {
            1.. => Some(base),
            spare => Some(base + base * surcharge? * (1 + spare.unsigned_abs()) / HOP),
        }
    }
}
