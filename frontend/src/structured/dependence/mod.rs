//! Whether two accesses may touch the same byte.
//!
//! The cheapest test that settles it is used: what the pointers derive from, the linear test, a search for a small
//! example in which they do, and last Z3. Whatever is not proved apart may meet.

mod factor;
mod formula;
mod integers;
mod meeting;
mod sample;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use loom_solvers::{Budget, Outcome, Stop, smt};

use self::formula::Formula;
use super::alias::Accesses;
use super::{Function, LoopId, ValueId};

/// Limits for one kernel, which keep a large or a baffling one quick to compile.
const MAX_FORMULAS: usize = 2000;
const MAX_SOLVES: usize = 64;
const MAX_UNDECIDED: usize = 3;
const WORK_PER_SOLVE: u32 = 500;

pub(super) struct Dependence {
    pub(super) accesses: Accesses,
    pairs: HashMap<(ValueId, ValueId, Option<LoopId>), bool>,
    formulas: HashMap<Formula, bool>,
    solves: usize,
    undecided: usize,
}

impl Dependence {
    pub(super) fn of(function: &Function) -> Self {
        let accesses = Accesses::of(function);
        Self { accesses, pairs: HashMap::new(), formulas: HashMap::new(), solves: 0, undecided: 0 }
    }

    /// Whether the two may conflict when `later` is in a later iteration of the loop `across`, and in the same one of
    /// each loop around that. With no such loop, it is in the same iteration of each loop that has them both.
    pub(super) fn may_meet(
        &mut self,
        function: &Function,
        earlier: ValueId,
        later: ValueId,
        across: Option<LoopId>,
    ) -> bool {
        let (a, b) = (&self.accesses.all[&earlier], &self.accesses.all[&later]);
        let is_plainly_apart = || match across {
            Some(of) => a.footprint.is_apart_across(&b.footprint, function, of),
            None => a.footprint.is_apart_from(&b.footprint),
        };
        if !self.accesses.may_conflict(a, b) || is_plainly_apart() {
            return false;
        } else if let Some(&known) = self.pairs.get(&(earlier, later, across)) {
            return known;
        } else if self.pairs.len() == MAX_FORMULAS || self.is_spent() {
            return true;
        }
        let formula = meeting::formula(function, [(earlier, &a.footprint), (later, &b.footprint)], across);
        let may_meet = self.formulas.get(&formula).copied().unwrap_or_else(|| self.may_hold(&formula));
        self.formulas.insert(formula, may_meet);
        self.pairs.insert((earlier, later, across), may_meet);
        may_meet
    }

    /// Integers suit products of sizes and counters, on which bit-vectors are hopeless, but leave out work on bits.
    fn may_hold(&mut self, formula: &Formula) -> bool {
        sample::finds_example(formula)
            || !(self.refutes(|| integers::assertions(formula))
                || formula.needs_bits() && self.refutes(|| formula.on_bit_vectors()))
    }

    fn is_spent(&self) -> bool {
        self.solves == MAX_SOLVES || self.undecided == MAX_UNDECIDED
    }

    fn refutes(&mut self, assertions: impl FnOnce() -> Vec<smt::ast::Bool>) -> bool {
        if self.is_spent() {
            return false;
        }
        let outcome = smt::solve_small(&assertions(), Budget { work: WORK_PER_SOLVE, stop: &Stop::default() });
        self.solves += 1;
        self.undecided += usize::from(matches!(outcome, Outcome::Unknown(_)));
        matches!(outcome, Outcome::Infeasible(()))
    }
}
