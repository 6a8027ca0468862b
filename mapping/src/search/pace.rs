//! What the placer and the router know of time: which connections are on recurrences, and which tasks are busy.
//!
//! All figures are in hops: how much longer the routes may get to save that cycle, or to avoid that sharing.

use loom_model::problem::{NetId, TaskId};
use loom_model::timing::Events;
use loom_model::{IdVec, Problem, Solution};

/// The share of a loop's worth which any connection on a recurrence has, critical or not.
const BASELINE: f64 = 0.1;

pub(crate) struct Pace {
    pub(crate) loops: Vec<Recurrences>,
    /// What it costs a task to take turns with one as busy.
    pub(crate) task_heat: IdVec<TaskId, f64>,
    pub(crate) net_heat: IdVec<NetId, f64>,
}

/// The parts of a loop that lie on cycles.
pub(crate) struct Recurrences {
    /// What a cycle of its interval is worth.
    pub(crate) worth: f64,
    pub(crate) events: Events,
    /// The arcs that are routed.
    pub(crate) routed: Vec<(usize, Connection)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Connection {
    pub(crate) net: NetId,
    pub(crate) sink: TaskId,
}

/// For each connection on a recurrence, a running average of how often it was on the slowest one.
pub(crate) struct Urgency<'a> {
    pace: &'a Pace,
    /// The share of each worth that is heeded.
    haste: f64,
    shares: Vec<Vec<f64>>,
}

impl Pace {
    /// Nothing is urgent, and nothing is busy.
    pub(crate) fn idle(problem: &Problem) -> Self {
        Self { loops: Vec::new(), task_heat: problem.tasks.filled(0.0), net_heat: problem.nets.filled(0.0) }
    }

    pub(crate) fn is_timed(&self) -> bool {
        !self.loops.is_empty()
    }

    /// The most that a cycle on any routed recurrence is worth.
    pub(crate) fn strongest(&self) -> f64 {
        self.loops.iter().filter(|it| !it.routed.is_empty()).map(|it| it.worth).fold(0.0, f64::max)
    }
}

impl<'a> Urgency<'a> {
    pub(crate) fn new(pace: &'a Pace, haste: f64) -> Self {
        Self { pace, haste, shares: pace.loops.iter().map(|it| vec![0.5; it.routed.len()]).collect() }
    }

    /// Finds each loop's slowest recurrence under these delays, and moves the averages that far towards it.
    pub(crate) fn observe(&mut self, rate: f64, delay: impl Fn(Connection) -> u32) {
        for (it, shares) in self.pace.loops.iter().zip(&mut self.shares).filter(|(it, _)| !it.routed.is_empty()) {
            let mut events = it.events.clone();
            it.routed.iter().for_each(|&(arc, connection)| events.arcs[arc].cycles += i64::from(delay(connection)));
            let slowest = events.slowest_cycle();
            for ((arc, _), share) in it.routed.iter().zip(shares) {
                *share += rate * (f64::from(slowest.arcs.contains(arc)) / slowest.lag as f64 - *share);
            }
        }
    }

    /// What a cycle is worth on each connection. One that is in several loops is listed for each.
    pub(crate) fn worths(&self) -> impl Iterator<Item = (Connection, f64)> {
        self.pace.loops.iter().zip(&self.shares).flat_map(|(it, shares)| {
            it.routed
                .iter()
                .zip(shares)
                .map(|(&(_, connection), share)| (connection, self.haste * it.worth * (BASELINE + share)))
        })
    }

    /// What a cycle is worth on the way to each sink of each net.
    pub(crate) fn of_sinks(&self, problem: &Problem) -> IdVec<NetId, Vec<f64>> {
        let mut table = problem.nets.map(|net| vec![0.0; net.sinks.len()]);
        for (Connection { net, sink }, worth) in self.worths() {
            let sinks = problem.nets[net].sinks.iter().zip(&mut table[net]);
            sinks.filter(|(it, _)| it.task == sink).for_each(|(_, sum)| *sum += worth);
        }
        table
    }

    /// As the routes of a solution have it.
    pub(crate) fn in_solution(pace: &'a Pace, problem: &Problem, solution: &Solution) -> Self {
        let mut urgency = Self::new(pace, 1.0);
        urgency.observe(0.7, |Connection { net, sink }| {
            let ends = problem.nets[net]
                .sinks
                .iter()
                .filter(|it| it.task == sink)
                .filter_map(|&it| solution.destination(problem, it));
            let delay =
                |end| solution.path_to(problem, net, end).map(|hop| problem.resources[hop.resource].delay).sum();
            ends.map(delay).max().unwrap_or(0)
        });
        urgency
    }
}
