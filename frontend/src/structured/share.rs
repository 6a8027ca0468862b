//! Sharing a kernel among the cores of a system.
//!
//! Every core runs the same graph, with one more argument that says which part it is. The parts take the iterations of the
//! outermost loop in turn, which evens out work that grows along the loop. What comes before the loop is done by all.

use loom_model::dataflow::{Binary, Factors, Immediate, Op, Parameter, Predicate, Type};

use super::alias::Accesses;
use super::combiners::Combiner;
use super::{Aliasing, Counter, Def, Function, LoopId, Region, ValueId};
use crate::Wish;

/// The iterations of an outermost loop of which nothing is known, in a program that is worth a system.
const SYSTEM_RUN: u64 = 4096;

impl Function {
    fn outermost_loops(&self) -> Vec<LoopId> {
        let is_outermost = |&of: &LoopId| self.loops_around(self.around(of)).next().is_none();
        self.loops.ids().filter(|&of| !self.is_immediate(self.loops[of].condition)).filter(is_outermost).collect()
    }

    /// Gives the op that joins the parts' results, if they differ. An error says why the kernel cannot have parts.
    pub(crate) fn share(&mut self, parts: u32) -> Result<Option<(Binary, Type)>, String> {
        let outermost = self.outermost_loops();
        outermost.iter().for_each(|&of| _ = self.loops[of].stated_trips.get_or_insert(SYSTEM_RUN));
        if parts == 1 {
            return Ok(None);
        }
        let [of] = outermost[..] else { return Err("it does not have just one outermost loop".into()) };
        if self.loops[of].pragmas.parallel == Wish::Forbidden {
            return Err("it is marked LOOM_NO_PARALLEL".into());
        }
        let factors = Factors { parallel: parts, unroll: 1 };
        let (counter, step) = self.steady(of, factors)?;
        let combiners = self.combiners(of, counter, factors)?;
        let (ty, it) = (self.values[counter.index].ty, &self.loops[of]);
        // A part's limit lies up to a stride beyond the loop's, and a narrow counter would come round to it early.
        if ty.bits() < 32
            || self.regions[it.body] != (Region::Arm { parent: it.header, condition: it.condition, taken: true })
        {
            return Err("its counter is too narrow, or is tested in another way".into());
        }
        self.check_rest_can_be_repeated(of)?;
        let total = self.returned_total(of, counter, &combiners)?;

        let (trips, wide) = (self.trips(of), if ty == Type::Ptr { Type::I64 } else { ty });
        self.parameters.push((Parameter::new("loom_part", wide), Aliasing::Any));
        let part = self.immediate(wide, Immediate::Argument(self.parameters.len() as u32 - 1));
        self.line = self.loops[of].line.clone();
        self.take_turns(of, counter, step, part, parts.into());
        self.loops[of].stated_trips = trips.map(|trips| trips.div_ceil(parts.into()));
        let join = total.map(|(total, op, identity)| {
            let (ty, around, initial) = (self.values[total].ty, self.around(of), self.inputs(total)[0]);
            let (zero, identity) = (self.literal(wide, 0), self.literal(ty, identity));
            if initial != identity {
                let is_first = self.compute(Op::Compare(Predicate::Eq, wide), &[part, zero], around);
                let start = self.compute(Op::Select(ty), &[is_first, initial, identity], around);
                self.restart(total, start);
            }
            self.is_reordered |= ty.is_float();
            (op, ty)
        });
        self.forget_unused();
        Ok(join)
    }

    /// Nothing outside the loop may write, or read what the loop may write.
    fn check_rest_can_be_repeated(&self, of: LoopId) -> Result<(), &'static str> {
        let accesses = Accesses::of(self);
        let mut outside = accesses.all.iter().filter(|(access, _)| self.is_invariant(**access, of));
        match outside.any(|(_, a)| accesses.all.values().any(|b| accesses.may_conflict(a, b))) {
            true => Err("outside its loop it writes memory, or reads what the loop may write"),
            false => Ok(()),
        }
    }

    /// The one value that may outlast the loop: a total that is the kernel's result. With its op and its identity.
    fn returned_total(
        &self,
        of: LoopId,
        counter: Counter,
        combiners: &[Combiner],
    ) -> Result<Option<(ValueId, Binary, u64)>, &'static str> {
        let exits = Vec::from_iter(
            self.results_of(of).into_iter().filter(|&it| matches!(self.values[it].def, Def::Exit { .. })),
        );
        match (&exits[..], &self.carried(of, counter)[..], combiners) {
            ([], [], _) => Ok(None),
            (&[exit], &[total], &[Combiner::Fold(op, identity)])
                if self.result == Some(exit) && self.inputs(exit) == [total] && self.users(exit).is_empty() =>
            {
                Ok(Some((total, op, identity)))
            }
            _ => Err("it needs more of its loop than one total, returned as it is"),
        }
    }

    /// Leaves the loop with the iterations whose number is `part`, modulo `parts`.
    fn take_turns(
        &mut self,
        of: LoopId,
        Counter { index, predicate, initial, limit, .. }: Counter,
        step: i64,
        part: ValueId,
        parts: i64,
    ) {
        use Binary::{Add, Mul, Sub, UDiv};
        use Predicate::{Ne, Sge, Sle, Uge, Ule, Ult};
        let (around, ty, wide) = (self.around(of), self.values[index].ty, self.values[part].ty);
        let apply = |it: &mut Self, op, operands: [ValueId; 2]| it.folded(Op::Binary(op, wide), &operands, around);
        let times = |it: &mut Self, value, by: i64| match it.literal(wide, by as u64) {
            _ if by == 1 => value,
            by => apply(it, Mul, [value, by]),
        };
        let moved = |it: &mut Self, from, by| {
            if ty == Type::Ptr { it.element(from, by, 1, around) } else { apply(it, Add, [by, from]) }
        };

        // The furthest from the first index that another can be, if the loop runs at all.
        let distance = apply(self, Sub, if step > 0 { [limit, initial] } else { [initial, limit] });
        let (zero, one) = (self.literal(wide, 0), self.literal(wide, 1));
        let furthest =
            if matches!(predicate, Sle | Ule | Sge | Uge) { distance } else { apply(self, Sub, [distance, one]) };
        let (offset, stride) = (times(self, part, step.abs()), self.literal(wide, (step.abs() * parts) as u64));
        let beyond = apply(self, Sub, [furthest, offset]);
        let further = apply(self, UDiv, [beyond, stride]);
        let turns = apply(self, Add, [further, one]);
        let runs = self.folded(Op::Compare(predicate, ty), &[initial, limit], around);
        let is_late = self.compute(Op::Compare(Ult, wide), &[furthest, offset], around);
        let turns = self.compute(Op::Select(wide), &[is_late, zero, turns], around);
        let turns = self.compute(Op::Select(wide), &[runs, turns, zero], around);

        let (ahead, reach) = (times(self, part, step), times(self, turns, step * parts));
        let first = moved(self, initial, ahead);
        let last = moved(self, first, reach);
        let goes_on = self.compute(Op::Compare(Ne, ty), &[index, last], self.loops[of].header);
        self.replace_value(self.loops[of].condition, goes_on);
        let next = self.stepped(index, step * parts, false, self.loops[of].body);
        self.set_next(index, next);
        self.restart(index, first);
    }
}
