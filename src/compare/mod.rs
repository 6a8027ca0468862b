//! What two graphs, fabrics or mappings have in common, and what they differ in. docs/diff.md is its manual.
//!
//! `graphs` pairs ops, and `fabrics` components, both over the plain graphs of `structure`. A `correspondence` turns
//! those pairs into the names that mappings use. With it, [`carry`] takes a mapping to another graph and fabric, and a
//! [`Difference`] says what is left over. A correspondence is a guess, so what follows from it may be illegal.

mod blocks;
mod carry;
mod correspondence;
mod difference;
mod fabrics;
mod graphs;
mod growth;
mod pairing;
mod shifts;
mod skeleton;
mod stake;
mod structure;

pub(crate) use self::carry::{Carried, carry};
pub(crate) use self::correspondence::{Correspondence, Names};
pub use self::difference::Difference;
pub(crate) use self::difference::List;
