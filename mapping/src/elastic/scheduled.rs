//! Mapping and repair on a fabric with a clock, where a solution is all that there is to decide.

use std::collections::BTreeSet;

use loom_model::problem::NetId;
use loom_model::{Decisions, Elastic, Homes, Solution};

use super::{OnProgress, verified};
use crate::solver::{ShortRoutes, Solver};
use crate::{Answer, Repaired, Settings};

/// It is no worse than `known`.
pub(super) fn map(
    elastic: &Elastic,
    known: Option<Solution>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Decisions> {
    let answer = Solver { goal: &ShortRoutes, settings, on_progress }.schedule(&elastic.problem, known);
    answer.map(|solution| elastic.decide(solution, Homes::new())).and_then(|it| verified(elastic, it, settings))
}

pub(super) fn least_change(
    elastic: &Elastic,
    former: &Decisions,
    severed: &BTreeSet<NetId>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Repaired<Decisions>> {
    let answer =
        Solver { goal: &ShortRoutes, settings, on_progress }.reschedule(&elastic.problem, &former.solution, severed);
    answer.map(|repaired| repaired.map(|found| elastic.decide(found, Homes::new())))
}
