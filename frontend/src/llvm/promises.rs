//! Keeping the promise of no signed overflow on subscripts such as `z * ny * nx` and `i * n + j + 1`.
//!
//! LICM would regroup them to hoist one op, and drop the promise on which proofs of independence rest. It leaves alone
//! an inner op that has three uses, so such an op has two idle ones while the function is tidied.

use inkwell::intrinsics::Intrinsic;
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::Error;

use super::inspect::{calls, instructions};
use super::{Linked, internal, raw};

impl<'c> Linked<'c> {
    pub(super) fn keeping_promises(
        &self,
        function: FunctionValue<'c>,
        tidy: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let idle_use = Intrinsic::find("llvm.fake.use").and_then(|it| it.get_declaration(&self.module, &[]));
        let idle_use = idle_use.ok_or_else(|| internal("it has no `llvm.fake.use`"))?;
        let builder = self.context.create_builder();
        for outer in instructions(function).into_iter().filter(|&it| may_be_regrouped(it)) {
            let is_alike = |inner: InstructionValue| inner.get_opcode() == outer.get_opcode() && is_promised(inner);
            builder.position_before(&outer);
            for inner in raw::operands(outer).into_iter().filter(|it| it.as_instruction_value().is_some_and(is_alike)) {
                builder.build_call(idle_use, &[inner.into(), inner.into()], "").map_err(internal)?;
            }
        }
        tidy()?;
        calls(function).filter(|&(_, callee)| callee == idle_use).for_each(|(call, _)| call.erase_from_basic_block());
        Ok(())
    }
}

/// Other sums are left to LICM. They gain by it, whereas a literal costs nothing in an address.
fn may_be_regrouped(outer: InstructionValue) -> bool {
    match outer.get_opcode() {
        InstructionOpcode::Mul => is_promised(outer),
        InstructionOpcode::Add => {
            is_promised(outer)
                && raw::operands(outer).iter().any(|it| it.is_int_value() && it.into_int_value().is_const())
        }
        _ => false,
    }
}

fn is_promised(instruction: InstructionValue) -> bool {
    instruction.get_no_signed_wrap_flag() == Ok(true)
}
