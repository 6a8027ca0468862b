//! The search for a mapping, written once against [`Problem`](loom_model::Problem).
//!
//! Start at [`solve`]: it bounds, covers, starts, repairs, improves and verifies. [`map`] does that for an elastic
//! fabric, with cycles as the goal, and then balances paths. [`Intervals`] estimates how fast the result runs.
//!
//! The same problem, seed and effort give the same answer on any number of threads. Budgets count work, random streams
//! derive from the seed and an ordinal, and parallel results merge by ordinal.

mod answer;
mod bounds;
mod covers;
mod elastic;
mod exact;
mod improve;
mod repair;
mod search;
mod settings;
mod start;
mod tags;
#[cfg(test)]
mod tests;
mod timing;

pub use answer::{Answer, Shortfall};
pub use covers::solve;
pub use elastic::map;
pub use settings::{Effort, Progress, Settings, Strategy};
pub use timing::{Intervals, Limit, LoopInterval};
