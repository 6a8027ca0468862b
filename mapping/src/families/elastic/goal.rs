//! Cycles as the goal of a search, and the last decisions that serve it: the buffers.

use std::collections::BTreeSet;

use loom_model::problem::{Covered, NetId};
use loom_model::timing::{Bounds, Loop, hundredths, loops};
use loom_model::{Decisions, Elastic, Homes, Problem, Solution};

use super::balance::{balance, balance_quickly};
use super::pace::pace;
use crate::Settings;
use crate::search::Goal;
use crate::search::pace::Pace;
use crate::timing::{self, Flow};

const BALANCE_WORK: usize = 2_000;
/// A loop with a limit on its interval weighs at least this many times the heaviest, and exceeding it costs this factor.
const LIMITED: f64 = 2.0;

pub(super) struct FewCycles<'a> {
    pub(super) elastic: &'a Elastic<'a>,
    pub(super) attempts: Vec<(Problem, Homes)>,
    /// None for a bare graph with no limit, whose goal is short routes alone.
    loops: Vec<Loop>,
    bounds: Bounds<'a>,
    /// The cycles of a launch, if every loop met its bound.
    least: f64,
}

impl<'a> FewCycles<'a> {
    pub(super) fn new(elastic: &'a Elastic, former: Option<&Homes>) -> Self {
        let is_timed = !elastic.graph.is_bare() || !elastic.ii_limits.is_empty();
        let (mut loops, bounds) = (if is_timed { loops(elastic.graph) } else { Vec::new() }, Bounds::new(elastic));
        let heaviest = loops.iter().map(|it| it.weight).fold(0.0, f64::max);
        let is_limited = |it: &&mut Loop| elastic.ii_limits.iter().any(|limit| limit.loops.contains(&it.id));
        loops.iter_mut().filter(is_limited).for_each(|it| it.weight = LIMITED * heaviest);
        let least = loops.iter().map(|it| it.weight * bounds.of(it)).sum();
        Self { elastic, attempts: elastic.narrowed(former), loops, bounds, least }
    }

    pub(super) fn decide(&self, attempt: usize, solution: Solution) -> Decisions {
        self.elastic.decide(solution, self.attempts[attempt].1.clone())
    }

    pub(super) fn balanced(
        &self,
        mut decisions: Decisions,
        may_change: &dyn Fn(NetId) -> bool,
        settings: &Settings,
    ) -> Decisions {
        let budget = settings.has_solvers().then(|| settings.budget(settings.scaled(BALANCE_WORK)));
        if !self.elastic.graph.is_bare() {
            balance(self.elastic, &self.loops, &mut decisions, may_change, budget);
        }
        decisions
    }

    /// The decisions with no buffer on that a constraint does not ask for.
    pub(super) fn unbuffered(&self, decisions: &Decisions) -> Decisions {
        let fixed = decisions.buffered.iter().copied().filter(|&fifo| self.elastic.is_buffer_fixed(fifo));
        Decisions { buffered: BTreeSet::from_iter(fixed), ..decisions.clone() }
    }

    /// The cycles of legal decisions, over the fewest that any could have.
    pub(super) fn slowdown_of(&self, decisions: &Decisions) -> f64 {
        self.judge(decisions, |_| {})
    }

    fn judge(&self, decisions: &Decisions, prepare: impl FnOnce(&mut Flow)) -> f64 {
        let penalty = |interval: &dyn Fn(&Loop) -> f64| {
            let limits = self.elastic.ii_limits.iter();
            let exceeded = limits.filter(|limit| {
                self.loops.iter().any(|it| limit.loops.contains(&it.id) && hundredths(interval(it)) > limit.at_most)
            });
            LIMITED.powi(exceeded.count().min(8) as i32)
        };
        if self.loops.is_empty() {
            return 1.0;
        } else if self.elastic.graph.is_bare() {
            let interval = |it: &Loop| timing::bare_estimate(self.elastic, decisions, it).ii;
            return self.loops.iter().map(|it| it.weight * interval(it)).sum::<f64>() / self.least * penalty(&interval);
        }
        let Some(mut flow) = Flow::new(self.elastic, decisions) else { return 1.0 };
        prepare(&mut flow);
        flow.cost(&self.loops) / self.least * penalty(&|it| flow.estimate(it).ii)
    }
}

impl Goal for FewCycles<'_> {
    fn is_timed(&self) -> bool {
        !self.loops.is_empty()
    }

    fn pace(&self, covered: &Covered) -> Pace {
        pace(self.elastic, &self.bounds, &self.loops, covered)
    }

    fn slowdown(&self, attempt: usize, solution: &Solution) -> f64 {
        self.judge(&self.decide(attempt, solution.clone()), |flow| balance_quickly(flow, &self.loops))
    }
}
