//! `airrt-to-npu`: the host's transfers as one flat sequence of instructions, in its device.
//!
//! Between two waits, each channel's transfers are folded into as few descriptors as can say them. The channels then take turns, each at
//! its own pace, so that none runs so far ahead that it holds all of its shim's descriptors.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use loom_model::Error;
use loom_model::tiles::{Device, Provision, TileKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::runtime::{ARGUMENT, HERD_NAME, HostCopy, RANK};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, Number};
use crate::tiles::air::plain::{Specialiser, make_sequential};
use crate::tiles::ir::{Attribute, Op, Value, remove_unused};
use crate::tiles::values::Pattern;

const LAG: f64 = 1e-9;
/// The most instructions that one descriptor is split into, so that each can say its offset.
const MOST_SLICES: i64 = 1 << 12;

/// A shim's tile and one of its channels, or else an object FIFO.
type Line = (Option<Value>, String);

#[derive(Clone)]
struct Task {
    /// The op that it comes from, or the first of those.
    origin: Op,
    symbol: String,
    line: Line,
    receives: bool,
    buffer: Value,
    pattern: Pattern,
    /// The events of the ops that it is for.
    events: Vec<Value>,
}

struct Sequencer<'d> {
    device: &'d Op,
    provision: Provision,
    facts: Facts,
    ops: Vec<Op>,
    /// Those that have not been issued yet.
    batch: IndexMap<Line, Vec<Task>>,
    /// Those that have not been waited for, each with its descriptor and with when it is likely to end.
    issued: VecDeque<(Task, u32, (usize, f64))>,
    batches: usize,
    /// The events that each event is made of.
    joins: FxHashMap<Value, Vec<Value>>,
}

/// The module has no affine ops. `attributes` go on each sequence.
pub(crate) fn airrt_to_npu(
    module: &mut Op,
    device_of: &dyn Fn(&Op) -> Result<Device, Error>,
    attributes: &[(&str, String)],
) -> Result<(), Error> {
    let is_runtime = |op: &Op| op.walk().any(|it| it.name.starts_with("airrt."));
    let (ops, mut sequences) = (&mut module.block_mut().ops, Vec::new());
    for mut function in Vec::from_iter(ops.extract_if(.., |op| op.is("func.func") && is_runtime(op))) {
        let named = |op: &Op| function.walk().any(|it| it.is("airrt.segment_load") && it.string("name") == op.symbol());
        let devices = || ops.iter().enumerate().filter(|it| it.1.is("aie.device"));
        let missing =
            || function.unsupported("a function with no `aie.device` beside it").help("`air-to-aie` makes one");
        let found = devices().find(|it| named(it.1)).or(devices().next());
        if found.is_none() && !function.walk().any(|op| op.name.starts_with("airrt.") && op.name.contains("memcpy")) {
            make_sequential(&mut function);
            ops.push(function);
            continue;
        }
        let (at, device) = found.ok_or_else(missing)?;
        make_sequential(&mut function);
        let (mut flat, mut specialiser) =
            (Vec::new(), Specialiser::new(Facts::of_arguments(function.arguments()), &is_runtime));
        specialiser.copy(function.body(), &mut flat)?;
        let (provision, (ops, batch, issued, batches, joins)) =
            (device_of(device)?.provision(TileKind::Shim), Default::default());
        let mut sequencer =
            Sequencer { device, provision, facts: specialiser.facts, ops, batch, issued, batches, joins };
        flat.into_iter().try_for_each(|op| sequencer.take(op))?;
        sequencer.wait(None)?;
        let sequence = Op::new("aie.runtime_sequence", [])
            .with_string("sym_name", function.symbol().unwrap_or_default())
            .placed_as(&function);
        let mut sequence = attributes
            .iter()
            .fold(sequence, |op, (key, it)| op.with(key, it))
            .around(function.arguments().into(), sequencer.ops);
        remove_unused(&mut sequence, &Op::is_pure);
        sequences.push((at, sequence));
    }
    sequences.into_iter().for_each(|(at, sequence)| ops[at].block_mut().ops.push(sequence));
    ops.retain(|op| !op.is("airrt.module_metadata"));
    Ok(())
}

