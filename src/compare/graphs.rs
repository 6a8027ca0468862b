//! Which op of one graph is which op of another.

use std::collections::{HashMap, HashSet};

use loom_model::dataflow::{Immediate, Node, NodeId, Operand};
use loom_model::{Dataflow, Id};

use super::growth::Demand;
use super::pairing::{Pairing, digest};
use super::structure::{ROUNDS, Structures, Vertex, connect};

pub(super) fn pair_ops(old: &Dataflow, new: &Dataflow) -> Pairing {
    if old.nodes == new.nodes {
        return Pairing::identity(old.nodes.len());
    }
    let mut pairing = Pairing::empty(old.nodes.len(), new.nodes.len());
    // A bare graph's names are its author's, and its ops may have nothing else to tell them apart.
    if !old.is_bare() && !new.is_bare() {
        overrule_names(old, new, &mut pairing);
    }
    let [before, after] = [old, new].map(|graph| graph.nodes.iter().map(|it| (&it.name, class(it))).enumerate());
    pairing.join_equal(before, after);
    if pairing.removed().next().is_none() || pairing.added().next().is_none() {
        return pairing;
    }

    let structures = Structures::new(vertices(old), vertices(new));
    // Round 0 knows an op alone, and two ops with nothing else in common are not the same op.
    let alike = Vec::from_iter((1..ROUNDS).rev().flat_map(|round| structures.alike(round)));
    let join = |pairing: &mut Pairing, old: usize, new: usize| {
        structures.old[old].class == structures.new[new].class && pairing.join(old, new)
    };
    for [old, new] in &alike {
        if let (&[old], &[new]) = (&old[..], &new[..]) {
            join(&mut pairing, old, new);
        }
    }
    structures.grow(&mut pairing, Demand::SameClass);
    // What is left is symmetric, or cut off from all that is paired. Any one pair settles its surroundings.
    for [old, new] in &alike {
        for &old in old {
            if pairing.image(old).is_none() && new.iter().any(|&new| join(&mut pairing, old, new)) {
                structures.grow(&mut pairing, Demand::SameClass);
            }
        }
    }
    let [before, after] = [old, new].map(|graph| {
        graph
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, (class(it), it.source.as_ref()?.to_string()))))
    });
    pairing.join_equal(before, after);

    // An op that now does something else.
    let [before, after] = [old, new].map(|graph| graph.nodes.iter().map(|it| &it.name).enumerate());
    pairing.join_equal(before, after);
    structures.grow(&mut pairing, Demand::MostNeighbours);
    pairing
}

/// An edit can hand an op's name to another op. So among the ops that have not kept both name and setting, two that
/// alone share a setting are paired ahead of their namesakes.
fn overrule_names(old: &Dataflow, new: &Dataflow, pairing: &mut Pairing) {
    let [before, after] =
        [old, new].map(|graph| Vec::from_iter(graph.nodes.iter().map(|it| &it.name).zip(settings(graph))));
    pairing.join_equal(before.iter().enumerate(), after.iter().enumerate());

    let mut sharers = HashMap::<u64, [Vec<usize>; 2]>::new();
    pairing.removed().for_each(|op| sharers.entry(before[op].1).or_default()[0].push(op));
    pairing.added().for_each(|op| sharers.entry(after[op].1).or_default()[1].push(op));
    let [old_names, new_names] = [&before, &after].map(|ops| HashSet::<_>::from_iter(ops.iter().map(|it| it.0)));
    for [old, new] in sharers.values() {
        if let (&[old], &[new]) = (&old[..], &new[..])
            && (new_names.contains(before[old].0) || old_names.contains(after[new].0))
        {
            pairing.join(old, new);
        }
    }
}

/// For each op: what it does, how many loops it is in, and what its drivers and its readers do.
fn settings(graph: &Dataflow) -> Vec<u64> {
    let vertices = vertices(graph);
    let setting = |(node, vertex): (&Node, &Vertex)| {
        let depth = std::iter::successors(node.in_loop, |&id| graph.loops[id].parent).count();
        let mut around = Vec::from_iter(vertex.neighbours.iter().map(|&(how, it)| (how.is_driver, vertices[it].class)));
        around.sort_unstable();
        digest((vertex.class, depth, around))
    };
    graph.nodes.iter().zip(&vertices).map(setting).collect()
}

/// Parameters go by name, then by the accesses that are paired, and then by their place in the list.
pub(super) fn pair_parameters(old: &Dataflow, new: &Dataflow, ops: &Pairing) -> Pairing {
    let mut pairing = Pairing::empty(old.parameters.len(), new.parameters.len());
    let [before, after] = [old, new].map(|graph| graph.parameters.iter().map(|it| &it.name).enumerate());
    pairing.join_equal(before, after);
    for (before, after) in ops.pairs() {
        if let (Some(before), Some(after)) = (old.nodes[NodeId::new(before)].array, new.nodes[NodeId::new(after)].array)
        {
            pairing.join(before as usize, after as usize);
        }
    }
    let [before, after] = [old, new].map(|graph| graph.parameters.iter().map(|it| it.ty).enumerate().enumerate());
    pairing.join_equal(before, after);
    pairing
}

/// What an op does, whatever its types.
fn class(node: &Node) -> u64 {
    digest((node.op.to_string().split('.').next(), &node.label))
}

/// Edges leave out which operand they are, since an edit or another file may list those in another order.
fn vertices(graph: &Dataflow) -> Vec<Vertex> {
    let parameter = |index: u32| &graph.parameters[index as usize].name;
    let immediate = |operand: &Operand| match *operand {
        Operand::Immediate(value) | Operand::Triggered(_, value) => Some(match value {
            Immediate::Literal(bits) => bits,
            Immediate::Argument(index) => digest(parameter(index)),
        }),
        Operand::Wire(_) | Operand::Edge { .. } => None,
    };
    let vertex = |node: &Node| {
        let immediates = Vec::from_iter(node.operands.iter().filter_map(immediate));
        let variant = digest((node.op, &node.label, node.operands.len(), node.array.map(parameter), immediates));
        Vertex { variant, class: class(node), hint: digest(node.source.as_ref().map(|it| it.1)), ..Vertex::default() }
    };
    let mut vertices = Vec::from_iter(graph.nodes.iter().map(vertex));
    let edge = |reader: usize, operand: Operand| match operand {
        Operand::Edge { from, distance, .. } => Some((from.index(), reader, distance)),
        _ => operand.port().map(|port| (port.0.index(), reader, port.1.into())),
    };
    let nodes = graph.nodes.iter().enumerate();
    connect(&mut vertices, nodes.flat_map(|(reader, it)| it.operands.iter().filter_map(move |&it| edge(reader, it))));
    vertices
}
