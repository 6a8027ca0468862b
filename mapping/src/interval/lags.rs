//! Which iteration's value each operand reads.

use loom_model::dataflow::{Node, NodeId, Op, Operand};
use loom_model::{Dataflow, Id, IdVec};
use petgraph::visit::{DfsEvent, depth_first_search};

/// For each operand, how many iterations old its value is; none if it is read once for the whole loop.
pub(super) struct Lags(pub(super) IdVec<NodeId, Vec<Option<i64>>>);

impl Lags {
    pub(super) fn new(graph: &Dataflow) -> Self {
        let lag = |node: &Node, position, operand| match (node.op, position, operand) {
            (_, _, Operand::Edge { distance, .. }) => Some(i64::from(distance)),
            (Op::Stream(..), ..) | (Op::Carry(_) | Op::Invariant(_) | Op::Repeat(_) | Op::Accumulate(..), 1, _) => None,
            (Op::Carry(_) | Op::Invariant(_), ..) => Some(1),
            _ => Some(0),
        };
        let of_node = |node: &Node| node.operands.iter().enumerate().map(|(at, &it)| lag(node, at, it)).collect();
        let mut lags = Self(graph.nodes.map(of_node));
        lags.close_cycles(graph);
        lags
    }

    /// Most graph files do not mark loop-carried edges, so one that closes a cycle within an iteration is taken as such.
    fn close_cycles(&mut self, graph: &Dataflow) {
        let mut within = petgraph::graph::DiGraph::<(), ()>::new();
        let vertices = graph.nodes.map(|_| within.add_node(()));
        for (port, readers) in graph.nets() {
            for (node, _) in readers.into_iter().filter(|&(node, position)| self.0[node][position] == Some(0)) {
                within.update_edge(vertices[port.0], vertices[node], ());
            }
        }
        depth_first_search(&within, within.node_indices(), |event| {
            if let DfsEvent::BackEdge(from, to) = event {
                let (from, to) = (NodeId::new(from.index()), NodeId::new(to.index()));
                for (operand, lag) in graph.nodes[to].operands.iter().zip(&mut self.0[to]) {
                    if operand.port().is_some_and(|port| port.0 == from) && *lag == Some(0) {
                        *lag = Some(1);
                    }
                }
            }
        });
    }
}
