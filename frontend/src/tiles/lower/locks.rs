//! A device's programs with all written out: its locks, the descriptors of its DMAs, and its flows.

use std::collections::BTreeMap;

use loom_model::tiles::{ActorId, Addressing, Direction, Generation, Port, Tile, TileKind};
use loom_model::{Error, Id, IdVec, Passage};

use super::chains::{Chain, Descriptor};
use super::cores::{Handshake, Program, Signal, handshake_of};
use super::device::{Emitter, Style, Way, use_lock};
use super::runtime::packet;
use crate::tiles::ir::{Block, Op, Value};

/// The locks and the buffers that an actor's descriptors name.
#[derive(Default)]
struct Holdings {
    locks: Vec<Vec<Value>>,
    buffers: Vec<Value>,
}

/// The transfers of each of a tile's DMA channels, with the actors that they are for.
type Channels<'a> = BTreeMap<(Direction, u8), Vec<(ActorId, &'a Descriptor)>>;

impl<'a> Emitter<'a> {
    pub(super) fn with_locks(&mut self, style: Style) -> Result<(), Error> {
        let (plan, generation) = (self.plan, self.device.generation);
        let mut holdings = plan.units.map(|_| Holdings::default());
        for (actor, unit) in plan.units.entries() {
            let (tile, own) = (self.places[actor], &mut holdings[actor]);
            own.buffers.extend(unit.allocations().iter().map(|it| self.add_buffer(tile, it)));
            let handshakes =
                unit.program.iter().flat_map(|it| &it.1.handshakes).map(|it| it.initial_values(generation));
            for values in handshakes.chain(unit.initial_locks.iter().map(|&it| vec![it])) {
                own.locks.push(values.into_iter().map(|value| self.add_lock(tile, value)).collect());
            }
            if let Some(program @ (_, Program { core, buffers, handshakes, .. })) = &unit.program {
                let mut core = core.clone();
                core.rename(&buffers.iter().map(|it| it.results[0].clone()).zip(own.buffers.clone()).collect());
                core.rewrite(&mut |op, ops| {
                    let Some(at) = handshake_of(&op) else { return ops.push(op) };
                    ops.extend(signalled(&op, &handshakes[at], &own.locks[at], generation));
                });
                self.add_core(tile, program, core);
            }
        }
        for tile in
            Vec::from_iter(self.tiles.keys().copied()).into_iter().filter(|tile| tile.1 > 0 || style.programs_shims)
        {
            self.add_dma(tile, &holdings)?;
        }
        (0..self.ways.len()).for_each(|stream| self.add_flow(stream));
        Ok(())
    }

