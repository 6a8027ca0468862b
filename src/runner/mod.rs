//! Running a program with its kernels simulated.

mod given;
mod recovery;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use loom_frontend::Lowered;
use loom_model::{Certificate, Dataflow, Elastic, Error, Fabric, Liveness, Mapping, Place, files};
use loom_simulation::{Ending, Engine, Fault, Process, RUNTIME_SOURCE, Stage, Waveform};
use serde::Serialize;

use self::recovery::Recovery;
use crate::{Failure, Intervals, Job, Mapped, Observer, Options, Outcome, Progress, inputs, read_fabric};

/// Enough that the DFG engine shows the graph's own limits and not its buffers'.
pub(crate) const DFG_SLOTS: u32 = 256;
pub(crate) const OWN_SLOTS: &str = "give each net slots of its own, with a greater `operand_buffer_size`, `per_instruction` \
    buffers or `reserved_slots`; or try another --seed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum EngineKind {
    /// The graph alone, with the fabric's latencies and no mapping.
    Dfg,
    /// The mapped fabric, cycle by cycle.
    #[default]
    Cgra,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    pub engine: EngineKind,
    /// With none, kernels are mapped on `default`, and given mappings keep their own fabrics.
    pub fabric: Option<Fabric>,
    /// Files that are used as they are, with no search.
    pub mappings: Vec<PathBuf>,
    /// Ends the run, before the program starts, if a kernel would stay on the host.
    pub require_mapped: bool,
    /// Names or globs of the resources that are out of order.
    pub disabled: Vec<String>,
    /// Those among them that are not.
    pub enabled: Vec<String>,
    /// As for a [`Job`].
    pub drops_stale_clauses: bool,
    pub arguments: Vec<OsString>,
    /// Where to write a VCD waveform of the launches.
    pub trace: Option<PathBuf>,
    /// Where to write the constraints with the clauses that deadlocks have taught, however the run ends.
    pub learned: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct KernelRun {
    pub name: String,
    pub accelerated: bool,
    /// Why it stayed on the host.
    pub reason: Option<String>,
    pub ops: usize,
    /// Those that were simulated, and matched native execution.
    pub launches: u64,
    /// Summed over those launches.
    pub cycles: u64,
    pub firings: u64,
    /// The time that simulating them took.
    pub simulation_seconds: f64,
    /// The tries at a launch that deadlocked, which count for none of the above, and the repairs that followed.
    pub deadlocks: usize,
    pub repairs: usize,
    /// The fabric that it was mapped on, and the links that its last mapping uses there.
    pub fabric: Option<String>,
    pub links: Option<usize>,
    /// Those of its mapping: see [`Intervals`].
    pub ii: Option<f64>,
    pub ii_bound: Option<f64>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Run {
    pub kernels: Vec<KernelRun>,
    /// Whether every simulated launch matched. `None` if the program did not get to its end or to a mismatch.
    pub matches_native: Option<bool>,
    /// How the program ended by itself.
    pub status: Option<ExitStatus>,
    /// What the program was doing, if it ended during a launch.
    pub ended_while: Option<String>,
    /// For the first kernel that is proved not to fit.
    pub certificate: Option<Certificate>,
    /// Why Loom ended the run.
    pub failure: Option<Failure>,
}

/// Builds the program in `sources`, maps its kernels, and runs it once on Loom's own standard streams. Each launch is
/// simulated, and checked against the native kernel from the same memory. One that deadlocks is tried again on a
/// repaired mapping, unless the mapping was given.
pub fn run(sources: &[PathBuf], options: &Options, how: &RunOptions, observer: &dyn Observer) -> Run {
    let mut runner = Runner { options, how, observer, run: Run::default(), marked: Vec::new(), recoveries: Vec::new() };
    let failure = runner.execute(sources).err();
    let unsaved = how.learned.as_ref().and_then(|path| runner.save_learned(path).err());
    if let (Some(_), Some(error)) = (&failure, &unsaved) {
        observer.warning(error);
    }
    Run { failure: failure.or(unsaved.map(Failure::from)), ..runner.run }
}

impl KernelRun {
    fn describe(&mut self, mapping: &Mapping) {
        (self.fabric, self.links) = (Some(mapping.fabric.name.clone()), Some(mapping.links()));
        let Intervals { ii, ii_bound, .. } = Intervals::of(mapping);
        (self.ops, self.ii, self.ii_bound) = (mapping.graph.nodes.len(), Some(ii), Some(ii_bound));
    }
}

impl Run {
    /// The program's exit status as a shell gives it.
    pub fn exit_code(&self) -> Option<i32> {
        self.status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)))
    }
}

