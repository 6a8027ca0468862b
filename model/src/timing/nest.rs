//! The loops of a graph, each as the dependences that hold from one of its iterations to the next.
//!
//! A loop inside another is, to the outer one, a single pass through its body.

use crate::dataflow::{LoopId, Node, NodeId, Op, Operand, Port};
use crate::{Dataflow, Id, IdVec};
use petgraph::graph::DiGraph;

use super::events::Events;

/// The iterations that a loop is taken to have where nothing says.
const USUAL_TRIPS: u64 = 16;

pub struct Loop {
    /// None for a bare graph, which is one loop.
    pub id: Option<LoopId>,
    /// Its iterations in a launch, by estimate.
    pub weight: f64,
    pub is_innermost: bool,
    /// Those that are in no loop inside it.
    pub nodes: Vec<NodeId>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Port,
    pub to: NodeId,
    pub position: usize,
    /// How many iterations old the value is.
    pub lag: i64,
    /// Whether it has a token in each iteration of this loop, and not of one inside.
    pub is_own: bool,
}

pub fn loops(graph: &Dataflow) -> Vec<Loop> {
    let lags = lags(graph);
    let around = |id: Option<LoopId>| std::iter::successors(id, |&id| graph.loops[id].parent);
    let model = |id: Option<LoopId>| {
        let is_within = |node: NodeId| id.is_none_or(|id| around(graph.nodes[node].in_loop).any(|it| it == id));
        let mut edges = Vec::new();
        for (to, node) in graph.nodes.entries().filter(|&(node, _)| is_within(node)) {
            for (position, (operand, &lag)) in node.operands.iter().zip(&lags[to]).enumerate() {
                let Some(from) = operand.port().filter(|port| is_within(port.0)) else { continue };
                let mut read_in = around(node.in_loop).skip(usize::from(lag.is_none()));
                let is_own = read_in.find(|&it| around(graph.nodes[from.0].in_loop).any(|other| other == it)) == id;
                let lag = if node.in_loop == id { lag } else { lag.is_none_or(|lag| lag == 0).then_some(0) };
                edges.extend(lag.map(|lag| Edge { from, to, position, lag, is_own }));
            }
        }
        Loop {
            id,
            // The loops that a bare graph lists are the nest that it was taken from.
            weight: around(id.or(graph.loops.ids().last()))
                .map(|it| graph.loops[it].trips.unwrap_or(USUAL_TRIPS).max(1) as f64)
                .product::<f64>()
                .min(1e100),
            is_innermost: id.is_none() || graph.loops.iter().all(|inner| inner.parent != id),
            nodes: graph.nodes.ids().filter(|&node| graph.nodes[node].in_loop == id).collect(),
            edges,
        }
    };
    if graph.is_bare() { vec![model(None)] } else { graph.loops.ids().map(Some).map(model).collect() }
}

impl Loop {
    /// An event for each node of the graph, and an arc for each edge to which `cycles` gives a length, in order. Arcs
    /// that keep each node's firings apart follow: an accumulator needs its last sum before it can add to it.
    pub fn events(
        &self,
        graph: &Dataflow,
        latency: impl Fn(NodeId) -> u32,
        cycles: impl Fn(&Edge) -> Option<u32>,
    ) -> Events {
        let mut events = Events::new(graph.nodes.len());
        for edge in &self.edges {
            cycles(edge).inspect(|&cycles| events.order(edge.from.0.index(), edge.to.index(), cycles, edge.lag));
        }
        for &node in &self.nodes {
            let is_accumulator = matches!(graph.nodes[node].op, Op::Accumulate(..));
            events.order(node.index(), node.index(), if is_accumulator { latency(node) } else { 1 }, 1);
        }
        events
    }
}

impl Edge {
    /// The cycles until its token leaves the producer. A bare graph states them on its edges.
    pub fn latency(&self, graph: &Dataflow, of_nodes: &IdVec<NodeId, u32>) -> u32 {
        match graph.nodes[self.to].operands[self.position] {
            Operand::Edge { latency, .. } => latency,
            _ => of_nodes[self.from.0],
        }
    }
}

/// For each operand, how many iterations old its value is; none if it is read once for the whole loop.
fn lags(graph: &Dataflow) -> IdVec<NodeId, Vec<Option<i64>>> {
    let lag = |node: &Node, position, operand| match (node.op, position, operand) {
        (_, _, Operand::Edge { distance, .. }) => Some(i64::from(distance)),
        (Op::Stream(..), ..) | (Op::Carry(_) | Op::Invariant(_) | Op::Repeat(_) | Op::Accumulate(..), 1, _) => None,
        (Op::Carry(_) | Op::Invariant(_), ..) => Some(1),
        _ => Some(0),
    };
    let mut lags =
        graph.nodes.map(|node| Vec::from_iter(node.operands.iter().enumerate().map(|(at, &it)| lag(node, at, it))));

    // Most graph files do not mark loop-carried edges, so one that closes a cycle within an iteration is taken as such.
    let mut within = DiGraph::<(), ()>::new();
    let vertices = graph.nodes.map(|_| within.add_node(()));
    for (port, readers) in graph.nets() {
        for (node, _) in readers.into_iter().filter(|&(node, position)| lags[node][position] == Some(0)) {
            within.update_edge(vertices[port.0], vertices[node], ());
        }
    }
    for [from, to] in back_edges(&within) {
        for (operand, lag) in graph.nodes[to].operands.iter().zip(&mut lags[to]) {
            if operand.port().is_some_and(|port| port.0 == from) && *lag == Some(0) {
                *lag = Some(1);
            }
        }
    }
    lags
}

/// Those of a depth-first search. petgraph's recurses, and a long chain would overflow the stack.
fn back_edges(graph: &DiGraph<(), ()>) -> Vec<[NodeId; 2]> {
    let (mut is_open, mut found) = (vec![None; graph.node_count()], Vec::new());
    for root in graph.node_indices() {
        let mut path = Vec::from_iter(is_open[root.index()].is_none().then(|| (root, graph.neighbors(root))));
        while let Some((from, others)) = path.last_mut() {
            let next = others.next();
            is_open[from.index()] = Some(next.is_some());
            match next.map(|to| (to, is_open[to.index()])) {
                None => _ = path.pop(),
                Some((to, None)) => path.push((to, graph.neighbors(to))),
                Some((to, Some(true))) => found.push([*from, to].map(|it| NodeId::new(it.index()))),
                Some((_, Some(false))) => {}
            }
        }
    }
    found
}
