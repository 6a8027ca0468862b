//! The kernels of a plan's workloads: each program is compiled once, and recorded once for all sweeps in a folder.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use loom_mapping::Progress;
use loom_model::{Dataflow, Error, Identity, files, free_name};
use rayon::prelude::*;

use crate::folder::{Cache, Entry, Folder};
use crate::plan::{Axis, Effect, Foundation};
use crate::work::{Finding, key_of};
use crate::{Choice, Compiled, Halt, Plan, Tools, Workload};

pub(crate) struct Kernel {
    /// No other has it.
    pub(crate) name: String,
    pub(crate) weight: f64,
    /// As it is compiled with no choices.
    pub(crate) graph: Dataflow,
    pub(crate) recording: Option<Identity>,
    /// Its workload, and its place among that one's kernels.
    source: (usize, usize),
}

pub(crate) struct Kernels<'a> {
    plan: &'a Plan,
    tools: Tools<'a>,
    pub(crate) all: Vec<Kernel>,
    /// In a sweep that takes programs whole, all that each program's runs depend on.
    pub(crate) keys: Vec<Identity>,
    /// For each workload, until it is recorded.
    compiled: Vec<Compiled<'a>>,
    /// The graphs of a workload under the choices that concern it.
    variants: BTreeMap<(usize, Vec<Choice>), Vec<Identity>>,
}

impl Kernel {
    /// What a software axis may call it, or one of its loops.
    fn targets(&self) -> impl Iterator<Item = String> {
        let (name, labels) = (&self.graph.name, self.graph.loops.iter().filter_map(|it| it.label.as_ref()));
        labels.flat_map(move |label| [label.clone(), format!("{name}.{label}")]).chain([name.clone()])
    }
}

impl<'a> Kernels<'a> {
    pub(crate) fn compile(plan: &'a Plan, tools: Tools<'a>) -> Result<Self, Error> {
        (tools.on_progress)(Progress::new("compile", 0, 1));
        let compile = |it: &Workload| tools.compiler.compile(it, &[]).map_err(|error| error.at(it.place.clone()));
        let compiled: Vec<_> = plan.workloads.par_iter().map(compile).collect();
        let mut compiled = compiled.into_iter().collect::<Result<Vec<_>, _>>()?;
        // Launches cannot be replayed on a static schedule, and all points have to be measured alike.
        if plan.foundations.iter().any(Foundation::has_clock) {
            compiled.iter_mut().for_each(|it| it.record = None);
        }

        let all = list(plan, &compiled)?;
        check_targets(plan, &all)?;
        let mut kernels = Self { plan, tools, all, keys: Vec::new(), compiled, variants: BTreeMap::new() };
        if plan.takes_programs_whole() {
            kernels.take_programs_whole()?;
        }
        Ok(kernels)
    }

    /// Each is then one kernel, named after its first file unless it has a name, and is not recorded.
    fn take_programs_whole(&mut self) -> Result<(), Error> {
        self.all.retain(|kernel| kernel.source.1 == 0);
        let mut taken = HashSet::new();
        for ((workload, compiled), kernel) in self.plan.workloads.iter().zip(&mut self.compiled).zip(&mut self.all) {
            self.keys.push(key(workload, compiled)?);
            compiled.record = None;
            let stem = || workload.files[0].file_stem().unwrap_or_default().to_string_lossy().into();
            kernel.name = untaken(workload.name.clone().unwrap_or_else(stem), &mut taken);
        }
        Ok(())
    }

