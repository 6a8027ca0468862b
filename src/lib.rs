//! Loom: a compiler and architecture explorer for spatial accelerators.
//!
//! This library owns the flows that cross stages. Start at [`map`] and [`run`], at [`Job`] for constraints, repair
//! and explanations, at [`hardware`] to build a fabric, at [`sweep`] and [`fit`] to choose one, at [`rtl`] to make it,
//! or at [`system`] for several cores.
//!
//! ```
//! use loom::{Mapped, Options, Silent};
//!
//! let options = Options::default();
//! let graph = loom::read_graph(&["examples/vecadd.c".into()], &options, &Silent)?;
//! let Mapped::Verified(mapping) = loom::map(&graph, &loom::read_fabric("small")?, &options.search, &Silent) else {
//!     panic!("vecadd fits the small fabric");
//! };
//! assert!(mapping.violations().is_empty());
//! # Ok::<(), loom::Error>(())
//! ```

mod artifacts;
mod capture;
mod compare;
mod doctor;
#[doc(hidden)]
pub mod driver;
mod explain;
mod explore;
pub mod hardware;
mod inputs;
mod job;
mod learn;
mod outcome;
pub mod rtl;
mod runner;
mod schemas;
pub mod system;
#[doc(hidden)]
pub mod tiles;
mod tune;
pub mod view;

pub use indexmap::IndexMap;
pub use loom_dse::{Executor, Fitted, Size, Slurm, Tally};
pub use loom_frontend::{CompileOptions, print_dataflow};
pub use loom_mapping::{Effort, Intervals, Limit, LoopInterval, Progress, Settings, Shortfall, Strategy};
pub use loom_model::{
    Artifact, Certificate, ConstraintSet, Dataflow, Error, ErrorKind, Fabric, Flaw, Identity, Keep, Liveness, Mapping,
    Place, Violation,
};
#[doc(hidden)]
pub use loom_simulation::Wait;
pub use loom_solvers::Stop;

pub use crate::artifacts::{read_artifact, read_fabric, read_faults, read_hardware, read_mapping, read_system_faults};
pub use crate::capture::{Captured, capture};
pub use crate::compare::Difference;
pub use crate::doctor::{Check, check_installation, versions};
pub use crate::explain::{Cause, Conflict, Explanation, WayOut};
pub use crate::explore::{FitOptions, SweepOptions, Unfit, fit, size_sweep, sweep, work};
pub use crate::inputs::{read_constrained_graph, read_graph, read_structured};
pub use crate::job::{Changes, Compliance, Job, Mapped, Move, Partial, Repair, Reroute, UnmetWish, check, map};
pub use crate::learn::Lesson;
pub use crate::outcome::{Failure, Outcome};
pub use crate::runner::{EngineKind, KernelRun, Run, RunOptions, exit_code, run};
pub use crate::schemas::schemas;
pub use crate::tune::{LoopChoices, SoftwareWay, software_ways_out};

/// How to compile, and how to search.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub compile: CompileOptions,
    /// The one kernel to work on.
    pub kernel: Option<String>,
    /// The `kernel` of each clause has to be one of the program's.
    pub constraints: ConstraintSet,
    pub search: Settings,
    pub choices: LoopChoices,
    /// The fabric that the factors of loops are chosen for. With none, it is `default`.
    pub fabric: Option<Fabric>,
}

/// Hears of work as it goes on. Nothing that it does changes a result.
pub trait Observer: Sync {
    fn progress(&self, _progress: Progress) {}

    /// No more progress follows for now, and a user's program may be about to use the terminal.
    fn pause(&self) {}

    fn warning(&self, _warning: &Error) {}

    /// What the compiler chose, declined or left on the host.
    fn remark(&self, _remark: &Error) {}

    /// This file is read too: a header that is not one of the system's, or one that a plan names.
    fn included(&self, _header: &std::path::Path) {}
}

/// The observer that ignores everything.
pub struct Silent;

impl Observer for Silent {}
