//! Tasks that can only move together, as the cores of a herd do.
//!
//! Annealing moves one task at a time, so a rule that lists the layouts of some tasks is settled first. The search then has
//! those tasks pinned, and comes back for another layout if it fails.

use std::collections::HashMap;

use loom_encoders::Survey;
use loom_model::problem::{Condition, End, Fact, JunctionId, KindId, Part, SiteId, TaskId};
use loom_model::{IdVec, Problem, Solution};

use super::Solver;
use super::ground::Ground;
use super::replay::only;
use crate::answer::{Failure, Shortfall};

/// Seatings that are searched under.
const TRIES: usize = 3;
/// Layouts that one seating may look at. Beyond that, a solver packs them.
const STEPS: usize = 300_000;

type Layout = Vec<(TaskId, SiteId)>;

/// The layouts that a condition is a choice among, if it is such a choice.
fn layouts(condition: &Condition) -> Option<Vec<Layout>> {
    let seat = |part: &Condition| match part {
        Condition::Is(Fact::On(task, sites)) => Some((*task, only(sites)?)),
        _ => None,
    };
    let layout = |choice: &Condition| choice.conjuncts().iter().map(seat).collect::<Option<Layout>>();
    let Condition::Any(choices) = condition else { return None };
    choices
        .iter()
        .map(|choice| layout(choice).filter(|it| it.len() > 1))
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())
}

struct Packer<'a> {
    survey: &'a Survey<'a>,
    /// The largest first.
    formations: &'a [Vec<Layout>],
    seats: IdVec<TaskId, Option<SiteId>>,
    room: IdVec<SiteId, u32>,
    /// The fewest hops between a junction and any site of a kind: by the pin, and whether that sends.
    nearest: HashMap<(JunctionId, KindId, u8, bool), u32>,
    steps: usize,
}

impl Solver<'_> {
    /// None if the problem has no formations, or if they are too hard to pack this way.
    pub(crate) fn search_in_formation(&self, attempt: usize, problem: &Problem) -> Option<Result<Solution, Failure>> {
        let mut formations = Vec::from_iter(problem.musts().filter_map(layouts));
        formations.sort_by_key(|layouts| std::cmp::Reverse(layouts[0].len()));
        formations.first()?;
        let merged = problem.reduced();
        let (ground, mut failure) = (Ground::new(self, attempt, &merged, None).ok()?, None);
        for skipped in 0..self.settings.scaled(TRIES) {
            let (seats, is_exhaustive) =
                ground.under(&[], |_, search| Packer::pack(search.survey, &formations, skipped));
            let Some(seats) = seats else {
                let part = Part { connections: Default::default(), ..problem.demands() };
                return failure.or((skipped == 0 && is_exhaustive).then_some(Failure::Refuted(part))).map(Err);
            };
            let mut pinned = problem.clone();
            pinned.narrow_kinds(|tasks, fusion, _| Some(vec![seats[tasks[0]].filter(|_| fusion.is_none())?]));
            for rule in pinned.rules.iter_mut().filter(|rule| rule.weight.is_none()) {
                rule.condition =
                    Condition::all(rule.condition.conjuncts().iter().filter(|it| layouts(it).is_none()).cloned());
            }
            failure = Some(match self.search(attempt, &pinned) {
                // That is about one seating, and proves nothing of the rest.
                Err(Failure::Impossible | Failure::Refuted(_)) => {
                    failure.unwrap_or(Failure::GaveUp(Shortfall::OutOfWork))
                }
                Err(stuck @ (Failure::Stuck(_) | Failure::GaveUp(Shortfall::OutOfWork))) => stuck,
                settled => return Some(settled),
            });
        }
        failure.map(Err)
    }
}

impl<'a> Packer<'a> {
    /// Sites for the formations, with the first one's best layouts skipped; and whether every choice was looked at.
    fn pack(
        survey: &'a Survey,
        formations: &'a [Vec<Layout>],
        skipped: usize,
    ) -> (Option<IdVec<TaskId, Option<SiteId>>>, bool) {
        let problem = survey.problem;
        let only_site = |task| if let &[site] = problem.sites_of(task) { Some(site) } else { None };
        let (seats, mut room) =
            (IdVec::from_iter(problem.tasks.ids().map(only_site)), problem.sites.map(|it| it.capacity));
        seats.iter().flatten().for_each(|&site| room[site] = room[site].saturating_sub(1));
        let mut packer = Self { survey, formations, seats, room, nearest: HashMap::new(), steps: 0 };
        let is_packed = packer.seat_from(0, skipped);
        (is_packed.then_some(packer.seats), packer.steps < STEPS)
    }

    fn seat_from(&mut self, first: usize, skipped: usize) -> bool {
        let Some(layouts) = self.formations.get(first) else { return true };
        let mut open = Vec::from_iter(layouts.iter().filter(|layout| self.has_room_for(layout)));
        self.steps += layouts.len();
        open.sort_by_cached_key(|layout| layout.iter().map(|&(task, site)| self.hops_around(task, site)).sum::<u32>());
        for layout in open.into_iter().skip(skipped) {
            let new = Vec::from_iter(layout.iter().copied().filter(|&(task, _)| self.seats[task].is_none()));
            new.iter().for_each(|&(task, site)| {
                (self.seats[task], self.room[site]) = (Some(site), self.room[site].saturating_sub(1))
            });
            if self.steps < STEPS && self.seat_from(first + 1, 0) {
                return true;
            }
            new.iter().for_each(|&(task, site)| (self.seats[task], self.room[site]) = (None, self.room[site] + 1));
        }
        false
    }

    fn has_room_for(&self, layout: &Layout) -> bool {
        let is_free = |task, site| self.room[site] > 0 && self.survey.domains.admit(task, site);
        layout.iter().all(|&(task, site)| self.seats[task].map_or_else(|| is_free(task, site), |seat| seat == site))
    }

    /// From a task on a site to those that it sends to or hears from, each as near as it can be.
    fn hops_around(&mut self, task: TaskId, site: SiteId) -> u32 {
        let (problem, mut hops) = (self.survey.problem, 0);
        for net in self.survey.nets_of[task].iter().map(|&net| &problem.nets[net]) {
            for &sink in &net.sinks {
                if net.source.task == task {
                    hops += self.hops_to(problem.sites[site].output(net.source.pin), sink, false);
                } else if sink.task == task {
                    hops += self.hops_to(problem.sites[site].input(sink.pin), net.source, true);
                }
            }
        }
        hops
    }

    fn hops_to(&mut self, own: JunctionId, other: End, it_sends: bool) -> u32 {
        let (survey, problem) = (self.survey, self.survey.problem);
        let apart = |&site: &SiteId| match it_sends {
            true => u32::from(survey.distance(problem.sites[site].output(other.pin), own)),
            false => u32::from(survey.distance(own, problem.sites[site].input(other.pin))),
        };
        let least = || problem.sites_of(other.task).iter().map(apart).min().unwrap_or(0);
        let key = (own, problem.tasks[other.task].kind, other.pin, it_sends);
        self.seats[other.task].as_ref().map_or_else(|| *self.nearest.entry(key).or_insert_with(least), apart)
    }
}
