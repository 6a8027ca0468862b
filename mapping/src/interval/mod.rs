//! The static model of a loop's initiation interval.
//!
//! The hottest innermost loop, taken to be the deepest, is a timed marked graph. Its events are the firings of ops and
//! the pushes and pops of the buffers on their routes. The interval is the greatest ratio of cycles to iterations
//! around any cycle of events.

mod events;
mod lags;

use std::collections::{BTreeMap, HashMap};

use loom_model::dataflow::{LoopId, Node, NodeId, Op, Operand};
use loom_model::{Dataflow, Decisions, Fabric, Id, Mapping};

use self::events::Events;
use self::lags::Lags;

/// Cycles per iteration in the steady state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intervals {
    /// The model's estimate for a mapping. It takes every branch as taken.
    pub ii: f64,
    /// What no mapping of the graph on the fabric can beat: the recurrences through ops that run in every iteration,
    /// at their least latency and with no hops.
    pub ii_bound: f64,
}

impl Intervals {
    /// The intervals of a legal mapping. A graph with no loop has 1 for both.
    pub fn of(mapping: &Mapping) -> Self {
        let graph = &mapping.graph;
        let (lags, decisions) = (Lags::new(graph), mapping.decisions());
        let of_loop = |id| Self { ii: estimate(mapping, &decisions, &lags, id), ii_bound: bound(mapping, &lags, id) };
        let loops = if graph.is_bare() { vec![None] } else { deepest_loops(graph) };
        let each = Vec::from_iter(loops.into_iter().map(of_loop));
        let worst = |figure: fn(&Self) -> f64| each.iter().map(figure).fold(1.0, f64::max);
        Self { ii: worst(|it| it.ii), ii_bound: worst(|it| it.ii_bound) }
    }
}

fn deepest_loops(graph: &Dataflow) -> Vec<Option<LoopId>> {
    let depth = |id| std::iter::successors(Some(id), |&id| graph.loops[id].parent).count();
    let deepest = graph.loops.ids().map(depth).max();
    graph.loops.ids().filter(|&id| Some(depth(id)) == deepest).map(Some).collect()
}

fn latency_of(operand: Operand, of_unit: u32) -> u32 {
    if let Operand::Edge { latency, .. } = operand { latency } else { of_unit }
}

fn bound(Mapping { graph, fabric, .. }: &Mapping, lags: &Lags, id: Option<LoopId>) -> f64 {
    let counts = |node: NodeId| graph.nodes[node].in_loop == id && !graph.nodes[node].conditional;
    let mut least = BTreeMap::new();
    let mut events = Events::new(graph.nodes.len());
    for node in graph.nodes.ids().filter(|&node| counts(node)) {
        let mut latency = |node: NodeId| {
            let unit = graph.nodes[node].op.unit();
            *least.entry(unit).or_insert_with(|| fabric.least_latency(unit).unwrap_or(1))
        };
        fires_in_order(&mut events, node, &graph.nodes[node], latency(node));
        // A mux may skip either lane in any iteration, so only its selector counts.
        let always_read = if matches!(graph.nodes[node].op, Op::Mux(_)) { 1 } else { usize::MAX };
        for (&operand, &lag) in graph.nodes[node].operands.iter().zip(&lags.0[node]).take(always_read) {
            if let Some((port, lag)) = operand.port().filter(|port| counts(port.0)).zip(lag) {
                events.order(port.0.index(), node.index(), latency_of(operand, latency(port.0)), lag);
            }
        }
    }
    events.greatest_ratio()
}

fn estimate(Mapping { graph, fabric, .. }: &Mapping, decisions: &Decisions, lags: &Lags, id: Option<LoopId>) -> f64 {
    let is_bare = graph.is_bare();
    let pe = |node: NodeId| decisions.pe[node].expect("a legal mapping places every node");
    let latency = |node: NodeId| fabric.latency(pe(node), graph.nodes[node].op.unit()).unwrap_or(1);
    let mut events = Events::new(graph.nodes.len());
    for (node, it) in graph.nodes.entries().filter(|(_, node)| node.in_loop == id) {
        fires_in_order(&mut events, node, it, latency(node));
    }
    for (port, readers) in graph.nets() {
        if graph.nodes[port.0].in_loop != id {
            continue;
        }
        let way_in: HashMap<_, _> =
            decisions.links[&port].iter().map(|&id| (fabric.links[id].to, &fabric.links[id])).collect();
        let register = events.buffer(port.0.index(), latency(port.0), Fabric::result_slots(latency(port.0)));
        let mut buffers = HashMap::from([(fabric.pes[pe(port.0)].switch, register)]);
        for (node, position) in readers.into_iter().filter(|&(node, _)| graph.nodes[node].in_loop == id) {
            let Some(lag) = lags.0[node][position] else { continue };
            let switch = fabric.pes[pe(node)].switch;
            let path = Vec::from_iter(std::iter::successors(way_in.get(&switch), |link| way_in.get(&link.from)));
            if is_bare {
                // A bare graph says nothing of buffers, so only its recurrences count.
                let cycles = latency_of(graph.nodes[node].operands[position], 1).saturating_add(path.len() as u32);
                events.order(port.0.index(), node.index(), cycles, lag);
                continue;
            }
            for link in path.into_iter().rev() {
                if !buffers.contains_key(&link.to) {
                    let push = events.add();
                    events.reads(buffers[&link.from], push, 0);
                    buffers.insert(link.to, events.buffer(push, 1, link.slots));
                }
            }
            events.reads(buffers[&switch], node.index(), lag);
        }
    }
    events.greatest_ratio()
}

/// An accumulator needs its last sum before it can add to it.
fn fires_in_order(events: &mut Events, id: NodeId, node: &Node, latency: u32) {
    events.order(id.index(), id.index(), if matches!(node.op, Op::Accumulate(..)) { latency } else { 1 }, 1);
}
