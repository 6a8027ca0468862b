//! Shortening the makespan of a legal solution on a system: by a list schedule, and then by moves, swaps and detours for as
//! long as one gains. Each step is legal by the verifier.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use loom_encoders::{Bans, Change, Former};
use loom_model::problem::{Hop, JunctionId, NetId, ResourceId, SiteId, TaskId};
use loom_model::system::{Duty, Layout, Role};
use loom_model::{Elastic, IdVec, Problem, Solution};

use crate::Settings;
use crate::search::wishes::unmet_weight;

/// The candidates that are timed, times the tasks of each.
const WORK: usize = 120_000;
/// What a detour would give to avoid a link that is always busy, in cycles of latency.
const DETOUR: u64 = 16;

pub(super) struct Descent<'a> {
    elastic: &'a Elastic<'a>,
    /// With faults and the plainest clauses folded in.
    tight: Problem,
    bans: Bans<'a>,
    leaving: IdVec<JunctionId, Vec<ResourceId>>,
    /// In a repair, only what has moved from here may move again.
    former: Option<&'a Former>,
    settings: &'a Settings,
    work: usize,
}

/// In order of importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    change: Change,
    unmet: u64,
    makespan: u64,
    /// The sum of all parts' ends, which leads on where several are last together.
    ends: u128,
    hops: usize,
}

struct Best {
    score: Score,
    solution: Solution,
}

impl<'a> Descent<'a> {
    pub(super) fn new(elastic: &'a Elastic<'a>, former: Option<&'a Former>, settings: &'a Settings) -> Self {
        let tight = elastic.problem.tightened();
        let (bans, leaving) = (Bans::new(&elastic.problem), tight.resources_by(|resource| resource.from));
        Self { elastic, tight, bans, leaving, former, settings, work: settings.scaled(WORK) }
    }

    pub(super) fn shorten(mut self, solution: Solution) -> Solution {
        let Some(score) = self.score(&solution) else { return solution };
        let has_moved =
            |task: &TaskId| self.former.is_none_or(|it| it.solution.placement[*task] != solution.placement[*task]);
        let movable = Vec::from_iter(self.tight.tasks.ids().filter(has_moved));
        let mut best = Best { score, solution };
        if self.former.is_none() {
            let moves = self.list_schedule(&best.solution);
            self.try_moves(&mut best, &moves);
        }
        loop {
            let before = best.score;
            // Arrays come last, are fewer, and matter more.
            for &task in movable.iter().rev() {
                for site in self.tight.sites_of(task).to_vec() {
                    self.try_moves(&mut best, &[(task, site)]);
                }
            }
            if best.score == before {
                self.try_swaps(&mut best, &movable);
            }
            self.try_detours(&mut best);
            if best.score == before {
                return best.solution;
            }
        }
    }

    fn score(&self, solution: &Solution) -> Option<Score> {
        let steps = Layout::new(self.elastic, solution)?.estimated_steps();
        let ends = steps
            .iter()
            .flat_map(|(launches, it)| it.spans.iter().map(|it| u128::from(it.end) * u128::from(*launches)));
        Some(Score {
            change: self.former.map(|former| former.change_to(solution)).unwrap_or_default(),
            unmet: unmet_weight(&self.elastic.problem, solution),
            makespan: Layout::total(&steps),
            ends: ends.sum(),
            hops: solution.hops(),
        })
    }

    fn has_work(&self) -> bool {
        self.work > 0 && !self.settings.stop.is_due()
    }

    fn offer(&mut self, best: &mut Best, solution: Solution) {
        self.work = self.work.saturating_sub(self.tight.tasks.len());
        if let Some(score) = self.score(&solution).filter(|&score| score < best.score)
            && self.elastic.problem.violations(&solution).is_empty()
        {
            *best = Best { score, solution };
        }
    }

