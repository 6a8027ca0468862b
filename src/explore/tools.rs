//! The compiler and the mapper, as exploration is handed them.

use std::collections::BTreeMap;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use loom_dse::{Choice, Compiled, Compiler, Halt, Mapper, Miss, OnSystem, Workload};
use loom_frontend::{Lowered, Program};
use loom_model::{ConstraintSet, Dataflow, Elastic, Error, Fabric, Mapping};
use loom_simulation::{Ending, Engine, Fault, Process, RUNTIME_SOURCE, Recording};

use crate::inputs::Input;
use crate::runner::DFG_SLOTS;
use crate::system::{self, Memo};
use crate::tune::tuned;
use crate::{
    Failure, Job, Mapped, Observer, Options, Outcome, RunOptions, Settings, Silent, Stop, compare, inputs, tiles,
};

pub(crate) struct Jobs;

impl Mapper for Jobs {
    fn map(&self, graph: &Dataflow, on: &Fabric, under: &ConstraintSet, settings: &Settings) -> Result<Mapping, Miss> {
        let job = Job { constraints: under.clone(), ..Job::new(graph.clone(), on.clone()) };
        found(job.map(settings, &Silent).map_err(Miss::Refused)?)
    }

    fn carry(&self, old: &Mapping, onto: &Elastic) -> Mapping {
        compare::carry(old, onto).mapping
    }
}

fn found(mapped: Mapped) -> Result<Mapping, Miss> {
    match mapped {
        Mapped::Verified(mapping) => Ok(mapping),
        Mapped::Infeasible { certificate, reason } => Err(Miss::Infeasible { certificate: certificate.into(), reason }),
        Mapped::Incomplete { why, .. } => Err(Miss::Incomplete(why)),
    }
}

/// The mappings that the points of a sweep of systems share, for each workload and its choices.
type Memos = BTreeMap<(String, Vec<Choice>), Arc<Memo>>;

pub(super) struct Frontend<'a> {
    /// Its flags come after each workload's own.
    pub(super) options: &'a Options,
    pub(super) require_mapped: bool,
    pub(super) observer: &'a dyn Observer,
    pub(super) memos: Mutex<Memos>,
}

impl Frontend<'_> {
    fn options_for(&self, workload: &Workload, choices: &[Choice]) -> Options {
        let mut options = Options { kernel: workload.kernel.clone(), ..self.options.clone() };
        options.choices = options.choices.with(choices);
        options.compile.include_dirs.splice(..0, workload.include_dirs.iter().cloned());
        options.compile.defines.splice(..0, workload.defines.iter().cloned());
        options.compile.libraries.splice(..0, workload.libraries.iter().cloned());
        options
    }

    /// The kernels and the loops of kernels that can be lowered. The rest stays on the host, with a warning.
    pub(super) fn accelerated(&self, input: &mut Input, workload: &[PathBuf]) -> Result<Vec<Lowered>, Error> {
        let (mut lowered, mut refusals) = (Vec::new(), Vec::new());
        for kernel in input.kernels(!self.require_mapped, self.observer)? {
            inputs::lowered(&kernel).map_or_else(|it| refusals.push(it), |it| lowered.push(it.clone()));
        }
        if lowered.is_empty() || self.require_mapped && !refusals.is_empty() {
            return Err(refusals.into_iter().next().unwrap_or_else(|| inputs::no_kernel(workload)));
        }
        for refusal in refusals {
            self.observer.warning(&refusal.reworded(|cause| format!("{cause}, so it is left out")));
        }
        Ok(lowered)
    }
}

