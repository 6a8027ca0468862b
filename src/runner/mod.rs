//! Running a program with its kernels simulated.

mod figures;
mod prepare;
mod recovery;
mod twins;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use loom_model::{Certificate, Elastic, Error, Fabric, Place, files};
use loom_simulation::{Ending, Engine, Fault, Process, RUNTIME_SOURCE, Stage, Waveform};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::figures::KernelRun;
pub(crate) use self::prepare::{Preparer, Ready};
use self::recovery::Recovery;
pub(crate) use self::twins::Twins;
use crate::driver::Payload;
use crate::rtl::Tools;
use crate::{Failure, Observer, Options, Outcome, Progress, inputs};

/// Enough that the DFG engine shows the graph's own limits and not its buffers'.
pub(crate) const DFG_SLOTS: u32 = 256;
pub(crate) const OWN_SLOTS: &str = "give each net slots of its own, with a greater `operand_buffer_size`, `per_instruction` \
    buffers or `reserved_slots`; or try another --seed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, Serialize, Deserialize, JsonSchema)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EngineKind {
    /// The graph alone, with the fabric's latencies and no mapping.
    Dfg,
    /// The mapped fabric, cycle by cycle.
    #[default]
    Cgra,
    /// That, and then the fabric's SystemVerilog under Verilator, which has to agree with it.
    Rtl,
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
    /// As for a [`Job`](crate::Job).
    pub drops_stale_clauses: bool,
    /// What the program takes itself to be called. With none, it is the stem of its first file.
    pub name: Option<PathBuf>,
    pub arguments: Vec<OsString>,
    /// Where to write a VCD waveform of the launches.
    pub trace: Option<PathBuf>,
    /// Where to write the constraints with the clauses that deadlocks have taught, however the run ends.
    pub learned: Option<PathBuf>,
    /// For the RTL engine: the percentage of requests that external memory refuses, and of replies that are late. Below 100.
    pub stalls: u8,
    pub tools: Tools,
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

/// Builds the program in `sources`, unless that is one executable of `loom-cc`, maps its kernels, and runs it once on
/// Loom's own standard streams. Each launch is simulated, and checked against the native kernel from the same memory.
/// One that deadlocks is tried again on a repaired mapping, unless the mapping was given.
pub fn run(sources: &[PathBuf], options: &Options, how: &RunOptions, observer: &dyn Observer) -> Run {
    let mut runner = Runner { options, how, observer, run: Run::default(), recoveries: Vec::new() };
    let failure = runner.execute(sources).err();
    let unsaved = how.learned.as_ref().and_then(|path| runner.save_learned(path).err());
    if let (Some(_), Some(error)) = (&failure, &unsaved) {
        observer.warning(error);
    }
    Run { failure: failure.or(unsaved.map(Failure::from)), ..runner.run }
}

impl RunOptions {
    fn check(&self) -> Result<(), Error> {
        if let Some(path) =
            self.trace.as_ref().filter(|path| path.extension().is_some_and(|it| !it.eq_ignore_ascii_case("vcd")))
        {
            return Err(Error::invalid("a trace is written as VCD").at(Place::file(path)).help("end its name in .vcd"));
        }
        if self.stalls > 0 && (self.engine != EngineKind::Rtl || self.stalls >= 100) {
            return Err(Error::invalid("stalls are for the RTL engine, and less than 100%").help("add --engine rtl"));
        }
        Ok(())
    }
}

impl Run {
    /// The program's exit status as a shell gives it.
    pub fn exit_code(&self) -> Option<i32> {
        self.status.and_then(exit_code)
    }
}

/// As a shell gives it.
#[doc(hidden)]
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

struct Runner<'a> {
    options: &'a Options,
    how: &'a RunOptions,
    observer: &'a dyn Observer,
    run: Run,
    /// For each accelerated kernel, if the engine is one that has mappings.
    recoveries: Vec<Recovery>,
}

