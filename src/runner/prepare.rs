//! Getting a program's kernels ready to launch: each tuned and mapped, or else split into loops that are.

use std::path::Path;

use loom_frontend::{Kernel, Lowered, Program};
use loom_model::{Certificate, Dataflow, Error, Fabric, Liveness, Mapping, Place};

use super::{EngineKind, KernelRun, OWN_SLOTS, RunOptions};
use crate::system::Spreader;
use crate::tune::{tuned, tuned_like, with_targets};
use crate::{Failure, Job, Mapped, Observer, Options, Outcome, inputs};

/// What one launch number runs.
pub(crate) struct Ready {
    pub(crate) graph: Dataflow,
    /// None on the engine that needs none.
    pub(crate) mapping: Option<Mapping>,
    /// What a deadlock is repaired under, unless the mapping was given.
    pub(crate) job: Option<Job>,
}

pub(crate) struct Preparer<'a> {
    options: Options,
    how: &'a RunOptions,
    observer: &'a dyn Observer,
    /// The names of the program's kernels.
    marked: Vec<String>,
    /// Those that no kernel has taken yet.
    given: Vec<(&'a Path, Mapping)>,
    pub(crate) kernels: Vec<KernelRun>,
    /// In the order of [`KernelRun::launched`].
    pub(crate) ready: Vec<(Lowered, Ready)>,
    /// For the first kernel that is proved not to fit.
    pub(crate) certificate: Option<Certificate>,
    /// With one, kernels are mapped on the modules of a system.
    pub(crate) spreader: Option<Spreader<'a>>,
}

impl<'a> Preparer<'a> {
    pub(crate) fn new(options: &Options, how: &'a RunOptions, observer: &'a dyn Observer) -> Self {
        let options = Options { fabric: how.fabric.clone().or(options.fabric.clone()), ..options.clone() };
        let (marked, given, kernels, ready, certificate) = Default::default();
        Self { options, how, observer, marked, given, kernels, ready, certificate, spreader: None }
    }

    pub(crate) fn program(&mut self, program: &mut Program) -> Result<(), Failure> {
        self.marked.clone_from(&program.marked);
        self.read_given(&Vec::from_iter(program.kernels.iter().map(|it| it.name.as_str())))?;
        for kernel in program.kernels.clone() {
            let (mut entry, ending) = self.attempt(&kernel);
            let ending = ending.and_then(|()| self.split(program, &kernel, &mut entry));
            self.kernels.push(entry);
            ending?;
        }
        self.options.choices.strays(self.ready.iter().map(|it| &it.0)).iter().for_each(|it| self.observer.remark(it));
        self.refuse_unused()
    }

    /// Kernels that are launched whatever happens, so each has to map.
    pub(crate) fn fixed(&mut self, kernels: Vec<Lowered>) -> Result<(), Failure> {
        self.marked = kernels.iter().map(|it| it.graph.name.clone()).collect();
        let names = self.marked.clone();
        self.read_given(&Vec::from_iter(names.iter().map(String::as_str)))?;
        kernels.iter().try_for_each(|lowered| self.prepare(lowered))?;
        self.refuse_unused()
    }

    /// The same kernels and parts, after the spreader has been told something new.
    pub(crate) fn again(&mut self) -> Result<(), Failure> {
        std::mem::take(&mut self.ready).iter().try_for_each(|(lowered, _)| self.prepare(lowered))?;
        KernelRun::launched(&mut self.kernels)
            .into_iter()
            .zip(&self.ready)
            .for_each(|(entry, it)| entry.describe(&it.1));
        self.kernels.iter_mut().for_each(KernelRun::add_up);
        Ok(())
    }

    /// An error ends the run.
    fn attempt(&mut self, kernel: &Kernel) -> (KernelRun, Result<(), Failure>) {
        let mut entry = KernelRun { name: kernel.name.clone(), ..KernelRun::default() };
        entry.ops = kernel.lowered.as_ref().map_or(0, |it| it.graph.nodes.len());
        let Err(failure) = inputs::lowered(kernel).map_err(Failure::from).and_then(|it| self.prepare(it)) else {
            entry.describe(&self.ready[self.ready.len() - 1].1);
            return (entry, Ok(()));
        };
        entry.reason = Some(failure.to_string());
        // What was picked and cannot be lowered was never asked for.
        let is_required = self.how.require_mapped && !(kernel.is_picked && kernel.lowered.is_err());
        if is_required
            || self.options.search.stop.is_due()
            || matches!(failure.outcome, Outcome::Failed | Outcome::Invalid)
        {
            return (entry, Err(failure));
        }
        self.observer
            .remark(&inputs::on_the_host(Error::invalid(failure.cause).at(failure.place).at(kernel.place.clone())));
        (entry, Ok(()))
    }

    fn split(&mut self, program: &mut Program, root: &Kernel, entry: &mut KernelRun) -> Result<(), Failure> {
        let mut split = |kernel: &Kernel| program.split(kernel, &root.name).unwrap_or_default().into_iter().rev();
        let mut open = if entry.accelerated { Vec::new() } else { split(root).collect() };
        while let Some(kernel) = open.pop() {
            let (part, ending) = self.attempt(&kernel);
            if !part.accelerated {
                open.extend(split(&kernel));
                entry.host_loops += usize::from(kernel.has_loops == Some(false));
            }
            entry.parts.push(part);
            ending?;
        }
        entry.add_up();
        Ok(())
    }

