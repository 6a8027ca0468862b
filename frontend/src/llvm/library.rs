//! The C library's functions on memory and strings, as loops. clang also makes some of them of plain C: of an array's
//! initialiser, or a struct's copy.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::intrinsics::Intrinsic;
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::Error;

use super::inspect::calls;
use super::{Linked, internal, raw};

const LOOPS: &str = include_str!("library.ll");
const ON_BLOCKS: [&str; 3] = ["memset", "memcpy", "memmove"];
const ON_BYTES: [&str; 4] = ["memcmp", "memchr", "strlen", "strcmp"];
/// Which of two zeros is the greater is open in C, and LLVM's choice depends on the code around. These settle it.
const EXTREMES: [(&str, &str); 2] = [("llvm.maxnum.", "llvm.maximumnum"), ("llvm.minnum.", "llvm.minimumnum")];

fn block_operation(name: &str) -> Option<&'static str> {
    ON_BLOCKS.into_iter().find(|kind| name.starts_with(&format!("llvm.{kind}.p0.")))
}

/// Whether a call to it is expanded.
pub(super) fn is_expanded(name: &str) -> bool {
    block_operation(name).is_some() || ON_BYTES.contains(&name) || EXTREMES.iter().any(|it| name.starts_with(it.0))
}

impl<'c> Linked<'c> {
    /// Replaces each of them in `function` by a call to a loop, which is then inlined like any helper. Says whether
    /// there was one.
    pub(super) fn expand_library_calls(&self, function: FunctionValue<'c>) -> Result<bool, Error> {
        let mut found = false;
        for (call, callee) in calls(function) {
            let name = callee.get_name().to_string_lossy();
            let call_instead = |other: Option<FunctionValue<'c>>| {
                let other = other.filter(|it| it.get_type() == callee.get_type());
                other.is_some_and(|it| {
                    call.set_operand(call.get_num_operands() - 1, it.as_global_value().as_pointer_value())
                })
            };
            if let Some((_, exact)) = EXTREMES.iter().find(|it| name.starts_with(it.0)) {
                let ty = Vec::from_iter(callee.get_type().get_return_type());
                call_instead(Intrinsic::find(exact).and_then(|it| it.get_declaration(&self.module, &ty)));
            } else if ON_BYTES.contains(&&*name) {
                found |= call_instead(Some(self.helper(&name, 1)?));
            } else if let Some(kind) = block_operation(&name)
                && let [to, what, size, is_volatile, ..] = raw::operands(call)[..]
                && is_volatile.into_int_value().is_null()
                && size.get_type() == self.context.i64_type().into()
            {
                self.call_loop(kind, call, [to, what, size])?;
                call.erase_from_basic_block();
                found = true;
            }
        }
        Ok(found)
    }

    /// The loop over words of so many bytes.
    fn helper(&self, kind: &str, bytes: u64) -> Result<FunctionValue<'c>, Error> {
        let name = format!("loom.{kind}.{}", 8 * bytes);
        if self.module.get_function(&name).is_none() {
            self.add(name.as_ref(), LOOPS.replace("BITS", &(8 * bytes).to_string()).as_bytes())?;
        }
        self.function(&name)
    }

    fn call_loop(
        &self,
        kind: &str,
        before: InstructionValue<'c>,
        [to, what, size]: [BasicValueEnum<'c>; 3],
    ) -> Result<(), Error> {
        let bytes = word_size(before, if what.is_pointer_value() { 2 } else { 1 }, size);
        let helper = self.helper(kind, bytes)?;

        let builder = self.context.create_builder();
        builder.position_before(&before);
        let emit = || {
            let count = builder.build_int_unsigned_div(
                size.into_int_value(),
                self.context.i64_type().const_int(bytes, false),
                "",
            )?;
            let what = match (what, helper.get_params()[1]) {
                (BasicValueEnum::IntValue(byte), BasicValueEnum::IntValue(word)) => {
                    let byte = builder.build_int_z_extend_or_bit_cast(byte, word.get_type(), "")?;
                    let ones = word.get_type().const_int(0x0101_0101_0101_0101 >> (64 - 8 * bytes), false);
                    builder.build_int_mul(byte, ones, "")?.into()
                }
                _ => what,
            };
            builder.build_call(helper, &[to.into(), what.into(), count.into()], "")
        };
        emit().map(drop).map_err(internal)
    }
}

/// A number whose low zero bits the size has too, as in `n * sizeof(float)`.
fn known_factor(size: BasicValueEnum) -> u64 {
    let constant = |it: BasicValueEnum| it.into_int_value().get_zero_extended_constant();
    let product = size.as_instruction_value().filter(|it| it.get_opcode() == InstructionOpcode::Mul);
    constant(size).or_else(|| raw::operands(product?).into_iter().find_map(constant)).unwrap_or(1)
}

/// The widest word that divides the size, and to which the call's first `pointers` arguments are aligned.
fn word_size(call: InstructionValue, pointers: u32, size: BasicValueEnum) -> u64 {
    let alignment = |position| {
        let align = CallSiteValue::try_from(call)
            .ok()?
            .get_enum_attribute(AttributeLoc::Param(position), Attribute::get_named_enum_kind_id("align"));
        Some(align?.get_enum_value())
    };
    let facts = (0..pointers).map(alignment).chain([Some(known_factor(size))]);
    1 << facts.fold(8, |all, fact| all | fact.unwrap_or(1)).trailing_zeros()
}
