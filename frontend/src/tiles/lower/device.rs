//! The `aie.device` of a plan that has been mapped.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use loom_model::problem::NetId;
use loom_model::tiles::{ActorId, Device, Direction, Generation, Switches, Tile};
use loom_model::{Elastic, Error, Id, IdVec, Mapping, Passage, free_name};
use rustc_hash::FxHashSet;

use super::cores::Program;
use super::herds::place_herds;
use super::plan::Plan;
use super::runtime::{ARGUMENT, HERD_NAME};
use crate::tiles::air::ops::SEGMENT;
use crate::tiles::air::passes::calls::MODEL;
use crate::tiles::ir::{Builder, Op, Renaming, Value};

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
    for &tile @ Tile(column, row) in BTreeSet::from_iter(emitter.places.iter()) {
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

pub(super) fn use_lock(lock: &Value, acquires: bool, value: i64, generation: Generation) -> Op {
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

    fn lock(&mut self, tile: Tile, value: i64) -> Op {
        let lock = Op::new("aie.lock", [self.tiles[&tile].clone()]).with_i32("lockID", self.next(tile, true));
        lock.with_i32("init", value).giving("index")
    }

    fn buffer(&mut self, tile: Tile, ty: &str, origin: &Op) -> Op {
        let name = format!("buffer_{}_{}_{}", tile.0, tile.1, self.next(tile, false));
        Op::new("aie.buffer", [self.tiles[&tile].clone()]).with_string("sym_name", &name).giving(ty).placed_as(origin)
    }

    pub(super) fn add_lock(&mut self, tile: Tile, value: i64) -> Value {
        let lock = self.lock(tile, value);
        self.ops.add(lock)
    }

    /// In the place of an allocation.
    pub(super) fn add_buffer(&mut self, tile: Tile, allocation: &Op) -> Value {
        let buffer = self.buffer(tile, &allocation.results[0].ty().text, allocation);
        self.ops.add(buffer)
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
    pub(super) fn parameters_of(&self, herd: &str) -> Vec<usize> {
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
                let lock = self.lock(tile, 0).with_string(HERD_NAME, herd);
                head.push(use_lock(&self.ops.add(lock), true, 1, self.device.generation));
            }
            let buffer = self.buffer(tile, &format!("memref<{}, 2>", argument.ty().text), &core);
            let buffer = self.ops.add(buffer.with_string(HERD_NAME, herd).with_i32(ARGUMENT, position));
            renaming.insert(argument.clone(), head.add(Op::new("memref.load", [buffer]).giving(&argument.ty().text)));
        }
        core.rename(&renaming);
        core.block_mut().ops.splice(..0, head);
        core.block_mut().ops.push(Op::new("aie.end", []));
        self.ops.push(Op { operands: vec![self.tiles[&tile].clone()], ..core }.giving("index"));
    }

    pub(super) fn channel_at(&self, stream: usize, tile: Tile, direction: Direction) -> Option<u8> {
        let Passage { source, sinks, .. } = &self.ways[stream].passage;
        let ends = if direction == Direction::Send { Vec::from_iter(source) } else { Vec::from_iter(sinks) };
        ends.into_iter().find(|it| it.0 == tile).map(|it| it.1.1)
    }
}
