//! Memory order as tokens.
//!
//! Each alias class is walked in program order with a list of the accesses that are still *pending*. An access waits
//! for those that it may conflict with, less any that its operands already follow. A branch or loop sums up what it
//! did in one read token and one write token. Only a loop whose iterations may meet carries a token around.

use std::collections::{BTreeSet, HashSet};

use loom_model::dataflow::{Op, Type};

use super::alias::Accesses;
use super::{Def, Effect, Function, LoopId, RegionId, ValueId};

#[derive(Clone, Copy)]
struct Pending {
    token: ValueId,
    writes: bool,
    /// The one access that the token stands for, unless it sums up several.
    access: Option<ValueId>,
}

struct Orderer<'a> {
    function: &'a mut Function,
    accesses: &'a Accesses,
    class: usize,
}

impl Function {
    /// Gives each load and store its ordering operand, and the function its `done`.
    pub(crate) fn order_memory(&mut self) {
        let (accesses, effects) = (Accesses::of(self), std::mem::take(&mut self.effects));
        let written =
            BTreeSet::from_iter(accesses.all.values().filter(|access| access.writes).map(|access| access.class));
        let mut writes = Vec::new();
        self.line = None;
        for class in written {
            let mut pending = Vec::new();
            Orderer { function: self, accesses: &accesses, class }.walk(&effects, Self::ROOT, &mut pending);
            writes.extend(tokens(&pending, |it| it.writes));
        }
        self.done = self.join(writes, &Vec::from_iter(self.result), Self::ROOT);
    }

    /// One token that follows all of `tokens`, other than those that `given` follows already.
    fn join(&mut self, tokens: Vec<ValueId>, given: &[ValueId], region: RegionId) -> Option<ValueId> {
        let seen = |values: &[ValueId]| Vec::from_iter(values.iter().map(|&value| self.seen_from(value, region)));
        let mut tokens = BTreeSet::from_iter(seen(&tokens));
        let inputs = tokens.iter().flat_map(|&token| self.strict_inputs(self.event(token)));
        let implied = self.events_before(inputs.chain(seen(given)).collect());
        tokens.retain(|&token| self.number(token).is_none() && !implied.contains(&self.event(token)));

        let mut level = Vec::from_iter(tokens);
        while level.len() > 1 {
            level = level
                .chunks(2)
                .map(|pair| if let [_, _] = pair { self.compute(Op::Sync, pair, region) } else { pair[0] })
                .collect();
        }
        level.pop()
    }

    /// A load's two results are one event.
    fn event(&self, value: ValueId) -> ValueId {
        if let Def::Done(load) = self.values[value].def { load } else { value }
    }

    /// The inputs that have to exist before `value` can.
    fn strict_inputs(&self, value: ValueId) -> Vec<ValueId> {
        match self.values[value].def {
            Def::Compute { .. } | Def::Exit { .. } => self.inputs(value),
            Def::Carried { initial, .. } => vec![initial],
            _ => Vec::new(),
        }
    }

    /// The events that have certainly happened once all of `open` exist.
    fn events_before(&self, mut open: Vec<ValueId>) -> HashSet<ValueId> {
        let mut events = HashSet::new();
        while let Some(event) = open.pop().map(|value| self.event(value)) {
            if events.insert(event) {
                open.extend(self.strict_inputs(event));
            }
        }
        events
    }
}

fn tokens(pending: &[Pending], wanted: impl Fn(&Pending) -> bool) -> Vec<ValueId> {
    pending.iter().filter(|it| wanted(it)).map(|it| it.token).collect()
}

/// Appends a read token and a write token, those of them that exist.
fn sum_up(pending: &mut Vec<Pending>, summary: [Option<ValueId>; 2]) {
    let both = [false, true].into_iter().zip(summary);
    pending.extend(both.filter_map(|(writes, token)| Some(Pending { token: token?, writes, access: None })));
}

