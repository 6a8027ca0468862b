//! Recognising counted loops.

use loom_model::dataflow::{Binary, Op, Predicate, Type};

use super::{Def, Function, LoopId, ValueId};

/// A loop that runs while `index predicate limit`, adding a fixed step to the index.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub(crate) index: ValueId,
    pub(crate) predicate: Predicate,
    pub(crate) initial: ValueId,
    pub(crate) limit: ValueId,
    pub(crate) step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Number(i64),
    /// A value from outside the loop.
    Value(ValueId),
}

impl Function {
    pub(crate) fn counter(&self, of: LoopId) -> Option<Counter> {
        let (Op::Compare(predicate, ty), &[left, right]) = self.computed(self.loops[of].condition)? else {
            return None;
        };
        let counting = |index, predicate, limit| {
            let (initial, step) = self.progression(index, of)?;
            (self.is_invariant(limit, of) && !ty.is_float()).then_some(Counter {
                index,
                predicate,
                initial,
                limit,
                step,
            })
        };
        counting(left, predicate, right).or_else(|| counting(right, mirrored(predicate), left))
    }

    /// The iterations of a typical run: those that constant bounds give, or else a pragma's.
    pub(crate) fn trips(&self, of: LoopId) -> Option<u64> {
        self.counter(of).and_then(|counter| self.constant_trips(counter)).or(self.loops[of].stated_trips)
    }

    pub(super) fn constant_trips(&self, Counter { index, predicate, initial, limit, step }: Counter) -> Option<u64> {
        use Predicate::{Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (Step::Number(step), ty) = (step, self.values[index].ty) else { return None };
        let read = |number: i64| match predicate {
            Ult | Ule | Ugt | Uge => i128::from(ty.truncate(number as u64)),
            _ => i128::from(ty.signed(number as u64)),
        };
        let (first, limit) = match (self.number(initial), self.number(limit)) {
            (Some(first), Some(limit)) => (read(first), read(limit)),
            _ => {
                let [from, to] = [initial, limit].map(|it| self.as_displaced(it).unwrap_or((it, 0)));
                (ty == Type::Ptr && from.0 == to.0).then_some((from.1.into(), to.1.into()))?
            }
        };
        let (step, distance) = (i128::from(step), limit - first);
        let span = match (predicate, step.signum()) {
            (Slt | Ult, 1) | (Sgt | Ugt, -1) => distance * step.signum(),
            (Sle | Ule, 1) | (Sge | Uge, -1) => distance * step.signum() + 1,
            (Ne, 1 | -1) if distance % step == 0 && distance / step >= 0 => distance.abs(),
            _ => return None,
        };
        let trips = (span.max(0) + step.abs() - 1) / step.abs();
        // An index that wraps on its last step goes round again.
        let last = first + trips * step;
        (trips <= i64::MAX.into() && (ty == Type::Ptr || read(last as i64) == last)).then_some(trips as u64)
    }

    /// Whether a carried value's step promises no signed overflow.
    pub(super) fn is_exact(&self, carried: ValueId) -> bool {
        let Def::Carried { of, next, .. } = self.values[carried].def else { return false };
        // The step of subtracting the least number has no number.
        matches!(self.values[next].def, Def::Compute { never_wraps: true, .. })
            && !matches!(self.progression(carried, of), Some((_, Step::Number(i64::MIN))))
    }

    /// The first value and the step of something that the loop adds the same amount to in each iteration.
    pub(super) fn progression(&self, value: ValueId, of: LoopId) -> Option<(ValueId, Step)> {
        let Def::Carried { of: owner, initial, next } = self.values[value].def else { return None };
        let step = match (self.computed(next)?, self.as_displaced(next)) {
            (_, Some((base, bytes))) if base == value => Step::Number(bytes),
            ((Op::Binary(Binary::Sub, _), &[from, step]), _) if from == value => {
                Step::Number(self.number(step)?.wrapping_neg())
            }
            ((Op::Binary(Binary::Add, _), &[left, right]), _) if left == value || right == value => {
                let step = if left == value { right } else { left };
                self.is_invariant(step, of).then(|| self.number(step).map_or(Step::Value(step), Step::Number))?
            }
            _ => return None,
        };
        (owner == of).then_some((initial, step))
    }
}

/// The predicate that holds with the operands swapped.
pub(super) fn mirrored(predicate: Predicate) -> Predicate {
    use Predicate::{Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let pairs = [(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)];
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|&(from, _)| from == predicate).map_or(predicate, |(_, to)| to)
}
