//! LLVM IR: finding kernels, flattening them, translating them to MLIR, and making the host launch them.

mod block_operations;
mod debug_info;
mod flatten;
mod host;
mod instructions;
mod kernels;
mod loops;
mod promises;
mod raw;
mod translate;

use std::path::Path;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use loom_model::{Error, Place};

pub(crate) use self::host::{Launcher, wire_launches};
pub(crate) use self::kernels::Candidate;
pub(crate) use self::translate::to_mlir;

/// All of a program's sources, in one module.
pub(crate) struct Linked<'c> {
    context: &'c Context,
    module: Module<'c>,
}

impl<'c> Linked<'c> {
    pub(crate) fn new(context: &'c Context) -> Self {
        Self { context, module: context.create_module("program") }
    }

    /// Links in bitcode or IR that is known to be well formed. Errors are blamed on `source`.
    pub(crate) fn add(&self, source: &Path, bitcode: &[u8]) -> Result<(), Error> {
        let in_source = |cause: &str| Error::invalid(cause.lines().next().unwrap_or_default()).at(Place::file(source));
        let module = parse(self.context, bitcode).map_err(|cause| in_source(&cause))?;
        loops::describe(&module);
        let linked = self.module.link_in_module(module);
        raw::ignore_diagnostics(self.context);
        linked.map_err(|cause| in_source(&cause.to_string_lossy()))
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        self.module.write_bitcode_to_memory().as_slice().to_vec()
    }
}

fn parse<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, String> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "input");
    context.create_module_from_ir(buffer).map_err(|message| message.to_string_lossy().into_owned())
}

/// The name that the user gave a function.
fn source_name(function: FunctionValue) -> String {
    demangled(&function.get_name().to_string_lossy())
}

/// The name that the user gave a variable, from a symbol such as `kernel.table.2` or `_ZZ6kernelvE5table`.
fn variable_name(symbol: &str) -> String {
    let last = symbol.rsplit('.').find(|part| !part.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or_default();
    // clang keeps the first contents of a local array in a constant of its own.
    let suffix = if symbol.starts_with("__const.") { "_initial" } else { "" };
    format!("{}{suffix}", demangled(last).rsplit("::").next().unwrap_or_default())
}

fn demangled(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let mangled = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol.as_bytes()).ok()).flatten();
    mangled.and_then(|mangled| mangled.demangle(&options).ok()).unwrap_or_else(|| symbol.to_string())
}
