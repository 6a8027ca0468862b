//! Scheduling, placing and routing at one II, by negotiation.
//!
//! A task that is in trouble is lifted with its paths, and put in the site and cycle where it and they cost least. Each
//! round of trouble makes a slot or a missed tie dearer, until it is cheaper for others to make way.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Solution};
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{Rng, RngExt};

use super::array::{Array, TieId};
use super::cycles::{Gaps, bounded};
use super::draft::Draft;
use super::prices::{LINK, MISSED, MOVING, RETIMING, forgiven};
use crate::settings::Random;

/// Old disputes are partly forgiven once in so many rounds.
const MEMORY: u32 = 50;
/// A move looks this many cycles either way, and one in so many looks over a whole II.
const RADIUS: u32 = 3;
const WIDE_MOVES: u32 = 8;
/// After one move in so many, a neighbour moves too. It may be in the way, though it is in no trouble.
const STIRS: u32 = 10;
/// Up to this much is added to each price at random.
const NOISE: u64 = 10;
/// A flood for a move goes no further than this beyond the tolls.
const FLOOD_LIMIT: u32 = 64;

pub(super) struct Negotiation<'a> {
    draft: Draft<'a>,
    /// In a repair, where each task was.
    homes: IdVec<TaskId, Option<(SiteId, Option<i32>)>>,
    is_repair: bool,
    /// The price of each cycle of a window, on each site of a task.
    prices: Vec<u32>,
    random: Random,
    work: usize,
}

#[derive(Clone, Copy)]
enum Trouble {
    Task(TaskId),
    Tie(TieId),
}

impl<'a> Negotiation<'a> {
    pub(super) fn new(array: &'a Array, ii: u32, random: Random) -> Self {
        let draft = Draft::new(array, ii, Gaps::new(array, ii).with_short_waits(array, ii));
        Self { homes: draft.cycles.filled(None), draft, is_repair: false, prices: Vec::new(), random, work: 0 }
    }

    pub(super) fn start_from(&mut self, solution: &Solution) {
        self.draft.adopt(solution);
    }

    /// Makes it a repair, which pays for each change.
    pub(super) fn keep_near(&mut self, former: &Solution) {
        let cycle = |task: TaskId| former.timetable.as_ref()?.cycles[task];
        self.homes = former.placement.entries().map(|(task, &site)| Some((site?, cycle(task)))).collect();
        self.draft.favour_routes(former);
        self.is_repair = true;
    }

    pub(super) fn work(&self) -> usize {
        self.work + self.draft.flood.work
    }

    /// Goes on for as long as `may_go_on` says of the work done. What it gives may break the rules that it does not heed.
    pub(super) fn run(&mut self, may_go_on: impl Fn(usize) -> bool) -> Option<Solution> {
        let array = self.draft.array;
        for task in self.joined_order() {
            if self.draft.sites[task].is_none() && may_go_on(self.work() / 4) {
                self.reseat(task);
            }
        }
        for round in 1_u32.. {
            let tasks = array.problem.tasks.ids().filter(|&task| self.draft.is_task_troubled(task)).map(Trouble::Task);
            let ties = array.ties.ids().filter(|&tie| self.draft.is_tie_troubled(tie)).map(Trouble::Tie);
            let mut troubles = Vec::from_iter(tasks.chain(ties));
            self.work += 1 + array.ties.len() / 4;
            if troubles.is_empty() || !may_go_on(self.work()) {
                return troubles.is_empty().then(|| self.draft.solution());
            }
            self.raise_prices(round);
            troubles.shuffle(&mut self.random);
            for trouble in troubles {
                if may_go_on(self.work()) {
                    self.settle(trouble);
                }
            }
        }
        None
    }

    /// Breadth first from a task at random, so that each has a neighbour to be put beside.
    fn joined_order(&mut self) -> Vec<TaskId> {
        let array = self.draft.array;
        let (mut roots, mut order) = (Vec::from_iter(array.problem.tasks.ids()), Vec::new());
        roots.shuffle(&mut self.random);
        roots.sort_by_key(|&task| (self.draft.sites[task].is_none(), array.problem.sites_of(task).len()));
        let mut is_met = array.problem.tasks.filled(false);
        for root in roots {
            let mut open = VecDeque::from([root]);
            while let Some(task) = open.pop_front() {
                if !std::mem::replace(&mut is_met[task], true) {
                    order.push(task);
                    open.extend(array.neighbours(task));
                }
            }
        }
        order
    }

    fn raise_prices(&mut self, round: u32) {
        self.draft.board.raise_prices();
        let forgives = round.is_multiple_of(MEMORY) && !self.is_repair;
        for tie in self.draft.weights.ids() {
            let weight = self.draft.weights[tie] + if self.draft.is_missed(tie) { MISSED } else { 0 };
            self.draft.weights[tie] = if forgives { forgiven(weight) } else { weight };
        }
        if forgives {
            self.draft.board.forgive();
        }
    }

    fn settle(&mut self, trouble: Trouble) {
        let array = self.draft.array;
        let task = match trouble {
            Trouble::Task(task) if self.draft.is_task_troubled(task) => task,
            Trouble::Tie(tie) if self.draft.is_tie_troubled(tie) => {
                if array.relays.has_registers || self.draft.is_missed(tie) {
                    self.draft.route(tie);
                }
                match self.random.random::<bool>() {
                    _ if !self.draft.is_tie_troubled(tie) => return,
                    true => array.ties[tie].from,
                    false => array.ties[tie].to,
                }
            }
            _ => return,
        };
        self.reseat(task);
        if !self.is_repair && self.random.random_ratio(1, STIRS) {
            array.neighbours(task).choose(&mut self.random).into_iter().for_each(|other| self.reseat(other));
        }
    }

