//! The outer loop of the search: choose a cover, search under it, and reopen it if that fails.

use std::collections::BTreeSet;

use loom_encoders::{Domains, Survey, cover};
use loom_model::problem::{Covered, End, Fusion, FusionId, Merged, NetId};
use loom_model::{IdVec, Problem, Refutation, Solution};
use loom_solvers::{Outcome, Unknown};

use crate::answer::Failure;
use crate::search::Search;
use crate::timing::Pace;
use crate::{Answer, Progress, Settings, Shortfall, Strategy, bounds, exact, tags};

/// The covers to try. One that is refuted has cost little, and counts once; one that is given up on counts more.
const COVERS: usize = 12;
const GIVING_UP: usize = 6;
const COVER_WORK: usize = 5_000;

/// What a search is after, besides short routes.
pub(crate) trait Goal: Sync {
    fn pace(&self, covered: &Covered) -> Pace {
        Pace::idle(&covered.problem)
    }

    /// The cycles of a solution of the attempt with this number, over the fewest that any could have.
    fn slowdown(&self, _attempt: usize, _solution: &Solution) -> f64 {
        1.0
    }
}

struct ShortRoutes;

impl Goal for ShortRoutes {}

pub(crate) struct Solver<'a> {
    pub(crate) goal: &'a dyn Goal,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: &'a (dyn Fn(Progress) + Sync),
}

/// Searches for a solution of `problem` with short routes, on the current rayon pool.
pub fn solve(problem: &Problem, settings: &Settings, on_progress: &(dyn Fn(Progress) + Sync)) -> Answer {
    match (Solver { goal: &ShortRoutes, settings, on_progress }).first_of(problem, &[problem]) {
        Ok((_, solution)) => match problem.violations(&solution).first() {
            Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
            None => conclude(solution, settings),
        },
        Err(answer) => *answer,
    }
}

/// The answer for something that has been verified.
pub(crate) fn conclude<Found>(found: Found, settings: &Settings) -> Answer<Found> {
    if settings.stop.is_due() {
        Answer::Incomplete { why: Shortfall::Stopped, best: Some(found) }
    } else {
        Answer::Solved(found)
    }
}