impl Sequencer<'_> {
    fn take(&mut self, op: Op) -> Result<(), Error> {
        match op.name.as_str() {
            "airrt.dma_memcpy_nd" => self.add_task(op)?,
            "airrt.wait_all" if op.results.is_empty() => self.wait(Some(op.operands))?,
            "airrt.wait_all" => _ = self.joins.insert(op.results[0].clone(), op.operands),
            "airrt.herd_load" if !op.operands.is_empty() => self.load_herd(&op),
            "airrt.herd_load" | "airrt.segment_load" | "airrt.alloc" | "airrt.dealloc" => {}
            "func.return" if op.operands.is_empty() => {}
            "func.return" => {
                return Err(op.unsupported("a function that returns a value, as a sequence of instructions"));
            }
            name if op.walk().any(|it| it.name.starts_with("airrt.")) => {
                return Err(op.unsupported(format!("transfers under an `{name}` that depends on data or on arguments")));
            }
            _ => {
                // What the host does itself keeps its place among the transfers.
                (!op.is_pure()).then(|| self.issue()).transpose()?;
                self.ops.push(op);
            }
        }
        Ok(())
    }

    fn load_herd(&mut self, op: &Op) {
        let own = || self.device.body().iter().filter(|it| it.string(HERD_NAME) == op.string("name"));
        self.ops.extend(own().filter_map(|buffer| {
            let write = Op::new("aiex.npu.rtp_write", [op.operands.get(buffer.integer(ARGUMENT)? as usize)?.clone()]);
            Some(write.with_symbol("buffer", buffer.symbol()?).with_i32("index", 0))
        }));
        self.ops.extend(
            own()
                .filter(|it| it.is("aie.lock"))
                .map(|lock| Op::new("aiex.set_lock", lock.results.clone()).with_i32("value", 1)),
        );
    }

    fn add_task(&mut self, op: Op) -> Result<(), Error> {
        let HostCopy { place, access } = HostCopy::of(&op)?;
        let unknown = || {
            op.unsupported("a transfer whose offsets, sizes or strides are not constants once its loops are unrolled")
        };
        let place = place.iter().map(|it| self.facts.constant(it)).collect::<Option<Vec<_>>>().unwrap_or_default();
        let Some(symbol) = HostCopy::symbol(&op, &place)?.map(String::from) else { return Ok(()) };
        let as_it_is = || {
            let [offsets, sizes, strides] = access.lists.each_ref().map(|it| self.facts.numbers(it));
            Some((access.memref.clone(), Pattern::default().part(&offsets?, &sizes?, &strides?)))
        };
        let in_root = self.facts.root(&access.memref).cloned().zip(self.facts.pattern(&access));
        let (buffer, pattern) = in_root.or_else(as_it_is).ok_or_else(unknown)?;
        let target = self.device.body().iter().find(|it| it.symbol() == Some(&symbol));
        let target = target.ok_or_else(|| op.invalid(format!("the device has no `@{symbol}`")))?;
        let channel =
            target.string("direction").zip(target.integer("channel")).map(|(way, number)| format!("{way}{number}"));
        let line = (target.operands.first().cloned().filter(|_| channel.is_some()), channel.unwrap_or(symbol.clone()));
        let task = Task {
            symbol,
            line: line.clone(),
            receives: target.string("direction") == Some("S2MM"),
            buffer,
            pattern: HostCopy::walk(pattern).simplified(),
            events: op.results.clone(),
            origin: op,
        };
        self.batch.entry(line).or_default().push(task);
        Ok(())
    }

    /// The tasks of one channel, each of which one descriptor can say.
    fn fitted(&self, tasks: &[Task]) -> Result<Vec<Task>, Error> {
        let (addressing, mut fitted) = (self.provision.addressing, Vec::new());
        for run in tasks.chunk_by(|a, b| a.symbol == b.symbol && a.buffer == b.buffer) {
            let bytes = run[0].buffer.memref().and_then(|it| it.scalar()).map_or(4, |it| it.bytes());
            let folded = Pattern::folded(run.iter().map(|it| it.pattern.clone()).collect(), addressing, bytes);
            let pieces = folded
                .iter()
                .map(|it| it.descriptors(addressing, bytes).filter(|_| it.is_in_words(bytes)).and_then(anchored))
                .collect::<Option<Vec<_>>>();
            let pieces = pieces
                .ok_or_else(|| {
                    run[0]
                        .origin
                        .unsupported("a transfer that is not in whole words of 4 bytes, or needs too many descriptors")
                })?
                .concat();
            let events = Vec::from_iter(run.iter().flat_map(|it| it.events.clone()));
            let count = pieces.len();
            fitted.extend(pieces.into_iter().zip(1..).map(|(pattern, at)| Task {
                pattern,
                events: if at == count { events.clone() } else { Vec::new() },
                ..run[0].clone()
            }));
        }
        Ok(fitted)
    }

    fn issue(&mut self) -> Result<(), Error> {
        let mut turns = Vec::new();
        for tasks in std::mem::take(&mut self.batch).into_values() {
            let tasks = self.fitted(&tasks)?;
            // Each stream is taken to go at an even pace. A channel sends in order, and receives whatever comes.
            let (mut paces, mut start) = (FxHashMap::<String, (f64, f64)>::default(), 0.0_f64);
            tasks.iter().for_each(|task| paces.entry(task.symbol.clone()).or_default().1 += 1.0);
            for task in tasks {
                let (done, all) = paces.entry(task.symbol.clone()).or_default();
                start = if task.receives { *done / *all } else { start.max(*done / *all) };
                *done += 1.0;
                // What comes back ends a little after what it is made from.
                let end = (*done / *all).max(start) + if task.receives { LAG } else { 0.0 };
                turns.push((start, end, task));
            }
        }
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.batches += 1;
        for (_, end, task) in turns {
            let neighbours = |all: &VecDeque<(Task, u32, (usize, f64))>| {
                BTreeMap::from_iter(
                    all.iter().enumerate().filter(|it| it.1.0.line.0 == task.line.0).map(|(at, it)| (it.1, at)),
                )
            };
            if neighbours(&self.issued).len() == self.provision.descriptors as usize {
                let (_, soonest) = neighbours(&self.issued)
                    .into_values()
                    .map(|at| (self.issued[at].2, at))
                    .fold(((usize::MAX, 0.0), 0), |a, b| if b < a { b } else { a });
                self.await_task(soonest);
            }
            let id = (0..).find(|id| !neighbours(&self.issued).contains_key(id)).unwrap_or(0);
            self.ops.push(instruction(&task, id));
            self.issued.push_back((task, id, (self.batches, end)));
        }
        Ok(())
    }

    fn await_task(&mut self, position: usize) {
        let waits = self.issued.remove(position).map(|(task, ..)| {
            Op::new("aiex.npu.dma_wait", []).with_symbol("symbol", &task.symbol).placed_as(&task.origin)
        });
        self.ops.extend(waits);
    }

    /// For the tasks of these events and those before them on their symbols, or else for all.
    fn wait(&mut self, events: Option<Vec<Value>>) -> Result<(), Error> {
        let (mut meant, mut open) = (FxHashSet::default(), events.clone().unwrap_or_default());
        while let Some(event) = open.pop() {
            open.extend(self.joins.remove(&event).into_iter().flatten());
            meant.insert(event);
        }
        let is_meant = |task: &Task| events.is_none() || task.events.iter().any(|it| meant.contains(it));
        if self.batch.values().flatten().chain(self.issued.iter().map(|it| &it.0)).any(is_meant) {
            self.issue()?;
        }
        while let Some(symbol) = self.issued.iter().find(|it| is_meant(&it.0)).map(|it| it.0.symbol.clone()) {
            self.await_task(self.issued.iter().position(|it| it.0.symbol == symbol).unwrap_or(0));
        }
        Ok(())
    }
}

