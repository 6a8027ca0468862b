//! The whole problem in one SAT model: limited at first, which is quick to satisfy, then complete, which can refute.

use loom_encoders::{Freedom, Joint, Region};
use loom_model::problem::Part;
use loom_model::{Formula, Problem, Refutation, Solution};
use loom_solvers::{Lit, Outcome, Unknown, sat};
use rayon::prelude::*;

use super::stages::Search;
use crate::answer::Failure;
use crate::{Settings, Shortfall};

/// Limits on the distance from a source to a sink and on the tags, tried two at a time, and the conflicts that each may
/// take.
const ROUNDS: [([(u32, u32); 2], usize); 4] =
    [([(2, 0), (3, 0)], 3_000), ([(3, 2), (4, 0)], 10_000), ([(4, 2), (6, 0)], 20_000), ([(5, 4), (7, 4)], 20_000)];
/// No stretch needs a tag beyond the first so many in practice. A proof is made in a formula that has them all.
const MOST_TAGS: u32 = 16;
/// Conflicts for the complete model.
const WORK: usize = 40_000;
/// The most sinks times resources for which a whole model stays within a gigabyte.
const LARGEST_MODEL: usize = 200_000;
/// The same, above which a whole model is no hope once repair has failed.
const LARGEST_LAST_RESORT: usize = 10_000;
/// With no more tasks than this, there is hope at any size.
const FEW_TASKS: usize = 20;

pub(crate) fn solve(search: &Search) -> Result<Solution, Failure> {
    if size(search) > LARGEST_MODEL {
        return Err(Failure::GaveUp(Shortfall::TooLarge));
    }
    let has_tags = search.survey.problem.resources.iter().any(|resource| resource.tags.is_some());
    for (round, (limits, work)) in ROUNDS.into_iter().enumerate().take(ROUNDS.len() - usize::from(!has_tags)) {
        search.report("solve whole", round, ROUNDS.len() + 1);
        let limited =
            |(span, tags)| attempt(search, Freedom { span, tags, detour: 0, ..Freedom::UNLIMITED }, work).solution();
        let solutions: Vec<_> = limits.into_par_iter().filter_map(limited).collect();
        if let Some(best) = solutions.into_iter().min_by_key(|solution| search.cost(solution)) {
            return Ok(best);
        }
    }
    decide(search)
}

/// Where regional repair ends up: at the whole problem, if that is small enough to decide.
pub(crate) fn last_resort(search: &Search) -> Result<Solution, Failure> {
    let has_few_tasks = search.survey.problem.tasks.len() <= FEW_TASKS && size(search) <= LARGEST_MODEL;
    if has_few_tasks || size(search) <= LARGEST_LAST_RESORT {
        solve(search)
    } else {
        Err(Failure::GaveUp(Shortfall::OutOfWork))
    }
}

fn size(search: &Search) -> usize {
    let problem = search.survey.problem;
    problem.nets.iter().map(|net| net.sinks.len()).sum::<usize>() * problem.resources.len()
}

fn attempt(search: &Search, freedom: Freedom, work: usize) -> Outcome<Solution, Vec<Lit>> {
    if search.settings.stop.is_due() {
        return Outcome::Unknown(Unknown::Stopped);
    }
    let problem = search.survey.problem;
    let (nothing, region) = (Solution::empty(problem), Region::whole(problem, freedom));
    let mut solver = sat::Solver::default();
    let joint = Joint::encode(&mut solver, search.survey, &nothing, &region);
    let outcome = solver.solve(&[], search.settings.budget(search.settings.scaled(work)));
    outcome.map(|assignment| joint.decode(&assignment))
}

fn decide(search: &Search) -> Result<Solution, Failure> {
    match attempt(search, Freedom { tags: MOST_TAGS, ..Freedom::UNLIMITED }, WORK) {
        Outcome::Infeasible(_) => Err(Failure::Impossible),
        outcome => outcome.solution().ok_or(Failure::GaveUp(Shortfall::OutOfWork)),
    }
}

/// A solver's refutation counts only once it is proved again, over all covers, in the encoding that the verifier knows.
pub(crate) fn certify(problem: &Problem, part: Option<&Part>, settings: &Settings) -> Option<Refutation> {
    let kept = part.map(|part| problem.keeping(part));
    let formula = Formula::of(kept.as_ref().unwrap_or(problem)).filter(|_| !problem.lacks_fusions)?;
    match sat::refute(formula.variables, &formula.clauses, settings.budget(settings.scaled(4 * WORK))) {
        Outcome::Infeasible(steps) => Some(Refutation::Lrat { encoding: Formula::VERSION, part: part.cloned(), steps }),
        _ => None,
    }
}
