//! The program of one core: all that its herds do there, inside the loops that they are in, with locks in the place of transfers.
//!
//! The core and its DMA meet over a *handshake* for each buffer and stream. The core says *go*, and the DMA says *done*. Where a
//! buffer has one transfer, the DMA may have it whenever the core does not, which is what lets two buffers overlap.

use loom_model::Error;
use loom_model::tiles::{Direction, Generation};

use crate::tiles::air::effects::touches;
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, COPY, HERD};
use crate::tiles::air::plain::Specialiser;
use crate::tiles::air::trace::NUMBER;
use crate::tiles::ir::{Op, Renaming, Value, remove_unused};

/// The attribute that numbers allocations, so that their copies can be told by it.
pub(super) const BUFFER: &str = "loom.buffer";
/// What stands for a use of a handshake until the device is known.
const SIGNAL: &str = "loom.signal";

pub(super) struct Program {
    /// An `aie.core`, as yet of no tile.
    pub(super) core: Op,
    /// The allocations that it had.
    pub(super) buffers: Vec<Op>,
    /// The function's arguments that it uses.
    pub(super) parameters: Vec<Value>,
    pub(super) handshakes: Vec<Handshake>,
}

pub(super) struct Handshake {
    pub(super) stream: usize,
    pub(super) direction: Direction,
    /// Among the program's.
    pub(super) buffer: usize,
    pub(super) is_eager: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
pub(super) enum Signal {
    Go,
    /// The same, where the core has not waited for *done* since it last had the buffer.
    Begin,
    AwaitDone,
    /// The same, where the next thing is not *go*.
    Finish,
}

impl Handshake {
    /// Whether the DMA has the buffer at first.
    pub(super) fn begins_with_go(&self) -> bool {
        self.is_eager && self.direction == Direction::Receive
    }

    /// For *go* and for *done*: which of its locks, and the value to release and acquire.
    pub(super) fn states(&self, generation: Generation) -> [(usize, i64); 2] {
        let full = i64::from(self.direction == Direction::Send);
        if generation == Generation::Aie1 { [(0, full), (0, 1 - full)] } else { [(0, 1), (1, 1)] }
    }

