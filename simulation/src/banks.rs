//! Which accesses a memory's banks serve in a cycle. The CGRA engine and the RTL's external memory both ask here.

use std::collections::{BTreeSet, HashMap};

use loom_model::dataflow::{Banking, NodeId, Op};
use loom_model::fabric::MemoryId;
use loom_model::{Dataflow, Fabric, IdVec};

#[derive(Clone, Default)]
pub(crate) struct Banks {
    /// For each access that shares its memory with another.
    spreads: IdVec<NodeId, Option<Spread>>,
    /// Addresses of no known array, numbered as they are first touched.
    words: HashMap<u64, u64>,
    /// For each bank of each memory: the last round in which it served, and what it read then.
    served: Vec<(u64, Option<Word>)>,
    round: u64,
}

/// An array, and a word of it.
type Word = (Option<u32>, i64);

/// The banks that an access is spread over. Where the operating system put the data has no bearing on them.
#[derive(Clone, Copy)]
struct Spread {
    /// The first of `count` in `served`.
    first: usize,
    count: u32,
    word_bytes: u32,
    /// The argument that its words are counted from.
    array: Option<u32>,
    /// The bank of that argument's own word.
    offset: u32,
    /// The array's own way of lying in them.
    banking: Option<Banking>,
    is_load: bool,
    rank: u32,
}

impl Banks {
    pub(crate) fn new(graph: &Dataflow, fabric: &Fabric, memories: &IdVec<NodeId, Option<MemoryId>>) -> Self {
        let mut banks = Self::default();
        let firsts = fabric.memories.map(|memory| {
            banks.served.resize(banks.served.len() + memory.banks as usize, (0, None));
            banks.served.len() - memory.banks as usize
        });
        let mut ranks = graph.nodes.filled(0);
        (0..).zip(graph.accesses_by_priority()).for_each(|(rank, node)| ranks[node] = rank);
        let mut seen = BTreeSet::new();
        let disputed = BTreeSet::from_iter(memories.iter().flatten().filter(|&memory| !seen.insert(memory)));
        let spread = |id: NodeId| {
            let (node, memory) = (&graph.nodes[id], memories[id].filter(|memory| disputed.contains(memory))?);
            let (count, word_bytes) = (fabric.memories[memory].banks, fabric.memories[memory].word_bytes);
            Some(Spread {
                first: firsts[memory],
                count,
                word_bytes,
                array: node.array,
                offset: node.array.map_or(0, |array| graph.first_bank(array, count)),
                banking: node.array.and_then(|array| graph.parameters[array as usize].banks),
                is_load: matches!(node.op, Op::Load(_)),
                rank: ranks[id],
            })
        };
        Self { spreads: graph.nodes.ids().map(spread).collect(), ..banks }
    }

    pub(crate) fn reset(&mut self) {
        self.words.clear();
    }

    /// The place of an access in the order in which those of one cycle have to ask, if it can meet another.
    #[inline]
    pub(crate) fn rank(&self, node: NodeId) -> Option<u32> {
        self.spreads.get(node)?.map(|spread| spread.rank)
    }

    pub(crate) fn begin_cycle(&mut self) {
        self.round += 1;
    }

    /// Whether the access is served: if its bank is free, or is reading the word that it would load.
    #[inline]
    pub(crate) fn serves(&mut self, node: NodeId, address: u64, arguments: &[u64]) -> bool {
        let Some(Spread { first, count, word_bytes, array, offset, banking, is_load, .. }) = self.spreads[node] else {
            return true;
        };
        let within = array.map(|array| address.wrapping_sub(arguments[array as usize]) as i64);
        let word = within.map_or_else(
            || {
                let touched = self.words.len() as u64;
                *self.words.entry(address).or_insert(touched) as i64
            },
            |within| divide(within, word_bytes).0,
        );
        let own = banking
            .zip(within)
            .map_or(word, |(Banking { count, bytes }, within)| divide(divide(within, bytes.get()).0, count.get()).1);
        let bank = &mut self.served[first + divide(own.wrapping_add(offset.into()), count).1 as usize];
        let read = is_load.then_some((array, word));
        if bank.0 != self.round {
            *bank = (self.round, read);
            return true;
        }
        is_load && bank.1 == read
    }
}

/// Euclidean division. A divisor is nearly always a power of two, for which a shift is much quicker.
#[inline]
fn divide(number: i64, divisor: u32) -> (i64, i64) {
    match divisor.is_power_of_two() {
        true => (number >> divisor.ilog2(), number & i64::from(divisor - 1)),
        false => (number.div_euclid(divisor.into()), number.rem_euclid(divisor.into())),
    }
}
