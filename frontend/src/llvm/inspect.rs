//! Small questions about LLVM IR, which several steps ask.

use std::collections::HashSet;

use indexmap::IndexSet;
use inkwell::basic_block::BasicBlock;
use inkwell::module::Linkage;
use inkwell::values::{
    BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue, PhiValue,
};

use super::raw;

pub(super) fn instructions(function: FunctionValue<'_>) -> Vec<InstructionValue<'_>> {
    function.get_basic_block_iter().flat_map(|block| block.get_instructions()).collect()
}

pub(super) fn phis(block: BasicBlock<'_>) -> impl Iterator<Item = PhiValue<'_>> {
    block.get_instructions().map_while(|instruction| instruction.try_into().ok())
}

/// None for any instruction but a direct call.
pub(super) fn called(call: InstructionValue<'_>) -> Option<FunctionValue<'_>> {
    CallSiteValue::try_from(call).ok()?.get_called_fn_value()
}

pub(super) fn calls(function: FunctionValue<'_>) -> impl Iterator<Item = (InstructionValue<'_>, FunctionValue<'_>)> {
    instructions(function).into_iter().filter_map(|call| Some((call, called(call)?)))
}

/// Whether the program has the body that a call will run. The linker may replace a weak one.
pub(super) fn is_defined(function: FunctionValue) -> bool {
    function.count_basic_blocks() > 0 && !matches!(function.get_linkage(), Linkage::WeakAny | Linkage::LinkOnceAny)
}

/// What a pointer is derived from: parameters, globals, local arrays, and the results of calls and loads.
pub(super) fn bases(pointer: BasicValueEnum<'_>) -> IndexSet<BasicValueEnum<'_>> {
    use InstructionOpcode::{GetElementPtr, Phi, Select};
    let (mut found, mut seen, mut open) = (IndexSet::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = open.pop() {
        match value.as_instruction_value().filter(|it| matches!(it.get_opcode(), GetElementPtr | Phi | Select)) {
            _ if !value.is_pointer_value() || !seen.insert(value) => {}
            Some(made) => open.extend(raw::operands(made)),
            None => _ = found.insert(value),
        }
    }
    found
}

/// The text of an annotation, given its address.
pub(super) fn text_of(address: BasicValueEnum) -> Option<String> {
    let text = raw::as_variable(address)?.get_initializer().filter(|text| text.is_array_value())?.into_array_value();
    Some(String::from_utf8_lossy(text.as_const_string()?).trim_end_matches('\0').to_owned())
}
