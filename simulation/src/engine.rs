//! Stepping a network. An actor is looked at only in cycles in which something has changed for it.

use loom_model::Dataflow;
use loom_model::dataflow::{LoopId, Op, Type};

use crate::agenda::{Agenda, WHEEL};
use crate::arbitration::{Arbitration, Contender};
use crate::firing::{Action, Firing, State, fire};
use crate::leeway::Leeway;
use crate::network::{ActorId, Network, OfferId};
use crate::rtl::Twin;
use crate::waveform::Probe;
use crate::{Fault, deadlock};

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
    /// Of the graph's ops. A token that crosses a link is not one.
    pub firings: u64,
}

/// A kernel, ready to be launched any number of times.
pub struct Engine {
    pub(crate) name: String,
    pub(crate) network: Network,
    arbitration: Arbitration,
    pub(crate) parameters: usize,
    pub(crate) result: Type,
    pub(crate) leeway: Leeway,
    pub(crate) twin: Option<Twin>,
    agenda: Agenda,
    /// Cycles in which nothing moves, after which nothing ever will: every token has shown, and been offered.
    patience: u64,
}

struct Run<'a, 'p, M> {
    network: &'a mut Network,
    arbitration: &'a mut Arbitration,
    agenda: &'a mut Agenda,
    arguments: &'a [u64],
    memory: &'a mut M,
    probe: Option<Probe<'p>>,
    contenders: Vec<Contender>,
    cycle: u64,
    last_busy: u64,
    /// The last cycle in which any actor is to be looked at.
    horizon: u64,
    firings: u64,
    result: Option<u64>,
}

impl Engine {
    pub(crate) fn new(graph: &Dataflow, network: Network, arbitration: Arbitration) -> Self {
        let result = graph.nodes.iter().find_map(|node| if let Op::Finish(ty) = node.op { Some(ty) } else { None });
        let (name, parameters, result) = (graph.name.clone(), graph.parameters.len(), result.unwrap_or(Type::None));
        let patience = WHEEL + arbitration.offers.iter().map(|offer| offer.channels.len()).max().unwrap_or(0);
        let agenda = Agenda::new(network.actors.len());
        Self {
            name,
            network,
            arbitration,
            parameters,
            result,
            leeway: Leeway::of(graph),
            twin: None,
            agenda,
            patience: patience as u64,
        }
    }

