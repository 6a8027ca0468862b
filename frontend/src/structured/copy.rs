//! Copying what a loop computes into another region. Memory has to be ordered, so that values are all there is to copy.

use std::collections::HashMap;

use loom_model::dataflow::{Op, Type};

use super::{Def, Function, Loop, LoopId, Region, RegionId, ValueId};

/// Copies on demand whatever is inside one loop and has no counterpart yet.
pub(super) struct Copier<'a> {
    function: &'a mut Function,
    of: LoopId,
    pub(super) values: HashMap<ValueId, ValueId>,
    regions: HashMap<RegionId, RegionId>,
    loops: HashMap<LoopId, LoopId>,
    /// Carried values whose next values are still to be copied.
    unfinished: Vec<(ValueId, ValueId)>,
    /// Added to the lineage of each loop that is copied.
    pub(super) descent: Option<usize>,
}

impl Function {
    /// For one iteration of the loop, put in `region`. Its carried values have to be given.
    pub(super) fn iteration_in(&mut self, of: LoopId, region: RegionId) -> Copier<'_> {
        let Loop { header, body, exit, .. } = self.loops[of];
        Copier::new(self, of, [header, body, exit].map(|it| (it, region)), None)
    }

    /// For the whole loop, put in another that runs as often.
    pub(super) fn joining(&mut self, of: LoopId, other: LoopId) -> Copier<'_> {
        let [from, to] = [of, other].map(|it| &self.loops[it]).map(|it| [it.header, it.body, it.exit]);
        Copier::new(self, of, [0, 1, 2].map(|it| (from[it], to[it])), Some(other))
    }

    /// Begins a loop with the notes of another.
    pub(super) fn open_like(&mut self, model: LoopId, around: RegionId, descent: Option<usize>) -> LoopId {
        let new = self.open_loop(around);
        let Loop { header, body, exit, condition, .. } = self.loops[new];
        self.loops[new] = Loop { header, body, exit, condition, ..self.loops[model].clone() };
        self.loops[new].lineage.extend(descent);
        new
    }

    /// What follows from the loop, for the code after it.
    pub(super) fn results_of(&self, id: LoopId) -> Vec<ValueId> {
        let is_its =
            |it: &ValueId| matches!(self.values[*it].def, Def::Exit { of, .. } | Def::Drained { of, .. } if of == id);
        self.values.ids().filter(is_its).collect()
    }

    /// Lets go of all that is in a loop whose results nothing reads any more.
    pub(super) fn abandon(&mut self, of: LoopId) {
        let (header, never) = (self.loops[of].header, self.literal(Type::BOOL, 0));
        for region in Vec::from_iter(self.regions.ids().filter(|&it| self.encloses(header, it))) {
            match &mut self.regions[region] {
                Region::Arm { condition, .. } => *condition = never,
                &mut Region::Header { of, .. } => {
                    (self.loops[of].condition, self.loops[of].pragmas) = (never, Default::default())
                }
                Region::Root => {}
            }
        }
    }

    /// Whether all that it does before its test is arithmetic.
    pub(super) fn tests_first(&self, of: LoopId) -> bool {
        let Loop { header, body, .. } = self.loops[of];
        let mut before =
            self.values.iter().filter(|it| self.encloses(header, it.region) && !self.encloses(body, it.region));
        before.all(|value| match value.def {
            Def::Immediate(_) => true,
            Def::Compute { op: Op::Load(_) | Op::Store(_), .. } => false,
            Def::Compute { .. } | Def::Carried { .. } => value.region == header,
            _ => false,
        })
    }
}

impl<'a> Copier<'a> {
    fn new(function: &'a mut Function, of: LoopId, regions: [(RegionId, RegionId); 3], into: Option<LoopId>) -> Self {
        let (values, loops) = (HashMap::new(), into.map(|into| (of, into)).into_iter().collect());
        Self { function, of, values, regions: regions.into(), loops, unfinished: Vec::new(), descent: None }
    }

