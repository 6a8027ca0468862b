//! A graph as the page draws it, with where its ops are and how its nets travel.

use std::collections::BTreeMap;

use loom_model::circuit::Circuit;
use loom_model::dataflow::{self, Immediate, LoopId, Node, NodeId, Operand, Port, Readers};
use loom_model::problem::{End, NetId, TaskId};
use loom_model::{Dataflow, Decisions, Elastic, Id};
use serde::Serialize;

use super::netlist::Netlist;

#[derive(Serialize)]
pub(super) struct Program<'a> {
    ops: Vec<Op<'a>>,
    nets: Vec<Net<'a>>,
    loops: Vec<Loop>,
    /// The sets of ops that share a unit.
    fused: Vec<&'a [TaskId]>,
}

#[derive(Serialize)]
struct Op<'a> {
    name: &'a str,
    /// Its mnemonic, or a bare graph's label.
    does: Option<String>,
    class: Option<String>,
    operands: Vec<String>,
    source: Option<String>,
    #[serde(rename = "loop")]
    in_loop: Option<LoopId>,
    /// The local memory that it accesses.
    home: Option<&'a str>,
    site: Option<&'a str>,
    block: Option<usize>,
    /// On a statically scheduled array, its slot.
    row: Option<u32>,
    cycle: Option<i64>,
}

#[derive(Serialize)]
struct Loop {
    parent: Option<LoopId>,
    source: Option<String>,
    trips: Option<u64>,
}

#[derive(Serialize)]
struct Net<'a> {
    name: &'a str,
    source: NodeId,
    sinks: Vec<Sink>,
    /// Each link of its route, with its tag there.
    hops: Vec<(usize, Option<u32>)>,
    /// The bypassable FIFOs that hold its tokens, as stages.
    buffers: Vec<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sink {
    op: NodeId,
    /// Whether the op reads a value of an earlier iteration.
    is_carried: bool,
    /// The links from the source to here, ports among them.
    path: Vec<usize>,
}

struct Describer<'a, 'b> {
    elastic: &'a Elastic<'a>,
    decisions: &'b Decisions,
    netlist: &'b Netlist<'a>,
}

impl<'a> Program<'a> {
    /// Only a legal mapping has a circuit, which tells whose tokens each FIFO holds.
    pub(super) fn new(
        elastic @ Elastic { graph, problem, .. }: &'a Elastic<'a>,
        decisions: &Decisions,
        netlist: &Netlist<'a>,
        circuit: Option<&Circuit>,
    ) -> Self {
        let (describer, readers) = (Describer { elastic, decisions, netlist }, graph.nets());
        let mut buffers = BTreeMap::<Port, Vec<usize>>::new();
        for queue in circuit.iter().flat_map(|it| it.queues.iter()) {
            let stage = netlist.stage(queue.component).filter(|_| decisions.buffered.contains(&queue.component));
            buffers.entry(queue.net).or_default().extend(stage);
        }
        let net = |(id, port)| describer.net(id, &readers[port], buffers.remove(port).unwrap_or_default());
        let a_loop = |it: &dataflow::Loop| Loop {
            parent: it.parent,
            source: it.source.as_ref().map(ToString::to_string),
            trips: it.trips,
        };
        Self {
            ops: graph.nodes.entries().map(|(id, node)| describer.op(id, node)).collect(),
            nets: elastic.ports.entries().map(net).collect(),
            // Those of a bare graph are the nest that it was taken from, and hold no ops.
            loops: graph.loops.iter().filter(|_| !graph.is_bare()).map(a_loop).collect(),
            fused: decisions.solution.cover.iter().map(|&fusion| &problem.fusions[fusion].tasks[..]).collect(),
        }
    }
}

