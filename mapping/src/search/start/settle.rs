//! Annealing with real routes. A move sends a task to a nearby site, swapping if that is full, and reroutes the nets of both.
//!
//! The cost is the price of the routes, and a weight for each net too many on a resource. Weights grow while an overload
//! lasts. So it sees the congestion that springs cannot, and its moves take far longer.

use loom_model::problem::{Hop, NetId, SiteId, TaskId};
use loom_model::{IdVec, Solution};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::route::{HOP, Router};
use super::seats::Seats;
use crate::search::stages::Search;
use crate::settings::Random;

/// In hops, at the first sweep and at the last.
const TEMPERATURES: (f64, f64) = (0.7, 0.15);
/// A move goes to one of so many nearest sites.
const RANGE: usize = 16;
/// The weight of an overload at first, and what each sweep that it lasts adds.
const WEIGHT: u64 = HOP / 2;
const RAISE: u64 = HOP / 4;
/// A sweep with no overload takes off what a weight has gained, over this.
const DECAY: u64 = 32;

pub(super) struct Settler<'a> {
    search: &'a Search<'a>,
    seats: &'a Seats,
    router: Router<'a>,
    tenants: IdVec<SiteId, Vec<TaskId>>,
    /// The nets of a move, with their routes before it.
    lifted: Vec<(NetId, Vec<Hop>)>,
}

impl<'a> Settler<'a> {
    pub(super) fn new(search: &'a Search, seats: &'a Seats, router: Router<'a>) -> Self {
        let mut tenants = search.survey.problem.sites.filled(Vec::new());
        router.solution.placement.entries().for_each(|(task, site)| site.iter().for_each(|&it| tenants[it].push(task)));
        Self { search, seats, router, tenants, lifted: Vec::new() }
    }

    /// The cheapest solution with no overload, or else the one with the least. With `stops_when_legal`, the first.
    pub(super) fn run(
        mut self,
        movable: &[TaskId],
        sweeps: usize,
        stops_when_legal: bool,
        random: &mut Random,
    ) -> Solution {
        let problem = self.search.survey.problem;
        let (hot, cold) = TEMPERATURES;
        self.router.weights = problem.resources.filled(WEIGHT);
        let mut best = (self.standing(), self.router.solution.clone());
        for sweep in 0..sweeps {
            if self.search.settings.stop.is_due() || stops_when_legal && best.0.0 == 0 {
                break;
            }
            let temperature = hot + (cold - hot) * sweep as f64 / sweeps as f64;
            let is_over = |hop: &Hop| self.router.spare[hop.resource] < 0;
            let crowded =
                Vec::from_iter(problem.nets.ids().filter(|&net| self.router.solution.routes[net].iter().any(is_over)));
            let troubled = crowded.iter().flat_map(|&net| problem.nets[net].tasks());
            let troubled = Vec::from_iter(troubled.filter(|task| movable.binary_search(task).is_ok()));
            for &task in movable.iter().chain(&troubled) {
                let allowance = -temperature * HOP as f64 * (1.0 - random.random::<f64>()).ln();
                self.try_move(task, allowance as u64, random);
            }
            crowded.into_iter().for_each(|net| _ = self.reroute(&[net], 0));
            let standing = self.standing();
            if standing < best.0 {
                best = (standing, self.router.solution.clone());
            }
            for (weight, &spare) in self.router.weights.iter_mut().zip(self.router.spare.iter()) {
                *weight = if spare < 0 { *weight + RAISE } else { *weight - (*weight - WEIGHT).div_ceil(DECAY) };
            }
        }
        best.1
    }

    /// The nets too many, and the price of the routes.
    fn standing(&self) -> (i64, u64) {
        let overload = self.router.spare.iter().map(|&spare| -spare.min(0)).sum();
        (overload, self.router.solution.routes.ids().map(|net| self.router.price(net)).sum())
    }

