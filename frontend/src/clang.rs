//! Running clang: sources to bitcode, and bitcode to an executable.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use indexmap::IndexSet;
use loom_model::files::scratch_error;
use loom_model::{Error, Place};

/// The name carries the version, since a plain `clang` may write bitcode that the linked LLVM cannot read.
pub const CLANG: &str = "clang-22";
pub const HEADER: &str = include_str!("../include/loom/loom.h");

/// Bitcode that is ready for optimisation and has had none, with debug information, on standard output.
pub const BITCODE_FLAGS: &str = "-c -emit-llvm -o - -O2 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -g \
    -gomit-unreferenced-methods -fno-discard-value-names -fverify-intermediate-code -D__LOOM__";

/// Contraction would fuse multiplies and adds in native code alone. Without `errno`, a square root is an instruction.
pub const SEMANTICS: [&str; 2] = ["-ffp-contract=off", "-fno-math-errno"];

/// What the user passes on to clang.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompileOptions {
    pub include_dirs: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
}

pub fn clang_version() -> Result<String, Error> {
    let output = run(Command::new(CLANG).arg("-dumpversion"))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Compiles to bitcode, and lists the user's headers that were read. `scratch` receives `loom/loom.h`.
///
/// LLVM IR comes this way too, since LLVM ends the process that reads some kinds of broken module.
pub(crate) fn compile(
    source: &Path,
    options: &CompileOptions,
    scratch: &Path,
) -> Result<(Vec<u8>, Vec<PathBuf>), Error> {
    let (own_headers, header_list) = (scratch.join("loom"), scratch.join("headers.txt"));
    fs::create_dir_all(&own_headers).map_err(scratch_error)?;
    fs::write(own_headers.join("loom.h"), HEADER).and_then(|()| fs::write(&header_list, "")).map_err(scratch_error)?;
    let mut command = Command::new(CLANG);
    command.args(BITCODE_FLAGS.split_whitespace()).args(SEMANTICS).arg("-isystem").arg(scratch);
    command.args(["-Xclang", "-header-include-file", "-Xclang"]).arg(&header_list);
    command.args(options.include_dirs.iter().flat_map(|folder| [OsString::from("-I"), folder.into()]));
    command.args(options.defines.iter().map(|define| format!("-D{define}")));
    let output = run(command.arg("--").arg(source))?;
    if !output.status.success() {
        return Err(compile_error(source, &output));
    }
    let headers = fs::read(header_list).map_err(scratch_error)?;
    Ok((output.stdout, String::from_utf8_lossy(&headers).lines().map(PathBuf::from).collect()))
}

/// Compiles and links `inputs`, which are bitcode or C.
pub(crate) fn link(inputs: &[&Path], options: &CompileOptions, executable: &Path) -> Result<(), Error> {
    let mut command = Command::new(CLANG);
    // clang leaves its objects behind if it is interrupted.
    command.envs(executable.parent().map(|scratch| ("TMPDIR", scratch)));
    command.args(["-O1", "-fuse-ld=lld"]).args(SEMANTICS).args(inputs).arg("-o").arg(executable);
    command.args(options.libraries.iter().map(|library| format!("-l{library}")));
    let output = run(command.args(["-Wl,--as-needed", "-lm", "-lstdc++"]))?;
    if output.status.success() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    let causes =
        Vec::from_iter(text.lines().filter_map(|line| Some(line.strip_prefix("ld.lld")?.split_once("error: ")?.1)));
    let cause = if causes.is_empty() { text.trim().into() } else { causes.join("; ") };
    Err(Error::invalid(format!("the program does not link: {cause}")))
}

fn run(command: &mut Command) -> Result<Output, Error> {
    let output = command.stdin(Stdio::null()).output();
    output.map_err(|cause| {
        Error::invalid(format!("{CLANG} cannot be run: {cause}")).help("`loom doctor` says how to get it")
    })
}

/// Takes place and cause from clang's first error, and passes the others on as help.
fn compile_error(source: &Path, output: &Output) -> Error {
    let text = String::from_utf8_lossy(&output.stderr);
    let mut errors = text.lines().filter_map(|line| {
        let (place, cause) = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Error::invalid(cause).at(Place { file: parts.next()?.into(), line, column }))
    });
    let Some(first) = errors.next() else {
        return Error::invalid(format!("{CLANG} failed: {}", text.trim())).at(Place::file(source));
    };
    match IndexSet::<String>::from_iter(errors.filter(|error| *error != first).map(|error| format!("\n  {error}"))) {
        others if others.is_empty() => first,
        others => first.help(format!("clang also reports:{}", String::from_iter(others))),
    }
}
