//! What a target's hardware forbids and its problem leaves out, learned from the solutions that run into it.

use std::borrow::Cow;

use loom_model::{Elastic, Problem, Solution};

use crate::answer::{Answer, Shortfall};

const MOST_ROUNDS: usize = 64;

/// Searches `problem` again, with more rules, for as long as the target objects to the answer.
pub(super) fn overcome<Found>(
    elastic: &Elastic,
    problem: &Problem,
    search: impl Fn(&Problem) -> Answer<Found>,
    solution_of: impl Fn(&Found) -> &Solution,
) -> Answer<Found> {
    let mut problem = Cow::Borrowed(problem);
    for round in 0..MOST_ROUNDS {
        let answer = search(&problem);
        let objections = match &answer {
            Answer::Solved(found) => elastic.objections(solution_of(found)),
            // A certificate could not say which rules were added.
            Answer::Infeasible { .. } if round > 0 => return Answer::incomplete(Shortfall::Uncertified),
            _ => Vec::new(),
        };
        if objections.is_empty() {
            return answer;
        }
        objections.into_iter().for_each(|rule| _ = problem.to_mut().rules.push(rule));
    }
    Answer::incomplete(Shortfall::OutOfWork)
}
