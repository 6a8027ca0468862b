//! The flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use loom::{Effort, Strategy};
use serde::Serialize;
use strum::VariantNames;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Compiling")]
pub(crate) struct Flags {
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    pub(crate) include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub(crate) defines: Vec<String>,
    /// Link the program with this library
    #[arg(short = 'l', value_name = "LIB")]
    pub(crate) libraries: Vec<String>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Compiling")]
pub(crate) struct Source {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) flags: Flags,
    /// Work on this kernel or function alone
    #[arg(long, value_name = "NAME")]
    pub(crate) kernel: Option<String>,
    /// Choices for loops [default: loom-config.yaml beside the first source, or in the current folder]
    #[arg(long, value_name = "FILE.yaml")]
    pub(crate) loop_config: Option<PathBuf>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Mapping")]
pub(crate) struct Search {
    /// small, default, large, mesh:WxH[,NAME=VALUE...], grid:WxH[,lanes=L], a device such as npu2, or a Fabric MLIR or mapping file [default: default]
    #[arg(long, value_name = "F")]
    pub(crate) fabric: Option<String>,
    /// A constraint set or a layout that the mapping has to meet
    #[arg(long, value_name = "K.toml")]
    pub(crate) constraints: Option<PathBuf>,
    /// Go on without the clauses that name what the graph or fabric no longer has
    #[arg(long)]
    pub(crate) drop_stale: bool,
    /// Keep off a PE, link or other component, by name or glob. The mapping remembers it
    #[arg(long, value_name = "RESOURCE")]
    pub(crate) disable: Vec<String>,
    /// Use a resource again that the earlier mapping has as disabled
    #[arg(long, value_name = "RESOURCE")]
    pub(crate) enable: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) manner: Manner,
    /// End with a kernel's outcome instead of leaving it on the host
    #[arg(long)]
    pub(crate) require_mapped: bool,
    /// Where to write the proof, if there is no mapping
    #[arg(long, value_name = "FILE")]
    pub(crate) certificate: Option<PathBuf>,
    /// How far to explain that there is no mapping
    #[arg(long, default_value = "all")]
    pub(crate) explain: Explain,
    /// Where to save the ways out [default: beside the mapping or the certificate]
    #[arg(long, value_name = "DIR")]
    pub(crate) ways_out: Option<PathBuf>,
}

#[derive(Args, Serialize)]
pub(crate) struct Manner {
    /// exact: solvers alone; heuristic: no solver
    #[arg(long, default_value = "auto", value_parser = choice::<Strategy>())]
    pub(crate) strategy: Strategy,
    /// How much work the search may do
    #[arg(long, default_value = "balanced", value_parser = choice::<Effort>())]
    pub(crate) effort: Effort,
    /// The same inputs, seed and effort give the same mapping
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub(crate) seed: u64,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
}

#[derive(Args, Serialize)]
pub(crate) struct Resources {
    /// It never changes the result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
    /// End as `incomplete` after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) time_limit: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Explain {
    /// The verdict and the certificate
    Verdict,
    /// Those, and minimal sets of causes
    Causes,
    /// Those, and the cheapest ways out
    All,
}

pub(crate) fn choice<T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..=1e9).contains(seconds))
        .ok_or("expected a number of seconds from 0 to 1e9")
}
