//! Reading users' files, and writing files whole or not at all. docs/limits.md has the limits and the promises.

mod read;
mod write;

pub use self::read::*;
pub use self::write::*;