    fn try_move(&mut self, task: TaskId, allowance: u64, random: &mut Random) -> Option<()> {
        let (survey, problem) = (self.search.survey, self.search.survey.problem);
        let from = self.router.solution.placement[task]?;
        let near = self.seats.within(survey, problem.tasks[task].kind, problem.sites[from].output(0), RANGE);
        let to = *near.choose(random).filter(|&&to| to != from && survey.domains.admit(task, to))?;
        let is_full = self.tenants[to].len() >= problem.sites[to].capacity as usize;
        let other = if is_full {
            Some(*self.tenants[to].choose(random).filter(|&&it| survey.domains.admit(it, from))?)
        } else {
            None
        };
        let moves = [(task, from, to)].into_iter().chain(other.map(|other| (other, to, from)));
        let has_rival = |(task, _, site): (TaskId, SiteId, SiteId)| {
            self.tenants[site]
                .iter()
                .any(|&it| problem.are_rivals(site, problem.tasks[task].kind, problem.tasks[it].kind))
        };
        moves.clone().all(|it| !has_rival(it)).then_some(())?;

        let mut nets = Vec::from_iter(moves.clone().flat_map(|(task, ..)| survey.nets_of[task].iter().copied()));
        nets.sort_unstable();
        nets.dedup();
        moves.clone().for_each(|(task, _, site)| self.router.solution.placement[task] = Some(site));
        let is_taken = self.reroute(&nets, allowance);
        for (task, from, to) in moves {
            if is_taken {
                self.tenants[from].retain(|&it| it != task);
                self.tenants[to].push(task);
            } else {
                self.router.solution.placement[task] = Some(from);
            }
        }
        Some(())
    }

    /// What a net's route costs, with the weights of the overloads that it is in.
    fn cost(&self, net: NetId) -> u64 {
        let Router { solution, spare, weights, .. } = &self.router;
        let overloads = solution.routes[net].iter().filter(|hop| spare[hop.resource] < 0);
        self.router.price(net) + overloads.map(|hop| weights[hop.resource]).sum::<u64>()
    }

    /// What a tree to the net's sinks is likely to cost at least: half the way round its source and two of them.
    fn estimate(&self, id: NetId) -> u64 {
        let (survey, solution) = (self.search.survey, &self.router.solution);
        let net = &survey.problem.nets[id];
        let Some(origin) = solution.origin(survey.problem, net.source) else { return 0 };
        let ends = net.sinks.iter().filter_map(|&sink| solution.destination(survey.problem, sink));
        let Some(far) = ends.clone().max_by_key(|&end| survey.distance(origin, end)) else { return 0 };
        let apart = |from, to| u64::from(survey.distance(from, to));
        let round = |end| {
            apart(origin, end) + apart(origin, far) + apart(end, far).min(apart(origin, end) + apart(origin, far))
        };
        HOP * ends.map(round).max().unwrap_or(0).div_ceil(2)
    }

    /// Routes the nets anew, unless that costs more than `allowance` more. Says whether it did.
    fn reroute(&mut self, nets: &[NetId], allowance: u64) -> bool {
        let mut to_come: u64 = nets.iter().map(|&net| self.estimate(net)).sum();
        if to_come > allowance + nets.iter().map(|&net| self.cost(net)).sum::<u64>() {
            return false;
        }
        let mut budget = allowance;
        for &net in nets {
            budget += self.cost(net);
            self.lifted.push((net, self.router.replace(net, Vec::new())));
        }
        let is_taken = nets.iter().all(|&net| {
            let Some(route) = self.router.grow_tree(net, Some(0)) else { return false };
            self.router.replace(net, route);
            to_come -= self.estimate(net);
            budget.checked_sub(self.cost(net)).inspect(|&left| budget = left).is_some_and(|left| left >= to_come)
        });
        for (net, route) in self.lifted.drain(..).filter(|_| !is_taken) {
            self.router.replace(net, route);
        }
        is_taken
    }
}
