//! Addresses as linear forms, to prove that two accesses never meet.
//!
//! Arithmetic is taken apart where it is exact modulo 2^64: at 64 bits, or under the promise of no signed overflow.

use std::collections::BTreeMap;

use loom_model::dataflow::{Binary, Cast, Op};

use super::{Def, Function, LoopId, Step, ValueId};

/// Beyond these, a value is left whole. They keep all sums far inside 128 bits.
const MAX_DEPTH: usize = 12;
const MAX_FACTOR: i128 = 1 << 40;
/// No launch is taken to run longer than this.
pub(super) const MAX_ITERATIONS: i64 = 1 << 40;
/// An address that moves by no more than this never comes round again.
const MAX_STRIDE: i128 = (1 << 63) / MAX_ITERATIONS as i128;

/// The bytes that an access touches: `size` of them from `constant + sum of factor * term`.
#[derive(Clone, Debug, Default)]
pub(super) struct Footprint {
    pub(super) terms: BTreeMap<Term, i128>,
    constant: i128,
    pub(super) size: i128,
}

/// A value, read as a signed number or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub(super) value: ValueId,
    pub(super) signed: bool,
}

impl Function {
    /// That of a load or a store.
    pub(super) fn footprint(&self, access: ValueId) -> Option<Footprint> {
        let (Op::Load(ty) | Op::Store(ty), operands) = self.computed(access)? else { return None };
        Some(Footprint::of(self, operands[0], ty.bytes()))
    }
}

impl Footprint {
    pub(super) fn of(function: &Function, address: ValueId, size: usize) -> Self {
        let mut footprint = Self { size: size as i128, ..Self::default() };
        footprint.add(function, address, 1, MAX_DEPTH);
        footprint.terms.retain(|_, factor| *factor != 0);
        footprint
    }

    fn add(&mut self, function: &Function, value: ValueId, factor: i128, depth: usize) {
        if let Some(number) = function.number(value) {
            self.constant += factor * i128::from(number);
            return;
        }
        let parts = parts(function, value)
            .filter(|parts| depth > 0 && parts.iter().all(|(_, scale)| (factor * scale).abs() <= MAX_FACTOR));
        let term = match (parts, function.computed(value)) {
            (Some(parts), _) => {
                return parts.into_iter().for_each(|(part, scale)| self.add(function, part, factor * scale, depth - 1));
            }
            (_, Some((Op::Cast(Cast::Bits, from, to), &[narrow]))) if from.bits() < to.bits() => {
                Term { value: narrow, signed: false }
            }
            _ => Term { value, signed: true },
        };
        *self.terms.entry(term).or_default() += factor;
    }

    /// The difference of the constants, modulo 2^64.
    pub(super) fn gap_to(&self, other: &Self) -> i128 {
        i128::from((other.constant - self.constant) as i64)
    }

    /// Whether the two are apart when every term has one value for both.
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        let gap = self.gap_to(other);
        self.terms == other.terms && (gap >= self.size || -gap >= other.size)
    }

    /// Whether the two are apart whenever `other` is in a later iteration of one run of the loop.
    pub(super) fn is_apart_across(&self, other: &Self, function: &Function, of: LoopId) -> bool {
        let mut varying = self.terms.iter().filter(|(term, _)| !function.is_invariant(term.value, of));
        let (Some((&term, &factor)), None) = (varying.next(), varying.next()) else { return false };
        let Some((step, is_exact)) = least_step(function, term, of) else { return false };
        // The addresses differ by `gap` and a multiple of `stride` other than 0. The nearest multiples decide.
        let (stride, gap) = ((factor * step).abs(), self.gap_to(other));
        if stride > MAX_STRIDE || self.terms != other.terms {
            return false;
        }
        let overlaps = |distance: i128| -other.size < distance && distance < self.size;
        let can_differ_by =
            |multiple: i128| if is_exact { multiple.signum() == (factor * step).signum() } else { multiple != 0 };
        let nearest = -gap.div_euclid(stride);
        (nearest - 2..=nearest + 1)
            .chain([-1, 1])
            .all(|multiple| !can_differ_by(multiple) || !overlaps(gap + multiple * stride))
    }
}

/// `value` as an exact sum of scaled values, all read as signed.
fn parts(function: &Function, value: ValueId) -> Option<Vec<(ValueId, i128)>> {
    let Def::Compute { op, ref operands, never_wraps } = function.values[value].def else { return None };
    match (op, &operands[..]) {
        (Op::Address { shift, .. }, &[base, index, offset]) => Some(vec![(base, 1), (index, 1 << shift), (offset, 1)]),
        (Op::Cast(Cast::SExt, ..), &[narrow]) => Some(vec![(narrow, 1)]),
        (Op::Binary(op, ty), &[left, right]) if never_wraps || ty.bits() == 64 => match (op, function.number(right)) {
            (Binary::Add, _) => Some(vec![(left, 1), (right, 1)]),
            (Binary::Sub, _) => Some(vec![(left, 1), (right, -1)]),
            (Binary::Mul, Some(number)) => Some(vec![(left, number.into())]),
            (Binary::Shl, Some(shift @ 0..40)) => Some(vec![(left, 1 << shift)]),
            _ => None,
        },
        _ => None,
    }
}

/// A number that divides the difference between the term's values in any two iterations, if those always differ; and
/// whether it is the term's exact step.
fn least_step(function: &Function, term: Term, of: LoopId) -> Option<(i128, bool)> {
    if let Some((Op::Binary(Binary::Add | Binary::Sub, _), &[moving, fixed])) = function.computed(term.value)
        && function.is_invariant(fixed, of)
        && function.counter(of).is_some_and(|counter| counter.index == moving)
    {
        let (step, _) = least_step(function, Term { value: moving, signed: false }, of)?;
        return Some((step, false));
    }
    let (_, Step::Number(step @ (..=-1 | 1..))) = function.progression(term.value, of)? else { return None };
    let Def::Carried { next, .. } = function.values[term.value].def else { return None };
    let is_exact = term.signed && i128::from(step).abs() <= MAX_FACTOR && parts(function, next).is_some();
    // A counter that may wrap still never repeats, or its loop would not end. Wrapping keeps its low zero bits.
    let is_counter = function.counter(of).is_some_and(|counter| counter.index == term.value);
    if is_exact { Some((step.into(), true)) } else { is_counter.then(|| (1 << step.trailing_zeros(), false)) }
}
