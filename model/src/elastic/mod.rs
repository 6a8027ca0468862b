//! A dataflow graph on an elastic fabric: its lowering to a [`Problem`], and what a solution means in the hardware.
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
mod liveness;
mod matching;
mod narrowing;
mod readback;
mod system;
mod tiles;
mod tracing;
mod wiring;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use self::decisions::Decisions;
pub(crate) use self::flags::{Flags, Subject, TIE, tie};
pub use self::inputs::Inputs;
pub use self::liveness::Liveness;
pub use self::matching::Way;
use self::matching::{Group, Matches};
pub use self::narrowing::Homes;
pub use self::tiles::Passage;
use self::wiring::{Berth, Path, STORE_PIN, Wiring};
use crate::dataflow::{Node, NodeId, Op, Port, Readers};
use crate::fabric::{Body, ComponentId, Consumers, MemoryId, Opcode, PartId};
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

    /// The graph with plainer ops in place of each that no part can run, and of `surplus`; or none if nothing changes.
    /// With a clock, a kernel becomes the body of its loop.
    pub fn expanded(&self, surplus: Option<TaskId>) -> Option<Dataflow> {
        if self.fabric.clock.is_some() && !self.graph.is_bare() {
            return Some(self.graph.loop_body());
        }
        let stays = |&(id, _): &(NodeId, &Node)| {
            Some(task(id)) != surplus && !self.problem.sites_in_any_cover(task(id)).is_empty()
        };
        if self.graph.is_bare() || self.graph.nodes.entries().all(|node| stays(&node)) {
            return None;
        }
        let known = HashMap::<_, _>::from_iter(
            self.graph.nodes.entries().map(|it| ((it.1.name.as_str(), it.1.op), stays(&it))),
        );
        let graph = self.graph.expanded(|node| {
            known.get(&(&node.name, node.op)).copied().unwrap_or_else(|| self.fabric.has_datapath_for(node.op))
        });
        let origin = self.graph.origin.clone().or_else(|| Some(self.graph.identity().to_string()));
        let is_gone = |old: &&Node| !graph.nodes.iter().any(|it| it.name == old.name && it.op == old.op);
        let gone = surplus.map(|it| &self.graph.nodes[node(it)]).filter(is_gone).map(|old| old.name.clone());
        let surplus = graph.surplus.iter().cloned().chain(gone).collect();
        (graph != *self.graph).then_some(Dataflow { origin, surplus, ..graph })
    }

    /// What the fabric would need in order to run a task, if it has no site for it.
    pub fn lacking(&self, task: TaskId) -> Option<String> {
        let id = NodeId::new(task.index());
        let node = self.graph.nodes.get(id).filter(|_| self.problem.sites_in_any_cover(task).is_empty())?;
        if self.fabric.system.is_some() {
            return Some(format!("`{}` has a mapping on no module of the system", node.name));
        } else if self.fabric.device.is_some() {
            return Some(self.unsuited(task).join("; "));
        }
        let [inputs, outputs] =
            self.outside_ends(&Group::of(id)).map(|ends| BTreeSet::from_iter(ends.iter().map(|it| it.0)).len());
        let types = node.op.operand_types().into_iter().chain(node.op.results().into_iter().map(|(ty, _)| ty));
        let (place, bits) =
            (node.source.as_ref().map(|line| format!(" at {line}")), types.map(|ty| ty.bits()).max().unwrap_or(0));
        let hardware = match node.op {
            Op::Opaque if self.fabric.clock.is_some() => return Some(clocking::needs(node)),
            Op::Opaque => "a PE that adds or multiplies".into(),
            Op::Start | Op::Finish(_) => "the fabric's own ports".into(),
            Op::Load(_) | Op::Store(_) => "a memory engine that reaches external memory".into(),
            op @ (Op::Stream(..) | Op::Repeat(_) | Op::Accumulate(..) | Op::Drain | Op::Address { .. }) => {
                format!("units for the plainer ops that it expands to, or a PE whose unit has `{}`", Opcode::of(op))
            }
            op => format!("a PE whose unit has `{}`", Opcode::of(op)),
        };
        let (name, op, place) = (&node.name, node.op, place.unwrap_or_default());
        Some(format!(
            "`{name}`{place} is `{op}`: it needs {hardware}, with {inputs} in and {outputs} out, of up to {bits} bits"
        ))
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

    fn is_access(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node].op, Op::Load(_) | Op::Store(_))
    }

    /// The size of the local array that an access is to.
    fn local_bytes(&self, access: NodeId) -> Option<u64> {
        self.graph.parameters.get(self.graph.nodes[access].array? as usize)?.local_bytes
    }

    fn may_hold(&self, memory: MemoryId, access: NodeId) -> bool {
        self.fabric.memories[memory]
            .local_bytes
            .is_none_or(|room| self.local_bytes(access).is_some_and(|it| it <= room))
    }

    /// For each interface that an access on a site of an engine may be issued on, the memories that it reaches.
    fn interfaces(&self, site: SiteId, access: NodeId) -> Option<&[Vec<MemoryId>]> {
        let Berth { component, interface, .. } = self.wiring.berths[site];
        let Body::MemoryEngine(engine) = self.fabric.body(component) else { return None };
        Some(match (interface, self.graph.nodes[access].op) {
            (Some(one), _) => std::slice::from_ref(engine.loads.iter().chain(&engine.stores).nth(one)?),
            (None, Op::Load(_)) => &engine.loads,
            (None, _) => &engine.stores,
        })
    }

    /// The memories that all of those reach. A mapping does not say which interface issues a row.
    fn reach(&self, site: SiteId, access: NodeId) -> Option<Vec<MemoryId>> {
        let interfaces = self.interfaces(site, access)?;
        let is_reached = |memory: &MemoryId| interfaces.iter().all(|it| it.contains(memory));
        Some(interfaces.iter().take(1).flatten().copied().filter(is_reached).collect())
    }

    /// Whether an access on a site could be served, if its array were in this local memory or else outside.
    pub(crate) fn reaches(&self, site: SiteId, access: NodeId, home: Option<MemoryId>) -> bool {
        let serves = |&it: &MemoryId| home.map_or(self.fabric.memories[it].local_bytes.is_none(), |home| home == it);
        !self.is_access(access) || self.reach(site, access).is_none_or(|reached| reached.iter().any(serves))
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