impl<'a> Describer<'a, '_> {
    fn op(&self, id: NodeId, node: &'a Node) -> Op<'a> {
        let (Elastic { graph, fabric, problem, .. }, task) = (self.elastic, TaskId::new(id.index()));
        let is_bare = node.op == dataflow::Op::Opaque;
        let home = node.array.and_then(|array| self.decisions.homes.get(&array));
        let timing = self.decisions.solution.timetable.as_ref().and_then(|it| Some((it, it.cycle(task)?)));
        Op {
            name: &node.name,
            does: if is_bare { node.label.clone() } else { Some(node.op.to_string()) },
            class: (!is_bare).then(|| node.op.class().to_string()),
            operands: node.operands.iter().map(|&it| operand(graph, it)).collect(),
            source: node.source.as_ref().map(ToString::to_string),
            in_loop: node.in_loop.filter(|_| !is_bare),
            home: home.map(|&memory| fabric.memories[memory].name.as_str()),
            site: self.decisions.solution.placement[task].map(|site| problem.sites[site].name.as_str()),
            block: self.block(task),
            row: timing.map(|(timetable, cycle)| timetable.slot(cycle)).or(self.decisions.contexts[id]),
            cycle: timing.map(|(_, cycle)| cycle),
        }
    }

    fn block(&self, task: TaskId) -> Option<usize> {
        self.netlist.block(self.elastic.component(self.decisions.solution.placement[task]?))
    }

    fn net(&self, id: NetId, readers: &Readers, buffers: Vec<usize>) -> Net<'a> {
        let Elastic { graph, problem, ports, .. } = self.elastic;
        let mut sinks = BTreeMap::<NodeId, Sink>::new();
        for &(op, position) in readers {
            let is_carried = is_carried(&graph.nodes[op], position);
            sinks.entry(op).or_insert(Sink { op, is_carried, path: Vec::new() }).is_carried &= is_carried;
        }
        for &end in &problem.nets[id].sinks {
            let path = self.path(id, end).unwrap_or_default();
            sinks.entry(NodeId::new(end.task.index())).and_modify(|sink| sink.path.extend(path));
        }
        if let Some(tasks) = &graph.tasks {
            sinks.retain(|sink, _| {
                ports[id].1 > 0 || tasks.moves_data(problem.nets[id].source.task, TaskId::new(sink.index()))
            });
        }
        let hops = self.decisions.solution.routes[id].iter();
        let hops = hops
            .filter_map(|hop| Some((self.netlist.link(hop.resource)?, hop.tag.filter(|_| problem.clocking.is_none()))))
            .collect();
        Net { name: &problem.nets[id].name, source: ports[id].0, sinks: sinks.into_values().collect(), hops, buffers }
    }

    /// None if an end is not placed, or if the two are joined inside a unit.
    fn path(&self, net: NetId, sink: End) -> Option<Vec<usize>> {
        let (problem, solution, netlist) = (&self.elastic.problem, &self.decisions.solution, self.netlist);
        if solution.cover.iter().any(|&fusion| problem.fusions[fusion].inside.contains(&(net, sink.task))) {
            return None;
        }
        let source = problem.nets[net].source;
        let (origin, destination) = (solution.origin(problem, source)?, solution.destination(problem, sink)?);
        let leaving = netlist.ports(self.block(source.task)?, netlist.block_of_junction(problem, origin)?);
        let entering = netlist.ports(netlist.block_of_junction(problem, destination)?, self.block(sink.task)?);
        let route = solution.way_to(problem, net, sink).into_iter().filter_map(|hop| netlist.link(hop.resource));
        Some(leaving.into_iter().chain(route).chain(entering).collect())
    }
}

fn is_carried(node: &Node, position: usize) -> bool {
    const NEXT: usize = 2;
    match node.operands[position] {
        Operand::Edge { distance, .. } => distance > 0,
        _ => matches!(node.op, dataflow::Op::Carry(_)) && position == NEXT,
    }
}

fn operand(graph: &Dataflow, operand: Operand) -> String {
    let immediate = |value| match value {
        Immediate::Literal(bits @ ..=0xffff) => bits.to_string(),
        Immediate::Literal(bits) => format!("{bits:#x}"),
        Immediate::Argument(index) => format!("argument {}", graph.parameters[index as usize].name),
    };
    match operand {
        Operand::Wire(port) => graph.net_name(port),
        Operand::Immediate(value) => immediate(value),
        Operand::Triggered(port, value) => format!("{} on {}", immediate(value), graph.net_name(port)),
        Operand::Edge { from, distance: 0, .. } => graph.nodes[from].name.clone(),
        Operand::Edge { from, distance, .. } => format!("{} at distance {distance}", graph.nodes[from].name),
    }
}
