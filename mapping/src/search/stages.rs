//! The order of the search under one cover.

use loom_encoders::Survey;
use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Solution, Violation};
use rayon::prelude::*;

use super::pace::Pace;
use super::start::Starter;
use super::{exact, improve, windows};
use crate::answer::Failure;
use crate::settings::{OnProgress, Purpose};
use crate::{Progress, Settings, Shortfall, Strategy};

/// Starts are made this many at a time, whatever the thread count.
const WAVE: usize = 2;
const WAVES: usize = 4;
/// Waves after the first legal start, for as long as there are cycles to gain.
const FURTHER_WAVES: usize = 3;
const REPAIR_WAVES: usize = 2;
/// SAT pays no heed to length, so there is more to gain after it.
const PATIENCE_AFTER_SAT: usize = 6;
const PATIENCE_AFTER_ANNEALING: usize = 2;
/// A kernel has had further waves, which leave less to gain.
const PATIENCE_AFTER_WAVES: usize = 1;
/// Slowdowns are told apart to one part in this many. Within that, fewer hops are better.
const RESOLUTION: f64 = 200.0;

/// A placement that respects the sites' capacities.
pub(crate) type Seating = IdVec<TaskId, SiteId>;

/// What every stage works from.
pub(crate) struct Search<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) pace: &'a Pace,
    /// The cycles of a legal solution, over the fewest that any could have.
    pub(crate) slowdown: &'a (dyn Fn(&Solution) -> f64 + Sync),
    /// If not, a solution that breaks nothing but rules counts as legal.
    pub(crate) heeds_rules: bool,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: OnProgress<'a>,
}

/// What a legal solution costs: cycles first, and then hops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    slowdown: u64,
    hops: usize,
}

/// The first wave goes for short routes, and each later start leaves more room. Greater efforts go round again.
fn spread(ordinal: usize) -> usize {
    [0, 0, 1, 2, 3, 4, 6, 8][ordinal % 8]
}

pub(crate) fn graded(slowdown: f64) -> u64 {
    (slowdown.ln() * RESOLUTION) as u64
}

impl Search<'_> {
    pub(crate) fn report(&self, stage: &'static str, done: usize, total: usize) {
        (self.on_progress)(Progress { stage, done, total });
    }

    pub(crate) fn cost(&self, solution: &Solution) -> Cost {
        Cost { slowdown: graded((self.slowdown)(solution)), hops: solution.hops() }
    }

    pub(crate) fn is_legal(&self, solution: &Solution) -> bool {
        let is_excused = |violation: &Violation| !self.heeds_rules && matches!(violation, Violation::Constraint { .. });
        self.survey.problem.violations(solution).iter().all(is_excused)
    }

    /// A first solution, neither repaired nor improved.
    pub(crate) fn draft(&self, seating: &Seating) -> Result<Solution, Failure> {
        match self.settings.strategy {
            Strategy::Exact => exact::solve(self),
            _ => self.start(&Starter::new(self), seating, false).map_err(|illegal| stuck(&illegal)),
        }
    }

    pub(crate) fn run(&self, seating: &Seating) -> Result<Solution, Failure> {
        match self.settings.strategy {
            Strategy::Heuristic => return self.draft(seating),
            Strategy::Exact => return improve::improve(self, self.draft(seating)?, self.patience()),
            Strategy::Auto => {}
        }
        let starter = Starter::new(self);
        let solution =
            self.start(&starter, seating, true).or_else(|illegal| match self.repair(&starter, &illegal) {
                Some(repaired) => Ok(repaired),
                None => exact::last_resort(self).map_err(|failure| match failure {
                    Failure::GaveUp(Shortfall::OutOfWork) => stuck(&illegal),
                    other => other,
                }),
            })?;
        improve::improve(self, solution, self.patience())
    }

    pub(crate) fn patience(&self) -> usize {
        match self.settings.strategy {
            Strategy::Exact => PATIENCE_AFTER_SAT,
            _ if self.pace.is_timed() => PATIENCE_AFTER_WAVES,
            _ => PATIENCE_AFTER_ANNEALING,
        }
    }

    /// The best legal start, or else all the illegal ones, those with the fewest hot spots first.
    fn start(&self, starter: &Starter, seating: &Seating, settles: bool) -> Result<Solution, Vec<Solution>> {
        let (mut waves, mut wave) = (self.settings.scaled(WAVES), 0);
        let (mut illegal, mut best) = (Vec::new(), None::<(Cost, Solution)>);
        while wave < waves && best.as_ref().is_none_or(|(cost, _)| cost.slowdown > 0) && !self.settings.stop.is_due() {
            self.report("place and route", wave, waves);
            // Once there is a legal start, more room is of no use.
            let failed = illegal.len() / WAVE * WAVE;
            let start = |number| {
                let random = &mut self.settings.random(Purpose::Start, wave * WAVE + number);
                let start = starter.start(seating, spread(failed + number), random);
                match self.judged(starter, start) {
                    Ok((cost, legal)) if settles && !self.pace.is_timed() => {
                        let settled = self.judged(starter, starter.settle(legal.clone(), random)).ok();
                        Ok(settled.filter(|it| it.0 < cost).unwrap_or((cost, legal)))
                    }
                    Err(illegal) if settles && best.is_none() => self.judged(starter, starter.settle(*illegal, random)),
                    other => other,
                }
            };
            let (legal, others): (Vec<_>, Vec<_>) = (0..WAVE).into_par_iter().map(start).partition(Result::is_ok);
            wave += 1;
            match best {
                None if legal.is_empty() => illegal.extend(others.into_iter().filter_map(|it| Some(*it.err()?))),
                None => waves = wave + self.settings.scaled(FURTHER_WAVES),
                Some(_) => {}
            }
            best = best.into_iter().chain(legal.into_iter().flatten()).min_by_key(|&(cost, _)| cost);
        }
        illegal.sort_by_cached_key(|start| windows::hot_spots(self.survey, start).len());
        best.map(|(_, solution)| solution).ok_or(illegal)
    }

    /// A legal solution polished, with its cost; or else the solution as it is.
    fn judged(&self, starter: &Starter, solution: Solution) -> Result<(Cost, Solution), Box<Solution>> {
        if self.is_legal(&solution) { Ok(starter.polish(solution)) } else { Err(solution.into()) }
    }

    fn repair(&self, starter: &Starter, starts: &[Solution]) -> Option<Solution> {
        let repaired = starts.chunks(WAVE).take(REPAIR_WAVES).find_map(|wave| {
            let repaired: Vec<_> = wave.par_iter().filter_map(|start| windows::repair(self, start.clone())).collect();
            repaired.into_iter().map(|solution| starter.polish(solution)).min_by_key(|&(cost, _)| cost)
        });
        repaired.map(|(_, solution)| solution)
    }
}

fn stuck(illegal: &[Solution]) -> Failure {
    illegal.first().map_or(Failure::GaveUp(Shortfall::OutOfWork), |nearest| Failure::Stuck(nearest.clone().into()))
}
