//! Sharing a counted loop among workers, and unrolling it.
//!
//! New loops take the iterations that divide evenly, and the loop itself goes on from where they end, so any count of theirs
//! that is not too great is right. Memory is ordered already: iterations are independent if no token is carried.

use loom_model::dataflow::{Binary, Factors, Op, Predicate, Type};

use super::combiners::Combiner;
use super::{Counter, Def, Function, LoopId, RegionId, Step, ValueId};

/// The iterations of a loop that is worth a pragma, where nothing says.
pub(crate) const LONG_RUN: u64 = 256;

/// The indices of one new loop.
#[derive(Clone, Copy)]
struct Stretch {
    first: ValueId,
    limit: ValueId,
    step: i64,
}

impl Function {
    /// An error says why the loop cannot have these factors.
    pub(crate) fn spread(&mut self, of: LoopId, factors @ Factors { parallel, unroll }: Factors) -> Result<(), String> {
        let (counter, step) = self.steady(of, factors)?;
        let combiners = self.combiners(of, counter, factors)?;
        let (around, carried, results) = (self.around(of), self.carried(of, counter), self.results_of(of));
        let (copies, known) = (u64::from(parallel * unroll), self.constant_trips(counter));
        let trips = self.trips(of).unwrap_or(LONG_RUN);
        // A last worker that is not unrolled can take what is left over too.
        let is_worker = unroll == 1 && !self.is_interleaved(of);
        let (mut stretches, rest) = self.stretches(of, counter, step, factors);
        let rest = if is_worker { stretches.pop().map_or(rest, |last| last.first) } else { rest };

        let initials = Vec::from_iter(carried.iter().map(|&it| self.inputs(it)[0]));
        self.loops[of].stated_trips = Some((trips / copies).max(1));
        let (mut totals, mut drained) = (None, Vec::new());
        for stretch in stretches {
            let starts = if totals.is_some() { self.fresh_totals(&initials, &combiners) } else { initials.clone() };
            let (ends, tokens) = self.run(of, counter, stretch, unroll, &starts, !is_worker);
            totals = Some(match totals {
                Some(earlier) => self.combine_all(&carried, &combiners, earlier, ends, around),
                None => ends,
            });
            drained.push(tokens);
        }
        let totals = totals.expect("a factor is above 1");

        let starts = if is_worker { self.fresh_totals(&initials, &combiners) } else { totals.clone() };
        for (&value, start) in carried.iter().zip(starts).chain([(&counter.index, rest)]) {
            self.restart(value, start);
        }
        if !is_worker {
            self.loops[of].stated_trips = Some(known.map_or(copies / 2, |trips| trips % copies));
        }
        let is_spent = !is_worker && known.is_some_and(|trips| trips % copies == 0);
        let mut drains = 0;
        for result in results {
            let (def, ty) = (self.values[result].def.clone(), self.values[result].ty);
            let new = match def {
                Def::Drained { .. } => {
                    let own = (!is_spent).then(|| self.add(def, ty, around));
                    let all = drained.iter().map(|tokens| tokens[drains]).chain(own).collect();
                    drains += 1;
                    self.join(all, &[], around).expect("there is a new loop")
                }
                Def::Exit { value, .. } if is_spent => {
                    let mut copier = self.iteration_in(of, around);
                    copier.values.extend(carried.iter().copied().zip(totals.clone()).chain([(counter.index, rest)]));
                    copier.copy(value)
                }
                Def::Exit { value, .. } if is_worker && let Some(at) = carried.iter().position(|&it| it == value) => {
                    let own = self.add(def, ty, around);
                    self.combine(value, combiners[at], [totals[at], own], around)
                }
                _ => continue,
            };
            self.replace_value(result, new);
        }
        is_spent.then(|| self.abandon(of));
        self.forget_unused();
        Ok(())
    }

    /// What each worker but the first starts from.
    fn fresh_totals(&mut self, initials: &[ValueId], combiners: &[Combiner]) -> Vec<ValueId> {
        let start = |(&initial, combiner): (&ValueId, &Combiner)| match *combiner {
            Combiner::Fold(_, bits) => self.literal(self.values[initial].ty, bits),
            Combiner::Pick { .. } => initial,
        };
        initials.iter().zip(combiners).map(start).collect()
    }

