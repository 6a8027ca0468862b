//! Mapping and repair on a tile array, by the common search.
//!
//! The problem lets any packets share, which is what a proof needs. Sharing costs time and risks deadlock, so the search is
//! given narrower problems, from the least `sharing` on. Its routes then get their `packets`' ids, masks and arbiters.

mod masks;
mod packets;
mod sharing;

use std::cell::Cell;
use std::collections::BTreeSet;

use loom_encoders::Former;
use loom_model::problem::NetId;
use loom_model::tiles::Packets;
use loom_model::{Decisions, Elastic, Homes, Liveness, Problem, Solution};

use self::sharing::{Sharing, without_twins};
use crate::Strategy;
use crate::answer::{Answer, Failure, Shortfall};
use crate::elastic::{OnProgress, dictated, verified};
use crate::ground::Ground;
use crate::objections::overcome;
use crate::solver::{ShortRoutes, Solver, counted};
use crate::{Effort, Repaired, Settings, refute_by_counting};

/// Seeds for one way of sharing, while its routes leave packets with no rules or with a deadlock.
const SEEDS: usize = 4;

/// Or why these routes cannot be used.
fn decided(
    elastic: &Elastic,
    solution: Solution,
    former: &Packets,
    settings: &Settings,
) -> Result<Decisions, Shortfall> {
    let solution = Solution { cover: Vec::new(), ..solution };
    let packets = packets::allocate(elastic, &solution, former, settings).map_err(Shortfall::Unswitchable)?;
    let decisions = Decisions { packets, ..elastic.decide(solution, Homes::new()) };
    elastic.violations(&decisions).first().map_or(Ok(decisions), |it| Err(Shortfall::Unswitchable(it.to_string())))
}

pub(crate) fn map(elastic: &Elastic, settings: &Settings, on_progress: OnProgress) -> Answer<Decisions> {
    let decide = |solution| decided(elastic, solution, &Packets::default(), settings);
    if let Some(Ok(decisions)) = dictated(&elastic.problem).map(decide) {
        return verified(elastic, decisions, settings);
    } else if let Some(infeasible) = counted(&elastic.problem) {
        return infeasible;
    }
    let effort = if settings.effort == Effort::Thorough { Effort::Balanced } else { Effort::Quick };
    let quick = Settings { effort, ..settings.clone() };
    let mut unusable = None;
    // With nothing to place, a search is quick, and the best of several is taken.
    let is_pinned = elastic.problem.tasks.ids().all(|task| elastic.problem.sites_of(task).len() == 1);
    let rank = |it: &Decisions| {
        (elastic.liveness(it) != Liveness::Proved, elastic.switches(&it.solution, &it.packets).0.links())
    };
    let mut search = |problem: &Problem, settings: &Settings| {
        let mut found = Vec::new();
        for ordinal in 0..SEEDS as u64 {
            let settings = &Settings { seed: settings.seed ^ ordinal << 48, ..settings.clone() };
            let solver = Solver { goal: &ShortRoutes, settings, on_progress };
            let search = |problem: &Problem| match problem == &elastic.problem {
                true => solver.first_of(problem, &[problem]).map(|(_, solution)| solution),
                false => solver.search_with_wishes(0, problem).map_or(Answer::incomplete(Shortfall::OutOfWork), |it| {
                    Answer::Solved(without_twins(&elastic.problem, problem, it))
                }),
            };
            match overcome(elastic, problem, search, |it| it) {
                Answer::Solved(solution) => match decide(solution) {
                    Ok(decisions) => found.push(decisions),
                    Err(why) => unusable = Some(why),
                },
                _ if !found.is_empty() && !settings.stop.is_due() => break,
                unsolved => return unsolved.map(|draft| elastic.decide(draft, Homes::new())),
            }
            if !found.is_empty() && (!is_pinned || elastic.constraints.has_weights()) {
                break;
            }
        }
        match found.into_iter().min_by_key(rank) {
            Some(best) => verified(elastic, best, settings),
            None => Answer::incomplete(unusable.take().unwrap_or(Shortfall::OutOfWork)),
        }
    };
    let narrowings = || {
        let all = Sharing::ladder(elastic).map(|sharing| sharing.narrowed(elastic));
        all.filter(|it| *it != elastic.problem && refute_by_counting(it).is_none())
    };
    // Solvers take long over a narrowing that is too tight, so the next is tried before they are asked.
    let hasty = Settings { strategy: Strategy::Heuristic, ..quick.clone() };
    let manners = match settings.strategy {
        Strategy::Auto => vec![&hasty, &quick],
        _ => vec![&quick],
    };
    for (manner, problem) in manners.into_iter().flat_map(|it| narrowings().map(move |problem| (it, problem))) {
        match search(&problem, manner) {
            Answer::Incomplete { best: None, .. } if !settings.stop.is_due() => {}
            settled => return settled,
        }
    }
    search(&elastic.problem, settings)
}

