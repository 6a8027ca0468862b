//! Undoing C's promotions: what is computed on widened bytes and shorts, and then cut back or compared, needs no casts.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};

use super::{Def, Function, RegionId, ValueId};

/// How many ops may lie between a widening and the cut that undoes it.
const MAX_DEPTH: usize = 6;

impl Function {
    /// The narrower integer that `value` extends, and how.
    pub(super) fn as_extension(&self, value: ValueId) -> Option<(Cast, ValueId)> {
        match self.computed(value)? {
            (Op::Cast(cast @ (Cast::Bits | Cast::SExt), Type::Int(from), Type::Int(to)), &[narrow]) if from < to => {
                Some((cast, narrow))
            }
            _ => None,
        }
    }

    /// The low bits of `value`, computed at their own width, if that undoes an extension.
    pub(super) fn narrowed(&mut self, value: ValueId, to: Type, region: RegionId) -> Option<ValueId> {
        if !self.grows_from(value, to, region, MAX_DEPTH) {
            return None;
        }
        let cut = Op::Cast(Cast::Bits, self.values[value].ty, to);
        Some(match self.values[value].def.clone() {
            Def::Merge { arms, lanes } => {
                let lanes = [0, 1].map(|lane| self.compute(cut, &[lanes[lane]], arms[lane]));
                self.merge(arms, lanes)
            }
            Def::Compute { op: Op::Binary(op, _), operands, .. } => {
                let operands = [0, 1].map(|side| self.compute(cut, &[operands[side]], region));
                self.compute(Op::Binary(op, to), &operands, region)
            }
            Def::Compute { op: Op::Select(_), operands, .. } => {
                let [if_true, if_false] = [1, 2].map(|lane| self.compute(cut, &[operands[lane]], region));
                self.compute(Op::Select(to), &[operands[0], if_true, if_false], region)
            }
            _ => self.as_extension(value)?.1,
        })
    }

    /// Whether `value` comes from an extension of a `narrow` value, through ops whose low bits depend on low bits alone.
    fn grows_from(&self, value: ValueId, narrow: Type, region: RegionId, depth: usize) -> bool {
        use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
        if let Some((_, source)) = self.as_extension(value) {
            return self.values[source].ty == narrow;
        } else if depth == 0 || self.values[value].region != region {
            return false;
        }
        let grows = |&input: &ValueId| self.grows_from(input, narrow, region, depth - 1);
        match (&self.values[value].def, self.computed(value)) {
            (Def::Merge { arms, lanes }, _) => (0..2).any(|it| self.grows_from(lanes[it], narrow, arms[it], depth - 1)),
            (_, Some((Op::Binary(Add | Sub | Mul | And | Or | Xor, _), operands))) => operands.iter().any(grows),
            (_, Some((Op::Binary(Shl, _), [shifted, amount]))) => {
                self.number(*amount).is_some_and(|it| (0..narrow.bits().into()).contains(&it)) && grows(shifted)
            }
            (_, Some((Op::Select(_), operands))) => operands[1..].iter().any(grows),
            _ => false,
        }
    }

    /// A comparison of like extensions, or of one with a literal in its range, made before the extension.
    pub(super) fn compared_narrow(
        &mut self,
        predicate: Predicate,
        sides: [ValueId; 2],
        region: RegionId,
    ) -> Option<ValueId> {
        use Predicate::{Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (cast, first) = sides.iter().find_map(|&side| self.as_extension(side))?;
        let ty = self.values[first].ty;
        let [left, right] = sides.map(|side| match (self.as_extension(side), self.number(side)) {
            (Some((its_cast, narrow)), _) => (its_cast == cast && self.values[narrow].ty == ty).then_some(narrow),
            (_, Some(number)) => {
                let kept =
                    if cast == Cast::SExt { ty.signed(number as u64) } else { ty.truncate(number as u64) as i64 };
                (kept == number).then(|| self.literal(ty, number as u64))
            }
            _ => None,
        });
        let unsigned = [(Slt, Ult), (Sle, Ule), (Sgt, Ugt), (Sge, Uge)].into_iter().find(|it| it.0 == predicate);
        let predicate = unsigned.filter(|_| cast == Cast::Bits).map_or(predicate, |(_, unsigned)| unsigned);
        Some(self.compute(Op::Compare(predicate, ty), &[left?, right?], region))
    }
}
