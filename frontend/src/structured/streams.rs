//! Arrays that are marked as streams.
//!
//! A local one that a loop writes and the next reads, in the same order, needs no memory. The two loops then run as one, and
//! the array becomes the edge between them, whose buffers are its FIFO.

use std::collections::HashSet;

use loom_model::dataflow::{Op, Type};

use super::linear::Footprint;
use super::{Counter, Def, Function, LoopId, Region, Step, ValueId};

impl Function {
    pub(crate) fn accesses_to(&self, parameter: u32) -> Vec<ValueId> {
        self.values.ids().filter(|&it| self.array(it) == Some(parameter)).collect()
    }

    /// Says why the array stays as it is, unless it streams. Memory has to be ordered.
    pub(crate) fn stream(&mut self, parameter: u32) -> Result<(), &'static str> {
        let accesses = self.accesses_to(parameter);
        let passes = accesses.iter().map(|&it| self.pass_of(it)).collect::<Option<Vec<_>>>();
        let passes = passes.ok_or("it is not accessed element by element, once in each iteration of a counted loop")?;
        if self.parameters[parameter as usize].0.local_bytes.is_none() || accesses.is_empty() {
            return Ok(());
        }
        let (&[store, load], &[(writer, first), (reader, second)]) = (&accesses[..], &passes[..]) else {
            return Err("it does not have just one store and one load");
        };
        let mut fused = self.clone();
        fused.fuse([store, load], [writer, reader], [first, second])?;
        fused.parameters[parameter as usize].0.local_bytes = None;
        *self = fused;
        Ok(())
    }

    /// The loop with which an access moves on to the next element.
    fn pass_of(&self, access: ValueId) -> Option<(LoopId, Counter)> {
        let of = self.loops_around(self.values[access].region).next()?;
        let (counter, (Op::Load(ty) | Op::Store(ty), operands)) = (self.counter(of)?, self.computed(access)?) else {
            return None;
        };
        let footprint = Footprint::of(self, operands[0], ty.bytes());
        let moving = Vec::from_iter(footprint.terms.iter().filter(|(term, _)| !self.is_invariant(term.value, of)));
        let (&[(term, factor)], Step::Number(step)) = (&moving[..], counter.step) else { return None };
        let is_next = term.value == counter.index && (factor * i128::from(step)).abs() == footprint.size;
        (is_next && self.values[access].region == self.loops[of].body).then_some((of, counter))
    }

    fn fuse(
        &mut self,
        [store, load]: [ValueId; 2],
        [writer, reader]: [LoopId; 2],
        counters: [Counter; 2],
    ) -> Result<(), &'static str> {
        const UNLIKE: &str = "it is not read by a later loop just as it was written";
        let (Some((Op::Store(ty), &[written, value, _])), Some((op, &[read, _]))) =
            (self.computed(store), self.computed(load))
        else {
            return Err(UNLIKE);
        };
        let bounds = counters.map(|it| (it.initial, it.limit, it.predicate, self.values[it.index].ty, it.step));
        let is_alike = op == Op::Load(ty) && bounds[0] == bounds[1] && self.around(writer) == self.around(reader);
        if !is_alike || writer >= reader || !self.tests_first(reader) {
            return Err(UNLIKE);
        }
        let nothing = self.literal(Type::None, 0);
        let is_order = |function: &Self, it: ValueId| it == store || function.values[it].def == Def::Done(load);
        let drains = [writer, reader]
            .map(|it| self.results_of(it))
            .concat()
            .into_iter()
            .filter(|&it| is_order(self, self.inputs(it)[0]));
        let tokens = Vec::from_iter(self.values.ids().filter(|&it| is_order(self, it)).chain(drains));
        tokens.into_iter().for_each(|token| self.replace_value(token, nothing));
        if self.waits_for(reader, writer, load) {
            return Err("the loop that reads it waits for the loop that writes it");
        }

        let (results, condition) = (self.results_of(reader), [reader, writer].map(|it| self.loops[it].condition));
        let mut copier = self.joining(reader, writer);
        copier.values.extend([(counters[1].index, counters[0].index), (condition[0], condition[1]), (load, value)]);
        let (read, copies) = (copier.copy(read), Vec::from_iter(results.iter().map(|&it| copier.copy(it))));
        let [a, b] = [written, read].map(|address| Footprint::of(self, address, ty.bytes()));
        if a.terms != b.terms || a.gap_to(&b) != 0 {
            return Err(UNLIKE);
        }
        results.into_iter().zip(copies).for_each(|(old, new)| self.replace_value(old, new));
        let pragmas = std::mem::take(&mut self.loops[reader].pragmas);
        self.loops[writer].pragmas.join(pragmas);
        self.forget_unused();
        Ok(())
    }

    /// Whether anything in one loop needs a result of the other, but for the load that is to go.
    fn waits_for(&self, later: LoopId, earlier: LoopId, load: ValueId) -> bool {
        let mut open = Vec::from_iter(self.values.ids().filter(|&it| !self.is_invariant(it, later)));
        let mut seen = HashSet::from([load]);
        while let Some(value) = open.pop() {
            let def = &self.values[value].def;
            if !self.is_invariant(value, earlier) && !self.is_immediate(value) {
                return true;
            }
            let is_from_before =
                matches!(*def, Def::Carried { of, .. } if self.encloses(self.loops[of].header, self.around(later)));
            if seen.insert(value) && !is_from_before {
                let lanes = if let Def::Merge { arms, .. } = def { Some(arms[0]) } else { None };
                let regions = self.ancestors(lanes.unwrap_or(self.values[value].region));
                open.extend(self.inputs(value).into_iter().chain(regions.filter_map(|region| {
                    match self.regions[region] {
                        Region::Arm { condition, .. } => Some(condition),
                        Region::Header { of, .. } => Some(self.loops[of].condition),
                        Region::Root => None,
                    }
                })));
            }
        }
        false
    }
}
