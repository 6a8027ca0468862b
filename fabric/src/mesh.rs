//! `mesh`: the general elastic array. Each tile has a compute PE and some cheap control PEs; memory ports line the
//! west and east edges.

use loom_model::fabric::{MAX_DEPTH, Unit};
use loom_model::{Error, Fabric};

use crate::spec::Spec;
use crate::tiles::{LINK_SLOTS, MAX_LANES, Tiles};

/// Compute PEs come in kinds, each of which has a longer prefix of these units.
const COMPUTE_UNITS: [(Unit, u32); 6] =
    [(Unit::Steer, 1), (Unit::Integer, 1), (Unit::Multiply, 2), (Unit::Float, 2), (Unit::Double, 3), (Unit::Divide, 8)];

pub(crate) fn build(mut spec: Spec) -> Result<Fabric, Error> {
    let (width, height) = (spec.width, spec.height);
    let lanes = spec.take("lanes", 4, 1..=MAX_LANES)?;
    let link_slots = spec.take("link_slots", LINK_SLOTS, 1..=MAX_DEPTH)?;
    let control_pes = spec.take("control_pes", 2, 1..=8)?;
    let memory_ports = spec.take("memory_ports", 2 * height, 0..=16 * height)?;
    let memory_latency = spec.take("memory_latency", 2, 1..=MAX_DEPTH)?;
    let name = spec.finish("mesh")?;

    let mut tiles = Tiles::new(width, height);
    add_compute_pes(&mut tiles);
    add_control_pes(&mut tiles, control_pes);
    add_memory_ports(&mut tiles, (width, height), memory_ports, memory_latency);
    add_host_ports(&mut tiles, (0, height / 2));
    tiles.link_neighbours(lanes, link_slots);
    Ok(tiles.finish(name))
}

/// Half of the tiles multiply and have `f32`, a quarter have `f64`, and an eighth divide. Tile (0, 0) has it all.
fn add_compute_pes(tiles: &mut Tiles) {
    let [integer, float, double, divide] = [("integer", 2), ("float", 4), ("double", 5), ("divide", 6)]
        .map(|(name, units)| tiles.add_kind(name, &COMPUTE_UNITS[..units]));
    for (x, y) in tiles.positions() {
        let kind = match (x % 2, y % 2, (x / 2 + y / 2) % 2) {
            (0, 0, 0) => divide,
            (0, 0, _) => double,
            (1, 1, _) => float,
            _ => integer,
        };
        tiles.add_pe(format!("pe[{x},{y}]"), kind, (x, y));
    }
}

/// All of them steer, and the first of a tile also counts.
fn add_control_pes(tiles: &mut Tiles, per_tile: u32) {
    let counter = tiles.add_kind("counter", &[(Unit::Stream, 1), (Unit::Steer, 1)]);
    let steer = tiles.add_kind("steer", &[(Unit::Steer, 1)]);
    for (x, y) in tiles.positions() {
        for index in 0..per_tile {
            tiles.add_pe(format!("ctl[{x},{y},{index}]"), if index == 0 { counter } else { steer }, (x, y));
        }
    }
}

/// Ports alternate between the two edges, spread evenly over the rows.
fn add_memory_ports(tiles: &mut Tiles, (width, height): (u32, u32), count: u32, latency: u32) {
    let memory = tiles.add_kind("memory", &[(Unit::Memory, latency)]);
    let per_edge = u64::from(count.div_ceil(2));
    let row = |port: u32| (u64::from(port / 2) * u64::from(height) / per_edge) as u32;
    let mut positions: Vec<_> = (0..count).map(|port| (port % 2 * (width - 1), row(port))).collect();
    positions.sort_unstable();
    for (index, &(x, y)) in positions.chunk_by(|a, b| a == b).flat_map(|tile| tile.iter().enumerate()) {
        tiles.add_pe(format!("mem[{x},{y},{index}]"), memory, (x, y));
    }
}

/// One port starts a launch, and the other finishes it.
fn add_host_ports(tiles: &mut Tiles, (x, y): (u32, u32)) {
    let host = tiles.add_kind("host", &[(Unit::Host, 1)]);
    for index in 0..2 {
        tiles.add_pe(format!("host[{x},{y},{index}]"), host, (x, y));
    }
}
