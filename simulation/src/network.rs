//! Actors joined by buffers: what both engines are built from.
//!
//! A buffer has one writer and any number of readers. All of them see its oldest token, which leaves once each has
//! taken it. Valid and ready are both registered: a token shows `latency` cycles after it is written, and its slot is
//! free a cycle after it leaves. So nothing that happens in a cycle can be seen in that cycle.
//!
//! Each actor keeps a copy of the token that each operand sees, and of whether each result has room, so that finding out
//! whether it can fire touches no buffer.

use std::collections::VecDeque;

use loom_model::IdVec;
use loom_model::circuit::{PoolId, QueueId};
use loom_model::dataflow::{Immediate, Node, Op, Operand};

use crate::agenda::Agenda;
use crate::firing::State;
use crate::pace::Pace;

const NEVER: u64 = u64::MAX;

loom_model::ids! {
    pub(crate) ActorId;
    pub(crate) BufferId;
    pub(crate) OfferId;
}

#[derive(Clone, Default)]
pub(crate) struct Network {
    pub(crate) actors: IdVec<ActorId, Actor>,
    pub(crate) buffers: IdVec<BufferId, Buffer>,
    pub(crate) pools: IdVec<PoolId, Pool>,
    pub(crate) names: IdVec<ActorId, String>,
    /// What each buffer stands for, in a network that is built from a circuit.
    pub(crate) queues: IdVec<BufferId, QueueId>,
}

