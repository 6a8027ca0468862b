//! A device as the netlist that selectors, faults and drawings go by.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::{Device, Direction, Port, Tile, TileKind};
use crate::fabric::{Body, Component, ComponentId, Discipline, Fifo, MemoryEngine, Output, Part, Pe, Switch, Wire};
use crate::{Error, Fabric, Id};

const STREAM: Wire = Wire::untagged(32);

/// A part of a device that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Switch(Tile),
    /// A core with its memory, a memory tile, or a shim's DMA.
    Unit(TileKind, Tile),
    /// By the port that drives it.
    Link(Tile, Port),
    Channel(Tile, Direction, u8),
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(tile) => write!(f, "switch[{tile}]"),
            Self::Unit(kind, tile) => write!(f, "{kind}[{tile}]"),
            Self::Link(tile, Port(side, lane)) => write!(f, "link[{tile},{:.1},{lane}]", side.to_string()),
            Self::Channel(tile, Direction::Send, number) => write!(f, "mm2s[{tile},{number}]"),
            Self::Channel(tile, Direction::Receive, number) => write!(f, "s2mm[{tile},{number}]"),
        }
    }
}

impl Device {
    pub fn unit(&self, tile: Tile) -> Piece {
        Piece::Unit(self.kind(tile), tile)
    }

    /// One for each component of its fabric, in their order.
    pub fn pieces(&self) -> Vec<Piece> {
        let of_tile = |tile: Tile| {
            let count = if self.has_dma(tile) { self.provision(self.kind(tile)).channels } else { 0 };
            let channels = Direction::BOTH.map(|way| (0..count).map(move |number| Piece::Channel(tile, way, number)));
            let links = self.lanes(tile, Direction::Receive).map(move |port| Piece::Link(tile, port));
            let blocks = [Piece::Switch(tile)].into_iter().chain((count > 0).then(|| self.unit(tile)));
            blocks.chain(channels.into_iter().flatten()).chain(links)
        };
        self.tiles().flat_map(of_tile).collect()
    }

    /// What a link or a channel leads from, and to.
    fn ends(&self, piece: Piece) -> Option<[Piece; 2]> {
        Some(match piece {
            Piece::Link(tile, port) => [Piece::Switch(tile), Piece::Switch(self.across(tile, port)?.0)],
            Piece::Channel(tile, Direction::Send, _) => [self.unit(tile), Piece::Switch(tile)],
            Piece::Channel(tile, Direction::Receive, _) => [Piece::Switch(tile), self.unit(tile)],
            Piece::Switch(_) | Piece::Unit(..) => return None,
        })
    }

    /// The fabric that carries the device.
    pub fn into_fabric(self, name: String) -> Result<Fabric, Error> {
        self.check().map_err(Error::invalid)?;
        let pieces = self.pieces();
        let ids = BTreeMap::from_iter(pieces.iter().enumerate().map(|(at, &piece)| (piece, ComponentId::new(at))));
        let (mut inputs, mut outputs) = (vec![Vec::new(); pieces.len()], vec![0; pieces.len()]);
        for (id, [from, to]) in pieces.iter().filter_map(|piece| Some((ids[piece], self.ends(*piece)?))) {
            for (driver, consumer) in [(ids[&from], id), (id, ids[&to])] {
                inputs[consumer.index()].push(Output(driver, outputs[driver.index()]));
                outputs[driver.index()] += 1;
            }
        }
        let (mut fabric, mut parts) = (Fabric { name, ..Fabric::default() }, HashMap::new());
        for ((piece, inputs), outputs) in pieces.into_iter().zip(inputs).zip(outputs) {
            let wires = |count| vec![STREAM; count];
            let part = Part { inputs: wires(inputs.len()), outputs: wires(outputs as usize), body: body(piece) };
            let part = *parts.entry(part).or_insert_with_key(|part| fabric.parts.push(part.clone()));
            let position = match piece {
                Piece::Switch(Tile(column, row)) | Piece::Unit(_, Tile(column, row)) => Some((column, row)),
                Piece::Link(..) | Piece::Channel(..) => None,
            };
            fabric.components.push(Component { name: piece.to_string(), part, position, inputs });
        }
        Ok(Fabric { device: Some(self.into()), ..fabric })
    }
}

fn body(piece: Piece) -> Body {
    match piece {
        Piece::Switch(_) => Body::Switch(Switch::default()),
        Piece::Unit(TileKind::Core, _) => Body::Pe(Pe { any_operands: true, ..Pe::default() }),
        Piece::Unit(..) => Body::MemoryEngine(MemoryEngine::without_interfaces(STREAM.bits)),
        Piece::Link(..) | Piece::Channel(..) => {
            Body::Fifo(Fifo { slots: 2, bypassable: false, discipline: Discipline::Strict })
        }
    }
}
