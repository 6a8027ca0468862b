//! What a graph and a fabric say of time before anything is mapped: the loops, and bounds on their intervals.

mod bound;
mod events;
mod nest;
mod transit;

pub use self::bound::Bounds;
pub use self::events::{Arc, Cycle, Events};
pub use self::nest::{Edge, Loop, loops};

/// Intervals are reported, and compared with limits, to two decimals.
pub fn hundredths(cycles: f64) -> f64 {
    (cycles * 100.0).round() / 100.0
}
