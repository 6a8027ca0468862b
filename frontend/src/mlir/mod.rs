//! MLIR, through melior: building functions, structuring them, and reading and printing the forms that users see.

mod build;
mod dataflow;
mod guard;
mod hints;
mod inspect;
mod notes;
mod options;
mod passes;
mod print;
mod propagate;
mod read;
pub(crate) mod tree;

use std::cell::RefCell;
use std::path::Path;

use loom_model::{Dataflow, Error, Place, files};
use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::dialect::DialectRegistry;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::{Module, OperationRef};

pub(crate) use self::build::{Argument, Cursor, Signature};
use self::inspect::Inspect;
pub(crate) use self::notes::state_notes;
pub use self::options::{PassOptions, name_and_options};
pub(crate) use self::passes::structure;
pub use self::passes::{OWN_PASSES, run_passes};
pub use self::print::print_dataflow;
pub(crate) use self::print::quoted;
pub(crate) use self::read::Read;
use crate::Lowered;

pub(crate) fn context() -> Context {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, false);
    context.set_allow_unregistered_dialects(true);
    for dialect in ["arith", "cf", "func", "llvm", "math", "memref", "scf", "ub"] {
        context.get_or_load_dialect(dialect);
    }
    context
}

/// What an MLIR file has to map.
pub enum MlirKernel {
    Graph(Dataflow),
    Function(Box<Lowered>),
}

pub(crate) fn lower_only_function(module: &Module) -> Result<Lowered, Error> {
    lower(inspect::operations(module.body()).next().ok_or_else(|| Error::invalid("the module has no function"))?)
}

/// Reads the graph or the function named `only`, or the one that the file has.
pub fn read_mlir(path: &Path, only: Option<&str>) -> Result<MlirKernel, Error> {
    let (context, text) = (context(), files::read_text(path)?);
    let read = || {
        let mut module = parse(&context, path, &text)?;
        let targets = hints::targets(&context, &mut module, path)?;
        if inspect::operations(module.body()).any(|op| op.is("func.func")) {
            passes::to_structured(&context, &mut module)?;
        }
        match chosen(&module, only)? {
            graph if graph.is("dataflow.graph") => dataflow::read(graph).map(MlirKernel::Graph),
            function => {
                let mut lowered = lower(function)?.in_file(path);
                lowered.targets.extend(targets);
                Ok(MlirKernel::Function(lowered.into()))
            }
        }
    };
    read().map_err(in_file(path))
}

/// Reads what [`Lowered::located`] has.
pub(crate) fn read_located(path: &Path, text: &str) -> Result<Lowered, Error> {
    let context = context();
    parse(&context, path, text).and_then(|module| lower(chosen(&module, None)?)).map_err(in_file(path))
}

fn parse<'m>(context: &'m Context, path: &Path, text: &str) -> Result<Module<'m>, Error> {
    guard::check(path, text)?;
    first_error(context, || Module::parse(context, text)).map_err(inspect::blame_dialect)
}

/// Positions in parsed text have no file name, unless the text states a location of its own.
fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |mut error| {
        let is_in_text = |place: &&mut Place| place.file.as_os_str().is_empty() || place.file == Path::new("-");
        error.place.iter_mut().filter(is_in_text).for_each(|place| place.file = path.into());
        error.at(Place::file(path))
    }
}

fn is_function(op: &OperationRef) -> bool {
    op.is("func.func") && !op.blocks().is_empty()
}

fn chosen<'m, 'b>(module: &'b Module<'m>, only: Option<&str>) -> Result<OperationRef<'m, 'b>, Error> {
    let kernels =
        Vec::from_iter(inspect::operations(module.body()).filter(|op| op.is("dataflow.graph") || is_function(op)));
    let names = Vec::from_iter(kernels.iter().map(|kernel| kernel.string("sym_name").unwrap_or_default()));
    match (only, names.len()) {
        (_, 0) => Err(Error::invalid("the file has no `dataflow.graph` and no `func.func` with a body")),
        (None, 1) => Ok(kernels[0]),
        (None, _) => {
            Err(Error::invalid("the file has several kernels")
                .help(format!("choose with --kernel: {}", names.join(", "))))
        }
        (Some(only), _) => names.iter().position(|name| name == only).map(|at| kernels[at]).ok_or_else(|| {
            Error::invalid(format!("there is no kernel `{only}`")).expecting(only, names.iter().map(String::as_str))
        }),
    }
}

fn lower(function: OperationRef) -> Result<Lowered, Error> {
    let read = read::function(function).map_err(|error| error.at(inspect::place(function.location())))?;
    let text = |is_located| {
        let flags = OperationPrintingFlags::new().enable_debug_info(is_located, false).use_local_scope();
        function.to_string_with_flags(flags).unwrap_or_default() + "\n"
    };
    Ok(Lowered::new(read, text(false), text(true)))
}

/// Runs `work`, and if it fails gives the first error that MLIR reported meanwhile.
fn first_error<T>(context: &Context, work: impl FnOnce() -> Option<T>) -> Result<T, Error> {
    let first = RefCell::new(None);
    let handler = context.attach_diagnostic_handler(|diagnostic| {
        if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
            first
                .borrow_mut()
                .get_or_insert(Error::invalid(diagnostic.to_string()).at(inspect::place(diagnostic.location())));
        }
        true
    });
    let result = work();
    context.detach_diagnostic_handler(handler);
    result.ok_or_else(|| first.take().unwrap_or_else(|| Error::invalid("MLIR failed, and gave no reason")))
}
