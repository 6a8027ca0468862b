//! Tile arrays: the shared search, on problems that say which streams may share.
//!
//! The problem lets any packets share, which is what a proof needs. Sharing costs time and risks deadlock, so the search is
//! given narrower problems (`narrowing`), from the least `sharing` on. Its routes then get their `packets`' ids, masks and arbiters.

mod masks;
mod narrowing;
mod packets;
mod sharing;

use std::cell::Cell;
use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::NetId;
use loom_model::tiles::Packets;
use loom_model::{Decisions, Elastic, Liveness, Problem, Solution};

use self::narrowing::{narrowed, without_twins};
use self::sharing::Sharing;
use super::objections::overcome;
use super::{Family, Job};
use crate::search::{counted, replay};
use crate::{Answer, Effort, Repaired, Settings, Shortfall, Strategy, refute_by_counting};

/// Seeds for one way of sharing, while its routes leave packets with no rules or with a deadlock.
const SEEDS: u64 = 4;

pub(super) struct TileArray;

impl Family for TileArray {
    fn map(&self, job: Job) -> Answer<Decisions> {
        let Job { elastic, settings, .. } = job;
        if let Some(Ok(decisions)) = replay::dictated(&elastic.problem).map(|it| switched(job, it, &Packets::default()))
        {
            return job.verified(decisions);
        } else if let Some(infeasible) = counted(&elastic.problem) {
            return infeasible;
        }
        let effort = if settings.effort == Effort::Thorough { Effort::Balanced } else { Effort::Quick };
        let quick = Settings { effort, ..settings.clone() };
        // Solvers take long over a narrowing that is too tight, so the next is tried before they are asked.
        let hasty = Settings { strategy: Strategy::Heuristic, ..quick.clone() };
        let manners = match settings.strategy {
            Strategy::Auto => vec![&hasty, &quick],
            _ => vec![&quick],
        };
        let mut unusable = None;
        for manner in manners {
            let narrowings = Sharing::ladder(elastic).map(|sharing| narrowed(elastic, &sharing));
            for problem in narrowings.filter(|it| *it != elastic.problem && refute_by_counting(it).is_none()) {
                match search(job, &problem, manner, &mut unusable) {
                    Answer::Incomplete { best: None, .. } if !settings.stop.is_due() => {}
                    settled => return settled,
                }
            }
        }
        search(job, &elastic.problem, settings, &mut unusable)
    }

    /// Shortens the routes, which go on sharing as they did.
    fn improve(&self, job: Job, decisions: Decisions) -> Answer<Decisions> {
        let elastic = job.elastic;
        let kept = Sharing::in_solution(elastic, &decisions.solution).with_convoys(&elastic.problem);
        let refined = job.solver().refine(0, &kept, &decisions.solution).ok();
        let refined = refined.and_then(|it| switched(job, it, &decisions.packets).ok());
        job.verified(refined.filter(|it| links(elastic, it) < links(elastic, &decisions)).unwrap_or(decisions))
    }

    /// Streams go on sharing as they did, if that will do. The bound is that of the whole problem.
    fn least_change(&self, job: Job, former: &Decisions, severed: &BTreeSet<NetId>) -> Answer<Repaired<Decisions>> {
        let (elastic, solver, is_severed) = (job.elastic, job.solver(), |net| severed.contains(&net));
        if let Some(infeasible) = counted(&elastic.problem) {
            return infeasible;
        }
        let kept = Sharing::in_solution(elastic, &former.solution).with_convoys(&elastic.problem);
        let rounds = Cell::new(0);
        let mend = |problem: &Problem| {
            rounds.set(rounds.get() + 1);
            solver.mend(problem, 0, &former.solution, &is_severed).map(|(repaired, _)| repaired)
        };
        let change =
            |it: &Decisions| Former::new(&elastic.problem, former.solution.clone(), is_severed).change_to(&it.solution);
        let mended =
            overcome(elastic, &kept, mend, |it| &it.found).solved().and_then(|Repaired { found, is_minimal }| {
                let is_proved = is_minimal && kept == elastic.problem && rounds.get() == 1;
                Some((switched(job, found, &former.packets).ok()?, is_proved))
            });
        let (found, is_proved) = match mended {
            Some(mended) => mended,
            None => match self.map(job) {
                Answer::Solved(afresh) => (afresh, false),
                unsolved => return unsolved.map(|found| Repaired { found, is_minimal: false }),
            },
        };
        let keeps_ids = found.packets.ids.iter().all(|(net, id)| former.packets.ids.get(net).is_none_or(|it| it == id));
        let meets_bound = || change(&found) == solver.bound_on_change(&elastic.problem, &former.solution, &is_severed);
        Answer::Solved(Repaired { is_minimal: keeps_ids && (is_proved || meets_bound()), found })
    }
}

/// Searches the whole problem or a narrowing of it in this `manner`, from one seed after another. `unusable` keeps why the last
/// routes could not be switched.
fn search(job: Job, problem: &Problem, manner: &Settings, unusable: &mut Option<Shortfall>) -> Answer<Decisions> {
    let (elastic, whole) = (job.elastic, &job.elastic.problem);
    // With nothing to place, a search is quick, and the best of several is taken.
    let is_pinned = whole.tasks.ids().all(|task| whole.sites_of(task).len() == 1);
    let mut found = Vec::new();
    for ordinal in 0..SEEDS {
        let settings = &manner.reseeded(ordinal);
        let solver = Job { settings, ..job }.solver();
        let solve = |problem: &Problem| match problem == whole {
            true => solver.solve(problem),
            false => solver.search_with_wishes(0, problem).map_or(Answer::incomplete(Shortfall::OutOfWork), |it| {
                Answer::Solved(without_twins(whole, problem, it))
            }),
        };
        match overcome(elastic, problem, solve, |it| it) {
            Answer::Solved(solution) => match switched(job, solution, &Packets::default()) {
                Ok(decisions) => found.push(decisions),
                Err(why) => *unusable = Some(why),
            },
            _ if !found.is_empty() && !settings.stop.is_due() => break,
            unsolved => return unsolved.map(|draft| job.decide(draft)),
        }
        if !found.is_empty() && (!is_pinned || elastic.constraints.has_weights()) {
            break;
        }
    }
    match found.into_iter().min_by_key(|it| (elastic.liveness(it) != Liveness::Proved, links(elastic, it))) {
        Some(best) => job.verified(best),
        None => Answer::incomplete(unusable.take().unwrap_or(Shortfall::OutOfWork)),
    }
}

/// A solution with the settings of its switchboxes, or why these routes cannot be used.
fn switched(job: Job, solution: Solution, former: &Packets) -> Result<Decisions, Shortfall> {
    let Job { elastic, settings, .. } = job;
    let solution = Solution { cover: Vec::new(), ..solution };
    let packets = packets::allocate(elastic, &solution, former, settings).map_err(Shortfall::Unswitchable)?;
    let decisions = Decisions { packets, ..job.decide(solution) };
    elastic.violations(&decisions).first().map_or(Ok(decisions), |it| Err(Shortfall::Unswitchable(it.to_string())))
}

fn links(elastic: &Elastic, decisions: &Decisions) -> usize {
    elastic.switches(&decisions.solution, &decisions.packets).0.links()
}