    fn channels_of(&self, tile: Tile) -> Result<Channels<'a>, Error> {
        let mut channels = Channels::new();
        for (actor, unit) in self.plan.units.entries().filter(|it| self.places[it.0] == tile) {
            if unit.is_partial {
                return Err(Error::unsupported(
                    "`generate-shim-dma` for a transfer that is not a constant part of an argument",
                ));
            }
            for transfer in &unit.transfers {
                let channel =
                    self.channel_at(transfer.stream, tile, transfer.direction).map(|it| (transfer.direction, it));
                if let Some(channel) = channel {
                    channels.entry(channel).or_default().push((actor, transfer));
                }
            }
        }
        Ok(channels)
    }

    fn add_dma(&mut self, tile: Tile, holdings: &IdVec<ActorId, Holdings>) -> Result<(), Error> {
        let kind = self.device.kind(tile);
        let channels = self.channels_of(tile)?;
        let (provision, mut blocks, mut used) = (self.device.provision(kind), Vec::<Block>::new(), [0; 2]);
        let halves = if kind == TileKind::Memory { 2 } else { 1 };
        for ((direction, number), mut transfers) in channels {
            transfers.sort_by_key(|it| it.1.turn);
            let (used, addressing) = (
                &mut used[usize::from(number) % halves],
                provision.addressing.map(|it| Addressing { repeats: 1, ..it }),
            );
            let chain = Chain::new(
                transfers.iter().map(|it| it.1),
                addressing,
                provision.descriptors as usize / halves - *used,
                kind != TileKind::Shim,
            );
            let chain = chain.ok_or_else(|| {
                Error::unsupported(format!(
                    "{direction} channel {number} of tile ({tile}) would need more buffer descriptors than are left"
                ))
            })?;
            *used += chain.descriptors.len();
            self.add_chain((direction, number), &chain, &transfers, holdings, &mut blocks);
        }
        if blocks.is_empty() {
            return Ok(());
        }
        // A chain that leads nowhere goes to the block that ends them all.
        let end = blocks.len();
        blocks
            .iter_mut()
            .flat_map(|it| &mut it.ops)
            .flat_map(|op| &mut op.successors)
            .for_each(|next| *next = end.min(*next));
        blocks.push(Block { arguments: Vec::new(), ops: vec![Op::new("aie.end", [])] });
        let name = ["aie.mem", "aie.memtile_dma", "aie.shim_dma"][kind as usize];
        self.ops.push(Op { regions: vec![blocks], ..Op::new(name, [self.tiles[&tile].clone()]).giving("index") });
        Ok(())
    }

    /// A block that starts the channel, and one for each descriptor.
    fn add_chain(
        &mut self,
        (direction, number): (Direction, u8),
        Chain { descriptors, cycle }: &Chain,
        transfers: &[(ActorId, &Descriptor)],
        holdings: &IdVec<ActorId, Holdings>,
        blocks: &mut Vec<Block>,
    ) {
        let actor_of = |stream| transfers.iter().find(|it| it.1.stream == stream).map_or(ActorId::new(0), |it| it.0);
        let (first, after) = (blocks.len() + 1, blocks.len() + 1 + descriptors.len());
        let start =
            Op::new("aie.dma_start", []).with_string("direction", &direction.to_string()).with_i32("channel", number);
        blocks.push(Block {
            arguments: Vec::new(),
            ops: vec![Op { successors: vec![first, after], ..start.giving("i1") }],
        });
        for (at, descriptor) in descriptors.iter().enumerate() {
            let (actor, is_last) = (actor_of(descriptor.stream), first + at + 1 == after);
            let mut ops = self.descriptor(descriptor, actor, &holdings[actor]);
            let next = if is_last { cycle.map_or(usize::MAX, |it| first + it) } else { first + at + 1 };
            ops.push(Op { successors: vec![next], ..Op::new("aie.next_bd", []) });
            blocks.push(Block { arguments: Vec::new(), ops });
        }
    }

    fn descriptor(&mut self, descriptor: &Descriptor, actor: ActorId, holdings: &Holdings) -> Vec<Op> {
        let (generation, program) = (self.device.generation, self.plan.units[actor].program.as_ref());
        let lock = |(at, value): (usize, i64), acquires: bool| {
            let states = program.map(|it| it.1.handshakes[at].states(generation)[usize::from(!acquires)]);
            let (which, value) = states.unwrap_or((0, value));
            use_lock(&holdings.locks[at][which], acquires, value, generation)
        };
        let buffer = holdings
            .buffers
            .get(descriptor.buffer)
            .cloned()
            .unwrap_or_else(|| self.add_external_buffer(descriptor.buffer));
        let pattern = descriptor.pattern.as_ref();
        let mut transfer = Op::new("aie.dma_bd", [buffer])
            .with_i32("offset", pattern.map_or(0, |it| it.offset))
            .with_i32("len", pattern.map_or(0, |it| it.len()));
        if let Some(pattern) = pattern.filter(|it| !matches!(it.dimensions[..], [(_, 1)])) {
            transfer = transfer.with_array("dimensions", "i64", pattern.dimensions.iter().flat_map(|it| [it.0, it.1]));
        }
        let id = self.ways[descriptor.stream].id.filter(|_| pattern.is_some());
        let header = id.map(|id| Op::new("aie.dma_bd_packet", []).with_i32("packet_type", 0).with_i32("packet_id", id));
        [
            descriptor.acquires.map(|it| lock(it, true)),
            header,
            Some(transfer),
            descriptor.releases.map(|it| lock(it, false)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn add_flow(&mut self, stream: usize) {
        let Way { symbol, passage: Passage { source: Some(source), sinks, .. }, id } = &self.ways[stream] else {
            return;
        };
        let end =
            |name: &str, &(tile, port): &(Tile, Port)| port_of(Op::new(name, [self.tiles[&tile].clone()]), "", port);
        let circuit = |&(tile, port): &(Tile, Port)| {
            port_of(
                port_of(Op::new("aie.flow", [&source.0, &tile].map(|it| self.tiles[it].clone())), "source_", source.1),
                "dest_",
                port,
            )
        };
        match id {
            Some(id) => {
                let ends = [end("aie.packet_source", source)]
                    .into_iter()
                    .chain(sinks.iter().map(|it| end("aie.packet_dest", it)));
                self.ops.push(Op::new("aie.packet_flow", []).with_i32("ID", id).around(Vec::new(), ends.collect()));
            }
            None => self.ops.extend(sinks.iter().map(circuit)),
        }
        let ends = [(source, Direction::Send)].into_iter().chain(sinks.iter().map(|it| (it, Direction::Receive)));
        for (&(tile, Port(_, number)), direction) in ends.filter(|it| it.0.0.1 == 0) {
            let op = Op::new("aie.shim_dma_allocation", [self.tiles[&tile].clone()])
                .with_string("direction", &direction.to_string());
            let op = op.with_i32("channel", number).with_string("sym_name", symbol);
            self.ops.push(op.with_some(*id, |op, id| op.with("packet", packet(id))));
        }
    }
}

fn port_of(op: Op, side: &str, Port(bundle, number): Port) -> Op {
    op.with_string(&format!("{side}bundle"), &bundle.to_string()).with_i32(&format!("{side}channel"), number)
}

/// A binary lock has to be held before it can be released, and must be released before it can be taken again.
fn signalled(op: &Op, handshake: &Handshake, locks: &[Value], generation: Generation) -> Vec<Op> {
    let [go, done] = handshake.states(generation);
    let steps: &[_] = match (op.string("signal").and_then(|it| it.parse().ok()), generation) {
        (Some(Signal::Begin), Generation::Aie1) => &[(true, done), (false, go)],
        (Some(Signal::Finish), Generation::Aie1) => &[(true, done), (false, done)],
        (Some(Signal::Begin | Signal::Go), _) => &[(false, go)],
        _ => &[(true, done)],
    };
    steps
        .iter()
        .map(|&(acquires, (which, value))| use_lock(&locks[which], acquires, value, generation).placed_as(op))
        .collect()
}
