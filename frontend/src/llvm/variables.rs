//! The pragmas on variables. clang puts them on storage, which would have to stay in memory.
//!
//! `LOOM_REDUCE` moves to the steps of its total. The others move to marks on the array's address, which inlining and
//! tidying carry along, and which are collected once the kernel is flat.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Module;
use inkwell::values::{BasicValue, BasicValueEnum, FastMathFlags, FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::{Error, Place};

use super::inspect::{calls, instructions, text_of};
use super::{Linked, internal, raw};

/// The note on a mark, and the name of the function that it calls.
const MARK: &str = "loom.array";
/// In one assignment to a total.
const MOST_STEPS: usize = 16;
const OPERATORS: [&str; 7] = ["+", "*", "min", "max", "&", "|", "^"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ArrayPragma {
    Stream,
    Banks { count: u64, is_block: bool },
}

/// `arguments` are those of the annotation, which hold the value of a count that was written as an expression.
fn array_pragma(text: &str, arguments: Option<BasicValueEnum>) -> Result<Option<ArrayPragma>, Error> {
    let Some(banks) = text.strip_prefix("loom.memory_bank=") else {
        return Ok((text == "loom.stream").then_some(ArrayPragma::Stream));
    };
    let (count, strategy) = banks.rsplit_once(',').unwrap_or((banks, "cyclic"));
    let first = arguments.and_then(raw::as_variable).and_then(|it| raw::operands(it.get_initializer()?).pop());
    let count = first.and_then(|it| it.into_int_value().get_sign_extended_constant()).or(count.parse().ok());
    match (count, strategy) {
        (Some(count @ 1..), "cyclic" | "block") => {
            Ok(Some(ArrayPragma::Banks { count: count as u64, is_block: strategy == "block" }))
        }
        (Some(1..), _) => Err(Error::invalid("the strategy of LOOM_MEMORY_BANK is cyclic or block")),
        _ => Err(Error::invalid("LOOM_MEMORY_BANK needs a positive number of banks")),
    }
}

fn annotations<'c>(
    function: FunctionValue<'c>,
) -> impl Iterator<Item = (InstructionValue<'c>, String, Vec<BasicValueEnum<'c>>)> {
    let annotations =
        calls(function).filter(|(_, callee)| callee.get_name().to_bytes().starts_with(b"llvm.var.annotation"));
    annotations.filter_map(|(call, _)| Some((call, text_of(raw::operands(call)[1])?, raw::operands(call))))
}

/// Refuses a pragma whose words the preprocessor could not check.
pub(super) fn check(module: &Module) -> Result<(), Error> {
    for (call, text, operands) in module.get_functions().flat_map(annotations) {
        array_pragma(&text, Some(operands[4])).map_err(|error| error.at(raw::place(call)))?;
        if let Some(operator) = text.strip_prefix("loom.reduce=").filter(|it| !OPERATORS.contains(it)) {
            let error = Error::invalid(format!("LOOM_REDUCE does not take `{operator}`")).at(raw::place(call));
            return Err(error.help(format!("it takes {}", OPERATORS.join(" "))));
        }
    }
    Ok(())
}

/// `module` has to be as clang made it.
pub(super) fn describe(module: &Module) -> Result<(), Error> {
    let builder = module.get_context().create_builder();
    for function in module.get_functions() {
        for (call, text, operands) in annotations(function) {
            let is_its = |it: &InstructionValue| {
                it.get_opcode() == InstructionOpcode::Store && raw::operands(*it)[1] == operands[0]
            };
            let stores = Vec::from_iter(instructions(function).into_iter().filter(is_its));
            let stored = stores.iter().map(|&store| raw::operands(store)[0]);
            if let Some(operator @ ("+" | "*")) = text.strip_prefix("loom.reduce=") {
                stored.for_each(|value| _ = mark_steps(value, operands[0], operator, MOST_STEPS));
            } else if let Some(operator @ ("min" | "max")) = text.strip_prefix("loom.reduce=") {
                let tests = instructions(function).into_iter().filter(|it| it.get_opcode() == InstructionOpcode::FCmp);
                let is_its = |test: &InstructionValue| {
                    raw::operands(*test).into_iter().any(|it| mark_steps(it, operands[0], operator, MOST_STEPS))
                };
                tests.filter(is_its).for_each(|test| allow_regrouping(test));
            } else if let Some(pragma) = array_pragma(&text, Some(operands[4]))? {
                // A pointer variable stands for what it is first given.
                let holds_pointer = operands[0].as_instruction_value().and_then(|it| it.get_allocated_type().ok());
                let first = stores.first().filter(|_| holds_pointer.is_some_and(|ty| ty.is_pointer_type()));
                let (place, array) = first.map_or((call, operands[0]), |&store| (store, raw::operands(store)[0]));
                let mark = mark_function(module, array);
                builder.position_before(&place);
                let mark = builder.build_call(mark, &[array.into()], "").map_err(internal)?;
                let text = match pragma {
                    ArrayPragma::Stream => text,
                    ArrayPragma::Banks { count, is_block } => {
                        format!("loom.memory_bank={count},{}", if is_block { "block" } else { "cyclic" })
                    }
                };
                raw::set_note(mark.try_as_basic_value().unwrap_instruction(), MARK, &text);
            }
        }
    }
    Ok(())
}

/// What a mark calls. It touches no memory and keeps no pointer. It is not known to return, so its calls stay.
fn mark_function<'c>(module: &Module<'c>, array: BasicValueEnum<'c>) -> FunctionValue<'c> {
    module.get_function(MARK).unwrap_or_else(|| {
        let context = module.get_context();
        let mark = module.add_function(MARK, context.void_type().fn_type(&[array.get_type().into()], false), None);
        let (whole, pointer) = (AttributeLoc::Function, AttributeLoc::Param(0));
        for (at, name) in [(whole, "memory"), (whole, "nounwind"), (pointer, "captures")] {
            mark.add_attribute(at, context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0));
        }
        mark
    })
}

