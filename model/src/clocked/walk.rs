//! Following one net's value from its producer, cycle by cycle.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use indexmap::IndexMap;

use super::{Passage, Read};
use crate::problem::{Hop, NetId, ResourceId};
use crate::{Problem, Solution};

/// The hops that the value reaches, each after the one before it.
#[derive(Default)]
pub(super) struct Walk {
    pub(super) arrivals: IndexMap<Hop, Arrival>,
    /// The last hop to each read that is served. There is none if the result lands where it is read.
    pub(super) served: IndexMap<Read, Option<Hop>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrival {
    /// Of several ways, one that idles its site least is taken.
    idles: u32,
    /// On leaving the hop.
    age: u32,
    /// The links that have been crossed in this cycle.
    pub(super) links: u32,
    before: Option<Hop>,
}

impl Walk {
    /// The hops that lead to these, and these themselves.
    pub(super) fn leading_to(&self, ends: impl IntoIterator<Item = Hop>) -> BTreeSet<Hop> {
        let mut found = BTreeSet::new();
        for end in ends {
            self.back_from(Some(end)).take_while(|&hop| found.insert(hop)).for_each(drop);
        }
        found
    }

    fn back_from(&self, end: Option<Hop>) -> impl Iterator<Item = Hop> {
        std::iter::successors(end, |hop| self.arrivals.get(hop)?.before)
    }

    pub(super) fn last_hops(&self) -> impl Iterator<Item = Hop> {
        self.served.values().flatten().copied()
    }
}

impl Problem {
    /// With `implies`, it also takes hops that are not in the route and that no mapping lists. There is none for a net whose
    /// producer has no site or no cycle.
    pub(super) fn walk(&self, solution: &Solution, net: NetId, implies: bool) -> Option<Walk> {
        let ((clocking, timetable), source) = (self.timed(solution)?, self.nets[net].source);
        let (site, _) = solution.placement[source.task].zip(timetable.cycle(source.task))?;
        let (given, latency) = (BTreeSet::from_iter(solution.routes[net].iter().copied()), clocking.latencies[site]);
        let wanted = clocking.reads[net].iter().filter_map(|&read| {
            let age = u32::try_from(timetable.age(source.task, read)?).ok()?;
            Some((read, (self.sites[solution.placement[read.task]?].input(0), age)))
        });
        let wanted = Vec::from_iter(wanted);
        let oldest = wanted.iter().map(|(_, (_, age))| *age).chain(given.iter().filter_map(|hop| hop.tag)).max();
        let fresh = latency..latency + timetable.ii;

        let (mut walk, mut open) = (Walk::default(), BinaryHeap::new());
        let offer = |open: &mut BinaryHeap<_>, resource: ResourceId, from: Arrival| {
            let (passage, hop) = (clocking.passages[resource], Hop::aged(resource, from.age));
            let is_idle = matches!(passage, Passage::Idle(_));
            let is_implied = implies && !passage.is_contended() && Some(from.age) <= oldest;
            if (is_implied || given.contains(&hop)) && (!is_idle || fresh.contains(&from.age)) {
                let links = if passage.delay() > 0 { 0 } else { from.links + u32::from(passage.is_link()) };
                let (idles, age) = (from.idles + u32::from(is_idle), from.age + passage.delay());
                open.push(Reverse((Arrival { idles, age, links, ..from }, hop)));
            }
        };
        let serve = |walk: &mut Walk, spot, last| {
            wanted.iter().filter(|it| it.1 == spot).for_each(|&(read, _)| _ = walk.served.entry(read).or_insert(last));
        };
        serve(&mut walk, (self.sites[site].output(source.pin), latency), None);
        for &resource in &clocking.first[site] {
            let ages = match clocking.passages[resource] {
                Passage::File(_) => wanted.iter().map(|(_, (_, age))| *age).filter(|age| fresh.contains(age)).collect(),
                _ => vec![latency],
            };
            ages.into_iter().for_each(|age| offer(&mut open, resource, Arrival { age, ..Arrival::default() }));
        }
        while let Some(Reverse((arrival, hop))) = open.pop() {
            if !walk.arrivals.contains_key(&hop) {
                walk.arrivals.insert(hop, arrival);
                serve(&mut walk, (self.resources[hop.resource].to, arrival.age), Some(hop));
                let onward = Arrival { before: Some(hop), ..arrival };
                clocking.next[hop.resource].iter().for_each(|&next| offer(&mut open, next, onward));
            }
        }
        Some(walk)
    }

