//! Stepping a network. An actor is looked at only in cycles in which something has changed for it.

use loom_model::Dataflow;
use loom_model::dataflow::{Op, Type};
use loom_model::fabric::MAX_DEPTH;

use crate::firing::{Action, State, fire};
use crate::network::{ActorId, BufferId, Network, Source};
use crate::{Fault, deadlock};

/// Longer than any latency.
const WHEEL: usize = 2 * MAX_DEPTH as usize;
const CYCLES_BETWEEN_POLLS: u64 = 4096;

/// The memory that a launch works on. An access gives `None` if the address is not mapped.
pub trait Memory {
    fn load(&mut self, address: u64, ty: Type) -> Option<u64>;
    fn store(&mut self, address: u64, ty: Type, value: u64) -> Option<()>;
}

/// A launch that finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub result: u64,
    /// From the start token until the last token is gone.
    pub cycles: u64,
}

/// A kernel, ready to be launched any number of times.
pub struct Engine {
    /// As it is before a launch.
    network: Network,
    pub(crate) parameters: usize,
    pub(crate) result: Type,
    agenda: Agenda,
}

/// The actors to look at in each of the coming cycles.
struct Agenda {
    wheel: Vec<Vec<ActorId>>,
    /// The last cycle that has any.
    horizon: u64,
}

impl Agenda {
    #[inline]
    fn wake(&mut self, actor: ActorId, cycle: u64) {
        self.wheel[cycle as usize % WHEEL].push(actor);
        self.horizon = self.horizon.max(cycle);
    }
}

struct Run<'a, M> {
    network: Network,
    agenda: &'a mut Agenda,
    arguments: &'a [u64],
    memory: &'a mut M,
    cycle: u64,
    last_busy: u64,
    result: Option<u64>,
}

impl Engine {
    pub(crate) fn new(graph: &Dataflow, network: Network) -> Self {
        let result = graph.nodes.iter().find_map(|node| if let Op::Finish(ty) = node.op { Some(ty) } else { None });
        let agenda = Agenda { wheel: vec![Vec::new(); WHEEL], horizon: 0 };
        Self { network, parameters: graph.parameters.len(), result: result.unwrap_or(Type::None), agenda }
    }

    /// Runs one launch, with an argument for each of the graph's parameters. `should_stop` is asked now and then.
    pub fn launch(
        &mut self,
        arguments: &[u64],
        memory: &mut impl Memory,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Launch, Fault> {
        assert_eq!(arguments.len(), self.parameters, "there is one argument for each parameter");
        let (network, agenda) = (self.network.clone(), &mut self.agenda);
        let outcome =
            Run { network, agenda, arguments, memory, cycle: 0, last_busy: 0, result: None }.until_quiet(should_stop);
        if outcome.is_err() {
            self.agenda.wheel.iter_mut().for_each(Vec::clear);
        }
        outcome
    }
}

impl<M: Memory> Run<'_, M> {
    fn until_quiet(mut self, should_stop: &dyn Fn() -> bool) -> Result<Launch, Fault> {
        self.agenda.horizon = 0;
        self.network.actors.ids().for_each(|actor| self.agenda.wake(actor, 0));
        let mut due = Vec::new();
        while self.cycle <= self.agenda.horizon {
            std::mem::swap(&mut due, &mut self.agenda.wheel[self.cycle as usize % WHEEL]);
            due.drain(..).try_for_each(|actor| self.try_to_fire(actor))?;
            self.cycle += 1;
            if self.cycle.is_multiple_of(CYCLES_BETWEEN_POLLS) && should_stop() {
                return Err(Fault::Stopped);
            }
        }
        let cycles = self.last_busy + 1;
        let Some(result) = self.result else {
            return Err(Fault::Deadlock { cycle: cycles, waits: deadlock::explain(&self.network, self.arguments) });
        };
        let holding = self.network.actors.ids().filter(|&actor| self.network.actors[actor].state != State::Idle);
        let unread = self.network.buffers.iter().filter(|buffer| !buffer.tokens.is_empty()).map(|buffer| buffer.writer);
        match unread.chain(holding).next() {
            Some(actor) => Err(Fault::Leftover(self.network.names[actor].clone())),
            None => Ok(Launch { result, cycles }),
        }
    }

