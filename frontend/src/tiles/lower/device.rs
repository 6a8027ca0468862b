//! The `aie.device` of a plan that has been mapped.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use loom_model::problem::{NetId, TaskId};
use loom_model::tiles::{ActorId, Device, Direction, Generation, Port, Role, Switches, Tile, TileKind};
use loom_model::{Elastic, Error, Id, IdVec, Mapping, Passage, free_name};
use loom_syntax::escape;
use rustc_hash::FxHashSet;

use super::chains::{Chain, Descriptor};
use super::cores::{BUFFER, Handshake, Program, SIGNAL, Signal};
use super::plan::Plan;
use super::runtime::{ARGUMENT, DEVICE, HERD_NAME, METADATA, PARAMETERS, TABLE, packet};
use crate::tiles::air::ops::{Channel, HERD, SEGMENT};
use crate::tiles::air::passes::calls::MODEL;
use crate::tiles::air::trace::NUMBER;
use crate::tiles::ir::{Block, Builder, Op, Renaming, Value};

/// The options of `air-to-aie` that shape its output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub uses_object_fifos: bool,
    /// The shims get programs of their own, in the place of the host's transfers.
    pub programs_shims: bool,
}

/// A stream as it is mapped.
pub(super) struct Way {
    pub(super) symbol: String,
    pub(super) passage: Passage,
    pub(super) id: Option<u8>,
}

pub(super) struct Emitter<'a> {
    pub(super) plan: &'a Plan,
    pub(super) device: &'a Device,
    pub(super) places: IdVec<ActorId, Tile>,
    /// In the order of the plan.
    pub(super) ways: Vec<Way>,
    pub(super) tiles: BTreeMap<Tile, Value>,
    pub(super) ops: Vec<Op>,
    /// How many locks, and how many buffers, each tile has so far.
    counts: BTreeMap<(Tile, bool), usize>,
}

/// The locks and the buffers that an actor's descriptors name.
#[derive(Default)]
struct Holdings {
    locks: Vec<Vec<Value>>,
    buffers: Vec<Value>,
}

/// Gives each herd in `scope` the corner that the mapping has for it, and each segment the box around its herds.
pub(crate) fn place_herds(scope: &mut Op, mapping: &Mapping) {
    let (elastic, decisions) = mapping.decisions();
    let herds = mapping.graph.design.iter().flat_map(|design| &design.herds);
    let corner = |core: ActorId| Some(elastic.tile(decisions.solution.placement[TaskId::new(core.index())]?));
    let boxes =
        BTreeMap::from_iter(herds.filter_map(|it| Some((it.name.as_str(), (corner(it.columns[0][0])?, it.size())))));
    scope.walk_mut(&mut |op| {
        let own = Vec::from_iter(op.walk().filter(|it| it.is(HERD)).filter_map(|it| boxes.get(it.symbol()?).copied()));
        let low = own.iter().map(|it| it.0).reduce(|a, b| Tile(a.0.min(b.0), a.1.min(b.1)));
        let Some(Tile(x, y)) = low.filter(|_| op.is(HERD) || op.is(SEGMENT) && op.get("x_loc").is_none()) else {
            return;
        };
        let (right, top) =
            own.iter().fold((0, 0), |(right, top), (at, size)| (right.max(at.0 + size.0), top.max(at.1 + size.1)));
        let keys = [("x_loc", x), ("y_loc", y), ("x_size", right - x), ("y_size", top - y)];
        keys.iter()
            .take(if op.is(HERD) { 2 } else { 4 })
            .for_each(|(key, value)| op.set(key, format_args!("{value} : i64")));
    });
}

