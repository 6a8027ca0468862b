//! Why a network has stopped: who waits for whom.

use std::collections::HashSet;

use loom_model::Id;
use loom_model::dataflow::{NodeId, Op, Port};

use crate::arbitration::Arbitration;
use crate::firing::{Needs, fire};
use crate::network::{ActorId, BufferId, Network};
use crate::{Fault, Need, Wait};

const IN_THE_END: u64 = u64::MAX - 1;

/// What holds an actor up.
#[derive(Clone, Copy)]
enum Obstacle {
    /// This other actor has to move first, because of what the buffer holds or lacks.
    Actor(ActorId, Need, BufferId),
    Undriven(usize),
    Unread,
}

/// An actor, and what holds it up.
type Step = (ActorId, Obstacle);

struct Stopped<'a> {
    network: &'a Network,
    arbitration: &'a Arbitration,
}

/// The fault of a network that has stopped short of `finish`.
pub(crate) fn explain(network: &Network, arbitration: &Arbitration, cycle: u64) -> Fault {
    let stopped = Stopped { network, arbitration };
    let (steps, is_cycle) = stopped.follow();
    let wait_cycle = is_cycle.then(|| steps.iter().map(|&step| stopped.wait(step)).collect()).flatten();
    let waits = steps.iter().map(|&step| stopped.describe(step)).collect();
    Fault::Deadlock { cycle, waits, wait_cycle: wait_cycle.unwrap_or_default() }
}

