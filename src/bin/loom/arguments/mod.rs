//! The command line.

mod explore;
mod rtl;
mod shared;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Serialize;

pub(crate) use self::explore::{Executor, Fit, Sweep, Work};
pub(crate) use self::rtl::{Image, Rtl, Synth};
pub(crate) use self::shared::{Explain, Flags, Manner, Resources, Search, Source, choice};

/// A compiler and architecture explorer for spatial accelerators.
#[derive(Parser)]
#[command(name = "loom", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Write a JSON report, whatever the outcome
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub(crate) report: Option<PathBuf>,
}

const EXIT_CODES: &str = "Exit codes: 0 ok, 1 failed, 2 invalid, 3 infeasible, 4 incomplete, 5 unsupported.\n\
                          `loom run` passes on the program's own status.";

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub(crate) enum Command {
    /// Build a program, map its kernels, run it with them simulated, and check it against native execution
    Run(Run),
    /// Run an executable of loom-cc, and keep its kernels and their launches as a workload
    Capture(Capture),
    /// Run a package's RISC-V program under an emulator, with its launches on the simulated system. This is loom-system-run
    #[serde(rename = "system-run")]
    SystemRun(SystemRun),
    /// Run an AIR program on data, and look for deadlocks, races and uninitialised reads
    Interpret(Interpret),
    /// Write a kernel's dataflow graph
    Compile(Compile),
    /// Place and route a kernel or a bare graph
    Map(Map),
    /// Make the least change to a mapping that is legal again
    Repair(Repair),
    /// Turn a mapping into a constraint set
    Constraints(Constraints),
    /// Rebuild place and route from a constraint set
    Replay {
        /// A complete set gives the original mapping with no search, and a partial one is completed
        #[arg(value_name = "K.toml")]
        set: PathBuf,
        #[command(flatten)]
        #[serde(flatten)]
        map: Map,
    },
    /// Map and simulate workloads over a space of designs, and find the Pareto front. Run again, it resumes
    Sweep(Sweep),
    /// Find the least hardware of a family that all the inputs map on
    Fit(Fit),
    /// Do units of work for a sweep
    #[command(hide = true)]
    Work(Work),
    /// Check a mapping, a certificate, a package or routed `aie` MLIR, given nothing but that file
    Verify {
        file: PathBuf,
        /// Check a mapping against this set too
        #[arg(long, value_name = "K.toml")]
        constraints: Option<PathBuf>,
    },
    /// Elaborate a fabric, and write it as Fabric MLIR
    Fabric(Fabric),
    /// Lower a fabric to SystemVerilog, with its configuration layout
    Rtl(Rtl),
    /// Encode a mapping as the words that configure its fabric, or decode those
    Image(Image),
    /// Synthesise a fabric's RTL, and give its area, clock and power
    Synth(Synth),
    /// Draw a mapping, a certificate or a fabric as one HTML page
    View(View),
    /// Tell what two mappings or two fabrics differ in
    Diff {
        /// A mapping, a Fabric MLIR file, a preset, or a template with parameters
        a: String,
        /// Likewise. A mapping beside a fabric stands for its own fabric
        b: String,
    },
    /// Check the installation
    Doctor,
    /// Write manual pages and shell completions into the `share` folder of an installation
    #[command(hide = true)]
    Generate { share: PathBuf },
}

#[derive(Args, Serialize)]
pub(crate) struct Run {
    /// C, C++ or LLVM IR files, or one executable of loom-cc
    #[arg(required = true, value_name = "SRC")]
    pub(crate) sources: Vec<PathBuf>,
    /// What an executable that has started Loom was called
    #[arg(long, hide = true, allow_hyphen_values = true)]
    #[serde(skip)]
    pub(crate) program_name: Option<PathBuf>,
    /// What simulates the kernels
    #[arg(long, default_value = "cgra")]
    pub(crate) engine: Engine,
    /// Use this mapping as it is, with no search (one for each kernel)
    #[arg(long = "mapping", value_name = "M.json")]
    pub(crate) mappings: Vec<PathBuf>,
    /// Write a waveform of the launches
    #[arg(long, value_name = "FILE.vcd")]
    pub(crate) trace: Option<PathBuf>,
    /// Write the constraints, with the clauses that were learned from deadlocks
    #[arg(long, value_name = "K.toml")]
    pub(crate) learned: Option<PathBuf>,
    /// On the RTL engine, have external memory refuse this share of requests, and delay as many replies, at random
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..100))]
    pub(crate) stalls: u8,
    /// Where this machine keeps its tools
    #[arg(long, value_name = "FILE")]
    pub(crate) local_config: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) source: Source,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) search: Search,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    #[serde(serialize_with = "lossy")]
    pub(crate) arguments: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Engine {
    /// The dataflow graph alone, with no mapping
    Dfg,
    /// The mapped fabric, cycle by cycle
    Cgra,
    /// That, and then the fabric's SystemVerilog under Verilator, which has to agree with it
    Rtl,
}

impl From<Engine> for loom::EngineKind {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Dfg => Self::Dfg,
            Engine::Cgra => Self::Cgra,
            Engine::Rtl => Self::Rtl,
        }
    }
}

