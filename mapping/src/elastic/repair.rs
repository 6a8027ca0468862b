//! The least change to all the decisions of a mapping.

use std::collections::BTreeSet;

use loom_encoders::Change;
use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Liveness, Solution};

use super::goal::FewCycles;
use super::{OnProgress, improve, limit_below_bound, map, scheduled, system, verified};
use crate::solver::Solver;
use crate::{Answer, Repaired, Settings, Shortfall};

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
    let least = match severed.is_empty() && elastic.violations(former).is_empty() {
        true => Answer::Solved(Repaired { found: former.clone(), is_minimal: true }),
        false if elastic.fabric.clock.is_some() => {
            scheduled::least_change(elastic, former, severed, settings, on_progress)
        }
        false if elastic.fabric.system.is_some() => {
            system::least_change(elastic, former, severed, settings, on_progress)
        }
        false if elastic.fabric.device.is_some() => {
            crate::tiles::least_change(elastic, former, severed, settings, on_progress)
        }
        false => least_change(&FewCycles::new(elastic, Some(&former.homes)), former, severed, settings, on_progress),
    };
    let Answer::Solved(Repaired { found, is_minimal }) = least else { return least };
    let is_slow = |answer: &Answer<Decisions>| matches!(answer, Answer::Incomplete { why: Shortfall::TooSlow(_), .. });
    let answer = verified(elastic, found.clone(), settings);
    if !is_slow(&answer) {
        return answer.map(|found| Repaired { found, is_minimal });
    }
    // No model of a change knows of intervals, so a limit on one is met by the search for speed.
    let improved = Some(improve(elastic, found, settings, on_progress)).filter(|answer| !is_slow(answer));
    improved.unwrap_or_else(|| map(elastic, settings, on_progress)).map(|found| Repaired { found, is_minimal: false })
}

/// The whole problem gives the bound. Its narrowings are tried only if its repair fails the last checks, or gives up a
/// safety that the former mapping had.
fn least_change(
    goal: &FewCycles,
    former: &Decisions,
    severed: &BTreeSet<NetId>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Repaired<Decisions>> {
    let (elastic, solver) = (goal.elastic, Solver { goal, settings, on_progress });
    let old = Solution { flags: elastic.flags_of(former), ..former.solution.clone() };
    let mend = |problem, attempt: usize| {
        solver.mend(problem, attempt, &old, &|net| severed.contains(&net)).map(
            |(Repaired { found, is_minimal }, change)| {
                let decisions = elastic.decide_like(found, goal.attempts[attempt].1.clone(), former);
                (Repaired { found: decisions, is_minimal }, change)
            },
        )
    };
    let rebalanced = |(Repaired { found, is_minimal }, _): (Repaired<Decisions>, Change)| {
        Answer::Solved(Repaired { found: rebalance(goal, found, former, settings), is_minimal })
    };
    let (widest, least) = match mend(&elastic.problem, 0) {
        Answer::Solved(repaired) => repaired,
        unsolved => return unsolved.map(|(repaired, _)| repaired),
    };
    let (cautious, is_legal) = (&goal.attempts[0].0, elastic.violations(&widest.found).is_empty());
    let is_rash = || {
        !cautious.violations(&widest.found.solution).is_empty()
            && cautious.violations(&old).len() == elastic.problem.violations(&old).len()
            && elastic.liveness(&widest.found) != Liveness::Proved
    };
    if !is_legal || is_rash() {
        for (attempt, (problem, _)) in goal.attempts.iter().enumerate() {
            if let Answer::Solved((Repaired { found, .. }, change)) = mend(problem, attempt)
                && elastic.violations(&found).is_empty()
            {
                return rebalanced((Repaired { found, is_minimal: widest.is_minimal && change == least }, change));
            }
        }
    }
    rebalanced((widest, least))
}

/// Buffers stay as they were, with more where new routes need them, unless starting afresh saves cycles.
fn rebalance(goal: &FewCycles, decisions: Decisions, former: &Decisions, settings: &Settings) -> Decisions {
    let resources = |it: &Decisions, net| BTreeSet::from_iter(it.solution.routes[net].iter().map(|hop| hop.resource));
    let is_rerouted = |net: NetId| resources(&decisions, net) != resources(former, net);
    if goal.elastic.graph.is_bare() {
        return decisions;
    }
    let (kept, afresh) = (decisions.clone(), goal.unbuffered(&decisions));
    let balanced = [kept, afresh].map(|start| goal.balanced(start, &is_rerouted, settings));
    let legal = balanced.into_iter().filter(|it| goal.elastic.violations(it).is_empty());
    let judged = legal.map(|it| (goal.slowdown_of(&it), it));
    judged.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(decisions.clone(), |(_, best)| best)
}
