//! Keeping in a register what a counted loop reads and writes at one address, as in `*sum += a[i]`.
//!
//! LLVM leaves these, since a loop of no iterations may not touch the address. Here the one load before the loop and the
//! one store after it are each guarded by the loop's first test.

use loom_model::dataflow::{Immediate, Op};

use super::alias::Accesses;
use super::{Counter, Def, Effect, Function, LoopId, ValueId};

impl Function {
    pub(crate) fn promote_to_registers(&mut self) {
        let mut effects = std::mem::take(&mut self.effects);
        self.promote_within(&mut effects, &mut Accesses::of(self));
        self.effects = effects;
    }

    fn promote_within(&mut self, effects: &mut Vec<Effect>, accesses: &mut Accesses) {
        for mut effect in std::mem::take(effects) {
            let mut after = Vec::new();
            if let Effect::Branch { effects: [first, second], .. } | Effect::Loop { header: first, body: second, .. } =
                &mut effect
            {
                [first, second].into_iter().for_each(|inner| self.promote_within(inner, accesses));
            }
            if let Effect::Loop { id, header, body } = &mut effect
                && let Some(counter) = self.counter(*id)
            {
                while let Some(pair) = self.promotable(*id, header, body, accesses) {
                    body.retain(|effect| !matches!(effect, Effect::Access(access) if pair.contains(access)));
                    let [load, store] = self.promote(*id, counter, pair, accesses);
                    effects.push(load);
                    after.push(store);
                }
            }
            effects.push(effect);
            effects.extend(after);
        }
    }

    /// A load and a later store, both in every iteration, with which nothing else in the loop conflicts.
    fn promotable(&self, of: LoopId, header: &[Effect], body: &[Effect], accesses: &Accesses) -> Option<[ValueId; 2]> {
        let inside = [Effect::accesses(header), Effect::accesses(body)].concat();
        let in_each = |access| body.iter().any(|effect| matches!(*effect, Effect::Access(it) if it == access));
        inside.iter().find_map(|&store| {
            let (Op::Store(ty), &[address, ..]) = self.computed(store)? else { return None };
            let written = self.is_invariant(address, of).then(|| &accesses.all[&store])?;
            let conflicts = |other: &ValueId| {
                let other = &accesses.all[other];
                let is_fixed = other.footprint.terms.keys().all(|term| self.is_invariant(term.value, of));
                accesses.may_conflict(written, other)
                    && !(is_fixed && written.footprint.is_apart_from(&other.footprint))
            };
            let [load, last] = Vec::from_iter(inside.iter().copied().filter(conflicts))[..] else { return None };
            let reads_it = matches!(self.computed(load), Some((op, &[it, _])) if (op, it) == (Op::Load(ty), address));
            (reads_it && last == store && in_each(load) && in_each(store)).then_some([load, store])
        })
    }

    /// Turns the load into a carried value. Gives what happens before the loop, and after it.
    fn promote(
        &mut self,
        of: LoopId,
        counter: Counter,
        [load, store]: [ValueId; 2],
        accesses: &mut Accesses,
    ) -> [Effect; 2] {
        let [address, next, unordered] = self.inputs(store)[..] else { unreachable!("a store has three operands") };
        let (ty, around) = (self.values[load].ty, self.around(of));
        self.line = self.values[store].line.clone();
        let arms = self.constant_trips(counter).is_none_or(|trips| trips == 0).then(|| {
            let test = Op::Compare(counter.predicate, self.values[counter.index].ty);
            let runs = self.compute(test, &[counter.initial, counter.limit], around);
            [false, true].map(|taken| self.arm(around, runs, taken))
        });
        let region = arms.map_or(around, |arms| arms[1]);

        let (first, zero) = (self.compute(Op::Load(ty), &[address, unordered], region), self.literal(ty, 0));
        let initial = arms.map_or(first, |arms| self.merge(arms, [zero, first]));
        let array = self.array(load).map(|index| self.parameters[index as usize].0.name.clone());
        self.assign(load, array);
        self.values[load].def = Def::Carried { of, initial, next };
        self.values[load].region = self.loops[of].header;
        self.values[store].def = Def::Immediate(Immediate::Literal(0));
        let total = self.exit(of, load);
        let last = self.compute(Op::Store(ty), &[address, total, unordered], region);

        [(load, first), (store, last)].map(|(old, new)| {
            accesses.rename(old, new);
            match arms {
                Some(arms) => Effect::Branch { arms, effects: [vec![], vec![Effect::Access(new)]] },
                None => Effect::Access(new),
            }
        })
    }
}
