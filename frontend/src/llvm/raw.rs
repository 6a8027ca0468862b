//! The few things that LLVM's C API offers and inkwell does not.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{iter, ptr, slice};

use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMMetadataRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMOpcode, core, debuginfo};
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValueEnum, FunctionValue, GlobalValue, InstructionValue};
use loom_model::Place;

/// The source position of an instruction or function, if it has debug information.
pub(super) fn place(value: impl AsValueRef) -> Option<Place> {
    let value = value.as_value_ref();
    // SAFETY: each query is made only of the kind of value or metadata that it is for, and never of null.
    unsafe {
        if core::LLVMIsAInstruction(value).is_null() {
            let function = present(debuginfo::LLVMGetSubprogram(value))?;
            let file = path(present(debuginfo::LLVMDIScopeGetFile(function))?);
            return Some(Place { file, line: debuginfo::LLVMDISubprogramGetLine(function), column: 0 });
        }
        place_of_location(present(debuginfo::LLVMInstructionGetDebugLoc(value))?)
    }
}

/// clang reaches the C++ library's headers by way of its own folder.
pub(super) fn is_in_system(place: &Place) -> bool {
    ["/usr/include", "/usr/lib", "/usr/bin", "/usr/local/include"].iter().any(|folder| place.file.starts_with(folder))
}

fn present(metadata: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!metadata.is_null()).then_some(metadata)
}

/// Code that was inlined from a system header is placed at the user's call.
///
/// # Safety
/// `location` is a `DILocation`.
unsafe fn place_of_location(location: LLVMMetadataRef) -> Option<Place> {
    // SAFETY: a location has a scope, and what it was inlined at is a location too.
    let places: Vec<_> = unsafe {
        let caller = |&location: &LLVMMetadataRef| present(debuginfo::LLVMDILocationGetInlinedAt(location));
        let read = |at| {
            Some(Place {
                file: path(present(debuginfo::LLVMDIScopeGetFile(debuginfo::LLVMDILocationGetScope(at)))?),
                line: debuginfo::LLVMDILocationGetLine(at),
                column: debuginfo::LLVMDILocationGetColumn(at),
            })
        };
        iter::successors(Some(location), caller).filter_map(read).collect()
    };
    places.iter().find(|place| !is_in_system(place)).or(places.first()).filter(|place| place.line > 0).cloned()
}

/// # Safety
/// `file` is a `DIFile`.
unsafe fn path(file: LLVMMetadataRef) -> PathBuf {
    let text = |get: unsafe extern "C" fn(LLVMMetadataRef, *mut u32) -> *const c_char| {
        let mut length = 0;
        // SAFETY: the getters return null, or `length` bytes that belong to the module.
        let bytes = unsafe {
            let start = get(file, &mut length);
            if start.is_null() { &[] } else { slice::from_raw_parts(start.cast(), length as usize) }
        };
        PathBuf::from(OsStr::from_bytes(bytes))
    };
    // clang splits a path at the part that it shares with the working folder.
    let (folder, name) = (text(debuginfo::LLVMDIFileGetDirectory), text(debuginfo::LLVMDIFileGetFilename));
    if std::env::current_dir().is_ok_and(|current| current == folder) { name } else { folder.join(name) }
}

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

fn note_kind(instruction: InstructionValue, name: &str) -> u32 {
    // SAFETY: every value has a context, and the name's length is given.
    unsafe {
        let context = core::LLVMGetValueContext(instruction.as_value_ref());
        core::LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32)
    }
}

/// Text that goes with an instruction, and with any copy of it.
pub(super) fn set_note(instruction: InstructionValue, name: &str, text: &str) {
    // SAFETY: all metadata is of the instruction's context.
    unsafe {
        let context = core::LLVMGetValueContext(instruction.as_value_ref());
        let mut text = core::LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
        let node = core::LLVMMetadataAsValue(context, core::LLVMMDNodeInContext2(context, &raw mut text, 1));
        core::LLVMSetMetadata(instruction.as_value_ref(), note_kind(instruction, name), node);
    }
}

pub(super) fn note(instruction: InstructionValue, name: &str) -> Option<String> {
    // SAFETY: it is an instruction.
    let node = unsafe { core::LLVMGetMetadata(instruction.as_value_ref(), note_kind(instruction, name)) };
    metadata_text(metadata_operands(node).pop()?)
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

/// The operands of a metadata node, less any that are null. Anything else has none.
pub(super) fn metadata_operands(node: LLVMValueRef) -> Vec<LLVMValueRef> {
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

/// The places and properties of the loop that a branch repeats. The node's first operand is only itself.
fn loop_notes(branch: InstructionValue) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: it is an instruction.
    metadata_operands(unsafe { core::LLVMGetMetadata(branch.as_value_ref(), note_kind(branch, "llvm.loop")) })
        .into_iter()
        .skip(1)
}

/// Where the loop that this branch repeats begins.
pub(super) fn loop_place(branch: InstructionValue) -> Option<Place> {
    // SAFETY: the operand is not null, and is read as a location only if it is one.
    unsafe {
        let first = core::LLVMValueAsMetadata(loop_notes(branch).next()?);
        match debuginfo::LLVMGetMetadataKind(first) {
            debuginfo::LLVMMetadataKind::LLVMDILocationMetadataKind => place_of_location(first),
            _ => None,
        }
    }
}

/// The text of a metadata string. Anything else has none.
pub(super) fn metadata_text(operand: LLVMValueRef) -> Option<String> {
    let mut length = 0;
    // SAFETY: the text is null, or `length` bytes of the context's.
    unsafe {
        let text = core::LLVMGetMDString(operand, &mut length);
        (!text.is_null()).then(|| String::from_utf8_lossy(slice::from_raw_parts(text.cast(), length as usize)).into())
    }
}

/// The text and the numbers that were first given to this property of the loop that the branch repeats.
pub(super) fn loop_property(branch: InstructionValue, name: &str) -> Option<(Option<String>, Vec<u64>)> {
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
pub(super) fn set_loop_property(back_edges: &[InstructionValue], name: &str, value: Option<&str>, numbers: &[u64]) {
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
