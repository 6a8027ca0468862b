//! Memory order as tokens.
//!
//! Each alias class is walked in program order with a list of the accesses that are still *pending*. An access waits
//! for those that it may meet, less any that its operands already follow. A branch or loop sums up what it did in one
//! read token and one write token.
//!
//! Only a loop whose iterations may meet carries a token around. The token follows the accesses that a later iteration
//! may meet, and only the accesses that may meet an earlier one wait for it. Tokens keep their order on an edge, so
//! that of one iteration stands for all before it.

use std::collections::BTreeSet;

use loom_model::dataflow::Type;

use super::dependence::Dependence;
use super::{Def, Effect, Function, LoopId, RegionId, ValueId};

/// The walks over regions and values recurse.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone)]
struct Pending {
    token: ValueId,
    writes: bool,
    scope: Scope,
}

/// Who has to wait for a token.
#[derive(Clone)]
enum Scope {
    /// Whatever may meet one of these accesses.
    After(Vec<ValueId>),
    /// Just these accesses. Such a token comes from outside their loop, or from its earlier iterations.
    Before(BTreeSet<ValueId>),
}

/// A token for some reads, and one for some writes. Whatever waits for the reads waits for the writes too.
type Summary = [Option<ValueId>; 2];

struct Orderer<'a> {
    function: &'a mut Function,
    dependence: &'a mut Dependence,
    class: usize,
}

impl Function {
    /// Gives each load and store its ordering operand, and the function its `done`.
    pub(crate) fn order_memory(&mut self) {
        // Z3's context belongs to a thread. With a new one, what Z3 manages within its budget owes nothing to what it
        // was asked about other kernels.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, || self.order_each_class()).expect("a thread can be started");
        });
    }

    fn order_each_class(&mut self) {
        let (mut dependence, effects) = (Dependence::of(self), std::mem::take(&mut self.effects));
        let written = dependence.accesses.all.values().filter(|access| access.writes).map(|access| access.class);
        let mut writes = Vec::new();
        self.line = None;
        for class in BTreeSet::from_iter(written) {
            let mut pending = Vec::new();
            Orderer { function: self, dependence: &mut dependence, class }.walk(&effects, Self::ROOT, &mut pending);
            writes.extend(tokens(&pending, |it| it.writes));
        }
        self.done = self.join(writes, &Vec::from_iter(self.result), Self::ROOT);
    }
}

fn tokens(pending: &[Pending], wanted: impl Fn(&Pending) -> bool) -> Vec<ValueId> {
    pending.iter().filter(|it| wanted(it)).map(|it| it.token).collect()
}

impl Pending {
    fn accesses(&self) -> &[ValueId] {
        if let Scope::After(accesses) = &self.scope { accesses } else { &[] }
    }
}

/// Appends the tokens of a summary of `parts`, those of them that exist.
fn sum_up(pending: &mut Vec<Pending>, summary: Summary, parts: &[Pending]) {
    for (writes, token) in [false, true].into_iter().zip(summary) {
        let accesses = parts.iter().filter(|part| writes || !part.writes).flat_map(Pending::accesses).copied();
        let scope = Scope::After(BTreeSet::from_iter(accesses).into_iter().collect());
        pending.extend(token.map(|token| Pending { token, writes, scope }));
    }
}

