//! Running the binary in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) report: Value,
}

pub(crate) fn in_project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn example(name: &str) -> String {
    in_project(&format!("examples/{name}.c"))
}

/// The C and C++ programs in a folder of the project.
pub(crate) fn programs_in(folder: &str) -> Vec<String> {
    let paths = fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let mut programs = Vec::from_iter(paths.filter(|path| path.ends_with(".c") || path.ends_with(".cpp")));
    programs.sort();
    programs
}

/// Whether to run what takes minutes too. `.ci/run` sets the variable.
pub(crate) fn is_thorough() -> bool {
    std::env::var_os("LOOM_TEST_THOROUGH").is_some()
}

/// Every third, unless the run is thorough. Tests with different turns share them out.
pub(crate) fn examples_of_turn(turn: usize) -> Vec<String> {
    let all = programs_in("examples").into_iter().enumerate();
    all.filter(|(at, _)| at % 3 == turn || is_thorough()).map(|(_, source)| source).collect()
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, content);
        sandbox
    }

    /// With a copy of `tests/stored`.
    pub(crate) fn with_samples() -> Self {
        let sandbox = Self::new();
        sandbox.tool("cp", &["-r", &in_project("tests/stored/."), "."]);
        sandbox
    }

    /// Each file under a folder, by its path from there.
    pub(crate) fn files_in(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let found = self.tool("find", &[folder, "-type", "f", "-printf", "%P\\0"]);
        found
            .split_terminator('\0')
            .map(|name| (name.into(), fs::read(self.path(folder).join(name)).unwrap()))
            .collect()
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The rows of a CSV file, by column.
    pub(crate) fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_remove("LOOM_VERBOSE_LEVEL");
        command
    }

    /// The standard output of another program, which has to succeed.
    pub(crate) fn tool(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs `loom`, which has to write its report whatever happens.
    pub(crate) fn loom(&self, arguments: &[&str]) -> Ran {
        let output =
            self.command(env!("CARGO_BIN_EXE_loom")).arg("--report=report.json").args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        assert!(self.path("report.json").exists(), "{arguments:?} wrote no report: {stderr}");
        let report = self.json("report.json");
        fs::remove_file(self.path("report.json")).unwrap();
        Ran { code: output.status.code().unwrap(), stdout, stderr, report }
    }

    pub(crate) fn ok(&self, arguments: &[&str]) -> Ran {
        self.loom(arguments).expect(0, "ok")
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn expect(self, code: i32, outcome: &str) -> Self {
        assert_eq!((self.code, self.report["outcome"].as_str()), (code, Some(outcome)), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn saying(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words) || self.stdout.contains(words),
            "`{words}` is not in: {}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