    /// Copies a value of the loop, or one of its results.
    pub(super) fn copy(&mut self, value: ValueId) -> ValueId {
        let copy = self.value(value);
        while let Some((carried, next)) = self.unfinished.pop() {
            let next = self.value(next);
            self.function.set_next(carried, next);
        }
        copy
    }

    /// It descends along a chain of values, which may be as long as the kernel.
    fn value(&mut self, old: ValueId) -> ValueId {
        stacker::maybe_grow(256 << 10, 8 << 20, || self.copy_of(old))
    }

    fn copy_of(&mut self, old: ValueId) -> ValueId {
        let original = self.function.values[old].clone();
        let is_result = matches!(original.def, Def::Exit { of, .. } | Def::Drained { of, .. } if of == self.of);
        if let Some(&known) = self.values.get(&old) {
            return known;
        } else if self.function.is_immediate(old) || self.function.is_invariant(old, self.of) && !is_result {
            return old;
        }
        // Making a loop's header copies its condition, which this value may be a part of.
        let region = self.region(original.region);
        if let Some(&known) = self.values.get(&old) {
            return known;
        }
        let def = match original.def {
            Def::Compute { op, operands, never_wraps } => {
                Def::Compute { op, operands: operands.into_iter().map(|it| self.value(it)).collect(), never_wraps }
            }
            Def::Done(load) => Def::Done(self.value(load)),
            Def::Merge { arms, lanes } => {
                Def::Merge { arms: arms.map(|it| self.region(it)), lanes: lanes.map(|it| self.value(it)) }
            }
            Def::Carried { of, initial, next } => {
                Def::Carried { of: self.loops[&of], initial: self.value(initial), next }
            }
            Def::Exit { of, value } => Def::Exit { of: self.inner(of), value: self.value(value) },
            Def::Drained { of, token } => Def::Drained { of: self.inner(of), token: self.value(token) },
            Def::Immediate(_) => unreachable!("it is its own copy"),
        };
        if let Some(&known) = self.values.get(&old) {
            return known;
        }
        let function = &mut *self.function;
        function.line = original.line;
        let new = match def {
            Def::Compute { op: Op::Address { shift, .. }, ref operands, .. }
                if let Some(bytes) = function.number(operands[2]) =>
            {
                function.address_of(operands[0], operands[1], shift, bytes, region)
            }
            Def::Compute { op: Op::Load(_) | Op::Store(_), .. } => function.add(def, original.ty, region),
            Def::Merge { arms, lanes } => function.merge(arms, lanes),
            Def::Carried { of, initial, next } => {
                let carried = function.add(Def::Carried { of, initial, next: initial }, original.ty, region);
                self.unfinished.push((carried, next));
                carried
            }
            def => function.intern(def, original.ty, region),
        };
        function.assign(new, original.variable);
        function.values[new].may_regroup |= original.may_regroup;
        self.values.insert(old, new);
        new
    }

    fn region(&mut self, old: RegionId) -> RegionId {
        match self.function.regions[old] {
            _ if !self.function.encloses(self.function.loops[self.of].header, old) => old,
            _ if self.regions.contains_key(&old) => self.regions[&old],
            Region::Arm { parent, condition, taken } => {
                let (parent, condition) = (self.region(parent), self.value(condition));
                let arm = self.function.arm(parent, condition, taken);
                *self.regions.entry(old).or_insert(arm)
            }
            Region::Header { of, .. } => {
                let copy = self.inner(of);
                self.function.loops[copy].header
            }
            Region::Root => old,
        }
    }

    fn inner(&mut self, old: LoopId) -> LoopId {
        let around = self.region(self.function.around(old));
        if let Some(&known) = self.loops.get(&old) {
            return known;
        }
        let new = self.function.open_like(old, around, self.descent);
        self.loops.insert(old, new);
        let condition = self.value(self.function.loops[old].condition);
        self.function.set_condition(new, condition);
        new
    }
}
