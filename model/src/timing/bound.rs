//! What no mapping can beat. Only ops that run in every iteration count.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::dataflow::{NodeId, Op};
use crate::problem::{SiteId, TaskId};
use crate::{Elastic, Id, IdVec};

use super::transit::Transit;
use super::{Edge, Events, Loop};

/// The recurrences whose delay on links is looked into, and the steps of the search for them.
const RECURRENCES: usize = 8;
const STEPS: usize = 20_000;

pub struct Bounds<'a> {
    elastic: &'a Elastic<'a>,
    pub latencies: IdVec<NodeId, u32>,
}

impl<'a> Bounds<'a> {
    pub fn new(elastic: &'a Elastic) -> Self {
        Self { elastic, latencies: elastic.least_latencies() }
    }

    pub fn of(&self, it: &Loop) -> f64 {
        self.recurrence(it).slowest_cycle().ratio().max(self.issue(it))
    }

    /// The same, with the delay on links that its longest recurrences cannot avoid. It takes some milliseconds.
    pub fn with_transit(&self, it: &Loop) -> f64 {
        let graph = self.elastic.graph;
        let sum = |cycle: &[Edge], part: &dyn Fn(&Edge) -> f64| cycle.iter().map(part).sum::<f64>();
        let ratio = |cycle: &[Edge], transit: u32| {
            (sum(cycle, &|edge| edge.latency(graph, &self.latencies).into()) + f64::from(transit))
                / sum(cycle, &|edge| edge.lag as f64)
        };
        // A link after each op is about the most that a recurrence needs.
        let likely_most = |cycle: &[Edge]| ratio(cycle, cycle.len() as u32 + 1);
        let mut cycles =
            simple_cycles(&Vec::from_iter(it.edges.iter().copied().filter(|edge| self.always_carries(it, edge))));
        cycles.retain(|cycle| cycle.len() > 1 && sum(cycle, &|edge| edge.lag as f64) > 0.0);
        cycles.sort_by(|a, b| likely_most(b).total_cmp(&likely_most(a)));
        let transit = LazyCell::new(|| Transit::new(&self.elastic.problem));
        cycles.iter().take(RECURRENCES).fold(self.of(it), |bound, cycle| match likely_most(cycle) > bound {
            true => bound.max(ratio(cycle, transit.around(cycle))),
            false => bound,
        })
    }

    /// What sets the bound, in words.
    pub(crate) fn explain(&self, it: &Loop) -> String {
        let events = self.recurrence(it);
        let cycle = events.slowest_cycle();
        if cycle.arcs.is_empty() || cycle.ratio() < self.issue(it) {
            return "its ops to take their turns".into();
        }
        let name = |&arc: &usize| self.elastic.graph.nodes[NodeId::new(events.arcs[arc].from)].name.as_str();
        format!("the recurrence {}", Vec::from_iter(cycle.arcs.iter().map(name)).join(" → "))
    }

    fn always_runs(&self, it: &Loop, node: NodeId) -> bool {
        let node = &self.elastic.graph.nodes[node];
        node.in_loop == it.id && !node.conditional
    }

    /// At the least latencies, and with no hops.
    fn recurrence(&self, it: &Loop) -> Events {
        let graph = self.elastic.graph;
        let latency = |node| if self.always_runs(it, node) { self.latencies[node] } else { 1 };
        it.events(graph, latency, |edge| self.always_carries(it, edge).then(|| edge.latency(graph, &self.latencies)))
    }

    /// A mux may skip either lane in any iteration, so only its selector counts.
    fn always_carries(&self, it: &Loop, edge: &Edge) -> bool {
        let is_lane = matches!(self.elastic.graph.nodes[edge.to].op, Op::Mux(_)) && edge.position > 0;
        self.always_runs(it, edge.from.0) && self.always_runs(it, edge.to) && !is_lane
    }

    fn issue(&self, it: &Loop) -> f64 {
        self.turns(it.nodes.iter().filter(|&&node| self.always_runs(it, node)).map(|&node| (node, 1)))
    }

    /// The cycles that these firings take: those of ops that are confined to some sites, over what those issue in a cycle.
    /// One fusion may fire several ops at once, so of its tasks only the last is counted.
    pub fn turns(&self, firings: impl Iterator<Item = (NodeId, u64)>) -> f64 {
        let (problem, is_bare) = (&self.elastic.problem, self.elastic.graph.is_bare());
        let absorbed = BTreeSet::from_iter(problem.fusions.iter().flat_map(|it| it.tasks.iter().rev().skip(1)));
        let tasks = firings.map(|(node, count)| (TaskId::new(node.index()), count));
        let issuers =
            |task| BTreeSet::from_iter(problem.sites_in_any_cover(task).into_iter().map(|it| problem.sites[it].issuer));
        let mut counts = BTreeMap::<BTreeSet<SiteId>, u64>::new();
        for (task, count) in tasks.filter(|(task, _)| !absorbed.contains(task) && !is_bare) {
            *counts.entry(issuers(task)).or_default() += count;
        }
        let confined = |all: &BTreeSet<SiteId>| {
            counts.iter().filter(|(own, _)| own.is_subset(all)).map(|(_, count)| count).sum::<u64>()
        };
        counts.keys().map(|all| confined(all) as f64 / all.len().max(1) as f64).fold(1.0, f64::max)
    }
}

/// Those that a search of limited length finds, each from the first of its edges that has a lag.
fn simple_cycles(edges: &[Edge]) -> Vec<Vec<Edge>> {
    let mut leaving = BTreeMap::<NodeId, Vec<Edge>>::new();
    edges.iter().for_each(|&edge| leaving.entry(edge.from.0).or_default().push(edge));
    let (mut open, mut cycles) =
        (Vec::from_iter(edges.iter().filter(|it| it.lag > 0).map(|&edge| vec![edge])), Vec::new());
    for _ in 0..STEPS {
        let Some(path) = open.pop() else { break };
        let (start, end) = (path[0].from.0, path[path.len() - 1].to);
        if start == end {
            cycles.push(path);
            continue;
        }
        let is_new = |edge: &&Edge| path.iter().all(|it| it.to != edge.to) && (edge.lag == 0 || edge.from.0 > start);
        open.extend(leaving.get(&end).into_iter().flatten().filter(is_new).map(|&edge| [&path[..], &[edge]].concat()));
    }
    cycles
}
