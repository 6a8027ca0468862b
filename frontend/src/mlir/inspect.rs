//! Reading ops, attributes and locations out of MLIR.

use loom_model::dataflow::Type;
use loom_model::{Error, Place};
use melior::ir::attribute::{
    ArrayAttribute, DenseI32ArrayAttribute, DenseI64ArrayAttribute, IntegerAttribute, StringAttribute,
};
use melior::ir::operation::{OperationLike, OperationRefMut};
use melior::ir::{Attribute, BlockLike, BlockRef, Location, OperationRef, RegionLike, RegionRef, Value, ValueLike};

pub(super) trait Inspect<'m, 'b> {
    fn op_name(self) -> String;
    fn is(self, name: &str) -> bool;
    /// The first block of each region that has one.
    fn blocks(self) -> Vec<BlockRef<'m, 'b>>;
    fn string(self, attribute: &str) -> Option<String>;
    fn integer(self, attribute: &str) -> Option<i64>;
    fn integers(self, attribute: &str) -> Option<Vec<i64>>;
    fn list(self, attribute: &str) -> Vec<Attribute<'m>>;
}

impl<'m: 'b, 'b> Inspect<'m, 'b> for OperationRef<'m, 'b> {
    fn op_name(self) -> String {
        self.name().as_string_ref().as_str().unwrap_or_default().into()
    }

    fn is(self, name: &str) -> bool {
        self.op_name() == name
    }

    fn blocks(self) -> Vec<BlockRef<'m, 'b>> {
        self.regions().filter_map(|region| region.first_block()).collect()
    }

    fn string(self, attribute: &str) -> Option<String> {
        string(self.attribute(attribute).ok()?)
    }

    fn integer(self, attribute: &str) -> Option<i64> {
        Some(IntegerAttribute::try_from(self.attribute(attribute).ok()?).ok()?.value())
    }

    fn integers(self, attribute: &str) -> Option<Vec<i64>> {
        let attribute = self.attribute(attribute).ok()?;
        if let Ok(narrow) = DenseI32ArrayAttribute::try_from(attribute) {
            return (0..narrow.len()).map(|index| narrow.element(index).ok().map(i64::from)).collect();
        }
        let wide = DenseI64ArrayAttribute::try_from(attribute).ok()?;
        (0..wide.len()).map(|index| wide.element(index).ok()).collect()
    }

    fn list(self, attribute: &str) -> Vec<Attribute<'m>> {
        let list = self.attribute(attribute).ok().and_then(|list| ArrayAttribute::try_from(list).ok());
        list.into_iter().flat_map(|list| (0..list.len()).filter_map(move |index| list.element(index).ok())).collect()
    }
}

/// An attribute that, if it is there, has to be a whole number.
pub(super) fn count(attribute: Option<Attribute>, name: &str) -> Result<Option<u64>, Error> {
    let read = |attribute: Attribute| {
        let text = IntegerAttribute::try_from(attribute).ok()?.to_string();
        text.split(' ').next()?.parse().ok()
    };
    attribute.map(|it| read(it).ok_or_else(|| Error::invalid(format!("`{name}` is not a whole number")))).transpose()
}

/// Read from the printed form, since melior's accessor panics on bytes that are not UTF-8.
pub(super) fn string(attribute: Attribute) -> Option<String> {
    let text = StringAttribute::try_from(attribute).ok()?.to_string();
    let mut rest = text.strip_prefix('"')?.rsplit_once('"')?.0;
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (byte, length) =
            if escape.starts_with('\\') { (b'\\', 1) } else { (u8::from_str_radix(escape.get(..2)?, 16).ok()?, 2) };
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn operations<'m: 'b, 'b>(block: BlockRef<'m, 'b>) -> impl Iterator<Item = OperationRef<'m, 'b>> {
    std::iter::successors(block.first_operation(), |op| op.next_in_block())
}

pub(super) fn blocks<'m: 'b, 'b>(region: RegionRef<'m, 'b>) -> impl Iterator<Item = BlockRef<'m, 'b>> {
    std::iter::successors(region.first_block(), |block| block.next_in_region())
}

/// All the ops in a block, however deep, each before those inside it.
pub(super) fn descendants<'m: 'b, 'b>(block: BlockRef<'m, 'b>) -> Vec<OperationRef<'m, 'b>> {
    let inside = |op: OperationRef<'m, 'b>| Vec::from_iter(op.regions().flat_map(blocks).flat_map(descendants));
    operations(block).flat_map(|op| [op].into_iter().chain(inside(op))).collect()
}

/// In the order of [`descendants`].
pub(super) fn descendants_mut<'m: 'b, 'b>(block: BlockRef<'m, 'b>) -> Vec<OperationRefMut<'m, 'b>> {
    let ops = std::iter::successors(block.first_operation_mut(), |op| op.next_in_block_mut());
    let inside = |op: OperationRef<'m, 'b>| Vec::from_iter(op.regions().flat_map(blocks).flat_map(descendants_mut));
    ops.zip(operations(block)).flat_map(|(op, same)| [op].into_iter().chain(inside(same))).collect()
}

pub(super) fn arguments<'m: 'b, 'b>(block: BlockRef<'m, 'b>) -> impl Iterator<Item = Value<'m, 'b>> {
    (0..block.argument_count()).filter_map(move |index| Some(block.argument(index).ok()?.into()))
}

/// Tells values apart, for use in maps.
pub(super) fn key<'m>(value: impl ValueLike<'m>) -> usize {
    value.to_raw().ptr as usize
}

pub(super) fn type_of<'m>(value: impl ValueLike<'m>) -> Result<Type, Error> {
    match value.r#type().to_string().as_str() {
        "!llvm.ptr" => Ok(Type::Ptr),
        other if other.starts_with("memref<") => Ok(Type::Ptr),
        "index" => Ok(Type::I64),
        other => other.parse().map_err(|_| Error::unsupported(format!("the type `{other}`"))),
    }
}

pub(super) fn place(location: Location) -> Option<Place> {
    if location.is_file_line_col_range() {
        Some(Place {
            file: location.file_line_col_range_filename().as_string_ref().as_str().ok()?.into(),
            line: location.file_line_col_range_start_line() as u32,
            column: location.file_line_col_range_start_column() as u32,
        })
    } else if location.is_fused() {
        (0..location.fused_num_locations()).find_map(|index| place(location.fused_location(index)))
    } else if location.is_name() {
        place(location.name_child_location())
    } else if location.is_call_site() {
        place(location.call_site_callee())
    } else {
        None
    }
}

/// The custom form of a dialect that MLIR lacks may be perfectly good input.
pub(super) fn blame_dialect(error: Error) -> Error {
    let op = error.cause.split_once("custom op '").and_then(|(_, rest)| rest.split_once('\''));
    match op.filter(|(op, _)| ["aie", "air", "spatial.", "layout.", "fabric."].iter().any(|it| op.starts_with(it))) {
        Some((op, _)) => Error::unsupported(format!("the op `{op}`")).at(error.place.clone()),
        None => error,
    }
}
