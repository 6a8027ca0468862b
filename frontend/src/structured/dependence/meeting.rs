//! The formula that holds if two accesses can meet.
//!
//! Each access is a *side*. Outside the loops in which the sides may be at different iterations, a value is one term
//! for both. Inside them each side has its own, so what is loaded or carried there is fresh in each iteration. A value
//! that moves by a fixed step is written in terms of its loop's iteration number.
//!
//! The facts are true of any run in which both accesses happen. An op that promises not to overflow may still do so
//! where nothing depends on it, so the promise only lets the op be worked out exactly. It becomes a fact about the
//! range of a value only where an address or a branch needs that value.

use std::collections::{BTreeMap, HashMap};

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};

use super::formula::{Builder, Formula, TermId};
use crate::bit_vectors::is_on_integers;
use crate::structured::linear::{Footprint, MAX_ITERATIONS};
use crate::structured::{Counter, Def, Function, LoopId, Region, RegionId, Step, ValueId};

/// A value that is further than this from an address or a condition is unknown.
const MAX_DEPTH: usize = 24;

/// Which of the two accesses, or `None` for what they share.
type Side = Option<usize>;

struct Meeting<'a> {
    function: &'a Function,
    formula: Builder,
    /// The loops in which both sides are at one iteration.
    shared: Vec<LoopId>,
    values: HashMap<(ValueId, Side), TermId>,
    iterations: HashMap<(LoopId, Side), TermId>,
    depth: usize,
}

pub(super) fn formula(function: &Function, sides: [(ValueId, &Footprint); 2], across: Option<LoopId>) -> Formula {
    let regions = sides.map(|(access, _)| function.values[access].region);
    let mut shared = Vec::from_iter(function.loops_around(across.map_or(regions[0], |of| function.around(of))));
    shared.retain(|&of| function.encloses(function.loops[of].header, regions[1]));
    let (values, iterations) = Default::default();
    let mut meeting = Meeting { function, formula: Builder::default(), shared, values, iterations, depth: 0 };

    for (side, region) in regions.into_iter().enumerate() {
        meeting.nest_is_finished_in_time(region, side);
        meeting.branches_lead_to(region, side);
    }
    meeting.bytes_overlap(sides.map(|(_, footprint)| footprint));
    if let Some(of) = across {
        let [earlier, later] = [0, 1].map(|side| meeting.iteration(of, side));
        meeting.formula.require(earlier, Predicate::Slt, later);
    }
    meeting.formula.finish()
}

