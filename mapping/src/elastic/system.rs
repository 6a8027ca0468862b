//! Mapping and repair on a system. The common search finds what is legal, or proves that nothing is, and a descent then
//! shortens the makespan.

use std::borrow::Cow;
use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Homes, Problem, Solution};

use super::makespan::Descent;
use super::{OnProgress, replay, verified};
use crate::solver::{ShortRoutes, Solver};
use crate::{Answer, Progress, Repaired, Settings, Shortfall};

/// How often a search is told of one more set of arrays that a memory cannot hold.
const MOST_CROWDS: usize = 64;

/// It is no worse than `known`, which is legal.
pub(super) fn map(
    elastic: &Elastic,
    known: Option<Solution>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Decisions> {
    let decided = |solution| elastic.decide(solution, Homes::new());
    if let Some(dictated) =
        replay::dictated(&elastic.problem).map(decided).filter(|it| elastic.violations(it).is_empty())
    {
        return verified(elastic, dictated, settings);
    }
    let solver = Solver { goal: &ShortRoutes, settings, on_progress };
    let search = |problem: &Problem| solver.first_of(problem, &[problem]).map(|(_, solution)| solution);
    let legal = known.map_or_else(|| within_memories(elastic, search, |it| it), Answer::Solved);
    legal.map(decided).and_then(|legal| {
        on_progress(Progress { stage: "shorten", done: 0, total: 1 });
        verified(elastic, decided(Descent::new(elastic, None, settings).shorten(legal.solution)), settings)
    })
}

/// Of the changes that are as small, it takes one with a short makespan.
pub(super) fn least_change(
    elastic: &Elastic,
    former: &Decisions,
    severed: &BTreeSet<NetId>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Repaired<Decisions>> {
    let (solver, is_severed) = (Solver { goal: &ShortRoutes, settings, on_progress }, |net| severed.contains(&net));
    let mend = |problem: &Problem| solver.mend(problem, 0, &former.solution, &is_severed).map(|(repaired, _)| repaired);
    let shorten = |found| {
        let former = Former::new(&elastic.problem, former.solution.clone(), is_severed);
        elastic.decide(Descent::new(elastic, Some(&former), settings).shorten(found), Homes::new())
    };
    within_memories(elastic, mend, |it| &it.found).map(|repaired| repaired.map(shorten))
}

/// Searches again for as long as the answer overfills a memory in a way that the problem's rules leave out.
fn within_memories<Found>(
    elastic: &Elastic,
    search: impl Fn(&Problem) -> Answer<Found>,
    solution_of: impl Fn(&Found) -> &Solution,
) -> Answer<Found> {
    let mut problem = Cow::Borrowed(&elastic.problem);
    for round in 0..MOST_CROWDS {
        let answer = search(&problem);
        let crowds = match &answer {
            Answer::Solved(found) => elastic.crowded_memories(solution_of(found)),
            // A certificate could not say which rules were added.
            Answer::Infeasible { .. } if round > 0 => return Answer::incomplete(Shortfall::Uncertified),
            _ => Vec::new(),
        };
        if crowds.is_empty() {
            return answer;
        }
        crowds.into_iter().for_each(|(_, rule)| _ = problem.to_mut().rules.push(rule));
    }
    Answer::incomplete(Shortfall::OutOfWork)
}
