//! The rules of a clocked problem, checked by arithmetic on ages and slots.

use std::collections::{BTreeMap, BTreeSet};

use super::{Clocking, Order, Passage, Timetable};
use crate::problem::{Hop, NetId, ResourceId, SiteId};
use crate::{Problem, Solution, Violation};

struct Verifier<'a> {
    problem: &'a Problem,
    solution: &'a Solution,
    clocking: &'a Clocking,
    timetable: &'a Timetable,
    found: Vec<Violation>,
}

impl Problem {
    pub(crate) fn timing_violations(&self, clocking: &Clocking, solution: &Solution) -> Vec<Violation> {
        let Some((_, timetable)) = self.timed(solution) else {
            return vec![Violation::BadInterval { contexts: clocking.contexts }];
        };
        let mut verifier = Verifier { problem: self, solution, clocking, timetable, found: Vec::new() };
        verifier.tasks_have_slots_of_their_own();
        verifier.orders_are_kept();
        self.nets.ids().for_each(|net| verifier.route_is_on_time(net));
        verifier.resources_carry_one_value_at_a_time();
        verifier.found
    }
}

impl Verifier<'_> {
    /// Each hop of each net whose producer has a cycle, with its own cycle.
    fn hops(&self) -> impl Iterator<Item = (NetId, Hop, i64)> {
        self.solution.routes.entries().flat_map(|(net, route)| {
            let fired = self.timetable.cycle(self.problem.nets[net].source.task);
            route.iter().filter_map(move |&hop| Some((net, hop, fired? + hop.age())))
        })
    }

    fn tasks_have_slots_of_their_own(&mut self) {
        let Self { problem, clocking, timetable, .. } = *self;
        let mut tenants = BTreeMap::<(SiteId, u32), [Vec<String>; 2]>::new();
        for (id, task) in problem.tasks.entries() {
            match (self.solution.placement[id], timetable.cycle(id)) {
                (_, None) => self.found.push(Violation::Unscheduled { task: task.name.clone() }),
                (Some(site), Some(cycle)) => {
                    tenants.entry((site, timetable.slot(cycle))).or_default()[0].push(task.name.clone());
                }
                (None, _) => {}
            }
        }
        for (net, hop, cycle) in self.hops() {
            if let Passage::Idle(site) = clocking.passages[hop.resource] {
                let slot = timetable.slot(cycle + 1 - i64::from(clocking.latencies[site]));
                tenants.entry((site, slot)).or_default()[1].push(problem.nets[net].name.clone());
            }
        }
        // Of two results that wait, one has already overwritten the other.
        for ((site, slot), [tasks, waiting]) in tenants {
            let site = || problem.sites[site].name.clone();
            if let Some(task) = tasks.first() {
                let overwritten = |net| Violation::Overwritten { net, site: site(), task: task.clone() };
                self.found.extend(waiting.into_iter().map(overwritten));
            }
            self.found.extend((tasks.len() > 1).then(|| Violation::SlotTaken { site: site(), slot, tasks }));
        }
    }

    fn orders_are_kept(&mut self) {
        for &Order { earlier, later, lag } in &self.clocking.orders {
            if self.timetable.age(earlier, super::Read { task: later, lag }).is_some_and(|gap| gap < 1) {
                let [earlier, later] = [earlier, later].map(|task| self.problem.tasks[task].name.clone());
                self.found.push(Violation::OutOfOrder { earlier, later, lag });
            }
        }
    }

    fn route_is_on_time(&mut self, id: NetId) {
        let Self { problem, solution, clocking, timetable, .. } = *self;
        let Some(walk) = problem.walk(solution, id, false) else { return };
        let (net, mut is_whole) = (|| problem.nets[id].name.clone(), true);
        for &read in clocking.reads[id].iter().filter(|read| !walk.served.contains_key(*read)) {
            is_whole = false;
            let age = solution.placement[read.task].and(timetable.age(problem.nets[id].source.task, read));
            let sink = problem.tasks[read.task].name.clone();
            self.found.extend(age.map(|age| Violation::Mistimed { net: net(), sink, age }));
        }
        let needed = walk.leading_to(walk.last_hops());
        for hop in &solution.routes[id] {
            let resource = || format!("{} at age {}", problem.resources[hop.resource].name, hop.age());
            let passage = clocking.passages[hop.resource];
            self.found.extend(match walk.arrivals.get(hop) {
                None => Some(Violation::Detached { net: net(), resource: resource() }),
                Some(it) if passage.is_link() && it.links > clocking.links_per_cycle => {
                    Some(Violation::TooFar { net: net(), resource: resource(), links: clocking.links_per_cycle })
                }
                Some(_) if is_whole && passage.is_contended() && !needed.contains(hop) => {
                    Some(Violation::DeadEnd { net: net(), resource: resource() })
                }
                Some(_) => None,
            });
        }
    }

    fn resources_carry_one_value_at_a_time(&mut self) {
        let mut values = BTreeMap::<(ResourceId, u32), BTreeSet<(NetId, i64)>>::new();
        for (net, hop, cycle) in self.hops().filter(|(_, hop, _)| self.clocking.passages[hop.resource].is_contended()) {
            values.entry((hop.resource, self.timetable.slot(cycle))).or_default().insert((net, cycle));
        }
        for ((resource, slot), values) in values.into_iter().filter(|(_, values)| values.len() > 1) {
            let nets = values.into_iter().map(|(net, _)| self.problem.nets[net].name.clone()).collect();
            self.found.push(Violation::Collision {
                resource: self.problem.resources[resource].name.clone(),
                slot,
                nets,
            });
        }
    }
}
