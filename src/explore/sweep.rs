//! Running a sweep plan.

use std::path::Path;

use loom_dse::{Executor, Plan, Size, Sweep, Tally, Tools};

use super::tools::{Frontend, Jobs};
use crate::{CompileOptions, Effort, Error, Failure, Observer, Options, Settings, Stop, Strategy};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SweepOptions {
    /// For every program, after its own.
    pub compile: CompileOptions,
    /// In place of the plan's.
    pub strategy: Option<Strategy>,
    pub effort: Option<Effort>,
    pub seed: Option<u64>,
    pub stop: Stop,
    pub executor: Executor,
    /// Maps each kernel on each point as [`map`](crate::map) would, with no start and no pruning.
    pub afresh: bool,
    /// A greater effort, for the incomplete points that could reach the front.
    pub retry: Option<Effort>,
    /// Refuses a program with a kernel that would stay on the host.
    pub require_mapped: bool,
    /// Synthesises the points of the front with these.
    pub synthesis: Option<crate::rtl::Tools>,
}

/// Runs the plan in the file `plan`, or goes on with it, and writes the results into `folder`.
pub fn sweep(plan: &Path, folder: &Path, options: &SweepOptions, observer: &dyn Observer) -> Result<Tally, Failure> {
    with_sweep(plan, options, observer, |sweep| Ok(sweep.run(folder, &crate::view::of_sweep)?))
}

/// Checks the plan and compiles its workloads, and runs and writes nothing.
pub fn size_sweep(plan: &Path, options: &SweepOptions, observer: &dyn Observer) -> Result<Size, Failure> {
    with_sweep(plan, options, observer, |sweep| Ok(sweep.size()?))
}

/// What `loom work` does.
#[doc(hidden)]
pub fn work(folder: &Path, batch: Option<&Path>) -> Result<(), Error> {
    loom_dse::serve(folder, batch, &Jobs)
}

fn with_sweep<T>(
    path: &Path,
    how: &SweepOptions,
    observer: &dyn Observer,
    work: impl FnOnce(&Sweep) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut plan = Plan::read(path)?;
    plan.settings = Settings::default()
        .with_strategy(how.strategy.unwrap_or(plan.settings.strategy))
        .with_effort(how.effort.unwrap_or(plan.settings.effort))
        .with_seed(how.seed.unwrap_or(plan.settings.seed))
        .with_stop(how.stop.clone());
    if how.retry.is_some_and(|retry| retry <= plan.settings.effort) {
        let error = Error::invalid("a retry needs a greater effort than the sweep's");
        return Err(error.help("another --seed searches anew at the same effort").into());
    }
    how.synthesis.iter().try_for_each(|tools| tools.check_for_synthesis())?;
    plan.workloads.iter().flat_map(|it| &it.files).chain(&plan.files).for_each(|file| observer.included(file));

    let options = &Options { compile: how.compile.clone(), search: plan.settings.clone(), ..Options::default() };
    let tools = Tools {
        compiler: &Frontend { options, require_mapped: how.require_mapped, observer, memos: Default::default() },
        mapper: &Jobs,
        on_progress: &|progress| observer.progress(progress),
        on_warning: &|warning| observer.warning(warning),
    };
    work(&Sweep {
        plan: &plan,
        tools,
        executor: &how.executor,
        afresh: how.afresh,
        retry: how.retry,
        synthesis: how.synthesis.as_ref(),
    })
}
