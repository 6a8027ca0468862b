//! Running a package: its program under an emulator with its launches served, and then its host-only build.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use loom_model::system::{KernelId, Layout};
use loom_model::{Error, Id};
use loom_simulation::{Crew, Ending, Fault, Process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM};

use super::crews::crews;
use super::host_only::{self, HostOnly};
use super::package::{Deployment, HOST_ONLY, PROGRAM};
use super::profile::Profile;
use super::profiler::Profiler;
use super::streams::{Foreground, Tee};
use crate::rtl::Tools;
use crate::runner::Twins;
use crate::{Failure, KernelRun, Observer, Options, Outcome, Progress, RunOptions, Stop};

pub(crate) const EMULATOR: &str = "qemu-riscv64";
/// How long the program's output is waited for once it has ended. A child of its own may keep the pipe open.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SystemOptions {
    /// Whether each launch is repeated on the RTL too.
    pub rtl: bool,
    /// It is given a RISC-V executable and its arguments. With none, it is `qemu-riscv64`.
    pub emulator: Option<PathBuf>,
    pub arguments: Vec<OsString>,
    pub tools: Tools,
    pub stop: Stop,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SystemRun {
    /// With the simulated cycles of the slowest part of each launch.
    pub kernels: Vec<KernelRun>,
    /// Whether the engines, the replays and the host-only build all agree. None if the run did not get that far.
    pub matches_native: Option<bool>,
    /// False if numbers in the two outputs differ, by no more than regrouped totals and library functions excuse.
    pub is_exact: bool,
    pub status: Option<ExitStatus>,
    pub profile: Option<Profile>,
    pub failure: Option<Failure>,
}

/// Runs the package in `folder` on Loom's own standard streams. Its host-only build then gets the same input.
pub fn run(folder: &Path, how: &SystemOptions, observer: &dyn Observer) -> SystemRun {
    let mut run = SystemRun::default();
    let failure = run.execute(folder, how, observer).err();
    SystemRun { failure, ..run }
}

/// A signal that comes from outside, and not from what the program did.
fn killer(status: ExitStatus) -> Option<&'static str> {
    let signal = status.signal().filter(|it| [SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGPIPE].contains(it))?;
    signal_hook::low_level::signal_name(signal)
}

/// Whether the host-only build ended by itself, so that there is something to compare with.
fn check_ran(status: ExitStatus, has_started: bool, emulator: &Path) -> Result<(), Failure> {
    if let Some(signal) = killer(status) {
        return Err(Failure::new(
            Outcome::Failed,
            format!("the emulator was killed by {signal}, as it ran the host-only build"),
        ));
    } else if !has_started {
        let cause = format!("{} did not start the program, and ended with {status}", emulator.display());
        return Err(Error::invalid(cause).into());
    }
    Ok(())
}

