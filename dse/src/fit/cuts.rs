//! The side from below: the master proposes, the mapper answers, and each answer becomes a cut.
//!
//! A Hall set becomes a count of seats. Any other refutation is widened to a greatest choice that is still refuted,
//! certified there, and excludes all that is below. A proposal that is neither mapped nor refuted ends the search.

use std::collections::BTreeMap;

use loom_fabric::stock::{Choice, Dial, Feature};
use loom_mapping::{Answer, Effort, Explainer, Strategy, Verdict, refute_by_counting, shrink};
use loom_model::{Decisions, Fabric, Refutation};
use loom_solvers::Outcome;
use loom_solvers::cp::Statistics;
use rayon::prelude::*;

use super::Fit;
use super::choices::Choices;
use super::demands::{Demands, Seats};
use super::descent::Fitting;
use super::master::Master;
use crate::layout::Layout;

/// Areas within this share of each other are equal, since the master's prices are rounded down.
const ROUNDING: f64 = 1e-6;
/// At balanced effort: the work for one proposal, and the work in which the gap has to shrink to this share of what it was.
const STINT: usize = 250_000;
const PROGRESS: f64 = 0.9;
/// What a proposal counts as besides its solve, and a verdict for each of its tasks.
const PROPOSAL: usize = 2_000;
const JUDGED_TASK: usize = 30;
/// Each widening has one over this of an explainer's budget.
const SHARES: usize = 4;

#[derive(Default)]
pub(super) struct Proof {
    pub(super) bound: f64,
    pub(super) is_optimal: bool,
    pub(super) proposals: usize,
    pub(super) cuts: usize,
}

impl Fit<'_> {
    /// Replaces `best` by any proposal with less area that maps.
    pub(super) fn close_in(&self, choices: &Choices, best: &mut Fitting) -> Proof {
        let (mut master, mut proof) = (Master::new(choices, self.costs, best.area), Proof::default());
        if self.kernels.iter().all(|(_, clauses)| clauses.limits_only_intervals()) {
            master.like_lanes_come_in_order();
        }
        let mut counts = BTreeMap::new();
        let mut demand = |master: &mut Master, (seats, count): (Seats, usize)| {
            let is_new = counts.get(&seats).is_none_or(|&known| known < count);
            is_new.then(|| (master.demand_seats(&seats, count), counts.insert(seats, count))).is_some()
        };
        let mut plain = Vec::from_iter(choices.demands.iter().flat_map(Demands::plain_counts));
        plain.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        proof.cuts = plain.into_iter().filter(|count| demand(&mut master, count.clone())).count();

        let stint = self.settings.scaled(STINT);
        let (mut spent, mut gap, mut is_solved) = (0, f64::INFINITY, true);
        while is_solved && spent < stint && !self.settings.stop.is_due() {
            self.report("propose", (100.0 * proof.bound / best.area) as usize, 100);
            let (outcome, Statistics { bound, work }) = master.propose(self.settings.budget(stint));
            let bound = if let Outcome::Infeasible(()) = outcome { f64::INFINITY } else { bound };
            (proof.bound, is_solved) = (proof.bound.max(bound), matches!(outcome, Outcome::Optimal(_)));
            spent += PROPOSAL + work;
            if best.area - proof.bound <= PROGRESS * gap {
                (spent, gap) = (0, best.area - proof.bound);
            }
            let Some(choice) = outcome.solution().filter(|_| bound < best.area * (1.0 - ROUNDING)) else { break };
            proof.proposals += 1;

            let crowded = self.crowded(choices, &choice).into_iter();
            let added = crowded.filter(|count| demand(&mut master, count.clone())).count();
            proof.cuts += added.max(1);
            if added > 0 {
                continue;
            }
            let Some(fabric) = choices.build(&choice).filter(|_| is_solved) else { break };
            let area = self.costs.area(&fabric);
            if area >= best.area * (1.0 - ROUNDING) {
                master.demand_less_than(&choice);
            } else if let Some(refuted) = self.greatest_refuted(choices, &choice, &mut spent) {
                master.demand_more_than(&refuted);
            } else if let Some(layouts) = self.layouts_on(&fabric) {
                master.demand_less_than(&choice);
                *best = Fitting { choice, fabric, area, layouts };
            } else {
                break;
            }
        }
        Proof { is_optimal: proof.bound >= best.area * (1.0 - ROUNDING), ..proof }
    }

    /// The Hall sets of the kernels on a choice that is given every link, so that seats alone are short.
    fn crowded(&self, choices: &Choices, choice: &Choice) -> Vec<(Seats, usize)> {
        let value = |(id, dial): (_, &Dial)| match dial.feature {
            Feature::Link(_) | Feature::Channels(_) | Feature::Registers(_) | Feature::TagBits => dial.most,
            _ => choice[id],
        };
        let Some(fabric) = choices.build(&choices.stock.dials.entries().map(value).collect()) else {
            return Vec::new();
        };
        let hall_set =
            |(kernel, demands): (usize, &Demands)| match refute_by_counting(&self.lower(kernel, &fabric)?.problem)? {
                Refutation::Hall { tasks } => Some(demands.count(tasks.into_iter())),
                _ => None,
            };
        choices.demands.par_iter().enumerate().filter_map(hall_set).collect()
    }

    /// A choice above this one on which some kernel has a checked certificate.
    fn greatest_refuted(&self, choices: &Choices, choice: &Choice, spent: &mut usize) -> Option<Choice> {
        let mut explainer = Explainer::sharing(self.settings, SHARES);
        let mut is_refuted = |kernel: usize, choice: &Choice| {
            *spent += JUDGED_TASK * self.kernels[kernel].0.nodes.len();
            let fabric = choices.build(choice);
            fabric.as_ref().and_then(|fabric| self.lower(kernel, fabric)).is_some_and(|it| {
                it.ii_limits.iter().any(|limit| it.check_interval(limit.rule).is_ok())
                    || matches!(explainer.verdict(&it.problem, &it.problem.demands()), Verdict::Impossible(_))
            })
        };
        let kernel = (0..self.kernels.len()).find(|&kernel| is_refuted(kernel, choice))?;
        let without = |steps: &[(_, u32)]| choices.without(choices.greatest(), steps);
        // Blocks and links are given back last, so that the cut asks for those.
        let mut lacking = Vec::from_iter(choices.steps().filter(|&(dial, value)| value > choice[dial]));
        lacking.sort_by_key(|&(dial, _)| {
            matches!(choices.stock.dials[dial].feature, Feature::Block(_) | Feature::Link(_))
        });
        let wider = without(&shrink(lacking, |steps| is_refuted(kernel, &without(steps)).then(|| steps.to_vec())));
        [wider, choice.clone()].into_iter().find(|it| {
            choices.build(it).is_some_and(|fabric| {
                matches!(self.search(kernel, &fabric, Strategy::Exact), Some(Answer::Infeasible { .. }))
            })
        })
    }

    fn search(&self, kernel: usize, fabric: &Fabric, strategy: Strategy) -> Option<Answer<Decisions>> {
        let settings = &self.settings.with_strategy(strategy).with_effort(Effort::Quick);
        Some(loom_mapping::map(&self.lower(kernel, fabric)?, settings, &|_| ()))
    }

    fn layouts_on(&self, fabric: &Fabric) -> Option<Vec<Layout>> {
        let layout = |kernel| match self.search(kernel, fabric, self.settings.strategy)? {
            Answer::Solved(decisions) => Some(Layout::new(&self.lower(kernel, fabric)?, &decisions)),
            _ => None,
        };
        (0..self.kernels.len()).into_par_iter().map(layout).collect()
    }
}