/// Says whether `value` is the total, with any number of terms folded in.
fn mark_steps(value: BasicValueEnum, total: BasicValueEnum, operator: &str, depth: usize) -> bool {
    let Some(step) = value.as_instruction_value().filter(|_| depth > 0) else { return false };
    let sides = match (step.get_opcode(), operator) {
        (InstructionOpcode::Load, _) => return raw::operands(step)[0] == total,
        (InstructionOpcode::Phi | InstructionOpcode::Select, _) => {
            return raw::operands(step).into_iter().filter(|&it| mark_steps(it, total, operator, depth - 1)).count()
                > 0;
        }
        (InstructionOpcode::FAdd, "+") | (InstructionOpcode::FMul, "*") => 2,
        (InstructionOpcode::FSub, "+") => 1,
        _ => return false,
    };
    let is_step = raw::operands(step).into_iter().take(sides).any(|side| mark_steps(side, total, operator, depth - 1));
    is_step.then(|| allow_regrouping(step)).is_some()
}

/// Unlike a note, this flag survives the flattening of a branch. LLVM itself regroups nothing unless it has another too.
fn allow_regrouping(step: InstructionValue) {
    step.set_fast_math_flags(FastMathFlags::AllowReassoc).ok();
}

pub(super) fn may_regroup(step: InstructionValue) -> bool {
    step.get_fast_math_flags() == Ok(FastMathFlags::AllowReassoc)
}

fn marks(function: FunctionValue<'_>) -> impl Iterator<Item = InstructionValue<'_>> {
    calls(function).filter(|(_, callee)| is_mark(*callee)).map(|(call, _)| call)
}

pub(super) fn is_mark(callee: FunctionValue) -> bool {
    callee.get_name().to_bytes() == MARK.as_bytes()
}

pub(super) fn is_stream_mark(instruction: InstructionValue) -> bool {
    raw::note(instruction, MARK).is_some_and(|it| it == "loom.stream")
}

/// What they said is in the marks by now, and they would keep their variables in memory.
pub(super) fn erase_annotations(module: &Module) {
    module.get_functions().flat_map(annotations).for_each(|(call, ..)| call.erase_from_basic_block());
}

/// The marks of the host's code, which would not link.
pub(super) fn erase_marks(module: &Module) {
    module.get_functions().flat_map(marks).for_each(InstructionValue::erase_from_basic_block);
}

impl<'c> Linked<'c> {
    /// Takes the marks out of a flat kernel. Gives the array of each, and those of the program's globals.
    pub(super) fn collect_marks(
        &self,
        function: FunctionValue<'c>,
    ) -> Result<Vec<(BasicValueEnum<'c>, ArrayPragma)>, Error> {
        let mut found = Vec::new();
        for mark in marks(function) {
            let is_step = |it: &InstructionValue| it.get_opcode() == InstructionOpcode::GetElementPtr;
            let base =
                |it: &BasicValueEnum<'c>| it.as_instruction_value().filter(is_step).map(|it| raw::operands(it)[0]);
            let array = std::iter::successors(Some(raw::operands(mark)[0]), base).last();
            found.extend(array.zip(array_pragma(&raw::note(mark, MARK).unwrap_or_default(), None)?));
            mark.erase_from_basic_block();
        }
        for operands in self.global_annotations() {
            let pragma = array_pragma(&text_of(operands[1]).unwrap_or_default(), operands.get(4).copied());
            let place = || Some(Place::file(text_of(operands[2])?.as_ref()));
            found.extend(pragma.map_err(|error| error.at(place()))?.map(|pragma| (operands[0], pragma)));
        }
        Ok(found)
    }
}