    /// The counter and its step, if that takes it steadily towards its limit.
    pub(super) fn steady(&self, of: LoopId, Factors { parallel, unroll }: Factors) -> Result<(Counter, i64), String> {
        use Predicate::{Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let counter = self.counter(of).ok_or("its iterations cannot be counted before it starts")?;
        let (Step::Number(step), ty) = (counter.step, self.values[counter.index].ty) else {
            return Err("its step is not a constant".into());
        };
        let copies = i64::from(parallel) * i64::from(unroll);
        match (counter.predicate, step.signum()) {
            _ if !self.tests_first(of) => Err("it does not test its counter first".into()),
            _ if self.constant_trips(counter).is_some_and(|trips| trips < copies as u64) => {
                Err("it has too few iterations".into())
            }
            _ if step.checked_mul(copies).is_none_or(|span| ty.signed(span as u64) != span) => {
                Err("its counter is too narrow".into())
            }
            (Slt | Sle | Ult | Ule | Ne, 1) | (Sgt | Sge | Ugt | Uge | Ne, -1) => Ok((counter, step)),
            _ => Err("its counter does not move towards its limit".into()),
        }
    }

    pub(super) fn is_interleaved(&self, of: LoopId) -> bool {
        self.loops[of].pragmas.is_interleaved == Some(true)
    }

    /// Those other than the counter.
    pub(super) fn carried(&self, id: LoopId, counter: Counter) -> Vec<ValueId> {
        let is_carried = |it: &ValueId| matches!(self.values[*it].def, Def::Carried { of, .. } if of == id);
        self.values.ids().filter(is_carried).filter(|&it| it != counter.index).collect()
    }

    /// One for each worker, and the first index that none of them takes.
    fn stretches(&mut self, of: LoopId, counter: Counter, step: i64, factors: Factors) -> (Vec<Stretch>, ValueId) {
        let (around, Counter { index, initial, .. }) = (self.around(of), counter);
        let (workers, ty) = (i64::from(factors.parallel), self.values[index].ty);
        let is_interleaved = self.is_interleaved(of);
        let copies = workers * i64::from(factors.unroll);
        let pace = step * if is_interleaved { copies } else { factors.unroll.into() };
        self.line = self.loops[of].line.clone();
        let reach = self.reach(counter, step, copies, pace, around);
        let mut stretches = Vec::<Stretch>::new();
        for worker in 0..workers {
            let first = match stretches.last() {
                Some(before) if !is_interleaved => before.limit,
                _ => self.stepped(initial, worker * step, false, around),
            };
            let limit = match ty {
                Type::Ptr => self.element(first, reach, 1, around),
                _ => self.folded(Op::Binary(Binary::Add, ty), &[reach, first], around),
            };
            stretches.push(Stretch { first, limit, step: if is_interleaved { workers * step } else { step } });
        }
        let rest = stretches[if is_interleaved { 0 } else { stretches.len() - 1 }].limit;
        (stretches, rest)
    }

    /// How far each worker's index moves: by `pace` for each whole round of so many `copies`.
    fn reach(&mut self, counter: Counter, step: i64, copies: i64, pace: i64, around: RegionId) -> ValueId {
        let Counter { index, predicate, initial, limit, .. } = counter;
        let ty = self.values[index].ty;
        let wide = if ty == Type::Ptr { Type::I64 } else { ty };
        if let Some(trips) = self.constant_trips(counter) {
            return self.literal(wide, (trips as i64 / copies).wrapping_mul(pace) as u64);
        }
        let ends = if step > 0 { [limit, initial] } else { [initial, limit] };
        let (distance, zero) = (self.folded(Op::Binary(Binary::Sub, wide), &ends, around), self.literal(wide, 0));
        let runs = self.compute(Op::Compare(predicate, ty), &[initial, limit], around);
        let distance = self.compute(Op::Select(wide), &[runs, distance, zero], around);
        let [span, pace] = [(step * copies).abs(), pace].map(|it| self.literal(wide, it as u64));
        let rounds = self.compute(Op::Binary(Binary::UDiv, wide), &[distance, span], around);
        if self.number(pace) == Some(1) {
            rounds
        } else {
            self.compute(Op::Binary(Binary::Mul, wide), &[rounds, pace], around)
        }
    }

    pub(super) fn stepped(&mut self, index: ValueId, by: i64, never_wraps: bool, region: RegionId) -> ValueId {
        match (self.values[index].ty, self.number(index)) {
            _ if by == 0 => index,
            (Type::Ptr, _) => self.displaced(index, by, region),
            (ty, Some(number)) => self.literal(ty, number.wrapping_add(by) as u64),
            (ty, None) => {
                let by = self.literal(ty, by as u64);
                self.compute_promising(Op::Binary(Binary::Add, ty), &[index, by], region, never_wraps)
            }
        }
    }

    /// A new loop over a stretch. Gives the last of each carried value, and a token for each that the old loop drains.
    fn run(
        &mut self,
        of: LoopId,
        counter: Counter,
        Stretch { first, limit, step }: Stretch,
        unroll: u32,
        starts: &[ValueId],
        is_apart: bool,
    ) -> (Vec<ValueId>, Vec<ValueId>) {
        let (around, old, is_exact) = (self.around(of), self.carried(of, counter), self.is_exact(counter.index));
        let nexts = Vec::from_iter(old.iter().map(|&it| self.inputs(it)[1]));
        let drained = self.results_of(of).into_iter().filter(|&it| matches!(self.values[it].def, Def::Drained { .. }));
        let drained = Vec::from_iter(drained.map(|it| self.inputs(it)[0]));

        self.line = self.loops[of].line.clone();
        let new = self.open_like(of, around, is_apart.then_some(0));
        let index = self.carry(new, first);
        let carried = Vec::from_iter(starts.iter().map(|&start| self.carry(new, start)));
        for (&new, &old) in carried.iter().zip(&old).chain([(&index, &counter.index)]) {
            self.values[new].ty = self.values[old].ty;
            self.assign(new, self.variable(old).map(String::from));
        }
        let test = Op::Compare(Predicate::Ne, self.values[index].ty);
        let goes_on = self.compute(test, &[index, limit], self.loops[new].header);
        self.set_condition(new, goes_on);
        let body = self.loops[new].body;
        let next = self.stepped(index, step * i64::from(unroll), false, body);
        self.set_next(index, next);

        let (mut state, mut tokens) = (carried.clone(), vec![Vec::new(); drained.len()]);
        for copy in 0..unroll {
            let here = self.stepped(index, step * i64::from(copy), is_exact, body);
            let mut copier = self.iteration_in(of, body);
            copier.descent = is_apart.then_some(copy as usize);
            copier.values.extend(old.iter().copied().zip(state.clone()).chain([(counter.index, here)]));
            let after = Vec::from_iter(nexts.iter().map(|&next| copier.copy(next)));
            tokens.iter_mut().zip(&drained).for_each(|(all, &token)| all.push(copier.copy(token)));
            for ((now, next), &old) in state.iter_mut().zip(after).zip(&old) {
                // One iteration's token stands for all before it only while they come from the same nodes.
                let is_token = self.values[old].ty == Type::None;
                *now = if is_token { self.join(vec![*now, next], &[], body).unwrap_or(next) } else { next };
            }
        }
        carried.iter().zip(state).for_each(|(&carried, next)| self.set_next(carried, next));
        carried.iter().for_each(|&total| _ = self.gather(total, new, true));
        let drain = |all: Vec<ValueId>| {
            let token = self.join(all.clone(), &[], body).unwrap_or(all[0]);
            self.add(Def::Drained { of: new, token }, Type::None, around)
        };
        let drained = tokens.into_iter().map(drain).collect();
        (carried.into_iter().map(|it| self.exit(new, it)).collect(), drained)
    }
}
