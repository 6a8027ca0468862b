//! Pure functions from a problem, or a region of one, to a solver model, and from a solution back.
//!
//! Start at [`Joint`], which decides placement, routes and tags together for a [`Region`].

mod joint;
mod region;
mod survey;

pub use joint::Joint;
pub use region::{Freedom, Region};
pub use survey::{Survey, UNREACHABLE};
