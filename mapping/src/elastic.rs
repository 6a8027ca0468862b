//! Mapping a graph on an elastic fabric: the search, with cycles as its goal, and then the buffers.

use loom_model::problem::Covered;
use loom_model::timing::{Bounds, Loop, loops};
use loom_model::{Decisions, Elastic, Homes, Problem, Solution, Violation};

use crate::covers::{Goal, Solver, conclude};
use crate::timing::{self, Flow, Pace};
use crate::{Answer, Progress, Settings, Shortfall, Strategy};

const BALANCE_WORK: usize = 2_000;

struct FewCycles<'a> {
    elastic: &'a Elastic<'a>,
    attempts: Vec<(Problem, Homes)>,
    /// None for a bare graph, whose goal is short routes alone.
    loops: Vec<Loop>,
    bounds: Bounds<'a>,
    /// The cycles of a launch, if every loop met its bound.
    least: f64,
}

/// Searches for all the decisions of a mapping, on the current rayon pool.
pub fn map(elastic: &Elastic, settings: &Settings, on_progress: &(dyn Fn(Progress) + Sync)) -> Answer<Decisions> {
    let (loops, bounds) =
        (if elastic.graph.is_bare() { Vec::new() } else { loops(elastic.graph) }, Bounds::new(elastic));
    let least = loops.iter().map(|it| it.weight * bounds.of(it)).sum();
    let goal = FewCycles { elastic, attempts: elastic.narrowed(None), loops, bounds, least };
    let problems = Vec::from_iter(goal.attempts.iter().map(|(problem, _)| problem));
    let (attempt, solution) =
        match (Solver { goal: &goal, settings, on_progress }).first_of(&elastic.problem, &problems) {
            Ok(found) => found,
            Err(answer) => return *answer,
        };

    on_progress(Progress { stage: "balance", done: 0, total: 1 });
    let mut decisions = goal.decide(attempt, solution);
    let budget = (settings.strategy != Strategy::Heuristic).then(|| settings.budget(settings.scaled(BALANCE_WORK)));
    timing::balance(elastic, &goal.loops, &mut decisions, budget);
    match elastic.violations(&decisions).into_iter().next() {
        None => conclude(decisions, settings),
        Some(Violation::Deadlock(cause)) => Answer::incomplete(Shortfall::Deadlocks(cause)),
        Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
    }
}

impl FewCycles<'_> {
    fn decide(&self, attempt: usize, solution: Solution) -> Decisions {
        self.elastic.decide(solution, self.attempts[attempt].1.clone())
    }
}

impl Goal for FewCycles<'_> {
    fn pace(&self, covered: &Covered) -> Pace {
        Pace::new(self.elastic, &self.bounds, &self.loops, covered)
    }

    fn slowdown(&self, attempt: usize, solution: &Solution) -> f64 {
        let flow = (!self.loops.is_empty()).then(|| Flow::new(self.elastic, &self.decide(attempt, solution.clone())));
        let Some(mut flow) = flow.flatten() else { return 1.0 };
        timing::balance_quickly(&mut flow, &self.loops);
        flow.cost(&self.loops) / self.least
    }
}
