//! Systems: the shared search finds what is legal, or proves that nothing is, and a descent then shortens the `makespan`.

mod makespan;

use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::NetId;
use loom_model::{Decisions, Problem, Solution};

use self::makespan::Descent;
use super::objections::overcome;
use super::{Family, Job};
use crate::search::replay;
use crate::{Answer, Progress, Repaired};

pub(super) struct System;

impl Family for System {
    fn map(&self, job: Job) -> Answer<Decisions> {
        search(job, None)
    }

    fn improve(&self, job: Job, decisions: Decisions) -> Answer<Decisions> {
        search(job, Some(decisions.solution))
    }

    /// Of the changes that are as small, it takes one with a short makespan.
    fn least_change(&self, job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>> {
        let (elastic, solver, is_severed) = (job.elastic, job.solver(), |net| severed.contains(&net));
        let mend =
            |problem: &Problem| solver.mend(problem, 0, &former.solution, &is_severed).map(|(repaired, _)| repaired);
        let shorten = |found| {
            let former = Former::new(&elastic.problem, former.solution.clone(), is_severed);
            job.decide(Descent::new(elastic, Some(&former), job.settings).shorten(found))
        };
        overcome(elastic, &elastic.problem, mend, |it| &it.found).map(|repaired| repaired.map(shorten))
    }
}

/// It is no worse than `known`, which is legal.
fn search(job: Job, known: Option<Solution>) -> Answer<Decisions> {
    let Job { elastic, settings, on_progress } = job;
    let decide = |solution| job.decide(solution);
    let dictated = replay::dictated(&elastic.problem).map(decide);
    if let Some(dictated) = dictated.filter(|it| elastic.violations(it).is_empty()) {
        return job.verified(dictated);
    }
    let solve = |problem: &Problem| job.solver().solve(problem);
    let legal = known.map_or_else(|| overcome(elastic, &elastic.problem, solve, |it| it), Answer::Solved);
    legal.map(decide).and_then(|legal| {
        on_progress(Progress { stage: "shorten", done: 0, total: 1 });
        job.verified(decide(Descent::new(elastic, None, settings).shorten(legal.solution)))
    })
}
