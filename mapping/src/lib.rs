//! Finds a mapping of a program on hardware, or a proof that there is none. Start at `entry.rs`, and go on to `search/mod.rs`.
//!
//! | Module | Job |
//! |---|---|
//! | `entry` | [`map`], [`improve`] and [`repair`] for any target, with the check of each result; [`solve`] for a bare problem |
//! | `search` | The shared engine, which sees only a [`Problem`](loom_model::Problem): bounds, covers, placement, routing, tags, exact repair and proofs |
//! | `families` | What each family of targets adds to that: `elastic`, `scheduled`, `system` and `tiles` |
//! | `explain` | An [`Explainer`] says why a problem has no solution, by asking the search about its parts |
//! | `timing` | [`Intervals`] estimates how fast a mapping runs |
//!
//! Elastic arrays, systems and tile arrays are placed, routed and repaired by `search`. A scheduled array takes its counts, its
//! proofs and the bound on a repair from there, and has a placer and router of its own, since each seat and hop also needs a cycle.
//!
//! The same problem, seed and effort give the same answer on any number of threads. Budgets count work, random streams
//! derive from the seed and an ordinal, and parallel results merge by ordinal.

mod answer;
mod entry;
mod explain;
mod families;
mod search;
mod settings;
#[cfg(test)]
mod tests;
mod timing;

pub use answer::{Answer, Repaired, Shortfall};
pub use entry::{improve, map, repair, solve};
pub use explain::{Cause, Conflict, Explainer, Verdict, shrink};
pub use search::refute_by_counting;
pub use search::replay::suggested;
pub use settings::{Effort, Progress, Settings, Strategy};
pub use timing::{Intervals, Limit, LoopInterval, unmet_limits};
