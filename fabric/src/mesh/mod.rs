//! `mesh`: the general elastic array.
//!
//! It has two planes of links, untagged and tagged, each with a crossbar in every tile, and boundaries that bridge
//! them. A tile has a compute PE and some cheap control PEs, all spatial or all temporal. Memory ports line the west
//! and east edges.

mod parameters;
mod spread;
mod steps;

use std::collections::BTreeMap;

use loom_model::{Error, Fabric};

pub(crate) use self::parameters::Parameters;
pub(crate) use self::steps::steps;
use crate::builder::{Builder, Fifo, Memory, MemoryPort, Pe, PeKind, Signal, Switch, Units, Wire};
use crate::spec::Spec;
use crate::tiles::Position;

const WORD_BYTES: u32 = 8;
/// Inputs, and outputs, of a temporal PE. Operands share them by tag.
const TEMPORAL_PORTS: usize = 2;

struct Mesh {
    parameters: Parameters,
    builder: Builder,
    tiles: Vec<Tile>,
    kinds: BTreeMap<(Vec<Units>, bool), PeKind>,
}

#[derive(Clone, Copy)]
struct Tile {
    is_temporal: bool,
    /// The crossbar that its PEs are on.
    own: Switch,
    /// The untagged crossbar and the tagged one, where anything is on them.
    planes: [Option<Switch>; 2],
}

pub(crate) fn build(mut spec: Spec) -> Result<Fabric, Error> {
    let parameters = Parameters::take(&mut spec)?;
    parameters.tiles.check_links(parameters.topology, parameters.lanes)?;
    let builder = Builder::new(spec.finish("mesh")?);
    let mut mesh = Mesh { parameters, builder, tiles: Vec::new(), kinds: BTreeMap::new() };
    mesh.add_tiles();
    mesh.add_memory();
    mesh.add_links();

    let edge = (0, mesh.parameters.tiles.height / 2);
    let tile = mesh.visit(edge);
    mesh.builder.host(tile.planes[0].unwrap_or(tile.own));
    mesh.builder.finish()
}

impl Mesh {
    fn visit(&mut self, position: Position) -> Tile {
        self.builder.draw_at(Some(position));
        self.tiles[self.parameters.tiles.index(position)]
    }

    fn wire(&self, is_tagged: bool) -> Wire {
        Wire::bits(self.parameters.data_width).tagged(if is_tagged { self.parameters.tag_width } else { 0 })
    }

    fn add_tiles(&mut self) {
        let Parameters { tiles, temporal, ref mix, control_pes, .. } = self.parameters;
        let temporal = spread::temporal_tiles(tiles, temporal);
        let mix = Vec::from_iter(mix.iter().map(|&(units, share)| (units, spread::unit_tiles(tiles, share))));
        for position @ (x, y) in tiles.positions() {
            self.builder.draw_at(Some(position));
            let tile = self.add_switches(position, temporal.contains(&position));
            self.tiles.push(tile);
            let optional = mix.iter().filter(|(_, tiles)| tiles.contains(&position)).map(|&(units, _)| units);
            self.add_pe(
                format!("pe[{x},{y}]"),
                tile,
                [Units::Steering, Units::Integer].into_iter().chain(optional).collect(),
            );
            for index in 0..control_pes {
                let units = [Units::Steering].into_iter().chain((index == 0).then_some(Units::Stream));
                self.add_pe(format!("ctl[{x},{y},{index}]"), tile, units.collect());
            }
        }
    }

    fn add_switches(&mut self, (x, y): Position, is_temporal: bool) -> Tile {
        let Parameters { lanes, tagged_lanes, switch_rows, arbitration, bridges, tag_width, tiles, .. } =
            self.parameters;
        let (plain, tagged, builder) = (self.wire(false), self.wire(true), &mut self.builder);
        let has_links = tiles.width * tiles.height > 1;
        let spatial = (!is_temporal || has_links && tagged_lanes < lanes)
            .then(|| builder.switch(format!("switch[{x},{y}]"), plain));
        let temporal = (is_temporal || has_links && tagged_lanes > 0)
            .then(|| builder.temporal_switch(format!("router[{x},{y}]"), tagged, switch_rows, arbitration));
        if let (Some(spatial), Some(temporal)) = (spatial, temporal) {
            // Everything between a temporal tile's PEs and its spatial neighbours crosses these, so it has more.
            for index in 0..if is_temporal { bridges } else { bridges.div_ceil(2) } {
                let (up, down) = (builder.output(spatial), builder.output(temporal));
                let up = builder.add_tag(format!("tag[{x},{y},{index}]"), up, tag_width);
                let down = builder.drop_tag(format!("untag[{x},{y},{index}]"), down);
                builder.feed(temporal, [up]);
                builder.feed(spatial, [down]);
            }
        }
        let planes = [spatial, temporal];
        Tile { is_temporal, own: planes[usize::from(is_temporal)].expect("it was added for the PEs"), planes }
    }

