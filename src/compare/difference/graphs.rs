//! What has become of a graph's ops and parameters.

use loom_model::dataflow::{Immediate, Node, NodeId, Operand, Port};
use loom_model::{Dataflow, Id};

use super::{Change, Edits};
use crate::compare::correspondence::Correspondence;

pub(super) fn ops(names: &Correspondence, old: &Dataflow, new: &Dataflow) -> Edits {
    let nodes = |before, after| (&old.nodes[NodeId::new(before)], &new.nodes[NodeId::new(after)]);
    let parameter = |index: u32| names.parameter_pairing.image(index as usize).map(|it| it as u32);
    let changes = |before, after| {
        let (before, after) = nodes(before, after);
        let array = |graph: &Dataflow, node: &Node| node.array.map(|it| graph.parameters[it as usize].name.clone());
        let is_other_array = before.array.map(parameter) != after.array.map(Some);
        let trips = |graph: &Dataflow, node: &Node| node.in_loop.and_then(|it| graph.loops[it].trips);
        let changes = [
            Change::of("op", before.op, after.op),
            Change::of("label", &before.label, &after.label),
            is_other_array.then(|| Change::new("array", array(old, before), array(new, after))),
            Change::of("conditional", before.conditional, after.conditional),
            Change::of("trips", trips(old, before), trips(new, after)),
        ];
        changes.into_iter().flatten().collect()
    };
    let rewirings = |before, after| {
        let (before, after) = nodes(before, after);
        let carried = Vec::from_iter(before.operands.iter().map(|&it| carried(names, it)));
        let mut wanted = Vec::from_iter(after.operands.iter().copied().map(Some));
        if old.is_bare() && new.is_bare() {
            // The order of a bare graph's edges means nothing.
            let mut take = |it| wanted.iter().position(|other| other == it).map(|at| wanted.swap_remove(at));
            if carried.iter().all(|it| take(it).is_some()) && wanted.is_empty() {
                return Vec::new();
            }
        } else if carried == wanted {
            return Vec::new();
        }
        let list = |graph, node: &Node| Vec::from_iter(node.operands.iter().map(|&it| spelled(graph, it)));
        vec![Change::new("operands", list(old, before), list(new, after))]
    };
    let all = [old, new].map(|graph| graph.nodes.iter().map(|it| &it.name).collect());
    Edits::new(&names.op_pairing, all, changes, rewirings)
}

pub(super) fn parameters(names: &Correspondence, old: &Dataflow, new: &Dataflow) -> Edits {
    let changes = |from: usize, to: usize| {
        let (before, after) = (&old.parameters[from], &new.parameters[to]);
        let changes = [
            Change::of("position", from, to),
            Change::of("type", before.ty, after.ty),
            Change::of("local_bytes", before.local_bytes, after.local_bytes),
        ];
        changes.into_iter().flatten().collect()
    };
    let all = [old, new].map(|graph| graph.parameters.iter().map(|it| &it.name).collect());
    Edits::new(&names.parameter_pairing, all, changes, |_, _| Vec::new())
}

/// The operand in the new graph's terms, if all that it refers to has a counterpart.
fn carried(names: &Correspondence, operand: Operand) -> Option<Operand> {
    let node = |old: NodeId| names.op_pairing.image(old.index()).map(NodeId::new);
    let immediate = |value| match value {
        Immediate::Argument(index) => Some(Immediate::Argument(names.parameter_pairing.image(index as usize)? as u32)),
        Immediate::Literal(_) => Some(value),
    };
    Some(match operand {
        Operand::Wire(Port(from, result)) => Operand::Wire(Port(node(from)?, result)),
        Operand::Immediate(value) => Operand::Immediate(immediate(value)?),
        Operand::Triggered(Port(from, result), value) => {
            Operand::Triggered(Port(node(from)?, result), immediate(value)?)
        }
        Operand::Edge { from, distance, latency, input } => {
            Operand::Edge { from: node(from)?, distance, latency, input }
        }
    })
}

fn spelled(graph: &Dataflow, operand: Operand) -> String {
    let immediate = |value| match value {
        Immediate::Literal(bits) => bits.to_string(),
        Immediate::Argument(index) => format!("argument {}", graph.parameters[index as usize].name),
    };
    match operand {
        Operand::Wire(port) => graph.net_name(port),
        Operand::Immediate(value) => immediate(value),
        Operand::Triggered(port, value) => format!("{} on {}", immediate(value), graph.net_name(port)),
        Operand::Edge { from, distance: 0, latency: 1, .. } => graph.nodes[from].name.clone(),
        Operand::Edge { from, distance, latency, .. } => {
            format!("{} (distance {distance}, latency {latency})", graph.nodes[from].name)
        }
    }
}
