//! What no mapping can beat. Only ops that run in every iteration count.

use std::collections::BTreeSet;

use crate::dataflow::{NodeId, Op};
use crate::problem::{SiteId, TaskId};
use crate::{Elastic, Id, IdVec};

use super::{Events, Loop};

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
        it.events(graph, latency, |edge| {
            // A mux may skip either lane in any iteration, so only its selector counts.
            let is_lane = matches!(graph.nodes[edge.to].op, Op::Mux(_)) && edge.position > 0;
            let counts = self.always_runs(it, edge.from.0) && self.always_runs(it, edge.to) && !is_lane;
            counts.then(|| edge.latency(graph, &self.latencies))
        })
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
        let mut counts = std::collections::BTreeMap::<BTreeSet<SiteId>, u64>::new();
        for (task, count) in tasks.filter(|(task, _)| !absorbed.contains(task) && !is_bare) {
            *counts.entry(issuers(task)).or_default() += count;
        }
        let confined = |all: &BTreeSet<SiteId>| {
            counts.iter().filter(|(own, _)| own.is_subset(all)).map(|(_, count)| count).sum::<u64>()
        };
        counts.keys().map(|all| confined(all) as f64 / all.len().max(1) as f64).fold(1.0, f64::max)
    }
}