impl Orderer<'_> {
    fn walk(&mut self, effects: &[Effect], region: RegionId, pending: &mut Vec<Pending>) {
        for effect in effects {
            match effect {
                _ if self.accesses_in(std::slice::from_ref(effect)).is_empty() => {}
                Effect::Access(access) => self.access(*access, region, pending),
                Effect::Branch { arms, effects } => self.branch(*arms, effects, pending),
                Effect::Loop { id, header, body } => self.repeat(*id, header, body, pending),
            }
        }
    }

    fn accesses_in(&self, effects: &[Effect]) -> Vec<ValueId> {
        let is_of_class = |access: &ValueId| self.dependence.accesses.all[access].class == self.class;
        Effect::accesses(effects).into_iter().filter(is_of_class).collect()
    }

    fn waits_for(&mut self, access: ValueId, pending: &Pending) -> bool {
        match &pending.scope {
            Scope::After(earlier) => {
                earlier.iter().any(|&it| self.dependence.may_meet(self.function, it, access, None))
            }
            Scope::Before(waiting) => waiting.contains(&access),
        }
    }

    /// Those of `pending` that one of the accesses has to wait for.
    fn awaited(&mut self, accesses: &[ValueId], pending: &[Pending]) -> Vec<Pending> {
        pending.iter().filter(|it| accesses.iter().any(|&access| self.waits_for(access, it))).cloned().collect()
    }

    fn join_all(&mut self, pending: &[Pending], region: RegionId) -> Option<ValueId> {
        self.function.join(tokens(pending, |_| true), &[], region)
    }

    fn access(&mut self, id: ValueId, region: RegionId, pending: &mut Vec<Pending>) {
        let conflicts = tokens(&self.awaited(&[id], pending), |_| true);
        self.function.line.clone_from(&self.function.values[id].line);
        let order = self.function.join(conflicts, &self.function.strict_inputs(id), region);
        if let (Some(order), Def::Compute { operands, .. }) = (order, &mut self.function.values[id].def) {
            operands.pop();
            operands.push(order);
        }
        let writes = self.dependence.accesses.all[&id].writes;
        let token = if writes { id } else { self.function.add(Def::Done(id), Type::None, region) };
        pending.push(Pending { token, writes, scope: Scope::After(vec![id]) });
    }

    /// It leaves out what `given` follows.
    fn summary(&mut self, pending: &[Pending], given: Option<ValueId>, region: RegionId) -> Summary {
        let writes = self.function.join(tokens(pending, |it| it.writes), given.as_slice(), region);
        let given = Vec::from_iter(given.into_iter().chain(writes));
        [self.function.join(tokens(pending, |it| !it.writes), &given, region), writes]
    }

    fn branch(&mut self, arms: [RegionId; 2], effects: &[Vec<Effect>; 2], pending: &mut Vec<Pending>) {
        let before = pending.len();
        let mut parts = Vec::new();
        let summaries = [0, 1].map(|lane| {
            self.walk(&effects[lane], arms[lane], pending);
            let summary = self.summary(&pending[before..], None, arms[lane]);
            parts.extend(pending.drain(before..));
            summary
        });
        let nothing = self.function.literal(Type::None, 0);
        let merged = [0, 1].map(|kind| {
            let lanes = summaries.map(|summary| summary[kind]);
            (lanes != [None, None]).then(|| self.function.merge(arms, lanes.map(|lane| lane.unwrap_or(nothing))))
        });
        sum_up(pending, merged, &parts);
    }

    /// The accesses that a later iteration may meet, and those that may meet an earlier one.
    fn across_iterations(&mut self, id: LoopId, accesses: &[ValueId]) -> [BTreeSet<ValueId>; 2] {
        let [mut sources, mut targets] = [BTreeSet::new(), BTreeSet::new()];
        for &earlier in accesses {
            for &later in accesses {
                if !(sources.contains(&earlier) && targets.contains(&later))
                    && self.dependence.may_meet(self.function, earlier, later, Some(id))
                {
                    sources.insert(earlier);
                    targets.insert(later);
                }
            }
        }
        [sources, targets]
    }

    /// The tokens by which these accesses of a loop wait for what came before it.
    fn entering(&mut self, accesses: &[ValueId], pending: &[Pending], around: RegionId) -> Vec<Pending> {
        let awaited = self.awaited(accesses, pending);
        let mut entering = Vec::new();
        for (writes, token) in [false, true].into_iter().zip(self.summary(&awaited, None, around)) {
            let Some(token) = token else { continue };
            let waits =
                |&access: &ValueId| awaited.iter().any(|it| (writes || !it.writes) && self.waits_for(access, it));
            entering.push(Pending {
                token,
                writes,
                scope: Scope::Before(accesses.iter().copied().filter(waits).collect()),
            });
        }
        entering
    }

    fn repeat(&mut self, id: LoopId, header: &[Effect], body: &[Effect], pending: &mut Vec<Pending>) {
        let (header_region, body_region) = (self.function.loops[id].header, self.function.loops[id].body);
        let (around, nothing) = (self.function.around(id), self.function.literal(Type::None, 0));
        let accesses = [self.accesses_in(header), self.accesses_in(body)].concat();
        let [sources, targets] = self.across_iterations(id, &accesses);
        let (waiting, free): (Vec<_>, Vec<_>) = accesses.iter().partition(|&access| targets.contains(access));

        let mut inside = self.entering(&free, pending, around);
        let carried = (!waiting.is_empty()).then(|| {
            let awaited = self.awaited(&waiting, pending);
            let before = self.join_all(&awaited, around).unwrap_or(nothing);
            self.function.carry(id, before)
        });
        inside.extend(carried.map(|token| Pending { token, writes: true, scope: Scope::Before(targets) }));
        let from_outside = inside.len();

        self.walk(header, header_region, &mut inside);
        let last = match carried {
            Some(_) => [None, self.join_all(&inside[from_outside - 1..], header_region)],
            None => self.summary(&inside[from_outside..], None, header_region),
        };
        let in_header = inside.len();
        self.walk(body, body_region, &mut inside);
        let next = carried.and_then(|carried| {
            let is_source = |it: &Pending| it.accesses().iter().any(|access| sources.contains(access));
            let next = self.function.join(tokens(&inside, is_source), &[], body_region);
            self.function.set_next(carried, next.unwrap_or(nothing));
            next
        });
        // What the carried token does not follow is counted off as it finishes.
        let each = self.summary(&inside[from_outside..], next, body_region);

        let ended = &inside[from_outside..if carried.is_some() { inside.len() } else { in_header }];
        sum_up(pending, last.map(|token| Some(self.function.exit(id, token?))), ended);
        let drained =
            each.map(|token| Some(self.function.add(Def::Drained { of: id, token: token? }, Type::None, around)));
        sum_up(pending, drained, &inside[from_outside..]);
    }
}
