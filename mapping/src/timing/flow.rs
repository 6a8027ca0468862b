//! A mapped kernel's queues as events, with each optional FIFO on or off at will.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::circuit::{Circuit, QueueId};
use loom_model::dataflow::{NodeId, Op};
use loom_model::fabric::{Body, ComponentId};
use loom_model::timing::{Arc, Edge, Events, Loop};
use loom_model::{Decisions, Elastic, Id, IdVec};

use super::{Estimate, Limit};

/// The share of a cycle that two ops or nets of a loop cost each other, on average, when they want the same one.
const COLLISION: f64 = 0.25;
/// The factor for each store that nets compete for, since that may deadlock.
const RISK: f64 = 100.0;

pub(crate) struct Flow<'a> {
    pub(crate) elastic: &'a Elastic<'a>,
    /// With every optional FIFO on.
    pub(crate) circuit: Circuit,
    /// The queue that each is filled from.
    upstream: IdVec<QueueId, Option<QueueId>>,
    pub(crate) is_on: IdVec<QueueId, bool>,
    /// The FIFOs that a constraint has turned on.
    fixed: BTreeSet<ComponentId>,
}

/// A queue's two events, the cycles from one to its token showing, and its number if it is left open.
#[derive(Clone, Copy)]
struct Stage {
    push: usize,
    pop: usize,
    latency: u32,
    open: Option<usize>,
}

impl<'a> Flow<'a> {
    /// None if the hardware cannot be configured so.
    pub(crate) fn new(elastic: &'a Elastic, decisions: &Decisions) -> Option<Self> {
        let fabric = elastic.fabric;
        let bypassable =
            fabric.components.ids().filter(|&id| matches!(fabric.body(id), Body::Fifo(it) if it.bypassable));
        let fixed = BTreeSet::from_iter(decisions.buffered.iter().copied().filter(|&it| elastic.is_buffer_fixed(it)));
        let buffered = bypassable.filter(|&it| !elastic.is_buffer_fixed(it)).chain(fixed.iter().copied()).collect();
        let mut all_on = Decisions { buffered, ..decisions.clone() };
        let mut circuit = elastic.circuit(&all_on).ok()?;
        // Where nets share a FIFO, turning it on would let one hold up another.
        let shared =
            circuit.queues.iter().filter(|it| it.pool.is_some() && !decisions.buffered.contains(&it.component));
        if shared.filter(|queue| all_on.buffered.remove(&queue.component)).count() > 0 {
            circuit = elastic.circuit(&all_on).ok()?;
        }
        circuit.queues.iter_mut().for_each(|queue| queue.is_optional &= !fixed.contains(&queue.component));
        let mut upstream = circuit.queues.filled(None);
        circuit
            .transfers
            .iter()
            .for_each(|transfer| transfer.to.iter().for_each(|&to| upstream[to] = Some(transfer.from)));
        let is_on = circuit.queues.map(|queue| !queue.is_optional || decisions.buffered.contains(&queue.component));
        Some(Self { elastic, circuit, upstream, is_on, fixed })
    }

    /// The bypassable FIFOs that are on.
    pub(crate) fn buffered(&self) -> BTreeSet<ComponentId> {
        let on = self.circuit.queues.entries().filter(|&(id, queue)| queue.is_optional && self.is_on[id]);
        on.map(|(_, queue)| queue.component).chain(self.fixed.iter().copied()).collect()
    }

    pub(crate) fn is_at_memory(&self, node: NodeId) -> bool {
        matches!(self.elastic.fabric.body(self.circuit.actors[node].component), Body::MemoryEngine(_))
    }

    /// The queues that an edge's tokens pass, from the operand's back to the result register.
    pub(crate) fn path(&self, edge: &Edge) -> impl Iterator<Item = QueueId> {
        std::iter::successors(self.circuit.actors[edge.to].operands[edge.position], |&queue| self.upstream[queue])
    }

    pub(crate) fn cycles(&self, edge: &Edge) -> u32 {
        let stages = self.path(edge).filter(|&queue| self.is_on[queue]).count() as u32;
        self.circuit.actors[edge.from.0].latency + stages.saturating_sub(1)
    }

    /// The loop as if no queue ever filled.
    pub(crate) fn forward(&self, it: &Loop) -> Events {
        it.events(self.elastic.graph, |node| self.circuit.actors[node].latency, |edge| Some(self.cycles(edge)))
    }

    /// The loop with its queues. The optional ones in `open` may be on or off, and are numbered as there. Each store
    /// waits `margin` cycles longer than it has to.
    pub(crate) fn with_queues(&self, it: &Loop, open: &[QueueId], margin: u32) -> Events {
        self.stages(it, open, margin).0
    }

    /// The queues that are full around the slowest cycle, and the FIFOs that are bypassed just after them.
    pub(crate) fn short_of_room(&self, it: &Loop, margin: u32) -> (Vec<QueueId>, Vec<QueueId>) {
        let (events, stages) = self.stages(it, &[], margin);
        let cycle = BTreeSet::from_iter(
            events.slowest_cycle().arcs.iter().map(|&arc| (events.arcs[arc].from, events.arcs[arc].to)),
        );
        let full =
            Vec::from_iter(stages.iter().filter(|(_, it)| cycle.contains(&(it.pop, it.push))).map(|(&queue, _)| queue));
        let skipped = it.edges.iter().filter_map(|edge| {
            let last = self.path(edge).next().filter(|&queue| !self.is_on[queue])?;
            let read = stages.get(&self.path(edge).find(|&queue| self.is_on[queue])?)?;
            cycle.contains(&(edge.to.index(), read.pop)).then_some(last)
        });
        (full.into_iter().rev().collect(), skipped.collect())
    }

