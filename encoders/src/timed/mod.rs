//! Sites, cycles and routes of a clocked problem at one II, in one Boolean model.
//!
//! | Variable | True when |
//! |---|---|
//! | `place[t, s]`, `fires[t, c]` | task t is on site s; it fires in cycle c |
//! | `takes[t, s, k]` | it has slot k of site s |
//! | `uses[n, r, c]` | net n's value is on relay r in cycle c |
//! | `flows[n, r, c, d]` | and it has come there over at most d links in that cycle |
//!
//! - Each task has one site and one cycle, and a slot has one tenant (here).
//! - Two tasks that a net or an order joins have sites and cycles that suit each other, seen from either (here).
//! - A value that is read has come from a relay, and so on back to its producer (`routes`).
//! - Rules hold (`rules`).
//!
//! Cycles are confined to windows, so the model can find a solution, and cannot show that there is none.

mod routes;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use loom_model::clocked::{Passage, Timetable};
use loom_model::problem::{Hop, NetId, SiteId, TaskId};
use loom_model::{IdVec, Solution};
use loom_solvers::{Assignment, Clauses, Lit};

use crate::common::{group, steered_nets};
use crate::{RelayId, Relays};

/// What a model may change.
pub struct Leeway {
    pub ii: u32,
    /// The cycles of each free task. The others keep their sites and cycles.
    pub windows: IdVec<TaskId, Option<RangeInclusive<i32>>>,
    /// Must include every net of the free tasks.
    pub nets: BTreeSet<NetId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Site(SiteId),
    Relay(RelayId),
}

pub struct Timed<'a> {
    relays: &'a Relays<'a>,
    current: &'a Solution,
    leeway: &'a Leeway,
    always: Lit,
    place: IdVec<TaskId, BTreeMap<SiteId, Lit>>,
    fires: IdVec<TaskId, BTreeMap<i32, Lit>>,
    uses: IdVec<NetId, BTreeMap<(RelayId, i32), Lit>>,
    /// Each rule that has a weight, as a literal that implies it.
    pub wishes: Vec<(Lit, u32)>,
}

impl Leeway {
    /// The variables of its model, roughly.
    pub fn size(&self, relays: &Relays, current: &Solution) -> usize {
        let window = |task: TaskId| {
            let now = current.timetable.as_ref().and_then(|it| it.cycles[task]).unwrap_or(0);
            self.windows[task].clone().unwrap_or(now..=now)
        };
        let span = |&net: &NetId| {
            let reads = relays.clocking.reads[net].iter();
            let last = reads.map(|it| i64::from(*window(it.task).end()) + i64::from(it.lag) * i64::from(self.ii)).max();
            (last.unwrap_or(0) - i64::from(*window(relays.problem.nets[net].source.task).start())).max(0) as usize
        };
        self.nets
            .iter()
            .map(span)
            .sum::<usize>()
            .saturating_mul(relays.all.len() * relays.clocking.links_per_cycle as usize)
    }
}

impl<'a> Timed<'a> {
    /// Each variable is hinted with its value in `current`. The routes of `exacting` nets have no hop that leads nowhere,
    /// and nor have those that a rule wants on some resource.
    pub fn encode(
        model: &mut impl Clauses,
        relays: &'a Relays,
        current: &'a Solution,
        leeway: &'a Leeway,
        exacting: &BTreeSet<NetId>,
    ) -> Self {
        let (problem, always) = (relays.problem, model.variable(true));
        model.clause([always]);
        let (place, fires, wishes) = Default::default();
        let mut timed =
            Self { relays, current, leeway, always, place, fires, uses: problem.nets.filled(BTreeMap::new()), wishes };
        problem.tasks.ids().for_each(|task| timed.task_has_one_site_and_cycle(model, task));
        timed.joined_tasks_suit_each_other(model);
        let exacting = exacting | &steered_nets(problem);
        for net in problem.nets.ids() {
            timed.uses[net] = match leeway.nets.contains(&net) {
                true => timed.value_reaches_its_readers(model, net, exacting.contains(&net)),
                false => timed.current_uses(net).map(|it| (it, always)).collect(),
            };
        }
        timed.slots_have_one_tenant(model);
        timed.rules_hold(model);
        timed
    }

    pub fn puts(&self, task: TaskId, site: SiteId) -> Option<Lit> {
        self.place[task].get(&site).copied()
    }

    pub fn fires_in(&self, task: TaskId, cycle: i32) -> Option<Lit> {
        self.fires[task].get(&cycle).copied()
    }

    pub fn decode(&self, assignment: &Assignment) -> Solution {
        fn chosen<T: Copy>(choices: &BTreeMap<T, Lit>, assignment: &Assignment) -> Option<T> {
            choices.iter().find(|(_, lit)| assignment[**lit]).map(|(&it, _)| it)
        }
        let (problem, cycles) = (self.relays.problem, self.fires.map(|it| chosen(it, assignment)));
        let route = |(net, uses): (NetId, &BTreeMap<(RelayId, i32), Lit>)| {
            let hop = |(&(relay, cycle), _): (&(RelayId, i32), _)| {
                let age = u32::try_from(cycle - cycles[problem.nets[net].source.task]?).ok()?;
                Some(Hop::aged(self.relays.all[relay].resource, age))
            };
            uses.iter().filter(|(_, lit)| assignment[**lit]).filter_map(hop).collect()
        };
        let mut solution = Solution {
            placement: self.place.map(|it| chosen(it, assignment)),
            routes: self.uses.entries().map(route).collect(),
            timetable: Some(Timetable { ii: self.leeway.ii, cycles }),
            ..Solution::empty(problem)
        };
        problem.tidy_routes(&mut solution);
        solution
    }

