//! The host's transfers, and the attributes by which host and device find each other.

use loom_model::Error;

use crate::tiles::air::ops::{Access, Number};
use crate::tiles::ir::{Attribute, Op, Value};
use crate::tiles::values::Pattern;

/// On a transfer: the symbol of its shim's channel. Or else a table of those, by the core or the lane that it is for.
pub(crate) const METADATA: &str = "metadata";
pub(crate) const TABLE: &str = "metadataArray";
/// On a function: the symbol of its device.
pub(crate) const DEVICE: &str = "air.device";
/// On a herd: the function's arguments that its cores compute with.
pub(crate) const PARAMETERS: &str = "air.parameters";
/// On the buffers of those, and on the lock that says that they are written.
pub(crate) const HERD_NAME: &str = "herd";
/// On such a buffer, or an external one: which it holds.
pub(crate) const ARGUMENT: &str = "argument";
/// How many dimensions the host's transfers are written with.
pub(crate) const RANK: usize = 4;

/// An `airrt.dma_memcpy_nd` or an `aiex.npu.dma_memcpy_nd`.
pub(crate) struct HostCopy {
    /// Its x and y, if it has them.
    pub(crate) place: Vec<Value>,
    pub(crate) access: Access,
}

impl HostCopy {
    pub(crate) fn of(op: &Op) -> Result<Self, Error> {
        let (head, rest) =
            op.operands.split_at(if op.is("airrt.dma_memcpy_nd") { 3.min(op.operands.len()) } else { 0 });
        let mut access = Access::read(op, "", &mut rest.iter())
            .ok_or_else(|| op.invalid(format!("`{}` lacks a memref, or a list", op.name)))?;
        // One spelling leaves the last stride out.
        let [_, sizes, strides] = &mut access.lists;
        strides.resize(sizes.len(), Number::Fixed(1));
        Ok(Self { place: head.iter().skip(1).cloned().collect(), access })
    }

    /// Another spelling gives the last stride as 0.
    pub(crate) fn walk(mut pattern: Pattern) -> Pattern {
        if let Some((_, stride @ 0)) = pattern.dimensions.last_mut() {
            *stride = 1;
        }
        pattern
    }

    /// None if the table has none for this place, which another's broadcast then serves.
    pub(crate) fn symbol<'o>(op: &'o Op, place: &[i64]) -> Result<Option<&'o str>, Error> {
        let Some(table) = op.get(TABLE).and_then(|it| it.items()) else {
            let missing = || {
                op.unsupported("a transfer with no `metadata` to name its shim's channel")
                    .help("`air-to-aie` adds that")
            };
            return op.string(METADATA).map(Some).ok_or_else(missing);
        };
        let is_there = |entry: &&Attribute| {
            ["x", "y"].iter().zip(place).all(|(key, &at)| entry.entry(key).and_then(|it| it.integer()) == Some(at))
        };
        Ok(table.iter().find(is_there).and_then(|entry| entry.entry("base")?.string()))
    }
}

pub(crate) fn packet(id: u8) -> String {
    format!("#aie.packet_info<pkt_type = 0, pkt_id = {id}>")
}

pub(crate) fn packet_id(op: &Op) -> Option<i64> {
    op.get("packet")?.text().split_once("pkt_id = ")?.1.split([',', '>']).next()?.parse().ok()
}
