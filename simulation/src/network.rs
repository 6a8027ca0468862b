//! Actors joined by buffers: what both engines are built from.
//!
//! A buffer has one writer and any number of readers. All of them see its oldest token, which leaves once each has
//! taken it. Valid and ready are both registered: a token shows `latency` cycles after it is written, and its slot is
//! free a cycle after it leaves. So nothing that happens in a cycle can be seen in that cycle.

use std::collections::VecDeque;
use std::sync::Arc;

use loom_model::IdVec;
use loom_model::dataflow::{Cast, Immediate, Node, Op, Operand, Type};

use crate::firing::State;

loom_model::ids! {
    pub(crate) ActorId;
    pub(crate) BufferId;
}

#[derive(Clone, Default)]
pub(crate) struct Network {
    pub(crate) actors: IdVec<ActorId, Actor>,
    pub(crate) buffers: IdVec<BufferId, Buffer>,
    /// Shared, since each launch works on a copy of the network.
    pub(crate) names: Arc<IdVec<ActorId, String>>,
}

#[derive(Clone)]
pub(crate) struct Actor {
    pub(crate) op: Op,
    pub(crate) state: State,
    pub(crate) inputs: [Input; 3],
    /// A result with no buffer is dropped.
    pub(crate) outputs: [Vec<BufferId>; 3],
    pub(crate) latency: u32,
    /// The first cycle in which it may act again.
    pub(crate) free_at: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Input {
    pub(crate) source: Source,
    /// Replaces the value of each token.
    pub(crate) immediate: Option<Immediate>,
    /// How many tokens it has taken from its buffer.
    pub(crate) taken: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Source {
    /// Nothing drives it, so no token ever comes.
    #[default]
    Open,
    /// An immediate that needs no trigger.
    Always,
    Buffer(BufferId),
}

#[derive(Clone)]
pub(crate) struct Buffer {
    pub(crate) writer: ActorId,
    pub(crate) readers: Vec<ActorId>,
    pub(crate) slots: usize,
    /// Each with the cycle from which it shows.
    pub(crate) tokens: VecDeque<(u64, u64)>,
    /// How many tokens have left, and the cycle after the last one did.
    pub(crate) left: u64,
    pub(crate) freed_at: u64,
    /// How many readers have taken the oldest token.
    pub(crate) takers: usize,
}

impl Buffer {
    #[inline]
    pub(crate) fn has_room(&self, cycle: u64) -> bool {
        self.tokens.len() + usize::from(self.freed_at > cycle) < self.slots
    }

    /// The oldest token, for a reader that has taken `taken` so far.
    #[inline]
    pub(crate) fn peek(&self, taken: u64, cycle: u64) -> Option<u64> {
        let &(shows_at, value) = self.tokens.front()?;
        (taken == self.left && shows_at <= cycle).then_some(value)
    }
}

impl Network {
    /// Adds an actor for a node, with its immediates set and its other operands open.
    pub(crate) fn add_node(&mut self, node: &Node, name: String, latency: u32) -> ActorId {
        let actor = self.add(node.op, name, latency);
        for (input, &operand) in self.actors[actor].inputs.iter_mut().zip(&node.operands) {
            match operand {
                Operand::Immediate(value) => (input.source, input.immediate) = (Source::Always, Some(value)),
                Operand::Triggered(_, value) => input.immediate = Some(value),
                Operand::Wire(_) | Operand::Edge { .. } => {}
            }
        }
        actor
    }

    /// Adds an actor that passes tokens on unchanged, a cycle later.
    pub(crate) fn add_relay(&mut self, name: String) -> ActorId {
        self.add(Op::Cast(Cast::Bits, Type::I64, Type::I64), name, 1)
    }

    fn add(&mut self, op: Op, name: String, latency: u32) -> ActorId {
        Arc::make_mut(&mut self.names).push(name);
        let state = if op == Op::Start { State::Armed } else { State::Idle };
        self.actors.push(Actor {
            op,
            state,
            inputs: Default::default(),
            outputs: Default::default(),
            latency,
            free_at: 0,
        })
    }

    pub(crate) fn add_buffer(&mut self, writer: ActorId, result: u8, slots: u32) -> BufferId {
        let slots = slots as usize;
        let buffer =
            Buffer { writer, readers: Vec::new(), slots, tokens: VecDeque::new(), left: 0, freed_at: 0, takers: 0 };
        let id = self.buffers.push(buffer);
        self.actors[writer].outputs[usize::from(result)].push(id);
        id
    }

    pub(crate) fn connect(&mut self, buffer: BufferId, reader: ActorId, operand: usize) {
        self.buffers[buffer].readers.push(reader);
        self.actors[reader].inputs[operand].source = Source::Buffer(buffer);
    }

    /// The tokens that the actor sees.
    #[inline]
    pub(crate) fn tokens_at(&self, actor: ActorId, cycle: u64, arguments: &[u64]) -> [Option<u64>; 3] {
        let token = |input: &Input| {
            let carried = match input.source {
                Source::Open => return None,
                Source::Always => 0,
                Source::Buffer(buffer) => self.buffers[buffer].peek(input.taken, cycle)?,
            };
            Some(match input.immediate {
                None => carried,
                Some(Immediate::Literal(bits)) => bits,
                Some(Immediate::Argument(index)) => arguments[index as usize],
            })
        };
        let [first, second, third] = &self.actors[actor].inputs;
        [token(first), token(second), token(third)]
    }
}
