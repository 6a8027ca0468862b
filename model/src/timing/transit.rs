//! The cycles that a recurrence has to spend between its ops, wherever they are put.
//!
//! Its ops are seated one after another, by the quickest ways, until it is closed. Only the seats taken at the first op's
//! switch and at the present one are remembered, and links never fill. Both can only make it quicker, so the least is a bound.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet, VecDeque};

use super::Edge;
use crate::problem::{JunctionId, Resource, SiteId, TaskId};
use crate::{Id, IdVec, Problem};

/// Delays are told apart up to here, and any longer counts as this.
const LONGEST: u8 = 24;
/// The seats that are tried for one recurrence. What has been ruled out by then is still a bound.
const WORK: usize = 400_000;

type Delays = IdVec<JunctionId, u8>;
/// The junctions that are one step from each, with the step's delay.
type Steps = IdVec<JunctionId, Vec<(JunctionId, u32)>>;

pub(super) struct Transit<'a> {
    problem: &'a Problem,
    forward: Steps,
    /// These also lead through each site in no time, so no chain of ops is quicker.
    backward: Steps,
    delays: IdVec<JunctionId, OnceCell<Delays>>,
    shortcuts: IdVec<JunctionId, OnceCell<Delays>>,
    /// A bit for each site of one seat, among those whose results set out from its junction.
    bits: IdVec<SiteId, u8>,
}

/// An op of the recurrence.
struct Stop {
    /// Each with whether the op may share its seat there with another of the recurrence.
    sites: Vec<(SiteId, bool)>,
    /// Whether one unit can run it with the op before.
    may_follow_inside: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    /// Deeper states go first among equals.
    seated: Reverse<usize>,
    site: SiteId,
    /// Which of the first op's sites it has.
    first: usize,
    taken_here: u8,
    taken_at_first: u8,
}

