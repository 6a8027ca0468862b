//! The signatures that programs rely on. This file only grows: if it stops compiling, a promise has been broken.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use loom::*;

type Hears<'a> = &'a dyn Observer;
type Read<T> = Result<T, Error>;
type Done<T> = Result<T, Failure>;

const _: fn(&[PathBuf], &Options, Hears) -> Read<Dataflow> = read_graph;
const _: fn(&[PathBuf], &Options, Hears) -> Read<String> = read_structured;
const _: fn(&str) -> Read<Fabric> = read_fabric;
const _: fn(&str) -> Read<Vec<String>> = read_faults;
const _: fn(&Path) -> Read<Mapping> = read_mapping;
const _: fn(&Path) -> Read<Artifact> = Artifact::read;
const _: fn(&Path, &str) -> Read<ConstraintSet> = ConstraintSet::parse;
const _: fn(&Dataflow) -> String = print_dataflow;
const _: fn(&Fabric, hardware::Form) -> String = hardware::print_mlir;

const _: fn(&Dataflow, &Fabric, &Settings, Hears) -> Mapped = map;
const _: fn(Dataflow, Fabric) -> Job = Job::new;
const _: fn(&Job, &Settings, Hears) -> Read<Mapped> = Job::map;
const _: fn(&Mapping, &ConstraintSet) -> Read<Compliance> = check;
const _: fn(&Mapping) -> Vec<Violation> = Mapping::violations;
const _: fn(&Certificate) -> Result<String, Flaw> = Certificate::check;
const _: fn(&Mapping) -> String = Mapping::to_json;
const _: fn(&Mapping) -> Intervals = Intervals::of;

const _: fn(&[PathBuf], &Options, &RunOptions, Hears) -> Run = run;
const _: fn(&Path, &[OsString], &Path, &Stop) -> Done<Captured> = capture;
const _: fn(&Path, &Path, &SweepOptions, Hears) -> Done<Tally> = sweep;
const _: fn(&Path, &SweepOptions, Hears) -> Done<Size> = size_sweep;
const _: fn(&Fabric, &Path) -> Read<rtl::Written> = rtl::write;
const _: fn(&Fabric, &rtl::SynthesisOptions, Hears) -> Done<rtl::Synthesis> = rtl::synthesise;
const _: fn(&Path, &system::SystemOptions, Hears) -> system::SystemRun = system::run;
const _: fn(&Mapping) -> String = view::of_mapping;
const _: fn(&Mapping) -> Done<rtl::Image> = rtl::Image::encode;
const _: fn(&rtl::Image, &Fabric) -> Read<Mapping> = rtl::Image::decode;
const _: fn(&Path) -> Read<system::Deployment> = system::Deployment::open;
const _: fn(&Mapping, Option<Dataflow>, Option<Fabric>) -> Job = Job::revising;
const _: fn(&Certificate, &Settings) -> Read<Explanation> = Explanation::of;
const _: fn(&Mapping, Keep) -> String = Mapping::constraints;
const _: fn(&Mapping) -> &IndexMap<String, String> = |it| &it.placement;
const _: fn(&Mapping) -> &IndexMap<String, Vec<String>> = |it| &it.routes;
const _: fn(&Settings, Strategy) -> Settings = Settings::with_strategy;
const _: fn(&Settings, Effort) -> Settings = Settings::with_effort;
const _: fn(&Settings, u64) -> Settings = Settings::with_seed;
const _: fn(&Settings, Stop) -> Settings = Settings::with_stop;
const _: fn(PathBuf, usize) -> Slurm = Slurm::new;
const _: fn() -> Vec<Check> = check_installation;

#[test]
fn a_run_of_no_source_is_invalid() {
    let run = run(&[], &Options::default(), &RunOptions::default(), &Silent);
    assert_eq!(run.failure.map(|it| it.outcome), Some(Outcome::Invalid));
}
