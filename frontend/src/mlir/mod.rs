//! MLIR, through melior: building functions, structuring them, and reading and printing the forms that users see.

mod build;
mod dataflow;
mod inspect;
mod notes;
mod print;
mod read;

use std::cell::RefCell;
use std::path::Path;

use loom_model::{Dataflow, Error, Place, files};
use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::dialect::DialectRegistry;
use melior::ir::operation::OperationLike;
use melior::ir::{Module, OperationRef};
use melior::pass::{PassManager, conversion, transform};

pub(crate) use self::build::{Cursor, Signature};
use self::inspect::Inspect;
pub(crate) use self::notes::state_notes;
pub use self::print::print_dataflow;

pub(crate) fn context() -> Context {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, false);
    context.set_allow_unregistered_dialects(true);
    for dialect in ["arith", "cf", "func", "llvm", "math", "scf", "ub"] {
        context.get_or_load_dialect(dialect);
    }
    context
}

/// Turns branches into `scf` loops and conditionals.
pub(crate) fn structure(context: &Context, module: &mut Module) -> Result<(), Error> {
    let passes = PassManager::new(context);
    passes.add_pass(conversion::create_lift_control_flow_to_scf());
    passes.add_pass(transform::create_canonicalizer());
    passes.add_pass(transform::create_cse());
    passes.add_pass(transform::create_canonicalizer());
    first_error(context, || passes.run(module).ok()).map_err(|error| {
        Error::unsupported(format!("control flow that cannot be structured: {}", error.cause)).at(error.place)
    })
}

pub(crate) fn lower_only_function(module: &Module) -> Result<Dataflow, Error> {
    lower(inspect::operations(module.body()).next().expect("the module has a function"))
}

/// Reads the graph or structured function named `only`, or the one that the file has.
pub fn read_mlir(path: &Path, only: Option<&str>) -> Result<Dataflow, Error> {
    let text = files::read_text(path)?;
    let in_file = |error: Error| {
        // Positions in parsed text have no file name, unless the text states a location of its own.
        let is_in_text = |place: &Place| place.file.as_os_str().is_empty() || place.file == Path::new("-");
        let place = error.place.clone().map(|at| if is_in_text(&at) { Place { file: path.into(), ..at } } else { at });
        Error { place, ..error }.at(Place::file(path))
    };
    if let Some(offset) = text.find('\0') {
        return Err(Error::invalid("the file has a NUL byte").at(Place::at_offset(path, &text, offset)));
    }
    let context = context();
    let mut module =
        first_error(&context, || Module::parse(&context, &text)).map_err(inspect::blame_dialect).map_err(in_file)?;
    if inspect::operations(module.body()).any(|op| op.is("func.func")) {
        structure(&context, &mut module).map_err(in_file)?;
    }
    let is_kernel = |op: &OperationRef| op.is("dataflow.graph") || op.is("func.func") && !op.blocks().is_empty();
    let kernels = Vec::from_iter(inspect::operations(module.body()).filter(is_kernel));
    let names = Vec::from_iter(kernels.iter().map(|kernel| kernel.string("sym_name").unwrap_or_default()));
    let chosen =
        match (only, names.len()) {
            (_, 0) => Err(Error::invalid("the file has no `dataflow.graph` and no `func.func` with a body")),
            (None, 1) => Ok(0),
            (None, _) => Err(Error::invalid("the file has several kernels")
                .help(format!("choose with --kernel: {}", names.join(", ")))),
            (Some(only), _) => names.iter().position(|name| name == only).ok_or_else(|| {
                Error::invalid(format!("there is no kernel `{only}`")).expecting(only, names.iter().map(String::as_str))
            }),
        };
    chosen.and_then(|position| lower(kernels[position])).map_err(in_file)
}

fn lower(kernel: OperationRef) -> Result<Dataflow, Error> {
    if kernel.is("dataflow.graph") {
        return dataflow::read(kernel);
    }
    let mut function = read::function(kernel).map_err(|error| error.at(inspect::place(kernel.location())))?;
    function.forget_shared_locals();
    function.widen_counters();
    function.promote_to_registers();
    function.order_memory();
    function.forget_unused();
    function.derive_from_counters();
    function.forget_unused();
    function.gather_reductions();
    function.forget_unused();
    Ok(crate::lower::lower(&function))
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