    fn prepare(&mut self, lowered: &Lowered) -> Result<(), Failure> {
        let given =
            self.given.iter().position(|it| it.1.graph.name == lowered.graph.name).map(|at| self.given.remove(at));
        let ready = match given {
            Some((path, mapping)) => self.take(lowered, path, mapping)?,
            None if let Some(spreader) = self.spreader.take() => self.spread(lowered, spreader)?,
            None => self.search(lowered)?,
        };
        if let Some(Liveness::NotEstablished(cause)) = ready.mapping.as_ref().map(Mapping::liveness) {
            self.observer
                .warning(&Error::invalid(format!("`{}` might deadlock: {cause}", ready.graph.name)).help(OWN_SLOTS));
        }
        self.ready.push((lowered.clone(), ready));
        Ok(())
    }

    fn spread(&mut self, lowered: &Lowered, mut spreader: Spreader<'a>) -> Result<Ready, Failure> {
        let first = spreader.spread(lowered, &mut |part, module| {
            self.options.fabric = Some(module.clone());
            Ok(self.search(part)?.mapping.expect("a system's engines need mappings"))
        });
        self.spreader = Some(spreader);
        first.map(|mapping| Ready { graph: mapping.graph.clone(), mapping: Some(mapping), job: None })
    }

    fn search(&mut self, lowered: &Lowered) -> Result<Ready, Failure> {
        let (graph, fabric) = (tuned(lowered, &self.options, self.observer), self.options.fabric_or_default());
        if self.how.engine == EngineKind::Dfg {
            return Ok(Ready { graph, mapping: None, job: None });
        }
        let mut job = self.job(&graph, fabric)?;
        let own = job.constraints.len();
        job.constraints = with_targets(job.constraints, lowered, &graph, &self.options, self.observer);
        let mapped = job.map(&self.options.search, self.observer)?;
        if let Mapped::Infeasible { certificate, .. } = &mapped {
            self.certificate.get_or_insert_with(|| certificate.clone());
        }
        let mapping = mapped.mapping(&graph, fabric)?.clone();
        if job.constraints.len() > own
            && job.check(&mapping)?.unmet.len() > self.job(&graph, fabric)?.check(&mapping)?.unmet.len()
        {
            let cause =
                format!("the target of `{}` is declined for some of its ops, which do not fit there", graph.name);
            self.observer.remark(&Error::invalid(cause).at(lowered.place.clone()));
        }
        Ok(Ready { graph, mapping: Some(mapping), job: Some(job) })
    }

    fn job(&self, graph: &Dataflow, fabric: &Fabric) -> Result<Job, Error> {
        let constraints = self.options.constraints.in_program(&graph.name, &self.marked);
        let mut job = Job { constraints, ..Job::new(graph.clone(), fabric.clone()) };
        job.drops_stale_clauses = self.how.drops_stale_clauses;
        self.how.disabled.iter().try_for_each(|pattern| job.disable(pattern))?;
        self.how.enabled.iter().try_for_each(|pattern| job.enable(pattern))?;
        Ok(job)
    }

    fn read_given(&mut self, kernels: &[&str]) -> Result<(), Failure> {
        self.options.fabric_or_default().check_is_elastic("simulator")?;
        for path in &self.how.mappings {
            let (mapping, invalid) =
                (crate::artifacts::read_mapping(path)?, |cause: String| Error::invalid(cause).at(Place::file(path)));
            let name = &mapping.graph.name;
            mapping.fabric.check_is_elastic("simulator").map_err(|error| error.at(Place::file(path)))?;
            if !kernels.iter().any(|it| name == it || name.starts_with(&format!("{it}."))) {
                return Err(invalid(format!("the program has no kernel `{name}`"))
                    .expecting(name, kernels.iter().copied())
                    .into());
            } else if let Some(fabric) =
                self.how.fabric.as_ref().filter(|it| it.identity() != mapping.fabric.identity())
            {
                return Err(invalid(format!("the mapping is for {}, not {}", mapping.fabric.name, fabric.name)).into());
            } else if self.given.iter().any(|earlier| earlier.1.graph.name == *name) {
                return Err(invalid(format!("`{name}` has a mapping already")).into());
            }
            self.given.push((path, mapping));
        }
        Ok(())
    }

    /// A given mapping has to be legal, and made for the kernel as it is now.
    fn take(&self, lowered: &Lowered, path: &Path, mapping: Mapping) -> Result<Ready, Failure> {
        let violations = self.job(&mapping.graph, &mapping.fabric)?.check(&mapping)?.violations;
        let graph = tuned_like(lowered, &mapping.graph, &self.options);
        if !mapping.graph.stands_for(&graph) {
            let cause = format!("the mapping is of another kernel, or another version of `{}`", graph.name);
            return Err(Error::invalid(cause)
                .at(Place::file(path))
                .help("`loom repair --input` brings it up to date")
                .into());
        } else if !violations.is_empty() {
            return Err(Failure::illegal(Place::file(path), &violations));
        }
        Ok(Ready { graph, mapping: Some(mapping), job: None })
    }

    fn refuse_unused(&self) -> Result<(), Failure> {
        self.given.first().map_or(Ok(()), |(path, mapping)| {
            let cause = format!("`{}` is not among what this program runs on the fabric", mapping.graph.name);
            Err(Error::invalid(cause).at(Place::file(path)).into())
        })
    }
}