impl SystemRun {
    fn execute(&mut self, folder: &Path, how: &SystemOptions, observer: &dyn Observer) -> Result<(), Failure> {
        observer.progress(Progress::new("verify", 0, 1));
        let package = Deployment::open(folder)?;
        let (launchables, (elastic, decisions)) = (package.launchables()?, package.mapping().decisions());
        let layout = Layout::new(&elastic, &decisions.solution).expect("the mapping has been verified");
        self.kernels.clone_from(&package.bindings.kernels);

        let (mut options, tools) =
            (Options::default(), RunOptions { tools: how.tools.clone(), ..RunOptions::default() });
        options.search.stop = how.stop.clone();
        let mut twins = Twins::new(&options, &tools, observer);
        let mut crews = crews(&layout, &launchables, &mut |engine, mapping| match how.rtl {
            true => twins.attach(engine, mapping).map(drop).map_err(|error| Failure::of_tool(error, &how.stop)),
            false => Ok(()),
        })?;
        for Crew { mapped, parts, .. } in &mut crews {
            parts.iter_mut().for_each(|part| part.dfg.allow_for_another_library(&mapped[part.mapped].0));
        }
        let mut nodes = launchables.iter().flat_map(|it| &it.mappings).flat_map(|it| it.graph.nodes.iter());
        self.is_exact = !nodes.any(|node| node.reordered || node.op.is_loosely_rounded());
        observer.pause();

        let (emulator, mut copies) = (how.emulator.clone().unwrap_or(EMULATOR.into()), Vec::new());
        let unstarted = |cause: io::Error| {
            Error::invalid(format!("{} cannot be run: {cause}", emulator.display()))
                .help("install Debian's qemu-user, or name another with --emulator")
        };
        let mut command = |member: &str| {
            let mut command = Command::new(&emulator);
            command
                .arg(executable(&package, member, &mut copies)?)
                .args(&how.arguments)
                .env("QEMU_ARGV0", &package.bindings.program);
            Ok::<_, Error>(command)
        };
        let (mut deployed, alone) = (command(PROGRAM)?, command(HOST_ONLY)?);
        let ((their_input, input), (output, their_output)) =
            (io::pipe().map_err(unstarted)?, io::pipe().map_err(unstarted)?);
        deployed.stdin(their_input).stdout(their_output);
        let process = Process::start(deployed).map_err(unstarted)?;
        let (input, output) = (Tee::new(Foreground(io::stdin()), input), Tee::new(output, io::stdout()));
        let mut profiler = Profiler::new(&layout);
        let Ending { status, during, .. } =
            process.serve_cores(&mut crews, &mut |kernel, work| profiler.add(kernel, work), &|| how.stop.is_due());
        let (input, output) = (input.taken(Duration::ZERO), output.taken(LAST_WORDS));

        let during = during
            .map(|(kernel, _)| format!(" in a launch of `{}`", layout.tasks.kernels[KernelId::new(kernel)].name))
            .unwrap_or_default();
        let status = self.ended(status, &during)?;
        let HostOnly { status: expected, output: wanted, has_started, work } =
            host_only::run(alone, &input, &how.stop).map_err(unstarted)?.ok_or_else(Failure::of_stopped_program)?;
        check_ran(expected, has_started, &emulator)?;
        let unlike = (status != expected)
            .then(|| format!("it ended with {status}{during}, and the host-only build with {expected}"));
        let unlike = unlike.or_else(|| host_only::difference(&output, &wanted, self.is_exact));
        self.is_exact |= output == wanted;
        self.conclude(profiler.finish(&work));
        self.matches_native = Some(unlike.is_none());
        unlike.map_or(Ok(()), |what| {
            Err(Failure::new(Outcome::Failed, format!("the program differs from its host-only build: {what}")))
        })
    }

    /// The program's own status, or why the run has failed.
    fn ended(&mut self, status: Result<ExitStatus, Fault>, during: &str) -> Result<ExitStatus, Failure> {
        match status {
            Ok(status) if let Some(signal) = killer(status) => {
                Err(Failure::new(Outcome::Failed, format!("the emulator was killed by {signal}{during}")))
            }
            Ok(status) => Ok(*self.status.insert(status)),
            Err(Fault::Stopped) => Err(Failure::of_stopped_program()),
            Err(fault @ (Fault::Disconnected | Fault::TooMuchToRecord(_))) => {
                Err(Failure::new(Outcome::Unsupported, fault.to_string()))
            }
            Err(fault) => {
                self.matches_native = Some(false);
                Err(Failure::new(Outcome::Failed, format!("the run failed{during}: {fault}")))
            }
        }
    }

    fn conclude(&mut self, profile: Profile) {
        for (kernel, it) in KernelRun::launched(&mut self.kernels).into_iter().zip(&profile.kernels) {
            (kernel.launches, kernel.cycles, kernel.firings) = (it.launches, it.fabric_cycles, it.firings);
        }
        self.kernels.iter_mut().for_each(KernelRun::add_up);
        self.profile = Some(profile);
    }

    /// The program's exit status as a shell gives it.
    pub fn exit_code(&self) -> Option<i32> {
        self.status.and_then(crate::exit_code)
    }
}

/// The member itself; or a copy, if moving the package has lost its permissions.
fn executable(package: &Deployment, member: &str, copies: &mut Vec<tempfile::TempPath>) -> Result<PathBuf, Error> {
    let (path, bytes) = package.member(member)?;
    if fs::metadata(&path).is_ok_and(|it| it.permissions().mode() & 0o111 == 0o111) {
        return Ok(std::path::absolute(&path).unwrap_or(path));
    }
    let copy = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempfile();
    let copy = copy.and_then(|mut file| file.write_all(bytes).map(|()| file.into_temp_path()));
    copies.push(copy.map_err(|cause| Error::invalid(format!("temporary files cannot be written: {cause}")))?);
    Ok(copies[copies.len() - 1].to_path_buf())
}
