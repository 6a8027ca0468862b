//! From drafts to a graph: nodes in program order, with names, loops and source lines.

use std::collections::{BTreeMap, HashSet};

use loom_model::dataflow::{self, Node, NodeId, Op, Operand, Port};
use loom_model::{Dataflow, Id, IdVec};

use super::Draft;
use super::names::names;
use crate::structured::Function;

pub(super) fn graph(function: &Function, mut drafts: IdVec<NodeId, Draft>) -> Dataflow {
    gate_one_sided_demuxes(&mut drafts);
    let mut order = Vec::from_iter(drafts.ids());
    order.sort_by_key(|&id| (matches!(drafts[id].op, Op::Finish(_)), drafts[id].origin));
    let mut new_id = drafts.filled(NodeId::new(0));
    order.iter().enumerate().for_each(|(position, &id)| new_id[id] = NodeId::new(position));
    rewire(&mut drafts, |Port(node, result)| Port(new_id[node], result));

    let parameters = function.parameters.iter().map(|(parameter, _)| parameter.clone()).collect();
    let mut graph = Dataflow { name: function.name.clone(), parameters, ..Dataflow::default() };
    let mut loops =
        BTreeMap::from_iter(drafts.iter().flat_map(|it| function.loops_around(it.region)).map(|id| (id, None)));
    for id in Vec::from_iter(loops.keys().copied()) {
        let parent = function.loops_around(function.around(id)).next().and_then(|parent| loops[&parent]);
        let (label, source) = (function.loops[id].label.clone(), function.loops[id].line.clone());
        let described = dataflow::Loop { parent, label, trips: function.trips(id), source };
        loops.insert(id, Some(graph.loops.push(described)));
    }

    for Draft { op, operands, region, origin, .. } in order.iter().map(|&id| &drafts[id]) {
        let innermost = function.loops_around(*region).next();
        graph.nodes.push(Node {
            in_loop: innermost.and_then(|id| loops[&id]),
            conditional: innermost.is_some_and(|id| !function.encloses(*region, function.loops[id].body)),
            array: origin.filter(|_| matches!(op, Op::Load(_) | Op::Store(_))).and_then(|it| function.array(it)),
            source: origin.and_then(|value| function.values[value].line.clone()),
            ..Node::new("", *op, operands.clone())
        });
    }
    let variables = order.iter().map(|&id| function.variable(drafts[id].made?).map(String::from));
    let names = names(&graph, variables.collect());
    graph.nodes.iter_mut().zip(names.iter()).for_each(|(node, name)| node.name.clone_from(name));
    graph.sealed()
}

/// A `demux` whose false side nobody reads is a `gate`.
fn gate_one_sided_demuxes(drafts: &mut IdVec<NodeId, Draft>) {
    let read: HashSet<Port> = drafts.iter().flat_map(|draft| &draft.operands).filter_map(|it| it.port()).collect();
    for id in drafts.ids() {
        if let Op::Demux(ty) = drafts[id].op
            && !read.contains(&Port(id, 0))
        {
            drafts[id].op = Op::Gate(ty);
        }
    }
    let is_gate = drafts.map(|draft| matches!(draft.op, Op::Gate(_)));
    rewire(drafts, |Port(node, result)| Port(node, if is_gate[node] { 0 } else { result }));
}

fn rewire(drafts: &mut IdVec<NodeId, Draft>, new: impl Fn(Port) -> Port) {
    for operand in drafts.iter_mut().flat_map(|draft| &mut draft.operands) {
        if let Operand::Wire(port) | Operand::Triggered(port, _) = operand {
            *port = new(*port);
        }
    }
}
