//! Every transfer of a function, in the order of its text, found by running its control and nothing else.
//!
//! The function is `plain`, and has no affine ops. The cores of a herd take turns, one transfer at a time.

use loom_model::Error;
use loom_model::tiles::Direction;
use rustc_hash::FxHashMap;

use super::ops::{Access, Channel, HERD, Number, Transfer};
use super::passes::broadcast;
use crate::tiles::ir::{Op, Value};
use crate::tiles::values::{Known, Pattern, evaluate};

const MOST_STEPS: usize = 20_000_000;
/// The attribute that numbers transfers, so that their copies can be told by it.
pub(crate) const NUMBER: &str = "loom.transfer";

/// A herd's name, and a place in it.
pub(crate) type Core<'f> = (&'f str, [i64; 2]);

/// What joins the ends of transfers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lane<'f> {
    Channel(&'f str, Vec<i64>),
    /// By its number, and by the first of the cores that it serves.
    Copy(i64, Option<Core<'f>>),
}

/// One side of one transfer.
#[derive(Clone, Debug)]
pub(crate) struct End<'f> {
    pub(crate) op: &'f Op,
    pub(crate) lane: Lane<'f>,
    pub(crate) direction: Direction,
    /// The one that runs the op.
    pub(crate) core: Option<Core<'f>>,
    pub(crate) level: u8,
    /// A channel's indices, or else the core's.
    pub(crate) indices: Vec<i64>,
    /// Its buffer's allocation or argument. In L3, the host may know these and the trace not.
    pub(crate) part: Option<(&'f Value, Pattern)>,
}

struct Tracer<'f, 'm> {
    module: &'m Op,
    values: FxHashMap<&'f Value, Known<&'f Value>>,
    /// The ops with transfers in them, and those in them.
    transfers: FxHashMap<*const Op, Option<Transfer>>,
    /// For each copy that is broadcast, the axes along which.
    broadcasts: FxHashMap<*const Op, [bool; 2]>,
    core: Option<Core<'f>>,
    steps: usize,
}

pub(crate) fn number_transfers(function: &mut Op) {
    let mut number = 0;
    function.walk_mut(&mut |op| {
        if op.is_transfer() {
            op.set(NUMBER, number);
            number += 1;
        }
    });
}

pub(crate) fn trace<'f>(module: &Op, function: &'f Op) -> Result<Vec<End<'f>>, Error> {
    let busy =
        function.walk().filter(|op| op.walk().any(Op::is_transfer)).map(|op| (std::ptr::from_ref(op), op.transfer()));
    let broadcasts = function.walk().filter(|op| op.is(HERD)).flat_map(broadcast::shared_axes);
    let broadcasts = broadcasts
        .filter(|(op, _)| op.get(broadcast::PATTERN).is_some())
        .map(|(op, axes)| (std::ptr::from_ref(op), axes));
    let values = FxHashMap::default();
    let mut tracer =
        Tracer { module, values, transfers: busy.collect(), broadcasts: broadcasts.collect(), core: None, steps: 0 };
    function.arguments().iter().for_each(|it| tracer.allocate(it));
    let mut turns = Vec::new();
    tracer.block(function.body(), &mut turns)?;
    Ok(turns.concat())
}

