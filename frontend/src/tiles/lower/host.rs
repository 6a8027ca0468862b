//! `air-to-std`: what is left of a function for the host, which is its own work and its ends of the transfers.
//!
//! The cores of a herd run side by side, so the host serves them in lockstep: each transfer for all the cores, and then the next.
//! It waits only where it has to: before it reads what a transfer may be writing, and before it touches a buffer itself.

use indexmap::IndexSet;
use loom_model::Error;
use loom_model::tiles::Direction;
use rustc_hash::FxHashSet;

use super::cores::{local_copy, prune};
use super::runtime::{DEVICE, HostCopy, METADATA, PARAMETERS, RANK, TABLE};
use crate::tiles::air::effects::touches;
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, Channel, HERD, Number, Transfer};
use crate::tiles::air::plain::{drop_tokens, make_sequential};
use crate::tiles::air::tokens::{EVENT, join, thread};
use crate::tiles::ir::{Builder, Op, Renaming, Value};
use crate::tiles::values::Pattern;

const HOST_COPY: &str = "airrt.dma_memcpy_nd";
/// Marks the transfers that write, until their waits are in.
const WRITES: &str = "loom.writes";

/// The module has no affine ops.
pub(crate) fn air_to_std(module: &mut Op) -> Result<(), Error> {
    let channels =
        Op::default().around(Vec::new(), module.body().iter().filter(|op| op.is("air.channel")).cloned().collect());
    for function in module.block_mut().ops.iter_mut().filter(|op| op.is("func.func") && op.walk().any(Op::takes_tokens))
    {
        drop_tokens(function, true);
        make_sequential(function);
        let mut head =
            Vec::from_iter(function.take(DEVICE).and_then(|it| Some(load("segment", it.string()?, Vec::new()))));
        let herds = function.walk().filter_map(|op| Some((op.symbol()?, op.integers(PARAMETERS)?)));
        for (name, parameters) in IndexSet::<_>::from_iter(herds) {
            head.push(load(
                "herd",
                name,
                parameters.iter().filter_map(|&at| function.arguments().get(at as usize).cloned()).collect(),
            ));
        }
        let lowering = Lowering { channels: &channels, facts: Facts::of(function) };
        lowering.lower(function, None)?;
        function.block_mut().ops.splice(..0, head);
        prune(function);
        if let Some(user) =
            function.captures().first().and_then(|stray| function.walk().find(|op| op.operands.contains(stray)))
        {
            return Err(user.unsupported("a transfer in L3 that depends on what a core has computed"));
        }
        add_waits(function);
    }
    Ok(())
}

fn load(noun: &str, name: &str, parameters: Vec<Value>) -> Op {
    Op::new(&format!("airrt.{noun}_load"), parameters).with_string("name", name).giving("i64")
}

struct Lowering<'a> {
    channels: &'a Op,
    facts: Facts,
}

