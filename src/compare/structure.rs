//! Two labelled graphs, and how alike their vertices are by colour refinement.
//!
//! A vertex's colour in round `r` sums up all that is within `r` steps of it. The more rounds two vertices agree for,
//! the farther they are from anything that the graphs differ in.

use std::collections::{HashMap, HashSet};

/// Enough to tell the sides of a 32 by 32 array apart.
pub(super) const ROUNDS: usize = 34;

#[derive(Default)]
pub(super) struct Vertex {
    /// What it is, in three degrees of detail. Vertices of different families are never paired.
    pub(super) variant: u64,
    pub(super) class: u64,
    pub(super) family: u64,
    /// Breaks ties.
    pub(super) hint: u64,
    /// Each once. Other things being equal, they are paired in this order.
    pub(super) neighbours: Vec<(Relation, usize)>,
}

/// How a neighbour is joined to a vertex.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Relation {
    pub(super) is_driver: bool,
    pub(super) label: u32,
}

pub(super) struct Structures {
    pub(super) old: Vec<Vertex>,
    pub(super) new: Vec<Vertex>,
    /// For each of the two, by round and then by vertex.
    colours: [Vec<Vec<u64>>; 2],
}

/// The old and the new vertices of one colour.
pub(super) type Alike = [Vec<usize>; 2];

/// Gives each vertex its neighbours along edges from a driver to a reader, which have a label.
pub(super) fn connect(vertices: &mut [Vertex], edges: impl Iterator<Item = (usize, usize, u32)>) {
    let mut seen = HashSet::new();
    let edges = Vec::from_iter(edges.filter(|&edge| seen.insert(edge)));
    for &(driver, reader, label) in &edges {
        vertices[reader].neighbours.push((Relation { is_driver: true, label }, driver));
    }
    for &(driver, reader, label) in &edges {
        vertices[driver].neighbours.push((Relation { is_driver: false, label }, reader));
    }
}

impl Structures {
    pub(super) fn new(old: Vec<Vertex>, new: Vec<Vertex>) -> Self {
        let colours = [refined(&old, &new), refined(&new, &old)];
        Self { old, new, colours }
    }

    /// For how many rounds two vertices have the same colour.
    pub(super) fn likeness(&self, old: usize, new: usize) -> usize {
        let [before, after] = &self.colours;
        before.iter().zip(after).take_while(|(before, after)| before[old] == after[new]).count()
    }

    /// The colours of a round that both graphs have, the rarest first.
    pub(super) fn alike(&self, round: usize) -> Vec<Alike> {
        let mut classes = HashMap::<u64, Alike>::new();
        for (side, colours) in self.colours.iter().enumerate() {
            for (vertex, &colour) in colours[round].iter().enumerate() {
                classes.entry(colour).or_default()[side].push(vertex);
            }
        }
        let mut shared = Vec::from_iter(classes.into_values().filter(|[old, new]| !old.is_empty() && !new.is_empty()));
        shared.sort_by_key(|[old, new]| (old.len() * new.len(), old[0]));
        shared
    }
}

/// A vertex starts from its finest label that the other graph has too, so that a change to all of a kind hides nothing.
fn refined(vertices: &[Vertex], others: &[Vertex]) -> Vec<Vec<u64>> {
    let known = HashSet::<u64>::from_iter(others.iter().flat_map(|it| [it.variant, it.class]));
    let first = |it: &Vertex| [it.variant, it.class].into_iter().find(|it| known.contains(it)).unwrap_or(it.family);
    let next = |colours: &Vec<u64>| {
        let seen = |&(Relation { is_driver, label }, neighbour): &(Relation, usize)| {
            mix(colours[neighbour].wrapping_add(u64::from(label) << 1 | u64::from(is_driver)))
        };
        let recolour = |(it, &own): (&Vertex, &u64)| mix(it.neighbours.iter().map(seen).fold(own, u64::wrapping_add));
        Some(vertices.iter().zip(colours).map(recolour).collect())
    };
    std::iter::successors(Some(vertices.iter().map(first).collect()), next).take(ROUNDS).collect()
}

/// The finaliser of SplitMix64.
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
