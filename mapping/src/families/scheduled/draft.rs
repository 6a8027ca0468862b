//! A schedule under negotiation: tasks and paths may crowd a slot, and a tie may be missed, each at a price.

use loom_encoders::Trip;
use loom_model::clocked::{Read, Timetable};
use loom_model::problem::{Hop, NetId, SiteId, TaskId};
use loom_model::{IdVec, Solution};

use super::array::{Array, TieId};
use super::board::{Board, Tenant};
use super::cycles::bounded;
use super::flood::{Flood, Query, Step};
use super::prices::{IDLING, LINK, REGISTER, WEIGHT};

/// No value is routed that would wait for longer.
const LONGEST_WAIT: i64 = 1 << 11;

pub(super) struct Draft<'a> {
    pub(super) array: &'a Array<'a>,
    pub(super) board: Board,
    pub(super) flood: Flood<'a>,
    pub(super) sites: IdVec<TaskId, Option<SiteId>>,
    pub(super) cycles: IdVec<TaskId, i32>,
    /// None for a tie that is missed. An order that is kept has an empty one.
    paths: IdVec<TieId, Option<Vec<Step>>>,
    /// What it costs to miss each tie.
    pub(super) weights: IdVec<TieId, u32>,
    /// The steps that each net had before a repair.
    former: IdVec<NetId, Vec<Step>>,
    own: Vec<Step>,
}

/// How a tie stands with its ends somewhere.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// From the result's landing to its reading, as far as a value can wait.
    pub(super) waits: usize,
    /// By how many cycles and sites it cannot be met.
    pub(super) excess: u32,
    /// The tolls of a path that nothing is in the way of.
    pub(super) tolls: u32,
}

impl<'a> Draft<'a> {
    pub(super) fn new(array: &'a Array, ii: u32, cycles: IdVec<TaskId, i32>) -> Self {
        Self {
            array,
            board: Board::new(&array.relays, ii),
            flood: Flood::new(&array.relays, &array.bans),
            sites: cycles.filled(None),
            cycles,
            paths: array.ties.filled(None),
            weights: array.ties.filled(WEIGHT),
            former: array.problem.nets.filled(Vec::new()),
            own: Vec::new(),
        }
    }

    /// Takes over all of a solution that rules allow, and at this II holds together.
    pub(super) fn adopt(&mut self, solution: &Solution) {
        let Array { problem, bans, ties, ties_of_net, .. } = self.array;
        let Some(Timetable { ii, cycles }) = &solution.timetable else { return };
        for task in problem.tasks.ids() {
            let cycle = cycles[task].filter(|&it| self.array.allows(task, it) && bounded(it.into()) == it);
            self.cycles[task] = cycle.unwrap_or(self.cycles[task]);
            let site = solution.placement[task].filter(|it| cycle.is_some() && problem.sites_of(task).contains(it));
            site.inspect(|&site| self.seat(task, site, self.cycles[task]));
        }
        for net in problem.nets.ids() {
            for (read, way) in problem.ways_to_reads(solution, net) {
                let is_barred = |hop: &Hop| {
                    problem.resources[hop.resource].capacity == 0
                        || bans.bar(net, hop.resource)
                        || bans.bar_tag(net, hop.resource, hop.age() as u32)
                };
                let holds = (*ii == self.board.ii || read.lag == 0)
                    && !way.iter().any(is_barred)
                    && bans.most_hops[net].is_none_or(|most| problem.links_among(&way) <= most as usize);
                let tie = ties_of_net[net].iter().find(|&&it| Read { task: ties[it].to, lag: ties[it].lag } == read);
                if let Some(&tie) = tie.filter(|&&it| holds && self.stretch_now(it).is_some_and(|it| it.excess == 0)) {
                    self.lay(tie, self.steps(net, &way));
                }
            }
        }
        ties.ids().filter(|&tie| ties[tie].net.is_none()).for_each(|order| self.route(order));
    }

    /// The routes of a solution that has been adopted pay no tolls.
    pub(super) fn favour_routes(&mut self, solution: &Solution) {
        self.former = solution.routes.entries().map(|(net, route)| self.steps(net, route)).collect();
    }

    fn steps(&self, net: NetId, hops: &[Hop]) -> Vec<Step> {
        let fired = self.cycles[self.array.problem.nets[net].source.task];
        let step =
            |hop: &Hop| Some((self.array.relays.of_resource[hop.resource]?, fired.checked_add_unsigned(hop.tag?)?));
        hops.iter().filter_map(step).collect()
    }

    pub(super) fn solution(&self) -> Solution {
        let Array { problem, relays, ties, .. } = self.array;
        let timetable = Some(Timetable { ii: self.board.ii, cycles: self.cycles.map(|&cycle| Some(cycle)) });
        let mut solution = Solution { placement: self.sites.clone(), timetable, ..Solution::empty(problem) };
        for (tie, path) in ties.iter().zip(self.paths.iter()) {
            let hop =
                |&(relay, cycle): &Step| Hop::aged(relays.all[relay].resource, cycle.abs_diff(self.cycles[tie.from]));
            tie.net.inspect(|&net| solution.routes[net].extend(path.iter().flatten().map(hop)));
        }
        problem.tidy_routes(&mut solution);
        solution
    }

    pub(super) fn seat(&mut self, task: TaskId, site: SiteId, cycle: i32) {
        (self.sites[task], self.cycles[task]) = (Some(site), cycle);
        self.board.enter(self.board.site_cell(site, self.board.slot(cycle)), Tenant::Task(task));
    }

    /// Its paths go too.
    pub(super) fn unseat(&mut self, task: TaskId) {
        self.array.ties_of_task[task].iter().for_each(|&tie| self.rip_up(tie));
        if let Some(site) = self.sites[task].take() {
            self.board.leave(self.board.site_cell(site, self.board.slot(self.cycles[task])), Tenant::Task(task));
        }
    }