impl Solver<'_> {
    /// A solution of the first of `attempts` that yields one, with its number. They are narrowings of `whole`, which
    /// is what any proof is about.
    pub(crate) fn first_of<Found>(
        &self,
        whole: &Problem,
        attempts: &[&Problem],
    ) -> Result<(usize, Solution), Box<Answer<Found>>> {
        let whole = whole.reduced().problem;
        let refuted = |refutation: Refutation| match refutation.check(&whole) {
            Ok(reason) => Answer::Infeasible { refutation, reason },
            Err(flaw) => Answer::incomplete(Shortfall::Rejected(flaw.to_string())),
        };
        bounds::refute(&whole)
            .filter(|_| !whole.lacks_fusions)
            .map_or(Ok(()), |refutation| Err(refuted(refutation)))?;
        let mut failure = Failure::Impossible;
        for (number, attempt) in attempts.iter().enumerate() {
            match self.try_covers(number, &attempt.reduced()) {
                Ok(solution) => return Ok((number, solution)),
                Err(latest) => failure = latest,
            }
        }
        let why = match failure {
            Failure::Impossible if self.settings.strategy == Strategy::Heuristic => Shortfall::OutOfWork,
            Failure::Impossible => {
                (self.on_progress)(Progress { stage: "certify", done: 0, total: 1 });
                exact::certify(&whole, self.settings).map_or(Ok(Shortfall::Uncertified), |it| Err(refuted(it)))?
            }
            Failure::GaveUp(why) => why,
        };
        Err(Answer::incomplete(if self.settings.stop.is_due() { Shortfall::Stopped } else { why }).into())
    }

    /// The first cover fuses all that it can. Fusing crowds nets together, so each later one fuses as little as it can.
    fn try_covers(&self, attempt: usize, merged: &Merged) -> Result<Solution, Failure> {
        let (problem, mut tried, mut spent, mut failure) = (&merged.problem, Vec::new(), 0, Failure::Impossible);
        let heat = self.goal.pace(&problem.covered(&[])).net_heat;
        let hottest = heat.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        while spent < COVERS && !self.settings.stop.is_due() {
            let gains = problem.fusions.map(|fusion| match tried.is_empty() {
                true if feeds_two_stages(problem, fusion, &heat) => -1.0,
                true => fusion.inside.iter().map(|&(net, _)| 0.5 + heat[net] / hottest).sum::<f64>() + 0.5,
                false => -(1.0 + cover::SHARED_SEAT) * fusion.tasks.len() as f64,
            });
            let Some(cover) = self.choose_cover(problem, &gains, &tried)? else { break };
            match self.search(attempt, merged, &problem.covered(&cover)) {
                Err(Failure::Impossible) => spent += 1,
                Err(gave_up @ Failure::GaveUp(Shortfall::OutOfWork)) => (spent, failure) = (spent + GIVING_UP, gave_up),
                settled => return settled,
            }
            tried.push(cover);
        }
        Err(failure)
    }

    fn choose_cover(
        &self,
        problem: &Problem,
        gains: &IdVec<FusionId, f64>,
        tried: &[Vec<FusionId>],
    ) -> Result<Option<Vec<FusionId>>, Failure> {
        if problem.fusions.is_empty() || self.settings.strategy == Strategy::Heuristic {
            return Ok(Some(greedy_cover(problem, gains)).filter(|cover| !tried.contains(cover)));
        }
        match cover::solve(problem, gains, tried, self.settings.budget(self.settings.scaled(COVER_WORK))) {
            Outcome::Unknown(Unknown::Failed(cause)) => Err(Failure::GaveUp(Shortfall::SolverFailed(cause))),
            Outcome::Unknown(_) => Err(Failure::GaveUp(Shortfall::OutOfWork)),
            outcome => Ok(outcome.solution()),
        }
    }

    fn search(&self, attempt: usize, merged: &Merged, covered: &Covered) -> Result<Solution, Failure> {
        let (problem, settings) = (&covered.problem, self.settings);
        let domains = Domains::new(problem);
        let seating = bounds::seat(problem, &domains).ok_or(Failure::Impossible)?;
        if problem.junctions.len() > Survey::MAX_JUNCTIONS {
            return Err(Failure::GaveUp(Shortfall::FabricTooLarge(Survey::MAX_JUNCTIONS)));
        }
        let restored = |solution: &Solution| merged.assign_lanes(&covered.uncover(solution));
        let slowdown = &|solution: &Solution| self.goal.slowdown(attempt, &restored(solution));
        let (survey, pace) = (&Survey::new(problem, domains), &self.goal.pace(covered));
        let mut solution = Search { survey, pace, slowdown, settings, on_progress: self.on_progress }.run(&seating)?;
        if settings.strategy != Strategy::Heuristic {
            tags::narrow(problem, settings, &mut solution);
        }
        Ok(restored(&solution))
    }
}

/// Whether one port would bring a busy net to two of the fusion's tasks, as in `a * b + b`. The later one then holds the
/// port up, and no FIFO can come between them.
fn feeds_two_stages(problem: &Problem, fusion: &Fusion, heat: &IdVec<NetId, f64>) -> bool {
    problem.nets.entries().filter(|&(id, _)| heat[id] > 0.0).any(|(id, net)| {
        let is_fed = |sink: &&End| fusion.tasks.contains(&sink.task) && !fusion.inside.contains(&(id, sink.task));
        let mut pins = BTreeSet::new();
        net.sinks.iter().filter(is_fed).any(|sink| !pins.insert(sink.pin))
    })
}

/// The fusions that some task cannot do without come first, and then those that gain most.
fn greedy_cover(problem: &Problem, gains: &IdVec<FusionId, f64>) -> Vec<FusionId> {
    let is_needed = |id: FusionId| problem.fusions[id].tasks.iter().any(|&task| problem.sites_of(task).is_empty());
    let mut wanted = Vec::from_iter(gains.ids().filter(|&id| gains[id] > 0.0 || is_needed(id)));
    wanted.sort_by(|&a, &b| is_needed(b).cmp(&is_needed(a)).then(gains[b].total_cmp(&gains[a])));
    let mut fused = BTreeSet::new();
    wanted.retain(|&id| {
        let tasks = &problem.fusions[id].tasks;
        tasks.iter().all(|task| !fused.contains(task)) && tasks.iter().all(|&task| fused.insert(task))
    });
    wanted.sort_unstable();
    wanted
}
