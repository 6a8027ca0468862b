//! What each tile has, and which ports of its switchbox can be joined.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Bundle::{self, Core, Dma, East, Fifo, Noc, North, Plio, South, TileControl, Trace, West};
use super::{Direction, Port, Tile};

const KIB: u64 = 1024;
const STACK_BYTES: u64 = KIB;
const MAX_TILES: u64 = 1024;

/// Row 0 has the shims. Then come the rows of memory tiles, and then those of cores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub generation: Generation,
    pub columns: u32,
    pub memory_rows: u32,
    pub core_rows: u32,
    /// Those whose shim reaches the host's memory. The others reach programmable logic alone.
    pub dma_columns: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Generation {
    Aie1,
    Aie2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TileKind {
    Core,
    Memory,
    Shim,
}

/// What a tile has beside its switchbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provision {
    /// For buffers, which leaves a core's stack out. A shim's are in the host's memory, and have no limit.
    pub bytes: u64,
    /// DMA channels, in each direction.
    pub channels: u8,
    pub descriptors: u32,
    pub locks: u32,
    /// None where it is not modelled.
    pub addressing: Option<Addressing>,
}

/// What one buffer descriptor can walk, in words of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing {
    pub dimensions: usize,
    pub wrap_bits: u32,
    pub stride_bits: u32,
    /// How often it can be repeated, as one more dimension whose stride may be 0.
    pub repeats: i64,
}

impl Device {
    pub fn rows(&self) -> u32 {
        self.first_core_row() + self.core_rows
    }

    pub fn first_core_row(&self) -> u32 {
        1 + self.memory_rows
    }

    /// Column by column.
    pub fn tiles(&self) -> impl Iterator<Item = Tile> + use<> {
        let rows = self.rows();
        (0..self.columns).flat_map(move |column| (0..rows).map(move |row| Tile(column, row)))
    }

    pub fn has(&self, Tile(column, row): Tile) -> bool {
        column < self.columns && row < self.rows()
    }

    pub fn kind(&self, Tile(_, row): Tile) -> TileKind {
        match row {
            0 => TileKind::Shim,
            row if row <= self.memory_rows => TileKind::Memory,
            _ => TileKind::Core,
        }
    }

    pub(crate) fn has_dma(&self, tile: Tile) -> bool {
        self.has(tile) && (tile.1 > 0 || self.dma_columns.contains(&tile.0))
    }

    pub fn provision(&self, kind: TileKind) -> Provision {
        let is_first = self.generation == Generation::Aie1;
        let (bytes, channels, descriptors, locks, (dimensions, wrap_bits, stride_bits, repeats)) = match kind {
            TileKind::Core => (if is_first { 32 } else { 64 } * KIB - STACK_BYTES, 2, 16, 16, (3, 8, 13, 1)),
            TileKind::Memory => (512 * KIB, 6, 48, 64, (4, 10, 17, 1)),
            TileKind::Shim => (u64::MAX, 2, 16, 16, (3, 10, 20, 64)),
        };
        let addressing = (!is_first).then_some(Addressing { dimensions, wrap_bits, stride_bits, repeats });
        Provision { bytes, channels, descriptors, locks, addressing }
    }

    pub fn neighbour(&self, Tile(column, row): Tile, side: Bundle) -> Option<Tile> {
        let next = match side {
            North => Tile(column, row.checked_add(1)?),
            East => Tile(column.checked_add(1)?, row),
            South => Tile(column, row.checked_sub(1)?),
            West => Tile(column.checked_sub(1)?, row),
            _ => return None,
        };
        self.has(next).then_some(next)
    }

    /// The far end of the link at a port.
    pub fn across(&self, tile: Tile, Port(side, lane): Port) -> Option<(Tile, Port)> {
        Some((self.neighbour(tile, side)?, Port(side.opposite()?, lane)))
    }

    /// How many ports of a bundle lead into a switchbox (`Send`) or out of it.
    pub fn width(&self, tile: Tile, bundle: Bundle, direction: Direction) -> u8 {
        let (kind, wide) = (self.kind(tile), 1 + u8::from(self.generation == Generation::Aie1));
        let (inputs, outputs) = match (bundle, kind) {
            _ if !self.has(tile) => (0, 0),
            (South, TileKind::Shim) => (8, 6),
            (North | East | South | West, _) if self.neighbour(tile, bundle).is_none() => (0, 0),
            (East | West, TileKind::Memory) => (0, 0),
            (North, _) => (4, 6),
            (South, _) => (6, 4),
            (East | West, _) => (4, 4),
            (Dma, TileKind::Core) => (2, 2),
            (Dma, TileKind::Memory) => (6, 6),
            (Core, TileKind::Core) | (Fifo, TileKind::Core | TileKind::Shim) => (wide, wide),
            (Trace, TileKind::Core) => (2, 0),
            (Trace, _) => (1, 0),
            (TileControl, _) if self.has_dma(tile) => (1, 1),
            _ => (0, 0),
        };
        if direction == Direction::Send { inputs } else { outputs }
    }

