//! From drafts to a graph: nodes in program order, with names, loops and source lines.

use std::collections::{BTreeMap, HashSet};

use loom_model::dataflow::{self, Node, NodeId, Op, Operand, Port};
use loom_model::{Dataflow, Id, IdVec};

use super::Draft;
use super::names::names;
use crate::structured::{Def, Function, ValueId};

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
    let mut lineages = BTreeMap::new();
    for id in Vec::from_iter(loops.keys().copied()) {
        let (parent, it) =
            (function.loops_around(function.around(id)).next().and_then(|it| loops[&it]), &function.loops[id]);
        let described = dataflow::Loop {
            parent,
            label: it.pragmas.label.clone(),
            trips: function.trips(id),
            source: it.line.clone(),
        };
        loops.insert(id, Some(*lineages.entry((parent, &it.lineage)).or_insert_with(|| graph.loops.push(described))));
    }

    for Draft { op, operands, region, origin, made } in order.iter().map(|&id| &drafts[id]) {
        let innermost = function.loops_around(*region).next();
        graph.nodes.push(Node {
            in_loop: innermost.and_then(|id| loops[&id]),
            conditional: innermost.is_some_and(|id| !function.encloses(*region, function.loops[id].body)),
            reordered: function.is_reordered && made.is_some_and(|value| may_regroup(function, value)),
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

/// An accumulator makes the exit of a total, and stands for its step.
fn may_regroup(function: &Function, value: ValueId) -> bool {
    let step = match function.values[value].def {
        Def::Exit { value: total, .. } => function.inputs(total).pop().unwrap_or(value),
        _ => value,
    };
    function.values[step].may_regroup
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
