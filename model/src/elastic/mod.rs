//! A dataflow graph on a fabric: its lowering to a [`Problem`], and what a solution means in the hardware.
//!
//! Nodes become tasks, at the same index. `wiring` makes the junctions, resources and sites, and `matching` and `kinds`
//! the kinds and fusions. A fabric with a clock lowers the same way, and `clocking` adds time. `system` lowers a whole
//! program on a system, and `tiles` a design on a tile array.
//! Going back, [`Decisions`] give a `configuration`, whose tracing gives a [`circuit::Circuit`].

mod chains;
pub mod circuit;
mod clocking;
mod completion;
pub mod configuration;
mod decisions;
mod flags;
mod inputs;
mod kinds;
mod lacks;
mod liveness;
mod matching;
mod memories;
mod narrowing;
mod readback;
mod system;
mod tiles;
mod tracing;
mod wiring;

use std::collections::{BTreeMap, BTreeSet};

pub use self::decisions::Decisions;
pub(crate) use self::flags::{Flags, Subject, TIE, tie};
pub use self::inputs::Inputs;
pub use self::liveness::Liveness;
pub use self::matching::Way;
use self::matching::{Group, Matches};
pub use self::narrowing::Homes;
pub use self::tiles::Passage;
use self::wiring::{Berth, Path, STORE_PIN, Wiring};
use crate::dataflow::{NodeId, Op, Port, Readers};
use crate::fabric::{Body, ComponentId, Consumers, PartId};
use crate::problem::{End, FusionId, KindId, Net, NetId, Problem, ResourceId, SiteId, TaskId};
use crate::{ConstraintSet, Dataflow, Fabric, Id, IdVec, IiLimit};

pub struct Elastic<'a> {
    pub graph: &'a Dataflow,
    pub fabric: &'a Fabric,
    /// Every legal mapping is a solution of it.
    pub problem: Problem,
    /// The source of each net.
    pub ports: IdVec<NetId, Port>,
    /// What [`Elastic::constrained`] was given.
    pub constraints: ConstraintSet,
    pub disabled: Vec<String>,
    pub ii_limits: Vec<IiLimit>,
    /// The plain names of all that `disabled` and the hard `disable` clauses select.
    pub(crate) out_of_order: BTreeSet<String>,
    pub(crate) flags: Flags,
    nets: BTreeMap<Port, Readers>,
    operand_bits: IdVec<NodeId, Vec<u32>>,
    consumers: Consumers,
    wiring: Wiring,
    matches: Matches,
    fused: IdVec<FusionId, Group>,
    /// A group of each kind.
    examples: IdVec<KindId, Group>,
}

impl<'a> Elastic<'a> {
    pub fn new(graph: &'a Dataflow, fabric: &'a Fabric) -> Self {
        let (consumers, nets) = (fabric.consumers(), graph.nets());
        let ports = nets.keys().copied().collect();
        let (problem, wiring, matches, operand_bits, fused, examples) = Default::default();
        let (constraints, disabled, ii_limits, out_of_order, flags) = Default::default();
        let mut elastic = Self {
            graph,
            fabric,
            problem,
            ports,
            constraints,
            disabled,
            ii_limits,
            out_of_order,
            flags,
            nets,
            operand_bits,
            consumers,
            wiring,
            matches,
            fused,
            examples,
        };
        match (&fabric.system, &fabric.device) {
            (Some(system), _) => elastic.add_system(system),
            (_, Some(device)) => elastic.add_tile_array(device),
            _ => elastic.add_core(),
        }
        elastic
    }

    fn add_core(&mut self) {
        let Self { graph, fabric, .. } = *self;
        (self.problem, self.wiring) = wiring::wire(fabric, &self.consumers);
        (self.matches, self.problem.lacks_fusions) = matching::matches(graph, &self.nets, fabric);
        self.operand_bits = matching::operand_bits(graph);
        self.problem.nets = self.ports.map(|&port| self.net(port));
        self.add_tasks_and_fusions();
        self.problem.rivals = self.rivals(|_, ways| if let [only] = ways { Some(only.unit) } else { None });
        fabric.clock.inspect(|&clock| self.add_clocking(clock));
    }

    pub fn net_of(&self, port: Port) -> Option<NetId> {
        self.ports.binary_search(&port).ok().map(NetId::new)
    }

    /// The component that a site is, or is part of.
    pub fn component(&self, site: SiteId) -> ComponentId {
        self.wiring.berths[site].component
    }

    /// That one, and those on the ports that routes leave out, up to the switch.
    pub(crate) fn components_at(&self, site: SiteId) -> impl Iterator<Item = ComponentId> {
        let Berth { component, inputs, outputs, .. } = &self.wiring.berths[site];
        let chains = inputs.iter().chain(outputs).flatten().flatten();
        let passed = chains.flat_map(|chain| chain.stages.iter().chain([&chain.from.0, &chain.to.0]));
        passed.chain([component]).copied()
    }