/// The device and the metadata of a function, which gains the attributes that `air-to-std` goes by. Also every switch's settings.
pub(crate) fn emit(
    module: &Op,
    function: &mut Op,
    plan: &Plan,
    mapping: &Mapping,
    style: Style,
) -> Result<([Op; 2], Switches), Error> {
    let (elastic, decisions) = mapping.decisions();
    let device =
        mapping.fabric.device.as_deref().ok_or_else(|| Error::invalid("the mapping is not on a tile array"))?;
    let places = decisions.solution.placement.iter().flatten().map(|&site| elastic.tile(site)).collect();
    let (passages, mut symbols) = (elastic.passages(&decisions.solution), FxHashSet::default());
    let ways = plan.design.streams.iter().map(|stream| {
        let net = net_named(&elastic, &stream.name);
        let plain = stream.name.trim_end_matches(']').replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let symbol = free_name(&format!("air_{plain}"), "_", |it| symbols.insert(it.clone()));
        Way { symbol, passage: passages[net].clone(), id: decisions.packets.ids.get(&net).copied() }
    });
    let (tiles, ops, counts) = Default::default();
    let mut emitter = Emitter { plan, device, places, ways: ways.collect(), tiles, ops, counts };
    let mut heads = Vec::new();
    for &tile @ Tile(column, row) in std::collections::BTreeSet::from_iter(emitter.places.iter()) {
        emitter.tiles.insert(
            tile,
            heads.add(Op::new("aie.tile", []).with_i32("col", column).with_i32("row", row).giving("index")),
        );
    }
    if style.uses_object_fifos { emitter.with_object_fifos(style) } else { emitter.with_locks(style) }?;

    let own = function.walk().find(|op| op.is(SEGMENT)).and_then(Op::symbol).unwrap_or("segment");
    let name = free_name(own, "_", |name| module.body().iter().all(|op| op.symbol() != Some(name)));
    place_herds(function, mapping);
    let metadata = emitter.annotate(module, function, &name, style);
    heads.extend(called(module, &emitter.ops));
    heads.append(&mut emitter.ops);
    let op = Op::new("aie.device", [])
        .with_string("device", dialect_name(&mapping.fabric.name))
        .with_string("sym_name", &name);
    let switches = if style.uses_object_fifos {
        Switches::default()
    } else {
        elastic.switches(&decisions.solution, &decisions.packets).0
    };
    Ok(([op.around(Vec::new(), heads).placed_as(function), metadata], switches))
}

/// A member of the template goes by its name.
fn dialect_name(fabric: &str) -> &str {
    fabric.split(':').next().unwrap_or(fabric)
}

fn net_named(elastic: &Elastic, name: &str) -> NetId {
    NetId::new(elastic.problem.nets.iter().position(|net| net.name == name).unwrap_or(0))
}

/// Copies of the functions that cores call, and of those that these do.
fn called(module: &Op, ops: &[Op]) -> Vec<Op> {
    let (mut found, mut open) = (IndexMap::new(), Vec::from_iter(ops));
    while let Some(op) = open.pop() {
        let names = op.walk().filter_map(|it| it.string("callee").or(it.string(MODEL)));
        let functions =
            names.filter_map(|name| module.body().iter().find(|it| it.is("func.func") && it.symbol() == Some(name)));
        open.extend(functions.filter(|&it| found.insert(it.symbol(), it).is_none()));
    }
    found.into_values().map(|it| it.copied(&mut Renaming::default())).collect()
}

fn port_of(op: Op, side: &str, Port(bundle, number): Port) -> Op {
    op.with_string(&format!("{side}bundle"), &bundle.to_string()).with_i32(&format!("{side}channel"), number)
}

fn use_lock(lock: &Value, acquires: bool, value: i64, generation: Generation) -> Op {
    let action = match (acquires, generation) {
        (false, _) => "Release",
        (true, Generation::Aie1) => "Acquire",
        (true, Generation::Aie2) => "AcquireGreaterEqual",
    };
    Op::new("aie.use_lock", [lock.clone()]).with_string("action", action).with_i32("value", value)
}

