//! Tags for routes that are fixed: greedily, and then in as few bits as SAT can find.

use std::collections::BTreeSet;

use loom_encoders::Stretches;
use loom_model::problem::tag_width;
use loom_model::{Problem, Solution};
use loom_solvers::sat;

use crate::Settings;

/// Conflicts for each bit that is tried for.
const WORK: usize = 5_000;

/// Each stretch, the most shared first, takes the lowest tag that is free all along it and that its tables have a row
/// for. One that finds none gets 0, and the clash is left for repair.
pub(crate) fn assign(problem: &Problem, solution: &mut Solution) {
    let Stretches(mut stretches) = Stretches::of(problem, solution);
    stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.exclusive.len()));
    let (mut taken, mut rows) = (BTreeSet::new(), problem.tables.filled(BTreeSet::new()));
    for stretch in &stretches {
        let is_free = |&tag: &u32| {
            stretch.exclusive.iter().all(|&resource| !taken.contains(&(resource, tag)))
                && stretch
                    .tables
                    .iter()
                    .all(|&it| rows[it].contains(&tag) || rows[it].len() < problem.tables[it].rows as usize)
        };
        let tag = (0..stretch.count.min(stretches.len() as u32)).find(is_free).unwrap_or(0);
        stretch.set_tag(solution, tag);
        taken.extend(stretch.exclusive.iter().map(|&resource| (resource, tag)));
        stretch.tables.iter().for_each(|&table| _ = rows[table].insert(tag));
    }
}

/// Takes a bit off a legal solution's tags for as long as that can be done.
pub(crate) fn narrow(problem: &Problem, settings: &Settings, solution: &mut Solution) {
    let stretches = Stretches::of(problem, solution);
    let load = solution.load(problem);
    let busiest =
        stretches.0.iter().flat_map(|stretch| &stretch.exclusive).map(|&resource| load[resource]).max().unwrap_or(0);
    while let Some(greatest) = solution.routes.iter().flatten().filter_map(|hop| hop.tag).max()
        && let limit = 1 << (tag_width(greatest) - 1)
        && limit >= busiest.max(2)
    {
        let mut solver = sat::Solver::default();
        let has = stretches.encode(&mut solver, problem, limit);
        let Some(assignment) = solver.solve(&[], settings.budget(settings.scaled(WORK))).solution() else { return };
        for (stretch, has) in stretches.0.iter().zip(has) {
            stretch.set_tag(solution, has.iter().position(|&lit| assignment[lit]).unwrap_or(0) as u32);
        }
    }
}
