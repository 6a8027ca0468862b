//! `memset` and `memcpy`, which clang also makes of plain C: an array's initialiser, or a struct's copy.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{BasicValueEnum, CallSiteValue, FunctionValue, InstructionValue};
use loom_model::Error;

use super::flatten::{calls, internal};
use super::{Linked, raw};

const LOOPS: &str = include_str!("block_operations.ll");

impl<'c> Linked<'c> {
    /// Replaces each of them in `function` by a call to a loop, which is then inlined like any helper. Says whether
    /// there was one.
    pub(super) fn expand_block_operations(&self, function: FunctionValue<'c>) -> Result<bool, Error> {
        let mut found = false;
        for (call, callee) in calls(function) {
            let name = callee.get_name().to_string_lossy();
            let Some(kind) =
                ["memset", "memcpy"].into_iter().find(|kind| name.starts_with(&format!("llvm.{kind}.p0.")))
            else {
                continue;
            };
            let [to, what, size, is_volatile, ..] = raw::operands(call)[..] else { continue };
            if is_volatile.into_int_value().is_null() && size.get_type() == self.context.i64_type().into() {
                self.call_loop(kind, call, [to, what, size])?;
                call.erase_from_basic_block();
                found = true;
            }
        }
        Ok(found)
    }

    fn call_loop(
        &self,
        kind: &str,
        before: InstructionValue<'c>,
        [to, what, size]: [BasicValueEnum<'c>; 3],
    ) -> Result<(), Error> {
        let bytes = word_size(before, if what.is_pointer_value() { 2 } else { 1 }, size);
        let name = format!("loom.{kind}.{}", 8 * bytes);
        if self.module.get_function(&name).is_none() {
            self.add(name.as_ref(), LOOPS.replace("BITS", &(8 * bytes).to_string()).as_bytes())?;
        }
        let helper = self.module.get_function(&name).ok_or_else(|| internal("a symbol was lost"))?;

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

/// The widest word that divides the size, and to which the call's first `pointers` arguments are aligned.
fn word_size(call: InstructionValue, pointers: u32, size: BasicValueEnum) -> u64 {
    let alignment = |position| {
        let align = CallSiteValue::try_from(call)
            .ok()?
            .get_enum_attribute(AttributeLoc::Param(position), Attribute::get_named_enum_kind_id("align"));
        Some(align?.get_enum_value())
    };
    let facts = (0..pointers).map(alignment).chain([size.into_int_value().get_zero_extended_constant()]);
    1 << facts.fold(8, |all, fact| all | fact.unwrap_or(1)).trailing_zeros()
}