impl Emitter<'_> {
    fn next(&mut self, tile: Tile, is_lock: bool) -> usize {
        let count = self.counts.entry((tile, is_lock)).or_default();
        std::mem::replace(count, *count + 1)
    }

    fn add_lock(&mut self, tile: Tile, value: i64) -> Value {
        let lock = Op::new("aie.lock", [self.tiles[&tile].clone()]).with_i32("lockID", self.next(tile, true));
        self.ops.add(lock.with_i32("init", value).giving("index"))
    }

    pub(super) fn add_buffer(&mut self, tile: Tile, ty: &str, origin: &Op) -> Value {
        let name = format!("buffer_{}_{}_{}", tile.0, tile.1, self.next(tile, false));
        self.ops.add(
            Op::new("aie.buffer", [self.tiles[&tile].clone()])
                .with_string("sym_name", &name)
                .giving(ty)
                .placed_as(origin),
        )
    }

    pub(super) fn add_external_buffer(&mut self, argument: usize) -> Value {
        let known =
            self.ops.iter().find(|op| op.is("aie.external_buffer") && op.integer(ARGUMENT) == Some(argument as i64));
        known.map(|op| op.results[0].clone()).unwrap_or_else(|| {
            let buffer = Op::new("aie.external_buffer", []).with_string("sym_name", &format!("argument_{argument}"));
            self.ops.add(buffer.with_i32(ARGUMENT, argument).giving(&self.plan.arguments[argument].ty().text))
        })
    }

    /// The function's arguments that any core of a herd uses, in order.
    fn parameters_of(&self, herd: &str) -> Vec<usize> {
        let programs = self.plan.units.iter().filter_map(|unit| unit.program.as_ref().filter(|it| it.0 == herd));
        let used = Vec::from_iter(programs.flat_map(|it| &it.1.parameters));
        (0..self.plan.arguments.len()).filter(|&at| used.contains(&&self.plan.arguments[at])).collect()
    }

    /// `core` has its locks or its object FIFOs by now. It begins by reading its parameters, once the host has written them.
    pub(super) fn add_core(&mut self, tile: Tile, (herd, program): &(String, Program), mut core: Op) {
        let (mut head, mut renaming, all) = (Vec::new(), Renaming::default(), self.parameters_of(herd));
        for (position, argument) in all
            .into_iter()
            .map(|at| &self.plan.arguments[at])
            .enumerate()
            .filter(|it| program.parameters.contains(it.1))
        {
            if head.is_empty() {
                head.push(use_lock(&self.add_lock(tile, 0), true, 1, self.device.generation));
                self.ops.iter_mut().rev().take(1).for_each(|lock| lock.set(HERD_NAME, escape(herd)));
            }
            let buffer = self.add_buffer(tile, &format!("memref<{}, 2>", argument.ty().text), &core);
            self.ops
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|it| *it = std::mem::take(it).with_string(HERD_NAME, herd).with_i32(ARGUMENT, position));
            renaming.insert(argument.clone(), head.add(Op::new("memref.load", [buffer]).giving(&argument.ty().text)));
        }
        core.rename(&renaming);
        core.block_mut().ops.splice(..0, head);
        core.block_mut().ops.push(Op::new("aie.end", []));
        self.ops.push(Op { operands: vec![self.tiles[&tile].clone()], ..core }.giving("index"));
    }

    fn with_locks(&mut self, style: Style) -> Result<(), Error> {
        let (plan, generation) = (self.plan, self.device.generation);
        let mut holdings = plan.units.map(|_| Holdings::default());
        for (actor, unit) in plan.units.entries() {
            let (tile, own) = (self.places[actor], &mut holdings[actor]);
            let allocations = unit.program.as_ref().map_or(&unit.buffers, |it| &it.1.buffers);
            own.buffers.extend(allocations.iter().map(|it| self.add_buffer(tile, &it.results[0].ty().text, it)));
            let handshakes =
                unit.program.iter().flat_map(|it| &it.1.handshakes).map(|it| it.initial_values(generation));
            for values in handshakes.chain(unit.initial_locks.iter().map(|&it| vec![it])) {
                own.locks.push(values.into_iter().map(|value| self.add_lock(tile, value)).collect());
            }
            if let Some(program @ (_, Program { core, buffers, handshakes, .. })) = &unit.program {
                let mut core = core.clone();
                core.rename(&buffers.iter().map(|it| it.results[0].clone()).zip(own.buffers.clone()).collect());
                let Ok(()) = core.rewrite::<std::convert::Infallible>(&mut |op, ops| {
                    match op.integer("handshake").filter(|_| op.is(SIGNAL)).map(|at| at as usize) {
                        Some(at) => ops.extend(signalled(&op, &handshakes[at], &own.locks[at], generation)),
                        None => ops.push(op),
                    }
                    Ok(())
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

    fn channel_at(&self, stream: usize, tile: Tile, direction: Direction) -> Option<u8> {
        let Passage { source, sinks, .. } = &self.ways[stream].passage;
        let ends = if direction == Direction::Send { Vec::from_iter(source) } else { Vec::from_iter(sinks) };
        ends.into_iter().find(|it| it.0 == tile).map(|it| it.1.1)
    }

    fn add_dma(&mut self, tile: Tile, holdings: &IdVec<ActorId, Holdings>) -> Result<(), Error> {
        let (plan, kind) = (self.plan, self.device.kind(tile));
        let mut channels = BTreeMap::<(Direction, u8), Vec<(ActorId, &Descriptor)>>::new();
        for (actor, unit) in plan.units.entries().filter(|it| self.places[it.0] == tile) {
            if unit.is_partial {
                return Err(Error::unsupported(
                    "`generate-shim-dma` for a transfer that is not a constant part of an argument",
                ));
            }
            for transfer in &unit.transfers {
                let channel =
                    self.channel_at(transfer.stream, tile, transfer.direction).map(|it| (transfer.direction, it));
                channel.into_iter().for_each(|channel| channels.entry(channel).or_default().push((actor, transfer)));
            }
        }
        let (provision, mut blocks, mut used) = (self.device.provision(kind), Vec::<Block>::new(), [0; 2]);
        let halves = if kind == TileKind::Memory { 2 } else { 1 };
        for ((direction, number), mut transfers) in channels {
            transfers.sort_by_key(|it| it.1.turn);
            let actor_of =
                |stream| transfers.iter().find(|it| it.1.stream == stream).map_or(ActorId::new(0), |it| it.0);
            let (used, addressing) = (
                &mut used[usize::from(number) % halves],
                provision.addressing.map(|it| loom_model::tiles::Addressing { repeats: 1, ..it }),
            );
            let chain = Chain::new(
                transfers.iter().map(|it| it.1),
                addressing,
                provision.descriptors as usize / halves - *used,
                kind != TileKind::Shim,
            );
            let Chain { descriptors, cycle } = chain.ok_or_else(|| {
                Error::unsupported(format!(
                    "{direction} channel {number} of tile ({tile}) would need more buffer descriptors than are left"
                ))
            })?;
            *used += descriptors.len();
            let (first, after) = (blocks.len() + 1, blocks.len() + 1 + descriptors.len());
            let start = Op::new("aie.dma_start", [])
                .with_string("direction", &direction.to_string())
                .with_i32("channel", number);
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
        let end = blocks.len();
        blocks
            .iter_mut()
            .flat_map(|it| &mut it.ops)
            .flat_map(|op| &mut op.successors)
            .for_each(|next| *next = end.min(*next));
        blocks.push(Block { arguments: Vec::new(), ops: vec![Op::new("aie.end", [])] });
        let name = ["aie.mem", "aie.memtile_dma", "aie.shim_dma"][kind as usize];
        self.ops.extend(
            (end > 0)
                .then(|| Op { regions: vec![blocks], ..Op::new(name, [self.tiles[&tile].clone()]).giving("index") }),
        );
        Ok(())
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
            self.ops.push(id.iter().fold(op, |op, &id| op.with("packet", packet(id))));
        }
    }

    /// Gives the `airrt.segment_metadata`.
    fn annotate(&self, module: &Op, function: &mut Op, name: &str, style: Style) -> Op {
        let mut herds = IndexMap::<String, Op>::new();
        function.walk_mut(&mut |op| {
            op.take(BUFFER);
            if let Some(herd) = op.symbol().filter(|_| op.is(HERD)).map(String::from) {
                let parameters = self.parameters_of(&herd);
                *op = (!parameters.is_empty())
                    .then_some(parameters)
                    .into_iter()
                    .fold(std::mem::take(op), |op, it| op.with_array(PARAMETERS, "i32", it));
                herds.entry(herd).or_insert_with(|| self.herd_metadata(op));
            }
            let Some(number) = op
                .take(NUMBER)
                .and_then(|it| it.integer())
                .filter(|_| op.transfer().is_some_and(|it| it.sides().any(|it| it.1.level() == 3)))
            else {
                return;
            };
            let is_the_shims = style.programs_shims && !style.uses_object_fifos;
            let table = Vec::from_iter(self.plan.tables.get(&number).into_iter().flatten().filter(|_| !is_the_shims));
            let channel = op.string("chan_name").map(|name| Channel::named(module, name));
            let entries = table.iter().map(|&(indices, &stream)| {
                let weights = channel.as_ref().map_or(vec![1], |it| it.weights(indices.len()));
                let (x, y) = (
                    indices.first().unwrap_or(&0),
                    indices.iter().skip(1).zip(weights).map(|(at, weight)| at * weight).sum::<i64>(),
                );
                format!("{{base = @{}, x = {x} : i64, y = {y} : i64}}", self.ways[stream].symbol)
            });
            match table[..] {
                [(_, &only)] if op.get("broadcast_pattern").is_none() => {
                    op.set(METADATA, format_args!("@{}", self.ways[only].symbol))
                }
                _ => op.set(TABLE, format_args!("[{}]", Vec::from_iter(entries).join(", "))),
            }
        });
        function.set(DEVICE, format_args!("@{}", escape(name)));
        Op::new("airrt.segment_metadata", [])
            .with_string("sym_name", name)
            .around(Vec::new(), herds.into_values().collect())
    }

    /// With the shims' channels that serve the herd's cores.
    fn herd_metadata(&self, op: &Op) -> Op {
        let (design, name) = (&self.plan.design, op.symbol().unwrap_or_default());
        let herd = design.herds.iter().find(|it| it.name == name);
        let is_own = |actor: ActorId| herd.is_some_and(|it| it.columns.iter().any(|cores| cores.contains(&actor)));
        let served = design.streams.iter().enumerate().filter(|(_, it)| it.terminals().any(|end| is_own(end.0.actor)));
        let ends = served.flat_map(|(at, stream)| stream.terminals().map(move |(end, way)| (at, end.actor, way)));
        let allocations = ends.filter(|it| design.actors[it.1].role == Role::Host).filter_map(|(stream, actor, direction)| {
            let (tile @ Tile(column, row), base) = (self.places[actor], &self.ways[stream].symbol);
            let channel = self.channel_at(stream, tile, direction)?;
            Some(format!("{{base = @{base}, channel = {channel} : i64, col = {column} : i64, id = {stream} : i64, location = 0 : i64, row = {row} : i64}}"))
        });
        let (width, height) = herd.map_or((0, 0), |it| it.size());
        let numbers = [
            ("loc_x", op.integer("x_loc")),
            ("loc_y", op.integer("y_loc")),
            ("size_x", Some(width.into())),
            ("size_y", Some(height.into())),
        ];
        let metadata = Op::new("airrt.herd_metadata", [])
            .with("dma_allocations", format_args!("[{}]", Vec::from_iter(allocations).join(", ")));
        numbers.into_iter().fold(metadata.with_string("sym_name", name), |op, (key, it)| {
            op.with(key, format_args!("{} : i64", it.unwrap_or(0)))
        })
    }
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