    /// Runs one launch, with an argument for each of the graph's parameters. `should_stop` is asked now and then.
    pub fn launch(
        &mut self,
        arguments: &[u64],
        memory: &mut impl Memory,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Launch, Fault> {
        self.launch_probed(arguments, memory, should_stop, None)
    }

    /// Lets results differ as under `LOOM_REDUCE` if the graph calls the C library, whose last digits are another machine's.
    pub fn allow_for_another_library(&mut self, graph: &Dataflow) {
        self.leeway = Leeway::of_another_library(graph);
    }

    /// How often each node has fired in all launches so far; and then, on a fabric, how often each transfer has moved.
    pub fn activity(&self) -> Vec<u64> {
        self.network.actors.iter().map(|actor| actor.acts).collect()
    }

    /// The mean cycles between iterations of a loop in all launches so far, at the op that saw them furthest apart.
    /// None if it never ran for four iterations on end.
    pub fn interval(&self, graph: &Dataflow, of: LoopId) -> Option<f64> {
        let nodes = graph.nodes.iter().zip(self.network.actors.iter());
        // A drain may fire twice in an iteration.
        let own = nodes.filter(|(node, _)| node.in_loop == Some(of) && node.op != Op::Drain);
        own.filter_map(|(_, actor)| actor.pace.mean()).reduce(f64::max)
    }

    pub(crate) fn launch_probed(
        &mut self,
        arguments: &[u64],
        memory: &mut impl Memory,
        should_stop: &dyn Fn() -> bool,
        mut probe: Option<Probe>,
    ) -> Result<Launch, Fault> {
        assert_eq!(arguments.len(), self.parameters, "there is one argument for each parameter");
        let Self { network, arbitration, agenda, leeway, .. } = self;
        leeway.reset();
        let is_probed = probe.is_some() || !leeway.is_exact();
        let mut watch = |actor, cycle, value| {
            leeway.watch(actor, value);
            probe.iter_mut().for_each(|probe| probe(actor, cycle, value));
        };
        let probe = is_probed.then_some(&mut watch as Probe);
        network.reset(arguments);
        arbitration.reset();
        let (contenders, cycle, last_busy, horizon, firings, result) = Default::default();
        let run = Run {
            network,
            arbitration,
            agenda,
            arguments,
            memory,
            probe,
            contenders,
            cycle,
            last_busy,
            horizon,
            firings,
            result,
        };
        let outcome = run.until_quiet(self.patience, should_stop);
        if outcome.is_err() {
            self.agenda.clear();
        }
        outcome
    }

    pub(crate) fn check_result(&self, simulated: u64, native: u64) -> Result<(), Fault> {
        self.leeway.check_result(self.result, simulated, native)
    }
}

impl<M: Memory> Run<'_, '_, M> {
    fn until_quiet(mut self, patience: u64, should_stop: &dyn Fn() -> bool) -> Result<Launch, Fault> {
        self.network.actors.ids().for_each(|actor| self.agenda.wake(actor, 0));
        while self.cycle <= self.horizon && self.cycle <= self.last_busy + patience {
            for word in (0..self.agenda.words).rev() {
                for actor in self.agenda.take(self.cycle, word) {
                    self.look_at(actor)?;
                }
            }
            if !self.contenders.is_empty() {
                self.settle_contention()?;
            }
            self.cycle += 1;
            if self.cycle.is_multiple_of(CYCLES_BETWEEN_POLLS) && should_stop() {
                return Err(Fault::Stopped);
            }
        }
        let cycles = self.last_busy + 1;
        let Some(result) = self.result else {
            return Err(deadlock::explain(self.network, self.arbitration, cycles));
        };
        let holding = self.network.actors.ids().filter(|&actor| self.network.actors[actor].state != State::Idle);
        let unread = self.network.buffers.iter().filter(|buffer| buffer.held > 0).map(|buffer| buffer.writer.0);
        match unread.chain(holding).next() {
            Some(actor) => Err(Fault::Leftover(self.network.names[actor].clone())),
            None => Ok(Launch { result, cycles, firings: self.firings }),
        }
    }

    /// Nothing can change for an actor within a cycle, so one look is enough.
    #[inline(always)]
    fn look_at(&mut self, id: ActorId) -> Result<(), Fault> {
        let actor = &self.network.actors[id];
        match (actor.offer, actor.contends) {
            _ if actor.free_at > self.cycle => {}
            (Some(offer), _) => self.show_a_channel(offer, id),
            (None, true) => self.contend(id),
            (None, false) => return self.plan(id).map_or(Ok(()), |firing| self.carry_out(id, firing)),
        }
        Ok(())
    }

    /// What the actor would do now, if it has its tokens and room for what it emits.
    #[inline(always)]
    fn plan(&self, id: ActorId) -> Option<Firing> {
        let actor = &self.network.actors[id];
        let firing = fire(actor.op, actor.state, |operand| actor.inputs[operand].token(self.cycle)).ok()?;
        let has_room = |result: usize| firing.emits[result].is_none() || actor.outputs[result].has_room(self.cycle);
        (has_room(0) && has_room(1) && has_room(2)).then_some(firing)
    }

    fn look_again(&mut self, actor: ActorId) {
        self.agenda.wake(actor, self.cycle + 1);
        self.horizon = self.horizon.max(self.cycle + 1);
    }

