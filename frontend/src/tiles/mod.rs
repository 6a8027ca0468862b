//! Programs for tile arrays: the dialects `air`, `aie`, `spatial` and `layout`. docs/tile-arrays.md and docs/air.md are their manuals.
//!
//! Start at [`TileModule`], which holds a file as a tree of `ir`. `air` has its passes, `run` its interpreter, and `lower` the way to a
//! device, whose one search is left to the caller. `aie` reads flows, and writes their switches, in the `text` itself.

mod aie;
mod air;
pub(crate) mod ir;
mod lower;
mod module;
mod passes;
mod placement;
mod run;
mod spatial;
mod text;
mod values;

pub use self::aie::{Routing, read_routings, with_switches};
pub use self::lower::Style;
pub use self::module::TileModule;
pub use self::passes::{AIR_PASSES, AirPass};
pub use self::placement::{HerdGroup, Planned};
pub use self::run::{Execution, Number, Trial};
pub use self::spatial::{Layout, print_layout, with_layout};
pub use self::text::{Dialect, dialect_of};
