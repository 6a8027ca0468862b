//! Satisfying as many wanted literals as can be, by following unsat cores.

use std::collections::{BTreeMap, BTreeSet};

use loom_solvers::{Assignment, Clauses, Lit, Outcome, sat};

use crate::Settings;

/// A solve counts as one conflict for each so many of its assumptions.
const ASSUMPTIONS_PER_WORK: usize = 100;
/// A conflict takes longer in a larger model, and counts once more for each so many variables.
const VARIABLES_PER_WORK: usize = 15_000;
/// Conflicts for making a core smaller.
const TRIMMING: usize = 100;

pub(crate) struct Cores<'a> {
    pub(crate) solver: sat::Solver,
    settings: &'a Settings,
    work: &'a mut usize,
}

/// Why there is no assignment.
pub(crate) enum Halt {
    /// The clauses have none.
    Refuted,
    OutOfWork,
}

pub(crate) struct Compromise {
    pub(crate) assignment: Assignment,
    /// The wanted literals that were given up, or might have been. All others hold.
    pub(crate) disputed: BTreeSet<Lit>,
}

impl<'a> Cores<'a> {
    pub(crate) fn new(settings: &'a Settings, work: &'a mut usize) -> Self {
        Self { solver: sat::Solver::default(), settings, work }
    }

    fn solve_within(&mut self, assumptions: &[Lit], conflicts: usize) -> Outcome<Assignment, Vec<Lit>> {
        let (before, price) = (self.solver.work_done(), 1 + self.solver.variables() / VARIABLES_PER_WORK);
        let outcome = self.solver.solve(assumptions, self.settings.budget(conflicts.min(self.work.div_ceil(price))));
        let spent = price * (self.solver.work_done() - before + 1) as usize + assumptions.len() / ASSUMPTIONS_PER_WORK;
        *self.work = self.work.saturating_sub(spent);
        outcome
    }

    /// An assignment, or else a core that is not empty.
    fn solve(&mut self, assumptions: &[Lit]) -> Result<Result<Assignment, Vec<Lit>>, Halt> {
        if *self.work == 0 {
            return Err(Halt::OutOfWork);
        }
        let mut core = match self.solve_within(assumptions, *self.work) {
            Outcome::Infeasible(core) => core,
            outcome => return outcome.solution().map(Ok).ok_or(Halt::OutOfWork),
        };
        // Met in the other order, the same conflict often needs fewer of them.
        while core.len() > 1 {
            core.reverse();
            match self.solve_within(&core, TRIMMING) {
                Outcome::Infeasible(smaller) if smaller.len() < core.len() => core = smaller,
                _ => break,
            }
        }
        if core.is_empty() { Err(Halt::Refuted) } else { Ok(Err(core)) }
    }

    /// Finds the greatest weight of `wanted` that can hold, and binds later solves to that weight.
    ///
    /// This is MaxRes: one literal of a core has to go, so it is replaced by literals that say that no second one does.
    pub(crate) fn maximise(&mut self, wanted: impl IntoIterator<Item = (Lit, u32)>) -> Result<Compromise, Halt> {
        let mut weights = BTreeMap::<Lit, u64>::new();
        wanted.into_iter().for_each(|(lit, weight)| *weights.entry(lit).or_default() += u64::from(weight));
        let (mut disputed, mut cores) = (BTreeSet::new(), Vec::<(Vec<Lit>, u64)>::new());
        loop {
            weights.retain(|_, weight| *weight > 0);
            match self.solve(&Vec::from_iter(weights.keys().copied()))? {
                Err(core) => {
                    let least = core.iter().map(|lit| weights[lit]).min().unwrap_or(0);
                    core.iter().for_each(|&lit| _ = weights.entry(lit).and_modify(|weight| *weight -= least));
                    self.solver.clause(core.iter().map(|&lit| !lit));
                    disputed.extend(&core);
                    cores.extend((core.len() > 1).then_some((core, least)));
                }
                Ok(assignment) if cores.is_empty() => {
                    weights.into_keys().for_each(|lit| self.solver.clause([lit]));
                    return Ok(Compromise { assignment, disputed });
                }
                // Cores that share nothing are the easiest to find, so none is replaced until there are no more.
                Ok(_) => {
                    for (core, weight) in std::mem::take(&mut cores) {
                        weights.extend(self.no_second_goes(&core).into_iter().map(|lit| (lit, weight)));
                    }
                }
            }
        }
    }

    fn no_second_goes(&mut self, core: &[Lit]) -> Vec<Lit> {
        let mut all_before = core[0];
        let mut is_not_second = |&lit: &Lit| {
            let (wanted, all_so_far) = (self.solver.variable(true), self.solver.variable(true));
            self.solver.clause([!wanted, lit, all_before]);
            [lit, all_before].into_iter().for_each(|part| self.solver.clause([!all_so_far, part]));
            all_before = all_so_far;
            wanted
        };
        core[1..].iter().map(&mut is_not_second).collect()
    }

    /// Gives up literals until the rest hold: of each core, all those of the earliest tier that it has any of.
    pub(crate) fn concede(&mut self, tiers: &[Vec<Lit>]) -> Result<Compromise, Halt> {
        let ranked = tiers.iter().enumerate().flat_map(|(tier, lits)| lits.iter().map(move |&lit| (lit, tier)));
        let (mut tier_of, mut disputed) = (BTreeMap::from_iter(ranked), BTreeSet::new());
        loop {
            match self.solve(&Vec::from_iter(tier_of.keys().copied()))? {
                Ok(assignment) => return Ok(Compromise { assignment, disputed }),
                Err(mut core) => {
                    let earliest = core.iter().map(|lit| tier_of[lit]).min();
                    core.retain(|lit| Some(tier_of[lit]) == earliest);
                    core.iter().for_each(|lit| _ = tier_of.remove(lit));
                    disputed.extend(core);
                }
            }
        }
    }
}
