//! Between MLIR and the trees of `tiles`. `loom_syntax` rewrites our ops on the way in and out, and MLIR sees to the rest.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use loom_model::{Error, Place};
use loom_syntax::embedded::{self, Format, SCOPE, Target};
use melior::Context;
use melior::ir::operation::{OperationLike, OperationMutLike, OperationPrintingFlags, OperationResult};
use melior::ir::{BlockLike, BlockRef, Location, Module, OperationRef, ValueLike};

use super::inspect::{self, Inspect};
use super::{context, in_file, parse, passes};
use crate::tiles::ir::{Attribute, Block, Op, Value};

/// Terminators that say nothing, and that are not printed.
const IMPLIED: [&str; 5] =
    ["air.launch_terminator", "air.segment_terminator", "air.herd_terminator", "air.execute_terminator", "layout.end"];

pub(crate) fn syntax_error(path: &Path, text: &str, error: loom_syntax::Error) -> Error {
    Error::invalid(error.cause).at(Place::at_offset(path, text, error.at))
}

fn rewritten(path: &Path, text: &str, target: Target) -> Result<String, Error> {
    embedded::rewrite(text, target).map_err(|error| syntax_error(path, text, error))
}

pub(crate) fn read(path: &Path, text: &str) -> Result<Op, Error> {
    let (context, text) = (context(), rewritten(path, text, Target::Mlir)?);
    let module = parse(&context, path, &text).map_err(in_file(path))?;
    Ok(Importer { path, lines: text.lines().collect(), values: HashMap::new() }.op(module.as_operation()))
}

fn exported<'m>(context: &'m Context, path: &Path, root: &Op) -> Result<Module<'m>, Error> {
    parse(context, path, &rewritten(path, &root.to_string(), Target::Mlir)?).map_err(in_file(path))
}

/// The tree after a step that [`run_passes`](super::run_passes) would take.
pub(crate) fn transformed(path: &Path, root: &Op, step: &str) -> Result<Op, Error> {
    let context = context();
    let mut module = exported(&context, path, root)?;
    passes::run_step(&context, path, &mut module, step)?;
    Ok(Importer { path, lines: Vec::new(), values: HashMap::new() }.op(module.as_operation()))
}

pub(crate) fn print(path: &Path, root: &Op, is_generic: bool, is_located: bool) -> Result<String, Error> {
    let context = context();
    let module = exported(&context, path, root)?;
    unwrap_scopes(module.body());
    let flags = passes::printing_flags(is_generic, is_located);
    let text = module.as_operation().to_string_with_flags(assuming_verified(flags));
    let target = if is_generic { Target::Generic } else { Target::Custom };
    rewritten(path, &text.map_err(|error| Error::invalid(error.to_string()))?, target)
}

/// Without its wrappers a module would fail MLIR's checks, which it has passed with them, and be printed in generic form.
#[expect(unsafe_code, reason = "melior lacks this flag")]
fn assuming_verified(flags: OperationPrintingFlags) -> OperationPrintingFlags {
    // SAFETY: `flags` owns the pointer, and the call only sets a field.
    unsafe { mlir_sys::mlirOpPrintingFlagsAssumeVerified(flags.to_raw()) };
    flags
}

/// Whether [`Target::Mlir`] has put it around the ops that it holds.
fn is_wrapper(op: OperationRef) -> bool {
    let marked = || Some(OperationResult::try_from(op.operand(0).ok()?).ok()?.owner().is(SCOPE));
    op.is("gpu.launch") && marked() == Some(true)
        || op.is("builtin.module") && op.parent_operation().is_some_and(|it| it.is("aie.device"))
}