    /// Gives each route of a clocked problem the hops that its others imply, and lists it in order of time. Hops that the
    /// value never reaches come last.
    pub fn complete_routes(&self, solution: &mut Solution) {
        for net in self.nets.ids() {
            let Some(walk) = self.walk(solution, net, true) else { continue };
            let given = BTreeSet::from_iter(solution.routes[net].drain(..));
            let kept = walk.leading_to(walk.last_hops().chain(given.iter().copied()));
            let stray = given.into_iter().filter(|hop| !walk.arrivals.contains_key(hop));
            solution.routes[net] =
                walk.arrivals.keys().copied().filter(|hop| kept.contains(hop)).chain(stray).collect();
        }
    }

    /// The solution with the implied hops that would serve each mistimed read in some other cycle. A repair that only
    /// retimes such a read has then rerouted nothing.
    pub fn with_mistimed_reads_joined(&self, solution: &Solution) -> Solution {
        let mut joined = solution.clone();
        let Some((clocking, _)) = self.timed(solution) else { return joined };
        for net in self.nets.ids() {
            let Some(walk) = self.walk(solution, net, false) else { continue };
            let landing = solution.placement[self.nets[net].source.task].map(|site| clocking.latencies[site]);
            let ages = BTreeSet::from_iter(walk.arrivals.values().map(|it| it.age).chain(landing));
            for &read in clocking.reads[net].iter().filter(|&read| !walk.served.contains_key(read)) {
                let way = ages.iter().find_map(|&age| self.way_at_age(solution, net, read, age));
                let route = &mut joined.routes[net];
                route.extend(Vec::from_iter(way.into_iter().flatten().filter(|hop| !route.contains(hop))));
            }
        }
        joined
    }

    fn way_at_age(&self, solution: &Solution, net: NetId, read: Read, age: u32) -> Option<BTreeSet<Hop>> {
        let mut retimed = solution.clone();
        let timetable = retimed.timetable.as_mut()?;
        let delay = i64::from(age) - timetable.age(self.nets[net].source.task, read)?;
        timetable.cycles[read.task] = i32::try_from(timetable.cycle(read.task)? + delay).ok();
        let walk = self.walk(&retimed, net, true)?;
        Some(walk.leading_to(*walk.served.get(&read)?))
    }

    /// Completes each route from the hops that a mapping would list, without any that no reader needs.
    pub fn tidy_routes(&self, solution: &mut Solution) {
        let Some(clocking) = &self.clocking else { return };
        for net in self.nets.ids() {
            solution.routes[net].retain(|hop| clocking.passages[hop.resource].is_contended());
            let walk = self.walk(solution, net, true).unwrap_or_default();
            let kept = walk.leading_to(walk.last_hops());
            solution.routes[net] = walk.arrivals.into_keys().filter(|hop| kept.contains(hop)).collect();
        }
    }

    /// The hops to each read of a clocked net that its route serves, from the producer on.
    pub fn ways_to_reads(&self, solution: &Solution, net: NetId) -> Vec<(Read, Vec<Hop>)> {
        let walk = self.walk(solution, net, false).unwrap_or_default();
        let way = |last| Vec::from_iter(walk.back_from(last)).into_iter().rev().collect();
        walk.served.iter().map(|(&read, &last)| (read, way(last))).collect()
    }
}
