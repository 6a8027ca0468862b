//! Choosing a share of the tiles, evenly spread. A greater share keeps every tile of a lesser one.

use std::collections::BTreeSet;

use crate::tiles::{Position, Tiles};

/// The tiles that have an optional unit: half are a chequerboard, a quarter have even x and y, and so on.
pub(super) fn unit_tiles(tiles: Tiles, percent: u32) -> BTreeSet<Position> {
    first(tiles, percent, dither)
}

/// The tiles whose PEs are temporal. The first quarter are a knight's move apart, so that they have half of any unit
/// that is on even x and y, and a quarter of the memory ports.
pub(super) fn temporal_tiles(tiles: Tiles, percent: u32) -> BTreeSet<Position> {
    first(tiles, percent, |(x, y)| ([0, 2, 1, 3][(x + 2 * y) as usize % 4], dither((x, y))))
}

fn first<Rank: Ord>(tiles: Tiles, percent: u32, rank: impl Fn(Position) -> Rank) -> BTreeSet<Position> {
    let mut positions = Vec::from_iter(tiles.positions());
    positions.sort_by_key(|&position| rank(position));
    positions.into_iter().take((tiles.width * tiles.height * percent).div_ceil(100) as usize).collect()
}

/// A tile's rank in Bayer's matrix.
fn dither((x, y): Position) -> u32 {
    (0..16).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1))
}
