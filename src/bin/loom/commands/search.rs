//! The commands that end in a mapping: `map`, `replay` and `repair`.

use std::path::PathBuf;
use std::time::Instant;

use loom::{ConstraintSet, Dataflow, Error, Failure, Intervals, Job, Mapped, Mapping, Options, Repair};
use loom_model::files::write_atomically;

use super::{Ending, done, impossible};
use crate::arguments::{self, Map, Search};
use crate::paths::Neighbour;
use crate::report::Report;
use crate::summary;
use crate::terminal::Terminal;

/// What the three have in common.
pub(super) struct Searcher<'a> {
    pub(super) sources: &'a [PathBuf],
    pub(super) search: &'a Search,
    pub(super) output: Option<&'a PathBuf>,
    pub(super) options: &'a Options,
    pub(super) terminal: &'a Terminal,
    pub(super) report: &'a mut Report,
}

impl Searcher<'_> {
    pub(super) fn map(mut self, arguments: &Map) -> Ending {
        self.promise(&["links", "ii", "ii_bound"]);
        let old = arguments.from.as_deref().map(loom::read_mapping).transpose()?;
        let fabric = self.options.fabric.clone();
        let (graph, constraints) = self.read(old.as_ref())?;
        let job = self.completed(
            constraints,
            match (&old, fabric) {
                (Some(old), fabric) => Job::revising(old, Some(graph), fabric),
                (None, Some(fabric)) => Job::new(graph, fabric),
                (None, None) => Job::new(graph, loom::read_fabric("default")?),
            },
        )?;
        let (started, settings) = (Instant::now(), &self.options.search);
        let mapped = match &old {
            Some(old) => job.improve(old, settings, self.terminal)?.mapped,
            None => job.map(settings, self.terminal)?,
        };
        self.report.set("map_seconds", started.elapsed().as_secs_f64());
        let message = self.conclude(&job, &mapped)?;
        self.terminal.say(&message);
        done(message)
    }

    pub(super) fn repair(mut self, arguments: &arguments::Repair) -> Ending {
        self.promise(&["links", "ii", "ii_bound", "moved_ops", "rerouted_nets"]);
        self.report.set("minimal", false);
        let old = loom::read_mapping(&arguments.mapping)?;
        let fabric = self.options.fabric.clone();
        let edited = || self.read(Some(&old));
        let (graph, constraints) = (!arguments.inputs.is_empty()).then(edited).transpose()?.unzip();
        let constraints = constraints.unwrap_or_else(|| self.options.constraints.clone());
        let job = self.completed(constraints, Job::revising(&old, graph, fabric))?;

        let started = Instant::now();
        let Repair { mapped, is_minimal, changes, .. } = job.repair(&old, &self.options.search, self.terminal)?;
        self.report.set("repair_seconds", started.elapsed().as_secs_f64());
        let message = self.conclude(&job, &mapped)?;
        let (elastic, decisions) = old.decisions();
        let before = old.violations_in(&elastic).is_empty().then(|| Intervals::of_decisions(&elastic, &decisions).ii);
        let summary = summary::of_changes(&changes, is_minimal, before, self.report);
        self.terminal.say(&summary);
        self.terminal.say(&message);
        done(format!("{}; {message}", summary.lines().next().unwrap_or_default()))
    }

    fn read(&self, old: Option<&Mapping>) -> Result<(Dataflow, ConstraintSet), Error> {
        let mut options = self.options.clone();
        options.fabric = options.fabric.or_else(|| Some(old?.fabric.clone()));
        loom::read_constrained_graph(self.sources, old, &options, self.terminal)
    }

    /// These keys are in the report whatever the outcome.
    fn promise(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| self.report.set(key, ()));
    }

    fn completed(&mut self, constraints: ConstraintSet, mut job: Job) -> Result<Job, Error> {
        self.report.set("ops", job.graph.nodes.len());
        job.constraints = constraints;
        job.drops_stale_clauses = self.search.drop_stale;
        super::faults(self.search)?.iter().try_for_each(|pattern| job.disable(pattern))?;
        self.search.enable.iter().try_for_each(|pattern| job.enable(pattern))?;
        if !job.constraints.is_empty() && job.constraints.for_kernel(&job.graph.name).is_empty() {
            job.constraints
                .check_kernels(&[&job.graph.name])
                .unwrap_or_else(|it| loom::Observer::warning(self.terminal, &it));
        }
        Ok(job)
    }

    /// Writes what the search left, and describes a verified mapping.
    fn conclude(&mut self, job: &Job, mapped: &Mapped) -> Result<String, Failure> {
        let keep =
            |neighbour: Neighbour, mapping: &Mapping, what: &str| match self.output.and_then(|it| neighbour.of(it)) {
                Some(path) => write_atomically(&path, &mapping.to_json())
                    .map(|()| Some((format!("{what} is in {}", path.display()), path))),
                None => Ok(None),
            };
        let failure = match mapped.mapping(&job.graph, &job.fabric) {
            Ok(mapping) => {
                self.output.map_or(Ok(()), |path| write_atomically(path, &mapping.to_json()))?;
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