    fn add_pe(&mut self, name: String, tile: Tile, units: Vec<Units>) {
        let Parameters { instruction_rows, operand_slots, registers, register_slots, register_ports, .. } =
            self.parameters;
        let (inputs, outputs) = match tile.is_temporal {
            true => (TEMPORAL_PORTS, TEMPORAL_PORTS),
            false => (3, if units.contains(&Units::Stream) { 3 } else { 2 }),
        };
        let wire = self.wire(tile.is_temporal);
        let kind = *self.kinds.entry((units, tile.is_temporal)).or_insert_with_key(|(units, _)| {
            let units = units.iter().copied().flatten();
            let pe = match tile.is_temporal {
                true => Pe::temporal(units, instruction_rows, operand_slots).registers(
                    registers,
                    register_slots,
                    register_ports,
                ),
                false => Pe::spatial(units),
            };
            self.builder.pe_kind(&pe, wire, inputs, outputs)
        });
        let operands = self.operands(&name, tile, &vec![self.parameters.input_slots; inputs]);
        let results = self.builder.pe(name, kind, operands);
        self.builder.feed(tile.own, results);
    }

    /// Outputs of the tile's crossbar. A spatial consumer has no queues of its own, so each gets a FIFO that a mapping
    /// can turn on to balance paths.
    fn operands(&mut self, consumer: &str, tile: Tile, slots: &[u32]) -> Vec<Signal> {
        let operand = |(port, &slots): (usize, &u32)| match self.builder.output(tile.own) {
            output if tile.is_temporal || slots == 0 => output,
            output => self.builder.fifo(format!("{consumer}.fifo{port}"), output, Fifo::bypassable(slots)),
        };
        slots.iter().enumerate().map(operand).collect()
    }

    /// Ports alternate between the two edges, spread evenly over the rows. Each has a load and a store interface.
    fn add_memory(&mut self) {
        let Parameters { tiles, memory_ports, memory_rows, memory_latency, banks, .. } = self.parameters;
        let Parameters { local_bytes, local_latency, local_banks, address_slots, input_slots, .. } = self.parameters;
        if memory_ports == 0 {
            return;
        }
        let mut memories =
            vec![self.builder.memory("external", Memory::external(memory_latency).banks(banks, WORD_BYTES))];
        if local_bytes > 0 {
            let scratchpad = Memory::local(local_bytes.into(), local_latency).banks(local_banks, WORD_BYTES);
            memories.push(self.builder.memory("scratchpad", scratchpad));
        }
        let spatial = MemoryPort::new(&memories, 1, 1, memory_latency.max(local_latency) + 1);
        let temporal = spatial.clone().temporal(memory_rows);

        let row = |port: u32| port / 2 * tiles.height / memory_ports.div_ceil(2);
        let mut positions = Vec::from_iter((0..memory_ports).map(|port| (port % 2 * (tiles.width - 1), row(port))));
        positions.sort_unstable();
        for (index, &(x, y)) in positions.chunk_by(|a, b| a == b).flat_map(|tile| tile.iter().enumerate()) {
            let (name, tile) = (format!("mem[{x},{y},{index}]"), self.visit((x, y)));
            let operands =
                self.operands(&name, tile, &[address_slots, input_slots, address_slots, input_slots, input_slots]);
            let results = self.builder.memory_port(name, if tile.is_temporal { &temporal } else { &spatial }, operands);
            self.builder.feed(tile.own, results);
        }
    }

    /// The tagged lanes have the highest numbers.
    fn add_links(&mut self) {
        let Parameters { tiles, topology, lanes, tagged_lanes, link_slots, channels, channel_slots, .. } =
            self.parameters;
        for position @ (x, y) in tiles.positions() {
            let from = self.visit(position);
            for (direction, to) in tiles.neighbours(position, topology) {
                for lane in 0..lanes {
                    let plane = usize::from(lane >= lanes - tagged_lanes);
                    let fifo = [Fifo::new(link_slots), Fifo::channels(channels, channel_slots)][plane];
                    let [from, to] =
                        [from, self.tiles[tiles.index(to)]].map(|it| it.planes[plane].expect("it has lanes"));
                    self.builder.link(format!("link[{x},{y},{direction},{lane}]"), from, to, fifo);
                }
            }
        }
    }
}
