//! The trip counts of `LOOM_TRIPCOUNT` pragmas.
//!
//! `loom.h` leaves a marker call before the loop. Its count moves into the loop's own metadata, which inlining and
//! tidying keep with the loop, and the call goes, so that it hinders neither.

use std::collections::HashMap;

use inkwell::module::Module;
use inkwell::values::{FunctionValue, InstructionValue};

use super::flatten::calls;
use super::{kernels, raw};

const MARKER: &str = "llvm.annotation.i64.p0";
/// The marker's text, and the name of the loop's property.
const TRIPS: &str = "loom.trips";

/// `module` has to be as clang made it, with its blocks in the order of the source.
pub(super) fn move_markers_to_loops(module: &Module) {
    let Some(marker) = module.get_function(MARKER) else { return };
    for function in module.get_functions() {
        for (call, _) in calls(function).filter(|&(_, callee)| callee == marker) {
            let operands = raw::operands(call);
            if kernels::text_of(operands[1]).is_some_and(|text| text == TRIPS) {
                if let Some(trips) =
                    operands[0].into_int_value().get_sign_extended_constant().and_then(|it| it.try_into().ok())
                {
                    raw::set_loop_property(&back_edges_of_next_loop(function, call), TRIPS, trips);
                }
                raw::replace_with(call, operands[0]);
            }
        }
    }
}

/// The count of the loop that this branch repeats.
pub(super) fn stated_for(branch: InstructionValue) -> Option<u64> {
    raw::loop_property(branch, TRIPS)
}

fn back_edges_of_next_loop<'c>(function: FunctionValue<'c>, after: InstructionValue<'c>) -> Vec<InstructionValue<'c>> {
    let blocks = function.get_basic_blocks();
    let position: HashMap<_, _> = blocks.iter().copied().zip(0_usize..).collect();
    let start = after.get_parent().map_or(0, |block| position[&block]);
    let back_edges = Vec::from_iter(blocks.iter().filter_map(|&block| {
        let header = raw::successors(block).iter().map(|target| position[target]).min()?;
        (start < header && header <= position[&block]).then_some((header, block.get_terminator()?))
    }));
    let next = back_edges.iter().map(|&(header, _)| header).min();
    back_edges.into_iter().filter(|&(header, _)| Some(header) == next).map(|(_, branch)| branch).collect()
}
