//! Appending ops to MLIR blocks.

use loom_model::Place;
use loom_model::dataflow::{Parameter, Type};
use melior::Context;
use melior::dialect::{cf, func};
use melior::ir::attribute::{StringAttribute, TypeAttribute};
use melior::ir::operation::{OperationBuilder, OperationLike, OperationMutLike};
use melior::ir::r#type::FunctionType;
use melior::ir::{self, Attribute, BlockLike, BlockRef, Identifier, Location, Module, Region, RegionLike, Value};

use super::print::{quoted, type_text};
use crate::structured::Aliasing;

/// In `llvm.getelementptr`, the constant index that means "see the operands".
pub(super) const DYNAMIC_INDEX: i32 = i32::MIN;
/// The attribute of an `scf.while` that gives its typical number of iterations.
pub(super) const TRIPS: &str = "loom.trips";
/// The attribute of an argument that stands for a local array of this size.
pub(super) const LOCAL_BYTES: &str = "loom.local_bytes";

/// The end of a block, and the source position of the ops that go there.
pub(crate) struct Cursor<'m, 'b> {
    context: &'m Context,
    block: BlockRef<'m, 'b>,
    location: Location<'m>,
}

impl<'m, 'b> Cursor<'m, 'b> {
    pub(crate) fn new(context: &'m Context, block: BlockRef<'m, 'b>) -> Self {
        Self { context, block, location: Location::unknown(context) }
    }

    pub(crate) fn move_to(&mut self, block: BlockRef<'m, 'b>, place: Option<&Place>) {
        (self.block, self.location) = (block, location(self.context, place));
    }

    /// Describes the loop that the next branch repeats. A structured loop inherits the location of its back edge and
    /// nothing else, so the count travels as the name of that location, for [`state_trips`] to find.
    pub(crate) fn note_loop(&mut self, start: Option<&Place>, trips: Option<u64>) {
        if start.is_some() {
            self.location = location(self.context, start);
        }
        if let Some(trips) = trips {
            self.location = Location::name(self.context, &trips.to_string(), self.location);
        }
    }

    pub(crate) fn add_argument(&self, block: BlockRef<'m, 'b>, ty: Type) -> Value<'m, 'b> {
        block.add_argument(mlir_type(self.context, ty), self.location)
    }

    /// Appends an op with one result. Attribute values are in MLIR's syntax.
    pub(crate) fn value(
        &self,
        name: &str,
        operands: &[Value<'m, 'b>],
        ty: Type,
        attributes: &[(&str, String)],
    ) -> Value<'m, 'b> {
        let attributes = Vec::from_iter(attributes.iter().map(|(name, text)| attribute(self.context, name, text)));
        let op = OperationBuilder::new(name, self.location).add_operands(operands).add_attributes(&attributes);
        let op = op.add_results(&[mlir_type(self.context, ty)]).build().expect("result types are given");
        self.block.append_operation(op).result(0).expect("the op has a result").into()
    }

    /// Appends an op with no result.
    pub(crate) fn effect(&self, name: &str, operands: &[Value<'m, 'b>]) {
        let op = OperationBuilder::new(name, self.location).add_operands(operands).build();
        self.block.append_operation(op.expect("there is no result type to infer"));
    }

    /// Ends the block with a jump along one edge, or with a choice between two.
    pub(crate) fn branch(&self, condition: Option<Value<'m, 'b>>, edges: &[(BlockRef<'m, 'b>, Vec<Value<'m, 'b>>)]) {
        let ((first, to_first), (last, to_last)) = (&edges[0], &edges[edges.len() - 1]);
        self.block.append_operation(match condition {
            Some(condition) => cf::cond_br(self.context, condition, first, last, to_first, to_last, self.location),
            None => cf::br(first, to_first, self.location),
        });
    }

