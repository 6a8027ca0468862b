//! The commands that run a program: `run` and `capture`.

use loom::{Captured, Options, Outcome, RunOptions, Stop};
use serde_json::json;

use super::impossible::{self, save_certificate};
use super::options::{faults, start};
use super::search::Searcher;
use super::{Ending, Success};
use crate::arguments::{Capture, Run};
use crate::report::Report;
use crate::summary;
use crate::terminal::Terminal;

pub(super) fn run(arguments: &Run, options: &Options, terminal: &Terminal, report: &mut Report) -> Ending {
    report.set("matches_native", ());
    report.set("kernels", [(); 0]);
    let mut how = RunOptions::default();
    how.engine = arguments.engine.into();
    (how.stalls, how.tools) = (arguments.stalls, super::rtl::tools(arguments.local_config.as_deref())?);
    how.name.clone_from(&arguments.program_name);
    how.fabric = options.fabric.clone();
    how.mappings.clone_from(&arguments.mappings);
    how.arguments.clone_from(&arguments.arguments);
    how.trace.clone_from(&arguments.trace);
    how.learned.clone_from(&arguments.learned);
    how.drops_stale_clauses = arguments.search.drop_stale;
    how.enabled.clone_from(&arguments.search.enable);
    how.disabled = faults(&arguments.search, loom::read_faults)?;
    how.require_mapped = arguments.search.require_mapped;

    let run = loom::run(&arguments.sources, options, &how, terminal);
    report.set("matches_native", run.matches_native);
    report.set("kernels", &run.kernels);
    report.set("exit_code", run.exit_code());
    if let Some(certificate) = &run.certificate {
        let mut searcher = Searcher {
            sources: &arguments.sources,
            search: &arguments.search,
            output: None,
            package: None,
            options,
            terminal,
            report,
        };
        match run.failure.clone().filter(|failure| failure.outcome == Outcome::Infeasible) {
            Some(verdict) => return Err(impossible::explain(&mut searcher, certificate, verdict)),
            None => save_certificate(&arguments.search, certificate)?,
        }
    }
    run.failure.clone().map_or(Ok(()), Err)?;

    run.kernels
        .iter()
        .flat_map(|kernel| summary::of_kernel(kernel, Some(how.engine)))
        .for_each(|line| terminal.say(&line));
    let message = summary::of_program(&run);
    terminal.say(&message);
    Ok(Success { message, exit_code: run.exit_code().unwrap_or(0) as u8 })
}

pub(super) fn capture(
    Capture { output, resources, program }: &Capture,
    stop: &Stop,
    terminal: &Terminal,
    report: &mut Report,
) -> Ending {
    let Captured { kernels, status, .. } =
        loom::capture(program[0].as_ref(), &program[1..], output, &start(resources, stop)?)?;
    let exit_code = loom::exit_code(status).unwrap_or(0);
    report.set(
        "kernels",
        Vec::from_iter(kernels.iter().map(|(name, launches)| json!({"name": name, "launches": launches}))),
    );
    report.set("exit_code", exit_code);
    let each =
        kernels.iter().map(|(name, launches)| format!("{name}, {}", summary::count(*launches, "launch", "launches")));
    let message = format!("captured in {}: {}", output.display(), Vec::from_iter(each).join("; "));
    terminal.say(&message);
    Ok(Success { message, exit_code: exit_code as u8 })
}
