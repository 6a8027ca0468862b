//! `air-dependency`: makes ops asynchronous, each waiting for the earlier ones that it conflicts with.
//!
//! That covers reads after writes, writes after reads and writes, and the order of the puts or the gets of one channel.

use crate::tiles::air::effects::{Effect, Resource, effects};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{EXECUTE, WAIT};
use crate::tiles::air::tokens::{carry, join};
use crate::tiles::ir::{Op, Renaming, TOKEN, Value};

/// What may still be under way, each with the token that says when it no longer is.
pub(super) type Pending = Vec<(Effect, Value)>;

pub(super) struct Orderer<'a> {
    pub(super) facts: &'a Facts,
    /// Whether an iteration waits only for what it conflicts with in the one before, and the bodies of herds stay as they are.
    pub(super) overlaps_iterations: bool,
}

pub(crate) fn add_dependencies(module: &mut Op) {
    let facts = Facts::of(module);
    let orderer = Orderer { facts: &facts, overlaps_iterations: false };
    let is_of_air = |op: &&mut Op| {
        op.is("func.func") && op.blocks().count() == 1 && op.walk().any(|it| it.name.starts_with("air."))
    };
    for function in module.block_mut().ops.iter_mut().filter(is_of_air) {
        let ops = &mut function.block_mut().ops;
        let (last, mut pending) = (ops.pop(), Pending::new());
        orderer.order(ops, &mut pending);
        wait(tokens(&pending), ops);
        ops.extend(last);
    }
}

pub(super) fn tokens(pending: &Pending) -> Vec<Value> {
    indexmap::IndexSet::<_>::from_iter(pending.iter().map(|it| it.1.clone())).into_iter().collect()
}

fn wait(tokens: Vec<Value>, ops: &mut Vec<Op>) {
    ops.extend((!tokens.is_empty()).then(|| Op::new(WAIT, tokens)));
}

fn conflicting(pending: &Pending, effects: &[Effect]) -> Vec<Value> {
    tokens(
        &pending.iter().filter(|(earlier, _)| effects.iter().any(|it| it.conflicts_with(earlier))).cloned().collect(),
    )
}

fn add(pending: &mut Pending, effects: Vec<Effect>, token: &Value) {
    pending.retain(|(earlier, _)| !effects.iter().any(|it| it.covers(earlier)));
    // An op with no effect still has to be waited for at the end.
    let idle =
        effects.is_empty().then(|| Effect { resource: Resource::Cores(String::new()), writes: false, span: None });
    pending.extend(effects.into_iter().chain(idle).map(|effect| (effect, token.clone())));
}

/// The op in an `air.execute`, which now defines its results.
fn executed(mut op: Op) -> Op {
    let results = std::mem::take(&mut op.results);
    op.results = results.iter().map(Value::twin).collect();
    let terminator = (!results.is_empty()).then(|| Op::new("air.execute_terminator", op.results.clone()));
    Op { results, ..Op::new(EXECUTE, []).placed_as(&op) }
        .around(Vec::new(), [op].into_iter().chain(terminator).collect())
}