impl Compiler for Frontend<'_> {
    fn compile(&self, workload: &Workload, choices: &[Choice]) -> Result<Compiled<'_>, Error> {
        let options = self.options_for(workload, choices);
        if let Some(mut program) = tiles::Program::read(&workload.files)? {
            let part = program.only_part(options.kernel.as_deref(), None, false, self.observer)?;
            let graph = part.deadlock.map_or(Ok(part.graph), Err)?;
            return Ok(Compiled { graphs: vec![graph], ..Compiled::default() });
        }
        let mut input = Input::read(&workload.files, &options, self.observer)?;
        if let Input::Graph(graph) = input {
            return Ok(Compiled { graphs: vec![*graph], ..Compiled::default() });
        }
        let (kernels, workload) = (self.accelerated(&mut input, &workload.files)?, workload.clone());
        let graphs = kernels.iter().map(|kernel| tuned(kernel, &options, self.observer)).collect();
        Ok(match input {
            Input::Program(program) => Compiled {
                graphs,
                headers: program.headers.iter().cloned().collect(),
                flags: [options.compile.defines, options.compile.libraries],
                record: Some(Box::new(move || {
                    record(&program, &kernels, &workload, &options.search.stop, self.observer)
                })),
            },
            Input::Capture(capture) => {
                Compiled { graphs, record: Some(Box::new(move || Ok(capture.recordings()?))), ..Compiled::default() }
            }
            _ => Compiled { graphs, ..Compiled::default() },
        })
    }

    fn run_on_system(
        &self,
        workload: &Workload,
        choices: &[Choice],
        fabric: &Fabric,
    ) -> Result<Result<OnSystem, Miss>, Halt> {
        let options = &self.options_for(workload, choices);
        if fabric.device.is_some() {
            return run_on_tile_array(workload, options, fabric);
        }
        let Input::Program(mut program) = Input::read(&workload.files, options, &Silent)? else {
            return Err(Error::invalid("a sweep of systems needs the sources of a program")
                .at(workload.place.clone())
                .into());
        };
        let key = (workload.place.to_string(), choices.to_vec());
        let memo = Arc::clone(self.memos.lock().expect("no holder panics").entry(key).or_default());
        let job = Job::new(Dataflow::default(), fabric.clone());
        let prepared = system::prepare(&mut program, &job, options, &RunOptions::default(), &memo, &Silent)
            .map_err(Failure::halt)?;
        // Its time on the host is not counted, so the point would look quicker for it.
        let mut pieces = prepared.kernels.iter().flat_map(|it| [it].into_iter().chain(&it.parts));
        if let Some(reason) = pieces.find_map(|it| it.reason.as_ref().filter(|_| it.ops > 0)) {
            return Ok(Err(Miss::Refused(Error::invalid(reason))));
        }
        let mapping = match Jobs.map(&prepared.tasks, fabric, &ConstraintSet::default(), &options.search) {
            Ok(mapping) => mapping,
            Err(miss) => return Ok(Err(miss)),
        };
        let command = |executable: &Path| command_for(executable, workload);
        let (ending, profile) = system::time_natively(&program, &prepared, &mapping, &command, &options.search.stop)
            .map_err(Failure::halt)?;
        check_ending(ending.status, profile.kernels.iter().any(|it| it.launches > 0), workload, &Silent)?;
        let explanation = format!(
            "it is bound by {}, with cores {:.0}% busy and memory {:.0}%",
            profile.bottleneck,
            100.0 * profile.compute_occupancy,
            100.0 * profile.memory_occupancy
        );
        Ok(Ok(OnSystem { mapping, cycles: profile.accelerated_cycles, explanation }))
    }
}

