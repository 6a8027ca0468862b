//! Cycles that respect the delays alone, from which a search starts.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use loom_model::clocked::Timetable;
use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Solution};

use super::array::Array;

/// Rounds of pulling tasks towards those that they are joined to.
const ROUNDS: usize = 3;
/// No schedule that is searched for has a cycle beyond this, either way.
pub(super) const HORIZON: i64 = 1 << 24;

type Cycles = IdVec<TaskId, i64>;

/// The least gap from each task, or from cycle 0, to each other.
pub(super) struct Gaps {
    before: IdVec<TaskId, Vec<(Option<TaskId>, i64)>>,
    after: IdVec<TaskId, Vec<(Option<TaskId>, i64)>>,
    /// The only cycles of a task, in order; none if it may have any.
    listed: IdVec<TaskId, Vec<i64>>,
}

impl Gaps {
    /// There is no obstacle at that II.
    pub(super) fn new(array: &Array, ii: u32) -> Self {
        let tasks = &array.problem.tasks;
        let listed = tasks.ids().map(|task| array.listed_cycles(task).map(i64::from).collect()).collect();
        let mut gaps = Self { before: tasks.filled(Vec::new()), after: tasks.filled(Vec::new()), listed };
        for (from, to, gap) in array.obstacles.gaps(ii).filter(|(from, to, _)| from != to) {
            gaps.add(from, to, gap);
        }
        gaps
    }

    fn add(&mut self, from: Option<TaskId>, to: Option<TaskId>, gap: i64) {
        to.inspect(|&to| self.before[to].push((from, gap)));
        from.inspect(|&from| self.after[from].push((to, gap)));
    }

    /// Adds the time that a value is on its way, where its two tasks are confined to sites that are far apart.
    pub(super) fn with_travel(mut self, array: &Array, ii: u32) -> Self {
        let Array { problem, clocking, relays, .. } = array;
        for tie in array.ties.iter().filter(|tie| tie.net.is_some() && tie.from != tie.to) {
            let trips = problem.sites_of(tie.from).iter().flat_map(|&from| {
                problem.sites_of(tie.to).iter().map(move |&to| (clocking.latencies[from], relays.trip(from, to).waits))
            });
            if trips.clone().any(|(_, waits)| waits == 0) {
                continue;
            }
            if let Some(cycles) = trips.map(|(latency, waits)| i64::from(latency) + i64::from(waits)).min() {
                self.add(Some(tie.from), Some(tie.to), cycles - i64::from(tie.lag) * i64::from(ii));
            }
        }
        self
    }

    fn soonest(&self, task: TaskId, cycles: &Cycles) -> i64 {
        self.before[task].iter().map(|&(other, gap)| other.map_or(0, |it| cycles[it]) + gap).max().unwrap_or(i64::MIN)
    }

    fn latest(&self, task: TaskId, cycles: &Cycles) -> i64 {
        self.after[task].iter().map(|&(other, gap)| other.map_or(0, |it| cycles[it]) - gap).min().unwrap_or(i64::MAX)
    }

    fn put_off(&self, task: TaskId, cycles: &Cycles) -> i64 {
        let cycle = cycles[task].max(self.soonest(task, cycles));
        self.listed[task].iter().copied().find(|&it| it >= cycle).unwrap_or(cycle)
    }

    fn brought_forward(&self, task: TaskId, cycles: &Cycles) -> i64 {
        let cycle = cycles[task].min(self.latest(task, cycles));
        self.listed[task].iter().copied().rfind(|&it| it <= cycle).unwrap_or(cycle)
    }

    /// Moves each cycle one way until none needs to. With no obstacle, that takes a round for each task at most, and as
    /// many again after each jump to a listed cycle.
    fn settled(&self, mut cycles: Cycles, moved: fn(&Self, TaskId, &Cycles) -> i64) -> Cycles {
        let jumps: usize = self.listed.iter().map(Vec::len).sum();
        for round in 0..=cycles.len() * (1 + jumps) {
            let (before, mut tasks) = (cycles.clone(), Vec::from_iter(cycles.ids()));
            if round % 2 == 1 {
                tasks.reverse();
            }
            tasks.into_iter().for_each(|task| cycles[task] = moved(self, task, &cycles));
            if cycles == before {
                break;
            }
        }
        cycles
    }

