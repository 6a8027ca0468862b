//! Statically scheduled arrays, where a solution is all that there is to decide, and the least II is the goal.
//!
//! The `ladder` chooses IIs. At each, a `draft` is made legal by `negotiate`, which prices slots on a `board` and finds paths
//! by a `flood`; `solve` brings in SAT. Proofs are the shared search's, of the problem with time left out, or else of its obstacles.

mod array;
mod board;
mod cycles;
mod draft;
mod flood;
mod ladder;
mod negotiate;
mod prices;
mod repair;
mod solve;

use std::collections::BTreeSet;

use loom_encoders::Relays;
use loom_model::clocked::Timetable;
use loom_model::problem::{Condition, Fact, Hop, NetId};
use loom_model::{Decisions, Problem, Solution};

use self::array::Array;
use self::ladder::Ladder;
use super::{Family, Job};
use crate::search::replay::only;
use crate::search::{Solver, counted};
use crate::{Answer, Repaired, Shortfall};

pub(super) struct ScheduledArray;

impl Family for ScheduledArray {
    fn map(&self, job: Job) -> Answer<Decisions> {
        search(job, None)
    }

    fn improve(&self, job: Job, decisions: Decisions) -> Answer<Decisions> {
        search(job, Some(decisions.solution))
    }

    fn least_change(&self, job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>> {
        let solver = job.solver();
        let answer =
            solver.on_array(&job.elastic.problem, |array| repair::repair(&solver, array, &former.solution, severed));
        answer.map(|repaired| repaired.map(|found| job.decide(found)))
    }
}

fn search(job: Job, known: Option<Solution>) -> Answer<Decisions> {
    let answer = job.solver().schedule(&job.elastic.problem, known);
    answer.map(|solution| job.decide(solution)).and_then(|decisions| job.verified(decisions))
}

impl Solver<'_> {
    /// A legal solution of a clocked problem, which is no worse than `known`. Where rules dictate it, nothing is searched.
    pub(crate) fn schedule(&self, problem: &Problem, known: Option<Solution>) -> Answer {
        if let Some(solution) = dictated(problem) {
            return Answer::Solved(solution);
        }
        let hopeful = self.hopeful(problem).filter(|_| known.is_none());
        let hoped = hopeful.and_then(|it| self.on_array(&it, |array| self.least_ii(array, None)).solved());
        self.on_array(problem, |array| {
            let solution = hoped.or_else(|| self.least_ii(array, known))?;
            Some(solve::with_wishes(array, solution))
        })
    }

    /// Whether a solution is found at any II.
    pub(crate) fn can_schedule(&self, problem: &Problem) -> bool {
        self.on_array(problem, |array| Ladder::new(array, self.on_progress).climb()).solved().is_some()
    }

    fn least_ii(&self, array: &Array, known: Option<Solution>) -> Option<Solution> {
        let mut solution = Ladder::new(array, self.on_progress).search(known)?;
        if let Some(Timetable { cycles, .. }) = solution.timetable.as_mut().filter(|_| !array.is_anchored()) {
            let first = cycles.iter().flatten().min().copied().unwrap_or(0);
            cycles.iter_mut().flatten().for_each(|cycle| *cycle -= first);
        }
        Some(solution)
    }

    /// Searches, unless there is a proof that it would be in vain.
    fn on_array<Found>(&self, problem: &Problem, search: impl FnOnce(&Array) -> Option<Found>) -> Answer<Found> {
        let tight = problem.tightened();
        let clocking = tight.clocking.as_ref().expect("the problem has a clock");
        if let Some(refuted) = counted(problem).or_else(|| self.refuted_without_time(problem)) {
            return refuted;
        } else if problem.sites.len() > Relays::MAX_SITES + problem.tasks.len() {
            return Answer::incomplete(Shortfall::FabricTooLarge(Relays::MAX_SITES));
        }
        let why = || if self.settings.stop.is_due() { Shortfall::Stopped } else { Shortfall::OutOfWork };
        search(&Array::new(&tight, clocking, self.settings)).map_or_else(|| Answer::incomplete(why()), Answer::Solved)
    }

    /// Without rules on particular tasks and nets, counting is all that could refute it.
    fn refuted_without_time<Found>(&self, problem: &Problem) -> Option<Answer<Found>> {
        let mut facts = problem.musts().flat_map(Condition::facts);
        facts.find(|(fact, _)| !matches!(fact, Fact::Busy(..) | Fact::Slower(_) | Fact::At(..)))?;
        let part = self.settings.has_solvers().then(|| self.glance(problem))?.0.err()??;
        Some(self.prove(&problem.reduced().problem, Some(&part)))
            .filter(|answer| matches!(answer, Answer::Infeasible { .. }))
    }
}

/// The solution, if rules give the II, each task its site and its cycle, and each net the hops that do not follow from those.
fn dictated(problem: &Problem) -> Option<Solution> {
    let (ii, most) = problem.ii_range(problem.clocking.as_ref()?).into_inner();
    let (mut solution, mut cycles) = (Solution::empty(problem), problem.tasks.filled(None));
    for must in problem.musts() {
        match must {
            Condition::Is(Fact::On(task, sites)) => {
                solution.placement[*task] = only(sites).or(solution.placement[*task])
            }
            Condition::Is(Fact::At(task, allowed)) => cycles[*task] = only(allowed).or(cycles[*task]),
            Condition::Is(Fact::Takes(net, resources, Some(ages))) => {
                solution.routes[*net].extend(only(resources).zip(only(ages)).map(|(it, age)| Hop::aged(it, age)));
            }
            _ => {}
        }
    }
    solution.timetable = Some((ii == most).then_some(Timetable { ii, cycles })?);
    problem.complete_routes(&mut solution);
    (problem.violations(&solution).is_empty() && problem.unmet_wishes(&solution).next().is_none()).then_some(solution)
}
