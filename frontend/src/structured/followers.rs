//! Values that move by a fixed step, worked out from their loop's counter.
//!
//! Carried round the loop, each would be a recurrence through three nodes, while a `stream` counts within one. This runs
//! once memory is ordered, since the proofs there gain by the original form. A new value still follows its old inputs.

use loom_model::dataflow::{Binary, Cast, Op, Type};

use super::{Counter, Def, Function, LoopId, RegionId, Step, ValueId};

/// A 64-bit counter with no greater step than this does not get all the way round in a launch.
const MAX_STEP: u64 = 1 << 20;

/// A carried value other than the counter. Each iteration adds `factor` to it, times `scale` if there is one.
#[derive(Clone, Copy)]
struct Follower {
    value: ValueId,
    initial: ValueId,
    factor: i64,
    scale: Option<ValueId>,
}

impl Function {
    pub(crate) fn derive_from_counters(&mut self) {
        for of in self.loops.ids() {
            self.line = self.loops[of].line.clone();
            for side in self.inputs(self.loops[of].condition) {
                if self.counter(of).is_none() {
                    self.count_on(side, of, false);
                }
            }
            let Some(counter) = self.counter(of) else { continue };
            let others = self.values.ids().filter(|&value| value != counter.index);
            for follower in Vec::from_iter(others.filter_map(|value| self.as_follower(value, of))) {
                self.replace(follower, counter, of);
            }
        }
    }

    fn as_follower(&self, value: ValueId, of: LoopId) -> Option<Follower> {
        let Def::Carried { of: owner, initial, next } = self.values[value].def else { return None };
        let (factor, scale) = match (self.progression(value, of), self.computed(next)?) {
            _ if owner != of || self.values[value].ty == Type::BOOL => return None,
            (Some((_, Step::Number(number))), _) => (number, None),
            (Some((_, Step::Value(step))), _) => (1, Some(step)),
            (_, (Op::Address { shift, .. }, &[base, index, offset]))
                if base == value && self.is_invariant(index, of) && self.number(offset) == Some(0) =>
            {
                (1 << shift, Some(index))
            }
            _ => return None,
        };
        Some(Follower { value, initial, factor, scale })
    }

    /// Leaves a value that only adds to itself, which is an `accumulate`.
    fn replace(&mut self, follower: Follower, counter: Counter, of: LoopId) -> Option<()> {
        let (header, body, value) = (self.loops[of].header, self.loops[of].body, follower.value);
        let is_exit = |&user: &ValueId| self.values[user].def == Def::Exit { of, value };
        let (exits, users): (Vec<_>, Vec<_>) = self.users(value).into_iter().partition(is_exit);
        if matches!(users[..], [next] if self.users(next) == [value] && self.values[value].ty != Type::Ptr) {
            return None;
        }
        for user in users {
            let is_in_body = self.encloses(body, self.values[user].region)
                || matches!(self.values[user].def, Def::Carried { of: owner, .. } if owner == of);
            let now = self.follow(follower, counter, counter.index, if is_in_body { body } else { header })?;
            self.substitute(user, value, now);
        }
        for exit in exits {
            let last = self.exit(of, counter.index);
            let after = self.follow(follower, counter, last, self.around(of))?;
            self.substitute_everywhere(exit, after);
        }
        Some(())
    }

