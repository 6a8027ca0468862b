//! The CGRA engine: the fabric as a mapping configures it.
//!
//! Its network is the mapping's [`Circuit`], in which tokens go where the settings of switches, boundaries and rows
//! send them, whatever the graph says.

use std::collections::BTreeSet;

use loom_model::circuit::{ArbiterId, Circuit};
use loom_model::dataflow::Op;
use loom_model::{Dataflow, Fabric, Id, IdVec, Mapping};

use crate::arbitration::{Arbiter, Arbitration, Banks, Offer};
use crate::network::{ActorId, BufferId, Network, Pool};
use crate::{Engine, Fault};

impl Engine {
    /// An engine for a mapped kernel. The routes and tags need not be legal.
    pub fn cgra(mapping: &Mapping) -> Result<Self, Fault> {
        let (elastic, decisions) = mapping.decisions();
        let circuit = elastic.circuit(&decisions).map_err(Fault::Unconfigurable)?;
        Ok(Self::of_circuit(&mapping.graph, &mapping.fabric, &circuit))
    }

    /// The same, for a mapping that has been traced already.
    pub fn of_circuit(graph: &Dataflow, fabric: &Fabric, circuit: &Circuit) -> Self {
        let (mut network, mut arbitration) = (network(graph, fabric, circuit), arbitration(graph, fabric, circuit));
        for (id, offer) in arbitration.offers.entries() {
            offer.channels.iter().flatten().for_each(|&relay| network.actors[relay].offer = Some(id));
        }
        for id in network.actors.ids() {
            let is_pooled =
                network.actors[id].outputs[0].buffers.iter().any(|&buffer| network.buffers[buffer].pool.is_some());
            network.actors[id].contends =
                is_pooled || !arbitration.claims[id].is_empty() || arbitration.banks[id].is_some();
        }
        rank_arbiters(&mut arbitration);
        Self::new(graph, network, arbitration)
    }
}

/// An actor for each node, and then a relay for each transfer.
fn network(graph: &Dataflow, fabric: &Fabric, circuit: &Circuit) -> Network {
    let mut network = Network {
        pools: circuit.pools.map(|&slots| Pool { slots: slots as usize, buffers: vec![] }),
        ..Default::default()
    };
    let actors = graph.nodes.iter().zip(circuit.actors.iter()).map(|(node, actor)| {
        network.add_node(node, format!("`{}` on {}", node.name, fabric.components[actor.component].name), actor.latency)
    });
    let actors = Vec::from_iter(actors);
    let mut buffers = circuit.queues.filled(BufferId::new(0));
    for (port, &queue) in &circuit.results {
        buffers[queue] = network.add_buffer(actors[port.0.index()], port.1, circuit.queues[queue].slots);
    }
    // A transfer is listed after the one that fills its queue.
    for transfer in circuit.transfers.iter() {
        let first = &circuit.queues[transfer.to[0]];
        let relay = network.add_relay(format!(
            "`{}` into {}",
            graph.net_name(first.net),
            fabric.components[first.component].name
        ));
        transfer
            .to
            .iter()
            .for_each(|&queue| buffers[queue] = network.add_buffer(relay, 0, circuit.queues[queue].slots));
        network.connect(buffers[transfer.from], relay, 0);
    }
    for (&id, actor) in actors.iter().zip(circuit.actors.iter()) {
        let driven = actor.operands.iter().enumerate().filter_map(|(position, &queue)| Some((position, queue?)));
        driven.for_each(|(position, queue)| network.connect(buffers[queue], id, position));
    }
    for (&buffer, pool) in
        buffers.iter().zip(circuit.queues.iter()).filter_map(|(buffer, queue)| Some((buffer, queue.pool?)))
    {
        network.buffers[buffer].pool = Some(pool);
        network.pools[pool].buffers.push(buffer);
    }
    network.queues = network.buffers.filled(Id::new(0));
    buffers.entries().for_each(|(queue, &buffer)| network.queues[buffer] = queue);
    network
}

fn arbitration(graph: &Dataflow, fabric: &Fabric, circuit: &Circuit) -> Arbitration {
    let mut arbitration = Arbitration::default();
    arbitration.arbiters =
        circuit.arbiters.map(|it| Arbiter { is_round_robin: it.is_round_robin, level: 0, next: 0, asked_in: 0 });
    let first_banks = fabric.memories.entries().map(|(id, memory)| {
        let (first, bank) = (
            ArbiterId::new(arbitration.arbiters.len()),
            Arbiter { is_round_robin: false, level: u32::MAX, next: 0, asked_in: 0 },
        );
        let is_disputed = circuit.actors.iter().filter(|actor| actor.memory == Some(id)).count() > 1;
        is_disputed.then(|| (0..memory.banks).for_each(|_| _ = arbitration.arbiters.push(bank.clone()))).map(|()| first)
    });
    let first_banks = IdVec::from_iter(first_banks);
    // Arrays are taken to begin evenly spread over the banks.
    let arrays = BTreeSet::from_iter(graph.nodes.iter().filter_map(|node| node.array));
    let banks = graph.nodes.iter().zip(circuit.actors.iter()).map(|(node, actor)| {
        let (first, memory) = (first_banks[actor.memory?]?, &fabric.memories[actor.memory?]);
        let offset = node.array.map_or(0, |array| arrays.range(..array).count() * memory.banks as usize / arrays.len());
        let (Op::Load(ty) | Op::Store(ty)) = node.op else { return None };
        let (array, offset, is_load, bytes) = (node.array, offset as u32, node.op == Op::Load(ty), ty.bytes() as u32);
        let banking = array.and_then(|array| graph.parameters[array as usize].banks);
        Some(Banks {
            first,
            count: memory.banks,
            word_bytes: memory.word_bytes,
            array,
            offset,
            banking,
            is_load,
            bytes,
        })
    });
    arbitration.banks = banks.chain(circuit.transfers.iter().map(|_| None)).collect();
    let claims = circuit.actors.iter().map(|it| &it.claims).chain(circuit.transfers.iter().map(|it| &it.claims));
    arbitration.claims = claims.cloned().collect();
    let relays =
        |channel: &Vec<_>| channel.iter().map(|&it| ActorId::new(circuit.actors.len() + Id::index(it))).collect();
    let offer = |it: &loom_model::circuit::Offer| Offer {
        channels: it.channels.iter().map(relays).collect(),
        is_ordered: it.is_ordered,
        next: 0,
        free_at: 0,
    };
    arbitration.offers = circuit.offers.iter().map(offer).collect();
    arbitration
}

/// Gives each arbiter a level above those that come before it. A ring of them has no such order, and keeps any.
fn rank_arbiters(Arbitration { arbiters, claims, .. }: &mut Arbitration) {
    let steps = Vec::from_iter(
        claims.iter().flat_map(|claims| claims.windows(2)).map(|pair| (pair[0].arbiter, pair[1].arbiter)),
    );
    for _ in 0..steps.len() {
        let mut has_changed = false;
        for &(before, after) in &steps {
            let least = arbiters[before].level + 1;
            has_changed |= least > arbiters[after].level;
            arbiters[after].level = least.max(arbiters[after].level);
        }
        if !has_changed {
            break;
        }
    }
}