    fn show_a_channel(&mut self, id: OfferId, relay: ActorId) {
        let offer = &mut self.arbitration.offers[id];
        if std::mem::replace(&mut offer.free_at, self.cycle + 1) > self.cycle {
            return;
        }
        let Some((channel, is_shared)) = offer.choose(self.network, self.cycle) else { return };
        for position in 0..offer.channels[channel].len() {
            self.contend(self.arbitration.offers[id].channels[channel][position]);
        }
        if is_shared {
            self.look_again(relay);
        }
    }

    fn contend(&mut self, actor: ActorId) {
        let has_slots = |_: &Firing| self.network.pools.is_empty() || self.has_pooled_slots(actor);
        let Some(firing) = self.plan(actor).filter(has_slots) else { return };
        self.contenders.push(Contender { actor, firing, has_lost: false });
    }

    fn has_pooled_slots(&self, actor: ActorId) -> bool {
        self.network.pools_have_room(&self.network.actors[actor].outputs[0].buffers, self.cycle)
    }

    fn settle_contention(&mut self) -> Result<(), Fault> {
        self.arbitration.decide(&mut self.contenders, self.arguments);
        if !self.network.pools.is_empty() {
            self.contenders.sort_by_key(|it| std::cmp::Reverse(self.arbitration.inputs[it.actor]));
        }
        while let Some(Contender { actor, firing, has_lost }) = self.contenders.pop() {
            if has_lost || !self.network.pools.is_empty() && !self.has_pooled_slots(actor) {
                self.look_again(actor);
            } else {
                self.carry_out(actor, firing)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn carry_out(&mut self, id: ActorId, mut firing: Firing) -> Result<(), Fault> {
        if !matches!(firing.action, Action::None) {
            firing.emits[0] = self.act(id, firing.action)?.or(firing.emits[0]);
        }
        if let Some(probe) = &mut self.probe {
            probe(id, self.cycle, firing.emits[0].or(firing.emits[1]));
        }
        for operand in 0..3 {
            if firing.consumes >> operand & 1 != 0 {
                self.network.take(id, operand, self.cycle, self.agenda);
            }
        }
        let shows_at = self.cycle + u64::from(self.network.actors[id].latency);
        self.horizon = self.horizon.max(shows_at);
        for result in 0..3 {
            if let Some(value) = firing.emits[result] {
                self.network.emit(id, result, (shows_at, value), self.agenda);
            }
        }
        let actor = &mut self.network.actors[id];
        // An accumulator needs its last sum before it can add to it.
        let is_accumulator = matches!(actor.op, Some(Op::Accumulate(..)));
        actor.free_at = if is_accumulator { shows_at } else { self.cycle + 1 };
        actor.acts += 1;
        let was_holding = std::mem::replace(&mut actor.state, firing.state) != State::Idle;
        // An op without state has just consumed a token that it needs, and is woken when the next one shows.
        if was_holding || actor.state != State::Idle || is_accumulator {
            self.agenda.wake(id, actor.free_at);
            actor.pace.note_firing(self.cycle, was_holding && actor.state != State::Idle);
        }
        (self.last_busy, self.firings) = (self.cycle, self.firings + u64::from(actor.op.is_some()));
        Ok(())
    }

    /// Gives the value of a load.
    fn act(&mut self, id: ActorId, action: Action) -> Result<Option<u64>, Fault> {
        let name = || self.network.names[id].clone();
        let unmapped = |address| Fault::BadAddress { actor: name(), address };
        match action {
            Action::None => {}
            Action::Load(ty, address) => {
                return self.memory.load(address, ty).map(Some).ok_or_else(|| unmapped(address));
            }
            Action::Store(ty, address, value) => {
                self.memory.store(address, ty, value).ok_or_else(|| unmapped(address))?
            }
            Action::Finish(_) if self.result.is_some() => return Err(Fault::Leftover(name())),
            Action::Finish(result) => self.result = Some(result),
            Action::DivideByZero => return Err(Fault::DivisionByZero(name())),
        }
        Ok(None)
    }
}
