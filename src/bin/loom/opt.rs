//! `loom-opt`. As in `mlir-opt`, any flag that is not the tool's own names a pass, so no fixed parser serves.

use std::ffi::OsString;
use std::path::Path;

use loom::tiles::{AIR_PASSES, Printing, run_passes};
use loom::{Error, Failure, Observer};
use loom_frontend::tiles::AirPass;
use loom_frontend::{OWN_PASSES, name_and_options};
use loom_model::files;

use crate::expectations::Heard;
use crate::terminal::Terminal;

const USAGE: &str = "Run passes on MLIR.

Usage: loom-opt [FILE] [--PASS[=OPTIONS]]... [-o FILE]

Options:
  --pass-pipeline=PIPELINE    Passes in MLIR's syntax
  --split-input-file          Take each part between lines of `// -----` by itself
  --verify-diagnostics        Check that the lines marked `expected-error` and the like get one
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
    checks_diagnostics: bool,
    printing: Printing,
}

pub(crate) fn main(words: Vec<OsString>, terminal: &Terminal) -> Result<(), Failure> {
    let (mut words, mut request) = (words.into_iter().peekable(), Request::default());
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
            "h" | "help" => return Ok(terminal.print(&usage())?),
            "version" => return Ok(terminal.print(concat!("loom-opt ", env!("CARGO_PKG_VERSION"), "\n"))?),
            "o" => request.output = Some(value()?),
            "p" | "pass-pipeline" => request.pipelines.extend(steps(&value()?.to_string_lossy())),
            "split-input-file" => request.is_split = true,
            "mlir-print-op-generic" => request.printing.is_generic = true,
            "mlir-print-debuginfo" => request.printing.is_located = true,
            "verify-diagnostics" => request.checks_diagnostics = true,
            "allow-unregistered-dialect" => {}
            _ => match request.pipelines.iter_mut().rfind(|step| has_option(step, name)) {
                Some(step) => {
                    let is_value =
                        |it: &OsString| it.to_str().is_some_and(|it| !it.starts_with('-') && !it.contains(['.', '/']));
                    let next = given.map(OsString::from).or_else(|| words.next_if(is_value));
                    let value = next.map(|it| format!("={}", it.to_string_lossy())).unwrap_or_default();
                    let (pass, options) = name_and_options(step);
                    *step = format!("{pass}{{{options} {name}{value}}}");
                }
                None => request.pipelines.push(given.map_or(name.into(), |options| format!("{name}{{{options}}}"))),
            },
        }
    }
    run_request(request, terminal)
}

fn run_request(request: Request, terminal: &Terminal) -> Result<(), Failure> {
    let path = Path::new(request.input.as_deref().filter(|it| *it != "-").unwrap_or("/dev/stdin".as_ref()));
    let (text, mut lines, mut results) = (files::read_text(path)?.replace("\r\n", "\n"), 0, Vec::new());
    for part in text.splitn(if request.is_split { usize::MAX } else { 1 }, SEPARATOR) {
        // Blank lines before it keep the positions of errors right.
        let text = "\n".repeat(lines) + part;
        let run = |observer: &dyn Observer| run_passes(path, &text, &request.pipelines, request.printing, observer);
        let ending = match request.checks_diagnostics.then(Heard::default) {
            Some(heard) => {
                let ending = run(&heard);
                heard.check(path, &text, ending)
            }
            None => run(terminal),
        };
        results.push(ending?);
        lines += part.matches('\n').count() + 1;
    }
    Ok(match request.output.filter(|it| it != "-") {
        Some(path) => files::write_atomically(path.as_ref(), &results.join(SEPARATOR)),
        None => terminal.print(&results.join(SEPARATOR)),
    }?)
}

fn usage() -> String {
    let own = OWN_PASSES.iter().map(|(name, what)| format!("  --{name:26}{what}\n"));
    let air = AIR_PASSES.iter().map(|AirPass { names, options, about }| {
        let options = if options.is_empty() { String::new() } else { format!(". Options: {}", options.join(", ")) };
        format!("  --{}\n{:30}{about}{options}\n", names.join(", --"), "")
    });
    [USAGE.into()].into_iter().chain(own).chain(air).collect()
}

/// An option of an AIR pass may follow it as a flag of its own.
fn has_option(step: &str, option: &str) -> bool {
    AIR_PASSES.iter().any(|pass| pass.names.contains(&name_and_options(step).0) && pass.options.contains(&option))
}

/// The steps of a pipeline on a module, so that Loom's own passes may be among them.
fn steps(pipeline: &str) -> Vec<String> {
    let (inner, mut depth) = (pipeline.trim().strip_prefix("builtin.module(").and_then(|it| it.strip_suffix(')')), 0);
    let is_between = |it: char| {
        depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
        it == ',' && depth == 0
    };
    let all = inner.unwrap_or(pipeline).split(is_between).map(str::trim).filter(|it| !it.is_empty());
    // AIR passes go through every function by themselves.
    let flattened = |step: &str| match step.strip_prefix("func.func(").and_then(|it| it.strip_suffix(')')) {
        Some(nested) if nested.contains("air-") => steps(nested),
        _ => vec![step.to_owned()],
    };
    all.flat_map(flattened).collect()
}
