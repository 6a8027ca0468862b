//! `torus` and `hycube`: the statically scheduled arrays that SAT-MapIt and Morpher map to.

use loom_model::fabric::{Clock, MAX_DEPTH};
use loom_model::{Error, Fabric};

use crate::builder::{Builder, Fifo, Pe, Switch, Unit, Wire};
use crate::grid::{access_unit, computing_units};
use crate::spec::{Spec, Step};
use crate::tiles::{Position, Tiles, Topology};

const MAX_TILES: u32 = 32 * 32;
const WIRE: Wire = Wire::bits(64);
const OPERANDS: usize = 3;
/// The cycles of every op in the column of a HyCUBE that reaches memory.
const MEMORY_LATENCY: u32 = 2;

/// A tile's switch has the PE's result as its input 0.
const RESULT: u32 = 0;

pub(crate) fn take_clock(template: &str, spec: &mut Spec) -> Result<Clock, Error> {
    let (contexts, is_torus) = (spec.take("contexts", MAX_DEPTH, 1..=MAX_DEPTH)?, template == "torus");
    let links_per_cycle = if is_torus { 1 } else { spec.take("hops", 4, 1..=Clock::MAX_LINKS_PER_CYCLE)? };
    Ok(Clock { contexts, links_per_cycle, keeps_results: is_torus })
}

pub(crate) fn steps(template: &str, mut spec: Spec) -> Result<Vec<Step>, Error> {
    let Clock { contexts, links_per_cycle, .. } = take_clock(template, &mut spec)?;
    Ok(vec![Step::Set(vec![("contexts", contexts + 1)]), Step::Set(vec![("hops", links_per_cycle + 1)])])
}

fn begin(template: &str, mut spec: Spec) -> Result<(Builder, Tiles), Error> {
    let (tiles, Clock { contexts, links_per_cycle, keeps_results }) =
        (spec.tiles(MAX_TILES)?, take_clock(template, &mut spec)?);
    let mut builder = Builder::new(spec.finish(template)?);
    builder.clock(contexts, links_per_cycle, keeps_results);
    Ok((builder, tiles))
}

/// A PE reads its neighbours' results and its own, and passes none on.
pub(crate) fn torus(spec: Spec) -> Result<Fabric, Error> {
    let (mut builder, tiles) = begin("torus", spec)?;
    let universal =
        builder.pe_kind(&Pe::spatial(computing_units().chain([access_unit()])).any_operands(), WIRE, OPERANDS, 1);
    // Round a side of two tiles, both ways lead to one neighbour.
    let neighbours = |from: Position| {
        let all = Vec::from_iter(tiles.neighbours(from, Topology::Torus));
        Vec::from_iter(
            all.iter().enumerate().filter(|(at, it)| all[..*at].iter().all(|other| other.1 != it.1)).map(|it| *it.1),
        )
    };
    let add_tile = |at @ (x, y): Position| {
        builder.draw_at(Some(at));
        let (switch, links) = (builder.switch(format!("switch[{x},{y}]"), WIRE), neighbours(at).len() as u32);
        let operands = (0..OPERANDS).map(|_| builder.output_of(switch, links.min(1)..=links)).collect();
        let result = builder.pe(format!("pe[{x},{y}]"), universal, operands);
        builder.feed(switch, result);
        switch
    };
    let switches = Vec::from_iter(tiles.positions().map(add_tile));
    for from @ (x, y) in tiles.positions() {
        builder.draw_at(Some(from));
        for (direction, to) in neighbours(from) {
            let output = builder.output_of(switches[tiles.index(from)], [RESULT]);
            let link = builder.fifo(format!("link[{x},{y},{direction},0]"), output, Fifo::new(0));
            builder.feed(switches[tiles.index(to)], [link]);
        }
    }
    builder.finish()
}

/// A result goes to the links or to the result register. That and the links go to the operands and to the links.
pub(crate) fn hycube(spec: Spec) -> Result<Fabric, Error> {
    let (mut builder, tiles) = begin("hycube", spec)?;
    let slowed = |unit: Unit| unit.taking(MEMORY_LATENCY);
    let kinds = [Pe::spatial(computing_units().chain([access_unit()]).map(slowed)), Pe::spatial(computing_units())];
    let [accessing, computing] = kinds.map(|pe| builder.pe_kind(&pe, WIRE, OPERANDS, 1));
    let add_tile = |at @ (x, y): Position| -> Switch {
        builder.draw_at(Some(at));
        let (switch, links) =
            (builder.switch(format!("switch[{x},{y}]"), WIRE), tiles.neighbours(at, Topology::Mesh).count());
        let operands =
            (0..OPERANDS).map(|_| builder.output_of(switch, RESULT + 1..=RESULT + 1 + links as u32)).collect();
        let result = builder.pe(format!("pe[{x},{y}]"), if x == 0 { accessing } else { computing }, operands);
        let to_register = builder.output_of(switch, [RESULT]);
        let register = builder.fifo(format!("result[{x},{y}]"), to_register, Fifo::new(1));
        builder.feed(switch, result.into_iter().chain([register]));
        switch
    };
    let switches = Vec::from_iter(tiles.positions().map(add_tile));
    for from @ (x, y) in tiles.positions() {
        builder.draw_at(Some(from));
        for (direction, to) in tiles.neighbours(from, Topology::Mesh) {
            let (from, to) = (switches[tiles.index(from)], switches[tiles.index(to)]);
            builder.link(format!("link[{x},{y},{direction},0]"), from, to, Fifo::bypassable(1));
        }
    }
    builder.finish()
}
