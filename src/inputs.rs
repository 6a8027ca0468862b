//! From the files and names that users give to graphs and fabrics.

use std::path::{Path, PathBuf};

use loom_frontend::{BareFormat, Kernel, Lowered, Program, is_source};
use loom_model::{Artifact, Certificate, ConstraintSet, Dataflow, Error, Fabric, Mapping, Place};

use crate::{Observer, Options, Progress};

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Reads one graph: a kernel of C, C++ or LLVM IR sources, or the graph of one MLIR, DOT, Morpher XML, edge list or
/// mapping file.
pub fn read_graph(paths: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Dataflow, Error> {
    match paths {
        [path] if has_extension(path, "mlir") => loom_frontend::read_mlir(path, options.kernel.as_deref()),
        [path] if has_extension(path, "json") => Ok(Artifact::read(path)?.subject().0.clone()),
        [path] if !is_source(path) => {
            let unknown = Error::invalid("the extension names no kind of input").at(Place::file(path));
            let format = BareFormat::of(path)
                .ok_or_else(|| unknown.help("Loom reads .c, .cpp, .ll, .bc, .mlir, .dot, .xml, .edges and .json"))?;
            let (graph, warnings) = loom_frontend::read_bare_graph(path, format)?;
            warnings.iter().for_each(|warning| observer.warning(warning));
            Ok(graph)
        }
        _ => Ok(only_kernel(&compile(paths, options, observer)?, paths)?.graph),
    }
}

/// Reads a graph to map, and gives the constraints as [that kernel sees them](ConstraintSet::in_program).
///
/// Where neither the input nor the options single out a kernel, it is that of `old`, or else the one that the constraints
/// were exported from.
pub fn read_constrained_graph(
    paths: &[PathBuf],
    old: Option<&Mapping>,
    options: &Options,
    observer: &dyn Observer,
) -> Result<(Dataflow, ConstraintSet), Error> {
    let implied = old.map(|it| it.graph.name.as_str()).or(options.constraints.made_for());
    let by_name = |error: Error| match implied.filter(|_| options.kernel.is_none()) {
        Some(name) => {
            read_graph(paths, &Options { kernel: Some(name.into()), ..options.clone() }, observer).map_err(|_| error)
        }
        None => Err(error),
    };
    if matches!(paths, [path] if !is_source(path)) {
        return Ok((read_graph(paths, options, observer).or_else(by_name)?, options.constraints.clone()));
    }
    let program = compile(paths, options, observer)?;
    let graph = match program.kernels.iter().find(|kernel| Some(kernel.name.as_str()) == implied) {
        Some(kernel) => lowered(kernel)?.graph.clone(),
        None => only_kernel(&program, paths).map(|it| it.graph).or_else(by_name)?,
    };
    let constraints = options.constraints.in_program(&graph.name, &program.marked);
    if constraints.is_empty() && !options.constraints.is_empty() {
        let owner = options.constraints.made_for().unwrap_or_default();
        let cause =
            format!("the constraint set is for the kernel `{owner}`, and none of it applies to `{}`", graph.name);
        observer.warning(&Error::invalid(cause));
    }
    Ok((graph, constraints))
}

/// The structured MLIR of a kernel of C, C++ or LLVM IR sources.
pub fn read_structured(sources: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<String, Error> {
    Ok(only_kernel(&compile(sources, options, observer)?, sources)?.structured)
}

/// Builds the fabric that a preset or a template describes, reads one in Fabric MLIR, or takes that of a
/// mapping file.
pub fn read_fabric(description: &str) -> Result<Fabric, Error> {
    loom_fabric::read(description)
}

/// What is out of order in the fabric that [`read_fabric`] gives: nothing, unless that comes from a mapping.
pub fn read_faults(description: &str) -> Result<Vec<String>, Error> {
    Ok(
        match has_extension(Path::new(description), "json")
            .then(|| Artifact::read(Path::new(description)))
            .transpose()?
        {
            Some(Artifact::Mapping(Mapping { disabled, .. }) | Artifact::Certificate(Certificate { disabled, .. })) => {
                disabled
            }
            None => Vec::new(),
        },
    )
}

/// Reads a mapping, legal or not.
pub fn read_mapping(path: &Path) -> Result<Mapping, Error> {
    match Artifact::read(path)? {
        Artifact::Mapping(mapping) => Ok(mapping),
        Artifact::Certificate(_) => Err(Error::invalid("this is a certificate, not a mapping").at(Place::file(path))),
    }
}

pub(crate) fn compile(sources: &[PathBuf], options: &Options, observer: &dyn Observer) -> Result<Program, Error> {
    observer.progress(Progress { stage: "compile", done: 0, total: 1 });
    let program = Program::compile(sources, &options.compile, options.kernel.as_deref())?;
    program.headers.iter().for_each(|header| observer.included(header));
    if options.kernel.is_none() {
        options.constraints.check_kernels(&Vec::from_iter(program.kernels.iter().map(|it| it.name.as_str())))?;
    }
    Ok(program)
}

pub(crate) fn no_kernel(sources: &[PathBuf]) -> Error {
    Error::invalid("no function is marked LOOM_ACCEL()")
        .at(sources.first().map(|source| Place::file(source)))
        .help("include <loom/loom.h> and mark one, or name one with --kernel")
}

/// The kernel's forms, or an error that names both the kernel and the construct.
pub(crate) fn lowered(Kernel { name, lowered }: &Kernel) -> Result<&Lowered, Error> {
    lowered.as_ref().map_err(|error| Error { cause: format!("kernel `{name}` has {}", error.cause), ..error.clone() })
}

fn only_kernel(program: &Program, sources: &[PathBuf]) -> Result<Lowered, Error> {
    match &program.kernels[..] {
        [] => Err(no_kernel(sources)),
        [kernel] => lowered(kernel).cloned(),
        several => {
            let names = Vec::from_iter(several.iter().map(|kernel| kernel.name.as_str())).join(", ");
            let error = Error::invalid("the program has several kernels").at(Place::file(&sources[0]));
            Err(error.help(format!("choose with --kernel: {names}")))
        }
    }
}
