//! Workers that are the tasks of Slurm job arrays. They share the sweep's folder, and each has files of its own there.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use loom_model::files::unwritable;
use loom_model::{Error, Identity, files};
use loom_solvers::Stop;

use super::{Listener, Workers};
use crate::Halt;
use crate::folder::{empty_folder, remove_folder};
use crate::work::{Message, Unit};

const SCRIPT: &str = include_str!("task.sh");
/// Slurm's default limit on an array.
const LARGEST_ARRAY: usize = 1000;
const BETWEEN_READS: Duration = Duration::from_millis(100);
/// The queue is asked less often as a job goes on, to spare the controller.
const BETWEEN_QUESTIONS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(30)];
/// How long the controller may fail to answer.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slurm {
    /// A `loom` binary that every node has at this path.
    pub loom: PathBuf,
    /// For each task.
    pub threads: usize,
    /// The most tasks that run at once.
    pub tasks: usize,
    /// Further options of `sbatch`.
    pub options: Vec<OsString>,
}

impl Slurm {
    /// With one thread for each task.
    pub fn new(loom: PathBuf, tasks: usize) -> Self {
        Self { loom, threads: 1, tasks, options: Vec::new() }
    }
}

pub(super) struct Cluster<'a> {
    slurm: &'a Slurm,
    folder: PathBuf,
    /// The name of each job. It follows from the folder, so that a later sweep finds those of one that was killed.
    name: String,
    stop: &'a Stop,
    arrays: usize,
}

/// The output of a task, and how much of it has been read.
struct Output(PathBuf, u64);

impl<'a> Cluster<'a> {
    pub(super) fn new(slurm: &'a Slurm, folder: &Path, stop: &'a Stop) -> Result<Self, Error> {
        let folder = folder.canonicalize().map_err(unwritable(folder))?;
        let name = format!("loom-{:016x}", Identity::of_bytes(folder.as_os_str().as_encoded_bytes()).seed());
        Ok(Self { slurm, folder, name, stop, arrays: 0 })
    }

    fn cancel(&self) -> Result<String, Error> {
        ask(Command::new("scancel").args(["--me", "--name", &self.name]))
    }

    fn run_array(&mut self, tasks: &[Vec<Unit>], listener: Listener) -> Result<Option<String>, Halt> {
        self.arrays += 1;
        let array = self.folder.join(format!("slurm/{}-{}", std::process::id(), self.arrays));
        let (script, file) = (array.join("task.sh"), |task: usize, kind| array.join(format!("{task}.{kind}")));
        empty_folder(&array).and_then(|()| files::write_atomically(&script, SCRIPT))?;
        for (task, units) in tasks.iter().enumerate() {
            files::stream_atomically(&file(task, "json"), |file| Ok(serde_json::to_writer(file, units)?))?;
        }
        let (mut sbatch, threads) = (Command::new("sbatch"), self.slurm.threads.to_string());
        sbatch.args(["--cpus-per-task", &threads, "--output=/dev/null"]).args(&self.slurm.options);
        sbatch.args(["--parsable", "--job-name", &self.name]).arg(format!(
            "--array=0-{}%{}",
            tasks.len() - 1,
            self.slurm.tasks
        ));
        let job = ask(sbatch.arg(&script).arg(&self.slurm.loom).arg(threads).args([&self.folder, &array]))?;

        let mut outputs = Vec::from_iter((0..tasks.len()).map(|task| Output(file(task, "out"), 0)));
        self.follow(job.trim().split(';').next().unwrap_or_default(), &mut outputs, listener)?;
        let last_words =
            |output: &Output| Some(fs::read_to_string(output.0.with_extension("err")).ok()?.lines().last()?.into());
        let loss = outputs.iter().find_map(last_words).unwrap_or_else(|| "its Slurm task ended early".into());
        // Tasks that are ending may still hold their files, which the next sweep removes.
        remove_folder(&array).ok();
        Ok((!outputs.is_empty()).then_some(loss))
    }

    /// Reads the outputs until they have all finished or the job has left the queue. The unfinished ones stay.
    fn follow(&self, job: &str, outputs: &mut Vec<Output>, listener: Listener) -> Result<(), Halt> {
        let started = Instant::now();
        let (mut asked, mut answered, mut is_queued) = (started, started, true);
        loop {
            let finished = outputs.iter_mut().map(|it| it.read_on(listener)).collect::<Result<Vec<_>, _>>()?;
            *outputs =
                outputs.drain(..).zip(finished).filter(|(_, has_finished)| !has_finished).map(|it| it.0).collect();
            if outputs.is_empty() || !is_queued {
                return Ok(());
            } else if self.stop.is_due() {
                return Err(Halt::Stopped);
            }
            std::thread::sleep(BETWEEN_READS);
            if asked.elapsed() > (started.elapsed() / 10).clamp(BETWEEN_QUESTIONS[0], BETWEEN_QUESTIONS[1]) {
                match ask(Command::new("squeue").args([
                    "--me",
                    "--all",
                    "--noheader",
                    "--format=%F",
                    "--name",
                    &self.name,
                ])) {
                    Ok(jobs) => (is_queued, answered) = (jobs.lines().any(|it| it.trim() == job), Instant::now()),
                    Err(error) if answered.elapsed() > PATIENCE => return Err(error.into()),
                    Err(_) => {}
                }
                asked = Instant::now();
            }
        }
    }
}

impl Workers for Cluster<'_> {
    fn attempt(&mut self, units: &[Unit], suspect: bool, listener: Listener) -> Result<Option<String>, Halt> {
        // Units are dealt out in turn, since those that are slow come together.
        let mut tasks = vec![Vec::new(); if suspect { units.len() } else { units.len().min(self.slurm.tasks) }];
        (0..tasks.len()).cycle().zip(units).for_each(|(task, unit)| tasks[task].push(unit.clone()));
        tasks.chunks(LARGEST_ARRAY).try_fold(None, |loss, tasks| Ok(self.run_array(tasks, listener)?.or(loss)))
    }

    fn salvage(&mut self, listener: Listener) -> Result<(), Halt> {
        self.cancel()?;
        let within = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        for path in
            within(self.folder.join("slurm")).flat_map(within).filter(|it| it.extension().is_some_and(|it| it == "out"))
        {
            Output(path, 0).read_on(listener)?;
        }
        remove_folder(&self.folder.join("slurm")).ok();
        Ok(())
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        if self.arrays > 0 {
            self.cancel().ok();
            fs::remove_dir(self.folder.join("slurm")).ok();
        }
    }
}

impl Output {
    /// Passes on the lines that have become whole. Says whether the task has finished.
    fn read_on(&mut self, listener: Listener) -> Result<bool, Halt> {
        let mut bytes = Vec::new();
        // There is no file until the task starts.
        File::open(&self.0)
            .and_then(|mut it| it.seek(SeekFrom::Start(self.1)).and_then(|_| it.read_to_end(&mut bytes)))
            .ok();
        for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            self.1 += line.len() as u64;
            match serde_json::from_slice(line) {
                Ok(Message::Finished) => return Ok(true),
                Ok(message) => listener(message)?,
                Err(_) => {}
            }
        }
        Ok(false)
    }
}

/// The standard output of one of Slurm's commands.
fn ask(command: &mut Command) -> Result<String, Error> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().map_err(|cause| {
        Error::invalid(format!("`{name}` cannot be started: {cause}")).help("Debian has it in the package slurm-client")
    })?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(Error::invalid(format!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}
