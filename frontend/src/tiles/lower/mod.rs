//! From AIR to a tile array.
//!
//! The `planner` makes a `plan`, which says what streams, buffers and locks a function needs, whatever the device: `herds` has its
//! cores, `cores` the program of each, and `chains` the descriptors. Its design is mapped elsewhere. With that mapping, `device`
//! writes the `aie.device`, by way of `locks` or of `fifos`, and `metadata` tells the function of it. `host` and `sequence` make
//! the host's side, of the ops in `runtime`.

mod chains;
mod cores;
mod device;
mod fifos;
mod herds;
pub(crate) mod host;
mod locks;
mod metadata;
mod plan;
mod planner;
pub(crate) mod runtime;
pub(crate) mod sequence;

pub use self::device::Style;
pub(crate) use self::device::emit;
pub(crate) use self::herds::{herds_alone, place_herds, windows};
pub(crate) use self::plan::{Plan, prepared};
