//! What the source says of a loop: its label, and the trip count of a `LOOM_TRIPCOUNT` pragma.
//!
//! Both move into the loop's own metadata, which inlining and tidying keep with the loop. `loom.h` leaves the count in a
//! marker call before the loop, and that call goes, so that it hinders neither.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::module::Module;
use inkwell::values::{FunctionValue, InstructionOpcode, InstructionValue};

use super::flatten::calls;
use super::{debug_info, kernels, raw};

const MARKER: &str = "llvm.annotation.i64.p0";
/// The marker's text, and the name of the loop's property.
const TRIPS: &str = "loom.trips";
const LABEL: &str = "loom.label";

/// The blocks from some block up to the header of the next loop, and that loop's back edges.
struct NextLoop<'c> {
    approach: Vec<BasicBlock<'c>>,
    header: BasicBlock<'c>,
    back_edges: Vec<InstructionValue<'c>>,
}

/// `module` has to be as clang made it, with its blocks in the order of the source.
pub(super) fn describe(module: &Module) {
    for function in module.get_functions() {
        let is_marker = |&(call, callee): &(InstructionValue, FunctionValue)| {
            callee.get_name().to_bytes() == MARKER.as_bytes()
                && kernels::text_of(raw::operands(call)[1]).is_some_and(|text| text == TRIPS)
        };
        let markers = Vec::from_iter(calls(function).filter(is_marker).map(|(call, _)| call));
        // Of several labels, the last is the loop's own.
        for (block, label) in debug_info::labels(function).into_iter().rev() {
            if let Some(next) = NextLoop::after(function, block).filter(|next| next.is_next_statement(&markers)) {
                raw::set_loop_property(&next.back_edges, LABEL, &label);
            }
        }
        for marker in markers {
            let count = raw::operands(marker)[0];
            if let Some(trips @ 0..) = count.into_int_value().get_sign_extended_constant()
                && let Some(next) = marker.get_parent().and_then(|block| NextLoop::after(function, block))
            {
                raw::set_loop_property(&next.back_edges, TRIPS, &trips.to_string());
            }
            raw::replace_with(marker, count);
        }
    }
}

/// The count of the loop that this branch repeats.
pub(super) fn stated_trips(branch: InstructionValue) -> Option<u64> {
    raw::loop_property(branch, TRIPS)?.parse().ok()
}

/// The label of the loop that this branch repeats.
pub(super) fn label(branch: InstructionValue) -> Option<String> {
    raw::loop_property(branch, LABEL)
}

impl<'c> NextLoop<'c> {
    fn after(function: FunctionValue<'c>, block: BasicBlock<'c>) -> Option<Self> {
        let blocks = function.get_basic_blocks();
        let position: HashMap<_, _> = blocks.iter().copied().zip(0_usize..).collect();
        let start = position[&block];
        let back_edges = Vec::from_iter(blocks.iter().filter_map(|&block| {
            let header = raw::successors(block).iter().map(|target| position[target]).min()?;
            (start < header && header <= position[&block]).then_some((header, block.get_terminator()?))
        }));
        let next = back_edges.iter().map(|&(header, _)| header).min()?;
        let back_edges = back_edges.into_iter().filter(|&(header, _)| header == next).map(|(_, branch)| branch);
        Some(Self { approach: blocks[start..next].into(), header: blocks[next], back_edges: back_edges.collect() })
    }

    /// Whether the approach leads to the loop, and has no code but that of the loop's own statement and its pragmas.
    fn is_next_statement(&self, markers: &[InstructionValue]) -> bool {
        let Some(start) = self.back_edges.iter().find_map(|&branch| raw::loop_place(branch)) else { return false };
        let mut reached = HashSet::from([self.approach[0]]);
        for &block in &self.approach {
            if reached.contains(&block) {
                reached.extend(raw::successors(block));
            }
        }
        let pragmas = Vec::from_iter(markers.iter().filter_map(|&marker| raw::place(marker)));
        let code = self.approach.iter().flat_map(|block| block.get_instructions());
        let mut places = code.filter(|it| it.get_opcode() != InstructionOpcode::Br).filter_map(raw::place);
        reached.contains(&self.header)
            && places.all(|at| (at.line, at.column) >= (start.line, start.column) || pragmas.contains(&at))
    }
}
