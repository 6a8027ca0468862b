//! Pure functions from a problem, or a region of one, to a solver model, and from a solution back.
//!
//! Start at [`Joint`], which decides placement, routes and tags together for a [`Region`]. [`cover`] comes
//! before it, and [`balance`] after.

pub mod balance;
pub mod cover;
mod domains;
mod joint;
mod region;
mod stretches;
mod survey;

pub use domains::Domains;
pub use joint::Joint;
pub use region::{Freedom, Region};
pub use stretches::{Stretch, Stretches};
pub use survey::{Survey, UNREACHABLE};