    fn reseat(&mut self, task: TaskId) {
        let (array, was) = (self.draft.array, self.draft.sites[task]);
        self.draft.unseat(task);
        let (window, sites) = (self.window(task), array.problem.sites_of(task));
        self.price_seats(task, &window);
        array.ties_of_task[task].iter().for_each(|&tie| self.price_tie(task, tie, &window));
        self.work += self.prices.len() * (1 + array.ties_of_task[task].len()) / 4;

        let mut bits = self.random.next_u64();
        let noisy = self.prices.iter().enumerate().map(|(index, &price)| {
            bits = bits.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            ((u64::from(price) << 8) + (bits >> 56) * NOISE, index)
        });
        let seat =
            noisy.min().map(|(_, index)| (sites[index % sites.len()], window.start() + (index / sites.len()) as i32));
        let Some((site, cycle)) = seat.or(was.map(|site| (site, self.draft.cycles[task]))) else { return };
        self.draft.seat(task, site, cycle);
        let mut ties = array.ties_of_task[task].clone();
        ties.shuffle(&mut self.random);
        ties.into_iter().for_each(|tie| self.draft.route(tie));
    }

    /// Near its cycle or one that rules list, and little further from its neighbours than their delays need.
    fn window(&mut self, task: TaskId) -> RangeInclusive<i32> {
        let (array, cycles, ii) = (self.draft.array, &self.draft.cycles, self.draft.board.ii);
        let is_wide = self.random.random_ratio(1, WIDE_MOVES);
        let listed = Vec::from_iter(array.listed_cycles(task));
        let centre = match is_wide {
            true => listed.choose(&mut self.random),
            false => listed.iter().min_by_key(|it| it.abs_diff(cycles[task])),
        };
        let now = centre.copied().unwrap_or(cycles[task]);
        let ties = array.ties_of_task[task].iter().map(|&tie| array.ties[tie]).filter(|tie| tie.from != tie.to);
        let shifted = |task: TaskId, by: i64| bounded(i64::from(cycles[task]) + by * i64::from(ii));
        let soonest = ties.clone().filter(|tie| tie.to == task).map(|tie| shifted(tie.from, -i64::from(tie.lag))).max();
        let latest = ties.filter(|tie| tie.from == task).map(|tie| shifted(tie.to, tie.lag.into())).min();
        let radius = if is_wide { ii.max(RADIUS) } else { RADIUS } as i32;
        let first = soonest.map_or(i32::MIN, |it| it.min(latest.map_or(it, |it| it - 2)).min(now)).max(now - radius);
        let last = latest.map_or(i32::MAX, |it| it.max(soonest.map_or(it, |it| it + 2)).max(now)).min(now + radius);
        bounded(first.into())..=bounded(last.into())
    }

    fn price_seats(&mut self, task: TaskId, window: &RangeInclusive<i32>) {
        let Draft { array, board, .. } = &self.draft;
        self.prices.clear();
        for cycle in window.clone() {
            let (slot, is_allowed) = (board.slot(cycle), array.allows(task, cycle));
            self.prices.extend(array.problem.sites_of(task).iter().map(|&site| {
                let change = |(home, was)| MOVING * u32::from(home != site) + RETIMING * u32::from(was != Some(cycle));
                if is_allowed {
                    board.prices[board.site_cell(site, slot)] + self.homes[task].map_or(0, change)
                } else {
                    u32::MAX
                }
            }));
        }
    }

    fn price_tie(&mut self, task: TaskId, id: TieId, window: &RangeInclusive<i32>) {
        let (array, tie) = (self.draft.array, self.draft.array.ties[id]);
        let (is_input, other) = (tie.to == task, tie.other_end(task));
        let (there, then) = (self.draft.sites[other], self.draft.cycles[other]);
        let stretch = |draft: &Draft, site, cycle: i32| match is_input {
            _ if other == task => draft.stretch(id, site, site, 0),
            true => draft.stretch(id, there, site, cycle - then),
            false => draft.stretch(id, site, there, then - cycle),
        };
        let longest = stretch(&self.draft, None, if is_input { *window.end() } else { *window.start() });
        let is_routed = there.is_some() && tie.net.is_some();
        if is_routed {
            let limit = longest.tolls + self.draft.weights[id].min(FLOOD_LIMIT) + 2 * LINK;
            self.draft.flood_from(id, is_input, longest.waits, limit, None);
        }
        let sites = array.problem.sites_of(task);
        for (cycle, prices) in window.clone().zip(self.prices.chunks_mut(sites.len().max(1))) {
            for (&site, price) in sites.iter().zip(prices) {
                let stretch = stretch(&self.draft, Some(site), cycle);
                let met = match stretch.excess {
                    0 if is_routed => self.draft.flood.price(site, stretch.waits),
                    0 => stretch.tolls,
                    _ => u32::MAX,
                };
                *price = price.saturating_add(met.min(self.draft.price_of_missing(id, stretch)));
            }
        }
    }
}
