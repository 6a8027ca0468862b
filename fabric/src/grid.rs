//! `grid`: the textbook array, in which each tile has one PE that runs anything in a cycle.

use loom_model::{Error, Fabric};

use crate::builder::{Builder, Fifo, Pe, Unit, Units, Wire};
use crate::spec::{Spec, Step};
use crate::tiles::{MAX_LANES, Topology};

const MAX_TILES: u32 = 128 * 128;
const WIRE: Wire = Wire::bits(64);

pub(crate) fn build(mut spec: Spec) -> Result<Fabric, Error> {
    let (tiles, lanes) = (spec.tiles(MAX_TILES)?, take_lanes(&mut spec)?);
    tiles.check_links(Topology::Mesh, lanes)?;
    let mut builder = Builder::new(spec.finish("grid")?);
    let universal = builder.pe_kind(&Pe::spatial(universal_units()).any_operands(), WIRE, 3, 3);
    let add_tile = |(x, y)| {
        builder.draw_at(Some((x, y)));
        let switch = builder.switch(format!("switch[{x},{y}]"), WIRE);
        let operands = builder.outputs(switch, 3);
        let results = builder.pe(format!("pe[{x},{y}]"), universal, operands);
        builder.feed(switch, results);
        switch
    };
    let switches = Vec::from_iter(tiles.positions().map(add_tile));
    for from @ (x, y) in tiles.positions() {
        builder.draw_at(Some(from));
        for (direction, to) in tiles.neighbours(from, Topology::Mesh) {
            let (from, to) = (switches[tiles.index(from)], switches[tiles.index(to)]);
            (0..lanes)
                .for_each(|lane| builder.link(format!("link[{x},{y},{direction},{lane}]"), from, to, Fifo::new(2)));
        }
    }
    builder.finish()
}

pub(crate) fn steps(mut spec: Spec) -> Result<Vec<Step>, Error> {
    Ok(vec![Step::Set(vec![("lanes", take_lanes(&mut spec)? + 1)])])
}

pub(crate) fn take_lanes(spec: &mut Spec) -> Result<u32, Error> {
    spec.take("lanes", 2, 1..=MAX_LANES)
}

/// Nothing is fused, and loads, stores and the launch itself are ops like any other.
fn universal_units() -> impl Iterator<Item = Unit> {
    computing_units().chain([access_unit(), one_cycle_unit("loom.start,loom.finish")])
}

pub(crate) fn access_unit() -> Unit {
    one_cycle_unit("dataflow.load,dataflow.store")
}

pub(crate) fn computing_units() -> impl Iterator<Item = Unit> {
    let sets = [Units::Steering, Units::Stream, Units::Integer, Units::Divide].into_iter().flatten();
    let others = "arith.muli arith.addf,arith.subf arith.mulf arith.cmpf arith.negf,math.absf \
        arith.sitofp,arith.uitofp,arith.fptosi,arith.fptoui,arith.extf,arith.truncf \
        loom.accumulate.muli loom.accumulate.addf,loom.accumulate.subf loom.accumulate.mulf";
    sets.map(|unit| unit.taking(1)).chain(others.split(' ').map(one_cycle_unit))
}

fn one_cycle_unit(ops: &str) -> Unit {
    Unit::single(&Vec::from_iter(ops.split(',')), 1, 3, 2)
}
