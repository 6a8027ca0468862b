//! From a configuration to a circuit, by following each result through the netlist with its tag.
//!
//! Tokens go where the settings send them, whatever the graph says, so a wrong route or tag gives a wrong circuit.

use std::collections::{BTreeMap, BTreeSet};

use super::circuit::{Actor, Arbiter, ArbiterId, Circuit, Claim, Offer, Queue, QueueId, Transfer, TransferId};
use super::configuration::{Channel, Configuration, Seat};
use super::{Decisions, Elastic};
use crate::Id;
use crate::dataflow::{NodeId, Port};
use crate::fabric::{Body, Boundary, ComponentId, Discipline, Fifo, Grant, Input, MAX_DEPTH, Output, QueueSharing};

/// The slots of a register that passes a token a cycle.
const REGISTER_SLOTS: u32 = 2;

/// What an arbiter of a component is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Contended {
    Issue,
    Indexing,
    Output(u32),
    Register(u32),
}

/// A token on its way from a queue.
#[derive(Clone)]
struct Flight {
    from: QueueId,
    /// The port that offered it.
    port: Output,
    /// Its queue's place among those behind that port.
    turn: u32,
    claims: Vec<Claim>,
}

struct Tracer<'a> {
    elastic: &'a Elastic<'a>,
    configuration: &'a Configuration,
    circuit: Circuit,
    fanout: BTreeMap<(Input, Option<u32>), Vec<Output>>,
    listeners: BTreeMap<Channel<Input>, Vec<(NodeId, usize)>>,
    arbiters: BTreeMap<(ComponentId, Contended), ArbiterId>,
    offered: BTreeMap<Output, BTreeMap<(u32, QueueId), Vec<TransferId>>>,
    /// The queues in each store that they may have to share, with its slots.
    stores: BTreeMap<(ComponentId, u32), (u32, Vec<QueueId>)>,
    driven: BTreeSet<(Output, Option<u32>)>,
}

/// The ops of a part take turns in the order of their rows, and within one of their cells.
fn rank(seat: &Seat) -> u32 {
    seat.row.min(MAX_DEPTH) * 64 + seat.cell as u32
}

impl Elastic<'_> {
    /// The circuit that `decisions` configure, or why the hardware cannot be set so. Routes need not be legal.
    pub fn circuit(&self, decisions: &Decisions) -> Result<Circuit, String> {
        let configuration = &self.configuration(decisions)?;
        let (circuit, fanout, listeners, arbiters, offered, stores, driven) = Default::default();
        let mut tracer =
            Tracer { elastic: self, configuration, circuit, fanout, listeners, arbiters, offered, stores, driven };
        for (&(output, tag), &input) in &configuration.crosspoints {
            tracer.fanout.entry((input, tag)).or_default().push(output);
        }
        for (&operand, &channel) in &configuration.operands {
            tracer.listeners.entry(channel).or_default().push(operand);
        }

        for (node, seat @ &Seat { component, latency, memory, .. }) in configuration.seats.entries() {
            let operands = vec![None; self.graph.nodes[node].operands.len()];
            let claims = tracer.issue_claim(node, component, rank(seat)).into_iter().collect();
            tracer.circuit.actors.push(Actor { component, latency, operands, claims, memory });
        }
        self.ports.iter().try_for_each(|&port| tracer.trace_result(port))?;
        Ok(tracer.finish())
    }
}

