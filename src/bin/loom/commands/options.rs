//! From the flags that commands share to the library's options.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use loom::{CompileOptions, ConstraintSet, Error, LoopChoices, Options, Place, Settings, Stop};

use crate::arguments::{Flags, Manner, Resources, Search, Source};
use crate::paths::is_mlir;

pub(super) fn compile_options(Flags { include_dirs, defines, libraries }: &Flags) -> CompileOptions {
    let mut options = CompileOptions::default();
    (options.include_dirs, options.defines, options.libraries) =
        (include_dirs.clone(), defines.clone(), libraries.clone());
    options
}

pub(super) fn options(source: &Source, inputs: &[PathBuf], fabric: Option<&str>) -> Result<Options, Error> {
    let mut options = Options::default();
    (options.compile, options.kernel) = (compile_options(&source.flags), source.kernel.clone());
    let loop_config = source.loop_config.clone().or_else(|| LoopChoices::find(inputs));
    options.choices = loop_config.as_deref().map(LoopChoices::read).transpose()?.unwrap_or_default();
    options.fabric = fabric.map(loom::read_fabric).transpose()?;
    Ok(options)
}

/// With 0, one for each core.
pub(crate) fn start_threads(count: u16) -> Result<(), Error> {
    // A sweep compiles on them, and one that waits within a search takes up another search.
    const STACK_BYTES: usize = 64 << 20;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.into()).stack_size(STACK_BYTES).build_global();
    pool.map_err(|cause| Error::invalid(format!("threads cannot be started: {cause}")))
}

/// Starts the threads, and the clock of the time limit.
pub(super) fn start(Resources { threads, time_limit }: &Resources, stop: &Stop) -> Result<Stop, Error> {
    start_threads(threads.unwrap_or(0))?;
    Ok(Stop { deadline: time_limit.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds)), ..stop.clone() })
}

pub(super) fn settings(
    &Manner { strategy, effort, seed, ref resources }: &Manner,
    stop: &Stop,
) -> Result<Settings, Error> {
    Ok(Settings::default()
        .with_strategy(strategy)
        .with_effort(effort)
        .with_seed(seed)
        .with_stop(start(resources, stop)?))
}

pub(super) fn search_options(
    source: &Source,
    inputs: &[PathBuf],
    search: &Search,
    replayed: Option<&Path>,
    stop: &Stop,
) -> Result<Options, Error> {
    let mut options = options(source, inputs, search.fabric.as_deref())?;
    options.search = settings(&search.manner, stop)?;
    options.constraints = match (replayed, &search.constraints) {
        (Some(_), Some(path)) => {
            return Err(Error::invalid("a replay has one constraint set")
                .at(Place::file(path))
                .help("join the two files"));
        }
        (replayed, given) => read_constraints(replayed.or(given.as_deref()), &mut options.fabric)?,
    };
    Ok(options)
}

/// Those of the fabric, and those that the command adds.
pub(super) fn faults(search: &Search, read: fn(&str) -> Result<Vec<String>, Error>) -> Result<Vec<String>, Error> {
    Ok([search.fabric.as_deref().map_or(Ok(Vec::new()), read)?, search.disable.clone()].concat())
}

/// A layout names its fabric, which is taken if there is none yet.
pub(super) fn read_constraints(path: Option<&Path>, fabric: &mut Option<loom::Fabric>) -> Result<ConstraintSet, Error> {
    let Some(layout) = path.filter(|it| is_mlir(it)) else {
        return path.map_or(Ok(ConstraintSet::default()), ConstraintSet::read);
    };
    let (set, own) = loom::tiles::read_layout(layout, fabric.as_ref())?;
    *fabric = Some(own);
    Ok(set)
}