    /// The only pointer constant is null.
    pub(crate) fn constant(&self, ty: Type, bits: u64) -> Value<'m, 'b> {
        match ty {
            Type::Ptr => self.value("llvm.mlir.zero", &[], ty, &[]),
            _ => self.value("arith.constant", &[], ty, &[("value", format!("{bits:#x} : {ty}"))]),
        }
    }

    pub(crate) fn undefined(&self, ty: Type) -> Value<'m, 'b> {
        self.value("ub.poison", &[], ty, &[("value", "#ub.poison".into())])
    }

    /// `base + index * stride`, in bytes.
    pub(crate) fn step(&self, base: Value<'m, 'b>, index: Value<'m, 'b>, stride: u64) -> Value<'m, 'b> {
        let attributes = [
            ("elem_type", format!("!llvm.array<{stride} x i8>")),
            ("rawConstantIndices", format!("array<i32: {DYNAMIC_INDEX}>")),
        ];
        self.value("llvm.getelementptr", &[base, index], Type::Ptr, &attributes)
    }
}

pub(crate) struct Signature {
    pub(crate) parameters: Vec<(Parameter, Aliasing)>,
    pub(crate) result: Type,
}

impl Default for Signature {
    fn default() -> Self {
        Self { parameters: Vec::new(), result: Type::None }
    }
}

impl Signature {
    /// A module whose one function has this signature.
    pub(crate) fn define<'m>(
        &self,
        context: &'m Context,
        name: &str,
        body: Region<'m>,
        place: Option<&Place>,
    ) -> Module<'m> {
        let inputs = Vec::from_iter(self.parameters.iter().map(|(parameter, _)| mlir_type(context, parameter.ty)));
        let results = Vec::from_iter((self.result != Type::None).then(|| mlir_type(context, self.result)));
        let notes = self.parameters.iter().map(|(Parameter { name, local_bytes, .. }, aliasing)| {
            let promise = aliasing.attribute().map(|attribute| format!(", {attribute}")).unwrap_or_default();
            let size = local_bytes.map(|bytes| format!(", {LOCAL_BYTES} = {bytes}")).unwrap_or_default();
            format!("{{loom.name = {}{promise}{size}}}", quoted(name))
        });
        let notes = attribute(context, "arg_attrs", &format!("[{}]", Vec::from_iter(notes).join(", ")));
        let ty = TypeAttribute::new(FunctionType::new(context, &inputs, &results).into());
        let location = location(context, place);
        let module = Module::new(location);
        module.body().append_operation(func::func(
            context,
            StringAttribute::new(context, name),
            ty,
            body,
            &[notes],
            location,
        ));
        module
    }
}

/// Turns the counts of [`Cursor::note_loop`] into attributes, once the module is structured.
pub(crate) fn state_trips<'m>(context: &'m Context, module: &Module<'m>) {
    let mut blocks = vec![module.body()];
    while let Some(block) = blocks.pop() {
        let ops = std::iter::successors(block.first_operation_mut(), |op| op.next_in_block_mut());
        for mut op in ops {
            blocks.extend(op.regions().filter_map(|region| region.first_block()));
            if op.name().as_string_ref().as_str() == Ok("scf.while") && op.location().is_name() {
                let count = op.location().name_value();
                op.set_attribute(TRIPS, attribute(context, TRIPS, count.as_string_ref().as_str().unwrap_or("0")).1);
            }
        }
    }
}

fn location<'m>(context: &'m Context, place: Option<&Place>) -> Location<'m> {
    place.map_or(Location::unknown(context), |Place { file, line, column }| {
        Location::new(context, &file.to_string_lossy(), *line as usize, *column as usize)
    })
}

fn mlir_type(context: &Context, ty: Type) -> ir::Type<'_> {
    ir::Type::parse(context, &type_text(ty)).expect("Loom's types are MLIR's too")
}

fn attribute<'m>(context: &'m Context, name: &str, text: &str) -> (Identifier<'m>, Attribute<'m>) {
    (Identifier::new(context, name), Attribute::parse(context, text).expect("the attribute is well formed"))
}
