//! Appending ops to MLIR blocks.

use std::collections::HashMap;

use loom_model::Place;
use loom_model::dataflow::{Parameter, Type};
use melior::Context;
use melior::dialect::{cf, func};
use melior::ir::attribute::{StringAttribute, TypeAttribute};
use melior::ir::operation::OperationBuilder;
use melior::ir::r#type::FunctionType;
use melior::ir::{self, Attribute, BlockLike, BlockRef, Identifier, Location, Module, Region, Value};

use super::inspect::key;
use super::notes::{LOOP, NAME, READS, noted};
use super::print::{commas, quoted, type_text};
use crate::structured::{Aliasing, Banks};
use crate::{Pragmas, Target};

/// In `llvm.getelementptr`, the constant index that means "see the operands".
pub(super) const DYNAMIC_INDEX: i32 = i32::MIN;
/// The attribute of an argument that stands for a local array of this size.
pub(super) const LOCAL_BYTES: &str = "loom.local_bytes";
/// Those of an argument: its pragmas. The second has `count`, and may have `block` and `size`.
pub(super) const STREAM: &str = "loom.stream";
pub(super) const BANKS: &str = "loom.banks";
/// That of a function: lists, each of a target and its lines.
pub(super) const TARGETS: &str = "loom.targets";

/// The end of a block, and the source position of the ops that go there.
pub(crate) struct Cursor<'m, 'b> {
    context: &'m Context,
    block: BlockRef<'m, 'b>,
    location: Location<'m>,
    /// The variable of each block argument that has one.
    variables: HashMap<usize, String>,
}

impl<'m, 'b> Cursor<'m, 'b> {
    pub(crate) fn new(context: &'m Context, block: BlockRef<'m, 'b>) -> Self {
        Self { context, block, location: Location::unknown(context), variables: HashMap::new() }
    }

    /// The next ops go in `block`, and make `variable`.
    pub(crate) fn move_to(&mut self, block: BlockRef<'m, 'b>, place: Option<&Place>, variable: Option<&str>) {
        (self.block, self.location) = (block, location(self.context, place));
        self.note(NAME, variable.map(quoted));
    }

    /// Describes the loop that the next branch repeats.
    pub(crate) fn note_loop(&mut self, start: Option<&Place>, pragmas: &Pragmas) {
        if start.is_some() {
            self.location = location(self.context, start);
        }
        self.note(LOOP, pragmas.attribute());
    }

    fn note(&mut self, name: &str, value: Option<String>) {
        if let Some(value) = value {
            self.location = noted(self.context, self.location, name, &value);
        }
    }

    pub(crate) fn add_argument(&mut self, block: BlockRef<'m, 'b>, ty: Type, variable: Option<&str>) -> Value<'m, 'b> {
        let argument = block.add_argument(mlir_type(self.context, ty), self.location);
        self.variables.extend(variable.map(|variable| (key(argument), variable.into())));
        argument
    }

    /// The location of an op with these operands.
    fn reading(&self, operands: &[Value<'m, 'b>]) -> Location<'m> {
        let variables = operands.iter().map(|&operand| self.variables.get(&key(operand)).map_or("", String::as_str));
        if variables.clone().all(str::is_empty) {
            return self.location;
        }
        noted(self.context, self.location, READS, &format!("[{}]", commas(variables.map(quoted))))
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
        let op = OperationBuilder::new(name, self.reading(operands)).add_operands(operands).add_attributes(&attributes);
        let op = op.add_results(&[mlir_type(self.context, ty)]).build().expect("result types are given");
        self.block.append_operation(op).result(0).expect("the op has a result").into()
    }

    /// Appends an op with no result.
    pub(crate) fn effect(&self, name: &str, operands: &[Value<'m, 'b>]) {
        let op = OperationBuilder::new(name, self.reading(operands)).add_operands(operands).build();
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

pub(crate) struct Argument {
    pub(crate) parameter: Parameter,
    pub(crate) aliasing: Aliasing,
    pub(crate) banks: Option<Banks>,
    pub(crate) is_stream: bool,
}

pub(crate) struct Signature {
    pub(crate) parameters: Vec<Argument>,
    pub(crate) result: Type,
    pub(crate) targets: Vec<Target>,
}

impl Default for Signature {
    fn default() -> Self {
        Self { parameters: Vec::new(), result: Type::None, targets: Vec::new() }
    }
}

impl Argument {
    fn attributes(&self) -> String {
        let banks = self.banks.map(|Banks { count, is_block, size }| {
            let size = size.map(|size| format!(", size = {size}")).unwrap_or_default();
            format!("{BANKS} = {{count = {count}{}{size}}}", if is_block { ", block" } else { "" })
        });
        let all = [
            Some(format!("{NAME} = {}", quoted(&self.parameter.name))),
            self.aliasing.attribute().map(String::from),
            self.parameter.local_bytes.map(|bytes| format!("{LOCAL_BYTES} = {bytes}")),
            self.is_stream.then(|| STREAM.into()),
            banks,
        ];
        format!("{{{}}}", commas(all.into_iter().flatten()))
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
        let inputs = Vec::from_iter(self.parameters.iter().map(|it| mlir_type(context, it.parameter.ty)));
        let results = Vec::from_iter((self.result != Type::None).then(|| mlir_type(context, self.result)));
        let list = |name, items: String| attribute(context, name, &format!("[{items}]"));
        let mut notes = vec![list("arg_attrs", commas(self.parameters.iter().map(Argument::attributes)))];
        let target =
            |it: &Target| format!("[{}]", commas([&it.name].into_iter().chain(&it.lines).map(|it| quoted(it))));
        notes.extend((!self.targets.is_empty()).then(|| list(TARGETS, commas(self.targets.iter().map(target)))));
        let ty = TypeAttribute::new(FunctionType::new(context, &inputs, &results).into());
        let location = location(context, place);
        let module = Module::new(location);
        module.body().append_operation(func::func(
            context,
            StringAttribute::new(context, name),
            ty,
            body,
            &notes,
            location,
        ));
        module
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
