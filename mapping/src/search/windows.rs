//! Making a start legal: free a window around a violation, hold the rest, and solve placement, routes and tags
//! together.
//!
//! The window's tasks start out held by assumptions, and are let go as unsat cores name them, so a repair moves little.
//! A window that fails is tried again larger.

use std::collections::{BTreeMap, BTreeSet};

use loom_encoders::{Freedom, Joint, Region, Survey};
use loom_model::Solution;
use loom_model::problem::{JunctionId, ResourceId, TaskId};
use loom_solvers::{Outcome, sat};

use super::stages::Search;

/// The windows to try around a violation: radius, freedom, and the conflicts that the window may take.
const WINDOWS: [(u8, Freedom, usize); 4] = [
    (2, Freedom { stride: 2, span: 3, detour: 2, tags: 4 }, 1_000),
    (3, Freedom { stride: 2, span: 4, detour: 2, tags: 4 }, 3_000),
    (4, Freedom { stride: 2, span: 4, detour: 4, tags: 8 }, 6_000),
    (6, Freedom { stride: 3, span: 5, detour: 4, tags: 16 }, 12_000),
];
/// Conflicts for the repair of one start. Encoding a window counts as one for each few of its hop variables.
pub(crate) const WORK: usize = 40_000;
const HOPS_PER_WORK: usize = 16;

/// Makes a placed and routed solution legal, if the budget allows.
pub(crate) fn repair(search: &Search, mut solution: Solution) -> Option<Solution> {
    let mut work = search.settings.scaled(WORK);
    let mut failures = BTreeMap::<JunctionId, usize>::new();
    let at_first = hot_spots(search.survey, &solution).len();
    loop {
        let spots = hot_spots(search.survey, &solution);
        search.report("repair", at_first.saturating_sub(spots.len()), at_first);
        // Small windows everywhere come first, since mending a neighbour often makes room.
        let Some(spot) = spots.into_iter().min_by_key(|spot| failures.get(spot).copied()) else {
            return Some(solution);
        };
        let failed = failures.entry(spot).or_default();
        let &(radius, freedom, conflicts) = WINDOWS.get(*failed)?;
        if work == 0 || search.settings.stop.is_due() {
            return None;
        }
        let region = region_around(search.survey, &solution, spot, radius, freedom);
        match mend(search, &solution, &region, spot, conflicts, &mut work) {
            Some(mended) => solution = mended,
            None => *failed += 1,
        }
    }
}

fn overloads(survey: &Survey, solution: &Solution) -> Vec<ResourceId> {
    let load = solution.load(survey.problem);
    survey.problem.resources.entries().filter(|&(id, it)| load[id] > it.room()).map(|(id, _)| id).collect()
}

/// Where a resource is overloaded, a tag is shared, a table is too small, rivals meet, or a net found no route at all.
pub(crate) fn hot_spots(survey: &Survey, solution: &Solution) -> BTreeSet<JunctionId> {
    let problem = survey.problem;
    let (mut taken, mut rows) = (BTreeSet::new(), problem.tables.filled(BTreeSet::new()));
    let mut spots = BTreeSet::from_iter(overloads(survey, solution).into_iter().map(|it| problem.resources[it].from));
    for hop in solution.routes.iter().flatten() {
        let resource = &problem.resources[hop.resource];
        let Some(tags) = resource.tags else { continue };
        spots.extend((tags.are_exclusive && !taken.insert(hop)).then_some(resource.from));
        let overflows =
            tags.table.is_some_and(|it| rows[it].insert(hop.tag) && rows[it].len() > problem.tables[it].rows as usize);
        spots.extend(overflows.then_some(resource.to));
    }
    for (_, net) in problem.nets.entries().filter(|&(id, _)| solution.routes[id].is_empty()) {
        let is_apart =
            |&origin: &JunctionId| net.sinks.iter().any(|&sink| solution.destination(problem, sink) != Some(origin));
        spots.extend(solution.origin(problem, net.source).filter(is_apart));
    }
    let seated =
        BTreeSet::from_iter(problem.tasks.iter().zip(solution.placement.iter()).map(|(task, &site)| (site, task.kind)));
    let meet = |&&(site, a, b): &&_| seated.contains(&(Some(site), a)) && seated.contains(&(Some(site), b));
    spots.extend(problem.rivals.iter().filter(meet).map(|&(site, ..)| problem.sites[site].output(0)));
    spots
}

/// Frees whatever is in the window. Only the overloads that leave `spot` have to go.
fn region_around(survey: &Survey, solution: &Solution, spot: JunctionId, radius: u8, freedom: Freedom) -> Region {
    let problem = survey.problem;
    let mut region = Region::around(survey, solution, spot, radius, freedom);
    let crosses = |resource: ResourceId| region.window[problem.resources[resource].from];
    let crossing = problem.nets.ids().filter(|&net| solution.routes[net].iter().any(|hop| crosses(hop.resource)));
    region.nets = BTreeSet::from_iter(crossing.chain(region.nets.iter().copied())).into_iter().collect();
    region.tolerated = overloads(survey, solution);
    region.tolerated.retain(|&resource| problem.resources[resource].from != spot);
    region
}

fn mend(
    search: &Search,
    solution: &Solution,
    region: &Region,
    spot: JunctionId,
    conflicts: usize,
    work: &mut usize,
) -> Option<Solution> {
    let mut solver = sat::Solver::default();
    let joint = Joint::encode(&mut solver, search.survey, solution, region);
    let remoteness = |task: TaskId| {
        solution.placement[task].map(|site| search.survey.distance(spot, search.survey.problem.sites[site].input(0)))
    };
    let mut held =
        Vec::from_iter(region.tasks.iter().filter_map(|&task| Some((remoteness(task)?, joint.stays(task)?))));
    held.sort_by_key(|&(remoteness, _)| remoteness);

    let allowance = conflicts.min(*work);
    let mended = loop {
        let left = allowance.saturating_sub(solver.work_done() as usize);
        let share = if held.is_empty() { left } else { left / 3 };
        match solver.solve(&Vec::from_iter(held.iter().map(|&(_, lit)| lit)), search.settings.budget(share)) {
            Outcome::Optimal(assignment) | Outcome::Feasible(assignment) => break Some(joint.decode(&assignment)),
            Outcome::Infeasible(core) if !core.is_empty() => held.retain(|(_, lit)| !core.contains(lit)),
            // With no core to follow, let go of the ring nearest to the violation.
            Outcome::Unknown(_) if !held.is_empty() => {
                let nearest = held[0].0.max(1);
                held.retain(|&(remoteness, _)| remoteness > nearest);
            }
            Outcome::Infeasible(_) | Outcome::Unknown(_) => break None,
        }
    };
    *work = work.saturating_sub(1 + solver.work_done() as usize + joint.hops().count() / HOPS_PER_WORK);
    mended
}