impl<'f> Tracer<'f, '_> {
    fn allocate(&mut self, memref: &'f Value) {
        self.values.extend(Pattern::of_buffer(memref).map(|view| (memref, Known::View(memref, view))));
    }

    fn bind(&mut self, names: &'f [Value], values: Vec<Option<Known<&'f Value>>>) {
        for (name, value) in names.iter().zip(values) {
            _ = match value {
                Some(value) => self.values.insert(name, value),
                None => self.values.remove(name),
            };
        }
    }

    fn lookup(&self, values: &[Value]) -> Vec<Option<Known<&'f Value>>> {
        values.iter().map(|it| self.values.get(it).cloned()).collect()
    }

    fn integers(&self, op: &Op, values: &[Value]) -> Result<Vec<i64>, Error> {
        let known = values.iter().map(|it| self.values.get(it)?.integer()).collect::<Option<_>>();
        known.ok_or_else(|| {
            op.unsupported(format!("transfers under an `{}` that depends on data or on arguments", op.name))
        })
    }

    /// Adds the ends of each transfer, and gives what the block yields.
    fn block(&mut self, ops: &'f [Op], turns: &mut Vec<Vec<End<'f>>>) -> Result<Vec<Option<Known<&'f Value>>>, Error> {
        for op in ops {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return Err(op.unsupported(format!("a program whose control takes over {MOST_STEPS} steps")));
            }
            let results = match (self.transfers.get(&std::ptr::from_ref(op)), op.name.as_str()) {
                (Some(Some(transfer)), _) => {
                    turns.push(self.ends(op, transfer)?);
                    continue;
                }
                (_, "memref.alloc") => {
                    self.allocate(&op.results[0]);
                    continue;
                }
                (Some(_), HERD) => self.herd(op, turns)?,
                (Some(_), "scf.for") => self.count(op, turns)?,
                (busy, "scf.if") if busy.is_some() || self.values.contains_key(&op.operands[0]) => {
                    let branch = op.regions[usize::from(self.integers(op, &op.operands)?[0] == 0)].first();
                    self.block(branch.map_or(&[], |block| &block.ops), turns)?
                }
                (Some(_), name) => return Err(op.unsupported(format!("transfers inside an `{name}`"))),
                (None, _) if op.is_terminator() => return Ok(self.lookup(&op.operands)),
                (None, _) => {
                    let operands =
                        self.lookup(&op.operands).into_iter().collect::<Option<Vec<_>>>().filter(|_| op.is_pure());
                    vec![operands.and_then(|it| evaluate(op, &it).ok()); op.results.len()]
                }
            };
            self.bind(&op.results, results);
        }
        Ok(Vec::new())
    }

    fn count(&mut self, op: &'f Op, turns: &mut Vec<Vec<End<'f>>>) -> Result<Vec<Option<Known<&'f Value>>>, Error> {
        let (bounds, mut carried) = (self.integers(op, &op.operands[..3])?, self.lookup(&op.operands[3..]));
        for index in (bounds[0]..bounds[1]).step_by(bounds[2].max(1) as usize) {
            self.bind(op.arguments(), [vec![Some(Known::Scalar(index as u64))], carried].concat());
            carried = self.block(op.body(), turns)?;
        }
        Ok(carried)
    }

    fn herd(&mut self, op: &'f Op, turns: &mut Vec<Vec<End<'f>>>) -> Result<Vec<Option<Known<&'f Value>>>, Error> {
        let Some(space) = op.space() else { return Ok(Vec::new()) };
        let (sizes, mut of_cores) = (self.integers(op, space.sizes())?, Vec::new());
        self.bind(space.inside, self.lookup(space.outside));
        for place in (0..sizes[0]).flat_map(|x| (0..sizes.get(1).copied().unwrap_or(1)).map(move |y| [x, y])) {
            self.core = Some((op.symbol().unwrap_or_default(), place));
            self.bind(space.indices, place.map(|it| Some(Known::Scalar(it as u64))).into());
            let mut own = Vec::new();
            self.block(op.body(), &mut own)?;
            of_cores.push(own.into_iter());
        }
        self.core = None;
        while of_cores.iter().any(|it| it.len() > 0) {
            turns.extend(of_cores.iter_mut().filter_map(Iterator::next));
        }
        Ok(Vec::new())
    }

    fn numbers(&self, numbers: &[Number]) -> Option<Vec<i64>> {
        let known = |it: &Number| match it {
            Number::Fixed(number) => Some(*number),
            Number::Given(value) => self.values.get(value)?.integer(),
        };
        numbers.iter().map(known).collect()
    }

    fn part(&self, Access { memref, lists }: &Access) -> Option<(&'f Value, Pattern)> {
        let (Known::View(buffer, view), [offsets, sizes, strides]) =
            (self.values.get(memref)?, lists.each_ref().map(|it| self.numbers(it)))
        else {
            return None;
        };
        Some((*buffer, view.part(&offsets?, &sizes?, &strides?)))
    }

    fn ends(&self, op: &'f Op, transfer: &Transfer) -> Result<Vec<End<'f>>, Error> {
        let axes = self.broadcasts.get(&std::ptr::from_ref(op)).copied().unwrap_or_default();
        let leader = self.core.map(|(herd, place)| (herd, [0, 1].map(|at| if axes[at] { 0 } else { place[at] })));
        let end = |(direction, access): (Direction, &Access)| {
            let (lane, indices) = match (&transfer.channel, op.string("chan_name")) {
                (Some((_, indices)), Some(name)) => {
                    let indices = self
                        .numbers(indices)
                        .ok_or_else(|| op.unsupported("a channel's index that depends on data or on arguments"))?;
                    let channel = Channel::named(self.module, name);
                    let lane = channel
                        .lane(&indices, direction)
                        .ok_or_else(|| op.invalid(format!("@{name} has no lane {indices:?}")))?;
                    (Lane::Channel(name, channel.origin(&lane)), indices)
                }
                _ => (
                    Lane::Copy(op.integer(NUMBER).unwrap_or(0), leader),
                    self.core.map_or(Vec::new(), |it| it.1.into()),
                ),
            };
            Ok(End { op, lane, direction, core: self.core, level: access.level(), indices, part: self.part(access) })
        };
        transfer.sides().filter(|it| it.0 == Direction::Receive || leader == self.core).map(end).collect()
    }
}
