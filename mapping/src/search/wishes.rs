//! Rules that may be broken at a price.
//!
//! The search first insists on all that counting allows, heaviest first, so that annealing sees them. If that leaves
//! some unmet, exact repair looks for the least weight that has to be.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::RuleId;
use loom_model::{Problem, Solution};

use super::ground::Ground;
use super::mend::{Aim, Mender};
use super::{Solver, improve};
use crate::answer::Failure;
use crate::refute_by_counting;

const WORK: usize = 40_000;

impl Solver<'_> {
    pub(crate) fn search_with_wishes(&self, attempt: usize, problem: &Problem) -> Result<Solution, Failure> {
        let hoped = self.hopeful(problem).and_then(|hopeful| self.search(attempt, &hopeful).ok());
        let solution = hoped.map_or_else(|| self.search(attempt, problem), Ok)?;
        if problem.unmet_wishes(&solution).next().is_none() {
            return Ok(solution);
        }

        let merged = problem.reduced();
        let ground = Ground::new(self, attempt, &merged, None).map_err(Failure::GaveUp)?;
        let former = Former::new(ground.problem, merged.merge(&solution), |_| false);
        let mut mender = Mender::new(&ground, &former, Aim::MostWishes);
        mender.run(self.settings.scaled(WORK));
        match mender.conclude() {
            Ok(better) if better != former.solution => Ok(ground.restored(&improve::refine(&ground, &better)?)),
            _ => Ok(solution),
        }
    }

    /// The problem that insists on all the wishes that counting allows, if there are any.
    pub(crate) fn hopeful(&self, problem: &Problem) -> Option<Problem> {
        let mut wishes = Vec::from_iter(problem.rules.ids().filter(|&rule| problem.rules[rule].weight.is_some()));
        wishes.sort_by_key(|&rule| Reverse(problem.rules[rule].weight));
        let mut granted = BTreeSet::new();
        self.grant(problem, &wishes, &mut granted);
        (!granted.is_empty()).then(|| problem.insisting_on(|rule| granted.contains(&rule)))
    }

    /// Adds those of `wishes` that no count refutes, together with those before them.
    fn grant(&self, problem: &Problem, wishes: &[RuleId], granted: &mut BTreeSet<RuleId>) {
        if wishes.is_empty() || self.settings.stop.is_due() {
            return;
        }
        let with_all = problem.insisting_on(|rule| granted.contains(&rule) || wishes.contains(&rule));
        if refute_by_counting(&with_all).is_none() {
            granted.extend(wishes);
        } else if wishes.len() > 1 {
            wishes.chunks(wishes.len().div_ceil(2)).for_each(|half| self.grant(problem, half, granted));
        }
    }
}

/// The price of the wishes that a solution leaves unmet.
pub(crate) fn unmet_weight(problem: &Problem, solution: &Solution) -> u64 {
    problem.unmet_wishes(solution).filter_map(|rule| rule.weight).map(u64::from).sum()
}
