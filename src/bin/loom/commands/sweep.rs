//! `loom sweep`, and the worker that it starts.

use std::path::Path;

use loom::{Effort, Error, Executor, Size, Slurm, Stop, SweepOptions, Tally};

use super::options::{compile_options, start, start_threads};
use super::{Ending, done};
use crate::arguments::{self, Sweep, Work};
use crate::report::Report;
use crate::summary::counted;
use crate::terminal::Terminal;

pub(super) fn sweep(arguments: &Sweep, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    let mut how = SweepOptions::default();
    (how.stop, how.compile) = (start(&arguments.resources, stop)?, compile_options(&arguments.flags));
    (how.strategy, how.effort, how.seed) = (arguments.strategy, arguments.effort, arguments.seed);
    (how.afresh, how.retry, how.require_mapped) = (arguments.afresh, arguments.retry, arguments.require_mapped);
    how.synthesis = Some(super::rtl::tools(arguments.local_config.as_deref())?).filter(|_| arguments.synth);
    let loom = std::env::current_exe().map_err(|cause| Error::invalid(format!("loom cannot find itself: {cause}")))?;
    how.executor = match arguments.executor {
        arguments::Executor::Local => Executor::Subprocess { loom, threads: rayon::current_num_threads() },
        arguments::Executor::Slurm => {
            let mut slurm = Slurm::new(loom, arguments.slurm_tasks.into());
            slurm.threads = arguments.resources.threads.map_or(slurm.threads, usize::from);
            slurm.options.extend(arguments.slurm_options.iter().map(Into::into));
            Executor::Slurm(slurm)
        }
    };
    match arguments.output.as_ref().filter(|_| !arguments.dry_run) {
        None => {
            let size = loom::size_sweep(&arguments.plan, &how, terminal)?;
            report.set_each(&size);
            terminal.print(&(of_size(&size) + "\n"))?;
            done(of_size(&size))
        }
        Some(folder) => {
            let tally = loom::sweep(&arguments.plan, folder, &how, terminal)?;
            report.set_each(&tally);
            let message = of_tally(&tally, folder, how.retry.or(how.effort) == Some(Effort::Thorough));
            terminal.say(&message);
            done(message)
        }
    }
}

pub(crate) fn work(Work { folder, batch, threads }: &Work) -> Result<(), Error> {
    start_threads(*threads).and_then(|()| loom::work(folder, batch.as_deref()))
}

fn of_size(size: &Size) -> String {
    let mut points = counted(size.points, "point");
    if size.space > size.points as f64 {
        points += &format!(" of {}", size.space);
    }
    points.extend(size.waves.map(|waves| format!(", in {}", counted(waves, "wave"))));
    points.extend(
        size.rejected.filter(|&it| it > 0).map(|it| format!("; {it} cannot be built or exceed the limit on area")),
    );
    let mut work = format!("at most {}", counted(size.mappings, "mapping"));
    work.extend((size.fault_trials > 0).then(|| format!(", and {}", counted(size.fault_trials, "fault trial"))));
    format!(
        "{points}\n{}, with {} to record\n{work}",
        counted(size.kernels, "kernel"),
        counted(size.programs, "program")
    )
}

fn of_tally(tally: &Tally, folder: &Path, is_thorough: bool) -> String {
    let mut outcomes = Vec::from_iter(&tally.outcomes);
    outcomes.sort_by_key(|(outcome, _)| *outcome != "ok");
    let outcomes =
        Vec::from_iter(outcomes.iter().map(|(outcome, count)| format!("{count} {}", outcome.replace('_', " "))));
    let mut lines =
        vec![format!("{}: {}; {} on the front", counted(tally.points, "point"), outcomes.join(", "), tally.pareto)];
    if tally.could_reach_front > 0 {
        let points = counted(tally.could_reach_front, "unsettled point");
        let way = if is_thorough { "another --seed searches anew" } else { "--retry thorough searches again" };
        lines.push(format!("{points} could still reach the front: {way}"));
    }
    if tally.units_reused > 0 {
        lines.push(format!(
            "{} of {} units of work were done already",
            tally.units_reused,
            tally.units_reused + tally.units_done
        ));
    }
    lines.push(format!("wrote results.csv, pareto.csv and report.html in {}", folder.display()));
    lines.join("\n  ")
}