    fn current_cycle(&self, task: TaskId) -> Option<i32> {
        self.current.timetable.as_ref()?.cycles[task]
    }

    fn current_uses(&self, net: NetId) -> impl Iterator<Item = (RelayId, i32)> {
        let fired = self.current_cycle(self.relays.problem.nets[net].source.task);
        let step =
            move |hop: &Hop| Some((self.relays.of_resource[hop.resource]?, fired?.checked_add_unsigned(hop.tag?)?));
        self.current.routes[net].iter().filter_map(step)
    }

    fn task_has_one_site_and_cycle(&mut self, model: &mut impl Clauses, task: TaskId) {
        fn one_of<T: Ord + Copy>(
            model: &mut impl Clauses,
            all: impl Iterator<Item = T>,
            now: Option<T>,
        ) -> BTreeMap<T, Lit> {
            let choices = BTreeMap::from_iter(all.map(|it| (it, model.variable(now == Some(it)))));
            model.clause(choices.values().copied());
            model.at_most(1, &Vec::from_iter(choices.values().copied()));
            choices
        }
        let (site, cycle) = (self.current.placement[task], self.current_cycle(task));
        let (place, fires) = match self.leeway.windows[task].clone() {
            Some(window) => {
                (one_of(model, self.relays.problem.sites_of(task).iter().copied(), site), one_of(model, window, cycle))
            }
            None => (
                site.iter().map(|&it| (it, self.always)).collect(),
                cycle.iter().map(|&it| (it, self.always)).collect(),
            ),
        };
        self.place.push(place);
        self.fires.push(fires);
    }

    /// Routes imply most of this, and a solver would be slow to find that out.
    fn joined_tasks_suit_each_other(&self, model: &mut impl Clauses) {
        let (Relays { problem, clocking, has_registers, .. }, ii) = (self.relays, i64::from(self.leeway.ii));
        for (net, reads) in problem.nets.iter().zip(clocking.reads.iter()) {
            let source = net.source.task;
            let latencies = || self.place[source].keys().map(|&site| i64::from(clocking.latencies[site]));
            let oldest = if *has_registers { i64::MAX } else { latencies().max().unwrap_or(0) + ii - 1 };
            let ages = latencies().min().unwrap_or(0)..=oldest;
            for read in reads.iter().filter(|read| read.task != source) {
                let is_timely = |from, to| ages.contains(&(i64::from(to) + i64::from(read.lag) * ii - i64::from(from)));
                support(model, &self.fires[source], &self.fires[read.task], is_timely);
                support(model, &self.place[source], &self.place[read.task], |from, to| {
                    self.relays.trip(from, to).detours == 0
                });
            }
        }
        for order in clocking.orders.iter().filter(|order| order.earlier != order.later) {
            let is_kept = |earlier, later| i64::from(later) + i64::from(order.lag) * ii > i64::from(earlier);
            support(model, &self.fires[order.earlier], &self.fires[order.later], is_kept);
        }
    }

    fn slots_have_one_tenant(&self, model: &mut impl Clauses) {
        let slot = |cycle: i32| cycle.rem_euclid(self.leeway.ii as i32);
        let mut tenants = BTreeMap::<(Holder, i32), Vec<Lit>>::new();
        for (task, (place, fires)) in self.place.ids().zip(self.place.iter().zip(self.fires.iter())) {
            for (k, cycles) in group(fires.iter().map(|(&cycle, &lit)| (slot(cycle), lit))) {
                let is_now = self.current_cycle(task).map(slot) == Some(k);
                let in_slot = if let [only] = cycles[..] { only } else { model.variable(is_now) };
                cycles.iter().filter(|&&it| it != in_slot).for_each(|&fires| model.clause([!fires, in_slot]));
                for (&site, &is_on) in place {
                    let takes = model.variable(is_now && self.current.placement[task] == Some(site));
                    model.clause([!is_on, !in_slot, takes]);
                    tenants.entry((Holder::Site(site), k)).or_default().push(takes);
                }
            }
        }
        for (&(relay, cycle), &uses) in self.uses.iter().flatten() {
            let holder = match self.relays.all[relay].passage {
                Passage::Idle(site) => {
                    (Holder::Site(site), slot(cycle + 1 - self.relays.clocking.latencies[site] as i32))
                }
                Passage::Tap => continue,
                _ => (Holder::Relay(relay), slot(cycle)),
            };
            tenants.entry(holder).or_default().push(uses);
        }
        tenants.values().for_each(|tenants| model.at_most(1, tenants));
    }

    fn source(&self, net: NetId) -> TaskId {
        self.relays.problem.nets[net].source.task
    }
}

/// Each choice on one side needs one on the other that suits it.
fn support<T: Copy>(
    model: &mut impl Clauses,
    first: &BTreeMap<T, Lit>,
    second: &BTreeMap<T, Lit>,
    suit: impl Fn(T, T) -> bool,
) {
    for (own, others, is_first) in [(first, second, true), (second, first, false)] {
        for (&mine, &lit) in own {
            let suits = |&(&theirs, _): &(&T, &Lit)| if is_first { suit(mine, theirs) } else { suit(theirs, mine) };
            let suitable = Vec::from_iter(others.iter().filter(suits).map(|(_, &it)| it));
            if suitable.len() < others.len() {
                model.clause(suitable.into_iter().chain([!lit]));
            }
        }
    }
}