    pub(super) fn initial_values(&self, generation: Generation) -> Vec<i64> {
        match generation {
            Generation::Aie1 => vec![self.states(generation)[usize::from(!self.begins_with_go())].1],
            Generation::Aie2 => vec![self.begins_with_go().into(), (self.is_eager && !self.begins_with_go()).into()],
        }
    }
}

/// Which of its program's handshakes an op uses, if it is a signal.
pub(super) fn handshake_of(op: &Op) -> Option<usize> {
    op.integer("handshake").filter(|_| op.is(SIGNAL)).map(|at| at as usize)
}

/// Removes the loops and branches that do nothing, and the numbers that nothing needs.
pub(super) fn prune(root: &mut Op) {
    let is_empty = |op: &Op| {
        op.name.starts_with("scf.")
            && !op.is_terminator()
            && op.walk().skip(1).all(|it| it.is_pure() || it.name.starts_with("scf."))
    };
    remove_unused(root, &|op| op.is_pure() || is_empty(op));
}

/// A copy within one level of memory, which needs no DMA.
pub(super) fn local_copy(op: &Op, facts: &Facts) -> Result<Vec<Op>, Error> {
    let mut ops = Vec::new();
    let mut view = |access: &Access| {
        let (pattern, root) = facts.pattern(access).zip(facts.root(&access.memref))?;
        let (sizes, strides): (Vec<_>, Vec<_>) = pattern.simplified().dimensions.into_iter().unzip();
        let (memref, list) = (root.memref()?, |numbers: &[i64], separator| {
            Vec::from_iter(numbers.iter().map(i64::to_string)).join(separator)
        });
        let space = if memref.level == 3 {
            ""
        } else {
            root.ty().text.rsplit_once(',').map_or("", |it| it.1.trim_end_matches('>'))
        };
        let layout = format!(
            "strided<[{}], offset: {}>{}{space}",
            list(&strides, ", "),
            pattern.offset,
            if space.is_empty() { "" } else { "," }
        );
        let cast =
            Op::new("memref.reinterpret_cast", [root.clone()]).with_array("operandSegmentSizes", "i32", [1, 0, 0, 0]);
        let cast =
            cast.with_array("static_offsets", "i64", [pattern.offset]).with_array("static_strides", "i64", strides);
        ops.push(cast.with_array("static_sizes", "i64", &sizes).giving(&format!(
            "memref<{}x{}, {layout}>",
            list(&sizes, "x"),
            memref.element
        )));
        Some((ops.last()?.results[0].clone(), sizes))
    };
    let sides =
        op.transfer().and_then(|it| view(&it.source?).zip(view(&it.target?))).filter(|(from, to)| from.1 == to.1);
    let (from, to) = sides.ok_or_else(|| {
        op.unsupported("a copy within one level of memory, unless both sides have one constant shape")
    })?;
    ops.push(Op::new("memref.copy", [from.0, to.0]).placed_as(op));
    Ok(ops)
}

impl Program {
    /// `stream_of` gives the stream of a transfer on this core, by its number; or none if it never runs.
    pub(super) fn new(
        function: &Op,
        herd: &str,
        place: [i64; 2],
        stream_of: &dyn Fn(i64) -> Option<usize>,
    ) -> Result<Self, Error> {
        let mut projected = function.clone();
        project(&mut projected, herd, place);
        let (mut core, mut specialiser) = (Op::new("aie.core", []), Specialiser::new(Facts::default(), &|_| false));
        specialiser.copy(projected.body(), &mut core.block_mut().ops)?;
        prune(&mut core);
        let buffers = take_buffers(&mut core)?;

        let mut facts = Facts::of(function);
        buffers.iter().chain([&core]).for_each(|op| facts.learn(op));
        let mut weaver = Weaver { whole: &core.clone(), facts, buffers: &buffers, stream_of, handshakes: Vec::new() };
        weaver.weave(&mut core)?;
        prune(&mut core);
        let outside = core.captures().into_iter().filter(|it| buffers.iter().all(|buffer| buffer.results[0] != *it));
        let parameters = Vec::from_iter(outside);
        if let Some(stray) = parameters.iter().find(|it| !function.arguments().contains(it) || it.ty().scalar.is_none())
        {
            let user = core.walk().find(|op| op.operands.contains(stray)).unwrap_or(function);
            return Err(user.unsupported(format!(
                "a core that computes with {}, which only the host or a memory tile has",
                stray.described()
            )));
        }
        Ok(Self { handshakes: weaver.handshakes, core, buffers, parameters })
    }
}

/// Takes the allocations out of a core, each once however often it was copied, and makes its copies within L1 plain ones.
fn take_buffers(core: &mut Op) -> Result<Vec<Op>, Error> {
    let mut buffers = Vec::<Op>::new();
    let (facts, mut renaming) = (Facts::of(core), Renaming::default());
    core.try_rewrite(&mut |op, ops| {
        match op.name.as_str() {
            "memref.alloc" if op.results[0].memref().is_some_and(|it| it.bytes().is_some() && !it.has_layout) => {
                match buffers.iter().find(|it| it.integer(BUFFER) == op.integer(BUFFER)) {
                    Some(known) => _ = renaming.insert(op.results[0].clone(), known.results[0].clone()),
                    None => buffers.push(op),
                }
            }
            "memref.alloc" => return Err(op.unsupported("a buffer in L1 whose size is not a constant")),
            COPY if op.transfer().is_some_and(|it| it.sides().all(|side| side.1.level() == 1)) => {
                ops.extend(local_copy(&op, &facts)?)
            }
            "memref.dealloc" => {}
            _ => ops.push(op),
        }
        Ok(())
    })?;
    core.rename(&renaming);
    buffers.retain(|it| core.uses(&it.results[0]));
    Ok(buffers)
}

/// Outside its herds, a core keeps only control, numbers and the allocations in L1.
fn project(op: &mut Op, herd: &str, place: [i64; 2]) {
    for block in op.blocks_mut() {
        for mut op in std::mem::take(&mut block.ops) {
            if let Some(space) = op.space().filter(|_| op.is(HERD) && op.symbol() == Some(herd)) {
                let indices = space.indices.iter().zip(place).map(|(index, at)| Op {
                    results: vec![index.clone()],
                    ..Op::new("arith.constant", []).with("value", format_args!("{at} : index"))
                });
                block.ops.extend(indices);
                op.rename(&space.bindings().collect());
                block.ops.append(&mut op.block_mut().ops);
            } else if op.name.starts_with("scf.")
                || op.is_pure()
                || op.is("memref.alloc") && op.results[0].memref().is_some_and(|it| it.level == 1)
            {
                project(&mut op, herd, place);
                block.ops.push(op);
            }
        }
    }
}

struct Weaver<'a> {
    whole: &'a Op,
    facts: Facts,
    buffers: &'a [Op],
    stream_of: &'a dyn Fn(i64) -> Option<usize>,
    handshakes: Vec<Handshake>,
}

