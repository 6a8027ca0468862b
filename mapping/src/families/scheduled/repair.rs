//! The least change to a schedule. Negotiation and SAT close in from above, and the exact repair of the problem with time
//! left out gives the bound.

use std::collections::BTreeSet;

use loom_encoders::Change;
use loom_model::problem::{Condition, Fact, Hop, NetId, Rule};
use loom_model::{Problem, Solution};
use rayon::prelude::*;

use super::array::Array;
use super::ladder::Ladder;
use super::negotiate::Negotiation;
use super::solve::{made_legal, nearer};
use crate::Repaired;
use crate::search::Solver;
use crate::settings::Purpose;

/// Of negotiation, for each attempt.
const WORK: usize = 4_000_000;
/// Attempts are made so many at a time. Batches go on until one meets the bound, or they have taken the work of a few.
const BATCH: usize = 4;
const MOST_BATCHES: usize = 12;
/// The IIs that are tried from the former solution, before all is begun afresh.
const RUNGS: usize = 4;

struct Repairer<'a> {
    solver: &'a Solver<'a>,
    array: &'a Array<'a>,
    former: &'a Solution,
    severed: &'a BTreeSet<NetId>,
}

/// Keeps the II if it can, and else raises it as little as it can. It is minimal among solutions of that II or less.
pub(super) fn repair(solver: &Solver, array: &Array, former: &Solution, severed: &BTreeSet<NetId>) -> Option<Repaired> {
    let former = &array.problem.with_mistimed_reads_joined(former);
    let repairer = Repairer { solver, array, former, severed };
    let (least, most) = array.obstacles.range.clone().into_inner();
    let was = former.timetable.as_ref().map_or(least, |it| it.ii.min(most).max(least));
    let mut rungs = (was..=most).chain((least..was).rev()).filter(|&ii| array.obstacles.at(ii).is_none()).take(RUNGS);
    let near = rungs.find_map(|ii| repairer.batch(ii, 0, true).0.or_else(|| repairer.batch(ii, 0, false).0));
    let mut found = near.or_else(|| Ladder::new(array, solver.on_progress).search(None))?;

    let (ii, mut work) = (found.timetable.as_ref()?.ii, 0);
    let bound = repairer.bound(ii);
    for number in 1..MOST_BATCHES {
        if repairer.change(&found) > bound && work < BATCH * array.settings.scaled(WORK) {
            let (other, spent) = repairer.batch(ii, number, true);
            (found, work) = (repairer.nearest([found].into_iter().chain(other))?, work + spent);
        }
    }
    let first = found.clone();
    let mut others = nearer(array, &first, former);
    while let Some(other) = (repairer.change(&found) > bound).then(|| others.next()).flatten() {
        found = repairer.nearest([found, other])?;
    }
    Some(Repaired { is_minimal: repairer.change(&found) == bound, found })
}

/// The routes with no ages, and with nothing that only waits.
fn untimed(problem: &Problem, solution: &Solution) -> Solution {
    let moves = |hop: &&Hop| problem.resources[hop.resource].from != problem.resources[hop.resource].to;
    let course =
        |route: &Vec<Hop>| BTreeSet::from_iter(route.iter().filter(moves).map(|&hop| Hop { tag: None, ..hop }));
    Solution { routes: solution.routes.map(|it| course(it).into_iter().collect()), timetable: None, ..solution.clone() }
}

impl Repairer<'_> {
    /// The nearest solution of some attempts, and their work. They start from the former one, and may pay to leave it.
    fn batch(&self, ii: u32, number: usize, keeps_near: bool) -> (Option<Solution>, usize) {
        let (&Self { array, former, .. }, work) = (self, self.array.settings.scaled(WORK));
        let attempt = |ordinal: usize| {
            let mut negotiation = Negotiation::new(array, ii, array.settings.random(Purpose::Schedule, ordinal));
            negotiation.start_from(former);
            keeps_near.then(|| negotiation.keep_near(former));
            let draft = negotiation.run(|done| done < work && !array.settings.stop.is_due());
            (draft.and_then(|draft| made_legal(array, draft, work)), negotiation.work())
        };
        let (found, spent): (Vec<_>, Vec<_>) =
            (number * BATCH..(number + 1) * BATCH).into_par_iter().map(attempt).unzip();
        (self.nearest(found.into_iter().flatten()), spent.into_iter().sum())
    }

    fn change(&self, solution: &Solution) -> Change {
        let (problem, former) = (self.array.problem, self.former);
        let seats = former.placement.iter().zip(solution.placement.iter());
        let is_rerouted = |net: &NetId| {
            !self.severed.contains(net)
                && problem.course(&former.routes[*net]) != problem.course(&solution.routes[*net])
        };
        let moved = seats.filter(|(old, new)| old.is_some() && old != new).count();
        Change { moved, rerouted: problem.nets.ids().filter(is_rerouted).count(), retagged: 0 }
    }

    /// Ties go to the one that retimes fewest tasks.
    fn nearest(&self, solutions: impl IntoIterator<Item = Solution>) -> Option<Solution> {
        let cycles = |it: &Solution| it.timetable.as_ref().map(|it| it.cycles.to_vec()).unwrap_or_default();
        let retimed =
            |it: &Solution| cycles(self.former).into_iter().zip(cycles(it)).filter(|(old, new)| old != new).count();
        solutions.into_iter().min_by_key(|it| (self.change(it), retimed(it)))
    }

    fn bound(&self, ii: u32) -> Change {
        let mut limited = self.array.problem.clone();
        limited.rules.push(Rule {
            clause: None,
            name: String::new(),
            weight: None,
            condition: Condition::IsNot(Fact::Slower(ii)),
        });
        self.solver.bound_on_change(&limited, &untimed(&limited, self.former), &|net| self.severed.contains(&net))
    }
}
