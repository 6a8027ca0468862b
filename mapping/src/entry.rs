//! The entry points. Each hands its job to the target's family, and lets no result out that has not been verified.

use std::collections::BTreeSet;

use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Problem, Refutation};

use crate::families::Job;
use crate::search::Solver;
use crate::settings::OnProgress;
use crate::{Answer, Repaired, Settings, Shortfall};

/// Searches for all the decisions of a mapping, on the current rayon pool. Where rules dictate them, nothing is searched.
pub fn map(elastic: &Elastic, settings: &Settings, on_progress: OnProgress) -> Answer<Decisions> {
    let job = Job { elastic, settings, on_progress };
    limit_below_bound(elastic).unwrap_or_else(|| job.family().map(job))
}

/// Improves legal decisions by local moves. The result has no more cycles, and no more links unless it has fewer cycles.
pub fn improve(
    elastic: &Elastic,
    decisions: Decisions,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Decisions> {
    let job = Job { elastic, settings, on_progress };
    job.family().improve(job, decisions)
}

/// Makes `former`, which may be partial or illegal, legal again, on the current rayon pool. `severed` nets have lost links
/// that the fabric no longer has.
pub fn repair(
    elastic: &Elastic,
    former: &Decisions,
    severed: &BTreeSet<NetId>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Repaired<Decisions>> {
    if let Some(infeasible) = limit_below_bound(elastic) {
        return infeasible;
    }
    let job = Job { elastic, settings, on_progress };
    let least = match severed.is_empty() && elastic.violations(former).is_empty() {
        true => Answer::Solved(Repaired { found: former.clone(), is_minimal: true }),
        false => job.family().least_change(job, former, severed),
    };
    let Answer::Solved(Repaired { found, is_minimal }) = least else { return least };
    let is_slow = |answer: &Answer<Decisions>| matches!(answer, Answer::Incomplete { why: Shortfall::TooSlow(_), .. });
    let answer = job.verified(found.clone());
    if !is_slow(&answer) {
        return answer.map(|found| Repaired { found, is_minimal });
    }
    // No model of a change knows of intervals, so a limit on one is met by the search for speed.
    let improved = Some(improve(elastic, found, settings, on_progress)).filter(|answer| !is_slow(answer));
    improved.unwrap_or_else(|| map(elastic, settings, on_progress)).map(|found| Repaired { found, is_minimal: false })
}

/// Searches for a solution of `problem` with short routes, or with a clock the least II, on the current rayon pool.
pub fn solve(problem: &Problem, settings: &Settings, on_progress: OnProgress) -> Answer {
    let solver = Solver::for_short_routes(settings, on_progress);
    let answer = match problem.clocking {
        Some(_) => solver.schedule(problem, None),
        None => solver.solve(problem),
    };
    answer.and_then(|solution| match problem.violations(&solution).first() {
        Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
        None => Answer::unless_stopped(solution, settings),
    })
}

fn limit_below_bound<Found>(elastic: &Elastic) -> Option<Answer<Found>> {
    elastic.ii_limits.iter().find_map(|limit| {
        let reason = elastic.check_interval(limit.rule).ok()?;
        Some(Answer::Infeasible { refutation: Refutation::Interval { rule: limit.rule }, reason })
    })
}
