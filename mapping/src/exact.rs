//! The whole problem in one SAT model: limited at first, which is quick to satisfy, then complete, which can refute.

use loom_encoders::{Freedom, Joint, Region};
use loom_model::{Formula, Refutation, Solution};
use loom_solvers::{Outcome, Unknown, sat};
use rayon::prelude::*;

use crate::Shortfall;
use crate::search::{Failure, Search};

/// Limits on the distance from a source to a sink, tried two at a time, and the conflicts that each may take.
const ROUNDS: [([u32; 2], usize); 3] = [([2, 3], 3_000), ([3, 4], 10_000), ([4, 6], 20_000)];
/// Conflicts for the complete model.
const WORK: usize = 40_000;
/// The most sinks times resources for which a whole model stays within a gigabyte.
const LARGEST_MODEL: usize = 200_000;
/// The same, above which a whole model is no hope once repair has failed.
const LARGEST_LAST_RESORT: usize = 10_000;

pub(crate) fn solve(search: &Search) -> Result<Solution, Failure> {
    if size(search) > LARGEST_MODEL {
        return Err(Failure::GaveUp(Shortfall::TooLarge));
    }
    for (round, (spans, work)) in ROUNDS.into_iter().enumerate() {
        search.report("solve whole", round, ROUNDS.len() + 1);
        let limited = |span| attempt(search, Freedom { span, detour: 0, ..Freedom::UNLIMITED }, work).solution();
        let solutions: Vec<_> = spans.into_par_iter().filter_map(limited).collect();
        if let Some(shortest) = solutions.into_iter().min_by_key(Solution::hops) {
            return Ok(shortest);
        }
    }
    decide(search)
}

/// Where regional repair ends up: at the whole problem, if that is small enough to decide.
pub(crate) fn last_resort(search: &Search) -> Result<Solution, Failure> {
    if size(search) <= LARGEST_LAST_RESORT { solve(search) } else { Err(Failure::GaveUp(Shortfall::OutOfWork)) }
}

fn size(search: &Search) -> usize {
    let problem = search.survey.problem;
    problem.nets.iter().map(|net| net.sinks.len()).sum::<usize>() * problem.resources.len()
}

fn attempt(search: &Search, freedom: Freedom, work: usize) -> Outcome<Solution> {
    if search.settings.stop.is_due() {
        return Outcome::Unknown(Unknown::Stopped);
    }
    let problem = search.survey.problem;
    let (nothing, region) = (Solution::empty(problem), Region::whole(problem, freedom));
    let mut solver = sat::Solver::default();
    let joint = Joint::encode(&mut solver, search.survey, &nothing, &region);
    match solver.solve(&[], search.settings.budget(search.settings.scaled(work))) {
        Outcome::Optimal(assignment) | Outcome::Feasible(assignment) => Outcome::Feasible(joint.decode(&assignment)),
        Outcome::Infeasible(_) => Outcome::Infeasible(()),
        Outcome::Unknown(why) => Outcome::Unknown(why),
    }
}

/// The complete model. Its refutation counts only once it is proved again in the encoding that the verifier knows.
fn decide(search: &Search) -> Result<Solution, Failure> {
    match attempt(search, Freedom::UNLIMITED, WORK) {
        Outcome::Optimal(solution) | Outcome::Feasible(solution) => Ok(solution),
        Outcome::Unknown(_) => Err(Failure::GaveUp(Shortfall::OutOfWork)),
        Outcome::Infeasible(()) => {
            Err(certify(search).map_or(Failure::GaveUp(Shortfall::Uncertified), Failure::Refuted))
        }
    }
}

fn certify(search: &Search) -> Option<Refutation> {
    search.report("certify", 0, 1);
    let formula = Formula::of(search.survey.problem)?;
    match sat::refute(formula.variables, &formula.clauses, search.settings.budget(search.settings.scaled(4 * WORK))) {
        Outcome::Infeasible(steps) => Some(Refutation::Lrat { encoding: Formula::VERSION, steps }),
        _ => None,
    }
}
