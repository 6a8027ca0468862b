//! Mapping a graph on an elastic fabric: the search, with cycles as its goal, and then the buffers.

mod goal;
mod makespan;
mod repair;
mod replay;
mod scheduled;
mod system;

use loom_model::{Decisions, Elastic, Refutation, Violation};

use self::goal::FewCycles;
pub use self::repair::repair;
pub(crate) use self::replay::dictated;
pub use self::replay::suggested;
use crate::answer::Failure;
use crate::ground::Ground;
use crate::search::graded;
use crate::solver::Solver;
use crate::{Answer, Progress, Settings, Shortfall, unmet_limits};

/// Searches, each from another seed, for a mapping that passes what no problem models: progress, and limits on intervals.
const TRIES: usize = 4;

pub(crate) type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

/// Searches for all the decisions of a mapping, on the current rayon pool. Where rules dictate them, nothing is searched.
pub fn map(elastic: &Elastic, settings: &Settings, on_progress: OnProgress) -> Answer<Decisions> {
    if let Some(infeasible) = limit_below_bound(elastic) {
        return infeasible;
    } else if elastic.fabric.clock.is_some() {
        return scheduled::map(elastic, None, settings, on_progress);
    } else if elastic.fabric.system.is_some() {
        return system::map(elastic, None, settings, on_progress);
    } else if elastic.fabric.device.is_some() {
        return crate::tiles::map(elastic, settings, on_progress);
    }
    let goal = FewCycles::new(elastic, None);
    if let Some(solution) = replay::dictated(&elastic.problem) {
        let decisions = goal.balanced(goal.decide(0, solution), &|_| false, settings);
        if elastic.violations(&decisions).is_empty() {
            return verified(elastic, decisions, settings);
        }
    }
    let unmet_weight = |decisions: &Decisions| -> u64 {
        let weights = unmet_limits(elastic, decisions).into_iter().map(|(rule, _)| elastic.problem.rules[rule].weight);
        weights.chain(elastic.violations(decisions).iter().map(|_| None)).map(|it| it.map_or(1 << 40, u64::from)).sum()
    };
    let mut answer = search(&goal, settings, on_progress);
    for ordinal in 1..settings.scaled(TRIES) as u64 {
        let Answer::Solved(best) = &answer else { break };
        if unmet_weight(best) == 0 {
            break;
        }
        let settings = &Settings { seed: settings.seed ^ ordinal << 48, ..settings.clone() };
        if let Answer::Solved(other) = search(&goal, settings, on_progress)
            && unmet_weight(&other) < unmet_weight(best)
        {
            answer = Answer::Solved(other);
        }
    }
    answer.and_then(|decisions| verified(elastic, decisions, settings))
}

fn search(goal: &FewCycles, settings: &Settings, on_progress: OnProgress) -> Answer<Decisions> {
    let problems = Vec::from_iter(goal.attempts.iter().map(|(problem, _)| problem));
    let answer = Solver { goal, settings, on_progress }.first_of(&goal.elastic.problem, &problems);
    answer.map(|(attempt, solution)| goal.decide(attempt, solution)).and_then(|decisions| {
        on_progress(Progress { stage: "balance", done: 0, total: 1 });
        Answer::Solved(goal.balanced(decisions, &|_| true, settings))
    })
}

/// Improves legal decisions by local moves. The result has no more cycles, and no more links unless it has fewer cycles.
pub fn improve(
    elastic: &Elastic,
    decisions: Decisions,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Decisions> {
    if elastic.fabric.clock.is_some() {
        return scheduled::map(elastic, Some(decisions.solution), settings, on_progress);
    } else if elastic.fabric.system.is_some() {
        return system::map(elastic, Some(decisions.solution), settings, on_progress);
    } else if elastic.fabric.device.is_some() {
        return crate::tiles::improve(elastic, decisions, settings, on_progress);
    }
    let goal = FewCycles::new(elastic, Some(&decisions.homes));
    let solver = Solver { goal: &goal, settings, on_progress };
    let solution = loom_model::Solution { flags: elastic.flags_of(&decisions), ..decisions.solution.clone() };
    let mut attempts = goal.attempts.iter().enumerate();
    let Some((attempt, (problem, _))) = attempts.find(|(_, it)| it.0.violations(&solution).is_empty()) else {
        return verified(elastic, decisions, settings);
    };
    let merged = problem.reduced();
    let refined =
        Ground::new(&solver, attempt, &merged, Some(&solution.routes)).map_err(Failure::GaveUp).and_then(|ground| {
            let mut start = merged.merge(&solution);
            start.order_routes(ground.problem);
            Ok(ground.restored(&crate::improve::refine(&ground, &start)?))
        });
    let refined = match refined {
        Ok(refined) => goal.balanced(goal.decide(attempt, refined), &|_| true, settings),
        Err(Failure::GaveUp(why)) => {
            let cut_short = |best| Answer::Incomplete { why, best: Some(best), draft: None };
            return verified(elastic, decisions, settings).and_then(cut_short);
        }
        Err(_) => decisions.clone(),
    };
    let cost = |it: &Decisions| (graded(goal.slowdown_of(it)), it.solution.hops());
    let is_better = elastic.violations(&refined).is_empty() && cost(&refined) < cost(&decisions);
    verified(elastic, if is_better { refined } else { decisions }, settings)
}

fn limit_below_bound<Found>(elastic: &Elastic) -> Option<Answer<Found>> {
    elastic.ii_limits.iter().find_map(|limit| {
        let reason = elastic.check_interval(limit.rule).ok()?;
        Some(Answer::Infeasible { refutation: Refutation::Interval { rule: limit.rule }, reason })
    })
}

pub(crate) fn verified(elastic: &Elastic, decisions: Decisions, settings: &Settings) -> Answer<Decisions> {
    let rules = &elastic.problem.rules;
    match elastic.violations(&decisions).into_iter().next() {
        Some(Violation::Deadlock(cause)) => Answer::incomplete(Shortfall::Deadlocks(cause)),
        Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
        None => match unmet_limits(elastic, &decisions).into_iter().find(|(rule, _)| rules[*rule].weight.is_none()) {
            Some((rule, state)) => {
                let why = Shortfall::TooSlow(format!("{} is not met: {state}", rules[rule].name));
                Answer::Incomplete { why, best: None, draft: Some(decisions) }
            }
            None => Answer::unless_stopped(decisions, settings),
        },
    }
}
