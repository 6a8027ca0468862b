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
}

impl Agenda {
    pub(crate) fn new(actors: usize) -> Self {
        let words = actors.div_ceil(64);
        Self { bits: vec![0; WHEEL * words], words }
    }

    pub(crate) fn clear(&mut self) {
        self.bits.fill(0);
    }

    #[inline(always)]
    pub(crate) fn wake(&mut self, actor: ActorId, cycle: u64) {
        self.bits[cycle as usize % WHEEL * self.words + actor.index() / 64] |= 1 << (actor.index() % 64);
    }

    /// Removes the actors in one word of a cycle's set, and gives them from the last. Readers mostly come after
    /// their writers, so a buffer is then often empty when it is written, which is its quickest case.
    #[inline(always)]
    pub(crate) fn take(&mut self, cycle: u64, word: usize) -> impl Iterator<Item = ActorId> + use<> {
        let mut bits = std::mem::take(&mut self.bits[cycle as usize % WHEEL * self.words + word]);
        std::iter::from_fn(move || {
            let highest = bits.checked_ilog2()?;
            bits ^= 1 << highest;
            Some(ActorId::new(word * 64 + highest as usize))
        })
    }
}
