//! The rules of `air`: isolation, memory levels, and what channels take.

use indexmap::IndexSet;
use loom_model::Error;
use loom_model::tiles::IDS;

use super::ops::{Access, Channel, EXECUTE, HERD, LAUNCH, Number, PUT, SEGMENT, Transfer};
use crate::tiles::ir::Op;

const REPAIR: &str = "`loom-opt --air-repair`";
pub(crate) const PACKETS: &str = "npu_dma_packet";
/// Each with its other spellings.
const CHANNEL_TYPES: [&[&str]; 5] = [
    &["npu_dma_stream", "dma_stream", "stream"],
    &[PACKETS, "dma_packet", "packet"],
    &["npu_cascade", "cascade"],
    &["npu_mmio"],
    &["gpu_symmetric_heap"],
];
/// The most lanes of a channel.
const LANES: i64 = 1 << 16;

/// In its longest spelling.
pub(crate) fn channel_type(channel: &Op) -> &str {
    let given = channel.string("channel_type").unwrap_or(CHANNEL_TYPES[0][0]);
    CHANNEL_TYPES.iter().find(|names| names.contains(&given)).map_or(given, |names| names[0])
}

/// Checks one op, for all that `air-repair` cannot mend. `ancestors` has the nearest last.
pub(crate) fn verify(op: &Op, ancestors: &[&Op]) -> Result<(), Error> {
    let within = ancestors.iter().rev().find(|it| it.is_hierarchy()).map(|it| it.name.as_str());
    if op.name.starts_with("air.") && op.get("air.refeed_count").is_some() {
        let is_count = op.integer("air.refeed_count").is_some_and(|it| (1..=i32::MAX.into()).contains(&it));
        require(op, is_count, format_args!("has an `air.refeed_count` from 1 to {}", i32::MAX))?;
    }
    match op.name.as_str() {
        LAUNCH | SEGMENT | HERD => verify_hierarchy(op, within),
        "air.channel" => verify_channel(op),
        EXECUTE => {
            let yielded =
                op.body().last().filter(|it| it.is("air.execute_terminator")).map_or(&[][..], |it| &it.operands);
            let agrees = op.results.iter().skip(1).map(|it| &it.ty().text).eq(yielded.iter().map(|it| &it.ty().text));
            require(op, op.token().is_some() && agrees, "gives a token, and then what its terminator yields")
        }
        _ if op.is_transfer() => {
            let transfer =
                op.transfer().ok_or_else(|| op.invalid(format!("`{}` lacks a memref, or a list", op.name)))?;
            verify_transfer(op, &transfer, ancestors)
        }
        _ => verify_levels(op, within),
    }
}

fn require(op: &Op, holds: bool, rule: impl std::fmt::Display) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(op.invalid(format!("`{}` {rule}", op.name))) }
}

fn verify_hierarchy(op: &Op, within: Option<&str>) -> Result<(), Error> {
    let space = op.space().filter(|it| it.bindings().all(|(inside, outside)| inside.ty().text == outside.ty().text));
    require(
        op,
        space.is_some() && op.blocks().count() <= 1,
        "has one block, with an argument for each index, size and operand",
    )?;
    require(
        op,
        !op.is(HERD) || space.is_some_and(|it| (1..=2).contains(&it.indices.len())),
        "has one or two dimensions",
    )?;
    let is_nested_well = within.is_none_or(|outer| outer != HERD && !op.is(LAUNCH));
    require(op, is_nested_well, format_args!("cannot be inside an `{}`", within.unwrap_or_default()))
}

/// A core computes on its own memory alone, and each level allocates its own.
fn verify_levels(op: &Op, within: Option<&str>) -> Result<(), Error> {
    let level = |values: &[crate::tiles::ir::Value]| {
        values.iter().filter_map(|it| Some((it.memref()?.level, it.described()))).max()
    };
    let computes = op.name.starts_with("linalg.") && !op.is("linalg.copy")
        || op.name.ends_with(".load")
        || op.name.ends_with(".store");
    match (within, level(&op.operands), level(&op.results)) {
        (Some(HERD), Some((level @ 2.., name)), _) if computes => {
            let error = op.invalid(format!("`{}` in a herd works on {name}, which is in L{level}", op.name));
            Err(error.help("a core reaches L1 alone: copy the data there with `air.dma_memcpy_nd`, or a channel"))
        }
        (Some(HERD), _, Some((level @ 2.., _))) if op.is("memref.alloc") => Err(op
            .invalid(format!("a herd allocates in L1, and this is in L{level}"))
            .help("L1 is memory space 2, as in `memref<8xf32, 2>`")),
        _ => Ok(()),
    }
}