/// The dimension in whose strides an instruction counts its offset: the last that divides it, or else an idle one.
fn anchor(dimensions: &[(i64, i64)], offset: i64) -> Option<usize> {
    dimensions.iter().rposition(|it| it.1 != 0 && offset % it.1 == 0).or(dimensions.iter().position(|it| it.0 == 1))
}

/// The same walks, each with an [`anchor`]. One that has none gives up its first dimension, which is then idle.
fn anchored(patterns: Vec<Pattern>) -> Option<Vec<Pattern>> {
    let mut all = Vec::new();
    for pattern in patterns {
        let Pattern { offset, ref dimensions } = pattern;
        if dimensions.len() < RANK || offset == 0 || anchor(dimensions, offset).is_some() {
            all.push(pattern);
            continue;
        }
        let (size, stride) = dimensions[0];
        if dimensions.len() > RANK || size > MOST_SLICES {
            return None;
        }
        all.extend((0..size).map(|at| Pattern { offset: offset + at * stride, dimensions: dimensions[1..].into() }));
    }
    Some(all)
}

fn instruction(Task { origin, symbol, buffer, pattern, .. }: &Task, id: u32) -> Op {
    let mut dimensions = pattern.dimensions.clone();
    dimensions.splice(..0, vec![(1, 0); RANK.saturating_sub(dimensions.len())]);
    let mut offsets = vec![0; dimensions.len()];
    if let Some(at) = anchor(&dimensions, pattern.offset) {
        dimensions[at].1 = dimensions[at].1.max(1);
        offsets[at] = pattern.offset / dimensions[at].1;
    }
    let (sizes, strides) = dimensions.into_iter().unzip();
    let access = Access {
        memref: buffer.clone(),
        lists: [offsets, sizes, strides].map(|list: Vec<i64>| list.into_iter().map(Number::Fixed).collect()),
    };
    let op = Op::new("aiex.npu.dma_memcpy_nd", [])
        .with_access("", &access)
        .with("id", format_args!("{id} : i64"))
        .placed_as(origin);
    op.with_some(origin.get("packet").map(Attribute::text), |op, it| op.with("packet", it))
        .with_symbol("metadata", symbol)
        .with("issue_token", "true")
}
