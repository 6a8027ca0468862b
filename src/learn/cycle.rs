//! Which decisions a wait cycle rests on.
//!
//! What an op emits depends on its operands alone, so every mapping of a graph carries the same tokens on each net, and a
//! launch that finishes has carried them all. Mappings differ in how many tokens fit where, and in who gets to a shared
//! store first. The second depends on timing, and so on every decision. A proof has to hold under any timing.

use std::collections::BTreeSet;
use std::fmt::Display;

use loom_model::circuit::{Circuit, QueueId};
use loom_model::dataflow::{NodeId, Op, Port};
use loom_model::fabric::{Body, ComponentId, QueueSharing};
use loom_model::problem::ResourceId;
use loom_model::{Elastic, Solution};
use loom_simulation::{Need, Wait};
use toml_edit::Value;

use super::facts::Facts;

pub(super) struct Cycle<'a> {
    pub(super) waits: &'a [Wait],
    pub(super) elastic: &'a Elastic<'a>,
    pub(super) solution: &'a Solution,
    pub(super) circuit: &'a Circuit,
    /// Every decision of the mapping.
    pub(super) all: &'a Facts,
}

impl Cycle<'_> {
    /// Decisions under which the launch cannot finish, and why.
    pub(super) fn proof(&self) -> Option<(Facts, String)> {
        self.is_short_of_room().then(|| (self.decisions(), self.in_words())).or_else(|| self.pair_in_one_slot())
    }

    /// That the nets or ops which met in the cycle's shared stores do so again; or if it has none, the cycle itself.
    pub(super) fn guess(&self) -> (Facts, String) {
        let (mut facts, mut words) = (Facts::default(), Vec::new());
        for wait in self.waits.iter().filter(|wait| matches!(wait.need, Need::Slot | Need::Turn)) {
            let rival = &self.circuit.queues[wait.queue];
            let (store, nets) = (rival.component, BTreeSet::from([wait.net, rival.net]));
            let shares = |queue: QueueId| self.circuit.queues[queue].pool == rival.pool;
            // A PE's common store holds what its ops read, by whichever port that comes.
            let sharers = if self.sharing(store) == Some(QueueSharing::AllFuShare) {
                let is_met = |queue: QueueId| shares(queue) && nets.contains(&self.circuit.queues[queue].net);
                let ops = Vec::from_iter(self.readers(is_met).map(|op| self.op_name(op)));
                facts.add("place", [("op", Value::from_iter(ops.iter().copied())), ("on", self.name(store).into())]);
                format!("the operands of {}", listed(ops))
            } else {
                nets.iter().for_each(|&net| self.add_entry(&mut facts, net, store));
                listed(nets.iter().map(|&net| self.elastic.graph.net_name(net)))
            };
            words.push(format!("the slots of {} are shared by {sharers}", self.name(store)));
        }
        if words.is_empty() { (self.decisions(), self.in_words()) } else { (facts, words.join(", and ")) }
    }

    /// Whether no step waits for another net, some step waits for room, and each that does has all the room it could.
    ///
    /// Then take any mapping with the cycle's `decisions`, and the first actor of the cycle to get further there than here.
    /// It needs a token or a slot that only the next actor gives, by getting further first. So none does, and the tokens
    /// in the full queues are never taken.
    fn is_short_of_room(&self) -> bool {
        self.waits.iter().any(|wait| wait.need == Need::Room)
            && self.waits.iter().all(|wait| match wait.need {
                Need::Token | Need::OtherReader => true,
                Need::Room => self.cannot_grow(wait.queue),
                Need::Slot | Need::Turn => false,
            })
    }

    /// Whether a queue has the most slots that decisions about other ops and nets could give it. Only a temporal PE sizes
    /// a queue by its other tenants.
    fn cannot_grow(&self, id: QueueId) -> bool {
        let queue = &self.circuit.queues[id];
        let Body::Pe(pe) = self.elastic.fabric.body(queue.component) else { return true };
        let is_register = |link| self.elastic.components_along(link) == [queue.component];
        pe.temporal.is_none_or(|schedule| match self.circuit.results[&queue.net] == id {
            // Others may push the op on to a slower unit, whose pipeline holds more.
            true => !schedule.shared_configuration,
            false => queue.slots == schedule.operand_slots || self.links(queue.net).any(is_register),
        })
    }

    /// An op that takes two operands in one firing, when one of them holds the only slot that the other could have.
    /// Whichever comes first keeps the other out. The verifier lets these ops pass, as some of their firings take just one.
    fn pair_in_one_slot(&self) -> Option<(Facts, String)> {
        let crowded = self.waits.iter().find(|wait| wait.need == Need::Slot)?;
        let (held, op) = (&self.circuit.queues[crowded.queue], self.readers(|it| it == crowded.queue).next()?);
        let awaited = self.waits.iter().find(|wait| wait.op == Some(op) && wait.need == Need::Token)?.queue;
        let position = |queue| self.circuit.actors[op].operands.iter().position(|&it| it == Some(queue));
        let go_together = match (self.elastic.graph.nodes[op].op, position(crowded.queue)?, position(awaited)?) {
            (Op::Carry(_), 0, other) | (Op::Carry(_), other, 0) => other == 2,
            (Op::Mux(_) | Op::Accumulate(..), 0, _) | (Op::Mux(_) | Op::Accumulate(..), _, 0) => true,
            _ => false,
        };
        let awaited = &self.circuit.queues[awaited];
        let is_one_slot = awaited.pool == held.pool && self.circuit.pools[held.pool?] == 1;
        (go_together && is_one_slot && self.sharing(held.component).is_some()).then(|| {
            let (op, pe) = (self.op_name(op), self.name(held.component));
            let mut facts = self.all.about(&BTreeSet::from([op]), &BTreeSet::new());
            [held, awaited].iter().for_each(|queue| self.add_entry(&mut facts, queue.net, queue.component));
            let nets = listed([held, awaited].map(|queue| self.elastic.graph.net_name(queue.net)));
            (facts, format!("`{op}` takes {nets} at once, and they have one slot of {pe} between them"))
        })
    }

    /// The sites and fusions of the cycle's ops, and the routes, inputs and buffers of its nets.
    fn decisions(&self) -> Facts {
        let (graph, fabric) = (self.elastic.graph, self.elastic.fabric);
        let nets = BTreeSet::from_iter(self.waits.iter().map(|wait| wait.net));
        let ops = BTreeSet::from_iter(self.waits.iter().filter_map(|wait| wait.op).chain(nets.iter().map(|net| net.0)));
        let net_names = Vec::from_iter(nets.iter().map(|&net| graph.net_name(net)));
        let op_names = ops.iter().map(|&op| self.op_name(op)).collect();
        let mut facts = self.all.about(&op_names, &net_names.iter().map(String::as_str).collect());

        let links = nets.iter().flat_map(|&net| self.links(net));
        let mut passed = BTreeSet::from_iter(links.flat_map(|link| self.elastic.components_along(link)));
        passed.extend(self.stages_beside(ops.iter().map(|&op| self.circuit.actors[op].component).collect()));
        let fifos = passed.into_iter().filter(|&id| matches!(fabric.body(id), Body::Fifo(fifo) if fifo.bypassable));
        let (on, off): (Vec<_>, Vec<_>) =
            fifos.partition(|&fifo| self.circuit.queues.iter().any(|queue| queue.component == fifo));
        if !(on.is_empty() && off.is_empty()) {
            let names = |fifos: Vec<ComponentId>| Value::from_iter(fifos.into_iter().map(|fifo| self.name(fifo)));
            facts.add("buffer", [("on", names(on)), ("off", names(off))]);
        }
        facts
    }

    /// The FIFOs and boundaries between these components and their switches, which routes may leave out.
    fn stages_beside(&self, sites: BTreeSet<ComponentId>) -> Vec<ComponentId> {
        let (fabric, consumers) = (self.elastic.fabric, self.elastic.fabric.consumers());
        let (mut stages, mut frontier) = (Vec::new(), Vec::from_iter(sites));
        while let Some(id) = frontier.pop() {
            let drivers = fabric.components[id].inputs.iter().map(|output| output.0);
            for next in drivers.chain(consumers[id].iter().flatten().map(|input| input.0)) {
                if matches!(fabric.body(next), Body::Fifo(_) | Body::Boundary(_)) && !stages.contains(&next) {
                    stages.push(next);
                    frontier.push(next);
                }
            }
        }
        stages
    }

    fn in_words(&self) -> String {
        let ops = self.waits.iter().filter_map(|wait| Some(self.op_name(wait.op?)));
        format!("the queues between {} are too short", listed(ops))
    }

    /// Adds that a net takes the link by which it enters a store.
    fn add_entry(&self, facts: &mut Facts, net: Port, store: ComponentId) {
        if let Some(link) = self.links(net).find(|&link| self.elastic.components_along(link)[1..].contains(&store)) {
            let (net, link) = (self.elastic.graph.net_name(net), &self.elastic.problem.resources[link].name);
            facts.add("route", [("net", net.into()), ("use", link.into())]);
        }
    }

    fn links(&self, net: Port) -> impl Iterator<Item = ResourceId> {
        self.elastic.net_of(net).into_iter().flat_map(|net| self.solution.routes[net].iter().map(|hop| hop.resource))
    }

    fn readers(&self, is_wanted: impl Fn(QueueId) -> bool) -> impl Iterator<Item = NodeId> {
        let actors = &self.circuit.actors;
        actors.ids().filter(move |&op| actors[op].operands.iter().flatten().any(|&queue| is_wanted(queue)))
    }

    /// How a temporal PE stores its operands.
    fn sharing(&self, component: ComponentId) -> Option<QueueSharing> {
        let Body::Pe(pe) = self.elastic.fabric.body(component) else { return None };
        Some(pe.temporal?.operand_sharing)
    }

    fn name(&self, component: ComponentId) -> &str {
        &self.elastic.fabric.components[component].name
    }

    fn op_name(&self, op: NodeId) -> &str {
        &self.elastic.graph.nodes[op].name
    }
}

fn listed(names: impl IntoIterator<Item = impl Display>) -> String {
    match &Vec::from_iter(names.into_iter().map(|name| format!("`{name}`")))[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        few => few.concat(),
    }
}
