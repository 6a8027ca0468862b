//! Source positions, from debug information.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{iter, slice};

use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use inkwell::llvm_sys::{core, debuginfo};
use inkwell::values::{AsValueRef, InstructionValue};
use loom_model::Place;

use super::metadata::loop_notes;

/// The source position of an instruction or function, if it has debug information.
pub(crate) fn place(value: impl AsValueRef) -> Option<Place> {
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

/// Where the loop that this branch repeats begins.
pub(crate) fn loop_place(branch: InstructionValue) -> Option<Place> {
    // SAFETY: the operand is not null, and is read as a location only if it is one.
    unsafe {
        let first = core::LLVMValueAsMetadata(loop_notes(branch).next()?);
        match debuginfo::LLVMGetMetadataKind(first) {
            debuginfo::LLVMMetadataKind::LLVMDILocationMetadataKind => place_of_location(first),
            _ => None,
        }
    }
}

/// clang reaches the C++ library's headers by way of its own folder.
pub(crate) fn is_in_system(place: &Place) -> bool {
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
