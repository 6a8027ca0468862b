//! What each family of targets adds to the shared [search](crate::search).
//!
//! | Family | Before the search | In it | After it |
//! |---|---|---|---|
//! | `elastic` | Narrowings of the problem | Cycles as the goal | Buffers and detours |
//! | `system` | | [`objections`] | A descent on the makespan |
//! | `tiles` | Narrowings, by which streams may share | [`objections`] | Ids, masks and arbiters for packets |
//! | `scheduled` | | Its own placer and router, over cycles. Counts, proofs and the bound on a repair are the shared ones | |

mod elastic;
mod objections;
mod scheduled;
mod system;
mod tiles;

use std::collections::BTreeSet;

use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Homes, Solution, Violation};

use crate::search::Solver;
use crate::settings::OnProgress;
use crate::{Answer, Repaired, Settings, Shortfall, unmet_limits};

pub(crate) trait Family {
    /// Its result is [verified](Job::verified).
    fn map(&self, job: Job) -> Answer<Decisions>;

    /// The same, and no worse than `decisions`, which are legal.
    fn improve(&self, job: Job, decisions: Decisions) -> Answer<Decisions>;

    /// Its result is left for the caller to verify.
    fn least_change(&self, job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>>;
}

/// A lowered program and target, and how to search.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) elastic: &'a Elastic<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: OnProgress<'a>,
}

impl<'a> Job<'a> {
    pub(crate) fn family(self) -> &'static dyn Family {
        let fabric = self.elastic.fabric;
        if fabric.clock.is_some() {
            &scheduled::ScheduledArray
        } else if fabric.system.is_some() {
            &system::System
        } else if fabric.device.is_some() {
            &tiles::TileArray
        } else {
            &elastic::ElasticArray
        }
    }

    /// The shared search, with short routes as its goal.
    fn solver(self) -> Solver<'a> {
        Solver::for_short_routes(self.settings, self.on_progress)
    }

    /// The decisions of a target on which arrays have no homes to choose.
    fn decide(self, solution: Solution) -> Decisions {
        self.elastic.decide(solution, Homes::new())
    }

    pub(crate) fn verified(self, decisions: Decisions) -> Answer<Decisions> {
        let Self { elastic, settings, .. } = self;
        let rules = &elastic.problem.rules;
        match elastic.violations(&decisions).into_iter().next() {
            Some(Violation::Deadlock(cause)) => Answer::incomplete(Shortfall::Deadlocks(cause)),
            Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
            None => match unmet_limits(elastic, &decisions).into_iter().find(|(rule, _)| rules[*rule].weight.is_none())
            {
                Some((rule, state)) => {
                    let why = Shortfall::TooSlow(format!("{} is not met: {state}", rules[rule].name));
                    Answer::Incomplete { why, best: None, draft: Some(decisions) }
                }
                None => Answer::unless_stopped(decisions, settings),
            },
        }
    }
}
