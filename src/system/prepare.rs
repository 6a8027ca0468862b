//! From a program to its tasks, with no more parts to its kernels than the system and the constraints leave room for.

use std::collections::BTreeMap;

use loom_frontend::Program;
use loom_model::system::{System, TaskGraph};
use loom_model::{Dataflow, Error};

use super::{Memo, Spread, Spreader, tasks};
use crate::runner::Preparer;
use crate::{EngineKind, Failure, Job, KernelRun, Mapped, Observer, Options, RunOptions, Silent};

/// A program whose kernels are ready for a system.
pub(crate) struct Prepared {
    pub(crate) tasks: Dataflow,
    pub(crate) kernels: Vec<KernelRun>,
    /// By their launch numbers.
    pub(crate) spreads: Vec<Spread>,
}

/// `job` is what the tasks will be mapped in. Its graph is that of an earlier mapping, or empty.
pub(crate) fn prepare(
    program: &mut Program,
    job @ Job { fabric, .. }: &Job,
    options: &Options,
    how: &RunOptions,
    memo: &Memo,
    observer: &dyn Observer,
) -> Result<Prepared, Failure> {
    let system = fabric
        .system
        .as_deref()
        .ok_or_else(|| Error::invalid(format!("{} is one core, and no system", fabric.name)))?;
    // A name that selects nothing is reported once the tasks are mapped.
    let all = || system.cores().map(|it| it.1).collect();
    let cores = fabric.working_cores(&job.constraints, &job.disabled).unwrap_or_else(|_| all());
    let mut settled = earlier_parts(job);
    settled.extend(tasks::likely_stages(program, system)?.into_iter().map(|stage| (stage, 1)));

    let how = &RunOptions { engine: EngineKind::Cgra, require_mapped: how.require_mapped, ..RunOptions::default() };
    let mut preparer = Preparer::new(options, how, observer);
    preparer.spreader = Some(Spreader::new(system, cores, settled, memo, observer));
    preparer.program(program)?;
    let survey = program.survey(&Vec::from_iter(preparer.ready.iter().map(|it| &it.0)))?;
    let harvest = |preparer: &mut Preparer| {
        let spreads = Vec::from_iter(preparer.spreader.iter_mut().flat_map(|it| it.spreads.drain(..)));
        let tasks = tasks::graph(&spreads, &survey, system, observer)?;
        Ok::<_, Error>(Prepared { tasks, kernels: preparer.kernels.clone(), spreads })
    };

    // To share a kernel is Loom's own choice, so it must not be why the program is refused.
    let mut prepared = harvest(&mut preparer)?;
    let mut is_refused = is_crowded(job, system, &prepared) && is_infeasible(job, &prepared, options) == Some(true);
    while is_refused && let Some(most @ 2..) = prepared.spreads.iter().map(|it| it.parts).max() {
        preparer.spreader.iter_mut().for_each(|it| it.most_parts = most.next_power_of_two() / 2);
        let fewer = preparer.again().and_then(|()| Ok(harvest(&mut preparer)?));
        let Some(found) = fewer.ok().and_then(|it| Some((is_infeasible(job, &it, options)?, it))) else { break };
        (is_refused, prepared) = found;
    }
    Ok(prepared)
}

/// Of each kernel, in the job's graph or in the one that its constraints were exported from.
fn earlier_parts(job: &Job) -> BTreeMap<String, u32> {
    let exported = job.constraints.ops_made_for().filter(|_| job.constraints.made_for() == Some(TaskGraph::NAME));
    let mut parts = BTreeMap::new();
    for task in exported {
        let kernel = task.strip_suffix(']').and_then(|it| it.rsplit_once('[')).filter(|it| it.1.parse::<u32>().is_ok());
        *parts.entry(kernel.map_or(task, |it| it.0).into()).or_default() += 1;
    }
    parts.extend(job.graph.tasks.iter().flat_map(|it| it.kernels.iter()).map(|it| (it.name.clone(), it.parts)));
    parts
}

/// Whether fewer parts could make any difference to the verdict. If one core holds them all, only a clause can.
fn is_crowded(job: &Job, system: &System, prepared: &Prepared) -> bool {
    let parts = prepared.spreads.iter().map(|it| it.parts).sum();
    !job.constraints.is_empty() || system.cores().any(|(.., core)| core.contexts < parts)
}

/// None if the constraints name a task that is not there.
fn is_infeasible(job: &Job, prepared: &Prepared, options: &Options) -> Option<bool> {
    let mapped = Job { graph: prepared.tasks.clone(), ..job.clone() }.map(&options.search, &Silent).ok()?;
    Some(matches!(mapped, Mapped::Infeasible { .. }))
}
