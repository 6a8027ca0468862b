//! Routing for the `aie` dialect. Only the ops that routing is about are read, so a file's other text stays as it is.

mod check;
mod read;
mod write;

pub use self::read::{Routing, read_routings};
pub use self::write::with_switches;
