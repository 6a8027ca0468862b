//! Metadata: Loom's notes on instructions, and the properties of loops.

use std::{ptr, slice};

use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::llvm_sys::{core, debuginfo};
use inkwell::values::{AsValueRef, InstructionValue};

/// The operands of a metadata node, less any that are null. Anything else has none.
pub(crate) fn metadata_operands(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    // SAFETY: the cast takes null too, and the buffer has room for all the operands of the node.
    unsafe {
        if core::LLVMIsAMDNode(node).is_null() {
            return Vec::new();
        }
        let mut operands = vec![ptr::null_mut(); core::LLVMGetMDNodeNumOperands(node) as usize];
        core::LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
        operands.retain(|operand| !operand.is_null());
        operands
    }
}

/// The text of a metadata string. Anything else has none.
pub(crate) fn metadata_text(operand: LLVMValueRef) -> Option<String> {
    let mut length = 0;
    // SAFETY: the text is null, or `length` bytes of the context's.
    unsafe {
        let text = core::LLVMGetMDString(operand, &mut length);
        (!text.is_null()).then(|| String::from_utf8_lossy(slice::from_raw_parts(text.cast(), length as usize)).into())
    }
}

fn note_kind(instruction: InstructionValue, name: &str) -> u32 {
    // SAFETY: every value has a context, and the name's length is given.
    unsafe {
        let context = core::LLVMGetValueContext(instruction.as_value_ref());
        core::LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32)
    }
}

/// Text that goes with an instruction, and with any copy of it.
pub(crate) fn set_note(instruction: InstructionValue, name: &str, text: &str) {
    // SAFETY: all metadata is of the instruction's context.
    unsafe {
        let context = core::LLVMGetValueContext(instruction.as_value_ref());
        let mut text = core::LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
        let node = core::LLVMMetadataAsValue(context, core::LLVMMDNodeInContext2(context, &raw mut text, 1));
        core::LLVMSetMetadata(instruction.as_value_ref(), note_kind(instruction, name), node);
    }
}

pub(crate) fn note(instruction: InstructionValue, name: &str) -> Option<String> {
    // SAFETY: it is an instruction.
    let node = unsafe { core::LLVMGetMetadata(instruction.as_value_ref(), note_kind(instruction, name)) };
    metadata_text(metadata_operands(node).pop()?)
}

/// The places and properties of the loop that a branch repeats. The node's first operand is only itself.
pub(super) fn loop_notes(branch: InstructionValue) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: it is an instruction.
    metadata_operands(unsafe { core::LLVMGetMetadata(branch.as_value_ref(), note_kind(branch, "llvm.loop")) })
        .into_iter()
        .skip(1)
}

/// The text and the numbers that were first given to this property of the loop that the branch repeats.
pub(crate) fn loop_property(branch: InstructionValue, name: &str) -> Option<(Option<String>, Vec<u64>)> {
    let is_named =
        |operands: &Vec<_>| operands.first().and_then(|&key| metadata_text(key)).is_some_and(|key| key == name);
    let operands = loop_notes(branch).map(metadata_operands).find(is_named)?;
    // SAFETY: no operand is null, and one is read as an integer only if it is one.
    let number = |&it: &LLVMValueRef| unsafe {
        core::LLVMIsAConstantInt(it).as_ref().map(|_| core::LLVMConstIntGetZExtValue(it))
    };
    Some((operands[1..].iter().find_map(|&it| metadata_text(it)), operands.iter().filter_map(number).collect()))
}

/// Gives the loop with these back edges one more property.
pub(crate) fn set_loop_property(back_edges: &[InstructionValue], name: &str, value: Option<&str>, numbers: &[u64]) {
    let Some(&first) = back_edges.first() else { return };
    // SAFETY: all metadata is of the branches' context, and the temporary node is replaced, which frees it.
    unsafe {
        let context = core::LLVMGetValueContext(first.as_value_ref());
        let node = |operands: &mut [_]| core::LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len());
        let text = |text: &str| core::LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
        let number =
            |&it: &u64| core::LLVMValueAsMetadata(core::LLVMConstInt(core::LLVMInt32TypeInContext(context), it, 0));
        let property =
            node(&mut Vec::from_iter([name].into_iter().chain(value).map(text).chain(numbers.iter().map(number))));
        let itself = debuginfo::LLVMTemporaryMDNode(context, ptr::null_mut(), 0);
        let notes = loop_notes(first).map(|note| core::LLVMValueAsMetadata(note));
        let described = node(&mut Vec::from_iter([itself].into_iter().chain(notes).chain([property])));
        debuginfo::LLVMMetadataReplaceAllUsesWith(itself, described);
        for &branch in back_edges {
            let described = core::LLVMMetadataAsValue(context, described);
            core::LLVMSetMetadata(branch.as_value_ref(), note_kind(branch, "llvm.loop"), described);
        }
    }
}
