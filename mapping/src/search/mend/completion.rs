//! The side from above: seats, routes and tags for what a sketch leaves open, found with no solver.

use std::collections::BTreeSet;

use loom_encoders::Sketch;
use loom_model::problem::{Covered, FusionId, NetId, TaskId};
use loom_model::{Problem, Solution, Violation};
use rayon::prelude::*;

use super::Mender;
use crate::Strategy;
use crate::search::ground::dictated_flags;
use crate::search::stages::Search;
use crate::search::start::Starter;
use crate::search::{tags, windows};
use crate::settings::{Purpose, Random};

/// Seats to try for the tasks that move. With cycles at stake all are tried, and otherwise the first that routes is taken.
const TRIES: usize = 4;
/// Times that nets in the way are taken up.
const CLEARANCES: usize = 10;
const NEAR_MISSES: usize = 4;
/// What a completion counts as, in conflicts.
const COMPLETION: usize = 20;

impl Mender<'_> {
    /// Offers a sketch that lacks nothing but tags, with its new routes shortened. Says whether it is legal.
    pub(super) fn take_as_it_is(&mut self, sketch: &Sketch) -> bool {
        let (ground, mut solution) = (self.ground, sketch.solution.clone());
        tags::fill(ground.problem, &mut solution);
        if !self.offer(solution.clone()) {
            return false;
        }
        let new = Vec::from_iter(sketch.is_kept.ids().filter(|&net| !sketch.is_kept[net]));
        ground.under(&sketch.solution.cover, |covered, search| {
            let shortened = |from: &Solution, nets: &[NetId]| {
                let shorter = covered.uncover(&Starter::new(search).shorten(covered.cover(from), nets));
                ground.problem.violations(&shorter).is_empty().then_some(shorter)
            };
            let one_by_one = || new.iter().fold(solution.clone(), |it, &net| shortened(&it, &[net]).unwrap_or(it));
            self.offer(shortened(&solution, &new).unwrap_or_else(one_by_one))
        })
    }

    /// Offers completions of a sketch. If it `may_clear` the way, nets that the sketch keeps are rerouted too.
    pub(super) fn complete(&mut self, sketch: &Sketch, may_clear: bool) {
        let ground = self.ground;
        if ground.solver.settings.strategy == Strategy::Exact {
            return;
        }
        ground.under(&sketch.solution.cover, |covered, search| {
            let starter = Starter::new(search);
            for ordinal in 0..if may_clear { TRIES / 2 } else { TRIES } {
                self.completions += 1;
                self.work_done += COMPLETION;
                let random = &mut search.settings.random(Purpose::Complete, self.completions);
                // A rule may be what the sketch's own seats are for, so the second try has those.
                let mut draft = covered.cover(&sketch.solution);
                let loose = self.loose_tasks(sketch, covered, search).filter(|_| ordinal != 1);
                Vec::from_iter(loose).into_iter().for_each(|task| draft.placement[task] = None);
                let Some(seated) = starter.seat_the_rest(draft, ordinal, random) else { continue };
                let routed = self.route(covered, &starter, sketch, seated, may_clear, random);
                if !self.offer(routed.clone()) {
                    self.note_miss(routed);
                } else if self.is_done() && !search.pace.is_timed() {
                    break;
                }
            }
        });
    }

    fn note_miss(&mut self, attempt: Solution) {
        self.near_misses.push((self.ground.problem.violations(&attempt).len(), attempt.clone()));
        self.near_misses.sort_by_key(|(violations, it)| (*violations, self.former.change_to(it)));
        self.near_misses.truncate(NEAR_MISSES);
        self.draft = Some(attempt);
    }

    /// Offers the near misses with their overloads solved away, window by window. That moves the tasks that are in the way.
    pub(super) fn clear_hot_spots(&mut self) {
        let ground = self.ground;
        let cleared = |(_, miss): &(usize, Solution)| {
            ground.under(&miss.cover, |covered, search| {
                Some(covered.uncover(&windows::repair(search, covered.cover(miss))?))
            })
        };
        for wave in self.near_misses.clone().chunks(2) {
            self.work_done += wave.len() * ground.solver.settings.scaled(windows::WORK);
            wave.par_iter().filter_map(cleared).collect::<Vec<_>>().into_iter().for_each(|it| _ = self.offer(it));
            if self.best.is_some() {
                return;
            }
        }
    }

    /// The tasks under the cover that move, and that no kept route holds in place.
    fn loose_tasks(&self, sketch: &Sketch, covered: &Covered, search: &Search) -> impl Iterator<Item = TaskId> {
        let (old, new) = (&self.former.solution.placement, &sketch.solution.placement);
        let staying = old.ids().filter(|&task| old[task].is_some() && old[task] == new[task]);
        let staying = BTreeSet::from_iter(staying.map(|task| covered.task_of[task]));
        let nets_of = &search.survey.nets_of;
        nets_of
            .ids()
            .filter(move |task| !staying.contains(task) && nets_of[*task].iter().all(|&it| !sketch.is_kept[it]))
    }

    fn route(
        &self,
        covered: &Covered,
        starter: &Starter,
        sketch: &Sketch,
        mut draft: Solution,
        may_clear: bool,
        random: &mut Random,
    ) -> Solution {
        let (problem, former) = (&covered.problem, self.former);
        let has_moved = |task: TaskId| draft.placement[covered.task_of[task]] != sketch.solution.placement[task];
        let is_free = |&net: &NetId| {
            !sketch.is_kept[net]
                || self.ground.problem.nets[net].tasks().any(has_moved) && !former.still_serves(problem, net, &draft)
        };
        let mut free = Vec::from_iter(problem.nets.ids().filter(is_free));
        free.iter().for_each(|&net| draft.routes[net].clear());
        draft = starter.reroute(draft, &free, random);
        let at_first = free.len();
        for _ in (0..CLEARANCES).filter(|_| may_clear) {
            let blocking = blocking_nets(problem, &draft, &free);
            if blocking.is_empty() {
                break;
            }
            free.extend(blocking);
            draft = starter.reroute(draft, &free, random);
        }
        free[at_first..].iter().for_each(|&net| _ = self.put_back(problem, &mut draft, net));
        tags::fill(problem, &mut draft);
        covered.uncover(&draft)
    }

    /// Gives a net its former route again, if that joins its ends and has room. Says whether it did.
    pub(super) fn put_back(&self, problem: &Problem, solution: &mut Solution, net: NetId) -> bool {
        if self.former.is_kept(net, solution) || !self.former.still_serves(problem, net, solution) {
            return false;
        }
        let old = &self.former.solution.routes[net];
        let new = std::mem::replace(&mut solution.routes[net], old.clone());
        let load = solution.load(problem);
        let has_room = old.iter().all(|hop| load[hop.resource] <= problem.resources[hop.resource].room());
        if !has_room {
            solution.routes[net] = new;
        }
        has_room
    }

    /// What can plainly stay of the former solution, taken first come, first served.
    pub(super) fn salvage(&self) -> Sketch {
        let (problem, old) = (self.ground.problem, &self.former.solution);
        let mut kept = Solution { flags: dictated_flags(problem, &old.flags), ..Solution::empty(problem) };
        kept.cover = self.ground.greedy_cover(&problem.fusions.ids().map(|it| self.worth_keeping(it)).collect());
        let (covered, mut room) = (problem.covered(&kept.cover), problem.sites.map(|site| site.capacity));
        let mut seats = covered.cover(&Solution { cover: kept.cover.clone(), ..old.clone() }).placement;
        for (task, seat) in seats.ids().zip(seats.iter_mut()) {
            *seat = seat.filter(|&site| room[site] > 0 && covered.problem.sites_of(task).contains(&site));
            seat.inspect(|&site| room[site] -= 1);
        }
        kept.placement = covered.task_of.map(|&task| seats[task]);
        let mut is_kept = problem.nets.filled(false);
        for net in problem.nets.ids().filter(|&net| self.former.still_serves(problem, net, &kept)).collect::<Vec<_>>() {
            (kept.routes[net], is_kept[net]) = (old.routes[net].clone(), true);
        }
        let is_of_tags = |it: &Violation| {
            use Violation::{BadTag, TableOverfull, TagChanges, TagClash};
            matches!(it, BadTag { .. } | TagClash { .. } | TagChanges { .. } | TableOverfull { .. })
        };
        if problem.violations(&kept).iter().any(is_of_tags) {
            kept.routes.iter_mut().flatten().for_each(|hop| hop.tag = None);
        }
        Sketch { solution: kept, is_kept }
    }

    fn worth_keeping(&self, fusion: FusionId) -> f64 {
        let is_void = self.ground.problem.fusions[fusion].tasks.is_empty();
        if self.former.solution.cover.contains(&fusion) && !is_void { 1.0 } else { -1.0 }
    }
}

/// For each overloaded resource, the net with the shortest route of those that are on it and not yet free.
fn blocking_nets(problem: &Problem, solution: &Solution, free: &[NetId]) -> BTreeSet<NetId> {
    let load = solution.load(problem);
    let overloaded = problem.resources.entries().filter(|&(id, resource)| load[id] > resource.room());
    let blocker = |(resource, _)| {
        let users = solution.routes.entries().filter(|(_, route)| route.iter().any(|hop| hop.resource == resource));
        users.filter(|(net, _)| !free.contains(net)).min_by_key(|(_, route)| route.len()).map(|(net, _)| net)
    };
    overloaded.filter_map(blocker).collect()
}
