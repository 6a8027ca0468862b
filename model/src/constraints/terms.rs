//! Shapes of condition that clauses and ties share, and the limit on those that grow faster than the text.

use std::cell::Cell;

use crate::Error;
use crate::problem::{Condition, Fact, FlagId, FusionId};

/// The most terms about pairs of ops, nets or choices that one set may need.
const MAX_TERMS: usize = 250_000;

#[derive(Default)]
pub(super) struct Allowance {
    spent: Cell<usize>,
}

impl Allowance {
    /// To be called before the terms are made. `purpose` completes "it takes too many terms to".
    pub(super) fn spend(&self, terms: usize, purpose: &str) -> Result<(), Error> {
        let spent = self.spent.get().saturating_add(terms);
        if spent > MAX_TERMS {
            let cause = format!("the set would need more than {MAX_TERMS} terms to {purpose}");
            return Err(Error::unsupported(cause).help("select fewer, or narrow them down with hard clauses"));
        }
        self.spent.set(spent);
        Ok(())
    }
}

pub(super) fn flag(id: FlagId) -> Condition {
    Condition::Is(Fact::Flag(id))
}

pub(super) fn fused(fusions: impl IntoIterator<Item = FusionId>) -> Condition {
    let mut fusions = Vec::from_iter(fusions);
    fusions.sort_unstable();
    fusions.dedup();
    if fusions.is_empty() { Condition::FALSE } else { Condition::Is(Fact::Fused(fusions)) }
}

/// By halves, which takes n log n terms where pairs would take n squared.
pub(super) fn at_most_one(facts: &[Fact]) -> Condition {
    if facts.len() < 2 {
        return Condition::TRUE;
    }
    let (left, right) = facts.split_at(facts.len() / 2);
    let none = |half: &[Fact]| Condition::all(half.iter().cloned().map(Condition::IsNot));
    Condition::all([Condition::any([none(left), none(right)]), at_most_one(left), at_most_one(right)])
}

/// How many terms [`at_most_one`] takes, at most.
pub(super) fn at_most_one_terms(facts: usize) -> usize {
    facts * facts.next_power_of_two().ilog2() as usize
}
