//! `loom-opt`. As in `mlir-opt`, any flag that is not the tool's own names a pass, so no fixed parser serves.

use std::ffi::OsString;
use std::path::Path;

use loom::Error;
use loom_frontend::{OWN_PASSES, run_passes};
use loom_model::files;

use crate::terminal::Terminal;

const USAGE: &str = "Run passes on MLIR.

Usage: loom-opt [FILE] [--PASS[=OPTIONS]]... [-o FILE]

Options:
  --pass-pipeline=PIPELINE    Passes in MLIR's syntax
  --split-input-file          Take each part between lines of `// -----` by itself
  --mlir-print-op-generic     Print the generic form
  --mlir-print-debuginfo      Print locations

Passes, besides all of MLIR's own:
";
const SEPARATOR: &str = "// -----\n";

#[derive(Default)]
struct Request {
    input: Option<OsString>,
    output: Option<OsString>,
    pipelines: Vec<String>,
    is_split: bool,
    is_generic: bool,
    is_located: bool,
}

pub(crate) fn main(words: Vec<OsString>, terminal: &Terminal) -> Result<(), Error> {
    let (mut words, mut request) = (words.into_iter(), Request::default());
    while let Some(word) = words.next() {
        let Some(flag) = word.to_str().filter(|it| it.len() > 1).and_then(|it| it.strip_prefix('-')) else {
            request.input.replace(word).map_or(Ok(()), |_| Err(Error::invalid("loom-opt reads one file")))?;
            continue;
        };
        let flag = flag.trim_start_matches('-');
        let (name, given) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value = || {
            given
                .map(OsString::from)
                .or_else(|| words.next())
                .ok_or_else(|| Error::invalid(format!("`{name}` needs a value")))
        };
        match name {
            "h" | "help" => {
                return terminal.print(
                    &OWN_PASSES
                        .iter()
                        .fold(USAGE.into(), |all: String, (name, what)| format!("{all}  --{name:26}{what}\n")),
                );
            }
            "version" => return terminal.print(concat!("loom-opt ", env!("CARGO_PKG_VERSION"), "\n")),
            "o" => request.output = Some(value()?),
            "p" | "pass-pipeline" => request.pipelines.extend(steps(&value()?.to_string_lossy())),
            "split-input-file" => request.is_split = true,
            "mlir-print-op-generic" => request.is_generic = true,
            "mlir-print-debuginfo" => request.is_located = true,
            "allow-unregistered-dialect" => {}
            _ => request.pipelines.push(given.map_or(name.into(), |options| format!("{name}{{{options}}}"))),
        }
    }
    let path = Path::new(request.input.as_deref().filter(|it| *it != "-").unwrap_or("/dev/stdin".as_ref()));
    let (text, mut lines, mut results) = (files::read_text(path)?.replace("\r\n", "\n"), 0, Vec::new());
    for part in text.splitn(if request.is_split { usize::MAX } else { 1 }, SEPARATOR) {
        // Blank lines before it keep the positions of errors right.
        results.push(run_passes(
            path,
            &("\n".repeat(lines) + part),
            &request.pipelines,
            request.is_generic,
            request.is_located,
        )?);
        lines += part.matches('\n').count() + 1;
    }
    match request.output.filter(|it| it != "-") {
        Some(path) => files::write_atomically(path.as_ref(), &results.join(SEPARATOR)),
        None => terminal.print(&results.join(SEPARATOR)),
    }
}

/// The steps of a pipeline on a module, so that Loom's own passes may be among them.
fn steps(pipeline: &str) -> Vec<String> {
    let (inner, mut depth) = (pipeline.trim().strip_prefix("builtin.module(").and_then(|it| it.strip_suffix(')')), 0);
    let is_between = |it: char| {
        depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
        it == ',' && depth == 0
    };
    inner.unwrap_or(pipeline).split(is_between).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect()
}
