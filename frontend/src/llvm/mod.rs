//! LLVM IR: finding kernels, flattening them, translating them to MLIR, and making the host launch them.

mod counting;
mod debug_info;
mod flatten;
mod host;
mod inspect;
mod instructions;
mod intrinsics;
mod kernels;
mod library;
mod loops;
mod nest;
mod outline;
mod promises;
mod raw;
mod split;
mod survey;
mod translate;
mod variables;

use std::path::Path;

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{self, CodeModel, InitializationConfig, RelocMode, TargetMachine};
use inkwell::values::FunctionValue;
use loom_model::{Error, Place};

pub(crate) use self::counting::count_work;
pub(crate) use self::host::{Launcher, wire_launches};
pub(crate) use self::kernels::Candidate;
pub use self::kernels::Target;
pub(crate) use self::split::Piece;
pub(crate) use self::survey::survey;
pub use self::survey::{Argument, Call, HostArray, Survey};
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
        let module = described(self.context, source, bitcode)?;
        variables::describe(&module)?;
        let linked = self.module.link_in_module(module);
        raw::ignore_diagnostics(self.context);
        linked.map_err(|cause| in_source(source, &cause.to_string_lossy()))
    }

    /// The program as [`Linked::bitcode`] left it.
    pub(crate) fn reopen(context: &'c Context, bitcode: &[u8]) -> Result<Self, Error> {
        Ok(Self { context, module: parse(context, bitcode).map_err(internal)? })
    }

    /// From now on its callers are not given its body, since they have to reach its launch.
    pub(crate) fn function(&self, symbol: &str) -> Result<FunctionValue<'c>, Error> {
        let function = self.module.get_function(symbol).ok_or_else(|| internal("a symbol was lost"))?;
        function.remove_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id("alwaysinline"));
        Ok(function)
    }

    pub(crate) fn place(&self, symbol: &str) -> Option<Place> {
        raw::place(self.module.get_function(symbol)?)
    }

    /// The machine that the program was compiled for: RISC-V, or else this one.
    fn machine(&self) -> Result<TargetMachine, Error> {
        targets::Target::initialize_x86(&InitializationConfig::default());
        targets::Target::initialize_riscv(&InitializationConfig::default());
        let own = Some(self.module.get_triple()).filter(|it| it.as_str().to_bytes().starts_with(b"riscv64"));
        // For functions that state none of their own, such as the library's loops. The ABI needs the floats.
        let features = if own.is_some() { "+m,+a,+f,+d,+c" } else { "" };
        let (triple, level) = (own.unwrap_or_else(TargetMachine::get_default_triple), OptimizationLevel::Default);
        let target = targets::Target::from_triple(&triple).map_err(internal)?;
        let machine = target.create_target_machine(&triple, "", features, level, RelocMode::PIC, CodeModel::Default);
        machine.ok_or_else(|| internal("it has no target for this machine"))
    }

    pub(crate) fn text(&self) -> String {
        self.module.print_to_string().to_string_lossy().into_owned()
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        self.module.write_bitcode_to_memory().as_slice().to_vec()
    }
}

/// One source, with its pragmas checked and its loops described.
fn described<'c>(context: &'c Context, source: &Path, bitcode: &[u8]) -> Result<Module<'c>, Error> {
    let module = parse(context, bitcode).map_err(|cause| in_source(source, &cause))?;
    variables::check(&module).map_err(|error| error.at(Place::file(source)))?;
    loops::describe(&module);
    Ok(module)
}

/// The LLVM IR of one source, as text or as bitcode, with its loop pragmas as metadata.
pub fn describe_loops(source: &Path, bitcode: &[u8], as_text: bool) -> Result<Vec<u8>, Error> {
    let context = Context::create();
    let module = described(&context, source, bitcode)?;
    Ok(if as_text {
        module.print_to_string().to_bytes().into()
    } else {
        module.write_bitcode_to_memory().as_slice().into()
    })
}

/// Whether a source marks any function `LOOM_ACCEL`.
pub fn marks_kernels(bitcode: &[u8]) -> bool {
    Linked::reopen(&Context::create(), bitcode).is_ok_and(|it| it.candidates().iter().any(|it| !it.is_picked))
}

fn symbol(function: FunctionValue) -> String {
    function.get_name().to_string_lossy().into_owned()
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

fn internal(cause: impl ToString) -> Error {
    Error::unsupported(format!("code on which LLVM fails: {}", cause.to_string()))
}

/// The first line of one of LLVM's messages.
fn in_source(source: &Path, message: &str) -> Error {
    Error::invalid(message.lines().next().unwrap_or_default()).at(Place::file(source))
}
