//! Tags for routes that are fixed: greedily, and then in as few bits as SAT can find.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use loom_encoders::{Bans, Stretch, Stretches};
use loom_model::problem::{TableId, tag_width};
use loom_model::{Problem, Solution};
use loom_solvers::sat;

use super::stages::Search;

/// Conflicts for each bit that is tried for.
const WORK: usize = 5_000;

/// Gives all stretches tags anew.
pub(crate) fn assign(problem: &Problem, solution: &mut Solution) {
    solution.routes.iter_mut().flatten().for_each(|hop| hop.tag = None);
    fill(problem, solution);
}

/// Each stretch that has no tag, the most shared first, takes the lowest that is free all along it and that its tables
/// have a row for. One that finds none gets 0, and the clash is left for repair.
pub(crate) fn fill(problem: &Problem, solution: &mut Solution) {
    let (Stretches(mut stretches), bans) = (Stretches::of(problem, solution), Bans::new(problem));
    let given = |stretch: &Stretch, solution: &Solution| stretch.hops(solution).find_map(|hop| hop.tag);
    let is_banned = |stretch: &Stretch| bans.tags_named(stretch.net).next().is_some();
    stretches.sort_by_key(|it| Reverse((given(it, solution).is_some(), is_banned(it), it.exclusive.len())));
    let (mut taken, mut rows) = (BTreeSet::new(), problem.tables.filled(BTreeSet::new()));
    for stretch in &stretches {
        let is_free = |&tag: &u32| {
            let has_row = |&it: &TableId| rows[it].contains(&tag) || rows[it].len() < problem.tables[it].rows as usize;
            stretch.exclusive.iter().all(|&resource| !taken.contains(&(resource, tag)))
                && stretch.tables.iter().all(has_row)
                && stretch.hops(solution).all(|hop| !bans.bar_tag(stretch.net, hop.resource, tag))
        };
        let choices =
            (0..stretches.len() as u32).chain(bans.tags_named(stretch.net)).filter(|&tag| tag < stretch.count);
        let tag = given(stretch, solution).or_else(|| choices.into_iter().find(is_free)).unwrap_or(0);
        stretch.set_tag(solution, tag);
        taken.extend(stretch.exclusive.iter().map(|&resource| (resource, tag)));
        stretch.tables.iter().for_each(|&table| _ = rows[table].insert(tag));
    }
}

/// Takes a bit off a legal solution's tags for as long as that can be done.
pub(crate) fn narrow(search: &Search, solution: &mut Solution) {
    let (problem, settings) = (search.survey.problem, search.settings);
    let stretches = Stretches::of(problem, solution);
    let load = solution.load(problem);
    let busiest =
        stretches.0.iter().flat_map(|stretch| &stretch.exclusive).map(|&resource| load[resource]).max().unwrap_or(0);
    while let Some(greatest) = solution.routes.iter().flatten().filter_map(|hop| hop.tag).max()
        && let limit = 1 << (tag_width(greatest) - 1)
        && limit >= busiest.max(2)
        && settings.has_solvers()
    {
        let mut solver = sat::Solver::default();
        let has = stretches.encode(&mut solver, problem, limit.min(stretches.0.len() as u32));
        let Some(assignment) = solver.solve(&[], settings.budget(settings.scaled(WORK))).solution() else { return };
        let mut narrower = solution.clone();
        for (stretch, has) in stretches.0.iter().zip(has) {
            stretch.set_tag(&mut narrower, has.iter().position(|&lit| assignment[lit]).unwrap_or(0) as u32);
        }
        if !search.is_legal(&narrower) {
            return;
        }
        *solution = narrower;
    }
}
