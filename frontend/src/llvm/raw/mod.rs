//! The few things that LLVM's C API offers and inkwell does not. This file has those on values, blocks and modules.
#![allow(unsafe_code)]

mod metadata;
mod places;

use std::ffi::{CStr, c_void};
use std::{iter, ptr};

use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::{LLVMOpcode, core};
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValueEnum, FunctionValue, GlobalValue, InstructionValue};

pub(super) use self::metadata::{loop_property, metadata_operands, metadata_text, note, set_loop_property, set_note};
pub(super) use self::places::{is_in_system, loop_place, place};

/// The operands of an instruction or constant. They must all be ordinary values: no labels and no metadata.
pub(super) fn operands<'c>(user: impl AsValueRef) -> Vec<BasicValueEnum<'c>> {
    let user = user.as_value_ref();
    // SAFETY: every index is below the operand count, and `BasicValueEnum::new` checks the type.
    unsafe {
        let count = core::LLVMGetNumOperands(user) as u32;
        (0..count).map(|index| BasicValueEnum::new(core::LLVMGetOperand(user, index))).collect()
    }
}

pub(super) fn successors(block: BasicBlock<'_>) -> Vec<BasicBlock<'_>> {
    let Some(terminator) = block.get_terminator().map(|terminator| terminator.as_value_ref()) else {
        return Vec::new();
    };
    // SAFETY: it is a terminator, and every index is below its successor count.
    unsafe {
        let count = core::LLVMGetNumSuccessors(terminator);
        (0..count).filter_map(|index| BasicBlock::new(core::LLVMGetSuccessor(terminator, index))).collect()
    }
}

/// The constant expressions that clang makes of a global's address.
pub(super) enum ConstantExpression<'c> {
    /// A `getelementptr` over this element type.
    Element(BasicTypeEnum<'c>),
    ToInteger,
    ToPointer,
}

pub(super) fn as_constant_expression(value: BasicValueEnum<'_>) -> Option<ConstantExpression<'_>> {
    let value = value.as_value_ref();
    // SAFETY: each query is made only of the kind of value that the one before has shown it to be.
    unsafe {
        core::LLVMIsAConstantExpr(value).as_ref()?;
        match core::LLVMGetConstOpcode(value) {
            LLVMOpcode::LLVMGetElementPtr => {
                Some(ConstantExpression::Element(BasicTypeEnum::new(core::LLVMGetGEPSourceElementType(value))))
            }
            LLVMOpcode::LLVMPtrToInt => Some(ConstantExpression::ToInteger),
            LLVMOpcode::LLVMIntToPtr => Some(ConstantExpression::ToPointer),
            _ => None,
        }
    }
}

pub(super) fn as_function(value: BasicValueEnum<'_>) -> Option<FunctionValue<'_>> {
    // SAFETY: the cast gives null, and so `None`, unless the value is a function.
    unsafe { FunctionValue::new(core::LLVMIsAFunction(value.as_value_ref())) }
}

pub(super) fn as_variable(value: BasicValueEnum<'_>) -> Option<GlobalValue<'_>> {
    // SAFETY: the cast gives null unless the value is a global variable.
    unsafe {
        let variable = core::LLVMIsAGlobalVariable(value.as_value_ref());
        (!variable.is_null()).then(|| GlobalValue::new(variable))
    }
}

/// The operands of any instruction that are ordinary values, each with its position.
pub(super) fn value_operands(instruction: InstructionValue<'_>) -> impl Iterator<Item = (u32, BasicValueEnum<'_>)> {
    (0..instruction.get_num_operands()).filter_map(move |index| {
        // SAFETY: the index is below the operand count, and only a value of an ordinary type is wrapped.
        unsafe {
            use inkwell::llvm_sys::LLVMTypeKind::{LLVMLabelTypeKind, LLVMMetadataTypeKind, LLVMTokenTypeKind};
            let operand = core::LLVMGetOperand(instruction.as_value_ref(), index);
            let kind = core::LLVMGetTypeKind(core::LLVMTypeOf(operand));
            let is_ordinary = !matches!(kind, LLVMLabelTypeKind | LLVMMetadataTypeKind | LLVMTokenTypeKind);
            is_ordinary.then(|| (index, BasicValueEnum::new(operand)))
        }
    })
}

pub(super) fn is_parameter(value: BasicValueEnum) -> bool {
    // SAFETY: the cast takes any value.
    unsafe { !core::LLVMIsAArgument(value.as_value_ref()).is_null() }
}

/// Whether it is a parameter with this attribute.
pub(super) fn parameter_has(value: BasicValueEnum, attribute: u32) -> bool {
    // SAFETY: only a parameter is asked for its function.
    let function =
        is_parameter(value).then(|| unsafe { FunctionValue::new(core::LLVMGetParamParent(value.as_value_ref())) });
    function.flatten().is_some_and(|function| {
        let position = function.get_param_iter().take_while(|it| *it != value).count() as u32;
        function.get_enum_attribute(inkwell::attributes::AttributeLoc::Param(position), attribute).is_some()
    })
}

/// Makes a terminator go to `new(block)` in place of each block.
pub(super) fn redirect<'c>(terminator: InstructionValue<'c>, mut new: impl FnMut(BasicBlock<'c>) -> BasicBlock<'c>) {
    let terminator = terminator.as_value_ref();
    // SAFETY: it is a terminator, and every index is below its successor count.
    unsafe {
        for index in 0..core::LLVMGetNumSuccessors(terminator) {
            let old = BasicBlock::new(core::LLVMGetSuccessor(terminator, index)).expect("a successor is a block");
            core::LLVMSetSuccessor(terminator, index, new(old).as_mut_ptr());
        }
    }
}

/// The value of an instruction that has one.
pub(super) fn result(instruction: InstructionValue<'_>) -> Option<BasicValueEnum<'_>> {
    // SAFETY: it is wrapped only if its type is an ordinary one.
    BasicTypeEnum::try_from(instruction.get_type())
        .ok()
        .map(|_| unsafe { BasicValueEnum::new(instruction.as_value_ref()) })
}

/// Makes each `undef` or `poison` operand zero.
pub(super) fn zero_undefined_operands(instruction: InstructionValue) {
    let user = instruction.as_value_ref();
    // SAFETY: every index is below the operand count, and an operand is replaced by a constant of its own type.
    unsafe {
        for index in 0..core::LLVMGetNumOperands(user) as u32 {
            let operand = core::LLVMGetOperand(user, index);
            if core::LLVMIsUndef(operand) != 0 {
                core::LLVMSetOperand(user, index, core::LLVMConstNull(core::LLVMTypeOf(operand)));
            }
        }
    }
}

pub(super) fn replace_with(instruction: InstructionValue, value: impl AsValueRef) {
    // SAFETY: callers give a value of the instruction's type and module.
    unsafe { core::LLVMReplaceAllUsesWith(instruction.as_value_ref(), value.as_value_ref()) };
    instruction.erase_from_basic_block();
}

/// The layout that inkwell gives dates from the module's creation, and dangles once another is linked in.
pub(super) fn layout(module: &Module) -> TargetData {
    // SAFETY: the string belongs to the module, and is copied at once.
    TargetData::create(&unsafe { CStr::from_ptr(core::LLVMGetDataLayoutStr(module.as_mut_ptr())) }.to_string_lossy())
}

/// Linking through inkwell leaves a handler behind that points into a dead stack frame. This replaces it.
pub(super) fn ignore_diagnostics(context: &Context) {
    extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
    // SAFETY: the handler reads neither of its arguments.
    unsafe { core::LLVMContextSetDiagnosticHandler(context.raw(), Some(ignore), ptr::null_mut()) };
}

/// Each is None unless it is an instruction.
pub(super) fn users(value: BasicValueEnum<'_>) -> Vec<Option<InstructionValue<'_>>> {
    // SAFETY: each use is one of the value's, and a user is taken as an instruction only if it is one.
    unsafe {
        let first = Some(core::LLVMGetFirstUse(value.as_value_ref())).filter(|it| !it.is_null());
        let uses = iter::successors(first, |&it| Some(core::LLVMGetNextUse(it)).filter(|it| !it.is_null()));
        let users = uses.map(|it| core::LLVMIsAInstruction(core::LLVMGetUser(it)));
        users.map(|it| (!it.is_null()).then(|| InstructionValue::new(it))).collect()
    }
}

/// It has no users.
pub(super) fn erase_global(module: &Module, name: &str) {
    // SAFETY: nothing refers to it.
    module.get_global(name).into_iter().for_each(|global| unsafe { global.delete() });
}