#[derive(Args, Serialize)]
pub(crate) struct SystemRun {
    /// The folder that `loom-cc --loom-deploy-output` wrote
    #[arg(value_name = "DIR")]
    pub(crate) package: PathBuf,
    /// Each launch runs on the dfg and the cgra engine. With rtl, it runs there too
    #[arg(long, default_value = "cgra")]
    pub(crate) engine: Engine,
    /// What runs a RISC-V executable, given that and its arguments [default: qemu-riscv64]
    #[arg(long, value_name = "PROGRAM")]
    pub(crate) emulator: Option<PathBuf>,
    /// Where this machine keeps its tools
    #[arg(long, value_name = "FILE")]
    pub(crate) local_config: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
    /// The program's arguments
    #[arg(value_name = "ARGS")]
    #[serde(serialize_with = "lossy")]
    pub(crate) arguments: Vec<OsString>,
}

#[derive(Args, Serialize)]
pub(crate) struct Capture {
    /// The folder of the workload, which `loom sweep`, `map` and `fit` take as an input
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
    /// The executable, and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM ARGS")]
    #[serde(serialize_with = "lossy")]
    pub(crate) program: Vec<OsString>,
}

#[derive(Args, Serialize)]
pub(crate) struct Interpret {
    /// AIR, at any stage of its lowering
    #[arg(value_name = "FILE.mlir")]
    pub(crate) file: PathBuf,
    /// The function to run, if there are several
    #[arg(long, value_name = "NAME")]
    pub(crate) kernel: Option<String>,
    /// A list with the elements of each argument [default: small whole numbers, drawn from the seed]
    #[arg(long, value_name = "DATA.json")]
    pub(crate) data: Option<PathBuf>,
    /// For the arguments that are not given
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub(crate) seed: u64,
    /// Run whatever is ready in a random order, drawn from this seed
    #[arg(long, value_name = "N")]
    pub(crate) shuffle: Option<u64>,
    /// Where to write the arguments as the function left them, and its results
    #[arg(short, long, value_name = "OUT.json")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
}

#[derive(Args, Serialize)]
pub(crate) struct Compile {
    /// C, C++ or LLVM IR files, or one MLIR or mapping file
    #[arg(required = true, value_name = "SRC")]
    pub(crate) sources: Vec<PathBuf>,
    /// Where to write the MLIR [default: standard output]
    #[arg(short, long, value_name = "G.mlir")]
    pub(crate) output: Option<PathBuf>,
    /// The fabric that the factors of loops are chosen for [default: default]
    #[arg(long, value_name = "F")]
    pub(crate) fabric: Option<String>,
    /// Which form to write
    #[arg(long, default_value = "dataflow")]
    pub(crate) emit: Emit,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) source: Source,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Emit {
    /// Loops and conditionals, in MLIR's stock dialects
    Structured,
    /// The graph that is mapped
    Dataflow,
}

#[derive(Args, Serialize)]
pub(crate) struct Map {
    /// C, C++ or LLVM IR files, or one MLIR, DOT, Morpher XML, edge list or mapping file
    #[arg(required = true, value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    /// Repair this mapping and improve on it, instead of starting afresh [default fabric: its own]
    #[arg(long, value_name = "M0.json")]
    pub(crate) from: Option<PathBuf>,
    /// Map a whole program on the cores, memories and links of a system
    #[arg(long)]
    pub(crate) system: bool,
    /// Where to write the mapping. A name that ends in .mlir gets it in MLIR. If the input is a package, a name that does not end in .json gets a package
    #[arg(short, long, value_name = "M.json")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) source: Source,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) search: Search,
}

#[derive(Args, Serialize)]
pub(crate) struct Repair {
    /// A mapping or a layout, which may be illegal or partial, or a package. Its graph and fabric are kept unless others are given
    #[arg(value_name = "M.json")]
    pub(crate) mapping: PathBuf,
    /// The edited kernel or graph; repeat it for several source files
    #[arg(long = "input", value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    /// Where to write the repaired mapping. For a package, a name that does not end in .json gets a package
    #[arg(short, long, value_name = "M2.json")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) source: Source,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) search: Search,
}

#[derive(Args, Serialize)]
pub(crate) struct Constraints {
    #[arg(value_name = "M.json")]
    pub(crate) mapping: PathBuf,
    /// Which decisions to write
    #[arg(long, default_value = "all")]
    pub(crate) keep: Keep,
    /// Where to write the set. A name that ends in .mlir gets a layout [default: standard output]
    #[arg(short, long, value_name = "K.toml")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Keep {
    /// Every decision, so that a replay gives the same file
    All,
    /// The site of each op
    Placement,
}

#[derive(Args, Serialize)]
pub(crate) struct Fabric {
    /// A preset, a template with parameters, a Fabric MLIR file, or a mapping file
    #[arg(value_name = "F")]
    pub(crate) fabric: String,
    /// Where to write the MLIR [default: standard output]
    #[arg(short, long, value_name = "F.mlir")]
    pub(crate) output: Option<PathBuf>,
    /// Write MLIR's generic form, which `mlir-opt --allow-unregistered-dialect` reads
    #[arg(long)]
    pub(crate) generic: bool,
}

#[derive(Args, Serialize)]
pub(crate) struct View {
    /// A mapping, a certificate, a Fabric MLIR file, a preset, or a template with parameters
    pub(crate) file: String,
    /// An earlier mapping: the page shows both, and marks what differs
    #[arg(long, value_name = "M0.json")]
    pub(crate) before: Option<PathBuf>,
    /// Where to write the page [default: standard output]
    #[arg(short, long, value_name = "X.html")]
    pub(crate) output: Option<PathBuf>,
}

fn lossy<S: serde::Serializer>(arguments: &[OsString], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(arguments.iter().map(|argument| argument.to_string_lossy()))
}
