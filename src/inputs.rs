//! From the files and names that users give to graphs.

use std::path::PathBuf;

use loom_frontend::{BareFormat, Kernel, Lowered, MlirKernel, Program, is_source};
use loom_model::files::has_extension;
use loom_model::{Artifact, ConstraintSet, Dataflow, Error, Mapping, Place};

use crate::capture::{Capture, is_capture};
use crate::system::is_package;
use crate::tune::{tuned, with_targets};
use crate::{Observer, Options, Progress, read_mapping, tiles};

/// What some files have to map.
pub(crate) enum Input {
    Graph(Box<Dataflow>),
    Program(Box<Program>),
    Function(Box<Lowered>),
    Capture(Capture),
}

impl Input {
    pub(crate) fn read(paths: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Self, Error> {
        let graph = |graph: Dataflow| Self::Graph(graph.into());
        if let Some(part) = tile_part(paths, options, observer)? {
            return Ok(graph(part.graph));
        }
        Ok(match paths {
            [path] if is_package(path) => graph(read_mapping(path)?.graph),
            [path] if is_capture(path) => Self::Capture(Capture::read(path, options.kernel.as_deref())?),
            [path] if has_extension(path, "mlir") => match loom_frontend::read_mlir(path, options.kernel.as_deref())? {
                MlirKernel::Graph(it) => graph(it),
                MlirKernel::Function(it) => Self::Function(it),
            },
            [path] if has_extension(path, "json") => graph(Artifact::read(path)?.subject().0.clone()),
            [path] if !is_source(path) => {
                let unknown = Error::invalid("the extension names no kind of input").at(Place::file(path));
                let format = BareFormat::of(path).ok_or_else(|| {
                    unknown.help("Loom reads .c, .cpp, .ll, .bc, .mlir, .dot, .xml, .edges and .json")
                })?;
                let (bare, warnings) = loom_frontend::read_bare_graph(path, format)?;
                warnings.iter().for_each(|warning| observer.warning(warning));
                graph(bare)
            }
            _ => Self::Program(compile(paths, options, observer)?.into()),
        })
    }

    /// In place of a function that was picked and cannot be lowered, its loops that can. So too for one that is marked, if
    /// `splits`. The rest come as errors.
    pub(crate) fn kernels(&mut self, splits: bool, observer: &dyn Observer) -> Result<Vec<Kernel>, Error> {
        let program = match self {
            Self::Graph(_) => return Ok(Vec::new()),
            Self::Function(it) => return Ok(vec![Kernel::of((**it).clone())]),
            Self::Capture(it) => return Ok(it.kernels.iter().cloned().map(Kernel::of).collect()),
            Self::Program(program) => program,
        };
        let mut all = Vec::new();
        for kernel in program.kernels.clone() {
            let mut open = vec![kernel.clone()];
            while let Some(it) = open.pop() {
                match lowered(&it) {
                    Err(refusal) if it.is_picked => observer.remark(&on_the_host(refusal)),
                    _ => all.push(it.clone()),
                }
                if it.lowered.is_err() && (it.is_picked || splits) {
                    open.extend(program.split(&it, &kernel.name)?.into_iter().rev());
                }
            }
        }
        Ok(all)
    }
}

/// None unless the files are a program for a tile array. One that deadlocks is refused.
fn tile_part(paths: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Option<tiles::Part>, Error> {
    let Some(mut program) = tiles::Program::read(paths)? else { return Ok(None) };
    let part = program.only_part(options.kernel.as_deref(), options.fabric.as_ref(), false, observer)?;
    part.deadlock.clone().map_or(Ok(Some(part)), Err)
}

pub(crate) fn on_the_host(refusal: Error) -> Error {
    refusal.reworded(|cause| format!("{cause}, so it stays on the host"))
}

/// Reads one graph: a kernel of C, C++ or LLVM IR sources or of a capture, or the graph of one MLIR, DOT, Morpher XML, edge list
/// or mapping file.
pub fn read_graph(paths: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Dataflow, Error> {
    let mut input = Input::read(paths, options, observer)?;
    let Input::Graph(graph) = input else {
        return Ok(tune(only_kernel(&input.kernels(false, observer)?, paths)?, options, observer));
    };
    Ok(*graph)
}

fn tune(kernel: &Lowered, options: &Options, observer: &dyn Observer) -> Dataflow {
    options.choices.strays([kernel].into_iter()).iter().for_each(|it| observer.remark(it));
    tuned(kernel, options, observer)
}

/// Reads a graph to map, and gives the constraints as [that kernel sees them](ConstraintSet::in_program), with its targets.
///
/// Where neither the input nor the options single out a kernel, it is that of `old`, or else the one that the constraints
/// were exported from.
#[doc(hidden)]
pub fn read_constrained_graph(
    paths: &[PathBuf],
    old: Option<&Mapping>,
    options: &Options,
    observer: &dyn Observer,
) -> Result<(Dataflow, ConstraintSet), Error> {
    if let Some(part) = tile_part(paths, options, observer)? {
        let constraints = part.constraints(&paths[0], &options.constraints)?;
        return Ok((part.graph, constraints));
    }
    let implied =
        old.map(|it| it.graph.name.as_str()).or(options.constraints.made_for()).filter(|_| options.kernel.is_none());
    let read = |options: &Options, is_implied: bool| {
        let mut input = Input::read(paths, options, observer)?;
        let marked = match &input {
            Input::Graph(graph) => return Ok(((**graph).clone(), options.constraints.clone())),
            Input::Program(program) => program.marked.clone(),
            _ => Vec::new(),
        };
        let kernels = input.kernels(false, observer)?;
        let named = kernels.iter().find(|kernel| Some(kernel.name.as_str()) == implied);
        let is_part =
            implied.is_some_and(|it| kernels.iter().any(|kernel| it.starts_with(&format!("{}.", kernel.name))));
        let kernel = match named {
            Some(kernel) => lowered(kernel)?,
            None if is_part && !is_implied => {
                return Err(Error::invalid(format!("there is no kernel `{}`", implied.unwrap_or_default())));
            }
            None => only_kernel(&kernels, paths)?,
        };
        let graph = tune(kernel, options, observer);
        let constraints = options.constraints.in_program(&graph.name, &marked);
        if constraints.is_empty() && !options.constraints.is_empty() {
            let owner = options.constraints.made_for().unwrap_or_default();
            let cause =
                format!("the constraint set is for the kernel `{owner}`, and none of it applies to `{}`", graph.name);
            observer.warning(&Error::invalid(cause));
        }
        let constraints = with_targets(constraints, kernel, &graph, options, observer);
        Ok((graph, constraints))
    };
    read(options, false).or_else(|error: Error| match implied {
        Some(name) => read(&Options { kernel: Some(name.into()), ..options.clone() }, true).map_err(|_| error),
        None => Err(error),
    })
}

/// The structured MLIR of a kernel.
pub fn read_structured(paths: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<String, Error> {
    match Input::read(paths, options, observer)? {
        Input::Graph(_) => Err(Error::invalid("a graph has no structured form").at(Place::file(&paths[0]))),
        mut input => Ok(only_kernel(&input.kernels(false, observer)?, paths)?.structured.clone()),
    }
}

pub(crate) fn compile(sources: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Program, Error> {
    observer.progress(Progress::new("compile", 0, 1));
    let compile =
        |only: Option<&str>| Program::compile(sources, &options.compile, &Vec::from_iter(only.map(String::from)));
    let program = compile(options.kernel.as_deref()).or_else(|error| {
        let name = options.kernel.as_deref().unwrap_or_default();
        let mut roots = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
        roots.find_map(|root| narrowed_to(compile(Some(root)).ok()?, name)).ok_or(error)
    })?;
    program.headers.iter().for_each(|header| observer.included(header));
    if options.kernel.is_none() {
        options.constraints.check_kernels(&Vec::from_iter(program.kernels.iter().map(|it| it.name.as_str())))?;
    }
    Ok(program)
}

/// The program, with one loop of its one kernel in place of that.
fn narrowed_to(mut program: Program, part: &str) -> Option<Program> {
    let (root, mut open) = (program.kernels[0].name.clone(), program.kernels.clone());
    while let Some(kernel) = open.pop() {
        if kernel.name == part {
            program.kernels = vec![kernel];
            return Some(program);
        }
        open.extend(program.split(&kernel, &root).ok()?.into_iter().rev());
    }
    None
}

pub(crate) fn no_kernel(sources: &[PathBuf]) -> Error {
    Error::invalid("no function is marked LOOM_ACCEL(), and no loop can be a kernel")
        .at(sources.first().map(|source| Place::file(source)))
        .help("include <loom/loom.h> and mark one, or name one with --kernel")
}

/// The kernel's forms, or an error that names both the kernel and the construct.
pub(crate) fn lowered(Kernel { name, lowered, has_loops, is_picked, .. }: &Kernel) -> Result<&Lowered, Error> {
    let noun = if has_loops.is_some() {
        "region"
    } else if *is_picked {
        "function"
    } else {
        "kernel"
    };
    lowered.as_ref().map_err(|error| error.clone().reworded(|cause| format!("{noun} `{name}` has {cause}")))
}

fn only_kernel<'a>(kernels: &'a [Kernel], sources: &[PathBuf]) -> Result<&'a Lowered, Error> {
    match kernels {
        [] => Err(no_kernel(sources)),
        [kernel] => lowered(kernel),
        several => {
            let names = Vec::from_iter(several.iter().map(|kernel| kernel.name.as_str())).join(", ");
            let error = Error::invalid("the program has several kernels").at(Place::file(&sources[0]));
            Err(error.help(format!("choose with --kernel: {names}")))
        }
    }
}