    /// Each part goes to the core on which it would end first, and then to the one with the fewest tasks.
    fn list_schedule(&self, solution: &Solution) -> Vec<(TaskId, SiteId)> {
        let Some(Layout { system, tasks, .. }) = Layout::new(self.elastic, solution) else { return Vec::new() };
        let (duties, mut held, mut moves) = (tasks.duties(), self.tight.sites.filled(0), Vec::new());
        for step in tasks.steps() {
            let mut busy = self.tight.sites.filled(0);
            let mut parts = Vec::from_iter(step.iter().flat_map(|&kernel| tasks.parts_of(kernel)));
            parts.sort_by_key(|&part| self.tight.sites_of(part).len());
            for part in parts {
                let cycles = |site| match (duties[part], &system.stations[self.elastic.station(site)].role) {
                    (Duty::Part(kernel), &Role::Core(module, _)) => {
                        tasks.kernels[kernel].variants[&system.modules[module].name].cycles
                    }
                    _ => 0,
                };
                let open =
                    self.tight.sites_of(part).iter().copied().filter(|&it| held[it] < self.tight.sites[it].capacity);
                let chosen = open.min_by_key(|&it| (step.len() > 1 && busy[it] > 0, busy[it] + cycles(it), held[it]));
                if let Some(site) = chosen {
                    (busy[site], held[site]) = (busy[site] + cycles(site).max(1), held[site] + 1);
                    moves.push((part, site));
                }
            }
        }
        moves
    }

    fn try_swaps(&mut self, best: &mut Best, movable: &[TaskId]) {
        for (at, &a) in movable.iter().enumerate().rev() {
            for &b in &movable[..at] {
                let (Some(here), Some(there)) = (best.solution.placement[a], best.solution.placement[b]) else {
                    continue;
                };
                if self.tight.sites_of(a).contains(&there) && self.tight.sites_of(b).contains(&here) {
                    self.try_moves(best, &[(a, there), (b, here)]);
                }
            }
        }
    }

    fn try_moves(&mut self, best: &mut Best, moves: &[(TaskId, SiteId)]) {
        let moved = BTreeSet::from_iter(
            moves.iter().filter(|&&(task, site)| best.solution.placement[task] != Some(site)).map(|it| it.0),
        );
        if moved.is_empty() || !self.has_work() {
            return;
        }
        let mut solution = best.solution.clone();
        moves.iter().for_each(|&(task, site)| solution.placement[task] = Some(site));
        let nets = self.tight.nets.entries().filter(|(_, net)| net.tasks().any(|task| moved.contains(&task)));
        let nets = Vec::from_iter(nets.map(|(id, _)| id));
        if self.elastic.objections(&solution).is_empty() && self.reroute(&mut solution, &nets, &|_| 0).is_some() {
            self.offer(best, solution);
        }
    }

    /// Routes each net again, away from the links that are busiest.
    fn try_detours(&mut self, best: &mut Best) {
        for net in self.tight.nets.ids() {
            let Some(layout) = Layout::new(self.elastic, &best.solution).filter(|_| self.has_work()) else { return };
            let (steps, links) = (layout.estimated_steps(), &layout.system.links);
            let toll = |link| {
                let busy = steps.iter().map(|(_, it)| {
                    it.link_bytes[link] / u64::from(links[link].carrier.bandwidth) * DETOUR / it.cycles.max(1)
                });
                busy.max().unwrap_or(0)
            };
            let (tolls, mut solution) = (IdVec::from_iter(links.ids().map(toll)), best.solution.clone());
            if self.reroute(&mut solution, &[net], &|resource| tolls[Elastic::link_of(resource)]).is_some() {
                self.offer(best, solution);
            }
        }
    }

    /// Gives each net the quickest way to each sink, over links with room. None if one has no way.
    fn reroute(&self, solution: &mut Solution, nets: &[NetId], toll: &dyn Fn(ResourceId) -> u64) -> Option<()> {
        let problem = &self.tight;
        nets.iter().for_each(|&net| solution.routes[net].clear());
        let mut load = solution.load(problem);
        for &net in nets {
            let origin = solution.origin(problem, problem.nets[net].source)?;
            let (mut way_in, mut open) =
                (problem.junctions.filled(None), BinaryHeap::from([Reverse((0, origin, None))]));
            while let Some(Reverse((cost, junction, by))) = open.pop() {
                if way_in[junction].is_none() {
                    way_in[junction] = Some(by);
                    for &id in self.leaving[junction].iter().filter(|&&it| load[it] < problem.resources[it].room()) {
                        let (link, is_open) = (&problem.resources[id], !self.bans.bar(net, id));
                        open.extend(
                            is_open.then(|| Reverse((cost + 1 + u64::from(link.delay) + toll(id), link.to, Some(id)))),
                        );
                    }
                }
            }
            for &sink in &problem.nets[net].sinks {
                let mut junction = solution.destination(problem, sink)?;
                // Each hop is taken once: behind it, the way is on the tree already.
                while let Some(resource) = way_in[junction].replace(None)? {
                    solution.routes[net].push(Hop { resource, tag: None });
                    (load[resource], junction) = (load[resource] + 1, problem.resources[resource].from);
                }
            }
        }
        Some(())
    }
}
