//! A user's program, running as a process of its own while its launches are simulated and checked.

mod channel;
mod cores;
mod launch;
mod shadow;

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};

use self::channel::Channel;
pub use self::cores::{Crew, Listener, Part, Work};
use self::launch::serve_launch;
use crate::recording::Recorder;
use crate::{Engine, Fault, Recording, Waveform};

/// The C source of the library that programs are linked with.
pub const RUNTIME_SOURCE: &str = include_str!("../../runtime/loom_runtime.c");

/// What an executable needs besides, to start its own engine.
pub const START_SOURCE: &str = include_str!("../../runtime/loom_start.c");

/// What a host-only build has in place of the run-time library.
pub const COUNT_SOURCE: &str = include_str!("../../runtime/loom_count.c");

/// Well clear of the low descriptors that programs and shells use by number.
const ENGINE_DESCRIPTOR: i32 = 198;
/// `SIGSTKFLT`, with which the run-time library ends a program that it can no longer serve.
const DISCONNECTION_SIGNAL: i32 = 16;

/// It is killed if it is dropped while running.
pub struct Process {
    child: Child,
    socket: UnixStream,
}

/// The launches of one kernel that were simulated and matched native execution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub launches: u64,
    pub cycles: u64,
    pub firings: u64,
    /// Spent in the engine, fetching pages included.
    pub time: Duration,
    /// On the RTL, if they ran there too. The time is that of Verilator's model, from each start to its end.
    pub rtl_cycles: u64,
    pub rtl_time: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// How the program ended by itself, or the fault for which it was stopped.
    pub status: Result<ExitStatus, Fault>,
    /// The kernel whose launch was under way, and how far that had got.
    pub during: Option<(usize, Stage)>,
    pub usage: Vec<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Native,
    Simulated,
}

/// Hears of a deadlock: the kernel's number, how many of its launches have finished, and the fault. It may give an engine
/// for the same kernel, which takes that launch from its start, and all later ones.
pub type Recover<'r> = &'r mut dyn FnMut(usize, u64, &Fault) -> Option<Engine>;

/// Serves one launch. It is given what says that the program has died or is to stop, and notes how far it gets.
type Server<'s> = &'s mut dyn FnMut(&mut Channel, &dyn Fn() -> bool, &mut Option<(usize, Stage)>) -> Result<(), Fault>;

impl Process {
    /// Starts `executable` under the name `name`, on Loom's own standard streams.
    pub fn spawn(executable: &Path, name: &Path, arguments: &[OsString]) -> io::Result<Self> {
        let mut command = Command::new(executable);
        command.arg0(name).args(arguments);
        Self::start(command)
    }

    /// Starts a program whose arguments, folder and streams are set.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(Duration::from_millis(20)))?;
        command
            .env("LOOM_ENGINE_FD", ENGINE_DESCRIPTOR.to_string())
            .fd_mappings(vec![FdMapping { parent_fd: theirs.into(), child_fd: ENGINE_DESCRIPTOR }])
            .map_err(io::Error::other)?;
        Ok(Self { child: command.spawn()?, socket })
    }

    /// Runs launch number k on `engines[k]`, until the program ends or a launch fails.
    pub fn serve(
        self,
        engines: &mut [Engine],
        waveform: Option<&mut Waveform>,
        recover: Recover,
        should_stop: &dyn Fn() -> bool,
    ) -> Ending {
        self.serve_recording(engines, waveform, recover, &mut [], should_stop)
    }

    /// The same, and gives each kernel's launches that matched native execution.
    pub fn record(self, engines: &mut [Engine], should_stop: &dyn Fn() -> bool) -> (Ending, Vec<Recording>) {
        let mut recorders = Vec::from_iter(engines.iter().map(|_| Recorder::default()));
        let ending = self.serve_recording(engines, None, &mut |_, _, _| None, &mut recorders, should_stop);
        (ending, recorders.into_iter().map(Recorder::finish).collect())
    }

    fn serve_recording(
        self,
        engines: &mut [Engine],
        mut waveform: Option<&mut Waveform>,
        recover: Recover,
        recorders: &mut [Recorder],
        should_stop: &dyn Fn() -> bool,
    ) -> Ending {
        let mut usage = vec![Usage::default(); engines.len()];
        let ending = self.serve_each(should_stop, &mut |channel, _, during| {
            serve_launch(channel, engines, waveform.as_deref_mut(), recover, recorders, &mut usage, during)
        });
        Ending { usage, ..ending }
    }

    fn serve_each(mut self, should_stop: &dyn Fn() -> bool, serve: Server) -> Ending {
        let (child, mut channel, mut during) =
            (RefCell::new(&mut self.child), Channel::new(&self.socket, should_stop), None);
        let has_died = || child.borrow_mut().try_wait().is_ok_and(|status| status.is_some());
        let fault = loop {
            if let Err(fault) = serve(&mut channel, &|| should_stop() || has_died(), &mut during) {
                break fault;
            }
        };
        let has_ended = channel.is_closed() || fault == Fault::Stopped && has_died();
        drop(channel);
        let status = if has_ended { self.wait(should_stop) } else { Err(fault) };
        Ending { status: if should_stop() { Err(Fault::Stopped) } else { status }, during, usage: Vec::new() }
    }

    fn wait(&mut self, should_stop: &dyn Fn() -> bool) -> Result<ExitStatus, Fault> {
        while !should_stop() {
            match self.child.try_wait().map_err(|cause| Fault::Protocol(cause.to_string()))? {
                Some(status) if status.signal() == Some(DISCONNECTION_SIGNAL) => return Err(Fault::Disconnected),
                Some(status) => return Ok(status),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        Err(Fault::Stopped)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the child is gone already.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
