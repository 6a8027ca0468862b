//! The search for a mapping, written once against [`Problem`](loom_model::Problem).
//!
//! Start at [`solve`]: it bounds, covers, starts, repairs, improves and verifies. [`map`] does that for an elastic
//! fabric, with cycles as the goal, and then balances paths. [`Intervals`] estimates how fast the result runs.
//! [`repair`] makes the least change to a former mapping, and an [`Explainer`] says why there is none.
//!
//! The same problem, seed and effort give the same answer on any number of threads. Budgets count work, random streams
//! derive from the seed and an ordinal, and parallel results merge by ordinal.

mod answer;
mod bounds;
mod clocked;
mod covers;
mod cuts;
mod elastic;
mod exact;
mod explain;
mod flow;
mod formations;
mod ground;
mod improve;
mod mend;
mod objections;
mod search;
mod settings;
mod solver;
mod start;
mod tags;
#[cfg(test)]
mod tests;
mod tiles;
mod timing;
mod windows;
mod wishes;

pub use answer::{Answer, Shortfall};
pub use elastic::{improve, map, repair, suggested};
pub use explain::{Cause, Conflict, Explainer, Verdict, shrink};
pub use mend::Repaired;
pub use settings::{Effort, Progress, Settings, Strategy};
pub use solver::{refute_by_counting, solve};
pub use timing::{Intervals, Limit, LoopInterval, unmet_limits};