impl<'a> Transit<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        let mut counts = problem.junctions.filled(0);
        let bits = problem.sites.map(|site| {
            counts[site.output(0)] += u32::from(site.capacity == 1);
            if site.capacity == 1 { 1_u8.checked_shl(counts[site.output(0)] - 1).unwrap_or(0) } else { 0 }
        });
        let (mut forward, mut backward) = (problem.junctions.filled(Vec::new()), problem.junctions.filled(Vec::new()));
        for &Resource { from, to, delay, .. } in problem.resources.iter() {
            forward[from].push((to, delay));
            backward[to].push((from, delay));
        }
        for site in problem.sites.iter() {
            let ends = || site.inputs.iter().chain(&site.outputs);
            ends().for_each(|&to| backward[to].extend(ends().map(|&from| (from, 0))));
        }
        forward.iter_mut().chain(backward.iter_mut()).for_each(|steps| {
            steps.sort_unstable();
            steps.dedup_by_key(|step| step.0);
        });
        let tables = || problem.junctions.filled(OnceCell::new());
        Self { problem, forward, backward, delays: tables(), shortcuts: tables(), bits }
    }

    /// The least delay on the links of a cycle of edges, each of which leads to the next.
    pub(super) fn around(&self, cycle: &[Edge]) -> u32 {
        let problem = self.problem;
        let mut stops = Vec::from_iter((0..cycle.len()).map(|at| self.stop(cycle, at)));
        let scarcest = (0..stops.len()).min_by_key(|&at| stops[at].sites.len()).unwrap_or(0);
        stops.rotate_left(scarcest);
        let start = |(first, &(site, _)): (usize, &(SiteId, _))| {
            Reverse((0, State { seated: Reverse(1), site, first, taken_here: 0, taken_at_first: self.bits[site] }, 0))
        };
        let (mut open, mut seen) =
            (BinaryHeap::from_iter(stops[0].sites.iter().enumerate().map(start)), HashSet::new());
        let mut work = 0;
        while let Some(Reverse((least, state, spent))) = open.pop() {
            if state.seated.0 == stops.len() + 1 || least >= LONGEST || work > WORK {
                return least.into();
            } else if seen.insert(state) {
                work += stops[state.seated.0 % stops.len()].sites.len();
                self.seat_next(&stops, state, |next, delay| {
                    let (spent, home) =
                        ((spent + delay).min(LONGEST), problem.sites[stops[0].sites[state.first].0].output(0));
                    let is_closed = next.seated.0 > stops.len();
                    let back = if is_closed { 0 } else { self.shortcuts_to(home)[problem.sites[next.site].output(0)] };
                    open.push(Reverse(((spent + back).clamp(least, LONGEST), next, spent)));
                });
            }
        }
        0
    }

    /// Offers each state that can follow, with the delay to it.
    fn seat_next(&self, stops: &[Stop], state: State, mut offer: impl FnMut(State, u8)) {
        let problem = self.problem;
        let (State { seated: Reverse(seated), site: here, first, .. }, home) = (state, stops[0].sites[state.first]);
        // Fusion moves operands and results to other pins, so any will do.
        let delays = Vec::from_iter(problem.sites[here].outputs.iter().map(|&output| self.delays_from(output)));
        let delay_to = |site: SiteId| {
            let inputs = problem.sites[site].inputs.iter();
            inputs.flat_map(|&input| delays.iter().map(move |it| it[input])).min().unwrap_or(0)
        };
        let (stop, hub) = (&stops[seated % stops.len()], |site: SiteId| problem.sites[site].output(0));
        let sites = if seated == stops.len() { &stop.sites[first..=first] } else { &stop.sites };
        for &(site, may_share) in sites {
            let mut next = State { seated: Reverse(seated + 1), site, ..state };
            next.taken_here = if hub(site) == hub(here) { state.taken_here } else { 0 };
            let taken = if hub(site) == hub(home.0) { &mut next.taken_at_first } else { &mut next.taken_here };
            if *taken & self.bits[site] == 0 || may_share || seated == stops.len() {
                *taken |= self.bits[site];
                let delay = if site == here && may_share && stop.may_follow_inside { 0 } else { delay_to(site) };
                offer(next, delay);
            }
        }
    }

    fn stop(&self, cycle: &[Edge], at: usize) -> Stop {
        let (problem, task) = (self.problem, |edge: &Edge| TaskId::new(edge.to.index()));
        let (arriving, own) = (&cycle[at], task(&cycle[at]));
        let partners = || problem.fusions.iter().filter(|fusion| fusion.tasks.contains(&own));
        let is_shared = |tasks: &[TaskId]| cycle.iter().any(|it| task(it) != own && tasks.contains(&task(it)));
        let shared = HashSet::<SiteId>::from_iter(
            partners().filter(|it| is_shared(&it.tasks)).flat_map(|it| problem.kinds[it.kind].sites.iter().copied()),
        );
        let sites = problem.sites_in_any_cover(own).into_iter();
        Stop {
            sites: sites.map(|site| (site, shared.contains(&site))).collect(),
            may_follow_inside: partners().any(|it| it.tasks.contains(&TaskId::new(arriving.from.0.index()))),
        }
    }

    fn delays_from(&self, start: JunctionId) -> &Delays {
        self.delays[start].get_or_init(|| shortest(&self.forward, start))
    }

    fn shortcuts_to(&self, end: JunctionId) -> &Delays {
        self.shortcuts[end].get_or_init(|| shortest(&self.backward, end))
    }
}

fn shortest(steps: &Steps, start: JunctionId) -> Delays {
    let (mut delays, mut open) = (steps.filled(LONGEST), VecDeque::from([(start, 0)]));
    while let Some((junction, delay)) = open.pop_front() {
        if delay < u32::from(delays[junction]) {
            delays[junction] = delay as u8;
            open.extend(steps[junction].iter().map(|&(next, more)| (next, delay + more)));
        }
    }
    delays
}
