//! Who acts when several want one port, one PE or one bank in the same cycle.

use std::collections::HashMap;

use loom_model::circuit::{ArbiterId, Claim};
use loom_model::dataflow::Banking;
use loom_model::{Id, IdVec};

use crate::network::{ActorId, Network, OfferId};

#[derive(Clone, Default)]
pub(crate) struct Arbitration {
    pub(crate) arbiters: IdVec<ArbiterId, Arbiter>,
    pub(crate) offers: IdVec<OfferId, Offer>,
    /// For each actor, in the order in which its token meets them.
    pub(crate) claims: IdVec<ActorId, Vec<Claim>>,
    pub(crate) banks: IdVec<ActorId, Option<Banks>>,
    /// Addresses of no known array, numbered as they are first touched.
    words: HashMap<u64, u64>,
    bids: Vec<Bid>,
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

/// The banks that an access is spread over. Where the operating system put the data has no bearing on them.
#[derive(Clone, Copy)]
pub(crate) struct Banks {
    /// The first of `count` arbiters.
    pub(crate) first: ArbiterId,
    pub(crate) count: u32,
    pub(crate) word_bytes: u32,
    /// The argument that its words are counted from.
    pub(crate) array: Option<u32>,
    /// The bank of that argument's own word.
    pub(crate) offset: u32,
    /// The array's own way of lying in them.
    pub(crate) banking: Option<Banking>,
    pub(crate) is_load: bool,
    pub(crate) bytes: u32,
}

/// An actor that is ready, and has yet to win.
pub(crate) struct Contender {
    pub(crate) actor: ActorId,
    pub(crate) bank: Option<Access>,
    pub(crate) has_lost: bool,
}

/// A claim on a bank. The widest access wins, since its stream leaves the bank soonest; then a load; then the first op.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    claim: Claim,
    /// The array and word of a load, whose value any other load of it can have too.
    read: Option<(Option<u32>, i64)>,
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
        self.words.clear();
    }

    /// The claim of an access on the bank of its address.
    #[inline]
    pub(crate) fn bank(&mut self, actor: ActorId, address: u64, arguments: &[u64]) -> Option<Access> {
        let Banks { first, count, word_bytes, array, offset, banking, is_load, bytes } = self.banks[actor]?;
        let word = match array {
            Some(array) => divide(address.wrapping_sub(arguments[array as usize]) as i64, word_bytes).0,
            None => {
                let touched = self.words.len() as u64;
                *self.words.entry(address).or_insert(touched) as i64
            }
        };
        let own = banking.zip(array).map_or(word, |(Banking { count, bytes }, array)| {
            divide(divide(address.wrapping_sub(arguments[array as usize]) as i64, bytes.get()).0, count.get()).1
        });
        let arbiter = ArbiterId::new(first.index() + divide(own.wrapping_add(offset.into()), count).1 as usize);
        let rank = (8 - bytes) << 28 | u32::from(!is_load) << 27 | actor.index() as u32;
        Some(Access { claim: Claim { arbiter, rank }, read: is_load.then_some((array, word)) })
    }

    /// Marks the losers, and moves each round-robin arbiter on past its winner. Equal ranks are branches of one token.
    pub(crate) fn decide(&mut self, contenders: &mut [Contender]) {
        self.round += 1;
        let Self { arbiters, claims, bids, round, .. } = self;
        let claims_of = |it: &Contender| claims[it.actor].iter().copied().chain(it.bank.map(|access| access.claim));
        let is_asked_again = |claim: Claim| std::mem::replace(&mut arbiters[claim.arbiter].asked_in, *round) == *round;
        if contenders.len() > 1 && contenders.iter().flat_map(claims_of).any(is_asked_again) {
            bids.clear();
            for (contender, it) in contenders.iter().enumerate() {
                bids.extend(claims_of(it).map(|Claim { arbiter, rank }| {
                    let Arbiter { level, next, .. } = arbiters[arbiter];
                    Bid { level, arbiter, turn: rank.wrapping_sub(next), contender }
                }));
            }
            bids.sort_unstable();
            for rivals in bids.chunk_by(|a, b| a.arbiter == b.arbiter).filter(|rivals| rivals.len() > 1) {
                let Some(granted) = rivals.iter().find(|bid| !contenders[bid.contender].has_lost) else { continue };
                let read = |it: &Contender| it.bank.filter(|access| access.claim.arbiter == granted.arbiter)?.read;
                let shared = read(&contenders[granted.contender]);
                for bid in rivals {
                    let rival = &mut contenders[bid.contender];
                    rival.has_lost |= bid.turn != granted.turn && (shared.is_none() || read(rival) != shared);
                }
            }
        }
        for Claim { arbiter, rank } in contenders.iter().filter(|it| !it.has_lost).flat_map(claims_of) {
            if arbiters[arbiter].is_round_robin {
                arbiters[arbiter].next = rank + 1;
            }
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

/// Euclidean division. A divisor is nearly always a power of two, for which a shift is much quicker.
#[inline]
fn divide(number: i64, divisor: u32) -> (i64, i64) {
    match divisor.is_power_of_two() {
        true => (number >> divisor.ilog2(), number & i64::from(divisor - 1)),
        false => (number.div_euclid(divisor.into()), number.rem_euclid(divisor.into())),
    }
}
