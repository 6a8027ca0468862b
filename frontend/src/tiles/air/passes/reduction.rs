//! `air-dependency-canonicalize`: the transitive reduction of the graph of tokens.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::WAIT;
use crate::tiles::ir::{Op, Renaming, Value, remove_unused};

/// For each token, others that have been given whenever it has.
#[derive(Default)]
struct Implied(FxHashMap<Value, Vec<Value>>);

pub(crate) fn reduce(module: &mut Op) {
    let (facts, mut implied, mut renaming) = (Facts::of(module), Implied::default(), Renaming::default());
    implied.learn(module, &facts);
    module.walk_mut(&mut |op| {
        let all = indexmap::IndexSet::<_>::from_iter(
            op.dependencies().iter().map(|it| renaming.get(it).unwrap_or(it).clone()),
        );
        let indirect = implied.before(all.iter());
        op.set_dependencies(all.into_iter().filter(|it| !indirect.contains(it)));
        if let (true, [only], Some(token)) = (op.is(WAIT), op.dependencies(), op.token()) {
            renaming.insert(token.clone(), only.clone());
        }
    });
    module.rename(&renaming);
    remove_unused(module, &|op| op.is(WAIT) && (op.token().is_some() || op.operands.is_empty()));
}

impl Implied {
    /// All that any of these imply.
    fn before<'v>(&self, tokens: impl Iterator<Item = &'v Value>) -> FxHashSet<Value> {
        let (mut found, mut open) = (FxHashSet::default(), Vec::from_iter(tokens.cloned()));
        while let Some(token) = open.pop() {
            open.extend(self.0.get(&token).into_iter().flatten().filter(|&it| found.insert(it.clone())).cloned());
        }
        found
    }

    /// What each of these is, or implies.
    fn common(&self, tokens: &[&Value]) -> Vec<Value> {
        let closures = tokens.iter().map(|&token| {
            self.before([token].into_iter()).into_iter().chain([token.clone()]).collect::<FxHashSet<_>>()
        });
        closures.reduce(|a, b| &a & &b).into_iter().flatten().collect()
    }

    fn learn(&mut self, op: &Op, facts: &Facts) {
        self.0.extend(op.token().map(|token| (token.clone(), op.dependencies().into())));
        op.children().for_each(|op| self.learn(op, facts));
        let yielded = |at: usize| Vec::from_iter(op.blocks().filter_map(|block| block.ops.last()?.operands.get(at)));
        let given = &op.operands[op.operands.len().saturating_sub(op.results.len())..];
        for (at, result) in op.results.iter().enumerate().filter(|(_, it)| op.can_carry() && it.is_token()) {
            if op.name.ends_with(".if") {
                self.0.insert(result.clone(), self.common(&yielded(at)));
            } else if let (Some(carried), [next]) =
                (op.arguments().get(1 + at).filter(|_| op.name.ends_with(".for")), &yielded(at)[..])
            {
                // By induction, a token that each iteration hands on implies the one that the loop began with.
                if *next == carried || self.before([*next].into_iter()).contains(carried) {
                    self.0.insert(carried.clone(), vec![given[at].clone()]);
                }
                let runs = facts.range(op).is_some_and(|(.., count)| count > 0);
                self.0.insert(
                    result.clone(),
                    if runs { vec![(*next).clone()] } else { self.common(&[next, &given[at]]) },
                );
            }
        }
    }
}