/// Shortens the routes of legal decisions, which go on sharing as they did.
pub(crate) fn improve(
    elastic: &Elastic,
    decisions: Decisions,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Decisions> {
    let solver = Solver { goal: &ShortRoutes, settings, on_progress };
    let merged = Sharing::in_solution(elastic, &decisions.solution).with_convoys(&elastic.problem).reduced();
    let refined = Ground::new(&solver, 0, &merged, Some(&decisions.solution.routes)).map_err(Failure::GaveUp).and_then(
        |ground| {
            let mut start = merged.merge(&decisions.solution);
            start.order_routes(ground.problem);
            Ok(ground.restored(&crate::improve::refine(&ground, &start)?))
        },
    );
    let links = |it: &Decisions| elastic.switches(&it.solution, &it.packets).0.links();
    let refined = refined.ok().and_then(|it| decided(elastic, it, &decisions.packets, settings).ok());
    verified(elastic, refined.filter(|it| links(it) < links(&decisions)).unwrap_or(decisions), settings)
}

/// Streams go on sharing as they did, if that will do. The bound is that of the whole problem.
pub(crate) fn least_change(
    elastic: &Elastic,
    former: &Decisions,
    severed: &BTreeSet<NetId>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Answer<Repaired<Decisions>> {
    if let Some(infeasible) = counted(&elastic.problem) {
        return infeasible;
    }
    let (solver, is_severed) = (Solver { goal: &ShortRoutes, settings, on_progress }, |net| severed.contains(&net));
    let kept = Sharing::in_solution(elastic, &former.solution).with_convoys(&elastic.problem);
    let rounds = Cell::new(0);
    let mend = |problem: &Problem| {
        rounds.set(rounds.get() + 1);
        solver.mend(problem, 0, &former.solution, &is_severed).map(|(repaired, _)| repaired)
    };
    let change =
        |it: &Decisions| Former::new(&elastic.problem, former.solution.clone(), is_severed).change_to(&it.solution);
    let mended = overcome(elastic, &kept, mend, |it| &it.found).solved().and_then(|Repaired { found, is_minimal }| {
        let is_proved = is_minimal && kept == elastic.problem && rounds.get() == 1;
        Some((decided(elastic, found, &former.packets, settings).ok()?, is_proved))
    });
    let (found, is_proved) = match mended {
        Some(mended) => mended,
        None => match map(elastic, settings, on_progress) {
            Answer::Solved(afresh) => (afresh, false),
            unsolved => return unsolved.map(|found| Repaired { found, is_minimal: false }),
        },
    };
    let keeps_ids = found.packets.ids.iter().all(|(net, id)| former.packets.ids.get(net).is_none_or(|it| it == id));
    let meets_bound = || change(&found) == solver.bound_on_change(&elastic.problem, &former.solution, &is_severed);
    Answer::Solved(Repaired { is_minimal: keeps_ids && (is_proved || meets_bound()), found })
}