    pub(super) fn is_task_troubled(&self, task: TaskId) -> bool {
        self.sites[task]
            .is_none_or(|site| self.board.is_crowded(self.board.site_cell(site, self.board.slot(self.cycles[task]))))
    }

    pub(super) fn is_missed(&self, tie: TieId) -> bool {
        self.paths[tie].is_none()
    }

    pub(super) fn is_tie_troubled(&self, tie: TieId) -> bool {
        let is_crowded =
            |&(relay, cycle): &Step| self.board.is_crowded(self.board.relay_cell(relay, self.board.slot(cycle)));
        self.paths[tie].as_ref().is_none_or(|path| path.iter().any(is_crowded))
    }

    /// An end with no site is taken to be as well placed as it could be.
    #[inline]
    pub(super) fn stretch(&self, tie: TieId, from: Option<SiteId>, to: Option<SiteId>, gap: i32) -> Stretch {
        let (Array { relays, clocking, ties, .. }, ii) = (self.array, i64::from(self.board.ii));
        let age = i64::from(gap) + i64::from(ties[tie].lag) * ii;
        if ties[tie].net.is_none() {
            return Stretch { waits: 0, excess: (1 - age).clamp(0, LONGEST_WAIT) as u32, tolls: 0 };
        }
        let waits = age - from.map_or(1, |site| i64::from(clocking.latencies[site]));
        let trip = from.zip(to).map_or(Trip { waits: 0, links: 0, detours: 0 }, |(from, to)| relays.trip(from, to));
        let (most, toll) = (self.longest_wait(), if relays.has_registers { REGISTER } else { IDLING });
        let late = (i64::from(trip.waits) - waits).max(waits - most).clamp(0, LONGEST_WAIT) as u32;
        let waits = waits.clamp(0, most) as u32;
        Stretch {
            waits: waits as usize,
            excess: late + u32::from(trip.detours),
            tolls: LINK * u32::from(trip.links) + toll * waits,
        }
    }

    fn longest_wait(&self) -> i64 {
        if self.array.relays.has_registers { LONGEST_WAIT } else { i64::from(self.board.ii) - 1 }
    }

    fn stretch_now(&self, id: TieId) -> Option<Stretch> {
        let tie = self.array.ties[id];
        let (from, to) = self.sites[tie.from].zip(self.sites[tie.to])?;
        Some(self.stretch(id, Some(from), Some(to), self.cycles[tie.to] - self.cycles[tie.from]))
    }

    /// What it costs to go without a path.
    #[inline]
    pub(super) fn price_of_missing(&self, tie: TieId, Stretch { excess, tolls, .. }: Stretch) -> u32 {
        tolls + self.weights[tie].saturating_mul(2 + excess).min(1 << 24) / 2
    }

    /// Floods from the end of a tie that has a site.
    pub(super) fn flood_from(&mut self, id: TieId, is_forward: bool, waits: usize, limit: u32, goal: Option<SiteId>) {
        let (Array { ties, ties_of_net, clocking, .. }, tie) = (self.array, self.array.ties[id]);
        let (Some(net), Some(site)) = (ties[id].net, self.sites[if is_forward { tie.from } else { tie.to }]) else {
            return;
        };
        let cycle = match is_forward {
            true => self.cycles[tie.from] + clocking.latencies[site] as i32,
            false => bounded(i64::from(self.cycles[tie.to]) + i64::from(tie.lag) * i64::from(self.board.ii)),
        };
        self.own.clear();
        self.own.extend(ties_of_net[net].iter().filter_map(|&it| self.paths[it].as_ref()).flatten());
        let former = if is_forward { &self.former[net][..] } else { &[] };
        let query = Query { net, is_forward, site, cycle, waits, limit, goal, own: &self.own, former };
        self.flood.run(&self.board, &query);
        if let Some(goal) = goal.filter(|&goal| self.flood.price(goal, waits) < u32::MAX) {
            let path = self.flood.path(goal, &query).collect();
            self.lay(id, path);
        }
    }

    /// Gives a tie the cheapest path, unless it is cheaper to miss it. Most paths are nearly straight, and quick to find.
    pub(super) fn route(&mut self, id: TieId) {
        self.rip_up(id);
        let (tie, Some(stretch @ Stretch { excess: 0, .. })) = (self.array.ties[id], self.stretch_now(id)) else {
            return;
        };
        if tie.net.is_none() {
            return self.paths[id] = Some(Vec::new());
        }
        let (straight, most) = (stretch.tolls + 2 * LINK + 1, self.price_of_missing(id, stretch));
        for limit in [straight, most].into_iter().skip(usize::from(!self.array.relays.has_registers)) {
            if self.is_missed(id) {
                self.flood_from(id, true, stretch.waits, limit, self.sites[tie.to]);
            }
        }
    }

    fn lay(&mut self, tie: TieId, path: Vec<Step>) {
        self.for_each_cell(tie, &path, Board::enter);
        self.paths[tie] = Some(path);
    }

    fn rip_up(&mut self, tie: TieId) {
        let path = self.paths[tie].take().unwrap_or_default();
        self.for_each_cell(tie, &path, Board::leave);
    }

    fn for_each_cell(&mut self, tie: TieId, path: &[Step], change: fn(&mut Board, usize, Tenant)) {
        let Some(net) = self.array.ties[tie].net else { return };
        for &(relay, cycle) in path {
            let cell = self.board.relay_cell(relay, self.board.slot(cycle));
            change(&mut self.board, cell, Tenant::Value(net, cycle));
        }
    }
}
