//! From AIR to a tile array.
//!
//! A `plan` says which streams, buffers and locks a function needs, whatever the device: `cores` has the program of each core, and
//! `chains` the descriptors. Its design is mapped elsewhere. With that mapping, `device` writes the `aie.device`, or `fifos` does with
//! object FIFOs. `host` and `sequence` make the host's side, of the ops in `runtime`.

mod chains;
mod cores;
mod device;
mod fifos;
pub(crate) mod host;
mod plan;
pub(crate) mod runtime;
pub(crate) mod sequence;

pub use self::device::Style;
pub(crate) use self::device::{emit, place_herds};
pub(crate) use self::plan::{Plan, herds_alone, prepared, windows};
