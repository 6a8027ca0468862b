//! A driver's configuration: all that decides what it builds, and apart from that, where this machine keeps its tools.

use std::path::{Path, PathBuf};

use loom_model::toml_source::Source;
use loom_model::{ConstraintSet, Error, files};
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::rtl::Tools;
use crate::{Effort, EngineKind, LoopChoices, Options, RunOptions, Strategy, read_fabric};

const VERSION: u32 = 1;

/// Every setting with its default. Printed, it is a profile that gives the same build.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Loom profile")]
pub struct Profile {
    #[schemars(extend("const" = VERSION))]
    version: u32,
    pub fabric: String,
    pub engine: EngineKind,
    pub strategy: Strategy,
    pub effort: Effort,
    pub seed: u64,
    pub require_mapped: bool,
    /// With none, those that are marked, or else those that the compiler picks.
    pub kernels: Vec<String>,
    pub mappings: Vec<PathBuf>,
    pub constraints: Option<PathBuf>,
    pub system_constraints: Option<PathBuf>,
    pub loop_config: Option<PathBuf>,
}

/// Where a machine keeps its tools. The defaults differ between machines.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Loom local configuration", transform = RecursiveTransform(|it: &mut Schema| _ = it.remove("default")))]
pub struct LocalConfig {
    #[serde(rename = "version")]
    #[schemars(extend("const" = VERSION))]
    _version: u32,
    pub clang: PathBuf,
    pub objcopy: PathBuf,
    /// The one that executables start.
    pub loom: PathBuf,
    /// 0 is one for each core.
    pub threads: u16,
    verilator: PathBuf,
    yosys: PathBuf,
    sta: PathBuf,
    liberty: PathBuf,
    cache: PathBuf,
}

impl Default for Profile {
    fn default() -> Self {
        let (engine, strategy, effort, seed, require_mapped, kernels, mappings, constraints, loop_config) =
            Default::default();
        let fabric = "default".into();
        Self {
            version: VERSION,
            fabric,
            engine,
            strategy,
            effort,
            seed,
            require_mapped,
            kernels,
            mappings,
            constraints,
            system_constraints: None,
            loop_config,
        }
    }
}

impl Default for LocalConfig {
    fn default() -> Self {
        let loom = std::env::current_exe().unwrap_or_else(|_| "loom".into());
        let Tools { verilator, yosys, sta, liberty, cache, .. } = Tools::default();
        let (clang, objcopy) = (loom_frontend::CLANG.into(), "llvm-objcopy-22".into());
        Self { _version: VERSION, clang, objcopy, loom, threads: 0, verilator, yosys, sta, liberty, cache }
    }
}

fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    Source::new(path, &files::read_short_text(path)?).parse("file", VERSION)
}

impl Profile {
    /// A preset, a template, a fabric's file, or a TOML file whose paths are relative to itself.
    pub fn named(name: &str) -> Result<Self, Error> {
        let path = Path::new(name);
        if !path.is_file() || ["mlir", "json"].iter().any(|it| files::has_extension(path, it)) {
            return Ok(Self { fabric: name.into(), ..Self::default() });
        }
        let (mut profile, folder) = (read_toml::<Self>(path)?, path.with_file_name(""));
        profile.paths_mut().for_each(|it| *it = folder.join(&it));
        if loom_fabric::Template::of(&profile.fabric).is_none() {
            profile.fabric = folder.join(&profile.fabric).to_string_lossy().into();
        }
        Ok(profile)
    }

    /// All but the fabric, which may be no file.
    fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Self { mappings, constraints, system_constraints, loop_config, .. } = self;
        mappings.iter_mut().chain(constraints).chain(system_constraints).chain(loop_config)
    }

    /// Its paths are absolute, so that it holds wherever it is saved.
    pub fn to_toml(&self) -> Result<String, Error> {
        let (mut profile, absolute) = (self.clone(), |path: &Path| std::path::absolute(path).unwrap_or(path.into()));
        profile.paths_mut().for_each(|it| *it = absolute(it));
        if loom_fabric::Template::of(&self.fabric).is_none() {
            profile.fabric = absolute(self.fabric.as_ref()).to_string_lossy().into();
        }
        toml::to_string(&profile)
            .map_err(|cause| Error::invalid(format!("the configuration cannot be printed: {cause}")))
    }

    /// Reads the files that it names.
    pub fn resolve(&self) -> Result<(Options, RunOptions), Error> {
        let (mut options, mut how) = (Options::default(), RunOptions::default());
        (options.search.strategy, options.search.effort, options.search.seed) = (self.strategy, self.effort, self.seed);
        options.constraints = self.constraints.as_deref().map(ConstraintSet::read).transpose()?.unwrap_or_default();
        options.choices = self.loop_config.as_deref().map(LoopChoices::read).transpose()?.unwrap_or_default();
        // Given mappings bring their own fabrics, unless another is named.
        how.fabric = (self.fabric != "default").then(|| read_fabric(&self.fabric)).transpose()?;
        how.disabled = crate::read_faults(&self.fabric)?;
        (how.engine, how.require_mapped, how.mappings) = (self.engine, self.require_mapped, self.mappings.clone());
        Ok((options, how))
    }
}

impl LocalConfig {
    /// A path with a folder is relative to the file, and a program's bare name is looked up in `PATH`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut config = read_toml::<Self>(path)?;
        let Self { clang, objcopy, loom, verilator, yosys, sta, liberty, cache, .. } = &mut config;
        let programs = [clang, objcopy, loom, verilator, yosys, sta].into_iter();
        for tool in programs.filter(|it| it.components().count() > 1).chain([liberty, cache]) {
            *tool = std::path::absolute(path.with_file_name("").join(&tool)).unwrap_or(tool.clone());
        }
        Ok(config)
    }

    pub fn tools(&self) -> Tools {
        let (mut tools, Self { verilator, yosys, sta, liberty, cache, .. }) = (Tools::default(), self.clone());
        (tools.verilator, tools.yosys, tools.sta, tools.liberty, tools.cache) = (verilator, yosys, sta, liberty, cache);
        tools
    }
}