impl Meeting<'_> {
    fn bytes_overlap(&mut self, footprints: [&Footprint; 2]) {
        let mut factors = BTreeMap::<TermId, i128>::new();
        for (side, sign) in [(0, -1), (1, 1)] {
            let mut scaled_alike = BTreeMap::<i128, Vec<TermId>>::new();
            for (term, &factor) in &footprints[side].terms {
                let (value, ty) = (self.value(term.value, side), self.function.values[term.value].ty);
                let most = (ty.truncate(u64::MAX) >> 1) as i64;
                self.formula.require_between(value, -most - 1, most);
                let wide = self.formula.widened(value, term.signed);
                *factors.entry(wide).or_default() += sign * factor;
                scaled_alike.entry(factor).or_default().push(wide);
            }
            scaled_alike.values().for_each(|terms| self.formula.relate_to_factored(terms));
        }
        let scaled = factors.into_iter().filter(|&(_, factor)| factor != 0).map(|(term, factor)| {
            let factor = self.formula.literal(Type::I64, factor as i64);
            self.formula.exactly(Binary::Mul, term, factor)
        });
        let scaled = scaled.collect();
        let sum = self.formula.sum(scaled);
        let gap = self.formula.literal(Type::I64, footprints[0].gap_to(footprints[1]) as i64);
        let distance = self.formula.exactly(Binary::Add, sum, gap);
        // Addresses wrap, and this step does so for them all.
        let distance = self.formula.apply(Op::Cast(Cast::Bits, Type::I64, Type::I64), &[distance], false);
        self.formula.require_between(distance, 1 - footprints[1].size as i64, footprints[0].size as i64 - 1);
    }

    fn branches_lead_to(&mut self, region: RegionId, side: usize) {
        let function = self.function;
        for region in function.ancestors(region) {
            match function.regions[region] {
                Region::Arm { condition, taken, .. } => {
                    let (condition, never) = (self.value(condition, side), self.formula.literal(Type::BOOL, 0));
                    self.formula.require(condition, if taken { Predicate::Ne } else { Predicate::Eq }, never);
                }
                Region::Header { of, .. } => self.counter_has_not_wrapped(of, side),
                Region::Root => {}
            }
        }
    }

    fn counter_has_not_wrapped(&mut self, of: LoopId, side: usize) {
        let Some(counter) = self.function.counter(of) else { return };
        if let Some((wide, true)) = self.progress(counter.index, of, side) {
            let index = self.value(counter.index, side);
            let index = self.formula.widened(index, true);
            self.formula.require(index, Predicate::Eq, wide);
            if matches!(counter.predicate, Predicate::Slt | Predicate::Sgt) {
                return;
            }
        }
        if let Some(trips) = self.trips(counter, side) {
            let iteration = self.iteration(of, side);
            self.formula.require(iteration, Predicate::Ule, trips);
        }
    }

    /// The iterations of a loop that counts by one up to its limit, if it has any.
    fn trips(&mut self, Counter { index, predicate, initial, limit, step }: Counter, side: usize) -> Option<TermId> {
        use Predicate::{Ne, Sgt, Slt, Ugt, Ult};
        let ends = match (predicate, step) {
            (Slt | Ult | Ne, Step::Number(1)) => [limit, initial],
            (Sgt | Ugt | Ne, Step::Number(-1)) => [initial, limit],
            _ => return None,
        };
        let ends = ends.map(|end| self.value(end, side));
        let distance = self.formula.apply(Op::Binary(Binary::Sub, self.function.values[index].ty), &ends, false);
        Some(self.formula.widened(distance, false))
    }

    /// The iterations that a nest with fixed bounds has been through cannot be vast. With 64-bit counters, that alone
    /// keeps a subscript such as `i * n + j` from wrapping.
    fn nest_is_finished_in_time(&mut self, region: RegionId, side: usize) {
        let function = self.function;
        // The outermost and innermost loops of the nest so far, and the iterations of that one in all.
        let mut nest: Option<(LoopId, LoopId, TermId)> = None;
        for of in Vec::from_iter(function.loops_around(region)).into_iter().rev() {
            let iteration = self.iteration(of, side);
            let deeper = nest.zip(function.counter(of)).and_then(|((outermost, parent, done), counter)| {
                let is_fixed = function.values[counter.index].ty == Type::I64
                    && function.around(of) == function.loops[parent].body
                    && function.encloses(function.loops[of].body, region)
                    && [counter.initial, counter.limit].iter().all(|&bound| function.is_invariant(bound, outermost));
                let trips = is_fixed.then(|| self.trips(counter, side))??;
                self.formula.require_between(trips, 1, MAX_ITERATIONS);
                let before = self.formula.small(Binary::Mul, done, trips, MAX_ITERATIONS);
                Some((outermost, of, self.formula.small(Binary::Add, before, iteration, MAX_ITERATIONS)))
            });
            nest = deeper.or(Some((of, of, iteration)));
        }
    }

    fn owner(&self, of: Option<LoopId>, side: usize) -> Side {
        of.filter(|of| !self.shared.contains(of)).map(|_| side)
    }

    /// How many iterations came before, in this run of the loop.
    fn iteration(&mut self, of: LoopId, side: usize) -> TermId {
        let key = (of, self.owner(Some(of), side));
        *self.iterations.entry(key).or_insert_with(|| {
            let iteration = self.formula.unknown(Type::I64);
            self.formula.require_between(iteration, 0, MAX_ITERATIONS);
            iteration
        })
    }

    fn value(&mut self, value: ValueId, side: usize) -> TermId {
        let function = self.function;
        let key = (value, self.owner(function.loops_around(function.values[value].region).next(), side));
        if let Some(&term) = self.values.get(&key) {
            return term;
        }
        self.depth += 1;
        let known = (self.depth <= MAX_DEPTH).then(|| self.definition(value, side)).flatten();
        self.depth -= 1;
        let term = known.unwrap_or_else(|| self.formula.unknown(function.values[value].ty));
        *self.values.entry(key).or_insert(term)
    }

    fn definition(&mut self, value: ValueId, side: usize) -> Option<TermId> {
        let function = self.function;
        let ty = function.values[value].ty;
        let (op, operands, exact) = match function.values[value].def {
            Def::Immediate(_) => return Some(self.formula.literal(ty, function.number(value)?)),
            Def::Compute { op, ref operands, never_wraps } if is_on_integers(op) => (op, operands.clone(), never_wraps),
            Def::Merge { arms, lanes } => {
                let Region::Arm { condition, .. } = function.regions[arms[1]] else { return None };
                (Op::Select(ty), vec![condition, lanes[1], lanes[0]], false)
            }
            Def::Carried { of, .. } => {
                let (wide, exact) = self.progress(value, of, side)?;
                return Some(self.formula.apply(Op::Cast(Cast::Bits, Type::I64, ty), &[wide], exact));
            }
            _ => return None,
        };
        let operands = Vec::from_iter(operands.into_iter().map(|operand| self.value(operand, side)));
        Some(self.formula.apply(op, &operands, exact))
    }

    /// `initial + iteration * step` at 64 bits, and whether the carried value is that without wrapping.
    fn progress(&mut self, carried: ValueId, of: LoopId, side: usize) -> Option<(TermId, bool)> {
        let function = self.function;
        let (initial, step) = function.progression(carried, of)?;
        let step = match step {
            Step::Number(number) => self.formula.literal(Type::I64, number),
            Step::Value(step) => self.value(step, side),
        };
        let [initial, step] = [self.value(initial, side), step].map(|term| self.formula.widened(term, true));
        let iteration = self.iteration(of, side);
        let moved = self.formula.exactly(Binary::Mul, iteration, step);
        Some((self.formula.exactly(Binary::Add, initial, moved), function.is_exact(carried)))
    }
}
