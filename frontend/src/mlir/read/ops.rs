//! The ops without regions: constants, arithmetic and memory.

use loom_model::Error;
use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};
use loom_model::fabric::Opcode;
use melior::ir::OperationRef;
use melior::ir::attribute::{BoolAttribute, FloatAttribute};
use melior::ir::operation::OperationLike;

use super::Reader;
use crate::mlir::build::DYNAMIC_INDEX;
use crate::mlir::inspect::{Inspect, type_of};
use crate::structured::{Effect, Function, RegionId, ValueId};

/// By their numbers in MLIR. The float predicates start at 1, after "always false".
const PREDICATES: ([Predicate; 10], [Predicate; 14]) = {
    use Predicate::*;
    (
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge],
        [Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno],
    )
};

/// The op that `name` is, given the type of its first operand and of its result.
fn pure_op(name: &str, predicate: Option<usize>, from: Type, to: Type) -> Option<Op> {
    let cast = |cast| Op::Cast(cast, from, to);
    Some(match name {
        "arith.select" => Op::Select(to),
        "arith.cmpi" | "llvm.icmp" => Op::Compare(*PREDICATES.0.get(predicate?)?, from),
        "arith.cmpf" => Op::Compare(*PREDICATES.1.get(predicate?.checked_sub(1)?)?, from),
        "arith.extsi" => cast(Cast::SExt),
        "arith.index_cast" if from.bits() < to.bits() => cast(Cast::SExt),
        "arith.trunci" | "arith.extui" | "arith.bitcast" | "arith.index_cast" | "arith.index_castui"
        | "llvm.ptrtoint" | "llvm.inttoptr" => cast(Cast::Bits),
        "arith.sitofp" => cast(Cast::SIToFP),
        "arith.uitofp" => cast(Cast::UIToFP),
        "arith.fptosi" => cast(Cast::FPToSI),
        "arith.fptoui" => cast(Cast::FPToUI),
        "arith.extf" | "arith.truncf" | "llvm.fptrunc" => cast(Cast::FPToFP),
        _ => return Opcode::arithmetic(name, to),
    })
}

impl Function {
    fn extreme_or_nan(&mut self, op: Binary, ty: Type, operands: &[ValueId], region: RegionId) -> ValueId {
        let nan = self.literal(ty, u64::MAX);
        let [has_nan, extreme] =
            [Op::Compare(Predicate::Uno, ty), Op::Binary(op, ty)].map(|op| self.compute(op, operands, region));
        self.compute(Op::Select(ty), &[has_nan, nan, extreme], region)
    }

    /// The low one and the high one. None if no type is twice as wide.
    fn halves_of_product(
        &mut self,
        widening: Cast,
        ty: Type,
        operands: &[ValueId],
        region: RegionId,
    ) -> Option<Vec<ValueId>> {
        let wide = Type::int(2 * ty.bits())?;
        let factors = [0, 1].map(|side| self.compute(Op::Cast(widening, ty, wide), &[operands[side]], region));
        let product = self.compute(Op::Binary(Binary::Mul, wide), &factors, region);
        let width = self.literal(wide, ty.bits().into());
        let high = self.compute(Op::Binary(Binary::LShr, wide), &[product, width], region);
        Some([product, high].map(|half| self.compute(Op::Cast(Cast::Bits, wide, ty), &[half], region)).into())
    }
}

impl Reader {
    pub(super) fn access(
        &mut self,
        op: Op,
        operands: &[ValueId],
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> ValueId {
        let unordered = self.function.literal(Type::None, 0);
        let access = self.function.compute(op, &[operands, &[unordered]].concat(), region);
        effects.push(Effect::Access(access));
        access
    }

    pub(super) fn simple_op(
        &mut self,
        op: OperationRef,
        name: &str,
        operands: Vec<ValueId>,
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> Result<Vec<ValueId>, Error> {
        let refuse = || Error::unsupported(format!("the op `{name}`"));
        let function = &mut self.function;
        let to = op.result(0).map_or(Ok(Type::None), type_of)?;
        let from = operands.first().map_or(Type::None, |&operand| function.values[operand].ty);
        let result = match name {
            "ub.poison" | "llvm.mlir.poison" | "llvm.mlir.undef" | "llvm.mlir.zero" => function.literal(to, 0),
            "arith.constant" | "llvm.mlir.constant" => function.literal(to, constant_bits(op, to).ok_or_else(refuse)?),
            "llvm.getelementptr" => {
                let stride =
                    op.attribute("elem_type").ok().and_then(|ty| size_of(&ty.to_string())).ok_or_else(refuse)?;
                let index = match op.integers("rawConstantIndices").ok_or_else(refuse)?[..] {
                    [index] if index == i64::from(DYNAMIC_INDEX) => operands[1],
                    [index] => function.literal(Type::I64, index as u64),
                    _ => return Err(Error::unsupported("an `llvm.getelementptr` with several indices")),
                };
                function.element(operands[0], index, stride, region)
            }
            "llvm.load" | "llvm.store" if op.has_attribute("volatile_") || op.integer("ordering") > Some(0) => {
                return Err(Error::unsupported("a volatile or atomic access"));
            }
            "llvm.load" => self.access(Op::Load(to), &operands, region, effects),
            "llvm.store" => self.access(Op::Store(from), &[operands[1], operands[0]], region, effects),
            // Unlike `maxnumf`, these give a NaN if they get one.
            "arith.maximumf" => function.extreme_or_nan(Binary::FMax, to, &operands, region),
            "arith.minimumf" => function.extreme_or_nan(Binary::FMin, to, &operands, region),
            // MLIR makes these of a widening multiply whose high half is taken.
            "arith.mulsi_extended" | "arith.mului_extended" => {
                let widening = if name == "arith.mulsi_extended" { Cast::SExt } else { Cast::Bits };
                return function.halves_of_product(widening, to, &operands, region).ok_or_else(refuse);
            }
            _ => {
                let predicate = op.integer("predicate").and_then(|number| number.try_into().ok());
                let pure = pure_op(name, predicate, from, to).filter(|op| op.is_well_typed()).ok_or_else(refuse)?;
                let has = |name, flag: &str| op.attribute(name).is_ok_and(|flags| flags.to_string().contains(flag));
                let value = function.compute_promising(pure, &operands, region, has("overflowFlags", "nsw"));
                function.values[value].may_regroup |= has("fastmath", "reassoc") || has("fastmath", "<fast>");
                value
            }
        };
        Ok(vec![result])
    }
}

fn constant_bits(op: OperationRef, ty: Type) -> Option<u64> {
    let value = op.attribute("value").ok()?;
    match ty {
        Type::F32 => Some((FloatAttribute::try_from(value).ok()?.value() as f32).to_bits().into()),
        Type::F64 => Some(FloatAttribute::try_from(value).ok()?.value().to_bits()),
        _ => BoolAttribute::try_from(value)
            .map(|flag| flag.value().into())
            .ok()
            .or(op.integer("value").map(|it| it as u64)),
    }
}

/// The size of a scalar, or of arrays of one.
fn size_of(ty: &str) -> Option<u64> {
    let ty = ty.trim_start_matches("!llvm.");
    match ty.strip_prefix("array<").and_then(|rest| rest.strip_suffix('>')?.split_once(" x ")) {
        Some((count, element)) => count.parse::<u64>().ok()?.checked_mul(size_of(element)?),
        None => Some(ty.parse::<Type>().ok()?.bytes().next_power_of_two() as u64),
    }
}
