//! What the commands do with programs for tile arrays.

use std::collections::BTreeMap;
use std::time::Instant;

use loom::tiles::{Part, Program};
use loom::{ConstraintSet, Error, Failure, Job, Liveness, Mapped, Mapping, Observer, Place};
use loom_model::files::write_atomically;

use super::search::Searcher;
use super::{Ending, done};
use crate::arguments::Repair;
use crate::paths::{is_mlir, numbered};
use crate::report::Report;
use crate::summary::{counted, listed};
use crate::terminal::Terminal;

impl Searcher<'_> {
    /// Maps each part in turn. They all go into an MLIR output, and otherwise the second is written to `M.2.json`, and so on.
    pub(super) fn map_tiles(self, mut program: Program, old: Option<&Mapping>) -> Ending {
        let Self { sources, search, output, options, terminal, report, .. } = self;
        let fabric = options.fabric.as_ref().or(old.map(|it| &it.fabric));
        let parts = program.parts(options.kernel.as_deref(), fabric, false, terminal)?;
        let (mut mappings, mut messages, mut seconds) = (Vec::new(), Vec::new(), 0.0);
        for (number, part) in (1..).zip(&parts) {
            let own = output.filter(|it| !is_mlir(it)).map(|path| numbered(path, number));
            let mut searcher =
                Searcher { sources, search, output: own.as_ref(), package: None, options, terminal, report };
            let job = Job::new(part.graph.clone(), part.fabric.clone());
            let job = old.map_or(job, |old| Job::revising(old, Some(part.graph.clone()), Some(part.fabric.clone())));
            let job = searcher.completed(part.constraints(&sources[0], &options.constraints)?, job)?;
            let started = Instant::now();
            let mapped = searcher.searched(&job, old)?;
            seconds += started.elapsed().as_secs_f64();
            searcher.report.set("map_seconds", seconds);
            let message = searcher.conclude_part(&program, part, &job, &mapped)?;
            terminal.say(&message);
            messages.push(message);
            mappings.push(mapped.mapping(&job.graph, &job.fabric)?.clone());
        }
        report.set("links", mappings.iter().map(Mapping::links).sum::<usize>());
        if let Some(path) = output.filter(|it| is_mlir(it)) {
            write_atomically(path, &program.with_mappings(&Vec::from_iter(parts.iter().zip(&mappings)))?)?;
        }
        done(messages.join("\n"))
    }

    /// A deadlock is told beside any other cause, and leaves no mapping.
    fn conclude_part(&mut self, program: &Program, part: &Part, job: &Job, mapped: &Mapped) -> Result<String, Failure> {
        let Mapped::Verified(mapping) = mapped else {
            part.check_progress().unwrap_or_else(|deadlock| self.terminal.failure(&deadlock));
            return self.conclude(job, mapped);
        };
        part.check_progress().inspect_err(|_| self.report.set("progress", "refuted"))?;
        let cycles = program.rehearse(part, mapping)?;
        self.report.set("estimated_cycles", cycles);
        let estimate = cycles.map(|it| format!("\n  an estimated {it} cycles"));
        Ok(self.conclude(job, mapped)? + &estimate.unwrap_or_default())
    }

    /// Repairs the layout in a file: that of its own program, or one of the input.
    pub(super) fn repair_layout(mut self, arguments: &Repair, mut program: Program) -> Ending {
        let (path, options, nothing) = (&arguments.mapping, self.options, ConstraintSet::default());
        let (demanded, fabric) = loom::tiles::read_layout(path, options.fabric.as_ref())?;
        let (graph, part) = if program.is_layout_alone() {
            let lacking = Error::invalid("this is the layout of another graph").at(Place::file(path));
            arguments.inputs.first().ok_or(lacking.help("give that with --input"))?;
            let mut options = options.clone();
            (options.constraints, options.fabric) = (demanded.clone(), Some(fabric.clone()));
            (loom::read_constrained_graph(&arguments.inputs, None, &options, self.terminal)?.0, None)
        } else {
            let part = program.only_part(None, Some(&fabric), true, self.terminal)?;
            (part.graph.clone(), Some(part))
        };
        let mut job = Job::new(graph, fabric);
        job.constraints = demanded;
        let old = loom::tiles::suggested(&job, &options.search)?;
        let wishes = part.as_ref().map(|it| it.constraints(path, &options.constraints)).transpose()?;
        (job.constraints, job.disabled) = (nothing, old.disabled.clone());
        let mut job = self.completed(wishes.unwrap_or_else(|| options.constraints.clone()), job)?;
        job.drops_stale_clauses |= part.is_some();
        let text = self.output.take_if(|it| is_mlir(it));
        let (mapping, ending) = self.repaired(&job, &old)?;
        if let Some(path) = text {
            let own = part.map(|part| program.with_mappings(&[(&part, &mapping)])).transpose()?;
            write_atomically(path, &own.unwrap_or_else(|| loom::tiles::print_layout(&mapping, loom::Keep::All)))?;
        }
        Ok(ending)
    }
}

/// Checks the switchboxes of a file against its flows.
pub(super) fn verify(program: &Program, terminal: &Terminal, report: &mut Report) -> Ending {
    let (links, progress) = program.verify_routes()?;
    report.set("links", links);
    report.set("progress", <&str>::from(&progress));
    if let Liveness::NotEstablished(cause) = progress {
        terminal.warning(&Error::invalid(format!("progress is not established: {cause}")));
    }
    let message = format!("every flow reaches its ends and no others, on {}", counted(links, "link"));
    terminal.print(&format!("{message}\n"))?;
    done(message)
}

/// Describes a legal mapping on a tile array.
pub(crate) fn of_mapping(mapping: &Mapping, report: &mut Report) -> String {
    let (elastic, decisions) = mapping.decisions();
    let (problem, progress, mut users) = (&elastic.problem, elastic.liveness(&decisions), BTreeMap::<_, Vec<_>>::new());
    for (net, hop) in decisions.solution.routes.entries().flat_map(|(net, all)| all.iter().map(move |it| (net, it))) {
        if let Some(channel @ loom_model::tiles::Piece::Channel(..)) = elastic.piece(hop.resource) {
            users.entry(channel.to_string()).or_default().push(&problem.nets[net].name);
        }
    }
    users.retain(|_, nets| nets.len() > 1);
    report.set("links", mapping.links());
    report.set("progress", <&str>::from(&progress));
    report.set("packet_ids", &mapping.ids);
    report.set("shared_channels", &users);
    report.set("identity", report.is_wanted().then(|| mapping.identity()));
    let sharers =
        users.iter().map(|(channel, nets)| format!("{channel} is shared, by packet ids: {}", loom_model::sample(nets)));
    let doubt = if let Liveness::NotEstablished(cause) = progress { Some(cause) } else { None };
    format!(
        "{}: {} and {} on {}, verified{}{}",
        mapping.graph.name,
        counted(problem.nets.len(), "stream"),
        counted(mapping.links(), "link"),
        mapping.fabric.name,
        listed(sharers),
        listed(doubt.into_iter().map(|cause| format!("progress is not established: {cause}")))
    )
}