#[derive(Clone)]
pub(crate) struct Actor {
    /// None for a relay, which passes tokens on unchanged, a cycle later.
    pub(crate) op: Option<Op>,
    pub(crate) state: State,
    pub(crate) inputs: [Input; 3],
    pub(crate) outputs: [Output; 3],
    pub(crate) latency: u32,
    /// The first cycle in which it may act again.
    pub(crate) free_at: u64,
    /// How often it has acted, over all launches.
    pub(crate) acts: u64,
    pub(crate) pace: Pace,
    /// Whether it has to win an arbiter, a bank or a shared slot before it acts.
    pub(crate) contends: bool,
    /// The port that has to show it its token.
    pub(crate) offer: Option<OfferId>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Input {
    /// The cycle from which it sees a token.
    pub(crate) shows_at: u64,
    value: u64,
    /// With neither this nor an immediate, nothing drives it.
    pub(crate) buffer: Option<BufferId>,
    /// Its value replaces that of each token.
    immediate: Option<Immediate>,
    is_always_there: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Output {
    /// A result with none is dropped.
    pub(crate) buffers: Vec<BufferId>,
    /// How many of them are full.
    full: u32,
    /// The cycle after one last stopped being so.
    room_at: u64,
}

#[derive(Clone)]
pub(crate) struct Buffer {
    pub(crate) writer: (ActorId, u8),
    /// Each an actor and its operand.
    pub(crate) readers: Vec<(ActorId, u8)>,
    pub(crate) slots: usize,
    pub(crate) pool: Option<PoolId>,
    /// How many tokens it holds.
    pub(crate) held: usize,
    /// When the oldest arrived. Its value is with the readers.
    pub(crate) arrival: u64,
    /// The others, each with the cycle from which it can show.
    behind: VecDeque<(u64, u64)>,
    /// The cycle after a token last left.
    freed_at: u64,
    /// How many readers have taken the oldest token.
    takers: usize,
}

/// Slots that several buffers draw on.
#[derive(Clone)]
pub(crate) struct Pool {
    pub(crate) slots: usize,
    pub(crate) buffers: Vec<BufferId>,
}

impl Input {
    #[inline(always)]
    pub(crate) fn token(&self, cycle: u64) -> Option<u64> {
        (self.shows_at <= cycle).then_some(self.value)
    }

    /// Whether it has a token, or will once that shows.
    pub(crate) fn has_token(&self) -> bool {
        self.shows_at != NEVER
    }
}

impl Output {
    #[inline(always)]
    pub(crate) fn has_room(&self, cycle: u64) -> bool {
        self.full == 0 && self.room_at <= cycle
    }
}

impl Buffer {
    /// Lets every reader see a token.
    #[inline(always)]
    fn show(&self, actors: &mut IdVec<ActorId, Actor>, (shows_at, value): (u64, u64), agenda: &mut Agenda) {
        for &(reader, operand) in &self.readers {
            let input = &mut actors[reader].inputs[usize::from(operand)];
            (input.shows_at, input.value) = (shows_at, if input.immediate.is_some() { input.value } else { value });
            agenda.wake(reader, shows_at);
        }
    }
}

impl Network {
    /// Adds an actor for a node, with its immediates set and its other operands open.
    pub(crate) fn add_node(&mut self, node: &Node, name: String, latency: u32) -> ActorId {
        let actor = self.add(Some(node.op), name, latency);
        for (input, &operand) in self.actors[actor].inputs.iter_mut().zip(&node.operands) {
            match operand {
                Operand::Immediate(value) => (input.is_always_there, input.immediate) = (true, Some(value)),
                Operand::Triggered(_, value) => input.immediate = Some(value),
                Operand::Wire(_) | Operand::Edge { .. } => {}
            }
        }
        actor
    }

    pub(crate) fn add_relay(&mut self, name: String) -> ActorId {
        self.add(None, name, 1)
    }

    fn add(&mut self, op: Option<Op>, name: String, latency: u32) -> ActorId {
        self.names.push(name);
        let (inputs, outputs) = Default::default();
        self.actors.push(Actor {
            op,
            state: State::Idle,
            inputs,
            outputs,
            latency,
            free_at: 0,
            acts: 0,
            pace: Pace::default(),
            contends: false,
            offer: None,
        })
    }

    pub(crate) fn add_buffer(&mut self, actor: ActorId, result: u8, slots: u32) -> BufferId {
        let (writer, slots, (readers, behind)) = ((actor, result), slots as usize, Default::default());
        let id = self.buffers.push(Buffer {
            writer,
            readers,
            slots,
            pool: None,
            held: 0,
            arrival: 0,
            behind,
            freed_at: 0,
            takers: 0,
        });
        self.actors[actor].outputs[usize::from(result)].buffers.push(id);
        id
    }

    pub(crate) fn connect(&mut self, buffer: BufferId, reader: ActorId, operand: usize) {
        self.buffers[buffer].readers.push((reader, operand as u8));
        self.actors[reader].inputs[operand].buffer = Some(buffer);
    }

    /// Empties it, and writes the arguments of a launch into its immediates.
    pub(crate) fn reset(&mut self, arguments: &[u64]) {
        for actor in self.actors.iter_mut() {
            (actor.state, actor.free_at) = (if actor.op == Some(Op::Start) { State::Armed } else { State::Idle }, 0);
            actor.outputs.iter_mut().for_each(|output| (output.full, output.room_at) = (0, 0));
            for input in &mut actor.inputs {
                input.shows_at = if input.is_always_there { 0 } else { NEVER };
                input.value = match input.immediate {
                    Some(Immediate::Argument(index)) => arguments[index as usize],
                    Some(Immediate::Literal(bits)) => bits,
                    None => 0,
                };
            }
        }
        for buffer in self.buffers.iter_mut() {
            buffer.behind.clear();
            (buffer.held, buffer.freed_at, buffer.takers) = (0, 0, 0);
        }
    }

    /// Writes a token into each buffer of a result.
    #[inline(always)]
    pub(crate) fn emit(&mut self, actor: ActorId, result: usize, token: (u64, u64), agenda: &mut Agenda) {
        for position in 0..self.actors[actor].outputs[result].buffers.len() {
            let output = &mut self.actors[actor].outputs[result];
            let buffer = &mut self.buffers[output.buffers[position]];
            buffer.held += 1;
            output.full += u32::from(buffer.held == buffer.slots);
            if buffer.held == 1 {
                buffer.arrival = token.0;
                buffer.show(&mut self.actors, token, agenda);
            } else {
                buffer.behind.push_back(token);
            }
        }
    }

    /// Takes the token that an operand sees. It leaves its buffer if this was the last reader.
    #[inline(always)]
    pub(crate) fn take(&mut self, actor: ActorId, operand: usize, cycle: u64, agenda: &mut Agenda) {
        let input = &mut self.actors[actor].inputs[operand];
        let Some(buffer) = input.buffer.map(|id| &mut self.buffers[id]) else { return };
        (input.shows_at, buffer.takers) = (NEVER, buffer.takers + 1);
        if buffer.takers < buffer.readers.len() {
            return;
        }
        let next = cycle + 1;
        if buffer.held == buffer.slots {
            let output = &mut self.actors[buffer.writer.0].outputs[usize::from(buffer.writer.1)];
            (output.full, output.room_at) = (output.full - 1, next);
            agenda.wake(buffer.writer.0, next);
        }
        (buffer.held, buffer.takers, buffer.freed_at) = (buffer.held - 1, 0, next);
        if let Some((shows_at, value)) = buffer.behind.pop_front() {
            buffer.arrival = shows_at;
            buffer.show(&mut self.actors, (shows_at.max(next), value), agenda);
        }
        if let Some(pool) = buffer.pool {
            self.pools[pool].buffers.iter().for_each(|&it| agenda.wake(self.buffers[it].writer.0, next));
        }
    }

    /// Whether each pool has a slot for each of its buffers among these.
    pub(crate) fn pools_have_room(&self, written: &[BufferId], cycle: u64) -> bool {
        written.iter().filter_map(|&buffer| self.buffers[buffer].pool).all(|id| {
            let wanted = written.iter().filter(|&&buffer| self.buffers[buffer].pool == Some(id)).count();
            let taken = |buffer: &Buffer| buffer.held + usize::from(buffer.freed_at > cycle);
            let taken: usize = self.pools[id].buffers.iter().map(|&buffer| taken(&self.buffers[buffer])).sum();
            taken + wanted <= self.pools[id].slots
        })
    }
}