    #[inline]
    fn try_to_fire(&mut self, id: ActorId) -> Result<(), Fault> {
        let cycle = self.cycle;
        if self.network.actors[id].free_at > cycle {
            return Ok(());
        }
        // Nothing can change for it within this cycle, so one look is enough.
        self.network.actors[id].free_at = cycle + 1;
        let actor = &self.network.actors[id];
        let Ok(mut firing) = fire(actor.op, actor.state, self.network.tokens_at(id, cycle, self.arguments)) else {
            return Ok(());
        };
        let is_blocked = |result: usize| {
            firing.emits[result].is_some()
                && actor.outputs[result].iter().any(|&it| !self.network.buffers[it].has_room(cycle))
        };
        if (0..3).any(is_blocked) {
            return Ok(());
        }

        let name = || self.network.names[id].clone();
        let unmapped = |address| Fault::BadAddress { actor: name(), address };
        match firing.action {
            Action::None => {}
            Action::Load(ty, address) => {
                firing.emits[0] = Some(self.memory.load(address, ty).ok_or_else(|| unmapped(address))?)
            }
            Action::Store(ty, address, value) => {
                self.memory.store(address, ty, value).ok_or_else(|| unmapped(address))?
            }
            Action::Finish(_) if self.result.is_some() => return Err(Fault::Leftover(name())),
            Action::Finish(result) => self.result = Some(result),
            Action::DivideByZero => return Err(Fault::DivisionByZero(name())),
        }
        (0..3).filter(|operand| firing.consumes >> operand & 1 != 0).for_each(|operand| self.take(id, operand));

        let Network { actors, buffers, .. } = &mut self.network;
        let actor = &mut actors[id];
        let shows_at = cycle + u64::from(actor.latency);
        for (outputs, value) in actor.outputs.iter().zip(firing.emits) {
            let Some(value) = value else { continue };
            for &buffer in outputs {
                buffers[buffer].tokens.push_back((shows_at, value));
                if buffers[buffer].tokens.len() == 1 {
                    buffers[buffer].readers.iter().for_each(|&reader| self.agenda.wake(reader, shows_at));
                }
            }
        }
        // An accumulator needs its last sum before it can add to it.
        if matches!(actor.op, Op::Accumulate(..)) {
            actor.free_at = shows_at;
        }
        let was_holding = std::mem::replace(&mut actor.state, firing.state) != State::Idle;
        // An op without state has just consumed a token that it needs, and is woken when the next one shows.
        if was_holding || actor.state != State::Idle || matches!(actor.op, Op::Accumulate(..)) {
            self.agenda.wake(id, actor.free_at);
        }
        self.last_busy = cycle;
        Ok(())
    }

    #[inline]
    fn take(&mut self, actor: ActorId, operand: usize) {
        let input = &mut self.network.actors[actor].inputs[operand];
        let Source::Buffer(id) = input.source else { return };
        input.taken += 1;
        self.network.buffers[id].takers += 1;
        if self.network.buffers[id].takers == self.network.buffers[id].readers.len() {
            self.pop(id);
        }
    }

    #[inline]
    fn pop(&mut self, id: BufferId) {
        let (buffer, next) = (&mut self.network.buffers[id], self.cycle + 1);
        if buffer.tokens.len() == buffer.slots {
            self.agenda.wake(buffer.writer, next);
        }
        buffer.tokens.pop_front();
        (buffer.takers, buffer.left, buffer.freed_at) = (0, buffer.left + 1, next);
        if let Some((shows_at, _)) = buffer.tokens.front_mut() {
            *shows_at = next.max(*shows_at);
            buffer.readers.iter().for_each(|&reader| self.agenda.wake(reader, *shows_at));
        }
    }
}
