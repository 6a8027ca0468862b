//! Reading users' files, and writing files whole or not at all. docs/limits.md has the limits and the promises.

mod draft;
mod folders;
mod read;
mod write;

pub use self::draft::{DRAFT_PREFIX, followed, is_stream};
pub use self::folders::*;
pub use self::read::*;
pub use self::write::*;
