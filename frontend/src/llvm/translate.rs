//! A flattened kernel to an MLIR function with the same blocks. This file has its values and control flow.

use std::collections::HashMap;

use indexmap::IndexMap;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::targets::TargetData;
use inkwell::types::AnyType;
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionOpcode, InstructionValue};
use loom_model::dataflow::{Parameter, Type};
use loom_model::{Error, Place, free_name};
use melior::ir::{BlockRef, Module, Region, RegionLike, Value};
use petgraph::visit::{DfsPostOrder, Walker};

use super::debug_info::Variables;
use super::flatten::{Flat, LOCAL_PREFIX};
use super::inspect::{instructions, phis};
use super::instructions::check_instruction;
use super::nest::flow_graph;
use super::raw::ConstantExpression;
use super::variables::ArrayPragma;
use super::{Launcher, Linked, loops, raw, symbol, variable_name};
use crate::mlir::{Argument, Cursor, Signature};
use crate::structured::{Aliasing, Banks};

pub(super) struct Translator<'l, 'm, 'b> {
    pub(super) cursor: Cursor<'m, 'b>,
    pub(super) layout: TargetData,
    signature: Signature,
    blocks: IndexMap<BasicBlock<'l>, BlockRef<'m, 'b>>,
    values: HashMap<usize, Value<'m, 'b>>,
    /// The results of arithmetic with overflow.
    pub(super) pairs: HashMap<usize, [Value<'m, 'b>; 2]>,
    arrays: Vec<(BasicValueEnum<'l>, ArrayPragma)>,
    variables: Variables,
    globals: Vec<String>,
}

/// Gives a module with one function, `name`. The globals that the kernel uses become further parameters.
pub(crate) fn to_mlir<'l, 'm>(
    context: &'m melior::Context,
    linked: &Linked<'l>,
    flat: &Flat<'l>,
    name: &str,
) -> Result<(Module<'m>, Launcher), Error> {
    let (body, place) = (Region::new(), raw::place(flat.original));
    let order = reverse_postorder(flat.copy.get_basic_blocks());
    let blocks: IndexMap<_, _> =
        order.into_iter().map(|it| (it, body.append_block(melior::ir::Block::new(&[])))).collect();
    let mut translator = Translator {
        cursor: Cursor::new(context, blocks[0]),
        layout: raw::layout(&linked.module),
        signature: Signature { targets: linked.targets(flat.original), ..Signature::default() },
        variables: Variables::of(blocks.keys().copied()),
        blocks,
        values: HashMap::new(),
        pairs: HashMap::new(),
        arrays: flat.arrays.clone(),
        globals: Vec::new(),
    };
    translator.translate(flat, place.clone()).map_err(|error| error.at(place.clone()))?;
    let Translator { signature, globals, .. } = translator;
    let launcher = Launcher { original: symbol(flat.original), copy: symbol(flat.copy), globals, streamed: Vec::new() };
    Ok((signature.define(context, name, body, place.as_ref()), launcher))
}

/// The blocks that the entry reaches, each after those that dominate it.
fn reverse_postorder(blocks: Vec<BasicBlock>) -> Vec<BasicBlock> {
    let graph = flow_graph(&blocks);
    let postorder = Vec::from_iter(DfsPostOrder::new(&graph, 0).iter(&graph));
    postorder.into_iter().rev().map(|position| blocks[position]).collect()
}

pub(super) fn scalar<'l>(ty: impl AnyType<'l>) -> Result<Type, Error> {
    let text = ty.print_to_string().to_string();
    let refuse = |what: &str| Error::unsupported(format!("{what} (`{text}`)"));
    match text.as_str() {
        "void" => Ok(Type::None),
        "float" => Ok(Type::F32),
        "double" => Ok(Type::F64),
        _ if text.starts_with('<') => Err(refuse("a vector, or a small struct passed by value")),
        _ if text.starts_with(['{', '[', '%']) => Err(refuse("a struct or array as a value")),
        _ => text
            .parse()
            .map_err(|_| refuse("a type other than float, double, a pointer or an integer of up to 64 bits")),
    }
}

pub(super) fn key(value: impl AsValueRef) -> usize {
    value.as_value_ref() as usize
}

impl<'l, 'm, 'b> Translator<'l, 'm, 'b> {
    fn translate(&mut self, flat: &Flat<'l>, place: Option<Place>) -> Result<(), Error> {
        // Its values would otherwise be refused first, for their types.
        let unwinding = instructions(flat.copy).into_iter().find(|it| it.get_opcode() == InstructionOpcode::Invoke);
        unwinding.map_or(Ok(()), |it| check_instruction(it).map_err(|error| error.at(raw::place(it))))?;
        self.signature.result = flat.copy.get_type().get_return_type().map_or(Ok(Type::None), scalar)?;
        for (position, (parameter, named)) in (0..).zip(flat.copy.get_param_iter().zip(flat.original.get_param_iter()))
        {
            let restrict = flat
                .copy
                .get_enum_attribute(AttributeLoc::Param(position), Attribute::get_named_enum_kind_id("noalias"));
            let aliasing = if restrict.is_some() { Aliasing::Restrict } else { Aliasing::Any };
            self.add_parameter(parameter, &named.get_name().to_string_lossy(), aliasing, None)?;
        }
        for (&source, block) in &self.blocks {
            for phi in phis(source) {
                let place = source.get_instructions().find_map(raw::place);
                let ty = scalar(phi.as_basic_value().get_type()).map_err(|error| error.at(place))?;
                let argument = self.cursor.add_argument(*block, ty, self.variables.get(phi));
                self.values.insert(key(phi), argument);
            }
        }
        let mut place = place;
        for (source, block) in self.blocks.clone() {
            for instruction in source.get_instructions().skip(phis(source).count()) {
                place = raw::place(instruction).or(place);
                self.cursor.move_to(block, place.as_ref(), self.variables.get(instruction));
                self.step(source, instruction).map_err(|error| error.at(place.clone()))?;
            }
        }
        Ok(())
    }

