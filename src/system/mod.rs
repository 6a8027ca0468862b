//! Whole systems: a program's kernels on several cores, its package, and its run on RISC-V. docs/systems.md and
//! docs/packages.md are the manual.
//!
//! [`read_tasks`] gives the graph of a whole program, which a [`Job`](crate::Job) maps on a fabric from [`read_system`] as it
//! would a kernel on a core.
//!
//! ```
//! use loom::system::{Plan, read_system, read_tasks};
//! use loom::{Job, Mapped, Options, Silent};
//!
//! let (options, system) = (Options::default(), read_system("small")?);
//! let tasks = read_tasks(&["examples/vecadd.c".into()], &system, &options, &Silent)?;
//! let Mapped::Verified(mapping) = Job::new(tasks, system).map(&options.search, &Silent)? else { panic!("it fits") };
//! assert_eq!(Plan::of(&mapping).expect("it is of a system").kernels[0].cores.len(), 4);
//! # Ok::<(), loom::Failure>(())
//! ```

mod channels;
mod crews;
mod host_only;
mod kernels;
mod package;
mod plan;
mod prepare;
mod profile;
mod profiler;
mod run;
mod streams;
mod tasks;

use std::path::PathBuf;

use loom_model::{Dataflow, Error, Fabric};

pub(crate) use self::crews::time_natively;
pub(crate) use self::kernels::{Memo, Spread, Spreader};
pub(crate) use self::package::{Contents, package_schemas};
pub use self::package::{Deployment, is_package};
pub use self::plan::{KernelPlan, Plan};
pub(crate) use self::prepare::{Prepared, prepare};
pub use self::profile::{CoreProfile, Interval, KernelProfile, Profile, Traffic};
pub(crate) use self::run::EMULATOR;
pub use self::run::{SystemOptions, SystemRun, run};
use crate::{Failure, Job, Observer, Options, RunOptions, inputs};
pub use loom_model::system::Bottleneck;

/// As [`read_fabric`](crate::read_fabric), for the whole system. A fabric that is one core gets a host and a memory.
pub fn read_system(description: &str) -> Result<Fabric, Error> {
    match is_package(description.as_ref()) {
        true => Ok(Deployment::open(description.as_ref())?.mapping().fabric.clone()),
        false => loom_fabric::read_system(description),
    }
}

/// Compiles a program, maps each kernel on each module of the system, and gives the graph of its tasks.
pub fn read_tasks(
    sources: &[PathBuf],
    system: &Fabric,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Dataflow, Failure> {
    read_tasks_for(sources, &Job::new(Dataflow::default(), system.clone()), options, &RunOptions::default(), observer)
}

/// The same, to take the place of a job's graph. `how` may require that no kernel stays on the host.
#[doc(hidden)]
pub fn read_tasks_for(
    sources: &[PathBuf],
    job: &Job,
    options: &Options,
    how: &RunOptions,
    observer: &dyn Observer,
) -> Result<Dataflow, Failure> {
    let mut program = inputs::compile(sources, options, observer)?;
    match prepare(&mut program, job, options, how, &Memo::default(), observer)? {
        prepared if prepared.spreads.is_empty() && program.kernels.is_empty() => Err(inputs::no_kernel(sources).into()),
        prepared => Ok(prepared.tasks),
    }
}
