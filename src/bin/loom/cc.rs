//! `loom-cc` and `loom-c++`: Loom's own flags, which all begin with `--loom-`. The other words are clang's.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use loom::driver::{Abort, Built, Driver, LocalConfig, Profile, Stage, expand_response_files};
use loom::{Effort, EngineKind, Error, LoopChoices, Observer, Strategy};

use crate::arguments::{Engine, choice};
use crate::commands::start_threads;
use crate::commands::system::of_plan;
use crate::summary;
use crate::terminal::Terminal;

/// clang, with kernels that run on a simulated fabric. Every flag that is not listed here is clang's.
#[derive(Parser)]
#[command(name = "loom-cc", no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct Flags {
    /// The fabric, in Fabric MLIR
    #[arg(long = "loom-hardware", value_name = "FILE", conflicts_with = "profile")]
    hardware: Option<String>,
    /// A preset, a template, or a TOML file as --loom-print-config writes it [default: default]
    #[arg(long = "loom-accel-profile", value_name = "PRESET|FILE")]
    profile: Option<String>,
    /// A constraint set that the mappings have to meet
    #[arg(long = "loom-constraints", value_name = "K.toml")]
    constraints: Option<PathBuf>,
    /// Use this mapping as it is, with no search (one for each kernel)
    #[arg(long = "loom-mapping", value_name = "M.json")]
    mappings: Vec<PathBuf>,
    /// Fail the link if a kernel would stay on the host, in whole or in part
    #[arg(long = "loom-require-mapped")]
    require_mapped: bool,
    /// Accelerate this function, marked or not, and no other that is not named
    #[arg(long = "loom-kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Choices for loops [default: loom-config.yaml in the current folder, if it is there]
    #[arg(long = "loom-config", value_name = "FILE.yaml")]
    loop_config: Option<PathBuf>,
    #[arg(long = "loom-engine")]
    engine: Option<Engine>,
    #[arg(long = "loom-strategy", value_parser = choice::<Strategy>())]
    strategy: Option<Strategy>,
    #[arg(long = "loom-effort", value_parser = choice::<Effort>())]
    effort: Option<Effort>,
    #[arg(long = "loom-seed", value_name = "N")]
    seed: Option<u64>,
    /// Where this machine's tools are, in TOML
    #[arg(long = "loom-local-config", value_name = "FILE")]
    local: Option<PathBuf>,
    /// Write each stage's files into this folder
    #[arg(long = "loom-save", value_name = "DIR")]
    saves_in: Option<PathBuf>,
    /// Save the stages up to this one, and make no executable [default folder: OUTPUT.loom]
    #[arg(long = "loom-stop-after", value_name = "STAGE", value_parser = choice::<Stage>())]
    stops_after: Option<Stage>,
    /// At the link, also write a package with RISC-V binaries for the whole system, which loom-system-run runs
    #[arg(long = "loom-deploy-output", value_name = "DIR", conflicts_with_all = ["stops_after", "mappings"])]
    deploys_in: Option<PathBuf>,
    /// A constraint set for the package's tasks, channels and arrays
    #[arg(long = "loom-system-constraints", value_name = "K.toml")]
    system_constraints: Option<PathBuf>,
    /// Where to write the proof, if the system cannot run the package
    #[arg(long = "loom-certificate", value_name = "FILE", requires = "deploys_in")]
    certificate: Option<PathBuf>,
    /// Print the resolved configuration, and build nothing
    #[arg(long = "loom-print-config")]
    prints_config: bool,
    /// Print this
    #[arg(long = "loom-help", action = clap::ArgAction::Help)]
    help: Option<bool>,
}

impl Flags {
    fn profile(&self) -> Result<Profile, Error> {
        let mut it = self.profile.as_deref().map(Profile::named).transpose()?.unwrap_or_default();
        if let Some(hardware) = &self.hardware {
            loom_model::files::read_bytes(hardware.as_ref())?;
            it.fabric.clone_from(hardware);
        }
        it.engine = self.engine.map_or(it.engine, EngineKind::from);
        (it.strategy, it.effort) = (self.strategy.unwrap_or(it.strategy), self.effort.unwrap_or(it.effort));
        (it.seed, it.require_mapped) = (self.seed.unwrap_or(it.seed), self.require_mapped || it.require_mapped);
        it.constraints = self.constraints.clone().or(it.constraints);
        it.system_constraints = self.system_constraints.clone().or(it.system_constraints);
        it.loop_config = self.loop_config.clone().or(it.loop_config).or_else(|| LoopChoices::find(&[]));
        it.mappings.extend_from_slice(&self.mappings);
        it.kernels.extend_from_slice(&self.kernels);
        Ok(it)
    }
}

/// Gives the exit code.
pub(crate) fn main(is_cxx: bool, words: Vec<OsString>, terminal: &Terminal) -> u8 {
    let _scratch = crate::signals::tidy_on_signals();
    let ending = build(is_cxx, words, terminal);
    terminal.pause();
    match ending {
        Ok(()) => 0,
        Err(Abort::Tool(code)) => code,
        Err(Abort::Loom(failure)) => {
            terminal.failure(&failure);
            failure.outcome as u8
        }
    }
}

fn build(is_cxx: bool, words: Vec<OsString>, terminal: &Terminal) -> Result<(), Abort> {
    let (own, others): (Vec<_>, Vec<_>) =
        expand_response_files(words)?.into_iter().partition(|it| it.as_encoded_bytes().starts_with(b"--loom-"));
    let flags = Flags::try_parse_from(own).unwrap_or_else(|usage| usage.exit());
    let (profile, local) =
        (flags.profile()?, flags.local.as_deref().map(LocalConfig::read).transpose()?.unwrap_or_default());
    if flags.prints_config {
        profile.resolve()?;
        return Ok(terminal.print(&profile.to_toml()?)?);
    } else if others.iter().any(|word| word == "--help") {
        terminal.print(&format!("{}\n", <Flags as clap::CommandFactory>::command().render_help()))?;
    }
    start_threads(local.threads)?;
    let Flags { saves_in, stops_after, deploys_in, certificate, .. } = flags;
    let driver = Driver { is_cxx, profile, local, saves_in, stops_after, deploys_in, certificate, observer: terminal };
    let Built { kernels, plan } = driver.build(&others)?;
    kernels.iter().flat_map(|kernel| summary::of_kernel(kernel, None)).for_each(|line| terminal.say(&line));
    if let Some((plan, folder)) = plan.zip(driver.deploys_in) {
        terminal.say(&format!("wrote the package {}; {}", folder.display(), of_plan(&plan)));
    }
    Ok(())
}
