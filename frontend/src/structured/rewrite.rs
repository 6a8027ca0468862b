//! Rewrites that save ops, or move them to cheaper units. They are applied as values are made.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};

use super::counted::mirrored;
use super::{Def, Function, RegionId, ValueId};

impl Function {
    pub(crate) fn compute(&mut self, op: Op, operands: &[ValueId], region: RegionId) -> ValueId {
        self.compute_promising(op, operands, region, false)
    }

    /// Computes `op`, or something cheaper that equals it. `never_wraps` promises no signed overflow.
    pub(crate) fn compute_promising(
        &mut self,
        op: Op,
        operands: &[ValueId],
        region: RegionId,
        never_wraps: bool,
    ) -> ValueId {
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.seen_from(operand, region)));
        let cheaper = match (op, &operands[..]) {
            (Op::Cast(cast, from, to), &[value]) => self.without_cast(cast, from, to, value, region),
            (Op::Compare(predicate, Type::Int(_)), &[left, right]) => {
                self.compared_narrow(predicate, [left, right], region)
            }
            (Op::Select(Type::Int(_)), &[test, if_true, if_false]) => {
                self.as_extreme(test, [if_true, if_false], region)
            }
            (Op::Binary(op, ty), &[left, right]) => self.as_shift_or_mask(op, ty, [left, right], region, never_wraps),
            _ => None,
        };
        let (def, ty) = (Def::Compute { op, operands, never_wraps }, op.results()[0].0);
        cheaper.unwrap_or_else(|| match op {
            Op::Load(_) | Op::Store(_) => self.add(def, ty, region),
            _ => self.intern(def, ty, region),
        })
    }

    fn without_cast(&mut self, cast: Cast, from: Type, to: Type, value: ValueId, region: RegionId) -> Option<ValueId> {
        match (cast, self.number(value)) {
            (Cast::Bits, _) if from == to => Some(value),
            (Cast::Bits, Some(number)) => Some(self.literal(to, from.truncate(number as u64))),
            (Cast::SExt, Some(number)) => Some(self.literal(to, number as u64)),
            (Cast::Bits, None) if to == Type::BOOL => self.as_flag(value),
            (Cast::Bits, None) => self.narrowed(value, to, region),
            _ => None,
        }
    }

    /// `a < b ? a : b` and its like, as a minimum or a maximum.
    fn as_extreme(&mut self, test: ValueId, lanes: [ValueId; 2], region: RegionId) -> Option<ValueId> {
        use Predicate::{Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (Op::Compare(predicate, ty), &[left, right]) = self.computed(test)? else { return None };
        let predicate =
            if lanes == [left, right] { predicate } else { (lanes == [right, left]).then(|| mirrored(predicate))? };
        let op = match predicate {
            Slt | Sle => Binary::SMin,
            Sgt | Sge => Binary::SMax,
            Ult | Ule => Binary::UMin,
            Ugt | Uge => Binary::UMax,
            _ => return None,
        };
        Some(self.compute(Op::Binary(op, ty), &lanes, region))
    }

    /// The low bit of `value`, if that takes no cast. Structuring passes its flags around as wider integers.
    fn as_flag(&mut self, value: ValueId) -> Option<ValueId> {
        if let Some(number) = self.number(value) {
            return Some(self.literal(Type::BOOL, number as u64));
        }
        match self.values[value].def {
            Def::Compute { op: Op::Cast(Cast::Bits, Type::BOOL, _), ref operands, .. } => Some(operands[0]),
            Def::Merge { arms, lanes } => {
                let flags = [self.as_flag(lanes[0])?, self.as_flag(lanes[1])?];
                Some(self.merge(arms, flags))
            }
            _ => None,
        }
    }

    /// Multiplying, or dividing without sign, by a power of two.
    fn as_shift_or_mask(
        &mut self,
        op: Binary,
        ty: Type,
        [left, right]: [ValueId; 2],
        region: RegionId,
        never_wraps: bool,
    ) -> Option<ValueId> {
        let power = u64::try_from(self.number(right)?).ok().filter(|number| number.is_power_of_two())?;
        let (op, operand) = match op {
            Binary::Mul => (Binary::Shl, power.ilog2().into()),
            Binary::UDiv => (Binary::LShr, power.ilog2().into()),
            Binary::URem => (Binary::And, power - 1),
            _ => return None,
        };
        let operand = self.literal(ty, operand);
        Some(self.compute_promising(Op::Binary(op, ty), &[left, operand], region, never_wraps))
    }

    /// `base + index * stride`, the index being signed. One `address` op takes in the index's extension, a shift,
    /// and any constants that are added before or after.
    pub(crate) fn element(&mut self, base: ValueId, index: ValueId, stride: u64, region: RegionId) -> ValueId {
        let (mut index, mut stride, mut offset) = (self.seen_from(index, region), stride as i64, 0_i64);
        while let Some((inner, factor, addend)) = self.as_affine_step(index) {
            (index, offset) = (inner, offset.wrapping_add(addend.wrapping_mul(stride)));
            stride = stride.wrapping_mul(factor);
        }
        if let Some(number) = self.number(index).or((stride == 0).then_some(0)) {
            return self.displaced(base, offset.wrapping_add(number.wrapping_mul(stride)), region);
        }

        let shift = stride.trailing_zeros() as u8;
        if stride >> shift != 1 {
            let wide = match self.values[index].ty {
                Type::I64 => index,
                narrow => self.compute(Op::Cast(Cast::SExt, narrow, Type::I64), &[index], region),
            };
            let odd_factor = self.literal(Type::I64, (stride >> shift) as u64);
            index = self.compute(Op::Binary(Binary::Mul, Type::I64), &[wide, odd_factor], region);
        }
        let (base, displacement) = self.as_displaced(base).unwrap_or((base, 0));
        let offset = self.literal(Type::I64, offset.wrapping_add(displacement) as u64);
        self.compute(Op::Address { index: self.values[index].ty, shift }, &[base, index, offset], region)
    }

    /// An `address` op, folded as far as its operands allow.
    pub(super) fn address_of(
        &mut self,
        base: ValueId,
        index: ValueId,
        shift: u8,
        bytes: i64,
        region: RegionId,
    ) -> ValueId {
        let element = self.element(base, index, 1 << shift, region);
        self.displaced(element, bytes, region)
    }

    /// `value` as `inner * factor + addend` in signed 64-bit arithmetic, where the factor is a power of two.
    fn as_affine_step(&self, value: ValueId) -> Option<(ValueId, i64, i64)> {
        let Def::Compute { op, ref operands, never_wraps } = self.values[value].def else { return None };
        match op {
            Op::Cast(Cast::SExt, ..) => Some((operands[0], 1, 0)),
            Op::Binary(op, ty) if never_wraps || ty == Type::I64 => match (op, self.number(operands[1])?) {
                (Binary::Add, number) => Some((operands[0], 1, number)),
                (Binary::Sub, number) => Some((operands[0], 1, number.wrapping_neg())),
                (Binary::Shl, shift @ 0..32) => Some((operands[0], 1 << shift, 0)),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn displaced(&mut self, base: ValueId, bytes: i64, region: RegionId) -> ValueId {
        if bytes == 0 {
            return base;
        }
        let (op, base, index, offset) = match self.computed(base) {
            Some((op @ Op::Address { .. }, &[base, index, offset])) => {
                (op, base, index, self.number(offset).unwrap_or(0))
            }
            _ => (Op::Address { index: Type::I64, shift: 0 }, base, self.literal(Type::I64, 0), 0),
        };
        let offset = self.literal(Type::I64, offset.wrapping_add(bytes) as u64);
        self.compute(op, &[base, index, offset], region)
    }

    /// `pointer` as another plus a constant number of bytes.
    pub(super) fn as_displaced(&self, pointer: ValueId) -> Option<(ValueId, i64)> {
        match self.computed(pointer)? {
            (Op::Address { .. }, &[base, index, offset]) if self.number(index) == Some(0) => {
                Some((base, self.number(offset)?))
            }
            _ => None,
        }
    }
}
