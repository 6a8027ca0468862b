//! The search for a mapping, written once against [`Problem`](loom_model::Problem).
//!
//! Start at [`solve`]: it bounds, starts, repairs, shortens and verifies. [`Intervals`] estimates how fast the result
//! runs.
//!
//! The same problem, seed and effort give the same answer on any number of threads. Budgets count work, random streams
//! derive from the seed and an ordinal, and parallel results merge by ordinal.

mod bounds;
mod exact;
mod interval;
mod repair;
mod search;
mod settings;
mod shorten;
mod start;
#[cfg(test)]
mod tests;

pub use interval::Intervals;
pub use search::{Answer, Shortfall, solve};
pub use settings::{Effort, Progress, Settings, Strategy};
