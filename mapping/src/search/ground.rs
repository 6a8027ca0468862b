//! What all searches of one reduced problem share, whatever their covers.

use std::collections::BTreeSet;

use loom_encoders::{Distances, Domains, Survey};
use loom_model::problem::{Condition, Covered, Fact, FlagId, FusionId, Hop, Merged, NetId};
use loom_model::{IdVec, Problem, Solution};

use super::Solver;
use super::stages::{Search, graded};
use crate::Shortfall;

pub(crate) struct Ground<'a> {
    pub(crate) solver: &'a Solver<'a>,
    pub(crate) problem: &'a Problem,
    /// Which of the goal's attempts it is.
    attempt: usize,
    merged: &'a Merged,
    /// The lanes that nets should get, where they have a choice.
    lanes: Option<&'a IdVec<NetId, Vec<Hop>>>,
    distances: Distances,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(
        solver: &'a Solver<'a>,
        attempt: usize,
        merged: &'a Merged,
        lanes: Option<&'a IdVec<NetId, Vec<Hop>>>,
    ) -> Result<Self, Shortfall> {
        if merged.problem.junctions.len() > Survey::MAX_JUNCTIONS {
            return Err(Shortfall::FabricTooLarge(Survey::MAX_JUNCTIONS));
        }
        Ok(Self { solver, problem: &merged.problem, attempt, merged, lanes, distances: Distances::default() })
    }

    /// A solution of the problem as it was before it was reduced.
    pub(crate) fn restored(&self, solution: &Solution) -> Solution {
        match self.lanes {
            Some(lanes) => self.merged.assign_lanes_like(solution, lanes),
            None => self.merged.assign_lanes(solution),
        }
    }

    fn slowdown(&self, solution: &Solution) -> f64 {
        let goal = self.solver.goal;
        if goal.is_timed() { goal.slowdown(self.attempt, &self.restored(solution)) } else { 1.0 }
    }

    pub(crate) fn graded_slowdown(&self, solution: &Solution) -> u64 {
        graded(self.slowdown(solution))
    }

    /// Runs a search under one cover. Its solutions may break rules.
    pub(crate) fn under<T>(&self, cover: &[FusionId], work: impl FnOnce(&Covered, &Search) -> T) -> T {
        self.on(&self.problem.covered(cover), false, work)
    }

    /// The same from a legal solution, for a search whose solutions meet every rule and wish that this one does.
    pub(crate) fn starting_from<T>(&self, solution: &Solution, work: impl FnOnce(&Covered, &Search) -> T) -> T {
        let is_met = |rule| self.problem.holds(&self.problem.rules[rule].condition, solution);
        self.on(&self.problem.insisting_on(is_met).covered(&solution.cover), true, work)
    }

    fn on<T>(&self, covered: &Covered, heeds_rules: bool, work: impl FnOnce(&Covered, &Search) -> T) -> T {
        let Solver { goal, settings, on_progress } = *self.solver;
        let survey = &Survey::new(&covered.problem, Domains::new(&covered.problem), &self.distances);
        let slowdown = &|solution: &Solution| self.slowdown(&covered.uncover(solution));
        work(covered, &Search { survey, pace: &goal.pace(covered), slowdown, heeds_rules, settings, on_progress })
    }

    /// The fusions that some task cannot do without come first, and then those that gain most.
    pub(crate) fn greedy_cover(&self, gains: &IdVec<FusionId, f64>) -> Vec<FusionId> {
        let problem = self.problem;
        let is_needed = |id: FusionId| problem.fusions[id].tasks.iter().any(|&task| problem.sites_of(task).is_empty());
        let mut wanted = Vec::from_iter(gains.ids().filter(|&id| gains[id] > 0.0 || is_needed(id)));
        wanted.sort_by(|&a, &b| is_needed(b).cmp(&is_needed(a)).then(gains[b].total_cmp(&gains[a])));
        let mut fused = BTreeSet::new();
        wanted.retain(|&id| {
            let tasks = &problem.fusions[id].tasks;
            !tasks.is_empty() && tasks.iter().all(|it| !fused.contains(it)) && tasks.iter().all(|&it| fused.insert(it))
        });
        wanted.sort_unstable();
        wanted
    }
}

/// `flags`, with each set or cleared that a rule plainly demands to be. Of a choice of flags, the first is taken.
pub(crate) fn dictated_flags(problem: &Problem, flags: &BTreeSet<FlagId>) -> BTreeSet<FlagId> {
    let mut flags = flags.clone();
    for must in problem.musts() {
        match must {
            Condition::Is(Fact::Flag(flag)) => _ = flags.insert(*flag),
            Condition::IsNot(Fact::Flag(flag)) => _ = flags.remove(flag),
            Condition::Any(choices) => {
                let flag = |it: &Condition| if let Condition::Is(Fact::Flag(flag)) = *it { Some(flag) } else { None };
                let choices = choices.iter().map(flag).collect::<Option<Vec<_>>>().unwrap_or_default();
                if !choices.iter().any(|choice| flags.contains(choice)) {
                    flags.extend(choices.first());
                }
            }
            _ => {}
        }
    }
    flags
}
