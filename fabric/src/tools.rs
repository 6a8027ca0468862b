//! The outside programs that RTL goes through, and the cache of what they make.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use loom_model::files::{self, unwritable};
use loom_model::{Error, Identity};

/// Where this machine keeps them. A bare name is looked up in `PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tools {
    pub verilator: PathBuf,
    pub yosys: PathBuf,
    pub sta: PathBuf,
    pub liberty: PathBuf,
    /// Simulators and netlists, each under the hash of all that it was made from. It is safe to delete.
    pub cache: PathBuf,
}

/// A program, and the Debian package that has it.
#[derive(Clone, Copy, Debug)]
pub struct Tool<'a> {
    pub path: &'a Path,
    /// Its key in the local configuration.
    pub key: &'static str,
    package: &'static str,
    version_flag: &'static str,
}

impl Default for Tools {
    fn default() -> Self {
        let named = std::env::var_os("LOOM_CACHE").filter(|it| !it.is_empty()).map(PathBuf::from);
        Self {
            verilator: "verilator".into(),
            yosys: "yosys".into(),
            sta: "sta".into(),
            liberty: "/usr/share/qflow/tech/osu018/osu018_stdcells.lib".into(),
            cache: named.unwrap_or_else(|| files::cache_homes().next().unwrap_or(".cache".into()).join("loom")),
        }
    }
}

/// A process group that is killed when this is dropped, or Loom dies. Tools start long compilations of their own.
struct Group(Child);

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader
            .args(["-c", "read -r _; kill -KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        leader.process_group(0).spawn().map(Self)
    }

    fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.0.id().cast_signed()).spawn()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the leader's input.
        self.0.wait().ok();
    }
}

impl Tools {
    #[doc(hidden)]
    pub fn verilator(&self) -> Tool<'_> {
        Tool { path: &self.verilator, key: "verilator", package: "verilator", version_flag: "--version" }
    }

    #[doc(hidden)]
    pub fn yosys(&self) -> Tool<'_> {
        Tool { path: &self.yosys, key: "yosys", package: "yosys", version_flag: "-V" }
    }

    #[doc(hidden)]
    pub fn sta(&self) -> Tool<'_> {
        Tool { path: &self.sta, key: "sta", package: "opensta", version_flag: "-version" }
    }

    #[doc(hidden)]
    pub fn read_liberty(&self) -> Result<String, Error> {
        let help = "install Debian's qflow-tech-osu018, or name another Liberty file with --liberty";
        files::read_text(&self.liberty)
            .map_err(|error| if self.liberty == Self::default().liberty { error.help(help) } else { error })
    }

    /// Finds what is missing before any long work is begun.
    #[doc(hidden)]
    pub fn check_for_synthesis(&self) -> Result<(), Error> {
        self.yosys().version().and(self.sta().version()).and(self.read_liberty()).map(drop)
    }

    /// The folder of what `inputs` give. If it is not there yet, `make` fills it, given a folder to work in as well.
    /// Of several processes that want the same one, one makes it while the others wait.
    #[doc(hidden)]
    pub fn cached(
        &self,
        kind: &str,
        inputs: &impl std::fmt::Debug,
        should_stop: &dyn Fn() -> bool,
        make: impl FnOnce(&Path, &Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let shelf = std::path::absolute(self.cache.join(kind)).map_err(unwritable(&self.cache))?;
        let folder = shelf.join(&Identity::of_bytes(format!("{inputs:?}").as_bytes()).digits()[..32]);
        if folder.exists() {
            return Ok(folder);
        }
        let refuse = |cause| unwritable(&shelf)(cause).help("set `cache` in the local configuration, or LOOM_CACHE");
        let lock =
            fs::create_dir_all(&shelf).and_then(|()| File::create(folder.with_extension("lock"))).map_err(refuse)?;
        while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            pause(should_stop)?;
        }
        if !folder.exists() {
            // Make cannot build in a folder whose path has a space, as the cache's may.
            let (work, draft) = (files::scratch()?, folder.with_extension("draft"));
            fs::remove_dir_all(&draft).ok();
            fs::create_dir(&draft).map_err(refuse)?;
            make(work.path(), &draft).inspect_err(|_| _ = fs::remove_dir_all(&draft))?;
            let sync = |file: io::Result<fs::DirEntry>| File::open(file?.path())?.sync_all();
            fs::read_dir(&draft)
                .and_then(|mut all| all.try_for_each(sync))
                .and_then(|()| fs::rename(&draft, &folder))
                .map_err(refuse)?;
        }
        fs::remove_file(folder.with_extension("lock")).ok();
        Ok(folder)
    }
}

fn pause(should_stop: &dyn Fn() -> bool) -> Result<(), Error> {
    std::thread::sleep(Duration::from_millis(10));
    if should_stop() { Err(Error::invalid("it was stopped, by the time limit or a signal")) } else { Ok(()) }
}

impl Tool<'_> {
    fn missing(self, cause: io::Error) -> Error {
        let Self { path, key, package, .. } = self;
        Error::invalid(format!("`{}` cannot be started: {}", path.display(), files::in_words(&cause)))
            .help(format!("install Debian's {package}, or set `{key}` in the local configuration"))
    }

    pub fn version(self) -> Result<String, Error> {
        let output = Command::new(self.path)
            .arg(self.version_flag)
            .stdin(Stdio::null())
            .output()
            .map_err(|it| self.missing(it))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let number = text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        number.map(String::from).ok_or_else(|| self.missing(io::ErrorKind::InvalidData.into()))
    }

    /// Runs it in a folder, and gives all that it printed.
    pub fn run(self, folder: &Path, arguments: &[&str], should_stop: &dyn Fn() -> bool) -> Result<String, Error> {
        let log = folder.join(format!("{}.log", self.key));
        let streams = File::create(&log).and_then(|file| Ok((file.try_clone()?, file))).map_err(unwritable(&log))?;
        let mut command = Command::new(self.path);
        command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(streams.0).stderr(streams.1);
        let group = Group::new().map_err(|cause| self.missing(cause))?;
        let mut child = group.spawn(&mut command).map_err(|cause| self.missing(cause))?;
        let status = loop {
            match (child.try_wait(), pause(should_stop)) {
                (Ok(Some(status)), _) => break status,
                (Ok(None), Ok(())) => {}
                (failed, stopped) => {
                    drop(group);
                    child.wait().ok();
                    return Err(failed
                        .map_err(|cause| self.missing(cause))
                        .and(stopped)
                        .expect_err("one of them failed"));
                }
            }
        };
        let text = String::from_utf8_lossy(&files::read_bytes(&log)?).into_owned();
        if status.success() {
            return Ok(text);
        }
        let lines = Vec::from_iter(text.lines());
        let first = lines
            .iter()
            .position(|line| line.to_lowercase().contains("error"))
            .unwrap_or(lines.len().saturating_sub(6));
        let shown = String::from_iter(lines[first..].iter().take(6).map(|line| format!("\n  {line}")));
        Err(Error::invalid(format!("{} failed ({status}){shown}", self.path.display())))
    }
}
