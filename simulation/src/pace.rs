//! How far apart the iterations of a loop are, as an op that holds state across them sees it.
//!
//! An op may start on a run of its loop early, fill the queues after it, and then wait for whatever comes before the loop.
//! So each run's first firing and its longest gap are left out, and so is its last firing, which is no iteration.

#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    previous: Option<u64>,
    /// The longest gap of the present run, which is held back.
    longest: Option<u64>,
    cycles: u64,
    gaps: u64,
}

impl Pace {
    /// `is_within` says that the op held state both before and after.
    #[inline(always)]
    pub(crate) fn note_firing(&mut self, cycle: u64, is_within: bool) {
        let gap = self.previous.filter(|_| is_within).map(|previous| cycle - previous);
        if let Some((gap, longest)) = gap.zip(self.longest) {
            (self.cycles, self.gaps) = (self.cycles + gap.min(longest), self.gaps + 1);
        }
        (self.previous, self.longest) = (is_within.then_some(cycle), gap.and(gap.max(self.longest)));
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        (self.gaps > 0).then(|| self.cycles as f64 / self.gaps as f64)
    }
}
