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
const REPAIR_WAVES: usize = 2;
/// SAT pays no heed to length, so there is more to gain after it.
const PATIENCE_AFTER_SAT: usize = 6;
const PATIENCE_AFTER_ANNEALING: usize = 2;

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
#[non_exhaustive]
pub enum Shortfall {
    #[error("the search was stopped, by its time limit or a signal")]
    Stopped,
    #[error("no mapping was found within the effort budget")]
    OutOfWork,
    #[error("the problem is too large for the exact strategy")]
    TooLarge,
    #[error("a solver found no solution, but that could not be certified within the effort budget")]
    Uncertified,
    #[error("a solver failed: {0}")]
    SolverFailed(String),
    #[error("the search gave a result that fails its check, which is a bug in Loom: {0}")]
    Rejected(String),
}

/// How a stage ends without a solution.
#[derive(Debug)]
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

/// The first wave goes for short routes, and each later start leaves more room. Greater efforts go round again.
fn spread(ordinal: usize) -> usize {
    [0, 0, 1, 2, 3, 4, 6, 8][ordinal % 8]
}

impl Search<'_> {
    pub(crate) fn report(&self, stage: &'static str, done: usize, total: usize) {
        (self.on_progress)(Progress { stage, done, total });
    }

    fn run(&self) -> Result<Solution, Failure> {
        let seating = bounds::check(self.survey).map_err(Failure::Refuted)?;
        if self.settings.strategy == Strategy::Exact {
            return shorten::shorten(self, exact::solve(self)?, PATIENCE_AFTER_SAT);
        }
        let starter = Starter::new(self.survey, self.settings);
        let started = self.start(&starter, &seating);
        if self.settings.strategy == Strategy::Heuristic {
            return started.map_err(|_| Failure::GaveUp(Shortfall::OutOfWork));
        }
        let repaired = started.map_or_else(|illegal| self.repair(&starter, illegal), Some);
        let solution = repaired.map_or_else(|| exact::last_resort(self), Ok)?;
        shorten::shorten(self, solution, PATIENCE_AFTER_ANNEALING)
    }

    /// The shortest legal start of the first wave that has one, or else all the illegal ones.
    fn start(&self, starter: &Starter, seating: &IdVec<TaskId, SiteId>) -> Result<Solution, Vec<Solution>> {
        let (waves, mut illegal) = (self.settings.scaled(WAVES), Vec::new());
        for wave in (0..waves).take_while(|_| !self.settings.stop.is_due()) {
            self.report("place and route", wave, waves);
            let start =
                |ordinal| starter.start(seating, spread(ordinal), &mut self.settings.random(Purpose::Start, ordinal));
            let starts: Vec<_> = (wave * WAVE..(wave + 1) * WAVE).into_par_iter().map(start).collect();
            let legal = starts.iter().filter(|start| self.survey.problem.violations(start).is_empty());
            match legal.map(|start| starter.polish(start.clone())).min_by_key(Solution::hops) {
                Some(shortest) => return Ok(shortest),
                None => illegal.extend(starts),
            }
        }
        Err(illegal)
    }

    /// Repairs the starts with the fewest hot spots.
    fn repair(&self, starter: &Starter, mut starts: Vec<Solution>) -> Option<Solution> {
        starts.sort_by_cached_key(|start| repair::hot_spots(self.survey, start).len());
        starts.chunks(WAVE).take(REPAIR_WAVES).find_map(|wave| {
            let repaired: Vec<_> = wave.par_iter().filter_map(|start| repair::repair(self, start.clone())).collect();
            repaired.into_iter().map(|solution| starter.polish(solution)).min_by_key(Solution::hops)
        })
    }
}
