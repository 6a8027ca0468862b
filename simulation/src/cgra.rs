//! The CGRA engine: the fabric as a mapping configures it.
//!
//! Configuration gives each link and each operand one input of its switch to listen to. Tokens then go where those
//! choices send them, whatever the graph says, so a wrong route gives a wrong run.

use std::collections::BTreeMap;

use loom_model::dataflow::{NodeId, Port};
use loom_model::fabric::{LinkId, PeId, SwitchId};
use loom_model::{Decisions, Fabric, IdVec, Mapping};

use crate::network::Network;
use crate::{Engine, Fault};

/// An input of a switch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Driver {
    Result(Port),
    Link(LinkId),
}

/// The setting of every switch output in use. An output may be left with no driver.
#[derive(Default)]
struct Switches {
    links: BTreeMap<LinkId, Option<Driver>>,
    operands: BTreeMap<(NodeId, usize), Option<Driver>>,
}

impl Engine {
    /// An engine for a mapped kernel. The routes need not be legal.
    pub fn cgra(mapping: &Mapping) -> Result<Self, Fault> {
        let (Mapping { graph, fabric, .. }, decisions) = (mapping, mapping.decisions());
        let seats = seats(mapping, &decisions)?;
        let switches = configure(mapping, &decisions, &seats.map(|&(pe, _)| fabric.pes[pe].switch));

        let mut network = Network::default();
        let mut buffers = BTreeMap::new();
        let actors: IdVec<NodeId, _> = (graph.nodes.iter().zip(seats.iter()))
            .map(|(node, &(pe, latency))| {
                network.add_node(node, format!("`{}` on {}", node.name, fabric.pes[pe].name), latency)
            })
            .collect();
        for &port @ Port(node, result) in decisions.links.keys() {
            let register = network.add_buffer(actors[node], result, Fabric::result_slots(seats[node].1));
            buffers.insert(Driver::Result(port), register);
        }
        let mut listeners =
            Vec::from_iter(switches.operands.into_iter().map(|((node, at), driver)| (actors[node], at, driver)));
        for (link, driver) in switches.links {
            let relay = network.add_relay(fabric.links[link].name.clone());
            buffers.insert(Driver::Link(link), network.add_buffer(relay, 0, fabric.links[link].slots));
            listeners.push((relay, 0, driver));
        }
        for (actor, operand, driver) in listeners {
            driver.inspect(|driver| network.connect(buffers[driver], actor, operand));
        }
        Ok(Self::new(graph, network))
    }
}

/// Each node's PE, and its latency there.
fn seats(Mapping { graph, fabric, .. }: &Mapping, decisions: &Decisions) -> Result<IdVec<NodeId, (PeId, u32)>, Fault> {
    let mut is_taken = fabric.pes.filled(false);
    let seat = |(id, node): (NodeId, &loom_model::dataflow::Node)| {
        let free = decisions.pe[id].filter(|&pe| !std::mem::replace(&mut is_taken[pe], true));
        let seat = free.and_then(|pe| Some((pe, fabric.latency(pe, node.op.unit())?)));
        seat.ok_or_else(|| Fault::Unconfigurable(format!("`{}` has no PE of its own that can run it", node.name)))
    };
    graph.nodes.entries().map(seat).collect()
}

/// A link has one setting, so where two nets claim it the later one wins.
fn configure(
    Mapping { graph, fabric, .. }: &Mapping,
    decisions: &Decisions,
    switch_of: &IdVec<NodeId, SwitchId>,
) -> Switches {
    let mut switches = Switches::default();
    for (port, readers) in graph.nets() {
        let route = &decisions.links[&port];
        let arriving_at = |switch: SwitchId| match switch_of[port.0] == switch {
            true => Some(Driver::Result(port)),
            false => route.iter().copied().find(|&link| fabric.links[link].to == switch).map(Driver::Link),
        };
        switches.links.extend(route.iter().map(|&link| (link, arriving_at(fabric.links[link].from))));
        switches.operands.extend(readers.into_iter().map(|reader| (reader, arriving_at(switch_of[reader.0]))));
    }
    switches
}