struct Runner<'a> {
    options: &'a Options,
    how: &'a RunOptions,
    observer: &'a dyn Observer,
    run: Run,
    /// The names of the program's kernels.
    marked: Vec<String>,
    /// For each accelerated kernel, if the engine is one that has mappings.
    recoveries: Vec<Recovery>,
}

impl Runner<'_> {
    fn execute(&mut self, sources: &[PathBuf]) -> Result<(), Failure> {
        let stop = &self.options.search.stop;
        if let Some(path) =
            self.how.trace.as_ref().filter(|path| path.extension().is_some_and(|it| !it.eq_ignore_ascii_case("vcd")))
        {
            return Err(Error::invalid("a trace is written as VCD")
                .at(Place::file(path))
                .help("end its name in .vcd")
                .into());
        }
        let fabric = self.how.fabric.clone().map_or_else(|| read_fabric("default"), Ok)?;
        let program = inputs::compile(sources, self.options, self.observer)?;
        self.marked.clone_from(&program.marked);
        let given = self.given_mappings(&program.kernels)?;
        match program.kernels.is_empty().then(|| inputs::no_kernel(sources)) {
            Some(error) if self.how.require_mapped => return Err(error.into()),
            Some(warning) => self.observer.warning(&warning),
            None => {}
        }

        let (mut accelerated, mut engines) = (Vec::<&Lowered>::new(), Vec::new());
        for kernel in &program.kernels {
            let mut entry = KernelRun { name: kernel.name.clone(), ..KernelRun::default() };
            let prepared = inputs::lowered(kernel).map_err(Failure::from).and_then(|lowered| {
                let given = given.iter().find(|mapping| mapping.graph.name == kernel.name);
                engines.push(self.engine(&lowered.graph, given, &fabric, &mut entry)?);
                accelerated.push(lowered);
                Ok(())
            });
            (entry.accelerated, entry.reason) = (prepared.is_ok(), prepared.as_ref().err().map(Failure::to_string));
            self.run.kernels.push(entry);
            if let Some(failure) = prepared.err().filter(|it| {
                self.how.require_mapped || stop.is_due() || matches!(it.outcome, Outcome::Failed | Outcome::Invalid)
            }) {
                return Err(failure);
            }
        }

        self.observer.progress(Progress { stage: "link", done: 0, total: 1 });
        let executable = program.link(&accelerated, RUNTIME_SOURCE)?;
        self.observer.pause();
        let name = Path::new(sources[0].file_stem().unwrap_or_default());
        let mut serve = |engines: &mut [Engine], waveform: Option<&mut Waveform>| {
            let process = Process::spawn(&executable, name, &self.how.arguments)
                .map_err(|cause| Error::invalid(format!("the program cannot be started: {cause}")))?;
            let mut recover = |kernel: usize, launches: u64, fault: &Fault| {
                self.recoveries.get_mut(kernel)?.recover(launches + 1, fault, &self.options.search, self.observer)
            };
            Ok::<_, Error>(process.serve(engines, waveform, &mut recover, &|| stop.is_due()))
        };
        // A launch that fails is when a waveform is most wanted, so it is written however the program ends.
        let ending = match &self.how.trace {
            None => serve(&mut engines, None)?,
            Some(path) => files::stream_atomically(path, |file| {
                let mut waveform = Waveform::new(&engines)?;
                let ending = serve(&mut engines, Some(&mut waveform));
                waveform.finish(file).map(|()| ending)
            })??,
        };
        self.conclude(ending)
    }

    fn job(&self, graph: &Dataflow, fabric: &Fabric) -> Result<Job, Error> {
        let constraints = self.options.constraints.in_program(&graph.name, &self.marked);
        let mut job = Job { constraints, ..Job::new(graph.clone(), fabric.clone()) };
        job.drops_stale_clauses = self.how.drops_stale_clauses;
        self.how.disabled.iter().try_for_each(|pattern| job.disable(pattern))?;
        self.how.enabled.iter().try_for_each(|pattern| job.enable(pattern))?;
        Ok(job)
    }

    fn engine(
        &mut self,
        graph: &Dataflow,
        given: Option<&Mapping>,
        fabric: &Fabric,
        entry: &mut KernelRun,
    ) -> Result<Engine, Failure> {
        entry.ops = graph.nodes.len();
        if self.how.engine == EngineKind::Dfg {
            let fabric = given.map_or(fabric, |mapping| &mapping.fabric);
            let latencies = Elastic::new(graph, fabric).least_latencies();
            return Ok(Engine::dfg(graph, DFG_SLOTS, |node| latencies[node]));
        }
        let job = self.job(graph, fabric)?;
        let mapped =
            given.cloned().map(Mapped::Verified).map_or_else(|| job.map(&self.options.search, self.observer), Ok)?;
        if let Mapped::Infeasible { certificate, .. } = &mapped {
            self.run.certificate.get_or_insert_with(|| certificate.clone());
        }
        let mapping = mapped.mapping(graph, fabric)?;
        entry.describe(mapping);
        if let Liveness::NotEstablished(cause) = mapping.liveness() {
            self.observer.warning(&Error::invalid(format!("`{}` might deadlock: {cause}", graph.name)).help(OWN_SLOTS));
        }
        let engine = Engine::cgra(mapping).map_err(|fault| Failure::new(Outcome::Failed, fault.to_string()))?;
        self.recoveries.push(Recovery::new(mapping.clone(), given.is_none().then_some(job)));
        Ok(engine)
    }

    fn save_learned(&self, path: &Path) -> Result<(), Error> {
        let mut learned = self.recoveries.iter().filter_map(Recovery::clauses);
        let set = learned.try_fold(self.options.constraints.clone(), |set, clauses| set.with(&clauses))?;
        files::write_atomically(path, set.text())
    }

    fn conclude(&mut self, Ending { status, during, usage }: Ending) -> Result<(), Failure> {
        let mut accelerated = Vec::from_iter(self.run.kernels.iter_mut().filter(|kernel| kernel.accelerated));
        for (kernel, usage) in accelerated.iter_mut().zip(usage) {
            (kernel.launches, kernel.cycles) = (usage.launches, usage.cycles);
            (kernel.firings, kernel.simulation_seconds) = (usage.firings, usage.time.as_secs_f64());
        }
        accelerated.iter_mut().zip(&self.recoveries).for_each(|(kernel, recovery)| recovery.report(kernel));
        let recovery = during.and_then(|(number, _)| self.recoveries.get(number));
        let during = during.map(|(number, stage)| (&accelerated[number], stage));
        match status {
            Ok(status) => {
                self.run.ended_while = during.map(|(kernel, stage)| match stage {
                    Stage::Native => format!("running `{}` natively", kernel.name),
                    Stage::Simulated => format!("waiting for `{}` to be simulated", kernel.name),
                });
                (self.run.status, self.run.matches_native) = (Some(status), Some(true));
                Ok(())
            }
            Err(Fault::Stopped) => {
                Err(Failure::new(Outcome::Incomplete, "the program was stopped, by the time limit or a signal"))
            }
            Err(fault @ Fault::Disconnected) => Err(Failure::new(Outcome::Unsupported, fault.to_string())),
            Err(fault) => {
                let launch = during.map(|(kernel, _)| format!("launch {} of `{}`: ", kernel.launches + 1, kernel.name));
                self.run.matches_native = Some(false);
                let failure = Failure::new(Outcome::Failed, format!("{}{fault}", launch.unwrap_or_default()));
                Err(match recovery {
                    Some(recovery) => recovery.explain(failure, self.how.learned.as_deref()),
                    None => failure,
                })
            }
        }
    }
}
