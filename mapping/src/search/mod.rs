//! The search that all targets share. It sees a [`Problem`] and a [`Goal`], and nothing of the hardware behind them.
//!
//! Start at [`Solver::first_of`]. From the outside in:
//!
//! | Step | Module |
//! |---|---|
//! | Refute by counting | `bounds` |
//! | Insist on as many soft rules as can be | `wishes` |
//! | Seat the tasks that move together | `formations` |
//! | Merge lanes, and choose a cover | `ground`, `covers` |
//! | Under that cover, in the order of `stages`: anneal and route | `start`, guided by `pace` |
//! | Make that legal by SAT, in a region or as a whole | `windows`, `exact` |
//! | Improve it by CP-SAT, and narrow its tags | `improve`, `tags` |
//! | Meet the other rules, by the least change | `mend` |
//! | If all that fails, certify that there is no solution | `exact` |
//!
//! [`Solver::mend`] repairs a former solution, [`Solver::refine`] improves one, and `replay` reads one off the rules.

mod bounds;
mod covers;
mod exact;
mod formations;
mod ground;
pub(crate) mod improve;
pub(crate) mod mend;
pub(crate) mod pace;
pub(crate) mod replay;
pub(crate) mod stages;
mod start;
pub(crate) mod tags;
pub(crate) mod windows;
pub(crate) mod wishes;

use loom_model::problem::{Covered, Part};
use loom_model::{Problem, Refutation, Solution};

use self::ground::Ground;
use self::pace::Pace;
use crate::answer::Failure;
use crate::settings::OnProgress;
use crate::{Answer, Progress, Settings, Shortfall};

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

struct ShortRoutes;

impl Goal for ShortRoutes {}

#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub(crate) goal: &'a dyn Goal,
    pub(crate) settings: &'a Settings,
    pub(crate) on_progress: OnProgress<'a>,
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
    let of_room = || Some(checked(&reduced, count_against(&reduced)?));
    match reduced.tasks.ids().any(|task| reduced.sites_of(task).is_empty()) {
        true => of_room().or_else(of_time),
        false => of_time().or_else(of_room),
    }
}

impl<'a> Solver<'a> {
    pub(crate) fn for_short_routes(settings: &'a Settings, on_progress: OnProgress<'a>) -> Self {
        Self { goal: &ShortRoutes, settings, on_progress }
    }

    /// For a problem that has no narrowings.
    pub(crate) fn solve(&self, problem: &Problem) -> Answer {
        self.first_of(problem, &[problem]).map(|(_, solution)| solution)
    }

    /// A solution of the first of `attempts` that yields one, with its number. They are narrowings of `whole`, which
    /// is what any proof is about.
    pub(crate) fn first_of(&self, whole: &Problem, attempts: &[&Problem]) -> Answer<(usize, Solution)> {
        let whole = whole.reduced().problem;
        if let Some(refutation) = count_against(&whole) {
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
        let restored = |solution: &Solution| ground.restored(solution);
        ground.try_covers().map(|solution| restored(&solution)).map_err(|failure| failure.map_draft(restored))
    }

    /// Improves a legal solution of `problem`, which is the attempt with this number. Nets keep their lanes where they can.
    pub(crate) fn refine(&self, attempt: usize, problem: &Problem, solution: &Solution) -> Result<Solution, Failure> {
        let merged = problem.reduced();
        let ground = Ground::new(self, attempt, &merged, Some(&solution.routes)).map_err(Failure::GaveUp)?;
        let mut start = merged.merge(solution);
        start.order_routes(ground.problem);
        Ok(ground.restored(&improve::refine(&ground, &start)?))
    }

    /// Certifies what a search has found: that a reduced problem has no solution, perhaps for the sake of one part.
    pub(crate) fn prove<Found>(&self, whole: &Problem, part: Option<&Part>) -> Answer<Found> {
        (self.on_progress)(Progress { stage: "certify", done: 0, total: 1 });
        let has_solvers = self.settings.has_solvers();
        let by_sat = |part| exact::certify(whole, part, self.settings);
        let proof = count_against(whole);
        match proof.or_else(|| has_solvers.then(|| part.and_then(|_| by_sat(part)).or_else(|| by_sat(None)))?) {
            Some(refutation) => checked(whole, refutation),
            None if self.settings.stop.is_due() => Answer::incomplete(Shortfall::Stopped),
            None => Answer::incomplete(if has_solvers { Shortfall::Uncertified } else { Shortfall::OutOfWork }),
        }
    }
}

/// A count proves nothing of a problem that lists only some of its fusions.
fn count_against(reduced: &Problem) -> Option<Refutation> {
    bounds::refute(reduced).filter(|_| !reduced.lacks_fusions)
}

fn checked<Found>(problem: &Problem, refutation: Refutation) -> Answer<Found> {
    match refutation.check(problem) {
        Ok(reason) => Answer::Infeasible { refutation, reason },
        Err(flaw) => Answer::incomplete(Shortfall::Rejected(flaw.to_string())),
    }
}