    /// The components that a resource passes, from its driver to its consumer.
    pub fn components_along(&self, resource: ResourceId) -> Vec<ComponentId> {
        match &self.wiring.paths[resource] {
            Path::Chain(chain) => {
                let stages = chain.stages.iter().filter(|&&stage| stage != chain.from.0);
                [&chain.from.0].into_iter().chain(stages).chain([&chain.to.0]).copied().collect()
            }
            Path::Crosspoint(input, _) => vec![input.0],
            Path::Register(pe, _) => vec![*pe],
        }
    }

    /// Whether a resource leads from one switch to another.
    pub fn joins_switches(&self, resource: ResourceId) -> bool {
        let is_switch = |component| matches!(self.fabric.body(component), Body::Switch(_));
        matches!(self.components_along(resource)[..], [first, .., last] if is_switch(first) && is_switch(last))
    }

    /// How a site is set to run a fusion, the quickest way first.
    pub fn ways_to_fuse(&self, fusion: FusionId, site: SiteId) -> &[Way] {
        self.ways(&self.fused[fusion], site)
    }

    /// The units of a site's PE that can run a task, alone or fused.
    pub fn units_for(&self, task: TaskId, site: SiteId) -> BTreeSet<usize> {
        let groups = self.matches.keys().filter(|group| group.nodes.contains(&node(task)));
        groups.flat_map(|group| self.ways(group, site)).map(|way| way.unit).collect()
    }

    /// The least cycles that each node can take, or 1 if nothing runs it.
    pub fn least_latencies(&self) -> IdVec<NodeId, u32> {
        let mut least = self.graph.nodes.filled(None::<u32>);
        for (group, parts) in &self.matches {
            for (position, &node) in group.nodes.iter().enumerate() {
                let quickest = |(&part, ways): (&PartId, &Vec<Way>)| match &self.fabric.parts[part].body {
                    Body::MemoryEngine(engine) if self.is_access(node) => {
                        let reached = engine.loads.iter().chain(&engine.stores).flatten();
                        reached.filter(|&&it| self.may_hold(it, node)).map(|&it| self.fabric.memories[it].latency).min()
                    }
                    _ => ways.iter().map(|way| way.latencies[position]).min(),
                };
                least[node] = parts.iter().filter_map(quickest).chain(least[node]).min();
            }
        }
        least.map(|latency| latency.unwrap_or(1))
    }

    /// A memory engine has a pin for each role, and an address that it may index takes its access's.
    fn input_pin(&self, node: NodeId, position: usize) -> u8 {
        match self.graph.nodes[node].op {
            Op::Load(_) => position as u8,
            Op::Store(_) => STORE_PIN + position as u8,
            _ => matching::indexed_access(self.graph, &self.nets, node).map_or(0, |access| self.input_pin(access, 0)),
        }
    }

    fn output_pin(&self, Port(node, result): Port) -> u8 {
        match self.graph.nodes[node].op {
            Op::Load(_) => result,
            Op::Store(_) => STORE_PIN,
            _ => 0,
        }
    }

    fn sink(&self, (node, position): (NodeId, usize)) -> End {
        End { task: task(node), pin: self.input_pin(node, position), bits: self.operand_bits[node][position] }
    }

    fn net(&self, port: Port) -> Net {
        let mut sinks = Vec::from_iter(self.nets[&port].iter().map(|&reader| self.sink(reader)));
        sinks.sort_by_key(|sink| (sink.task, sink.pin, u32::MAX - sink.bits));
        sinks.dedup_by_key(|sink| (sink.task, sink.pin));
        let bits = sinks.iter().map(|sink| sink.bits).max().unwrap_or(0);
        Net {
            name: self.graph.net_name(port),
            source: End { task: task(port.0), pin: self.output_pin(port), bits },
            sinks,
            convoy: None,
        }
    }

    /// The nets that enter a group and those that leave it, in the order in which they are given ports.
    fn outside_ends(&self, group: &Group) -> [Vec<(Port, End)>; 2] {
        let is_outside = |reader: &(NodeId, usize)| !group.inside.contains(reader);
        let operands =
            group.nodes.iter().flat_map(|&node| (0..self.graph.nodes[node].operands.len()).map(move |at| (node, at)));
        let entering = operands
            .filter(is_outside)
            .filter_map(|it| Some((self.graph.nodes[it.0].operands[it.1].port()?, self.sink(it))));
        let results = group.nodes.iter().flat_map(|&node| self.nets.range(Port(node, 0)..=Port(node, u8::MAX)));
        let leaving = results.filter_map(|(&port, readers)| {
            let bits = readers.iter().copied().filter(is_outside).map(|reader| self.sink(reader).bits).max()?;
            Some((port, End { task: task(port.0), pin: self.output_pin(port), bits }))
        });
        [entering.collect(), leaving.collect()]
    }
}

fn node(task: TaskId) -> NodeId {
    NodeId::new(task.index())
}

fn task(node: NodeId) -> TaskId {
    TaskId::new(node.index())
}