impl Orderer<'_> {
    pub(super) fn order(&self, ops: &mut Vec<Op>, pending: &mut Pending) {
        for mut op in std::mem::take(ops) {
            let own = effects(&op, self.facts);
            let is_coarse = |op: &Op| {
                op.takes_tokens() || op.name.starts_with("linalg.") || op.is("func.call") || op.is("memref.alloc")
            };
            if op.is(WAIT) || own.is_empty() && !op.walk().any(Op::takes_tokens) {
                ops.push(op);
            } else if op.can_carry() && op.walk().any(is_coarse) {
                self.order_region(op, own, pending, ops);
            } else if op.takes_tokens() || op.is("memref.alloc") || op.results.is_empty() && !op.is_terminator() {
                if op.is_hierarchy() && !self.overlaps_iterations {
                    self.order(&mut op.block_mut().ops, &mut Pending::new());
                }
                let mut op = if op.takes_tokens() { op } else { executed(op) };
                if op.token().is_none() {
                    // All that follows a synchronous op also follows what that waits for.
                    wait(op.operands.iter().filter(|it| it.is_token()).cloned().collect(), ops);
                }
                op.wait_also_for(conflicting(pending, &own));
                // What talks to a herd that runs beside it is ordered by their channels, and must not wait for its end.
                let is_beside =
                    op.is_hierarchy() && op.token().is_some() && op.walk().any(|it| it.get("chan_name").is_some());
                let own = own.into_iter().filter(|it| !is_beside || !matches!(it.resource, Resource::Buffer(_)));
                add(pending, own.collect(), &op.make_async());
                ops.push(op);
            } else {
                // Whatever uses its results has no token to wait for, so it stays synchronous.
                wait(conflicting(pending, &own), ops);
                ops.push(op);
            }
        }
    }

    fn order_region(&self, mut op: Op, own: Vec<Effect>, pending: &mut Pending, ops: &mut Vec<Op>) {
        let given = Vec::from_iter(op.results.iter().filter(|it| it.is_token()).cloned());
        if !given.is_empty() && is_asynchronous(&op, self.facts) {
            let before = conflicting(pending, &own).into_iter().filter(|token| !op.uses(token)).collect();
            begin_after(&mut op, before, ops);
            ops.push(op);
            return add(pending, own, &join(given, TOKEN, ops));
        }
        // Each group of effects has one token to carry.
        let mut groups = Vec::<Vec<Effect>>::new();
        for effect in own.iter().cloned() {
            match groups.iter_mut().find(|it| !self.overlaps_iterations || it[0].resource == effect.resource) {
                Some(group) => group.push(effect),
                None => groups.push(vec![effect]),
            }
        }
        groups.resize(groups.len().max(1), Vec::new());
        let before = Vec::from_iter(groups.iter().map(|group| join(conflicting(pending, group), TOKEN, ops)));
        let after = carry(&mut op, &before, |ops, start| {
            // A start counts as a write, so that reads wait for it too.
            let mut inside = match self.overlaps_iterations {
                true => groups
                    .iter()
                    .zip(&start)
                    .flat_map(|(group, it)| {
                        group.iter().map(|effect| (Effect { writes: true, ..effect.clone() }, it.clone()))
                    })
                    .collect(),
                false => vec![(Effect::ANY, start[0].clone())],
            };
            self.order(ops, &mut inside);
            let is_of = |group: &[Effect], effect: &Effect| {
                !self.overlaps_iterations || group.first().is_none_or(|it| it.resource == effect.resource)
            };
            let ends = groups
                .iter()
                .map(|group| inside.iter().filter(|it| is_of(group, &it.0)).map(|it| it.1.clone()).collect::<Vec<_>>());
            ends.map(|ends| join(ends, TOKEN, ops)).collect()
        });
        groups.into_iter().zip(&after).for_each(|(group, token)| add(pending, group, token));
        ops.push(op);
    }
}

/// Holds back a loop or a branch that has tokens of its own: by way of those that it takes, if it takes any.
fn begin_after(op: &mut Op, before: Vec<Value>, ops: &mut Vec<Op>) {
    let starts = Vec::from_iter(op.operands.iter().filter(|it| it.is_token()).cloned());
    if starts.is_empty() || before.is_empty() {
        return wait(before, ops);
    }
    let later = |start: Value| (start.clone(), join([start].into_iter().chain(before.clone()), TOKEN, ops));
    op.rename(&Renaming::from_iter(starts.into_iter().map(later)));
}

/// Whether all that a loop or a branch does is done by ops with tokens.
fn is_asynchronous(op: &Op, facts: &Facts) -> bool {
    op.children().all(|op| match op.can_carry() {
        true => is_asynchronous(op, facts),
        false => op.token().is_some() || effects(op, facts).is_empty(),
    })
}
