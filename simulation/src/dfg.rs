//! The DFG engine: the graph as it stands, with a buffer of its own on each edge and no time spent in transit.

use loom_model::Dataflow;
use loom_model::dataflow::Port;
use loom_model::fabric::{MAX_DEPTH, Unit};

use crate::Engine;
use crate::network::Network;

impl Engine {
    /// An engine for a kernel, with room for `slots` tokens on each edge. Ops take the `latency` of their unit.
    pub fn dfg(graph: &Dataflow, slots: u32, latency: impl Fn(Unit) -> u32) -> Self {
        let mut network = Network::default();
        let actors = graph.nodes.map(|node| {
            network.add_node(node, format!("`{}`", node.name), latency(node.op.unit()).clamp(1, MAX_DEPTH))
        });
        for (Port(writer, result), readers) in graph.nets() {
            for (reader, operand) in readers {
                // An op that feeds itself may reuse the slot that it is emptying.
                let buffer = network.add_buffer(actors[writer], result, slots + u32::from(reader == writer));
                network.connect(buffer, actors[reader], operand);
            }
        }
        Self::new(graph, network)
    }
}
