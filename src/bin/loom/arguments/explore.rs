//! The commands that explore designs.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use loom::{Effort, Strategy};
use serde::Serialize;

use super::shared::{Flags, Manner, Resources, Source, choice};

#[derive(Args, Serialize)]
pub(crate) struct Sweep {
    #[arg(value_name = "PLAN.toml")]
    pub(crate) plan: PathBuf,
    /// The folder for the results. Work that it has already is not done again
    #[arg(short, long, value_name = "DIR", required_unless_present = "dry_run")]
    pub(crate) output: Option<PathBuf>,
    /// Check the plan and print the size of the job
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Search again, at this effort, on the incomplete points that could reach the front
    #[arg(long, value_name = "EFFORT", value_parser = choice::<Effort>())]
    pub(crate) retry: Option<Effort>,
    /// Map every kernel on every point from nothing, and prune none
    #[arg(long)]
    pub(crate) afresh: bool,
    /// In place of the plan's
    #[arg(long, value_parser = choice::<Strategy>())]
    pub(crate) strategy: Option<Strategy>,
    /// In place of the plan's
    #[arg(long, value_parser = choice::<Effort>())]
    pub(crate) effort: Option<Effort>,
    /// In place of the plan's
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// Refuse a program with a kernel that would stay on the host
    #[arg(long)]
    pub(crate) require_mapped: bool,
    /// Synthesise the points of the front, as `loom synth` does
    #[arg(long)]
    pub(crate) synth: bool,
    /// Where this machine keeps its tools
    #[arg(long, value_name = "FILE")]
    pub(crate) local_config: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
    /// Where the work is done. It never changes the results
    #[arg(long, default_value = "local", help_heading = "Executing")]
    pub(crate) executor: Executor,
    /// The most tasks in a job array
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1000), help_heading = "Executing")]
    pub(crate) slurm_tasks: u16,
    /// An option for sbatch, as in --slurm-option=--partition=short
    #[arg(long = "slurm-option", value_name = "OPTION", allow_hyphen_values = true, help_heading = "Executing")]
    pub(crate) slurm_options: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) flags: Flags,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Executor {
    /// On this machine's threads
    Local,
    /// As Slurm job arrays. Every node needs the folder and this binary at the same paths
    Slurm,
}

#[derive(Args, Serialize)]
pub(crate) struct Work {
    pub(crate) folder: PathBuf,
    pub(crate) batch: Option<PathBuf>,
    #[arg(long)]
    pub(crate) threads: u16,
}

#[derive(Args, Serialize)]
pub(crate) struct Fit {
    /// Programs or graphs, each in one file
    #[arg(required = true, value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    /// A template or a preset to cut down, whose size may be left out; or a Fabric MLIR or mapping file to add to
    #[arg(long, default_value = "mesh", value_name = "F")]
    pub(crate) fabric: String,
    /// Where to write the fabric. Its mappings go into the folder F2.mappings
    #[arg(short, long, value_name = "F2.mlir")]
    pub(crate) output: Option<PathBuf>,
    /// The greatest initiation interval of each kernel's hottest loops
    #[arg(long, visible_alias = "max-ii", value_name = "II", value_parser = interval)]
    pub(crate) ii: Option<f64>,
    /// Clauses that the mappings have to meet, such as an II for each kernel
    #[arg(long, value_name = "K.toml")]
    pub(crate) constraints: Option<PathBuf>,
    /// A cost table, in place of the built-in one
    #[arg(long, value_name = "C.toml")]
    pub(crate) costs: Option<PathBuf>,
    /// Where to write the proof, if even the greatest fabric that is tried has no mapping
    #[arg(long, value_name = "FILE")]
    pub(crate) certificate: Option<PathBuf>,
    /// Refuse a program with a kernel that would stay on the host
    #[arg(long)]
    pub(crate) require_mapped: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) manner: Manner,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) source: Source,
}

fn interval(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|ii| (1.0..=1e6).contains(ii)).ok_or("expected a number of cycles from 1 to 1e6")
}