    pub(crate) fn programs(&self) -> usize {
        self.compiled.iter().filter(|it| it.record.is_some()).count()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &PathBuf> {
        self.compiled.iter().flat_map(|it| &it.headers)
    }

    /// Runs the programs that the folder has no recording of.
    pub(crate) fn record(&mut self, Folder { journal, cache, .. }: &mut Folder) -> Result<(), Halt> {
        (self.tools.on_progress)(Progress::new("record", 0, 1));
        let record = |(workload, compiled): (&Workload, Compiled)| -> Result<_, Halt> {
            let key = key(workload, &compiled)?;
            let Some(record) = compiled.record else { return Ok(None) };
            if let Some(Finding::Recorded(recordings)) = journal.get(key) {
                return Ok(Some((key, recordings.clone())));
            }
            let stored = record()?.into_iter().map(|recording| {
                let bytes = postcard::to_stdvec(&recording).expect("a recording has only lists of known lengths");
                Ok((cache.put_bytes(&bytes)?, recording.launches()))
            });
            Ok(Some((key, stored.collect::<Result<Vec<_>, Error>>()?)))
        };
        let all: Vec<_> = self.plan.workloads.par_iter().zip(std::mem::take(&mut self.compiled)).map(record).collect();
        for (number, recorded) in all.into_iter().enumerate() {
            let Some((key, recordings)) = recorded? else { continue };
            for (kernel, &(file, launches)) in self.all.iter_mut().filter(|it| it.source.0 == number).zip(&recordings) {
                kernel.recording = Some(file);
                if launches == 0 {
                    let cause =
                        format!("the program never calls `{}`, which has to map and takes no cycles", kernel.name);
                    (self.tools.on_warning)(&Error::invalid(cause).at(self.plan.workloads[number].place.clone()));
                }
            }
            if journal.get(key).is_none() {
                journal.add(Entry { key, finding: Finding::Recorded(recordings) })?;
            }
        }
        Ok(())
    }

    /// The graph of each kernel, in the cache.
    pub(crate) fn graphs(&mut self, choices: &[Choice], cache: &Cache) -> Result<Vec<Identity>, Error> {
        if self.plan.takes_programs_whole() {
            return Ok(self.keys.clone());
        }
        let mut graphs = Vec::new();
        for (number, workload) in self.plan.workloads.iter().enumerate() {
            let kernels = || self.all.iter().filter(|kernel| kernel.source.0 == number);
            let concerns = |choice: &&Choice| kernels().flat_map(Kernel::targets).any(|it| it == choice.target);
            let variant = (number, Vec::from_iter(choices.iter().filter(concerns).cloned()));
            if !self.variants.contains_key(&variant) {
                let compiled = match &variant.1[..] {
                    [] => kernels().map(|kernel| kernel.graph.clone()).collect(),
                    choices => self.tools.compiler.compile(workload, choices)?.graphs,
                };
                self.variants
                    .insert(variant.clone(), compiled.iter().map(|it| cache.put(it)).collect::<Result<_, _>>()?);
            }
            graphs.extend(&self.variants[&variant]);
        }
        Ok(graphs)
    }

    /// Warns of each software axis whose values have all given the same graphs.
    pub(crate) fn warn_of_idle_axes(&self) {
        for axis in self.plan.axes.iter().filter(|axis| axis.values.len() > 1 && !self.plan.takes_programs_whole()) {
            let Effect::Software(knob, target) = &axis.effect else { continue };
            let is_its = |choice: &Choice| choice.knob == *knob && choice.target == *target;
            let mut seen = BTreeMap::new();
            let has_effect =
                self.variants.iter().filter(|(it, _)| it.1.iter().any(is_its)).any(|((workload, choices), graphs)| {
                    let others = Vec::from_iter(choices.iter().filter(|choice| !is_its(choice)));
                    *seen.entry((workload, others)).or_insert(graphs) != graphs
                });
            if !has_effect {
                let cause = format!("`{}` had no effect: the compiler gave the same graphs for each value", axis.name);
                (self.tools.on_warning)(&Error::invalid(cause).at(axis.place.clone()));
            }
        }
    }
}

/// The kernels of all workloads, in order, each under a name of its own.
fn list(plan: &Plan, compiled: &[Compiled]) -> Result<Vec<Kernel>, Error> {
    let (mut all, mut taken) = (Vec::new(), HashSet::new());
    for (number, (workload, Compiled { graphs, .. })) in plan.workloads.iter().zip(compiled).enumerate() {
        if graphs.iter().any(|graph| graph.design.is_some() != plan.is_of_tile_arrays) {
            let error =
                Error::invalid("tile arrays take `aie`, `air` and `spatial` programs, and no other fabric does");
            return Err(error.at(workload.place.clone()));
        }
        for (place, graph) in graphs.iter().enumerate() {
            let wanted = match &workload.name {
                Some(name) if graphs.len() > 1 => format!("{name}.{}", graph.name),
                name => name.as_ref().unwrap_or(&graph.name).clone(),
            };
            all.push(Kernel {
                name: untaken(wanted, &mut taken),
                weight: workload.weight,
                graph: graph.clone(),
                recording: None,
                source: (number, place),
            });
        }
    }
    Ok(all)
}

/// Refuses a software axis that is about no kernel and no loop.
fn check_targets(plan: &Plan, all: &[Kernel]) -> Result<(), Error> {
    let targets = Vec::from_iter(all.iter().flat_map(Kernel::targets));
    for Axis { effect, place, .. } in &plan.axes {
        if let Effect::Software(_, target) = effect
            && !targets.contains(target)
        {
            let error = Error::invalid(format!("no workload has a kernel or a loop label `{target}`"));
            return Err(error.at(place.clone()).expecting(target, targets.iter().map(String::as_str)));
        }
    }
    Ok(())
}

fn untaken(wanted: String, taken: &mut HashSet<String>) -> String {
    free_name(&wanted, "-", |name| taken.insert(name.clone()))
}

/// All that a recording is known to depend on. No path is part of it, so the plan and the folder may move.
fn key(workload: &Workload, Compiled { graphs, headers, flags, .. }: &Compiled) -> Result<Identity, Error> {
    let named = workload.arguments.iter().map(|argument| workload.folder.join(argument)).filter(|path| path.is_file());
    let paths = workload.files.iter().chain(headers).chain(&workload.reads).cloned().chain(named);
    let contents = paths.map(|path| Ok(Identity::of_bytes(&files::read_bytes(&path)?)));
    let contents = contents.collect::<Result<Vec<_>, Error>>()?;
    Ok(key_of(&(contents, graphs, flags, &workload.arguments)))
}
