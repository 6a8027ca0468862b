//! The top of the search: count, try each narrowing of a problem, and prove it impossible if none has a solution.

use loom_model::problem::{Covered, Part};
use loom_model::{Problem, Refutation, Solution};

use crate::answer::Failure;
use crate::ground::Ground;
use crate::timing::Pace;
use crate::{Answer, Progress, Settings, Shortfall, Strategy, bounds, exact};

/// What a search is after, besides short routes.
pub(crate) trait Goal: Sync {
    fn is_timed(&self) -> bool {
        false
    }

    fn pace(&self, covered: &Covered) -> Pace {
        Pace::idle(&covered.problem)
    }

    /// The cycles of a solution of the attempt with this number, over the fewest that any could have.
    fn slowdown(&self, _attempt: usize, _solution: &Solution) -> f64 {
        1.0
    }
}

pub(crate) struct ShortRoutes;

impl Goal for ShortRoutes {}

#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub(crate) goal: &'a dyn Goal,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: &'a (dyn Fn(Progress) + Sync),
}

/// Searches for a solution of `problem` with short routes, or with a clock the least II, on the current rayon pool.
pub fn solve(problem: &Problem, settings: &Settings, on_progress: &(dyn Fn(Progress) + Sync)) -> Answer {
    let solver = Solver { goal: &ShortRoutes, settings, on_progress };
    let answer = match problem.clocking {
        Some(_) => solver.schedule(problem, None),
        None => solver.first_of(problem, &[problem]).map(|(_, solution)| solution),
    };
    answer.and_then(|solution| match problem.violations(&solution).first() {
        Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
        None => Answer::unless_stopped(solution, settings),
    })
}

/// A checked count that shows `problem` to have no solution, if there is one. Unless it is of time, it is about the reduced
/// problem.
pub fn refute_by_counting(problem: &Problem) -> Option<Refutation> {
    if let Answer::<()>::Infeasible { refutation, .. } = counted(problem)? { Some(refutation) } else { None }
}

/// The same, as an answer. A task that fits nowhere is a plainer cause than any of time.
pub(crate) fn counted<Found>(problem: &Problem) -> Option<Answer<Found>> {
    let reduced = problem.reduced().problem;
    let of_time =
        || Some(Answer::Infeasible { reason: Refutation::Period.check(problem).ok()?, refutation: Refutation::Period });
    let of_room = || Some(checked(&reduced, bounds::refute(&reduced).filter(|_| !reduced.lacks_fusions)?));
    match reduced.tasks.ids().any(|task| reduced.sites_of(task).is_empty()) {
        true => of_room().or_else(of_time),
        false => of_time().or_else(of_room),
    }
}

impl Solver<'_> {
    /// A solution of the first of `attempts` that yields one, with its number. They are narrowings of `whole`, which
    /// is what any proof is about.
    pub(crate) fn first_of(&self, whole: &Problem, attempts: &[&Problem]) -> Answer<(usize, Solution)> {
        let whole = whole.reduced().problem;
        if let Some(refutation) = bounds::refute(&whole).filter(|_| !whole.lacks_fusions) {
            return checked(&whole, refutation);
        }
        let mut last = (0, Failure::Impossible);
        for (number, attempt) in attempts.iter().enumerate() {
            match self.search_with_wishes(number, attempt) {
                Ok(solution) => return Answer::Solved((number, solution)),
                Err(failure) => last = (number, failure),
            }
        }
        let (why, draft) = match last {
            (_, Failure::Impossible) => return self.prove(&whole, None),
            (_, Failure::Refuted(part)) => return self.prove(&whole, Some(&part)),
            (number, Failure::Stuck(draft)) => (Shortfall::OutOfWork, Some((number, *draft))),
            (_, Failure::GaveUp(why)) => (why, None),
        };
        Answer::Incomplete {
            why: if self.settings.stop.is_due() { Shortfall::Stopped } else { why },
            best: None,
            draft,
        }
    }

    /// A solution of `problem`, which is the attempt with this number or narrower.
    pub(crate) fn search(&self, attempt: usize, problem: &Problem) -> Result<Solution, Failure> {
        if let Some(settled) = self.search_in_formation(attempt, problem) {
            return settled;
        }
        let merged = problem.reduced();
        let ground = Ground::new(self, attempt, &merged, None).map_err(Failure::GaveUp)?;
        match ground.try_covers() {
            Ok(solution) => Ok(ground.restored(&solution)),
            Err(Failure::Stuck(draft)) => Err(Failure::Stuck(ground.restored(&draft).into())),
            Err(failure) => Err(failure),
        }
    }

    /// Certifies what a search has found: that a reduced problem has no solution, perhaps for the sake of one part.
    pub(crate) fn prove<Found>(&self, whole: &Problem, part: Option<&Part>) -> Answer<Found> {
        (self.on_progress)(Progress { stage: "certify", done: 0, total: 1 });
        let has_solvers = self.settings.strategy != Strategy::Heuristic;
        let by_sat = |part| exact::certify(whole, part, self.settings);
        let proof = bounds::refute(whole).filter(|_| !whole.lacks_fusions);
        match proof.or_else(|| has_solvers.then(|| part.and_then(|_| by_sat(part)).or_else(|| by_sat(None)))?) {
            Some(refutation) => checked(whole, refutation),
            None if self.settings.stop.is_due() => Answer::incomplete(Shortfall::Stopped),
            None => Answer::incomplete(if has_solvers { Shortfall::Uncertified } else { Shortfall::OutOfWork }),
        }
    }
}

fn checked<Found>(problem: &Problem, refutation: Refutation) -> Answer<Found> {
    match refutation.check(problem) {
        Ok(reason) => Answer::Infeasible { refutation, reason },
        Err(flaw) => Answer::incomplete(Shortfall::Rejected(flaw.to_string())),
    }
}
