//! Memrefs, as addresses. A size or a stride that an argument's type leaves open becomes a further parameter.

use loom_model::Error;
use loom_model::dataflow::{Binary, Immediate, Op, Parameter, Type};
use loom_syntax::embedded::DYNAMIC;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::{MemRefType, ShapedTypeLike};
use melior::ir::{OperationRef, Value, ValueLike};

use super::Reader;
use crate::mlir::inspect::{Inspect, key, type_of};
use crate::mlir::notes::NAME;
use crate::structured::{Aliasing, Def, Effect, Function, RegionId, ValueId};

#[derive(Clone)]
pub(super) struct Shape {
    sizes: Vec<ValueId>,
    /// In elements.
    strides: Vec<ValueId>,
}

struct Described {
    element: Type,
    sizes: Vec<i64>,
    /// None for rows that follow each other.
    strides: Option<Vec<i64>>,
}

fn described(value: Value) -> Result<Described, Error> {
    let text = value.r#type().to_string();
    let refuse = || Error::unsupported(format!("the type `{text}`"));
    let ty = MemRefType::try_from(value.r#type()).map_err(|_| refuse())?;
    let element = ty.element().to_string();
    let element = if element == "index" { Type::I64 } else { element.parse().map_err(|_| refuse())? };
    let sizes =
        text["memref<".len()..].split('x').take(ty.rank()).map(|size| size.parse().unwrap_or(DYNAMIC)).collect();
    match (text.contains("strided<"), text.contains("affine_map")) {
        (_, true) => Err(refuse()),
        (is_strided, _) => Ok(Described { element, sizes, strides: is_strided.then(|| ty.strides_and_offset().0) }),
    }
}

impl Function {
    fn index_op(&mut self, op: Binary, a: ValueId, b: ValueId, region: RegionId) -> ValueId {
        match (op, self.number(a), self.number(b)) {
            (Binary::Mul, Some(a), Some(b)) => self.literal(Type::I64, a.wrapping_mul(b) as u64),
            (Binary::Mul, _, Some(1)) | (Binary::Add, _, Some(0)) => a,
            (Binary::Mul, Some(1), _) | (Binary::Add, Some(0), _) => b,
            _ => self.compute_promising(Op::Binary(op, Type::I64), &[a, b], region, true),
        }
    }
}

impl Reader {
    /// An argument is the address of its first element, whatever offset its type has.
    pub(super) fn describe_argument(&mut self, value: Value) -> Result<(), Error> {
        if !value.r#type().to_string().starts_with("memref<") {
            return Ok(());
        }
        let Described { sizes, strides, .. } = described(value)?;
        let Def::Immediate(Immediate::Argument(index)) = self.function.values[self.values[&key(value)]].def else {
            return Ok(());
        };
        let name = self.function.parameters[index as usize].0.name.clone();
        let mut numbers = |numbers: Vec<i64>, what: &str| {
            let number = |(axis, number)| match number {
                DYNAMIC => self.add_parameter(Parameter::new(format!("{name}_{what}{axis}"), Type::I64), Aliasing::Any),
                _ => self.function.literal(Type::I64, number as u64),
            };
            Vec::from_iter(numbers.into_iter().enumerate().map(number))
        };
        let (sizes, strides) = (numbers(sizes, "size"), strides.map(|it| numbers(it, "stride")));
        let strides = strides.unwrap_or_else(|| self.row_major(&sizes));
        self.shapes.insert(key(value), Shape { sizes, strides });
        Ok(())
    }

    fn row_major(&mut self, sizes: &[ValueId]) -> Vec<ValueId> {
        let mut strides = vec![self.function.literal(Type::I64, 1); sizes.len()];
        for axis in (1..sizes.len()).rev() {
            strides[axis - 1] = self.function.index_op(Binary::Mul, strides[axis], sizes[axis], Function::ROOT);
        }
        strides
    }

    fn shape(&self, op: OperationRef, operand: usize) -> Result<Shape, Error> {
        let shape = op.operand(operand).ok().and_then(|it| self.shapes.get(&key(it)));
        shape.cloned().ok_or_else(|| Error::unsupported("a memref that a branch or a loop chooses"))
    }

    /// The address of an element of the memref that is operand number `at`. Its indices follow it.
    fn locate(
        &mut self,
        op: OperationRef,
        operands: &[ValueId],
        at: usize,
        ty: Type,
        region: RegionId,
    ) -> Result<ValueId, Error> {
        let (shape, function) = (self.shape(op, at)?, &mut self.function);
        let mut offset = function.literal(Type::I64, 0);
        for (&index, stride) in operands[at + 1..].iter().zip(shape.strides) {
            let step = function.index_op(Binary::Mul, index, stride, region);
            offset = function.index_op(Binary::Add, offset, step, region);
        }
        Ok(function.element(operands[at], offset, ty.bytes().next_power_of_two() as u64, region))
    }

    pub(super) fn memref_op(
        &mut self,
        op: OperationRef,
        name: &str,
        operands: &[ValueId],
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> Result<Vec<ValueId>, Error> {
        let (refuse, result) = (|| Error::unsupported(format!("the op `{name}`")), op.result(0).ok().map(Value::from));
        let (value, shape) = match (name, result) {
            ("memref.load", Some(result)) => {
                let address = self.locate(op, operands, 0, type_of(result)?, region)?;
                return Ok(vec![self.access(Op::Load(type_of(result)?), &[address], region, effects)]);
            }
            ("memref.store", _) => {
                let ty = self.function.values[operands[0]].ty;
                let address = self.locate(op, operands, 1, ty, region)?;
                return Ok(vec![self.access(Op::Store(ty), &[address, operands[0]], region, effects)]);
            }
            ("memref.dim", _) => {
                let axis = self.function.number(operands[1]).and_then(|it| usize::try_from(it).ok());
                return Ok(vec![*self.shape(op, 0)?.sizes.get(axis.ok_or_else(refuse)?).ok_or_else(refuse)?]);
            }
            ("memref.dealloc", _) => return Ok(Vec::new()),
            ("memref.cast" | "memref.assume_alignment", _) => (operands[0], self.shape(op, 0)?),
            ("memref.alloca" | "memref.alloc" | "memref.get_global", Some(result)) => self.array(op, result)?,
            _ => return Err(refuse()),
        };
        self.shapes.extend(result.map(|result| (key(result), shape)));
        Ok(vec![value])
    }

    /// A local array or a global, which the host supplies.
    fn array(&mut self, op: OperationRef, result: Value) -> Result<(ValueId, Shape), Error> {
        let Described { element, sizes, strides } = described(result)?;
        let bytes = sizes
            .iter()
            .try_fold(element.bytes().next_power_of_two() as u64, |all, &it| all.checked_mul(it.try_into().ok()?));
        let bytes = bytes
            .filter(|_| strides.is_none())
            .ok_or_else(|| Error::unsupported("an array whose size is not a constant"))?;
        let global = op.attribute("name").ok().map(|it| it.to_string().trim_start_matches('@').to_owned());
        let known = self
            .function
            .parameters
            .iter()
            .position(|(it, how)| Some(&it.name) == global.as_ref() && *how == Aliasing::Global);
        let value = match (known, global) {
            (Some(index), _) => self.function.immediate(Type::Ptr, Immediate::Argument(index as u32)),
            (None, Some(name)) => self.add_parameter(Parameter::new(name, Type::Ptr), Aliasing::Global),
            (None, None) => {
                let name = op.string(NAME).unwrap_or_else(|| format!("local{}", self.function.parameters.len()));
                self.add_parameter(
                    Parameter { local_bytes: Some(bytes), ..Parameter::new(name, Type::Ptr) },
                    Aliasing::Restrict,
                )
            }
        };
        let sizes = Vec::from_iter(sizes.into_iter().map(|size| self.function.literal(Type::I64, size as u64)));
        Ok((value, Shape { strides: self.row_major(&sizes), sizes }))
    }
}