fn run_on_tile_array(workload: &Workload, options: &Options, fabric: &Fabric) -> Result<Result<OnSystem, Miss>, Halt> {
    let other = || Error::invalid("a tile array takes `aie`, `air` and `spatial` programs").at(workload.place.clone());
    let mut program = tiles::Program::read(&workload.files)?.ok_or_else(other)?;
    let run = |program: &mut tiles::Program| {
        let part = program.only_part(options.kernel.as_deref(), Some(fabric), false, &Silent).map_err(Miss::Refused)?;
        let job = part.job(&workload.files[0]).map_err(Miss::Refused)?;
        let mapped = job.map(&options.search, &Silent).map_err(Miss::Refused)?;
        let causes = mapped.mapping(&job.graph, fabric).err().and_then(|it| it.help);
        let mapping = found(mapped).map_err(|miss| match miss {
            Miss::Infeasible { certificate, reason } => {
                Miss::Infeasible { certificate, reason: causes.unwrap_or(reason) }
            }
            other => other,
        })?;
        let cycles = program.rehearse(&part, &mapping).map_err(|it| Miss::Refused(Error::invalid(it.cause)))?;
        let explanation = match cycles {
            Some(_) => format!("{} of its streams go in packets", mapping.ids.len()),
            None if part.is_timed() => return Err(Miss::Refused(Error::unsupported("it cannot be timed"))),
            None => "it has streams alone, so it counts for no cycles".into(),
        };
        Ok(OnSystem { mapping, cycles: cycles.unwrap_or(0), explanation })
    };
    Ok(run(&mut program))
}

/// Runs the program once, with no input and its output dropped, and checks each launch against the native kernel.
fn record(
    program: &Program,
    kernels: &[Lowered],
    workload: &Workload,
    stop: &Stop,
    observer: &dyn Observer,
) -> Result<Vec<Recording>, Halt> {
    let refuse = |cause: String| Error::invalid(cause).at(workload.place.clone());
    let executable =
        program.link(&Vec::from_iter(kernels), RUNTIME_SOURCE).map_err(|it| it.at(workload.place.clone()))?;
    let process = Process::start(command_for(&executable, workload))
        .map_err(|cause| refuse(format!("{} cannot be started: {cause}", workload.files[0].display())))?;

    let mut engines = Vec::from_iter(kernels.iter().map(|kernel| Engine::dfg(&kernel.graph, DFG_SLOTS, |_| 1)));
    let (Ending { status, .. }, recordings) = process.record(&mut engines, &|| stop.is_due());
    check_ending(status, recordings.iter().any(|recording| recording.launches() > 0), workload, observer)
        .map(|()| recordings)
}

fn command_for(executable: &Path, workload: &Workload) -> Command {
    let mut command = Command::new(executable);
    command
        .arg0(workload.files[0].file_stem().unwrap_or_default())
        .args(&workload.arguments)
        .current_dir(&workload.folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn check_ending(
    status: Result<ExitStatus, Fault>,
    has_launched: bool,
    workload: &Workload,
    observer: &dyn Observer,
) -> Result<(), Halt> {
    let (name, refuse) =
        (workload.files[0].display(), |cause: String| Error::invalid(cause).at(workload.place.clone()));
    match status {
        Ok(status) if status.success() => Ok(()),
        // A program may well return its result, but one that fails before any launch has not done its job.
        Ok(status) if has_launched && status.signal().is_none() => {
            observer.warning(&refuse(format!("{name} ended with {status}, and its launches up to there are used")));
            Ok(())
        }
        Ok(status) => Err(refuse(format!("{name} ended with {status}")).help("`loom run` shows what it prints").into()),
        Err(Fault::Stopped) => Err(Halt::Stopped),
        Err(fault @ (Fault::Disconnected | Fault::TooMuchToRecord(_))) => {
            Err(Error::unsupported(format!("{name}: {fault}")).at(workload.place.clone()).into())
        }
        Err(fault) => Err(Halt::Failed(format!("{name}: {fault}"))),
    }
}

impl Failure {
    fn halt(self) -> Halt {
        let mut error = match self.outcome {
            Outcome::Invalid => Error::invalid(self.cause),
            Outcome::Unsupported => Error::unsupported(self.cause),
            Outcome::Incomplete => return Halt::Stopped,
            _ => return Halt::Failed(self.to_string()),
        };
        (error.place, error.help) = (self.place, self.help);
        Halt::Refused(error)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Refused(error) => error.into(),
            Halt::Failed(cause) => Self::new(Outcome::Failed, cause),
            Halt::Stopped => Self {
                help: Some("the same command goes on from here".into()),
                ..Self::new(Outcome::Incomplete, "the sweep was stopped, by its time limit or a signal")
            },
        }
    }
}
