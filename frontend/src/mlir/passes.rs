//! Pipelines of passes: those that bring a function to the structured form, and those that `loom-opt` is asked for.

use std::path::Path;

use loom_model::Error;
use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::{PassManager, conversion, transform};
use melior::utility::{parse_pass_pipeline, register_all_passes};

use super::inspect::{self, Inspect};
use super::options::{PassOptions, name_and_options};
use super::propagate::propagate;
use super::{first_error, in_file, is_function, lower, parse, print_dataflow};

/// Each with what it does. They run on the whole module, among any of MLIR's own.
pub const OWN_PASSES: [(&str, &str); 4] = [
    (
        "propagate-annotation",
        "Hand the attribute `attr-name` on to the users of a value, or with `reverse` to definitions",
    ),
    ("loom-structure", "Turn branches into scf loops and conditionals"),
    ("loom-to-structured", "Inline calls, and lower linalg, affine and parallel loops to the form that Loom compiles"),
    ("loom-to-dataflow", "Replace each function by its dataflow graph"),
];

const FROM_ABOVE: &str = "inline,convert-linalg-to-loops,scf-forall-to-for,fold-memref-alias-ops,lower-affine,scf-parallel-for-to-nested-fors";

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

pub(super) fn to_structured(context: &Context, module: &mut Module) -> Result<(), Error> {
    let text = module.as_operation().to_string();
    if ["linalg.", "affine.", "scf.forall", "scf.parallel", "memref.", "call "].iter().any(|it| text.contains(it)) {
        run_pipeline(context, module, FROM_ABOVE)?;
    }
    // Those that reduce are left, and go by way of branches.
    if module.as_operation().to_string().contains("scf.parallel") {
        run_pipeline(context, module, "convert-scf-to-cf")?;
    }
    structure(context, module)
}

fn run_pipeline(context: &Context, module: &mut Module, pipeline: &str) -> Result<(), Error> {
    register_all_passes();
    let attempt = |text: String| {
        let passes = PassManager::new(context);
        parse_pass_pipeline(passes.as_operation_pass_manager(), &text).map(|()| passes)
    };
    let whole =
        if pipeline.starts_with("builtin.module(") { pipeline.into() } else { format!("builtin.module({pipeline})") };
    let passes =
        attempt(whole).or_else(|error| attempt(format!("builtin.module(func.func({pipeline}))")).map_err(|_| error));
    let passes = passes.map_err(|error| {
        Error::invalid(format!("`{pipeline}` is no pass or pipeline: {}", error.to_string().trim().replace('\n', " ")))
    })?;
    first_error(context, || passes.run(module).ok())
}

/// Runs passes and pipelines, each in MLIR's syntax, on the text of a file, and gives the result.
pub fn run_passes(
    path: &Path,
    text: &str,
    pipelines: &[String],
    is_generic: bool,
    is_located: bool,
) -> Result<String, Error> {
    let context = super::context();
    let mut module = parse(&context, path, text).map_err(in_file(path))?;
    pipelines.iter().try_for_each(|pipeline| run_step(&context, path, &mut module, pipeline))?;
    let text = module.as_operation().to_string_with_flags(printing_flags(is_generic, is_located));
    text.map_err(|error| Error::invalid(error.to_string()))
}

pub(super) fn run_step<'m>(
    context: &'m Context,
    path: &Path,
    module: &mut Module<'m>,
    step: &str,
) -> Result<(), Error> {
    let (name, options) = name_and_options(step);
    let done = match name {
        "propagate-annotation" => PassOptions::new(name, options, &["attr-name", "reverse"]).and_then(|it| {
            propagate(context, module, it.text("attr-name")?.unwrap_or_default(), it.flag("reverse")?);
            Ok(())
        }),
        "loom-structure" => structure(context, module),
        "loom-to-structured" => to_structured(context, module),
        "loom-to-dataflow" => to_dataflow(context, path, module),
        _ => run_pipeline(context, module, step),
    };
    done.map_err(in_file(path))
}

pub(super) fn printing_flags(is_generic: bool, is_located: bool) -> OperationPrintingFlags {
    let flags = OperationPrintingFlags::new().enable_debug_info(is_located, false);
    if is_generic { flags.print_generic_operation_form() } else { flags }
}

fn to_dataflow<'m>(context: &'m Context, path: &Path, module: &mut Module<'m>) -> Result<(), Error> {
    to_structured(context, module)?;
    let kept = inspect::operations(module.body()).filter(|op| op.is("dataflow.graph")).map(|op| Ok(format!("{op}\n")));
    let graphs =
        inspect::operations(module.body()).filter(is_function).map(|op| Ok(print_dataflow(&lower(op)?.as_asked())));
    *module = parse(context, path, &kept.chain(graphs).collect::<Result<String, Error>>()?)?;
    Ok(())
}