impl Lowering<'_> {
    /// `core` has the indices of the herd that the ops are in.
    fn lower(&self, op: &mut Op, core: Option<&[Value]>) -> Result<(), Error> {
        for block in op.blocks_mut() {
            for mut op in std::mem::take(&mut block.ops) {
                let is_of_host = |op: &Op| {
                    op.operands.iter().chain(&op.results).all(|it| it.memref().is_none_or(|it| it.level == 3))
                };
                if let Some(transfer) = op.transfer() {
                    self.lower_transfer(&op, &transfer, core, &mut block.ops)?;
                } else if op.is(HERD) {
                    self.lower_herd(op, &mut block.ops)?;
                } else if op.name.starts_with("scf.") || op.is_pure() || core.is_none() && is_of_host(&op) {
                    self.lower(&mut op, core)?;
                    block.ops.push(op);
                }
            }
        }
        Ok(())
    }

    fn lower_herd(&self, mut op: Op, ops: &mut Vec<Op>) -> Result<(), Error> {
        let Some(space) = op.space() else { return Ok(()) };
        let (indices, renaming) = (space.indices.to_vec(), space.bindings().collect());
        let sizes = self.facts.herd_sizes(&op)?;
        ops.extend(
            op.get(PARAMETERS)
                .is_none()
                .then(|| load("herd", op.symbol().unwrap_or("herd"), Vec::new()).placed_as(&op)),
        );
        self.lower(&mut op, Some(&indices))?;
        op.rename(&renaming);
        prune(&mut op);
        let mut lockstep = Lockstep { varying: indices.iter().cloned().collect(), indices, sizes, prefix: Vec::new() };
        ops.extend(lockstep.sink(std::mem::take(&mut op.block_mut().ops)));
        Ok(())
    }

    fn lower_transfer(
        &self,
        op: &Op,
        transfer: &Transfer,
        core: Option<&[Value]>,
        ops: &mut Vec<Op>,
    ) -> Result<(), Error> {
        let (direction, access) = match Vec::from_iter(transfer.sides().filter(|it| it.1.level() == 3))[..] {
            [] => return Ok(()),
            [_] if op.get(TABLE).and_then(|it| it.items()).is_some_and(<[_]>::is_empty) => return Ok(()),
            [only] => only,
            _ => return local_copy(op, &self.facts).map(|copy| ops.extend(copy)),
        };
        let place = match &transfer.channel {
            Some((name, indices)) => {
                let weights = Channel::named(self.channels, name).weights(indices.len());
                let terms =
                    String::from_iter(weights.iter().enumerate().map(|(at, weight)| format!(" + d{at} * {weight}")));
                let indices = Vec::from_iter(indices.iter().map(|it| it.value(ops)));
                let rest = ops.affine(&format!("0{terms}"), indices.iter().skip(1).cloned().collect());
                vec![indices.first().cloned().unwrap_or_else(|| ops.index(0)), rest]
            }
            None => core.unwrap_or_default().into(),
        };
        let mut wide = |number: Number| match (self.facts.number(&number), number) {
            (None, Number::Given(value)) => Number::Given(ops.add(Op::new("arith.index_cast", [value]).giving("i64"))),
            (known, _) => Number::Fixed(known.unwrap_or(0)),
        };
        let place = [0, 1].map(|at| wide(place.get(at).cloned().map_or(Number::Fixed(0), Number::Given)));
        let lists = self.lists(access).ok_or_else(|| {
            op.unsupported(format!("a transfer in L3 of over {RANK} dimensions, or of a memref of unknown shape"))
        })?;
        let access = Access {
            memref: access.memref.clone(),
            lists: lists.map(|list| list.into_iter().map(&mut wide).collect()),
        };
        let id = ops.constant(op.integer("id").unwrap_or(0), "i32");
        let [x, y] = place.map(|it| if let Number::Fixed(it) = it { ops.constant(it, "i64") } else { it.value(ops) });
        let attributes = op.attributes.iter().filter(|it| it.0 == METADATA || it.0 == TABLE).cloned().collect();
        let copy = Op { attributes, ..Op::new(HOST_COPY, [id, x, y]) }.with_access("", &access).placed_as(op);
        ops.push(if direction == Direction::Receive { copy.with(WRITES, "unit") } else { copy });
        Ok(())
    }

    /// The offsets, sizes and strides, in full.
    fn lists(&self, access @ Access { memref, lists: [offsets, sizes, strides] }: &Access) -> Option<[Vec<Number>; 3]> {
        let fixed = |pattern: Pattern| {
            pattern.dimensions.into_iter().map(|it| (Number::Fixed(it.0), Number::Fixed(it.1))).unzip()
        };
        let part =
            || Some(Pattern::of_view(memref)?.part(&[], &self.facts.numbers(sizes)?, &self.facts.numbers(strides)?));
        let (mut sizes, mut strides): (Vec<_>, Vec<_>) = match (sizes.is_empty(), strides.is_empty()) {
            (false, false) => {
                (sizes.clone(), strides.iter().cloned().chain([Number::Fixed(1)]).take(sizes.len()).collect())
            }
            _ if offsets.is_empty() => fixed(part()?.simplified()),
            _ => fixed(part()?),
        };
        let mut offsets =
            [vec![Number::Fixed(0); sizes.len().checked_sub(access.lists[0].len())?], offsets.clone()].concat();
        while let Some(at) = (0..sizes.len()).find(|&at| {
            sizes.len() > RANK
                && [(&sizes, 1), (&offsets, 0)].iter().all(|it| self.facts.number(&it.0[at]) == Some(it.1))
        }) {
            [&mut offsets, &mut sizes, &mut strides].into_iter().for_each(|list| _ = list.remove(at));
        }
        // A last stride of 0 would be read as 1.
        if strides.last().is_some_and(|it| self.facts.number(it) == Some(0)) {
            [(&mut offsets, 0), (&mut sizes, 1), (&mut strides, 1)]
                .into_iter()
                .for_each(|(list, it)| list.push(Number::Fixed(it)));
        }
        let missing = RANK.checked_sub(sizes.len())?;
        Some(
            [(0, offsets), (1, sizes), (0, strides)]
                .map(|(filler, list)| [vec![Number::Fixed(filler); missing], list].concat()),
        )
    }
}