    /// What the follower is when the counter is `index`.
    fn follow(&mut self, follower: Follower, counter: Counter, index: ValueId, region: RegionId) -> Option<ValueId> {
        let Follower { value, initial, factor, scale } = follower;
        let (ty, from) = (self.values[value].ty, self.values[index].ty);
        let Step::Number(step @ (..=-1 | 1..)) = counter.step else { return None };
        let (is_exact, pace) = (self.is_exact(counter.index), i64::try_from(step.unsigned_abs()).ok()?);
        let divides = factor % pace == 0;

        // With a known start, the counter itself serves as the distance.
        if let Some(first) = self.number(counter.initial)
            && divides
            && scale.is_none()
            && (is_exact || ty.bits() <= from.bits())
        {
            let ratio = factor.checked_div(step)?;
            let start = i128::from(first) * -i128::from(ratio);
            if ty == Type::Ptr {
                let moved = self.element(initial, index, ratio as u64, region);
                return Some(self.displaced(moved, start as i64, region));
            } else if let Some(initial) = self.number(initial) {
                let addend = start + i128::from(initial);
                let fits = |number: i128| i128::from(ty.signed(number as u64)) == number;
                let is_one_op = (ratio == 1 || addend == 0) && fits(addend) && fits(ratio.into());
                let never_wraps = is_one_op && is_exact && self.is_exact(value) && ty.bits() >= from.bits();
                let index = self.resized(index, Cast::SExt, ty, region);
                let scaled = self.with_literal(Binary::Mul, index, ratio, never_wraps, region);
                return Some(self.with_literal(Binary::Add, scaled, addend as i64, never_wraps, region));
            }
        }

        let stays_in_one_lap = is_exact || pace == 1 || from.bits() == 64 && pace.unsigned_abs() <= MAX_STEP;
        if !stays_in_one_lap || !(divides || pace.count_ones() == 1) {
            return None;
        }
        let ends = if step > 0 { [index, counter.initial] } else { [counter.initial, index] };
        let mut distance = self.folded(Op::Binary(Binary::Sub, from), &ends, region);
        if !divides {
            distance = self.with_literal(Binary::LShr, distance, pace.ilog2().into(), false, region);
        }
        let (factor, wide) =
            (if divides { factor / pace } else { factor }, if ty == Type::Ptr { Type::I64 } else { ty });
        distance = self.resized(distance, Cast::Bits, wide, region);
        if let Some(scale) = scale {
            let scale = self.resized(scale, Cast::SExt, wide, self.values[scale].region);
            distance = self.compute(Op::Binary(Binary::Mul, wide), &[distance, scale], region);
        }
        if ty == Type::Ptr {
            return Some(self.element(initial, distance, factor as u64, region));
        }
        let moved = self.with_literal(Binary::Mul, distance, factor, false, region);
        Some(self.folded(Op::Binary(Binary::Add, ty), &[moved, initial], region))
    }

    /// A distance between pointers stays a pointer, which serves as an `i64` and needs no cast.
    fn resized(&mut self, value: ValueId, widen: Cast, to: Type, region: RegionId) -> ValueId {
        match self.values[value].ty {
            from if from.bits() == to.bits() => value,
            from => self.compute(
                Op::Cast(if from.bits() < to.bits() { widen } else { Cast::Bits }, from, to),
                &[value],
                region,
            ),
        }
    }

    fn with_literal(
        &mut self,
        op: Binary,
        value: ValueId,
        number: i64,
        never_wraps: bool,
        region: RegionId,
    ) -> ValueId {
        let ty = self.values[value].ty;
        if number == i64::from(op == Binary::Mul) {
            return value;
        }
        let number = self.literal(ty, number as u64);
        self.compute_promising(Op::Binary(op, ty), &[value, number], region, never_wraps)
    }

    /// Spares the sums that are known, which MLIR has seen to everywhere else.
    pub(super) fn folded(&mut self, op: Op, operands: &[ValueId], region: RegionId) -> ValueId {
        match (op, &Vec::from_iter(operands.iter().map(|&operand| self.number(operand)))[..]) {
            (Op::Binary(Binary::Add | Binary::Sub, _), [_, Some(0)]) => operands[0],
            (Op::Binary(Binary::Add, ty), &[Some(a), Some(b)]) => self.literal(ty, a.wrapping_add(b) as u64),
            (Op::Binary(Binary::Sub, ty), &[Some(a), Some(b)]) => self.literal(ty, a.wrapping_sub(b) as u64),
            _ => self.compute(op, operands, region),
        }
    }
}
