//! Arrays that are marked as streams.
//!
//! A local one that a loop writes and the next reads, in the same order, needs no memory. The two loops then run as one, and
//! the array becomes the edge between them, whose buffers are its FIFO.

use std::collections::HashSet;

use loom_model::dataflow::{Op, Type};

use super::linear::Footprint;
use super::{Def, Function, LoopId, Region, Step, ValueId};

/// A local array's one store and one load, each with its address and its loop.
struct Pipe {
    parameter: u32,
    ty: Type,
    store: ValueId,
    load: ValueId,
    value: ValueId,
    addresses: [ValueId; 2],
    loops: [LoopId; 2],
}

impl Function {
    pub(super) fn accesses_to(&self, parameter: u32) -> Vec<ValueId> {
        self.values.ids().filter(|&it| self.array(it) == Some(parameter)).collect()
    }

    /// Says why the array stays as it is, unless it streams. Those of `all` between the same loops go with it. Memory has to
    /// be ordered.
    pub(crate) fn stream(&mut self, parameter: u32, all: &[u32]) -> Result<(), &'static str> {
        let Some(pipe) = self.pipe(parameter)? else { return Ok(()) };
        let fellows = all.iter().filter_map(|&it| self.pipe(it).ok()?).filter(|it| it.loops == pipe.loops);
        let mut fused = self.clone();
        fused.fuse(&Vec::from_iter(fellows))?;
        *self = fused;
        Ok(())
    }

    /// None for an array that is not the kernel's own, or is not used.
    fn pipe(&self, parameter: u32) -> Result<Option<Pipe>, &'static str> {
        let mut accesses = self.accesses_to(parameter);
        accesses.sort_by_key(|&it| self.values[it].ty != Type::None);
        let loops = accesses.iter().map(|&it| self.pass_of(it)).collect::<Option<Vec<_>>>();
        let loops = loops.ok_or("it is not accessed element by element, once in each iteration of a counted loop")?;
        match (&accesses[..], &loops[..]) {
            _ if accesses.is_empty() || self.parameters[parameter as usize].0.local_bytes.is_none() => Ok(None),
            (&[store, load], &[writer, reader])
                if let (Some((Op::Store(ty), &[written, value, _])), Some((op, &[read, _]))) =
                    (self.computed(store), self.computed(load))
                    && op == Op::Load(ty) =>
            {
                Ok(Some(Pipe {
                    parameter,
                    ty,
                    store,
                    load,
                    value,
                    addresses: [written, read],
                    loops: [writer, reader],
                }))
            }
            _ => Err("it does not have just one store and one load"),
        }
    }

    /// The loop with which an access moves on to the next element.
    pub(super) fn pass_of(&self, access: ValueId) -> Option<LoopId> {
        let of = self.loops_around(self.values[access].region).next()?;
        let (counter, footprint) = (self.counter(of)?, self.footprint(access)?);
        let moving = Vec::from_iter(footprint.terms.iter().filter(|(term, _)| !self.is_invariant(term.value, of)));
        let (&[(term, factor)], Step::Number(step)) = (&moving[..], counter.step) else { return None };
        let is_next = term.value == counter.index && (factor * i128::from(step)).abs() == footprint.size;
        (is_next && self.values[access].region == self.loops[of].body).then_some(of)
    }

    /// All are between the same two loops.
    fn fuse(&mut self, pipes: &[Pipe]) -> Result<(), &'static str> {
        const UNLIKE: &str = "it is not read by a later loop just as it was written";
        let loops @ [writer, reader] = pipes[0].loops;
        let [Some(first), Some(second)] = loops.map(|it| self.counter(it)) else { return Err(UNLIKE) };
        let bounds = [first, second].map(|it| (it.initial, it.limit, it.predicate, self.values[it.index].ty, it.step));
        if bounds[0] != bounds[1]
            || self.around(writer) != self.around(reader)
            || writer >= reader
            || !self.tests_first(reader)
        {
            return Err(UNLIKE);
        }
        let nothing = self.literal(Type::None, 0);
        let is_order =
            |it: &ValueId| pipes.iter().any(|pipe| *it == pipe.store || self.values[*it].def == Def::Done(pipe.load));
        let drains =
            loops.map(|it| self.results_of(it)).concat().into_iter().filter(|&it| is_order(&self.inputs(it)[0]));
        let tokens = Vec::from_iter(self.values.ids().filter(is_order).chain(drains));
        tokens.into_iter().for_each(|token| self.replace_value(token, nothing));
        if self.waits_for(reader, writer, pipes.iter().map(|it| it.load).collect()) {
            return Err("the loop that reads it waits for the loop that writes it");
        }

        let (results, [now, then]) = (self.results_of(reader), loops.map(|it| self.loops[it].condition));
        let mut copier = self.joining(reader, writer);
        copier
            .values
            .extend(pipes.iter().map(|it| (it.load, it.value)).chain([(second.index, first.index), (then, now)]));
        let copies = Vec::from_iter(results.iter().map(|&it| copier.copy(it)));
        for (pipe, read) in Vec::from_iter(pipes.iter().map(|it| (it, copier.copy(it.addresses[1])))) {
            let [a, b] = [pipe.addresses[0], read].map(|address| Footprint::of(self, address, pipe.ty.bytes()));
            if a.terms != b.terms || a.gap_to(&b) != 0 {
                return Err(UNLIKE);
            }
            self.parameters[pipe.parameter as usize].0.local_bytes = None;
            self.streamed.push(pipe.parameter);
        }
        results.into_iter().zip(copies).for_each(|(old, new)| self.replace_value(old, new));
        let pragmas = std::mem::take(&mut self.loops[reader].pragmas);
        self.loops[writer].pragmas.join(pragmas);
        self.abandon(reader);
        self.forget_unused();
        Ok(())
    }

    /// Whether anything in one loop needs a result of the other, but for the loads that are `seen` already.
    fn waits_for(&self, later: LoopId, earlier: LoopId, mut seen: HashSet<ValueId>) -> bool {
        let mut open = Vec::from_iter(self.values.ids().filter(|&it| !self.is_invariant(it, later)));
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
