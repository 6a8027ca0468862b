//! A device as junctions and resources.
//!
//! Most switchboxes are one junction, as if each were a full crossbar. That allows more than the hardware does only where a
//! stream leaves by the bundle that it came in by, and the verifier looks at each such turn. A memory tile's switchbox, and any
//! at which a flow has a port with fewer connections, has a junction for each set of like ports and a resource for each crosspoint.

use std::collections::{BTreeMap, BTreeSet};

use super::super::chains::chains;
use super::super::wiring::Path;
use crate::fabric::{ComponentId, Input};
use crate::problem::{Junction, JunctionId, Resource};
use crate::tiles::{Bundle, Design, Device, Direction, Piece, Port, Stream, Tap, Tile, TileKind};
use crate::{Elastic, Id};

/// The junctions of a device.
#[derive(Default)]
pub(super) struct Network {
    pub(super) components: BTreeMap<Piece, ComponentId>,
    /// A switchbox that is one junction.
    pub(super) hubs: BTreeMap<Tile, JunctionId>,
    ports: BTreeMap<(Tile, Direction, Port), JunctionId>,
    /// The side of the DMA channels that faces memory.
    pub(super) memories: BTreeMap<(Tile, Direction), JunctionId>,
    /// Where a core writes, and where it reads.
    pub(super) accesses: BTreeMap<(Tile, Direction), JunctionId>,
}

impl Network {
    pub(super) fn at(&self, tile: Tile, direction: Direction, port: Port) -> JunctionId {
        self.hubs.get(&tile).copied().unwrap_or_else(|| self.ports[&(tile, direction, port)])
    }
}

/// The switchboxes' ports at which a stream starts and ends, of those that are fixed.
fn ends(device: &Device, design: &Design, stream: &Stream) -> Vec<(Tile, Direction, Port)> {
    let fixed = stream.terminals().filter_map(|(terminal, way)| Some((design.fixed_port(terminal)?, way)));
    fixed.filter_map(|((tile, port), way)| Some((tile, way, device.switch_port(tile, port, way)?))).collect()
}

/// The tiles at which one of these ends cannot be joined to some link, or to another of them.
fn restricted(device: &Device, ends: &[(Tile, Direction, Port)]) -> Vec<Tile> {
    let is_free = |&&(tile, way, port): &&(Tile, Direction, Port)| match way {
        Direction::Send => {
            let sinks = ends.iter().filter(|it| it.0 == tile && it.1 != way).map(|it| it.2);
            device.lanes(tile, Direction::Receive).chain(sinks).all(|to| device.can_connect(tile, port, to))
        }
        Direction::Receive => device.lanes(tile, Direction::Send).all(|from| device.can_connect(tile, from, port)),
    };
    ends.iter().filter(|end| !is_free(end)).map(|end| end.0).collect()
}