    fn stages(&self, it: &Loop, open: &[QueueId], margin: u32) -> (Events, BTreeMap<QueueId, Stage>) {
        let graph = self.elastic.graph;
        let is_late = |edge: &Edge| margin > 0 && matches!(graph.nodes[edge.to].op, Op::Store(_));
        let latency = |node| self.circuit.actors[node].latency;
        let mut events = it.events(graph, latency, |edge| is_late(edge).then(|| self.cycles(edge) + margin));
        let mut stages = BTreeMap::<QueueId, Stage>::new();
        for edge in &it.edges {
            let mut last = None::<Stage>;
            for queue in Vec::from_iter(self.path(edge).filter(|queue| self.is_on[*queue] || open.contains(queue)))
                .into_iter()
                .rev()
            {
                let stage = *stages.entry(queue).or_insert_with(|| {
                    let (producer, open) = (edge.from.0, open.iter().position(|&it| it == queue));
                    let (push, latency) =
                        last.map_or((producer.index(), self.circuit.actors[producer].latency), |_| (events.add(), 1));
                    last.inspect(|last| last.is_read(&mut events, push, 0));
                    Stage::new(&mut events, push, latency, self.circuit.queues[queue].slots, open)
                });
                last = Some(stage);
            }
            // A drain counts its phase as it comes, and waits for the other operand apart from that.
            let is_counted = graph.nodes[edge.to].op == Op::Drain && edge.position == 0;
            let reader = if is_counted { events.add() } else { edge.to.index() };
            last.inspect(|last| last.is_read(&mut events, reader, edge.lag));
        }
        (events, stages)
    }

    /// An outer loop's tokens are few, so its queues are left out.
    pub(crate) fn estimate(&self, it: &Loop) -> Estimate {
        let graph = self.elastic.graph;
        let recurrence = Estimate::of_cycle(&self.forward(it), graph, Limit::Recurrence);
        let buffers = it.is_innermost.then(|| Estimate::of_cycle(&self.with_queues(it, &[], 0), graph, Limit::Buffers));
        let sharing = self.turns(it).into_iter().map(|(component, nodes)| {
            let place = Some(self.elastic.fabric.components[component].name.clone());
            Estimate { ii: nodes.len() as f64, limit: Limit::Sharing, nodes, place }
        });
        buffers.into_iter().chain(sharing).fold(recurrence, |worst, it| if it.ii > worst.ii { it } else { worst })
    }

    /// The cycles of a launch, by the loops' weights. Besides the intervals, it counts collisions.
    pub(crate) fn cost(&self, loops: &[Loop]) -> f64 {
        let cost = |it: &Loop| {
            let pairs: usize = self.turns(it).iter().map(|(_, nodes)| nodes.len() * (nodes.len() - 1) / 2).sum();
            let ii = self.estimate(it).ii;
            it.weight * (ii + COLLISION * pairs as f64 / ii)
        };
        loops.iter().map(cost).sum::<f64>() * RISK.powi(self.circuit.pools.len().min(8) as i32)
    }

    /// Each place that serves one token a cycle, with the loop's ops that fire there or whose results pass it.
    fn turns(&self, it: &Loop) -> Vec<(ComponentId, Vec<NodeId>)> {
        let Circuit { actors, queues, transfers, offers, arbiters, .. } = &self.circuit;
        let passed = BTreeSet::from_iter(it.edges.iter().filter(|edge| edge.is_own).flat_map(|edge| self.path(edge)));
        let is_passed =
            |transfer: &&loom_model::circuit::Transfer| transfer.to.iter().any(|queue| passed.contains(queue));
        let mut users = arbiters.filled(BTreeSet::new());
        for &node in &it.nodes {
            actors[node].claims.iter().for_each(|claim| _ = users[claim.arbiter].insert((node, None)));
        }
        for transfer in transfers.iter().filter(is_passed) {
            let user = (queues[transfer.from].net.0, Some(transfer.from));
            transfer.claims.iter().for_each(|claim| _ = users[claim.arbiter].insert(user));
        }
        let granted = arbiters
            .iter()
            .zip(users.iter())
            .map(|(it, users)| (it.component, users.iter().map(|user| user.0).collect()));
        let offered = offers.iter().map(|offer| {
            let channels =
                offer.channels.iter().filter_map(|channel| channel.iter().map(|&id| &transfers[id]).find(is_passed));
            (offer.component, channels.map(|transfer| queues[transfer.from].net.0).collect())
        });
        granted.chain(offered).filter(|(_, nodes): &(_, Vec<NodeId>)| nodes.len() > 1).collect()
    }
}

impl Stage {
    /// A slot is free again a cycle after its token has left. A queue that is off is pushed and popped at once.
    fn new(events: &mut Events, push: usize, latency: u32, slots: u32, open: Option<usize>) -> Self {
        let pop = events.add();
        let stage = Self { push, pop, latency, open };
        stage.order(events, pop, push, 1, (0, slots));
        stage
    }

    /// A token leaves once every reader has it, and only then do they see the next.
    fn is_read(&self, events: &mut Events, reader: usize, lag: i64) {
        self.order(events, self.push, reader, self.latency, (lag, 0));
        events.order(reader, self.pop, 0, -lag);
        events.order(self.pop, reader, 1, lag + 1);
    }

    /// An arc whose cycles and slots count only while the queue is on.
    fn order(&self, events: &mut Events, from: usize, to: usize, cycles: u32, (lag, slots): (i64, u32)) {
        match self.open {
            None => events.order(from, to, cycles, lag + i64::from(slots)),
            Some(number) => events.arcs.push(Arc { from, to, cycles: 0, lag, optional: Some((number, slots)) }),
        }
    }
}
