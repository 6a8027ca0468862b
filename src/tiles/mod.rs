//! Programs for tile arrays: `aie` flows, `spatial` graphs and AIR. docs/tile-arrays.md and docs/air.md are their manuals.
//!
//! Each becomes a graph and some clauses, which a [`Job`](crate::Job) maps like any other. Start at [`Program`].
//! `passes` is the same flow as `loom-opt` runs it.

mod air;
mod layouts;
mod part;
mod passes;
mod program;

pub use loom_frontend::tiles::{AIR_PASSES, Execution, Number, Trial, print_layout};

pub use self::layouts::{read_layout, suggested};
pub use self::part::Part;
pub use self::passes::{Printing, run_passes};
pub use self::program::{Program, interpret};
