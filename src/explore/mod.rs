//! Design-space exploration: sweeps, and hardware that a solver chooses. docs/sweeps.md and docs/fit.md are its manuals.

mod fit;
mod sweep;
mod tools;

pub use self::fit::{FitOptions, Unfit, fit};
pub use self::sweep::{SweepOptions, size_sweep, sweep, work};
pub(crate) use self::tools::Jobs;
