//! What Loom is made of here, and whether it all works.

use std::process::Command;

use loom_frontend::{CLANG, clang_version};
use loom_solvers::Backend;
use serde::Serialize;

use crate::{Options, RunOptions, Silent};

const PROBE: &str = include_str!("doctor_probe.c");
const SETUP: &str = "run scripts/setup";

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    /// A version, or what is wrong and how to mend it.
    pub detail: String,
}

/// The versions of Loom, clang and the solvers. `None` for one that is missing.
#[doc(hidden)]
pub fn versions() -> Vec<(&'static str, Option<String>)> {
    // No thread or process can start while a solver's library loads, so that waits until a compilation is under way.
    let clang = clang_version().ok();
    let solvers = Backend::ALL.map(|solver| (solver.name(), solver.version().ok()));
    [("loom", Some(env!("CARGO_PKG_VERSION").into())), ("clang", clang)].into_iter().chain(solvers).collect()
}

/// Tries each tool and solver, and then a whole run of a small program.
pub fn check_installation() -> Vec<Check> {
    let check = |name, result: Result<String, String>| Check {
        name,
        ok: result.is_ok(),
        detail: result.unwrap_or_else(|it| it),
    };
    let solver = |solver: Backend| match solver.version() {
        Ok(version) if solver.works() => Ok(version),
        Ok(version) => Err(format!("{version} gives a wrong answer: {SETUP}")),
        Err(cause) => Err(format!("{cause}: {SETUP}")),
    };
    let mut checks = vec![
        check(CLANG, clang_version().map_err(|_| missing(CLANG))),
        check("lld-22", version_of("ld.lld-22", "lld-22")),
        check("llvm-22", version_of("llvm-objcopy-22", "llvm-22")),
    ];
    checks.extend(Backend::ALL.map(|backend| check(backend.name(), solver(backend))));
    let tools = crate::rtl::Tools::default();
    let advised = |error: crate::Error| format!("{}: {}", error.cause, error.help.unwrap_or_default());
    checks.extend(
        [tools.verilator(), tools.yosys(), tools.sta()].map(|tool| check(tool.key, tool.version().map_err(advised))),
    );
    checks.push(check("liberty", tools.read_liberty().map(|_| tools.liberty.display().to_string()).map_err(advised)));
    checks.push(check("qemu", version_of(crate::system::EMULATOR, "qemu-user")));
    checks.push(check("riscv libc", riscv_library()));
    checks.push(check("whole run", run_probe()));
    checks
}

fn missing(package: &str) -> String {
    format!("not found: install Debian's {package}, or {SETUP}")
}

fn version_of(tool: &str, package: &str) -> Result<String, String> {
    let output = Command::new(tool).arg("--version").output().map_err(|_| missing(package))?;
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit())).unwrap_or_default().into())
}

/// Packages are linked with it.
fn riscv_library() -> Result<String, String> {
    let output = Command::new(CLANG).args(["--target=riscv64-linux-gnu", "-print-file-name=libc.a"]).output();
    let output = output.map_err(|_| format!("cannot be looked for without {CLANG}"))?;
    let found =
        std::fs::canonicalize(String::from_utf8_lossy(&output.stdout).trim()).ok().map(|it| it.display().to_string());
    found
        .filter(|it| it.contains("riscv64"))
        .ok_or_else(|| missing("libgcc-12-dev-riscv64-cross and libc6-dev-riscv64-cross"))
}

fn run_probe() -> Result<String, String> {
    let source =
        tempfile::Builder::new().suffix(".c").tempfile().and_then(|file| std::fs::write(&file, PROBE).map(|()| file));
    let source = source.map_err(|cause| format!("temporary files cannot be written: {cause}"))?;
    let how = RunOptions { require_mapped: true, ..RunOptions::default() };
    let run = crate::run(&[source.path().into()], &Options::default(), &how, &Silent);
    match (&run.failure, run.exit_code()) {
        (Some(failure), _) => Err(failure.to_string()),
        (None, Some(0)) => Ok("compiled, mapped, simulated and checked".into()),
        (None, _) => Err("the test program computed a wrong sum".into()),
    }
}