impl Weaver<'_> {
    fn weave(&mut self, op: &mut Op) -> Result<(), Error> {
        for block in op.blocks_mut() {
            // What to put before each op, and at the end.
            let mut signals = vec![Vec::new(); block.ops.len() + 1];
            for position in (0..block.ops.len()).filter(|&at| block.ops[at].is_transfer()) {
                for (at, signal, handshake) in self.signals(&block.ops, position)? {
                    let op =
                        Op::new(SIGNAL, []).with_string("signal", &signal.to_string()).with("handshake", handshake);
                    signals[at].push(op.placed_as(&block.ops[position]));
                }
            }
            let ops = std::mem::take(&mut block.ops).into_iter().map(Some).chain([None]);
            for (op, signals) in ops.zip(signals) {
                block.ops.extend(signals);
                if let Some(mut op) = op.filter(|it| !it.is_transfer()) {
                    self.weave(&mut op)?;
                    block.ops.push(op);
                }
            }
        }
        Ok(())
    }

    /// Those for one transfer, each with the op that it comes before.
    fn signals(&mut self, ops: &[Op], position: usize) -> Result<Vec<(usize, Signal, usize)>, Error> {
        let op = &ops[position];
        let Some((stream, transfer)) = op.integer(NUMBER).and_then(self.stream_of).zip(op.transfer()) else {
            return Ok(Vec::new());
        };
        let side = transfer.sides().find(|it| it.1.level() == 1);
        let found = side.and_then(|(way, it)| {
            Some((way, self.buffers.iter().position(|buffer| buffer.results.first() == self.facts.root(&it.memref))?))
        });
        let (direction, buffer) =
            found.ok_or_else(|| op.unsupported("a transfer in a herd that is not of one buffer in L1"))?;
        let is_user = |op: &Op| touches(op, &self.buffers[buffer].results[0], &self.facts);
        let users = Vec::from_iter((0..ops.len()).filter(|&at| is_user(&ops[at])));
        let leaves = |op: &Op| {
            op.walk()
                .filter(|it| {
                    (it.regions.is_empty() || !it.name.starts_with("scf.")) && !it.is("aie.core") && is_user(it)
                })
                .count()
        };
        let is_only = self.whole.walk().filter(|it| it.is_transfer() && is_user(it)).count() == 1;
        let (first, last) = (users[0], users[users.len() - 1]);
        let is_at_edge = position == if direction == Direction::Receive { first } else { last };
        let is_eager = is_only && is_at_edge && ops.iter().map(leaves).sum::<usize>() == leaves(self.whole);

        let known =
            self.handshakes.iter().position(|it| (it.stream, it.direction, it.buffer) == (stream, direction, buffer));
        let handshake = known.unwrap_or(self.handshakes.len());
        self.handshakes.extend(known.is_none().then_some(Handshake { stream, direction, buffer, is_eager }));
        let end = ops.len() - usize::from(ops.last().is_some_and(Op::is_terminator));
        let next = users.iter().copied().find(|&at| at > position).unwrap_or(end);
        let signals = match is_eager {
            true => [(first, Signal::AwaitDone), (last + 1, Signal::Go)],
            false => [(position, Signal::Begin), (next, Signal::Finish)],
        };
        Ok(signals.map(|(at, signal)| (at, signal, handshake)).into())
    }
}
