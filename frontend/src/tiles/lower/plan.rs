//! What a function needs of a tile array, as a design, and all that its device is then written from.

use indexmap::IndexMap;
use loom_model::tiles::{ActorId, Addressing, Design, Direction, Needs, Role};
use loom_model::{Error, IdVec, free_name};
use rustc_hash::FxHashSet;

use super::chains::{Chain, Descriptor, in_phases};
use super::cores::{BUFFER, Program};
use crate::tiles::air::ops::HERD;
use crate::tiles::air::plain::{drop_tokens, make_sequential};
use crate::tiles::air::trace::number_transfers;
use crate::tiles::ir::{Op, Value};

/// The most descriptors that are counted for one stream.
const MOST_DESCRIPTORS: usize = 256;

pub(crate) struct Plan {
    pub(crate) design: Design,
    pub(super) units: IdVec<ActorId, Unit>,
    /// For each of the host's transfers, by its number: the stream for each core or lane.
    pub(super) tables: IndexMap<i64, IndexMap<Vec<i64>, usize>>,
    /// The function's.
    pub(super) arguments: Vec<Value>,
    pub(crate) remarks: Vec<Error>,
}

/// What goes with an actor.
#[derive(Default)]
pub(super) struct Unit {
    /// With its herd's name.
    pub(super) program: Option<(String, Program)>,
    /// A memory tile's allocations.
    pub(super) buffers: Vec<Op>,
    pub(super) initial_locks: Vec<i64>,
    /// In order. A core's have the number of a handshake for their locks, and the host's an argument for their buffer.
    pub(super) transfers: Vec<Descriptor>,
    /// The host has transfers besides, whose buffer or pattern only it knows.
    pub(super) is_partial: bool,
}

/// Gives each herd of a function a name, and each transfer and allocation a number.
pub(super) fn label(function: &mut Op) {
    let (mut names, mut buffers) =
        (FxHashSet::from_iter(function.walk().filter_map(Op::symbol).map(String::from)), 0..);
    number_transfers(function);
    function.walk_mut(&mut |op| {
        if op.is(HERD) && op.symbol().is_none() {
            *op = std::mem::take(op).with_string("sym_name", &free_name("herd", "_", |it| names.insert(it.clone())));
        } else if op.is("memref.alloc") {
            buffers.next().inspect(|number| op.set(BUFFER, number));
        }
    });
}

/// Labels the function, which has no affine ops, and gives it as a plain program.
pub(crate) fn prepared(function: &mut Op) -> Op {
    label(function);
    let mut plain = function.clone();
    drop_tokens(&mut plain, true);
    make_sequential(&mut plain);
    plain
}

impl Unit {
    /// Those of a core, or of a memory tile. The host has none.
    pub(super) fn allocations(&self) -> &[Op] {
        self.program.as_ref().map_or(&self.buffers, |it| &it.1.buffers)
    }

    /// Descriptors are counted with the streams.
    fn needs(&self) -> Needs {
        let (handshakes, parameters) =
            self.program.as_ref().map_or((0, 0), |(_, it)| (it.handshakes.len() as u32, it.parameters.len() as u32));
        let sizes = self.allocations().iter().filter_map(|it| it.results[0].memref()?.bytes());
        let bytes =
            sizes.map(|it| it.unsigned_abs().next_multiple_of(4)).fold(8 * u64::from(parameters), u64::saturating_add);
        let others = self.initial_locks.len() as u32 + parameters.min(1);
        Needs { bytes, binary_locks: handshakes + others, counting_locks: 2 * handshakes + others, descriptors: 0 }
    }
}

impl Plan {
    /// Gives the memory tiles their locks, and says in the design what each actor and each end of a stream needs.
    pub(super) fn count_needs(&mut self, addressing: &dyn Fn(Role) -> Option<Addressing>) {
        let Self { design, units, .. } = self;
        for (actor, unit) in design.actors.iter_mut().zip(units.iter_mut()) {
            if actor.role == Role::Buffers {
                (unit.transfers, unit.initial_locks) = in_phases(std::mem::take(&mut unit.transfers));
            }
            actor.needs = unit.needs();
        }
        for (number, stream) in design.streams.iter_mut().enumerate() {
            let ends = [(&mut stream.source, Direction::Send)]
                .into_iter()
                .chain(stream.sinks.iter_mut().map(|it| (it, Direction::Receive)));
            for (terminal, direction) in ends {
                let (role, transfers) = (design.actors[terminal.actor].role, units[terminal.actor].transfers.iter());
                let own = transfers.filter(|it| (it.stream, it.direction) == (number, direction));
                let chain = || {
                    Chain::new(own, addressing(role), MOST_DESCRIPTORS, true)
                        .map_or(MOST_DESCRIPTORS, |it| it.descriptors.len())
                };
                // The host uses a shim's descriptors again and again.
                terminal.needs.descriptors = if role == Role::Host { 1 } else { chain() as u32 };
            }
        }
    }
}
