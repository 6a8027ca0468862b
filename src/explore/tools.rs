//! The compiler and the mapper, as exploration is handed them.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use loom_dse::{Choice, Compiled, Compiler, Halt, Mapper, Miss, Workload};
use loom_frontend::{Lowered, Program};
use loom_model::{ConstraintSet, Dataflow, Elastic, Error, Fabric, Mapping};
use loom_simulation::{Ending, Engine, Fault, Process, RUNTIME_SOURCE, Recording};

use crate::inputs::Input;
use crate::runner::DFG_SLOTS;
use crate::tune::tuned;
use crate::{Failure, Job, Mapped, Observer, Options, Outcome, Settings, Silent, Stop, compare, inputs};

pub(crate) struct Jobs;

impl Mapper for Jobs {
    fn map(&self, graph: &Dataflow, on: &Fabric, under: &ConstraintSet, settings: &Settings) -> Result<Mapping, Miss> {
        let job = Job { constraints: under.clone(), ..Job::new(graph.clone(), on.clone()) };
        match job.map(settings, &Silent).map_err(Miss::Refused)? {
            Mapped::Verified(mapping) => Ok(mapping),
            Mapped::Infeasible { certificate, reason } => {
                Err(Miss::Infeasible { certificate: certificate.into(), reason })
            }
            Mapped::Incomplete { why, .. } => Err(Miss::Incomplete(why)),
        }
    }

    fn carry(&self, old: &Mapping, onto: &Elastic) -> Mapping {
        compare::carry(old, onto).mapping
    }
}

pub(super) struct Frontend<'a> {
    /// Its flags come after each workload's own.
    pub(super) options: &'a Options,
    pub(super) require_mapped: bool,
    pub(super) observer: &'a dyn Observer,
}

impl Frontend<'_> {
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
            self.observer.warning(&Error { cause: format!("{}, so it is left out", refusal.cause), ..refusal });
        }
        Ok(lowered)
    }
}

impl Compiler for Frontend<'_> {
    fn compile(&self, workload: &Workload, choices: &[Choice]) -> Result<Compiled<'_>, Error> {
        let mut options = Options { kernel: workload.kernel.clone(), ..self.options.clone() };
        options.choices = options.choices.with(choices);
        options.compile.include_dirs.splice(..0, workload.include_dirs.iter().cloned());
        options.compile.defines.splice(..0, workload.defines.iter().cloned());
        options.compile.libraries.splice(..0, workload.libraries.iter().cloned());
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
    let (mut command, name) = (Command::new(executable), workload.files[0].display());
    command
        .arg0(workload.files[0].file_stem().unwrap_or_default())
        .args(&workload.arguments)
        .current_dir(&workload.folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let process = Process::start(command).map_err(|cause| refuse(format!("{name} cannot be started: {cause}")))?;

    let mut engines = Vec::from_iter(kernels.iter().map(|kernel| Engine::dfg(&kernel.graph, DFG_SLOTS, |_| 1)));
    let (Ending { status, .. }, recordings) = process.record(&mut engines, &|| stop.is_due());
    let has_launched = recordings.iter().any(|recording| recording.launches() > 0);
    match status {
        Ok(status) if status.success() => Ok(recordings),
        // A program may well return its result, but one that fails before any launch has not done its job.
        Ok(status) if has_launched && status.signal().is_none() => {
            observer.warning(&refuse(format!("{name} ended with {status}, and its launches up to there are used")));
            Ok(recordings)
        }
        Ok(status) => Err(refuse(format!("{name} ended with {status}")).help("`loom run` shows what it prints").into()),
        Err(Fault::Stopped) => Err(Halt::Stopped),
        Err(fault @ (Fault::Disconnected | Fault::TooMuchToRecord(_))) => {
            Err(Error::unsupported(format!("{name}: {fault}")).at(workload.place.clone()).into())
        }
        Err(fault) => Err(Halt::Failed(format!("{name}: {fault}"))),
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
