//! The natural loops of a function.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, InstructionValue};
use petgraph::Direction;
use petgraph::algo::dominators;
use petgraph::graphmap::DiGraphMap;

use super::raw;

pub(super) struct NaturalLoop<'c> {
    /// The header comes first.
    pub(super) blocks: Vec<BasicBlock<'c>>,
    /// One of the branches that repeat it.
    pub(super) back_edge: InstructionValue<'c>,
}

/// The edges between blocks, by their positions.
pub(super) fn flow_graph(blocks: &[BasicBlock]) -> DiGraphMap<usize, ()> {
    let index: HashMap<_, _> = blocks.iter().copied().zip(0_usize..).collect();
    let mut graph = DiGraphMap::new();
    graph.add_node(0);
    for &block in blocks {
        raw::successors(block).iter().for_each(|to| _ = graph.add_edge(index[&block], index[to], ()));
    }
    graph
}

/// In the order of their headers.
pub(super) fn natural_loops(function: FunctionValue<'_>) -> Vec<NaturalLoop<'_>> {
    let blocks = function.get_basic_blocks();
    let graph = flow_graph(&blocks);
    let dominators = dominators::simple_fast(&graph, 0);
    let mut latches = BTreeMap::<_, Vec<_>>::new();
    for (from, to, ()) in graph.all_edges() {
        if dominators.dominators(from).is_some_and(|mut all| all.any(|it| it == to)) {
            latches.entry(to).or_default().push(from);
        }
    }
    let natural = |(header, mut open): (usize, Vec<usize>)| {
        let (back_edge, mut body) = (blocks[open[0]].get_terminator()?, BTreeSet::new());
        while let Some(block) = open.pop() {
            if block != header && dominators.dominators(block).is_some() && body.insert(block) {
                open.extend(graph.neighbors_directed(block, Direction::Incoming));
            }
        }
        Some(NaturalLoop { blocks: [header].into_iter().chain(body).map(|it| blocks[it]).collect(), back_edge })
    };
    latches.into_iter().filter_map(natural).collect()
}

impl<'c> NaturalLoop<'c> {
    pub(super) fn instructions(&self) -> impl Iterator<Item = InstructionValue<'c>> {
        self.blocks.iter().flat_map(|block| block.get_instructions())
    }

    pub(super) fn is_inside(&self, other: &Self) -> bool {
        other.blocks[1..].contains(&self.blocks[0])
    }
}