impl Elastic<'_> {
    pub(super) fn add_network(&mut self, device: &Device, design: &Design) -> Network {
        let pieces = device.pieces();
        let components = pieces.iter().enumerate().map(|(at, &piece)| (piece, ComponentId::new(at))).collect();
        let mut network = Network { components, ..Network::default() };
        let ends = Vec::from_iter(design.streams.iter().map(|stream| ends(device, design, stream)));
        let detailed = BTreeSet::from_iter(ends.iter().flat_map(|ends| restricted(device, ends)));
        let ends = BTreeSet::from_iter(ends.into_iter().flatten());
        for tile in device.tiles() {
            if device.kind(tile) == TileKind::Memory || detailed.contains(&tile) {
                self.add_crosspoints(device, tile, &ends, &mut network);
            } else {
                network.hubs.insert(tile, self.add_junction(Piece::Switch(tile).to_string()));
            }
            for way in Direction::BOTH.into_iter().filter(|_| device.has_dma(tile)) {
                network.memories.insert((tile, way), self.add_junction(format!("{}:{way}", device.unit(tile))));
            }
        }
        let present = design.present.0.iter().flat_map(|(&tile, switchbox)| {
            Direction::BOTH
                .into_iter()
                .flat_map(move |way| switchbox.ports(way).into_iter().map(move |it| (tile, way, it)))
        });
        self.add_links_and_channels(device, &pieces, &present.chain(ends).collect(), &network);
        if design.streams.iter().flat_map(Stream::terminals).any(|(terminal, _)| terminal.tap == Tap::Memory) {
            self.add_shared_memories(device, &mut network);
        }
        network
    }

    fn add_junction(&mut self, name: String) -> JunctionId {
        self.problem.junctions.push(Junction { name, keeps_tags: false, forks: true })
    }

    /// One that has room for all, and is no link.
    fn add_inner(&mut self, name: String, owner: ComponentId, from: JunctionId, to: JunctionId) {
        let capacity = self.ports.len().max(1) as u32;
        self.problem.resources.push(Resource { name, from, to, capacity, bits: u32::MAX, tags: None, delay: 0 });
        self.wiring.paths.push(Path::Crosspoint(Input(owner, 0), 0));
        self.wiring.pieces.push(None);
    }

    fn add_crosspoints(
        &mut self,
        device: &Device,
        tile: Tile,
        ends: &BTreeSet<(Tile, Direction, Port)>,
        network: &mut Network,
    ) {
        let switch = Piece::Switch(tile);
        let ports = Direction::BOTH.map(|way| {
            let channels = (0..).map_while(|number| device.switch_port(tile, Port(Bundle::Dma, number), way));
            let named = ends.iter().filter(|it| (it.0, it.1) == (tile, way)).map(|it| it.2);
            BTreeSet::from_iter(device.lanes(tile, way).chain(channels).chain(named))
        });
        let [inputs, outputs] = [0, 1].map(|side| {
            let joins = |own, other| if side == 0 { (own, other) } else { (other, own) };
            let mut groups = BTreeMap::new();
            for &port in &ports[side] {
                let reach = ports[1 - side].iter().map(|&other| joins(port, other));
                let reach = Vec::from_iter(reach.map(|(from, to)| device.can_connect(tile, from, to)));
                let name = || format!("{switch}:{}{}:{}", port.0, port.1, ["in", "out"][side]);
                let (_, junction) = *groups.entry(reach).or_insert_with(|| (port, self.add_junction(name())));
                network.ports.insert((tile, Direction::BOTH[side], port), junction);
            }
            BTreeSet::from_iter(groups.into_values())
        });
        for &(input, from) in &inputs {
            for &(output, to) in outputs.iter().filter(|it| device.can_connect(tile, input, it.0)) {
                let name = format!("{switch}:{}{}>{}{}", input.0, input.1, output.0, output.1);
                self.add_inner(name, network.components[&switch], from, to);
            }
        }
    }

    /// One that has a `taken` port at either end has no room.
    fn add_links_and_channels(
        &mut self,
        device: &Device,
        pieces: &[Piece],
        taken: &BTreeSet<(Tile, Direction, Port)>,
        network: &Network,
    ) {
        let mut chains = chains(self.fabric, &self.consumers);
        chains.sort_by_key(|chain| chain.stages[0]);
        for chain in chains {
            let piece = pieces[chain.stages[0].index()];
            let [from, to] = match piece {
                Piece::Link(tile, port) => {
                    let far = device.across(tile, port).map(|(next, port)| (next, Direction::Send, port));
                    [Some((tile, Direction::Receive, port)), far]
                }
                Piece::Channel(tile, way, number) => {
                    let port = device.switch_port(tile, Port(Bundle::Dma, number), way).map(|port| (tile, way, port));
                    if way == Direction::Send { [None, port] } else { [port, None] }
                }
                Piece::Switch(_) | Piece::Unit(..) => continue,
            };
            let capacity = u32::from(![from, to].iter().flatten().any(|port| taken.contains(port)));
            let [from, to] = [from, to].map(|port| match (port, piece) {
                (Some((tile, way, port)), _) => network.at(tile, way, port),
                (None, Piece::Channel(tile, way, _)) => network.memories[&(tile, way)],
                (None, _) => unreachable!("a link has a port at each end"),
            });
            let name = piece.to_string();
            self.problem.resources.push(Resource { name, from, to, capacity, bits: u32::MAX, tags: None, delay: 1 });
            self.wiring.paths.push(Path::Chain(chain));
            self.wiring.pieces.push(Some(piece));
        }
    }

    /// A core reaches a queue in a memory that it addresses, or else a buffer of its own that its DMA serves.
    fn add_shared_memories(&mut self, device: &Device, network: &mut Network) {
        for core in device.tiles().filter(|&tile| device.kind(tile) == TileKind::Core) {
            let (unit, memory) = (device.unit(core), |tile, way| network.memories[&(tile, way)]);
            let [writes, reads] = ["writes", "reads"].map(|verb| self.add_junction(format!("{unit}:{verb}")));
            let owner = network.components[&unit];
            self.add_inner(format!("{unit}:sends"), owner, writes, memory(core, Direction::Send));
            self.add_inner(format!("{unit}:receives"), owner, memory(core, Direction::Receive), reads);
            for tile in device.memories_of(core) {
                self.add_inner(format!("{unit}:writes[{tile}]"), owner, writes, memory(tile, Direction::Receive));
                self.add_inner(format!("{unit}:reads[{tile}]"), owner, memory(tile, Direction::Send), reads);
            }
            network.accesses.extend([((core, Direction::Send), writes), ((core, Direction::Receive), reads)]);
        }
    }
}
