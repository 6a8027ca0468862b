//! Thin adapters over the solvers that Loom uses, all in process. This crate knows nothing of hardware.
//!
//! Every solve takes a [`Budget`] and gives an [`Outcome`]; start there. [`Clauses`] lets one encoder write to both
//! [`sat::Solver`] and [`cp::Model`].

mod budget;
mod clauses;
pub mod cp;
pub mod ilp;
mod probe;
pub mod sat;
pub mod second_opinion;
pub mod smt;
#[cfg(test)]
mod tests;

pub use budget::{Budget, Outcome, Stop, Unknown};
pub use clauses::{Assignment, Clauses, Lit};
pub use probe::Backend;