    fn step(&mut self, block: BasicBlock<'l>, instruction: InstructionValue<'l>) -> Result<(), Error> {
        match instruction.get_opcode() {
            InstructionOpcode::Br => {
                let condition = instruction.get_operand(0).and_then(|operand| operand.value());
                let condition = condition.map(|condition| self.value(condition)).transpose()?;
                let edges = raw::successors(block).into_iter().map(|to| self.edge(block, to));
                let edges = edges.collect::<Result<Vec<_>, _>>()?;
                self.cursor.note_loop(raw::loop_place(instruction).as_ref(), &loops::pragmas(instruction));
                self.cursor.branch(condition, &edges);
            }
            InstructionOpcode::Return => {
                let results = self.operands(instruction)?;
                self.cursor.effect("func.return", &results);
            }
            InstructionOpcode::Unreachable => {
                let ty = self.signature.result;
                self.cursor
                    .effect("func.return", &Vec::from_iter((ty != Type::None).then(|| self.cursor.undefined(ty))));
            }
            _ => {
                if let Some(result) = self.instruction(instruction)? {
                    self.values.insert(key(instruction), result);
                }
            }
        }
        Ok(())
    }

    /// The target block, and the values that its phis take on this edge.
    fn edge(
        &mut self,
        from: BasicBlock<'l>,
        to: BasicBlock<'l>,
    ) -> Result<(BlockRef<'m, 'b>, Vec<Value<'m, 'b>>), Error> {
        let incoming = phis(to).filter_map(|phi| phi.get_incomings().find(|&(_, block)| block == from));
        Ok((self.blocks[&to], incoming.map(|(value, _)| self.value(value)).collect::<Result<_, _>>()?))
    }

    pub(super) fn operands(&mut self, instruction: InstructionValue<'l>) -> Result<Vec<Value<'m, 'b>>, Error> {
        raw::operands(instruction).into_iter().map(|operand| self.value(operand)).collect()
    }

    /// A constant is made anew at each use, and MLIR merges the copies.
    pub(super) fn value(&mut self, value: BasicValueEnum<'l>) -> Result<Value<'m, 'b>, Error> {
        if let Some(&known) = self.values.get(&key(value)) {
            return Ok(known);
        }
        let ty = scalar(value.get_type())?;
        if let Some(expression) = raw::as_constant_expression(value) {
            let operands = raw::operands(value);
            let cast = match expression {
                ConstantExpression::Element(element) => return self.element_address(element, &operands),
                ConstantExpression::ToInteger => "llvm.ptrtoint",
                ConstantExpression::ToPointer => "llvm.inttoptr",
            };
            let operand = self.value(operands[0])?;
            return Ok(self.cursor.value(cast, &[operand], ty, &[]));
        } else if let Some(global) =
            raw::as_variable(value).filter(|it| !it.is_thread_local() && !it.get_name().is_empty())
        {
            let name = global.get_name().to_string_lossy().into_owned();
            let local = global.get_initializer().filter(|_| name.starts_with(LOCAL_PREFIX));
            let local_bytes = local.map(|array| self.layout.get_abi_size(&array.get_type()));
            let is_private = global.is_constant() || local.is_some();
            let aliasing = if is_private { Aliasing::Restrict } else { Aliasing::Global };
            self.globals.push(name.clone());
            return self.add_parameter(value, &self.unused_name(&variable_name(&name)), aliasing, local_bytes);
        }
        let bits = match value {
            BasicValueEnum::IntValue(integer) => integer.get_zero_extended_constant(),
            BasicValueEnum::FloatValue(float) => float.get_constant().map(|(number, _)| match ty {
                Type::F32 => (number as f32).to_bits().into(),
                _ => number.to_bits(),
            }),
            BasicValueEnum::PointerValue(pointer) => pointer.is_null().then_some(0),
            _ => None,
        };
        let refuse = || Error::unsupported("the address of a function, or arithmetic on an address in a constant");
        Ok(self.cursor.constant(ty, bits.ok_or_else(refuse)?))
    }

    /// Variables of different scopes may share a name, and parameters may not.
    fn unused_name(&self, wanted: &str) -> String {
        free_name(wanted, "_", |name| self.signature.parameters.iter().all(|it| it.parameter.name != *name))
    }

    fn add_parameter(
        &mut self,
        value: BasicValueEnum<'l>,
        name: &str,
        aliasing: Aliasing,
        local_bytes: Option<u64>,
    ) -> Result<Value<'m, 'b>, Error> {
        let ty = scalar(value.get_type())?;
        let argument = self.cursor.add_argument(self.blocks[0], ty, None);
        let pragmas = || self.arrays.iter().filter(|it| it.0 == value).map(|it| it.1);
        let size = raw::as_variable(value)
            .and_then(|it| it.get_initializer())
            .map(|it| self.layout.get_abi_size(&it.get_type()));
        let banks = pragmas().find_map(|pragma| match pragma {
            ArrayPragma::Banks { count, is_block } => Some(Banks { count, is_block, size }),
            ArrayPragma::Stream => None,
        });
        let (parameter, is_stream) =
            (Parameter { local_bytes, ..Parameter::new(name, ty) }, pragmas().any(|it| it == ArrayPragma::Stream));
        self.signature.parameters.push(Argument { parameter, aliasing, banks, is_stream });
        self.values.insert(key(value), argument);
        Ok(argument)
    }
}
