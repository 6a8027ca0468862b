//! The source's names for values and blocks, from debug records. LLVM's own names gain numbers that any edit may change.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::iter;

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::debuginfo::{self, LLVMMetadataKind};
use inkwell::llvm_sys::prelude::{LLVMDbgRecordRef, LLVMMetadataRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMDbgRecordKind, core};
use inkwell::values::{AsValueRef, FunctionValue};

use super::raw::{metadata_operands, metadata_text, note};

/// The note by which a copy of an instruction keeps its variable, since records are not copied.
pub(super) const VARIABLE: &str = "loom.variable";

/// For each instruction, the first variable that it is assigned to, or that it is the storage of.
#[derive(Default)]
pub(super) struct Variables(HashMap<LLVMValueRef, String>);

impl Variables {
    /// `blocks` are of one function, each after those that dominate it.
    pub(super) fn of<'c>(blocks: impl IntoIterator<Item = BasicBlock<'c>>) -> Self {
        let blocks = Vec::from_iter(blocks);
        let instructions = blocks.iter().flat_map(|block| block.get_instructions());
        let mut variables =
            HashMap::<_, _>::from_iter(instructions.filter_map(|it| Some((it.as_value_ref(), note(it, VARIABLE)?))));
        for record in blocks.into_iter().flat_map(records).filter(|&record| !is_label(record)) {
            // SAFETY: a record that is no label has a variable, and a first value or null, which the casts take too.
            let (value, is_phi, variable) = unsafe {
                let value = core::LLVMIsAInstruction(core::LLVMDbgVariableRecordGetValue(record, 0));
                if value.is_null() || variables.contains_key(&value) {
                    continue;
                }
                let variable = as_value(core::LLVMDbgVariableRecordGetVariable(record), value);
                (value, !core::LLVMIsAPHINode(value).is_null(), variable)
            };
            // A library's names say less than what a value reads, unless they are all that a loop has.
            let name = name_of(variable).filter(|name| is_phi || !name.starts_with("__") && name != "this");
            variables.extend(name.map(|name| (value, name)));
        }
        Self(variables)
    }

    pub(super) fn get(&self, value: impl AsValueRef) -> Option<&str> {
        self.0.get(&value.as_value_ref()).map(String::as_str)
    }
}

/// Each label of a function as clang made it, with the block that it begins.
pub(super) fn labels(function: FunctionValue<'_>) -> Vec<(BasicBlock<'_>, String)> {
    let blocks = Vec::from_iter(function.get_basic_block_iter().filter(|&block| records(block).any(is_label)));
    // SAFETY: it is a function.
    let subprogram = unsafe { debuginfo::LLVMGetSubprogram(function.as_value_ref()) };
    if blocks.is_empty() || subprogram.is_null() {
        return Vec::new();
    }
    // The C API does not lead from a record to its label, but the function lists its labels in the same order.
    // SAFETY: neither is null, and the operands of a node are asked for their kind only as metadata.
    let names = unsafe {
        let kind = |node| debuginfo::LLVMGetMetadataKind(core::LLVMValueAsMetadata(node));
        let lists = metadata_operands(as_value(subprogram, function.as_value_ref())).into_iter();
        let nodes = lists.filter(|&it| matches!(kind(it), LLVMMetadataKind::LLVMMDTupleMetadataKind));
        let labels = nodes.flat_map(metadata_operands);
        let labels = labels.filter(|&it| matches!(kind(it), LLVMMetadataKind::LLVMDILabelMetadataKind));
        Vec::from_iter(labels.filter_map(name_of))
    };
    if names.len() == blocks.len() { blocks.into_iter().zip(names).collect() } else { Vec::new() }
}

fn records(block: BasicBlock<'_>) -> impl Iterator<Item = LLVMDbgRecordRef> {
    let present = |record: LLVMDbgRecordRef| (!record.is_null()).then_some(record);
    block.get_instructions().flat_map(move |instruction| {
        // SAFETY: it is an instruction, and a next record is asked only of one that is not null.
        unsafe {
            let first = present(core::LLVMGetFirstDbgRecord(instruction.as_value_ref()));
            iter::successors(first, move |&record| present(core::LLVMGetNextDbgRecord(record)))
        }
    })
}

fn is_label(record: LLVMDbgRecordRef) -> bool {
    // SAFETY: `records` gives none that is null.
    matches!(unsafe { core::LLVMDbgRecordGetKind(record) }, LLVMDbgRecordKind::LLVMDbgRecordLabel)
}

/// # Safety
/// Neither is null, and they are of one context.
unsafe fn as_value(metadata: LLVMMetadataRef, neighbour: LLVMValueRef) -> LLVMValueRef {
    // SAFETY: the caller's word.
    unsafe { core::LLVMMetadataAsValue(core::LLVMGetValueContext(neighbour), metadata) }
}

/// The name is the only text that a variable or a label has.
fn name_of(node: LLVMValueRef) -> Option<String> {
    metadata_operands(node).into_iter().find_map(metadata_text)
}
