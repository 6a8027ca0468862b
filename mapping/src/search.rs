//! The order of the search, and its answers.

use loom_encoders::Survey;
use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Problem, Refutation, Solution};
use rayon::prelude::*;

use crate::settings::Purpose;
use crate::start::Starter;
use crate::{Progress, Settings, Strategy, bounds, exact, repair, shorten};

/// Starts are made this many at a time, whatever the thread count.
const WAVE: usize = 2;
const WAVES: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A solution that the verifier accepts.
    Solved(Solution),
    /// A checked proof, about the problem with its lanes merged, and what it shows in words.
    Infeasible { refutation: Refutation, reason: String },
    /// Nothing is claimed. `best` is a verified solution whose improvement was cut short.
    Incomplete { why: Shortfall, best: Option<Solution> },
}

/// Why a search is incomplete.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    #[error("the search was stopped")]
    Stopped,
    #[error("no mapping was found within the effort budget")]
    OutOfWork,
    #[error("the problem is too large for the exact strategy")]
    TooLarge,
    #[error("a solver found no solution, but that could not be certified within the effort budget")]
    Uncertified,
    #[error("the search gave a result that fails its check, which is a bug in Loom: {0}")]
    Rejected(String),
}

/// How a stage ends without a solution.
pub(crate) enum Failure {
    Refuted(Refutation),
    GaveUp(Shortfall),
}

/// What every stage works from.
pub(crate) struct Search<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: &'a (dyn Fn(Progress) + Sync),
}

/// Searches for a solution of `problem`, on the current rayon pool.
pub fn solve(problem: &Problem, settings: &Settings, on_progress: &(dyn Fn(Progress) + Sync)) -> Answer {
    let merged = problem.merge_lanes();
    let survey = Survey::new(&merged.problem);
    let incomplete = |why| Answer::Incomplete { why, best: None };
    match (Search { survey: &survey, settings, on_progress }).run() {
        Ok(solution) => {
            let solution = merged.assign_lanes(&solution);
            match problem.violations(&solution).first() {
                Some(violation) => incomplete(Shortfall::Rejected(violation.to_string())),
                None if settings.stop.is_due() => Answer::Incomplete { why: Shortfall::Stopped, best: Some(solution) },
                None => Answer::Solved(solution),
            }
        }
        Err(Failure::Refuted(refutation)) => match refutation.check(&merged.problem) {
            Ok(reason) => Answer::Infeasible { refutation, reason },
            Err(flaw) => incomplete(Shortfall::Rejected(flaw.to_string())),
        },
        Err(Failure::GaveUp(_)) if settings.stop.is_due() => incomplete(Shortfall::Stopped),
        Err(Failure::GaveUp(why)) => incomplete(why),
    }
}

impl Search<'_> {
    pub(crate) fn report(&self, stage: &'static str, done: usize, total: usize) {
        (self.on_progress)(Progress { stage, done, total });
    }

    fn run(&self) -> Result<Solution, Failure> {
        let seating = bounds::check(self.survey).map_err(Failure::Refuted)?;
        let solution = match self.settings.strategy {
            Strategy::Heuristic => return self.best_start(&seating).ok_or(Failure::GaveUp(Shortfall::OutOfWork)),
            Strategy::Exact => exact::solve(self)?,
            Strategy::Auto => self.best_start(&seating).map_or_else(|| exact::last_resort(self), Ok)?,
        };
        Ok(shorten::shorten(self, solution))
    }

    /// The shortest legal result of the first wave of starts that has one.
    fn best_start(&self, seating: &IdVec<TaskId, SiteId>) -> Option<Solution> {
        let starter = Starter::new(self.survey, self.settings);
        let waves = self.settings.scaled(WAVES);
        (0..waves).take_while(|_| !self.settings.stop.is_due()).find_map(|wave| {
            self.report("place and route", wave, waves);
            let ordinals = (wave * WAVE..(wave + 1) * WAVE).into_par_iter();
            let starts: Vec<_> = ordinals
                .map(|ordinal| starter.start(seating, &mut self.settings.random(Purpose::Start, ordinal)))
                .collect();
            let is_legal = |start: &Solution| self.survey.problem.violations(start).is_empty();
            let mut legal = Vec::from_iter(starts.iter().filter(|start| is_legal(start)).cloned());
            if legal.is_empty() && self.settings.strategy == Strategy::Auto {
                legal = starts.into_par_iter().filter_map(|start| repair::repair(self, start)).collect();
            }
            legal.into_iter().map(|solution| starter.polish(solution)).min_by_key(Solution::hops)
        })
    }
}