impl Stopped<'_> {
    /// Follows the waits from `finish`, to an operand that nothing drives if there is one, and else to a cycle. Also says
    /// whether the steps are a cycle.
    fn follow(&self) -> (Vec<Step>, bool) {
        let actors = &self.network.actors;
        let finish = actors.ids().find(|&actor| matches!(actors[actor].op, Some(Op::Finish(_))));
        let (mut path, mut seen) = (Vec::<(ActorId, Vec<Obstacle>)>::new(), HashSet::new());
        path.extend(finish.map(|finish| (finish, self.obstacles(finish))));
        let (mut cycle, mut starved) = (None, None);
        let steps = |path: &[(ActorId, Vec<Obstacle>)]| {
            Vec::from_iter(path.iter().filter_map(|(actor, obstacles)| Some((*actor, *obstacles.last()?))))
        };
        while let Some((_, remaining)) = path.last() {
            match remaining.last() {
                Some(Obstacle::Undriven(_) | Obstacle::Unread) => return (steps(&path), false),
                Some(&Obstacle::Actor(next, ..)) => {
                    if let Some(start) = path.iter().position(|&(actor, _)| actor == next) {
                        cycle.get_or_insert_with(|| steps(&path[start..]));
                    } else if seen.insert(next) {
                        path.push((next, self.obstacles(next)));
                        continue;
                    }
                }
                None => {
                    starved.get_or_insert_with(|| steps(&path));
                    path.pop();
                }
            }
            path.last_mut().and_then(|(_, remaining)| remaining.pop());
        }
        cycle.map_or((starved.unwrap_or_default(), false), |cycle| (cycle, true))
    }

    fn obstacles(&self, id: ActorId) -> Vec<Obstacle> {
        let (actor, buffers) = (&self.network.actors[id], &self.network.buffers);
        match fire(actor.op, actor.state, |operand| actor.inputs[operand].token(IN_THE_END)) {
            _ if actor.op == Some(Op::Start) => Vec::new(),
            Err(Needs(operand)) => match actor.inputs[operand].buffer {
                Some(it) if buffers[it].held == 0 => vec![Obstacle::Actor(buffers[it].writer.0, Need::Token, it)],
                Some(it) => self.laggards([it], Need::OtherReader),
                None => vec![Obstacle::Undriven(operand)],
            },
            Ok(firing) => {
                let written = actor.outputs.iter().zip(firing.emits).filter(|(_, value)| value.is_some());
                let written = Vec::from_iter(written.flat_map(|(output, _)| output.buffers.iter().copied()));
                let full = written.iter().copied().filter(|&it| buffers[it].held == buffers[it].slots);
                // Other nets are blamed only where the actor's own buffers have room.
                let causes = [
                    self.laggards(full, Need::Room),
                    self.laggards(self.ahead_of(id), Need::Turn),
                    self.laggards(self.crowding(&written), Need::Slot),
                ];
                causes.into_iter().find(|obstacles| !obstacles.is_empty()).unwrap_or_default()
            }
        }
    }

    /// The buffer with the oldest token of the strict FIFO that a relay reads, unless that is the relay's own.
    fn ahead_of(&self, relay: ActorId) -> Option<BufferId> {
        let actors = &self.network.actors;
        let offer = Some(&self.arbitration.offers[actors[relay].offer?]).filter(|offer| offer.is_ordered)?;
        let (oldest, _) = offer.clone().choose(self.network, IN_THE_END)?;
        let readers = Some(&offer.channels[oldest]).filter(|readers| !readers.contains(&relay))?;
        actors[readers[0]].inputs[0].buffer
    }

    /// The buffers that hold the slots of a store which has too few left for these.
    fn crowding(&self, written: &[BufferId]) -> Vec<BufferId> {
        let Network { buffers, pools, .. } = self.network;
        let pool = written.iter().find_map(|&buffer| buffers[buffer].pool);
        let short = pool.filter(|_| !self.network.pools_have_room(written, IN_THE_END));
        short.iter().flat_map(|&pool| &pools[pool].buffers).copied().filter(|&it| buffers[it].held > 0).collect()
    }

    /// The readers that have yet to take each buffer's oldest token.
    fn laggards(&self, buffers: impl IntoIterator<Item = BufferId>, need: Need) -> Vec<Obstacle> {
        let mut obstacles = Vec::new();
        for buffer in buffers {
            let readers = &self.network.buffers[buffer].readers;
            let lags =
                |&&(reader, at): &&(ActorId, u8)| self.network.actors[reader].inputs[usize::from(at)].has_token();
            obstacles.extend(readers.is_empty().then_some(Obstacle::Unread));
            obstacles.extend(readers.iter().filter(lags).map(|&(reader, _)| Obstacle::Actor(reader, need, buffer)));
        }
        obstacles
    }

    fn describe(&self, (actor, obstacle): Step) -> String {
        let (names, name) = (&self.network.names, &self.network.names[actor]);
        match obstacle {
            Obstacle::Actor(other, Need::Token, _) => format!("{name} waits for a token from {}", names[other]),
            Obstacle::Actor(other, Need::Room, _) => format!("{name} waits for room from {}", names[other]),
            Obstacle::Actor(other, Need::OtherReader, _) => format!("{name} waits behind {}", names[other]),
            Obstacle::Actor(other, Need::Turn, _) => format!("{name} is queued behind {}", names[other]),
            Obstacle::Actor(other, Need::Slot, _) => format!("{name} competes for slots with {}", names[other]),
            Obstacle::Undriven(operand) => format!("{name} waits on operand {operand}, which nothing drives"),
            Obstacle::Unread => format!("{name} is full, and nothing reads it"),
        }
    }

    /// A step in terms of the circuit, if the network was built from one.
    fn wait(&self, (id, obstacle): Step) -> Option<Wait> {
        let Obstacle::Actor(_, need, buffer) = obstacle else { return None };
        let (queue, actor) = (*self.network.queues.get(buffer)?, &self.network.actors[id]);
        let op = actor.op.map(|_| NodeId::new(id.index()));
        let carried = if op.is_some() { buffer } else { actor.inputs[0].buffer? };
        Some(Wait { op, net: self.source(carried)?, need, queue })
    }

    /// The result whose tokens reach a buffer.
    fn source(&self, mut buffer: BufferId) -> Option<Port> {
        loop {
            let (writer, result) = self.network.buffers[buffer].writer;
            match &self.network.actors[writer] {
                relay if relay.op.is_none() => buffer = relay.inputs[0].buffer?,
                _ => return Some(Port(NodeId::new(writer.index()), result)),
            }
        }
    }
}
