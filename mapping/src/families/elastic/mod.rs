//! Elastic arrays: the shared search, with cycles as its `goal`, and then the buffers that `balance` the paths.

mod balance;
mod detours;
mod goal;
mod pace;
mod repair;

use std::collections::BTreeSet;

use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Solution};

use self::goal::FewCycles;
use super::{Family, Job};
use crate::answer::Failure;
use crate::search::stages::graded;
use crate::search::{Solver, replay};
use crate::{Answer, Progress, Repaired, unmet_limits};

/// Searches, each from another seed, for a mapping that passes what no problem models: progress, and limits on intervals.
const TRIES: usize = 4;

pub(super) struct ElasticArray;

impl Family for ElasticArray {
    fn map(&self, job: Job) -> Answer<Decisions> {
        let Job { elastic, settings, .. } = job;
        let goal = FewCycles::new(elastic, None);
        if let Some(solution) = replay::dictated(&elastic.problem) {
            let decisions = goal.balanced(goal.decide(0, solution), &|_| false, settings);
            if elastic.violations(&decisions).is_empty() {
                return job.verified(decisions);
            }
        }
        let mut answer = search(job, &goal);
        for ordinal in 1..settings.scaled(TRIES) as u64 {
            let Answer::Solved(best) = &answer else { break };
            if weight_of_faults(elastic, best) == 0 {
                break;
            }
            if let Answer::Solved(other) = search(Job { settings: &settings.reseeded(ordinal), ..job }, &goal)
                && weight_of_faults(elastic, &other) < weight_of_faults(elastic, best)
            {
                answer = Answer::Solved(other);
            }
        }
        answer.and_then(|decisions| job.verified(decisions))
    }

    fn improve(&self, job: Job, decisions: Decisions) -> Answer<Decisions> {
        let Job { elastic, settings, .. } = job;
        let goal = FewCycles::new(elastic, Some(&decisions.homes));
        let solution = Solution { flags: elastic.flags_of(&decisions), ..decisions.solution.clone() };
        let mut attempts = goal.attempts.iter().enumerate();
        let Some((attempt, (problem, _))) = attempts.find(|(_, it)| it.0.violations(&solution).is_empty()) else {
            return job.verified(decisions);
        };
        let solver = Solver { goal: &goal, ..job.solver() };
        let refined = match solver.refine(attempt, problem, &solution) {
            Ok(refined) => goal.balanced(goal.decide(attempt, refined), &|_| true, settings),
            Err(Failure::GaveUp(why)) => {
                let cut_short = |best| Answer::Incomplete { why, best: Some(best), draft: None };
                return job.verified(decisions).and_then(cut_short);
            }
            Err(_) => decisions.clone(),
        };
        let cost = |it: &Decisions| (graded(goal.slowdown_of(it)), it.solution.hops());
        let is_better = elastic.violations(&refined).is_empty() && cost(&refined) < cost(&decisions);
        job.verified(if is_better { refined } else { decisions })
    }

    fn least_change(&self, job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>> {
        repair::least_change(job, former, severed)
    }
}

fn search(job: Job, goal: &FewCycles) -> Answer<Decisions> {
    let problems = Vec::from_iter(goal.attempts.iter().map(|(problem, _)| problem));
    let answer = Solver { goal, ..job.solver() }.first_of(&job.elastic.problem, &problems);
    answer.map(|(attempt, solution)| goal.decide(attempt, solution)).and_then(|decisions| {
        (job.on_progress)(Progress { stage: "balance", done: 0, total: 1 });
        Answer::Solved(goal.balanced(decisions, &|_| true, job.settings))
    })
}

/// A violation, or a hard limit that is exceeded, outweighs the soft ones.
fn weight_of_faults(elastic: &Elastic, decisions: &Decisions) -> u64 {
    let weights = unmet_limits(elastic, decisions).into_iter().map(|(rule, _)| elastic.problem.rules[rule].weight);
    weights.chain(elastic.violations(decisions).iter().map(|_| None)).map(|it| it.map_or(1 << 40, u64::from)).sum()
}
