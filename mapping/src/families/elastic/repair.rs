//! The least change to all the decisions of a mapping.

use std::collections::BTreeSet;

use loom_model::problem::NetId;
use loom_model::{Decisions, Liveness, Solution};

use super::goal::FewCycles;
use crate::families::Job;
use crate::search::Solver;
use crate::{Answer, Repaired, Settings};

/// The whole problem gives the bound. Its narrowings are tried only if its repair fails the last checks, or gives up a
/// safety that the former mapping had.
pub(super) fn least_change(job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>> {
    let Job { elastic, settings, .. } = job;
    let goal = &FewCycles::new(elastic, Some(&former.homes));
    let solver = Solver { goal, ..job.solver() };
    let old = Solution { flags: elastic.flags_of(former), ..former.solution.clone() };
    let mend = |problem, attempt: usize| {
        let decide = |found| elastic.decide_like(found, goal.attempts[attempt].1.clone(), former);
        let answer = solver.mend(problem, attempt, &old, &|net| severed.contains(&net));
        answer.map(|(repaired, change)| (repaired.map(decide), change))
    };
    let rebalanced = |it: Repaired<Decisions>| Answer::Solved(it.map(|found| rebalance(goal, found, former, settings)));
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
                return rebalanced(Repaired { found, is_minimal: widest.is_minimal && change == least });
            }
        }
    }
    rebalanced(widest)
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
