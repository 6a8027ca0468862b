//! The figures of docs/benchmarks.md. Each is of one run of the `loom` binary.
//!
//! usage: cargo bench -- [CORPUS] [--only=targets|cycles|mapping|faults|refutations|sweeps|rtl|systems|tiles] [--all-baselines]
//!
//! With a corpus folder, each graph of its `graphs/reference.csv` is mapped too, on its grid at two lanes and at one.

mod cycles;
mod faults;
mod mapping;
mod planted;
mod refutations;
mod rtl;
mod sweeps;
mod systems;
mod targets;
mod tiles;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use serde_json::Value;
use wait4::Wait4;

const LOOM: &str = env!("CARGO_BIN_EXE_loom");

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let corpus = env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from);
    let only = env::args().find_map(|argument| Some(argument.strip_prefix("--only=")?.to_owned()));
    let (corpus, scratch) = (corpus.as_deref(), folder.path());
    let parts: [(&str, &dyn Fn()); 9] = [
        ("targets", &|| targets::print(corpus, scratch)),
        ("cycles", &|| cycles::print(scratch)),
        ("mapping", &|| mapping::print(corpus, scratch)),
        ("faults", &|| faults::print(corpus, scratch)),
        ("refutations", &|| refutations::print(scratch)),
        ("sweeps", &|| sweeps::print(scratch)),
        ("rtl", &|| rtl::print(scratch)),
        ("systems", &|| systems::print(scratch)),
        ("tiles", &|| tiles::print(corpus, scratch)),
    ];
    parts.iter().filter(|(name, _)| only.as_ref().is_none_or(|only| only == name)).for_each(|(_, print)| print());
}

fn examples() -> Vec<String> {
    let paths = fs::read_dir("examples").expect("the examples").flatten().map(|it| it.path().display().to_string());
    let mut sources = Vec::from_iter(paths.filter(|path| path.ends_with(".c") || path.ends_with(".cpp")));
    sources.sort();
    sources
}

/// Those that are mapped with every strategy and repaired, which would take too long for all.
fn mapped_examples() -> Vec<String> {
    include_str!("mapped_examples.txt").lines().map(String::from).collect()
}

/// The report, the wall time, and the peak memory in MB of the process or its largest child.
fn loom(arguments: &[&str], scratch: &Path) -> (Value, f64, f64) {
    let (report, started) = (scratch.join("report.json"), Instant::now());
    let mut command = Command::new(LOOM);
    command.args(arguments).arg("--report").arg(&report).stdout(Stdio::null()).stderr(Stdio::null());
    let usage = command.spawn().and_then(Wait4::wait4).expect("loom runs").rusage;
    let seconds = started.elapsed().as_secs_f64();
    let text =
        fs::read(&report).and_then(|text| fs::remove_file(&report).map(|()| text)).expect("loom writes its report");
    (serde_json::from_slice(&text).expect("the report is JSON"), seconds, usage.maxrss as f64 / 1e6)
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs = Vec::from_iter(ratios.map(f64::ln).filter(|log| log.is_finite()));
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}
