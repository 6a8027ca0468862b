//! The CGRA engine: the fabric as a mapping configures it.
//!
//! Its network is the mapping's [`Circuit`], in which tokens go where the settings of switches, boundaries and rows
//! send them, whatever the graph says.

use loom_model::circuit::Circuit;
use loom_model::{Dataflow, Error, Fabric, Id, Mapping};

use crate::arbitration::{Arbiter, Arbitration, Offer};
use crate::banks::Banks;
use crate::network::{ActorId, BufferId, Network, Pool};
use crate::{Engine, Fault, Rtl, Stalls};

impl Engine {
    /// An engine for a mapped kernel. The routes and tags need not be legal.
    pub fn cgra(mapping: &Mapping) -> Result<Self, Fault> {
        let (elastic, decisions) = mapping.decisions();
        let circuit = elastic.circuit(&decisions).map_err(Fault::Unconfigurable)?;
        Ok(Self::of_circuit(&mapping.graph, &mapping.fabric, &circuit))
    }

    /// Has each launch that a program makes run again on the RTL of the mapping's fabric, which has to agree.
    pub fn repeat_on(&mut self, rtl: &Rtl, mapping: &Mapping, stalls: Stalls) -> Result<(), Error> {
        rtl.twin(mapping, stalls).map(|twin| self.twin = Some(twin))
    }

    /// As [`Engine::cgra`], for a mapping that has been traced already.
    pub fn of_circuit(graph: &Dataflow, fabric: &Fabric, circuit: &Circuit) -> Self {
        let (mut network, mut arbitration) = (network(graph, fabric, circuit), arbitration(graph, fabric, circuit));
        for (id, offer) in arbitration.offers.entries() {
            offer.channels.iter().flatten().for_each(|&relay| network.actors[relay].offer = Some(id));
        }
        for id in network.actors.ids() {
            let is_pooled =
                network.actors[id].outputs[0].buffers.iter().any(|&buffer| network.buffers[buffer].pool.is_some());
            network.actors[id].contends = is_pooled
                || !arbitration.claims[id].is_empty()
                || arbitration.banks.rank(Id::new(id.index())).is_some();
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
    arbitration.banks = Banks::new(graph, fabric, &circuit.actors.map(|actor| actor.memory));
    arbitration.inputs = circuit.actors.iter().map(|_| 0).chain(circuit.transfers.iter().map(|it| it.input)).collect();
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