fn verify_channel(op: &Op) -> Result<(), Error> {
    let is_shape = |sizes: &Vec<i64>| {
        sizes.iter().all(|&it| it > 0) && sizes.iter().fold(1, |all: i64, &it| all.saturating_mul(it)) <= LANES
    };
    let size = op.integers("size").filter(is_shape);
    require(
        op,
        size.is_some() && op.symbol().is_some(),
        format_args!("has a name, and a list of sizes with at most {LANES} lanes in all"),
    )?;
    if op.get("broadcast_shape").is_some() {
        let (size, shape) =
            (size.unwrap_or_default(), op.integers("broadcast_shape").filter(is_shape).unwrap_or_default());
        require(op, size.len() == shape.len(), "has a `broadcast_shape` with as many dimensions as its size")?;
        for (at, (size, spread)) in size.into_iter().zip(shape).enumerate() {
            require(
                op,
                size == 1 || size == spread,
                format_args!("cannot broadcast {size} to {spread} in dimension {at}: only a size of 1 spreads"),
            )?;
        }
    }
    let kind = channel_type(op);
    if !CHANNEL_TYPES.iter().any(|names| names[0] == kind) {
        return Err(op
            .invalid(format!("there is no `channel_type` \"{kind}\""))
            .expecting(kind, CHANNEL_TYPES.map(|names| names[0])));
    }
    require(
        op,
        ["depth", "buffer_resources"].iter().all(|key| op.get(key).is_none() || op.integer(key) > Some(0)),
        "has a depth of at least 1",
    )?;
    if op.get("packet_ids").is_some() {
        require(op, kind == PACKETS, format_args!("has `packet_ids` only if its type is \"{PACKETS}\""))?;
        let ids = op.integers("packet_ids").filter(|ids| ids.iter().all(|id| (0..IDS.into()).contains(id)));
        require(op, ids.is_some(), format_args!("has `packet_ids` from 0 to {}", IDS - 1))?;
        require(
            op,
            ids.is_some_and(|ids| IndexSet::<_>::from_iter(&ids).len() == ids.len()),
            "has each of its `packet_ids` once",
        )?;
    }
    Ok(())
}

fn verify_transfer(op: &Op, transfer: &Transfer, ancestors: &[&Op]) -> Result<(), Error> {
    for (_, Access { memref, lists: [offsets, sizes, strides] }) in transfer.sides() {
        let rank = if sizes.is_empty() {
            memref.memref().and_then(|it| it.shape.as_ref()).map_or(0, Vec::len)
        } else {
            sizes.len()
        };
        let has_strides = strides.is_empty() || strides.len() == rank || strides.len() + 1 == rank;
        require(op, has_strides && offsets.len() <= rank, "has an offset and a stride for each size")?;
    }
    let module = ancestors.iter().rev().find(|it| it.is("builtin.module"));
    let declared =
        transfer.channel.as_ref().zip(module).and_then(|((name, _), module)| Channel::declaration(module, name));
    let (level, wanted) = (transfer.sides().next().map_or(0, |it| it.1.level()), if op.is(PUT) { 3 } else { 1 });
    match declared.map(channel_type) {
        Some("npu_mmio") => require(
            op,
            level == wanted,
            format_args!("on an \"npu_mmio\" channel has its memref in L{wanted}, not L{level}"),
        ),
        Some(kind @ "gpu_symmetric_heap") => require(
            op,
            ancestors.iter().any(|it| it.is("air.rank")),
            format_args!("on a \"{kind}\" channel stands in an `air.rank`"),
        ),
        _ => Ok(()),
    }
}

/// The faults of one op that `air-repair` mends. A capture is blamed on the outermost op that it enters.
pub(crate) fn mendable(op: &Op, ancestors: &[&Op]) -> Vec<Error> {
    let mut faults = Vec::new();
    if op.is_hierarchy() {
        let outer =
            IndexSet::<_>::from_iter(ancestors.iter().filter(|it| it.is_hierarchy()).flat_map(|it| it.captures()));
        for value in op.captures().difference(&outer) {
            let user = op.walk().skip(1).find(|it| it.operands.contains(value)).unwrap_or(op);
            let cause = format!(
                "{} is defined outside the `{}` on line {}, which is isolated",
                value.described(),
                op.name,
                op.line()
            );
            faults.push(
                user.invalid(cause)
                    .help(format!("{REPAIR} copies constants inside, and passes other values through `args`")),
            );
        }
    }
    let indices = op.transfer().and_then(|it| it.channel).map(|it| it.1).unwrap_or_default();
    let counts = |index: &Number| {
        ancestors
            .iter()
            .any(|it| it.is("scf.for") && it.arguments().first().cloned().map(Number::Given).as_ref() == Some(index))
    };
    faults.extend(indices.iter().position(counts).map(|at| {
        op.invalid(format!(
            "index {at} of the channel is the counter of an `scf.for`, and a lane is chosen in space, not in time"
        ))
        .help(format!("use `scf.parallel`, or unroll the loop with {REPAIR}"))
    }));
    faults
}
