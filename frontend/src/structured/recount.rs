//! Making a counter of what a loop tests, where that is some counter widened or moved.

use loom_model::dataflow::{Binary, Cast, Op, Predicate};

use super::counted::mirrored;
use super::{Def, Function, LoopId, Step, ValueId};

impl Function {
    /// Counts at the width of the limit, where the loop tests a narrower counter that it cannot leave by wrapping.
    pub(crate) fn widen_counters(&mut self) {
        for of in self.loops.ids() {
            self.line = self.loops[of].line.clone();
            let Some((Op::Compare(predicate, _), &[left, right])) = self.computed(self.loops[of].condition) else {
                continue;
            };
            for (side, predicate) in [(left, predicate), (right, mirrored(predicate))] {
                if self.never_ends_after_wrapping(side, predicate, of) == Some(true) {
                    self.widen(side, of);
                }
            }
        }
    }

    /// Subscripts then use the wide counter too, which is known not to wrap.
    fn widen(&mut self, side: ValueId, of: LoopId) -> Option<()> {
        let ((cast, narrow), ty) = (self.as_extension(side)?, self.values[side].ty);
        self.count_on(side, of, true)?;
        for user in self.users(narrow) {
            let (to, region) = (self.values[user].ty, self.values[user].region);
            if self.as_extension(user) == Some((cast, narrow)) && to.bits() > ty.bits() {
                let wider = self.compute(Op::Cast(Cast::SExt, ty, to), &[side], region);
                self.substitute_everywhere(user, wider);
            } else if cast == Cast::SExt && matches!(self.computed(user), Some((Op::Address { .. }, _))) {
                self.substitute(user, narrow, side);
            }
        }
        Some(())
    }

    /// After a wrap, a step that is a power of two meets only values that pass the test, or that have passed it. C lets
    /// such a loop be taken to end, so it does not wrap.
    fn never_ends_after_wrapping(&self, side: ValueId, predicate: Predicate, of: LoopId) -> Option<bool> {
        use Predicate::{Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (cast, narrow) = self.as_extension(side).filter(|&(cast, it)| cast == Cast::Bits || !self.is_exact(it))?;
        let (initial, Step::Number(step)) = self.progression(narrow, of)? else { return None };
        let heads_for_limit = match (predicate, cast) {
            (Slt | Sle, _) | (Ult | Ule, Cast::Bits) => step > 0,
            (Sgt | Sge, _) | (Ugt | Uge, Cast::Bits) => step < 0,
            (Ne, Cast::Bits) => step > 0 && self.number(initial) == Some(0),
            _ => false,
        };
        Some(heads_for_limit && step.unsigned_abs().is_power_of_two())
    }

    /// Makes a counter of one side of the loop's comparison, as `i + 2` in `i + 2 < n`, or `i` widened to a `size_t`.
    pub(super) fn count_on(&mut self, side: ValueId, of: LoopId, stays_in_range: bool) -> Option<()> {
        let (Op::Compare(..), sides) = self.computed(self.loops[of].condition)? else { return None };
        let Def::Compute { op, operands, never_wraps } = self.values[side].def.clone() else { return None };
        let (initial, Step::Number(step)) = self.progression(operands[0], of)? else { return None };
        let (is_exact, is_fixed) = (self.is_exact(operands[0]), |&value: &ValueId| self.is_invariant(value, of));
        let never_wraps = match op {
            _ if !sides.iter().any(is_fixed) || self.values[side].region != self.loops[of].header => return None,
            Op::Binary(Binary::Add | Binary::Sub, _) if is_fixed(&operands[1]) => never_wraps && is_exact,
            Op::Address { .. } if operands[1..].iter().all(is_fixed) => false,
            Op::Cast(Cast::SExt, ..) if is_exact => true,
            Op::Cast(..) if stays_in_range => true,
            _ => return None,
        };
        let (ty, body) = (self.values[side].ty, self.loops[of].body);
        // In `++i < n` the side is the old counter's step as well, and that has to stay a sum.
        if self.inputs(operands[0])[1] == side {
            let next = self.add(self.values[side].def.clone(), ty, body);
            self.set_next(operands[0], next);
        }
        self.assign(side, self.variable(operands[0]).map(String::from));
        let initial = self.folded(op, &[&[initial], &operands[1..]].concat(), self.around(of));
        let never_wraps = never_wraps && ty.signed(step as u64) == step;
        let operands = vec![side, self.literal(ty, step as u64)];
        let next = Def::Compute { op: Op::Binary(Binary::Add, ty), operands, never_wraps };
        self.values[side].def = Def::Carried { of, initial, next: self.add(next, ty, body) };
        Some(())
    }
}
