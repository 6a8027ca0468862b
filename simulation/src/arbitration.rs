//! Who acts when several want one port, one PE or one bank in the same cycle.

use loom_model::circuit::{ArbiterId, Claim};
use loom_model::dataflow::NodeId;
use loom_model::{Id, IdVec};

use crate::banks::Banks;
use crate::firing::{Action, Firing};
use crate::network::{ActorId, Network, OfferId};

#[derive(Clone, Default)]
pub(crate) struct Arbitration {
    pub(crate) arbiters: IdVec<ArbiterId, Arbiter>,
    pub(crate) offers: IdVec<OfferId, Offer>,
    /// For each actor, in the order in which its token meets them.
    pub(crate) claims: IdVec<ActorId, Vec<Claim>>,
    pub(crate) banks: Banks,
    /// For each actor, the input by which it writes a store that queues share.
    pub(crate) inputs: IdVec<ActorId, u32>,
    bids: Vec<Bid>,
    /// The rank and the place among the contenders of each access that asks for a bank.
    accesses: Vec<(u32, usize)>,
    round: u64,
}

#[derive(Clone)]
pub(crate) struct Arbiter {
    pub(crate) is_round_robin: bool,
    /// It decides after every arbiter that a token meets before it.
    pub(crate) level: u32,
    /// The rank that is served first.
    pub(crate) next: u32,
    /// The last round in which it was asked.
    pub(crate) asked_in: u64,
}

#[derive(Clone)]
pub(crate) struct Offer {
    /// The relays that read each buffer through the port.
    pub(crate) channels: Vec<Vec<ActorId>>,
    pub(crate) is_ordered: bool,
    pub(crate) next: usize,
    /// The cycle after that in which it last chose.
    pub(crate) free_at: u64,
}

/// An actor that is ready, and has yet to win.
pub(crate) struct Contender {
    pub(crate) actor: ActorId,
    pub(crate) firing: Firing,
    pub(crate) has_lost: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bid {
    level: u32,
    arbiter: ArbiterId,
    /// Its place in the arbiter's order of this cycle.
    turn: u32,
    contender: usize,
}

impl Arbitration {
    pub(crate) fn reset(&mut self) {
        self.arbiters.iter_mut().for_each(|arbiter| arbiter.next = 0);
        self.offers.iter_mut().for_each(|offer| (offer.next, offer.free_at) = (0, 0));
        self.banks.reset();
    }

    /// Marks the losers: of the arbiters, and then of the banks.
    pub(crate) fn decide(&mut self, contenders: &mut [Contender], arguments: &[u64]) {
        self.arbitrate(contenders);
        let node = |it: &Contender| NodeId::new(it.actor.index());
        let asking = contenders.iter().enumerate().filter(|(_, it)| !it.has_lost);
        self.accesses.clear();
        self.accesses.extend(asking.filter_map(|(place, it)| Some((self.banks.rank(node(it))?, place))));
        self.accesses.sort_unstable();
        self.banks.begin_cycle();
        for &(_, place) in &self.accesses {
            let it = &mut contenders[place];
            if let Action::Load(_, address) | Action::Store(_, address, _) = it.firing.action {
                it.has_lost = !self.banks.serves(node(it), address, arguments);
            }
        }
    }

    /// Each arbiter grants one rank, and in round robin moves on past it. Equal ranks are branches of one token.
    fn arbitrate(&mut self, contenders: &mut [Contender]) {
        self.round += 1;
        let Self { arbiters, claims, bids, round, .. } = self;
        let asked = || contenders.iter().flat_map(|it| &claims[it.actor]);
        let is_asked_again = |claim: &Claim| std::mem::replace(&mut arbiters[claim.arbiter].asked_in, *round) == *round;
        if contenders.len() == 1 || !asked().any(is_asked_again) {
            return asked().for_each(|claim| arbiters[claim.arbiter].pass(claim.rank));
        }
        bids.clear();
        for (contender, it) in contenders.iter().enumerate() {
            bids.extend(claims[it.actor].iter().map(|&Claim { arbiter, rank }| {
                let Arbiter { level, next, .. } = arbiters[arbiter];
                Bid { level, arbiter, turn: rank.wrapping_sub(next), contender }
            }));
        }
        bids.sort_unstable();
        for rivals in bids.chunk_by(|a, b| a.arbiter == b.arbiter) {
            let Some(granted) = rivals.iter().find(|bid| !contenders[bid.contender].has_lost) else { continue };
            rivals.iter().for_each(|bid| contenders[bid.contender].has_lost |= bid.turn != granted.turn);
            let arbiter = &mut arbiters[granted.arbiter];
            arbiter.pass(granted.turn.wrapping_add(arbiter.next));
        }
    }
}

impl Arbiter {
    fn pass(&mut self, rank: u32) {
        if self.is_round_robin {
            self.next = rank + 1;
        }
    }
}

impl Offer {
    /// The channel that it shows in this cycle, and whether another has a token too.
    pub(crate) fn choose(&mut self, network: &Network, cycle: u64) -> Option<(usize, bool)> {
        let arrival = |&relay: &ActorId| {
            let input = &network.actors[relay].inputs[0];
            input.token(cycle).and(Some(network.buffers[input.buffer?].arrival))
        };
        let in_turn = (self.next..self.channels.len()).chain(0..self.next);
        let mut waiting =
            in_turn.filter_map(|channel| Some((self.channels[channel].iter().find_map(arrival)?, channel)));
        let (first, second) = (waiting.next()?, waiting.next());
        let (_, chosen) = if self.is_ordered { waiting.chain(second).fold(first, Ord::min) } else { first };
        self.next = chosen + 1;
        Some((chosen, second.is_some()))
    }
}
