//! The host-only build: the program with its kernels as the user wrote them, counting the instructions that it runs.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::values::{FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::Error;

use super::host::Host;
use super::inspect::{called, instructions};
use super::{Launcher, Linked, internal};

/// What a call is taken to cost whose body is in a library.
const LIBRARY_CALL: u64 = 20;

/// Kernel number k calls `__loom_enter(k)` and `__loom_leave()`, and all code adds to `__loom_work`.
pub(crate) fn count_work(bitcode: &[u8], launchers: &[&Launcher]) -> Result<Vec<u8>, Error> {
    let context = Context::create();
    let linked = Linked::reopen(&context, bitcode)?;
    let host = Host::new(&context, &linked.module);
    for (number, launcher) in (0..).zip(launchers) {
        host.bracket(linked.function(&launcher.original)?, number).map_err(internal)?;
    }
    linked.module.run_passes("default<O1>", &linked.machine()?, PassBuilderOptions::create()).map_err(internal)?;
    host.count().map_err(internal)?;
    linked.module.verify().map_err(internal)?;
    Ok(linked.bitcode())
}

fn cost(instruction: InstructionValue) -> u64 {
    use InstructionOpcode::{Alloca, BitCast, Freeze, IntToPtr, Phi, PtrToInt, Trunc};
    match called(instruction).filter(|it| it.count_basic_blocks() == 0).map(super::symbol) {
        Some(name) if name.starts_with("__loom_") => 0,
        Some(name) if name.starts_with("llvm.mem") || !name.starts_with("llvm.") => LIBRARY_CALL,
        _ => u64::from(!matches!(
            instruction.get_opcode(),
            Alloca | BitCast | Freeze | IntToPtr | Phi | PtrToInt | Trunc
        )),
    }
}

impl<'c> Host<'_, 'c> {
    fn bracket(&self, kernel: FunctionValue<'c>, number: u64) -> Result<(), BuilderError> {
        let all = instructions(kernel);
        self.builder.position_before(&all[0]);
        self.call_runtime("__loom_enter", &[self.word(number)])?;
        for end in all.iter().filter(|it| it.get_opcode() == InstructionOpcode::Return) {
            self.builder.position_before(end);
            self.call_runtime("__loom_leave", &[])?;
        }
        Ok(())
    }

    fn count(&self) -> Result<(), BuilderError> {
        let word = self.context.i64_type();
        let counter = self.module.add_global(word, None, "__loom_work").as_pointer_value();
        for function in self.module.get_functions() {
            if function.count_basic_blocks() > 0 {
                // It now touches the counter, whatever was inferred.
                function.remove_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id("memory"));
            }
            for block in function.get_basic_block_iter() {
                let is_code = |it: &InstructionValue| {
                    !matches!(it.get_opcode(), InstructionOpcode::Phi | InstructionOpcode::LandingPad)
                };
                // What is in a block with a kernel's bracket is charged to the side that it is on.
                let is_bracket = |it: &InstructionValue| it.get_opcode() == InstructionOpcode::Call && cost(*it) == 0;
                for stretch in Vec::from_iter(block.get_instructions().filter(is_code)).split_inclusive(is_bracket) {
                    self.builder.position_before(&stretch[0]);
                    let before = self.builder.build_load(word, counter, "")?.into_int_value();
                    let work = word.const_int(stretch.iter().copied().map(cost).sum(), false);
                    self.builder.build_store(counter, self.builder.build_int_add(before, work, "")?)?;
                }
            }
        }
        Ok(())
    }
}
