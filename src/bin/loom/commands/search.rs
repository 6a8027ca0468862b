//! The commands that end in a mapping: `map`, `replay` and `repair`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use loom::system::{Deployment, Plan, is_package, read_system, read_tasks_for};
use loom::tiles::{Program, print_layout};
use loom::{
    ConstraintSet, Dataflow, Error, Fabric, Failure, Intervals, Job, Mapped, Mapping, Options, Repair, RunOptions,
};
use loom_model::files::write_atomically;
use loom_model::system::TaskGraph;

use super::{Ending, Success, done, impossible};
use crate::arguments::{self, Map, Search};
use crate::paths::{Neighbour, is_json, is_mlir};
use crate::report::Report;
use crate::summary;
use crate::terminal::Terminal;

/// What the three have in common.
pub(super) struct Searcher<'a> {
    pub(super) sources: &'a [PathBuf],
    pub(super) search: &'a Search,
    pub(super) output: Option<&'a PathBuf>,
    /// If the output is to be a package: the one whose other members it has.
    pub(super) package: Option<&'a Path>,
    pub(super) options: &'a Options,
    pub(super) terminal: &'a Terminal,
    pub(super) report: &'a mut Report,
}

impl Searcher<'_> {
    pub(super) fn map(mut self, arguments: &Map) -> Ending {
        self.promise(&["links", "ii", "ii_bound"]);
        let old = arguments.from.as_deref().map(loom::read_mapping).transpose()?;
        if let Some(program) = Program::read(self.sources)?.filter(|_| !arguments.system) {
            return self.map_tiles(program, old.as_ref());
        }
        let (graph, constraints) = self.read(old.as_ref(), arguments.system)?;
        let fabric = if graph.tasks.is_some() { Some(self.system(old.as_ref())?) } else { self.options.fabric.clone() };
        let job = self.completed(
            constraints,
            match (&old, fabric) {
                (Some(old), fabric) => Job::revising(old, Some(graph), fabric),
                (None, Some(fabric)) => Job::new(graph, fabric),
                (None, None) => Job::new(graph, loom::read_fabric("default")?),
            },
        )?;
        let started = Instant::now();
        let mapped = self.searched(&job, old.as_ref())?;
        self.report.set("map_seconds", started.elapsed().as_secs_f64());
        let message = self.conclude(&job, &mapped)?;
        self.terminal.say(&message);
        done(message)
    }

    /// Afresh, or by improving on `old`.
    pub(super) fn searched(&self, job: &Job, old: Option<&Mapping>) -> Result<Mapped, Error> {
        match old {
            Some(old) => Ok(job.improve(old, &self.options.search, self.terminal)?.mapped),
            None => job.map(&self.options.search, self.terminal),
        }
    }

    pub(super) fn repair(mut self, arguments: &arguments::Repair) -> Ending {
        self.promise(&["links", "ii", "ii_bound", "moved_ops", "rerouted_nets"]);
        self.report.set("minimal", false);
        if let Some(program) = Program::read(std::slice::from_ref(&arguments.mapping))? {
            return self.repair_layout(arguments, program);
        }
        let old = loom::read_mapping(&arguments.mapping)?;
        let is_of_system = old.fabric.system.is_some();
        let fabric = if is_of_system { Some(self.system(Some(&old))?) } else { self.options.fabric.clone() };
        let edited = || self.read(Some(&old), false);
        let (graph, constraints) = (!arguments.inputs.is_empty()).then(edited).transpose()?.unzip();
        let constraints = constraints.unwrap_or_else(|| self.options.constraints.clone());
        let job = self.completed(constraints, Job::revising(&old, graph, fabric))?;

        Ok(self.repaired(&job, &old)?.1)
    }

    pub(super) fn repaired(&mut self, job: &Job, old: &Mapping) -> Result<(Mapping, Success), Failure> {
        let started = Instant::now();
        let Repair { mapped, is_minimal, changes, .. } = job.repair(old, &self.options.search, self.terminal)?;
        self.report.set("repair_seconds", started.elapsed().as_secs_f64());
        let message = self.conclude(job, &mapped)?;
        let (elastic, decisions) = old.decisions();
        let has_figure = old.fabric.device.is_none() && old.violations_in(&elastic).is_empty();
        let before = has_figure.then(|| match Plan::of(old) {
            Some(plan) => plan.makespan as f64,
            None => Intervals::of_decisions(&elastic, &decisions).ii,
        });
        let summary = summary::of_changes(&changes, is_minimal, before, self.report);
        self.terminal.say(&summary);
        self.terminal.say(&message);
        let message = format!("{}; {message}", summary.lines().next().unwrap_or_default());
        Ok((mapped.mapping(&job.graph, &job.fabric)?.clone(), done(message)?))
    }

    /// The one that is named, or else that of the old mapping or of the input.
    fn system(&self, old: Option<&Mapping>) -> Result<Fabric, Error> {
        match (&self.search.fabric, old) {
            (None, Some(old)) => Ok(old.fabric.clone()),
            (named, _) => read_system(
                &named
                    .clone()
                    .or(self.stored_input().map(|it| it.to_string_lossy().into()))
                    .unwrap_or("default".into()),
            ),
        }
    }

    fn stored_input(&self) -> Option<&PathBuf> {
        self.sources.first().filter(|it| is_package(it) || is_json(it))
    }

    fn read(&self, old: Option<&Mapping>, is_for_system: bool) -> Result<(Dataflow, ConstraintSet), Failure> {
        let mut options = self.options.clone();
        let was_for_system =
            old.is_some_and(|it| it.fabric.system.is_some()) || options.constraints.made_for() == Some(TaskGraph::NAME);
        if (is_for_system || was_for_system) && self.stored_input().is_none() {
            let (constraints, mut how) = (std::mem::take(&mut options.constraints), RunOptions::default());
            how.require_mapped = self.search.require_mapped;
            let mut job = match (old, self.system(old)?) {
                (Some(old), system) if old.fabric.system.is_some() => Job::revising(old, None, Some(system)),
                (_, system) => Job::new(Dataflow::default(), system),
            };
            self.hold_to(constraints, &mut job)?;
            return Ok((read_tasks_for(self.sources, &job, &options, &how, self.terminal)?, job.constraints));
        }
        options.fabric = options.fabric.or_else(|| Some(old?.fabric.clone()));
        match loom::read_constrained_graph(self.sources, old, &options, self.terminal)? {
            (graph, _) if is_for_system && graph.tasks.is_none() => {
                Err(Error::invalid(format!("`{}` is one graph, and --system takes a whole program", graph.name)).into())
            }
            read => Ok(read),
        }
    }

    /// These keys are in the report whatever the outcome.
    fn promise(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| self.report.set(key, ()));
    }

    /// Gives the job these constraints, and the faults of the command line.
    fn hold_to(&self, constraints: ConstraintSet, job: &mut Job) -> Result<(), Error> {
        job.constraints = constraints;
        job.drops_stale_clauses = self.search.drop_stale;
        let read = if job.fabric.system.is_some() { loom::read_system_faults } else { loom::read_faults };
        super::options::faults(self.search, read)?.iter().try_for_each(|pattern| job.disable(pattern))?;
        self.search.enable.iter().try_for_each(|pattern| job.enable(pattern))
    }

    pub(super) fn completed(&mut self, constraints: ConstraintSet, mut job: Job) -> Result<Job, Error> {
        self.report.set("ops", job.graph.nodes.len());
        self.hold_to(constraints, &mut job)?;
        if !job.constraints.is_empty() && job.constraints.for_kernel(&job.graph.name).is_empty() {
            job.constraints
                .check_kernels(&[&job.graph.name])
                .unwrap_or_else(|it| loom::Observer::warning(self.terminal, &it));
        }
        Ok(job)
    }

    /// Writes what the search left, and describes a verified mapping.
    pub(super) fn conclude(&mut self, job: &Job, mapped: &Mapped) -> Result<String, Failure> {
        let keep =
            |neighbour: Neighbour, mapping: &Mapping, what: &str| match self.output.and_then(|it| neighbour.of(it)) {
                Some(path) => write_atomically(&path, &mapping.to_json())
                    .map(|()| Some((format!("{what} is in {}", path.display()), path))),
                None => Ok(None),
            };
        let failure = match mapped.mapping(&job.graph, &job.fabric) {
            Ok(mapping) => {
                match (self.output, self.package) {
                    (Some(folder), Some(package)) => Deployment::open(package)?.write_with(mapping, folder)?,
                    (Some(path), _) if is_mlir(path) => {
                        write_atomically(path, &print_layout(mapping, loom::Keep::All))?
                    }
                    (output, _) => output.map_or(Ok(()), |path| write_atomically(path, &mapping.to_json()))?,
                }
                let has_wishes = job.constraints.has_weights();
                let unmet = if has_wishes { job.check(mapping)?.unmet } else { Vec::new() };
                return Ok(summary::of_mapping(mapping, self.report) + &summary::of_wishes(&unmet, self.report));
            }
            Err(failure) => failure,
        };
        match mapped {
            Mapped::Infeasible { certificate, .. } => return Err(impossible::explain(self, certificate, failure)),
            Mapped::Incomplete { best: Some(best), .. } => {
                let kept = keep(Neighbour::Incomplete, best, "the best verified mapping so far")?;
                kept.inspect(|(words, _)| self.terminal.say(words));
            }
            Mapped::Incomplete { partial: Some(partial), .. } => {
                let kept = keep(Neighbour::Partial, &partial.mapping, "the best partial mapping, for `loom repair`,")?;
                self.terminal.failure(&failure);
                summary::of_hot_spots(&partial.hot_spots, self.report).inspect(|words| self.terminal.say(words));
                self.report.set("partial", kept.inspect(|(words, _)| self.terminal.say(words)).map(|(_, path)| path));
            }
            _ => {}
        }
        Err(failure)
    }
}