#[expect(unsafe_code, reason = "melior cannot erase an op")]
fn unwrap_scopes(body: BlockRef) {
    let ops = inspect::descendants(body);
    let wrappers = Vec::from_iter(ops.iter().copied().filter(|&op| is_wrapper(op)));
    let markers = Vec::from_iter(ops.iter().copied().filter(|op| op.is(SCOPE)));
    for &wrapper in &wrappers {
        for block in wrapper.blocks() {
            while let Some(mut op) = block
                .first_operation_mut()
                .filter(|_| block.first_operation().is_some_and(|it| !it.is("gpu.terminator")))
            {
                op.move_before(wrapper);
            }
        }
    }
    for op in wrappers.into_iter().chain(markers) {
        // SAFETY: a wrapper is empty by now, and only wrappers used the markers. No reference to either is used again.
        unsafe { mlir_sys::mlirOperationDestroy(op.to_raw()) };
    }
}

struct Importer<'a> {
    path: &'a Path,
    /// Of the text that was parsed, if it has the user's names.
    lines: Vec<&'a str>,
    values: HashMap<usize, Value>,
}

impl Importer<'_> {
    fn op(&mut self, op: OperationRef) -> Op {
        let region = |region| Vec::from_iter(inspect::blocks(region).map(|block| self.block(block)));
        let (name, mut regions) = (op.op_name(), Vec::from_iter(op.regions().map(region)));
        regions.truncate(if Format::of(embedded::ALL, &name).is_some() { 1 } else { usize::MAX });
        let siblings = Vec::from_iter(
            op.block()
                .and_then(|it| it.parent_region())
                .filter(|_| op.successor_count() > 0)
                .into_iter()
                .flat_map(inspect::blocks),
        );
        let attributes = op.attributes().map(|(key, attribute)| {
            (key.as_string_ref().as_str().unwrap_or_default().into(), Attribute::new(attribute.to_string()))
        });
        let place = in_file(self.path)(Error::invalid("").at(inspect::place(op.location()))).place;
        Op {
            name,
            operands: op.operands().map(|it| self.value(it)).collect(),
            results: op.results().map(|it| self.value(it.into())).collect(),
            attributes: attributes.collect(),
            regions,
            successors: op.successors().filter_map(|next| siblings.iter().position(|&it| it == next)).collect(),
            place: place.filter(|it| it.line > 0).map(Rc::new),
        }
    }

    fn block(&mut self, block: BlockRef) -> Block {
        let (arguments, mut ops) = (inspect::arguments(block).map(|it| self.value(it)).collect(), Vec::new());
        for op in inspect::operations(block) {
            if is_wrapper(op) {
                let inner = op.blocks().into_iter().flat_map(|block| self.block(block).ops);
                ops.extend(inner.filter(|op| !op.is("gpu.terminator")));
            } else if !op.is(SCOPE) && (op.operand_count() > 0 || !IMPLIED.contains(&op.op_name().as_str())) {
                ops.push(self.op(op));
            }
        }
        Block { arguments, ops }
    }

    fn value(&mut self, value: melior::ir::Value) -> Value {
        if let Some(known) = self.values.get(&inspect::key(value)) {
            return known.clone();
        }
        let number = OperationResult::try_from(value).ok().map(|it| it.result_number());
        let new = Value::named(&value.r#type().to_string(), self.name(value.location(), number));
        self.values.insert(inspect::key(value), new.clone());
        new
    }

    /// An argument is located at its name, and a result at its op.
    fn name(&self, location: Location, result: Option<usize>) -> Option<String> {
        let Place { line, column, .. } = inspect::place(location)?;
        let (before, after) =
            self.lines.get((line as usize).checked_sub(1)?)?.split_at_checked((column as usize).checked_sub(1)?)?;
        let name = match result {
            Some(number) => before.trim_end().strip_suffix('=')?.rsplit(['{', '}']).next()?.split(',').nth(number)?,
            None => after,
        };
        let mut words =
            name.trim().strip_prefix('%')?.split(|it: char| !it.is_ascii_alphanumeric() && !"_$.-".contains(it));
        words.next().map(Into::into)
    }
}