    fn as_soon_as_possible(&self) -> Cycles {
        self.feasible(self.before.filled(0))
    }

    /// Tasks are put off as little as they have to be.
    fn feasible(&self, cycles: Cycles) -> Cycles {
        let soonest = self.settled(cycles, Self::put_off);
        // A rule may want a task sooner than that.
        self.settled(soonest, Self::brought_forward)
    }

    /// From the soonest cycle of each task to its latest in a schedule of the least length, and some more.
    pub(super) fn windows(&self, slack: i32) -> IdVec<TaskId, RangeInclusive<i32>> {
        let soonest = self.as_soon_as_possible();
        let end = soonest.filled(soonest.iter().copied().max().unwrap_or(0) + i64::from(slack));
        let latest = self.settled(end, Self::brought_forward);
        soonest.iter().zip(latest.iter()).map(|(&first, &last)| bounded(first)..=bounded(last.max(first))).collect()
    }

    /// Each value is made as late as it can be, unless that keeps more values waiting. A schedule that is shorter than
    /// `length` is stretched to it, so that all slots come into use.
    pub(super) fn with_short_waits(&self, array: &Array, length: u32) -> IdVec<TaskId, i32> {
        let mut cycles = self.as_soon_as_possible();
        let reads = |task: TaskId, is_input: bool| {
            let ties = array.ties_of_task[task].iter().map(|&tie| array.ties[tie]);
            ties.filter(|tie| tie.net.is_some() && tie.from != tie.to && (tie.to == task) == is_input).count()
        };
        let mut tasks = Vec::from_iter(cycles.ids().filter(|&task| self.listed[task].is_empty()));
        for _ in 0..ROUNDS {
            tasks.sort_by_key(|&task| Reverse(cycles[task]));
            for &task in tasks.iter().filter(|&&task| reads(task, false) > 0) {
                cycles[task] = self.latest(task, &cycles);
            }
            for &task in tasks.iter().rev().filter(|&&task| reads(task, true) > reads(task, false)) {
                cycles[task] = self.soonest(task, &cycles);
            }
        }
        let (first, last) = (cycles.iter().min().map_or(0, |&it| it), cycles.iter().max().map_or(0, |&it| it));
        if i64::from(length) > last - first + 1 {
            let stretched = cycles.map(|cycle| first + (cycle - first) * i64::from(length) / (last - first + 1));
            cycles = self.feasible(stretched);
        }
        cycles.map(|&cycle| bounded(cycle))
    }
}

/// All tasks in turn on one site that has a register file, which takes no routes. It may break a few ties.
pub(super) fn in_series(array: &Array, ii: u32) -> Option<Solution> {
    let (problem, gaps) = (array.problem, Gaps::new(array, ii));
    let runs_all = |&site: &SiteId| problem.tasks.ids().all(|task| problem.sites_of(task).binary_search(&site).is_ok());
    let site = problem.sites.ids().filter(|&site| array.relays.has_file[site]).find(runs_all)?;
    let (rough, mut tasks) = (gaps.with_short_waits(array, 0), Vec::from_iter(problem.tasks.ids()));
    tasks.sort_by_key(|&task| rough[task]);
    let mut cycles = rough.filled(0);
    (0..).zip(tasks).for_each(|(cycle, task)| cycles[task] = cycle);
    let timetable = Some(Timetable { ii, cycles: gaps.feasible(cycles).map(|&cycle| Some(bounded(cycle))) });
    Some(Solution { placement: problem.tasks.filled(Some(site)), timetable, ..Solution::empty(problem) })
}

pub(super) fn bounded(cycle: i64) -> i32 {
    cycle.clamp(-HORIZON, HORIZON) as i32
}
