//! The DFG engine: the graph as it stands, with a buffer of its own on each edge and no time spent in transit.

use loom_model::dataflow::{Node, NodeId, Port};
use loom_model::fabric::MAX_DEPTH;
use loom_model::{Dataflow, IdVec};

use crate::Engine;
use crate::network::Network;

impl Engine {
    /// An engine for a kernel, with room for `slots` tokens on each edge. Memory has no banks.
    pub fn dfg(graph: &Dataflow, slots: u32, latency: impl Fn(NodeId) -> u32) -> Self {
        let mut network = Network::default();
        let add = |(id, node): (NodeId, &Node)| {
            network.add_node(node, format!("`{}`", node.name), latency(id).clamp(1, MAX_DEPTH))
        };
        let actors: IdVec<NodeId, _> = graph.nodes.entries().map(add).collect();
        for (Port(writer, result), readers) in graph.nets() {
            for (reader, operand) in readers {
                // An op that feeds itself may reuse the slot that it is emptying.
                let buffer = network.add_buffer(actors[writer], result, slots + u32::from(reader == writer));
                network.connect(buffer, actors[reader], operand);
            }
        }
        Self::new(graph, network, Default::default())
    }
}
