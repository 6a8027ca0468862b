//! Laying one array over another by its coordinates.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};

use loom_model::fabric::Body;

use super::skeleton::Skeleton;

/// An array that has grown or shrunk by more than twice this is tried only near its two ends.
const FARTHEST_FROM_AN_END: i64 = 16;

type Position = [i64; 2];
/// A block's kind, whether it is a temporal switch, and how many such come before it in its tile.
type Role = (Discriminant<Body>, bool, usize);

/// The blocks that have positions.
pub(super) struct Tiling {
    tiles: BTreeMap<Position, Vec<(Role, usize)>>,
    /// The least and greatest coordinate on each axis. Switches alone count, if there are any, since ports and
    /// memories may stand around the array.
    extent: Option<[[i64; 2]; 2]>,
    blocks: usize,
}

impl Tiling {
    pub(super) fn new(skeleton: &Skeleton) -> Self {
        let given = |block: usize| skeleton.fabric.components[skeleton.blocks[block]].position;
        let blocks = skeleton.blocks.len();
        let has_positions = (0..blocks).any(|block| given(block).is_some());
        let (mut tiles, mut switches) = (BTreeMap::<Position, Vec<(Role, usize)>>::new(), BTreeSet::new());
        for block in 0..blocks {
            let Some((x, y)) = (if has_positions { given(block) } else { numbers_in(skeleton.name(block)) }) else {
                continue;
            };
            let (position, body) = ([x.into(), y.into()], skeleton.body(block));
            let kind = (discriminant(body), matches!(body, Body::Switch(it) if it.temporal.is_some()));
            let tile = tiles.entry(position).or_default();
            let earlier = tile.iter().rfind(|(role, _)| (role.0, role.1) == kind).map_or(0, |(role, _)| role.2 + 1);
            tile.push(((kind.0, kind.1, earlier), block));
            switches.extend(matches!(body, Body::Switch(_)).then_some(position));
        }
        let array = if switches.is_empty() { tiles.keys().copied().collect() } else { switches };
        let along =
            |axis: usize| Some([array.iter().map(|it| it[axis]).min()?, array.iter().map(|it| it[axis]).max()?]);
        Self { tiles, extent: along(0).zip(along(1)).map(Into::into), blocks }
    }

    /// The shifts that keep the smaller array inside the larger along each axis, the shortest first. So arrays of the
    /// same size have only one, and a missing PE is never taken for a shift.
    pub(super) fn shifts_onto(&self, new: &Self) -> Vec<Position> {
        let Some((old, new)) = self.extent.zip(new.extent) else { return Vec::new() };
        let [across, up] = [0, 1].map(|axis| {
            let [first, last] = [0, 1].map(|end| new[axis][end] - old[axis][end]);
            let (low, high) = (first.min(last), first.max(last));
            BTreeSet::from_iter((0..=FARTHEST_FROM_AN_END.min(high - low)).flat_map(|step| [low + step, high - step]))
        });
        let mut shifts = Vec::from_iter(across.iter().flat_map(|&x| up.iter().map(move |&y| [x, y])));
        shifts.sort_by_key(|[x, y]| x.abs() + y.abs());
        shifts
    }

    /// For each block, the one with its role in the tile that it lands on.
    pub(super) fn images(&self, new: &Self, [across, up]: Position) -> Vec<Option<usize>> {
        let mut images = vec![None; self.blocks];
        for ([x, y], tile) in &self.tiles {
            let Some(other) = new.tiles.get(&[x + across, y + up]) else { continue };
            for (role, block) in tile {
                images[*block] = other.iter().find(|it| it.0 == *role).map(|it| it.1);
            }
        }
        images
    }
}

/// The first two numbers in a name such as `pe_3_4`.
fn numbers_in(name: &str) -> Option<(u32, u32)> {
    let mut numbers = name.split(|it: char| !it.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.next().zip(numbers.next())
}