impl Tracer<'_> {
    fn claim(&mut self, component: ComponentId, contended: Contended, rank: u32, is_round_robin: bool) -> Claim {
        let new = || self.circuit.arbiters.push(Arbiter { component, is_round_robin });
        Claim { arbiter: *self.arbiters.entry((component, contended)).or_insert_with(new), rank }
    }

    fn issue_claim(&mut self, node: NodeId, component: ComponentId, rank: u32) -> Option<Claim> {
        let contended = match self.elastic.fabric.body(component) {
            Body::Pe(pe) => pe.temporal.map(|_| Contended::Issue),
            Body::MemoryEngine(engine) if !self.elastic.is_access(node) => engine.rows.map(|_| Contended::Indexing),
            Body::MemoryEngine(engine) => (engine.one_port || engine.rows.is_some()).then_some(Contended::Issue),
            _ => None,
        };
        Some(self.claim(component, contended?, rank, true))
    }

    fn add_queue(&mut self, component: ComponentId, net: Port, slots: u32) -> QueueId {
        self.circuit.queues.push(Queue { component, net, slots, pool: None, is_optional: false })
    }

    /// New queues in a component, which a flight's token enters at once.
    fn land(&mut self, flight: Flight, Input(component, input): Input, slots: u32, count: usize) -> Vec<QueueId> {
        let net = self.circuit.queues[flight.from].net;
        let to = Vec::from_iter((0..count).map(|_| self.add_queue(component, net, slots)));
        let transfer =
            self.circuit.transfers.push(Transfer { from: flight.from, to: to.clone(), input, claims: flight.claims });
        self.offered.entry(flight.port).or_default().entry((flight.turn, flight.from)).or_default().push(transfer);
        to
    }

    fn read(&mut self, channel: Channel<Input>, queue: QueueId, claim: Option<Claim>) {
        for &(node, position) in self.listeners.get(&channel).into_iter().flatten() {
            let actor = &mut self.circuit.actors[node];
            actor.operands[position] = Some(queue);
            actor.claims.extend(claim.filter(|claim| !actor.claims.contains(claim)));
        }
    }

    fn trace_result(&mut self, port: Port) -> Result<(), String> {
        let Actor { component, latency, memory, .. } = self.circuit.actors[port.0];
        let body = self.elastic.fabric.body(component);
        // The register and the pipeline before it hold enough for a token a cycle.
        let slots =
            if let (Body::MemoryEngine(engine), Some(_)) = (body, memory) { engine.issue_depth } else { latency + 1 };
        let from = self.add_queue(component, port, slots);
        self.circuit.results.insert(port, from);
        self.read(Channel::Inside(port), from, None);

        let (mut flights, turn) = (Vec::new(), 3 * rank(&self.configuration.seats[port.0]) + u32::from(port.1));
        for &channel in &self.configuration.results[&port] {
            match (channel, body) {
                (Channel::Port(port, tag), _) => {
                    flights.push((port, tag, Flight { from, port, turn, claims: Vec::new() }))
                }
                (Channel::Register(pe, register), Body::Pe(it)) if let Some(schedule) = it.temporal => {
                    let mut claim = |rank| {
                        (schedule.register_ports == 1)
                            .then(|| self.claim(pe, Contended::Register(register), rank, true))
                    };
                    let (writing, reading) = (claim(0), claim(1));
                    let queue = self.add_queue(pe, port, schedule.register_slots);
                    self.circuit.transfers.push(Transfer {
                        from,
                        to: vec![queue],
                        input: 0,
                        claims: writing.into_iter().collect(),
                    });
                    self.read(Channel::Register(pe, register), queue, reading);
                }
                _ => {}
            }
        }
        while let Some((output, tag, flight)) = flights.pop() {
            if !self.driven.insert((output, tag)) {
                let name = &self.elastic.fabric.components[output.0].name;
                return Err(format!("two nets leave output {} of {name} with nothing to tell them apart", output.1));
            } else if let Some(input) = self.elastic.consumers[output.0][output.1 as usize] {
                flights.extend(self.enter(input, tag, flight));
            }
        }
        Ok(())
    }

    /// Takes a flight into a component, and gives those that leave it.
    fn enter(
        &mut self,
        input @ Input(id, _): Input,
        tag: Option<u32>,
        flight: Flight,
    ) -> Vec<(Output, Option<u32>, Flight)> {
        let port = Output(id, 0);
        let onward = |from| Flight { from, port, turn: tag.unwrap_or(0), claims: Vec::new() };
        match self.elastic.fabric.body(id) {
            Body::Fifo(fifo) if fifo.bypassable && !self.configuration.buffered.contains(&id) => {
                vec![(port, tag, flight)]
            }
            Body::Fifo(Fifo { discipline: Discipline::Channels { reserved: reserved @ 1.. }, .. }) => {
                vec![(port, tag, onward(self.land(flight, input, *reserved, 1)[0]))]
            }
            Body::Fifo(fifo) => {
                let queue = self.land(flight, input, fifo.slots, 1)[0];
                self.stores.entry((id, 0)).or_insert((fifo.slots, Vec::new())).1.push(queue);
                vec![(port, tag, onward(queue))]
            }
            Body::Boundary(Boundary::DropTag) => {
                vec![(port, None, onward(self.land(flight, input, REGISTER_SLOTS, 1)[0]))]
            }
            Body::Boundary(_) => {
                Vec::from_iter(self.configuration.boundaries.get(&(id, tag)).map(|&tag| (port, tag, flight)))
            }
            Body::Switch(switch) => {
                let grant = switch.temporal.as_ref().and_then(|routing| routing.grant.as_ref());
                let outputs = self.fanout.get(&(input, switch.temporal.as_ref().and(tag))).cloned().unwrap_or_default();
                let branch = |output: Output| {
                    let claim = grant.map(|grant| self.claim_output(output, input, grant));
                    (output, tag, Flight { claims: flight.claims.iter().copied().chain(claim).collect(), ..flight })
                };
                outputs.into_iter().map(branch).collect()
            }
            Body::Pe(_) | Body::MemoryEngine(_) | Body::Host => {
                self.deliver(input, tag, flight);
                Vec::new()
            }
        }
    }

    fn claim_output(&mut self, Output(switch, output): Output, Input(_, input): Input, grant: &Grant) -> Claim {
        let (Grant::FixedPriority { order } | Grant::RoundRobin { order, .. }) = grant;
        let place = |input| order.iter().position(|&it| it == input).unwrap_or(0);
        let first = if let Grant::RoundRobin { first, .. } = grant { Some(place(*first)) } else { None };
        let rank = (place(input) + order.len() - first.unwrap_or(0)) % order.len();
        self.claim(switch, Contended::Output(output), rank as u32, first.is_some())
    }

    /// An untagged operand reads the last queue on its way. A tagged one has a queue of its own.
    fn deliver(&mut self, input @ Input(id, port): Input, tag: Option<u32>, flight: Flight) {
        let operands = self.listeners.get(&Channel::Port(input, tag)).cloned().unwrap_or_default();
        if tag.is_none() || operands.is_empty() {
            return self.read(Channel::Port(input, tag), flight.from, None);
        }
        let (slots, sharing) = match self.elastic.fabric.body(id) {
            Body::Pe(pe) if let Some(schedule) = pe.temporal => (schedule.operand_slots, schedule.operand_sharing),
            Body::MemoryEngine(engine) => (engine.issue_depth.max(REGISTER_SLOTS), QueueSharing::PerInstruction),
            _ => (REGISTER_SLOTS, QueueSharing::PerInstruction),
        };
        let queues = self.land(flight, input, slots, operands.len());
        operands
            .iter()
            .zip(&queues)
            .for_each(|(&(node, at), &queue)| self.circuit.actors[node].operands[at] = Some(queue));
        if sharing != QueueSharing::PerInstruction {
            let store = (id, if sharing == QueueSharing::PerInputPort { port } else { 0 });
            self.stores.entry(store).or_insert((slots, Vec::new())).1.extend(queues);
        }
    }

    /// Divides the stores, and leaves out the offers and claims that nothing disputes.
    fn finish(self) -> Circuit {
        let (mut circuit, fabric) = (self.circuit, self.elastic.fabric);
        for ((component, _), (slots, queues)) in self.stores {
            let (count, body) = (queues.len() as u32, fabric.body(component));
            let is_divided = count == 1 || count <= slots && matches!(body, Body::Pe(_));
            let pool = (!is_divided).then(|| circuit.pools.push(slots));
            let is_optional = count == 1 && matches!(body, Body::Fifo(fifo) if fifo.bypassable);
            for queue in queues {
                let slots = if is_divided { slots / count } else { slots };
                circuit.queues[queue] = Queue { slots, pool, is_optional, ..circuit.queues[queue] };
            }
        }
        for (Output(component, _), channels) in self.offered.into_iter().filter(|(_, channels)| channels.len() > 1) {
            let is_ordered =
                matches!(fabric.body(component), Body::Fifo(fifo) if fifo.discipline == Discipline::Strict);
            circuit.offers.push(Offer { component, channels: channels.into_values().collect(), is_ordered });
        }
        // An op asks to issue, and then for its registers in order.
        let purposes = BTreeMap::from_iter(self.arbiters.into_iter().map(|((_, purpose), id)| (id, purpose)));
        circuit.actors.iter_mut().for_each(|actor| actor.claims.sort_by_key(|claim| purposes[&claim.arbiter]));
        let mut ranks = vec![BTreeSet::new(); circuit.arbiters.len()];
        let claims = circuit
            .actors
            .iter_mut()
            .map(|it| &mut it.claims)
            .chain(circuit.transfers.iter_mut().map(|it| &mut it.claims));
        let mut claims = Vec::from_iter(claims);
        claims.iter().flat_map(|it| it.iter()).for_each(|claim| _ = ranks[claim.arbiter.index()].insert(claim.rank));
        claims.iter_mut().for_each(|claims| claims.retain(|claim| ranks[claim.arbiter.index()].len() > 1));
        circuit
    }
}
