//! How to search, and for how long.

use loom_solvers::{Budget, Stop};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Strategy {
    /// Annealing and negotiated routing, mended and improved by solvers.
    #[default]
    Auto,
    /// Solvers alone.
    Exact,
    /// No solver.
    Heuristic,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    Quick,
    #[default]
    Balanced,
    Thorough,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    pub strategy: Strategy,
    pub effort: Effort,
    pub seed: u64,
    pub stop: Stop,
}

/// How far a stage of the search has got. It is for display, and has no effect on the answer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub total: usize,
}

impl Progress {
    #[doc(hidden)]
    pub fn new(stage: &'static str, done: usize, total: usize) -> Self {
        Self { stage, done, total }
    }
}

pub(crate) type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

pub(crate) type Random = Xoshiro256PlusPlus;

/// What a random stream is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Start = 1,
    Improve = 2,
    Complete = 3,
    Schedule = 4,
}

impl Settings {
    pub fn with_strategy(&self, strategy: Strategy) -> Self {
        Self { strategy, ..self.clone() }
    }

    pub fn with_effort(&self, effort: Effort) -> Self {
        Self { effort, ..self.clone() }
    }

    pub fn with_seed(&self, seed: u64) -> Self {
        Self { seed, ..self.clone() }
    }

    pub fn with_stop(&self, stop: Stop) -> Self {
        Self { stop, ..self.clone() }
    }

    /// Scales an amount of work, given for balanced effort.
    #[doc(hidden)]
    pub fn scaled(&self, work: usize) -> usize {
        match self.effort {
            Effort::Quick => work.div_ceil(4),
            Effort::Balanced => work,
            Effort::Thorough => work * 4,
        }
    }

    #[doc(hidden)]
    pub fn budget(&self, work: usize) -> Budget<'_> {
        Budget { work: work.try_into().unwrap_or(u32::MAX), stop: &self.stop }
    }

    pub(crate) fn has_solvers(&self) -> bool {
        self.strategy != Strategy::Heuristic
    }

    /// For a short search that only has to say whether there is a solution.
    pub(crate) fn for_a_glance(&self) -> Self {
        self.with_strategy(Strategy::Auto).with_effort(Effort::Quick)
    }

    /// For the search with this number, of several that differ only in their seeds. Number 0 has the same seed.
    pub(crate) fn reseeded(&self, ordinal: u64) -> Self {
        self.with_seed(self.seed ^ ordinal << 48)
    }

    pub(crate) fn random(&self, purpose: Purpose, ordinal: usize) -> Random {
        const ODD_MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let stream = (purpose as u64) << 32 | ordinal as u64;
        Random::seed_from_u64(self.seed.wrapping_mul(ODD_MIXER).rotate_left(29) ^ stream)
    }
}
