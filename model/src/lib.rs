//! What every stage of Loom agrees on: programs, hardware, the mapping problem between them, its answers, and the
//! checks that those answers must pass.
//!
//! Start at [`Problem`]. A [`Dataflow`] graph and a [`Fabric`] lower to one, in [`Elastic`]; a search answers it with a [`Solution`]
//! or a [`Refutation`]; these are stored as a [`Mapping`] or a [`Certificate`], which are checked here without any
//! solver.

mod artifact;
mod certificate;
pub mod clocked;
pub mod constraints;
pub mod dataflow;
mod elastic;
mod error;
pub mod fabric;
pub mod files;
mod identity;
mod ids;
mod json;
mod mapping;
mod names;
pub mod problem;
pub mod stored;
pub mod system;
pub mod tiles;
pub mod timing;
pub mod toml_source;
mod verify;
mod violation;

pub use artifact::Artifact;
pub use certificate::{Certificate, Flaw, Formula, Refutation};
pub use constraints::{ClauseId, ConstraintSet, IiLimit, Keep, Staleness};
pub use dataflow::Dataflow;
pub use elastic::{Decisions, Elastic, Homes, Inputs, Liveness, Passage, Way, circuit, configuration};
pub use error::{Error, ErrorKind, Place, nearest, sample};
pub use fabric::Fabric;
pub use identity::Identity;
pub use ids::{Id, IdVec};
pub use mapping::Mapping;
pub use names::free_name;
pub use problem::{Problem, Solution};
pub use violation::Violation;
