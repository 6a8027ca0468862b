//! `grid`: the textbook array, in which each tile has one PE that runs anything in a cycle.

use loom_model::fabric::Unit;
use loom_model::{Error, Fabric};
use strum::VariantArray;

use crate::spec::Spec;
use crate::tiles::{LINK_SLOTS, MAX_LANES, Tiles};

pub(crate) fn build(mut spec: Spec) -> Result<Fabric, Error> {
    let lanes = spec.take("lanes", 2, 1..=MAX_LANES)?;
    let mut tiles = Tiles::new(spec.width, spec.height);
    let name = spec.finish("grid")?;

    let universal = tiles.add_kind("universal", &Vec::from_iter(Unit::VARIANTS.iter().map(|&unit| (unit, 1))));
    for (x, y) in tiles.positions() {
        tiles.add_pe(format!("pe[{x},{y}]"), universal, (x, y));
    }
    tiles.link_neighbours(lanes, LINK_SLOTS);
    Ok(tiles.finish(name))
}