impl Orderer<'_> {
    fn walk(&mut self, effects: &[Effect], region: RegionId, pending: &mut Vec<Pending>) {
        for effect in effects {
            match effect {
                _ if self.accesses_in(std::slice::from_ref(effect)).is_empty() => {}
                Effect::Access(access) => self.access(*access, region, pending),
                Effect::Branch { arms, effects } => self.branch(*arms, effects, pending),
                Effect::Loop { id, header, body } => {
                    let inside = [self.accesses_in(header), self.accesses_in(body)].concat();
                    if self.iterations_may_meet(*id, &inside) {
                        self.serial_loop(*id, header, body, pending);
                    } else {
                        self.parallel_loop(*id, header, body, pending);
                    }
                }
            }
        }
    }

    fn accesses_in(&self, effects: &[Effect]) -> Vec<ValueId> {
        let within = |effect: &Effect| match effect {
            Effect::Access(access) => {
                Vec::from_iter((self.accesses.all[access].class == self.class).then_some(*access))
            }
            Effect::Branch { effects: [first, second], .. } | Effect::Loop { header: first, body: second, .. } => {
                [self.accesses_in(first), self.accesses_in(second)].concat()
            }
        };
        effects.iter().flat_map(within).collect()
    }

    fn access(&mut self, id: ValueId, region: RegionId, pending: &mut Vec<Pending>) {
        let access = &self.accesses.all[&id];
        let conflicts = tokens(pending, |earlier| match earlier.access.map(|earlier| &self.accesses.all[&earlier]) {
            Some(earlier) => {
                self.accesses.may_conflict(earlier, access) && !earlier.footprint.is_apart_from(&access.footprint)
            }
            None => earlier.writes || access.writes,
        });
        self.function.line.clone_from(&self.function.values[id].line);
        let order = self.function.join(conflicts, &self.function.strict_inputs(id), region);
        if let (Some(order), Def::Compute { operands, .. }) = (order, &mut self.function.values[id].def) {
            operands.pop();
            operands.push(order);
        }
        let token = if access.writes { id } else { self.function.add(Def::Done(id), Type::None, region) };
        pending.push(Pending { token, writes: access.writes, access: Some(id) });
    }

    /// A token for the reads and one for the writes. Whatever waits for the reads waits for the writes too.
    fn summary(&mut self, pending: &[Pending], region: RegionId) -> [Option<ValueId>; 2] {
        let writes = self.function.join(tokens(pending, |it| it.writes), &[], region);
        [self.function.join(tokens(pending, |it| !it.writes), &Vec::from_iter(writes), region), writes]
    }

    fn branch(&mut self, arms: [RegionId; 2], effects: &[Vec<Effect>; 2], pending: &mut Vec<Pending>) {
        let summaries = [0, 1].map(|lane| {
            let mut inside = pending.clone();
            self.walk(&effects[lane], arms[lane], &mut inside);
            self.summary(&inside[pending.len()..], arms[lane])
        });
        let nothing = self.function.literal(Type::None, 0);
        let merged = [0, 1].map(|kind| {
            let lanes = summaries.map(|summary| summary[kind]);
            (lanes != [None, None]).then(|| self.function.merge(arms, lanes.map(|lane| lane.unwrap_or(nothing))))
        });
        sum_up(pending, merged);
    }

    fn iterations_may_meet(&self, id: LoopId, inside: &[ValueId]) -> bool {
        let all = || inside.iter().map(|access| &self.accesses.all[access]);
        all().any(|a| {
            all().any(|b| {
                self.accesses.may_conflict(a, b) && !a.footprint.is_apart_across(&b.footprint, self.function, id)
            })
        })
    }

    /// Each iteration waits for everything in the one before.
    fn serial_loop(&mut self, id: LoopId, header: &[Effect], body: &[Effect], pending: &mut Vec<Pending>) {
        let (header_region, body_region) = (self.function.loops[id].header, self.function.loops[id].body);
        let nothing = self.function.literal(Type::None, 0);
        let join_all = |orderer: &mut Self, pending: &[Pending], region| {
            orderer.function.join(tokens(pending, |_| true), &[], region).unwrap_or(nothing)
        };
        let before = join_all(self, pending, self.function.around(id));
        let carried = self.function.carry(id, before);
        let mut inside = vec![Pending { token: carried, writes: true, access: None }];
        self.walk(header, header_region, &mut inside);
        let last = join_all(self, &inside, header_region);
        self.walk(body, body_region, &mut inside);
        let next = join_all(self, &inside, body_region);
        self.function.set_next(carried, next);
        sum_up(pending, [None, Some(self.function.exit(id, last))]);
    }

    /// Iterations wait only for what came before the loop, and are counted off as they finish.
    fn parallel_loop(&mut self, id: LoopId, header: &[Effect], body: &[Effect], pending: &mut Vec<Pending>) {
        let (header_region, body_region) = (self.function.loops[id].header, self.function.loops[id].body);
        let around = self.function.around(id);
        let mut inside = Vec::new();
        sum_up(&mut inside, self.summary(pending, around));
        let from_outside = inside.len();
        self.walk(header, header_region, &mut inside);
        let last = self.summary(&inside[from_outside..], header_region);
        self.walk(body, body_region, &mut inside);
        let each = self.summary(&inside[from_outside..], body_region);

        sum_up(pending, last.map(|token| Some(self.function.exit(id, token?))));
        sum_up(
            pending,
            each.map(|token| Some(self.function.add(Def::Drained { of: id, token: token? }, Type::None, around))),
        );
    }
}