    /// The ports whose links lead to other switchboxes, or from them.
    pub fn lanes(&self, tile: Tile, direction: Direction) -> impl Iterator<Item = Port> {
        let sides = Bundle::SIDES.into_iter().filter(move |&side| self.neighbour(tile, side).is_some());
        sides.flat_map(move |side| (0..self.width(tile, side, direction)).map(move |lane| Port(side, lane)))
    }

    /// The switchbox's port for one at which a flow starts or ends, if there is any. A shim has those on its south side.
    pub fn switch_port(&self, tile: Tile, port @ Port(bundle, number): Port, direction: Direction) -> Option<Port> {
        let south = |lanes: &[u8]| lanes.get(usize::from(number)).map(|&lane| Port(South, lane));
        let port = match (self.kind(tile), bundle, direction) {
            (TileKind::Shim, Dma | Noc, _) if !self.has_dma(tile) => None,
            (TileKind::Shim, Dma, Direction::Send) => south(&[3, 7]),
            (TileKind::Shim, Dma, Direction::Receive) => south(&[2, 3]),
            (TileKind::Shim, Noc, Direction::Send) => south(&[2, 3, 6, 7]),
            (TileKind::Shim, Noc, Direction::Receive) => south(&[2, 3, 4, 5]),
            (TileKind::Shim, Plio, _) => Some(Port(South, number)),
            _ => Some(port),
        };
        port.filter(|&Port(bundle, number)| number < self.width(tile, bundle, direction))
    }

    /// The connection in the shim's multiplexer that a flow needs at one of its ends, if it needs any.
    pub(crate) fn mux_connection(&self, tile: Tile, port: Port, direction: Direction) -> Option<(Port, Port)> {
        let Port(_, lane) = self.switch_port(tile, port, direction).filter(|&it| it != port && self.has_dma(tile))?;
        match direction {
            Direction::Send => [2, 3, 6, 7].contains(&lane).then_some((port, Port(North, lane))),
            Direction::Receive => (lane >= 2).then_some((Port(North, lane), port)),
        }
    }

    /// Whether a switchbox has the two ports, and can pass data from one to the other.
    pub(crate) fn can_connect(&self, tile: Tile, Port(from, input): Port, Port(to, output): Port) -> bool {
        let exist =
            input < self.width(tile, from, Direction::Send) && output < self.width(tile, to, Direction::Receive);
        exist
            && match (self.generation, self.kind(tile), from, to) {
                (Generation::Aie1, _, Trace, _) => to == South,
                (Generation::Aie1, ..) => true,
                (_, _, TileControl, TileControl) | (_, _, Core, Core) => false,

                (_, TileKind::Core, TileControl, Dma) => false,
                (_, TileKind::Core, Trace, _) => matches!((to, output), (South | Fifo, _) | (Dma, 0)),
                (_, TileKind::Core, ..) => from != to || input == output,

                (_, TileKind::Memory, North | South, North | South) | (_, TileKind::Memory, Dma, Dma) => {
                    input == output
                }
                (_, TileKind::Memory, TileControl | Trace, Dma) => output == 5,
                (_, TileKind::Memory, Trace, _) => to == South,
                (_, TileKind::Memory, ..) => true,

                (_, TileKind::Shim, Trace, _) => matches!((to, output), (South | Fifo, _) | (East | West, 0)),
                (_, TileKind::Shim, West | North | East, _) => from != to || input == output,
                (_, TileKind::Shim, ..) => true,
            }
    }

    /// The tiles whose memory a core addresses, its own first.
    pub(crate) fn memories_of(&self, core: Tile) -> impl Iterator<Item = Tile> {
        let beside = if self.generation == Generation::Aie1 && core.1.is_multiple_of(2) { East } else { West };
        let others = [North, South, beside].into_iter().filter_map(move |side| self.neighbour(core, side));
        [core].into_iter().chain(others).filter(|&tile| self.kind(tile) == TileKind::Core)
    }

    /// Whether a cascade can lead from one core to the other. That of the first generation is not modelled.
    pub fn can_cascade(&self, from: Tile, to: Tile) -> bool {
        let sides: &[_] = if self.generation == Generation::Aie1 { &Bundle::SIDES } else { &[East, South] };
        [from, to].iter().all(|&tile| self.has(tile) && self.kind(tile) == TileKind::Core)
            && sides.iter().any(|&side| self.neighbour(from, side) == Some(to))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let rows = 1 + u64::from(self.memory_rows) + u64::from(self.core_rows);
        if self.columns == 0 || self.core_rows == 0 || rows.saturating_mul(self.columns.into()) > MAX_TILES {
            Err(format!("a tile array has at least one core, and at most {MAX_TILES} tiles"))
        } else if self.generation == Generation::Aie1 && self.memory_rows > 0 {
            Err("the first generation has no memory tiles".into())
        } else if !self.dma_columns.is_sorted_by(|a, b| a < b) || self.dma_columns.last() >= Some(&self.columns) {
            Err("`dma_columns` are columns of the array, in ascending order".into())
        } else {
            Ok(())
        }
    }
}
