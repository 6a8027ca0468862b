//! The actors to look at in each of the coming cycles, as a wheel of bit sets.

use loom_model::Id;
use loom_model::fabric::MAX_DEPTH;

use crate::network::ActorId;

/// Longer than any latency.
pub(crate) const WHEEL: usize = 2 * MAX_DEPTH as usize;

pub(crate) struct Agenda {
    bits: Vec<u64>,
    /// Those of one cycle's set.
    pub(crate) words: usize,
    /// The last cycle that has any actor.
    pub(crate) horizon: u64,
}

impl Agenda {
    pub(crate) fn new(actors: usize) -> Self {
        let words = actors.div_ceil(64);
        Self { bits: vec![0; WHEEL * words], words, horizon: 0 }
    }

    pub(crate) fn clear(&mut self) {
        self.bits.fill(0);
    }

    #[inline(always)]
    pub(crate) fn wake(&mut self, actor: ActorId, cycle: u64) {
        self.bits[cycle as usize % WHEEL * self.words + actor.index() / 64] |= 1 << (actor.index() % 64);
        self.horizon = self.horizon.max(cycle);
    }

    /// Removes the actors in one word of a cycle's set, and gives them in order.
    #[inline(always)]
    pub(crate) fn take(&mut self, cycle: u64, word: usize) -> impl Iterator<Item = ActorId> + use<> {
        let mut bits = std::mem::take(&mut self.bits[cycle as usize % WHEEL * self.words + word]);
        std::iter::from_fn(move || {
            let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(ActorId::new(word * 64 + lowest))
        })
    }
}
