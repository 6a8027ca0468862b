//! Mapping and repair on a system. The common search finds what is legal, or proves that nothing is, and a descent then
//! shortens the makespan.

use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Homes, Problem, Solution};

use super::makespan::Descent;
use super::{OnProgress, replay, verified};
use crate::objections::overcome;
use crate::solver::{ShortRoutes, Solver};
use crate::{Answer, Progress, Repaired, Settings};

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
    let legal = known.map_or_else(|| overcome(elastic, &elastic.problem, search, |it| it), Answer::Solved);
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
    overcome(elastic, &elastic.problem, mend, |it| &it.found).map(|repaired| repaired.map(shorten))
}