impl Runner<'_> {
    fn execute(&mut self, sources: &[PathBuf]) -> Result<(), Failure> {
        self.how.check()?;
        if sources.is_empty() {
            return Err(Error::invalid("there is no source to run").into());
        }
        let mut preparer = Preparer::new(self.options, self.how, self.observer);
        let name = self.how.name.clone().unwrap_or_else(|| sources[0].file_stem().unwrap_or_default().into());
        if let Some(payload) = Payload::of_only(sources)? {
            let ready = self.unpack(payload, &sources[0], &mut preparer);
            self.run.certificate = preparer.certificate;
            return self.launch(&std::path::absolute(&sources[0]).unwrap_or_default(), &name, ready?);
        }
        let mut program = inputs::compile(sources, self.options, self.observer)?;
        let prepared = preparer.program(&mut program);
        (self.run.kernels, self.run.certificate) = (preparer.kernels, preparer.certificate);
        prepared?;
        match (program.kernels.iter().all(|it| it.is_picked) && preparer.ready.is_empty())
            .then(|| inputs::no_kernel(sources))
        {
            Some(error) if self.how.require_mapped => return Err(error.into()),
            Some(warning) => self.observer.warning(&warning),
            None => {}
        }
        self.observer.progress(Progress::new("link", 0, 1));
        let (lowered, ready): (Vec<_>, Vec<_>) = preparer.ready.into_iter().unzip();
        self.launch(&program.link(&Vec::from_iter(&lowered), RUNTIME_SOURCE)?, &name, ready)
    }

    /// An executable's own mappings, unless the run says anything about mapping.
    fn unpack(&mut self, payload: Payload, path: &Path, preparer: &mut Preparer) -> Result<Vec<Ready>, Failure> {
        let RunOptions { engine, fabric, mappings, disabled, .. } = self.how;
        let is_plain =
            fabric.is_none() && mappings.is_empty() && disabled.is_empty() && self.options.constraints.is_empty();
        self.run.kernels.clone_from(&payload.kernels);
        let mut ready = payload.ready(path)?;
        if !is_plain || *engine != EngineKind::Dfg && ready.iter().any(|it| it.mapping.is_none()) {
            preparer.fixed(payload.lowered(path)?)?;
            ready = preparer.ready.drain(..).map(|it| it.1).collect();
        }
        KernelRun::launched(&mut self.run.kernels).into_iter().zip(&ready).for_each(|(kernel, it)| kernel.describe(it));
        Ok(ready)
    }

    fn launch(&mut self, executable: &Path, name: &Path, ready: Vec<Ready>) -> Result<(), Failure> {
        let stop = &self.options.search.stop;
        let mut engines = ready.into_iter().map(|it| self.engine(it)).collect::<Result<Vec<_>, _>>()?;
        let mut twins = (self.how.engine == EngineKind::Rtl).then(|| Twins::new(self.options, self.how, self.observer));
        if let Some(twins) = &mut twins {
            let kernels = KernelRun::launched(&mut self.run.kernels).into_iter();
            for (kernel, (engine, recovery)) in kernels.zip(engines.iter_mut().zip(&self.recoveries)) {
                kernel.black_boxes =
                    twins.attach(engine, &recovery.mapping).map_err(|error| Failure::of_tool(error, stop))?;
            }
        }
        self.observer.pause();
        let is_traced_here = self.how.trace.is_some() && twins.is_none();
        let mut waveform = is_traced_here.then(|| Waveform::new(&engines)).transpose().map_err(files::scratch_error)?;
        let process = Process::spawn(executable, name, &self.how.arguments)
            .map_err(|cause| Error::invalid(format!("the program cannot be started: {cause}")))?;
        let mut recover = |kernel: usize, launches: u64, fault: &Fault| {
            let recovery = self.recoveries.get_mut(kernel)?;
            let mut engine = recovery.recover(launches + 1, fault, &self.options.search, self.observer)?;
            let attached = twins.as_mut().map(|twins| twins.attach(&mut engine, &recovery.mapping)).transpose();
            attached.inspect_err(|error| self.observer.warning(error)).ok().and(Some(engine))
        };
        let ending = process.serve(&mut engines, waveform.as_mut(), &mut recover, &|| stop.is_due());
        // A launch that fails is when a waveform is most wanted, so it is written however the program ends.
        let saved = match (self.how.trace.as_ref().filter(|path| !spares(path, stop)), waveform, twins) {
            (Some(path), Some(waveform), _) => files::stream_atomically(path, |file| waveform.finish(file)),
            (Some(path), _, Some(twins)) => twins.save_waveform(path),
            _ => Ok(()),
        };
        self.conclude(ending, &engines).and(saved.map_err(Failure::from))
    }

    fn engine(&mut self, Ready { graph, mapping, job }: Ready) -> Result<Engine, Failure> {
        match mapping {
            Some(mapping) if self.how.engine != EngineKind::Dfg => {
                let engine =
                    Engine::cgra(&mapping).map_err(|fault| Failure::new(Outcome::Failed, fault.to_string()))?;
                self.recoveries.push(Recovery::new(mapping, job));
                Ok(engine)
            }
            _ => {
                let fabric = mapping.as_ref().map(|it| &it.fabric).or(self.how.fabric.as_ref());
                let latencies =
                    Elastic::new(&graph, fabric.unwrap_or_else(|| self.options.fabric_or_default())).least_latencies();
                Ok(Engine::dfg(&graph, DFG_SLOTS, |node| latencies[node]))
            }
        }
    }

    fn save_learned(&self, path: &Path) -> Result<(), Error> {
        if spares(path, &self.options.search.stop) {
            return Ok(());
        }
        let mut learned = self.recoveries.iter().filter_map(Recovery::clauses);
        let set = learned.try_fold(self.options.constraints.clone(), |set, clauses| set.with(&clauses))?;
        files::write_atomically(path, set.text())
    }

    fn conclude(&mut self, Ending { status, during, usage }: Ending, engines: &[Engine]) -> Result<(), Failure> {
        let mut accelerated = KernelRun::launched(&mut self.run.kernels);
        for (kernel, usage) in accelerated.iter_mut().zip(usage) {
            (kernel.launches, kernel.cycles) = (usage.launches, usage.cycles);
            (kernel.firings, kernel.simulation_seconds) = (usage.firings, usage.time.as_secs_f64());
            if self.how.engine == EngineKind::Rtl {
                (kernel.rtl_cycles, kernel.rtl_seconds) = (Some(usage.rtl_cycles), Some(usage.rtl_time.as_secs_f64()));
            }
        }
        for (kernel, (recovery, engine)) in accelerated.iter_mut().zip(self.recoveries.iter().zip(engines)) {
            recovery.report(engine, kernel);
        }
        let recovery = during.and_then(|(number, _)| self.recoveries.get(number));
        let during = during.map(|(number, stage)| (accelerated[number].clone(), stage));
        self.run.kernels.iter_mut().for_each(KernelRun::add_up);
        match status {
            Ok(status) => {
                self.run.ended_while = during.map(|(kernel, stage)| match stage {
                    Stage::Native => format!("running `{}` natively", kernel.name),
                    Stage::Simulated => format!("waiting for `{}` to be simulated", kernel.name),
                });
                (self.run.status, self.run.matches_native) = (Some(status), Some(true));
                Ok(())
            }
            Err(Fault::Stopped) => Err(Failure::of_stopped_program()),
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

/// What a run has when a signal cuts it short does not take the place of an earlier run's file.
fn spares(path: &Path, stop: &crate::Stop) -> bool {
    stop.interrupted.load(std::sync::atomic::Ordering::Relaxed) && path.is_file()
}
