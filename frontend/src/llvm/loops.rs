//! What the source says of a loop: its label and its pragmas.
//!
//! They move into the loop's own metadata, which inlining and tidying keep with the loop. `loom.h` leaves each number in a
//! marker call before the loop, and that call goes, so that it hinders neither.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::module::Module;
use inkwell::values::{FunctionValue, InstructionOpcode, InstructionValue};

use super::inspect::{calls, text_of};
use super::{debug_info, raw};
use crate::pragmas::{Pragmas, TRIP_COUNTS, Wish};

const MARKER: &str = "llvm.annotation.i64.p0";
const LABEL: &str = "loom.label";
const TRIPS: &str = "loom.tripcount";
/// The properties that have numbers. Others are flags.
const NUMBERED: [&str; 3] = ["loom.parallel", "loom.unroll", TRIPS];

/// The blocks from some block up to the header of the next loop, and that loop's back edges.
struct NextLoop<'c> {
    approach: Vec<BasicBlock<'c>>,
    header: BasicBlock<'c>,
    back_edges: Vec<InstructionValue<'c>>,
}

/// `module` has to be as clang made it, with its blocks in the order of the source.
pub(super) fn describe(module: &Module) {
    for function in module.get_functions() {
        let marked = calls(function).filter(|(_, callee)| callee.get_name().to_bytes() == MARKER.as_bytes());
        let named = marked.filter_map(|(call, _)| Some((call, text_of(raw::operands(call)[1])?)));
        let (markers, names): (Vec<_>, Vec<_>) = named.filter(|(_, name)| name.starts_with("loom.")).unzip();
        // Of several labels, the last is the loop's own.
        for (block, label) in debug_info::labels(function).into_iter().rev() {
            if let Some(next) = NextLoop::after(function, block).filter(|next| next.is_next_statement(&markers)) {
                raw::set_loop_property(&next.back_edges, LABEL, Some(&label), &[]);
            }
        }
        let mut numbers = Vec::new();
        for (marker, name) in markers.into_iter().zip(names) {
            let number = raw::operands(marker)[0];
            let value = number.into_int_value().get_sign_extended_constant().unwrap_or(0).clamp(0, i32::MAX.into());
            numbers.extend(NUMBERED.contains(&name.as_str()).then_some(value as u64));
            if name != TRIPS || numbers.len() == TRIP_COUNTS.len() {
                let next = marker.get_parent().and_then(|block| NextLoop::after(function, block));
                next.inspect(|next| raw::set_loop_property(&next.back_edges, &name, None, &numbers));
                numbers.clear();
            }
            raw::replace_with(marker, number);
        }
    }
}

/// Those of the loop that this branch repeats.
pub(super) fn pragmas(branch: InstructionValue) -> Pragmas {
    let property = |name: &str| raw::loop_property(branch, &format!("loom.{name}"));
    let (has, number) = (|name: &str| property(name).is_some(), |name: &str| property(name)?.1.first().copied());
    Pragmas {
        label: property("label").and_then(|(text, _)| text),
        parallel: Wish::read("parallel", ".auto", has, number),
        unroll: Wish::read("unroll", ".auto", has, number),
        is_interleaved: has("schedule.interleaved").then_some(true).or(has("schedule.contiguous").then_some(false)),
        trip_counts: property("tripcount").and_then(|(_, numbers)| numbers.try_into().ok()),
    }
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
