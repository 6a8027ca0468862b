//! Workers on this machine.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use loom_model::{Error, Place};
use loom_solvers::Stop;

use super::{Listener, Workers};
use crate::Halt;
use crate::folder::json;
use crate::work::{Message, Unit, Worker};

const BETWEEN_POLLS: Duration = Duration::from_millis(20);

pub(super) struct InProcess<'a> {
    pub(super) worker: Worker<'a>,
    pub(super) stop: &'a Stop,
}

impl Workers for InProcess<'_> {
    fn attempt(&mut self, units: &[Unit], _: bool, listener: Listener) -> Result<Option<String>, Halt> {
        let shared = Mutex::new((listener, None));
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        self.worker.work(units, &|| self.stop.is_due() || lock().1.is_some(), &|message| {
            let (listener, halt) = &mut *lock();
            *halt = halt.take().or_else(|| listener(message).err());
        });
        let halt = lock().1.take();
        halt.or(self.stop.is_due().then_some(Halt::Stopped)).map_or(Ok(None), Err)
    }
}

/// One process serves batch after batch, so that it loads the solvers and the recordings once.
pub(super) struct Subprocess<'a> {
    loom: &'a Path,
    threads: usize,
    folder: PathBuf,
    stop: &'a Stop,
    running: Option<Running>,
}

/// It is killed when it is dropped.
struct Running {
    child: Child,
    messages: Receiver<Message>,
}

impl<'a> Subprocess<'a> {
    pub(super) fn new(loom: &'a Path, threads: usize, folder: &Path, stop: &'a Stop) -> Self {
        Self { loom, threads, folder: folder.into(), stop, running: None }
    }

    fn start(&self) -> Result<Running, Error> {
        let mut command = Command::new(self.loom);
        command.args(["work", "--threads", &self.threads.to_string(), "--"]).arg(&self.folder);
        // A group of its own keeps Ctrl-C from it, which would look like a crash.
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn();
        let mut child = spawned
            .map_err(|cause| Error::invalid(format!("cannot be started: {cause}")).at(Place::file(self.loom)))?;
        let (output, (sender, messages)) = (child.stdout.take().expect("it is piped"), mpsc::channel());
        std::thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|message| sender.send(message))
        });
        Ok(Running { child, messages })
    }

    fn run(&mut self, units: &[Unit], listener: Listener) -> Result<Option<String>, Halt> {
        let mut running = self.running.take().map_or_else(|| self.start(), Ok)?;
        let batch = [json(&units), b"\n".into()].concat();
        // If it has died, its output ends too.
        running.child.stdin.iter_mut().for_each(|input| _ = input.write_all(&batch));
        while !self.stop.is_due() {
            match running.messages.recv_timeout(BETWEEN_POLLS) {
                Ok(Message::Finished) => {
                    self.running = Some(running);
                    return Ok(None);
                }
                Ok(message) => listener(message)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(Some(running.child.wait().map_or_else(|cause| cause.to_string(), |it| it.to_string())));
                }
            }
        }
        Err(Halt::Stopped)
    }
}

impl Workers for Subprocess<'_> {
    fn attempt(&mut self, units: &[Unit], suspect: bool, listener: Listener) -> Result<Option<String>, Halt> {
        let mut batches = units.chunks(if suspect { 1 } else { units.len() });
        batches.try_fold(None, |loss, batch| Ok(self.run(batch, listener)?.or(loss)))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the child is gone already.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