/// Moves the loops over a herd's cores inside all the control that is the same for each.
struct Lockstep {
    indices: Vec<Value>,
    sizes: Vec<i64>,
    /// The values that differ from core to core, and the ops so far that make them.
    varying: FxHashSet<Value>,
    prefix: Vec<Op>,
}

impl Lockstep {
    fn sink(&mut self, ops: Vec<Op>) -> Vec<Op> {
        let (outer, mut sunk) = (self.prefix.len(), Vec::new());
        for mut op in ops {
            let (varies, transfers) = (
                |op: &Op| op.operands.iter().any(|it| self.varying.contains(it)),
                op.walk().any(|it| it.is(HOST_COPY)),
            );
            if !transfers && op.walk().any(varies) {
                self.varying.extend(op.results.iter().cloned());
                self.prefix.push(op);
            } else if !transfers {
                sunk.push(op);
            } else if !op.is(HOST_COPY) && !varies(&op) && op.results.is_empty() {
                op.blocks_mut().for_each(|block| block.ops = self.sink(std::mem::take(&mut block.ops)));
                sunk.push(op);
            } else {
                let nest = |mut body: Vec<Op>, (index, size): (&Value, &i64)| {
                    body.push(Op::new("affine.yield", []));
                    let bounds = [("lowerBoundMap", 0), ("upperBoundMap", *size)].into_iter();
                    let op = bounds.fold(Op::new("affine.for", []), |op, (key, it)| {
                        op.with(key, format_args!("affine_map<() -> ({it})>"))
                    });
                    vec![
                        op.with("step", "1 : index")
                            .with_array("operandSegmentSizes", "i32", [0; 3])
                            .around(vec![index.clone()], body),
                    ]
                };
                let loops = self.indices.iter().zip(&self.sizes).rev().fold([&self.prefix[..], &[op]].concat(), nest);
                sunk.push(loops[0].copied(&mut Renaming::default()));
            }
        }
        self.prefix.truncate(outer);
        sunk
    }
}

/// One event for each buffer stands for all its transfers so far. A write waits only if it is known to overwrite another.
fn add_waits(function: &mut Op) {
    let facts = Facts::of(function);
    let root = |op: &Op| op.operands.get(3).filter(|_| op.is(HOST_COPY)).map(|it| facts.root(it).unwrap_or(it).clone());
    for buffer in IndexSet::<_>::from_iter(function.walk().filter_map(root)) {
        let is_own = |op: &Op| root(op).as_ref() == Some(&buffer);
        let is_written = function.walk().any(|op| is_own(op) && op.get(WRITES).is_some());
        let is_hosts = |op: &Op| {
            !op.name.starts_with("airrt.")
                && !op.can_carry()
                && !op.is("memref.alloc")
                && !op.is("func.func")
                && touches(op, &buffer, &facts)
        };
        let is_dense = |it: &Pattern| it.span().1 - it.span().0 < it.len();
        let is_member = |op: &Op| is_own(op) || is_hosts(op) || op.is("func.return");
        if !is_written && !function.walk().any(is_hosts) {
            continue;
        }
        let (ops, mut head, mut written) = (&mut function.block_mut().ops, Vec::new(), Vec::<(i64, i64)>::new());
        thread(ops, join([], EVENT, &mut head), &is_member, &mut |op, so_far, ops| {
            let target = (is_own(&op) && op.get(WRITES).is_some()).then(|| HostCopy::of(&op).ok()).flatten();
            let mut overwrites = false;
            if let Some(pattern) = target.and_then(|it| facts.pattern(&it.access)).map(HostCopy::walk).filter(is_dense)
            {
                let (low, high) = pattern.span();
                overwrites = written.iter().any(|it| it.0 <= high && low <= it.1);
                written.push((low, high));
            }
            if !is_own(&op) || overwrites || is_written && op.get(WRITES).is_none() {
                ops.push(Op::new("airrt.wait_all", [so_far.clone()]).placed_as(&op));
            }
            if is_own(&op) {
                return join([so_far, ops.add(op.giving(EVENT))], EVENT, ops);
            }
            ops.push(op);
            so_far
        });
        ops.splice(..0, head);
    }
    function.walk_mut(&mut |op| _ = op.take(WRITES));
}
