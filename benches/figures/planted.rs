//! Graphs that are sure to map on a `grid`, since they are drawn on it.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

const MOST_OPERANDS: usize = 3;
const LONGEST_BRANCH: usize = 3;
const TRIES_FOR_EACH_OP: usize = 200;

type Tile = (i32, i32);

/// An edge list. Ops take nine tenths of the tiles, and random branches join them until they take `fill` of the links.
pub(crate) fn edges(side: i32, lanes: usize, fill: f64, seed: u64) -> String {
    let random = &mut Random::seed_from_u64(seed);
    let mut tiles = Vec::from_iter((0..side * side).map(|at| (at % side, at / side)));
    let beside = |(x, y): Tile| {
        [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
            .into_iter()
            .filter(|it| it.0.min(it.1) >= 0 && it.0.max(it.1) < side)
    };
    let mut room = BTreeMap::from_iter(tiles.iter().flat_map(|&from| beside(from).map(move |to| ((from, to), lanes))));
    let mut left = (fill * (room.len() * lanes) as f64) as usize;
    tiles.shuffle(random);
    tiles.truncate(tiles.len() * 9 / 10);
    let ops = BTreeMap::from_iter(tiles.iter().copied().zip(0..));
    let mut trees = Vec::from_iter(tiles.iter().map(|&tile| vec![tile]));
    let mut producers = vec![BTreeSet::new(); tiles.len()];
    for _ in 0..TRIES_FOR_EACH_OP * tiles.len() {
        let source = random.random_range(0..tiles.len());
        let mut path = Vec::from_iter(trees[source].choose(random).copied());
        for _ in 0..random.random_range(1..=LONGEST_BRANCH).min(left) {
            let from = path[path.len() - 1];
            let is_open = |to: &Tile| room[&(from, *to)] > 0 && !trees[source].contains(to) && !path.contains(to);
            path.extend(Vec::from_iter(beside(from).filter(is_open)).choose(random));
        }
        let sink: Option<usize> = path[1..].last().and_then(|end| ops.get(end)).copied();
        if let Some(sink) = sink.filter(|&sink| producers[sink].len() < MOST_OPERANDS) {
            path.windows(2).for_each(|link| _ = room.entry((link[0], link[1])).and_modify(|room| *room -= 1));
            left -= path.len() - 1;
            trees[source].extend(&path[1..]);
            producers[sink].insert(source);
        }
    }
    producers
        .iter()
        .enumerate()
        .flat_map(|(to, all)| all.iter().map(move |from| format!("{from} {to} 0 1\n")))
        .collect()
}
