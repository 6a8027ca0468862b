//! The order in which IIs are tried: up from the bound in growing steps until one gives a solution, and then down again.
//!
//! Going down starts from the best solution, most of which still holds at an II that is a little less.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use loom_model::Solution;

use super::array::Array;
use super::cycles::in_series;
use super::negotiate::Negotiation;
use super::solve::{made_legal, solve_whole};
use crate::settings::{OnProgress, Purpose};
use crate::{Progress, Strategy};

/// The work of a whole search, on each of its two lanes.
const WORK: usize = 60_000_000;
/// That of a first attempt, for each task and each relay.
const GLANCE: usize = 60;
/// A small array counts as having this many relays.
const FEWEST_RELAYS: usize = 200;
/// An II is given up once an attempt of this many glances has failed.
const MOST_GLANCES: usize = 16;
/// The first step up is the bound over this.
const FIRST_STEP: u32 = 8;
/// After so many steps up, the tasks are put in series if the array allows it.
const STEPS_BEFORE_SERIES: u32 = 3;

pub(super) struct Ladder<'a> {
    array: &'a Array<'a>,
    on_progress: OnProgress<'a>,
    /// Whether an obstacle rules each II out, as far as that has been asked.
    is_barred: BTreeMap<u32, bool>,
    best: Option<Solution>,
    waves: usize,
    work_left: usize,
}

/// An II, and the solution to start from.
type Attempt<'a> = (u32, Option<&'a Solution>);

impl<'a> Ladder<'a> {
    pub(super) fn new(array: &'a Array, on_progress: OnProgress<'a>) -> Self {
        Self {
            array,
            on_progress,
            is_barred: BTreeMap::new(),
            best: None,
            waves: 0,
            work_left: array.settings.scaled(WORK),
        }
    }

    /// A legal solution at any II.
    pub(super) fn climb(mut self) -> Option<Solution> {
        self.go_up();
        self.best
    }

    /// The legal solution with the least II that is found, which is no worse than `known`.
    pub(super) fn search(mut self, known: Option<Solution>) -> Option<Solution> {
        self.best = known;
        self.go_up();
        self.go_down();
        self.best
    }

    fn best_ii(&self) -> Option<u32> {
        Some(self.best.as_ref()?.timetable.as_ref()?.ii)
    }

    /// The first of these IIs that the range has and no obstacle rules out.
    fn first_open(&mut self, mut iis: impl Iterator<Item = u32>) -> Option<u32> {
        let obstacles = &self.array.obstacles;
        iis.find(|&ii| {
            obstacles.range.contains(&ii) && !*self.is_barred.entry(ii).or_insert_with(|| obstacles.at(ii).is_some())
        })
    }

    /// The first that is open from `ii` up, or else the greatest.
    fn open_from(&mut self, ii: u32) -> Option<u32> {
        let most = *self.array.obstacles.range.end();
        self.first_open((ii..=most).chain((1..ii.min(most + 1)).rev()))
    }

    fn may_go_on(&self) -> bool {
        self.work_left > 0 && !self.array.settings.stop.is_due()
    }

    /// Beyond a slot for each task, a greater II is of no help. The climb then begins again, with longer attempts.
    fn go_up(&mut self) -> Option<()> {
        let (least, tasks) = (self.open_from(1)?, self.array.problem.tasks.len() as u32);
        let (mut next, mut steps, mut glances) = (least, 0, 1);
        while self.best.is_none() && self.may_go_on() {
            let step = least.div_ceil(FIRST_STEP) << steps;
            let first = if steps == 0 { least } else { next + step - 1 };
            let pair = [self.open_from(first)?, self.open_from(first + step)?];
            self.wave(pair.map(|ii| (ii, None)), glances);
            (next, steps) = (pair[1] + 1, steps + 1);
            if self.best.is_none() && steps == STEPS_BEFORE_SERIES {
                let (ii, may_negotiate) = (self.open_from(tasks)?, self.array.settings.strategy != Strategy::Exact);
                in_series(self.array, ii)
                    .filter(|_| may_negotiate)
                    .inspect(|it| self.wave([(ii, Some(it)); 2], glances));
            }
            if next > least + tasks || self.open_from(next) < Some(next) {
                (next, steps, glances) = (least, 0, 4 * glances);
            }
        }
        Some(())
    }

    /// A step that succeeds is doubled. When a step of one fails, attempts get longer, and one of each two starts afresh.
    fn go_down(&mut self) -> Option<()> {
        let (least, mut step, mut glances) = (self.open_from(1)?, 2, 1);
        while self.may_go_on() && glances <= MOST_GLANCES {
            let (was, best) = (self.best_ii()?, self.best.clone());
            let near = self.first_open((least..was).rev())?;
            let far = self.open_from(was.saturating_sub(step).max(least))?.min(near);
            self.wave([(far, best.as_ref()), (near, best.as_ref().filter(|_| far < near || glances == 1))], glances);
            (step, glances) = match self.best_ii()? {
                now if now == far && glances == 1 => (2 * step, 1),
                now if now < was => (step.div_ceil(2), 1),
                _ => (1, 2 * glances),
            };
        }
        Some(())
    }

    /// Two attempts at once, the first at no greater II. Of two at one II, that which needs less work wins. So each can stop
    /// as soon as it knows that it has lost, and no race decides anything.
    fn wave(&mut self, pair: [Attempt; 2], glances: usize) {
        let (array, total) = (self.array, self.array.settings.scaled(WORK));
        let glance =
            array.settings.scaled(GLANCE) * array.problem.tasks.len() * array.relays.all.len().max(FEWEST_RELAYS);
        let work = (glance * glances).min(self.work_left);
        (self.on_progress)(Progress { stage: "schedule", done: total - self.work_left, total });
        let allowed = [AtomicUsize::new(work), AtomicUsize::new(work)];
        let attempt = |lane: usize| {
            let may_go_on = |done| done <= allowed[lane].load(Ordering::Relaxed) && !array.settings.stop.is_due();
            let (solution, done) = self.attempt(pair[lane], 2 * self.waves + lane, work, &may_go_on);
            let (solution, own, other) = (solution.filter(|_| done <= work)?, pair[lane].0, pair[1 - lane].0);
            if own <= other {
                allowed[1 - lane].fetch_min(if own == other { done } else { 0 }, Ordering::Relaxed);
            }
            Some((own, done, solution))
        };
        let (first, second) = rayon::join(|| attempt(0), || attempt(1));
        let winner = first.into_iter().chain(second).min_by_key(|&(ii, done, _)| (ii, done));
        let spent = winner.as_ref().filter(|it| it.0 == pair[0].0).map_or(work, |it| it.1);
        self.best = winner.map(|(.., solution)| solution).or(self.best.take());
        (self.waves, self.work_left) = (self.waves + 1, self.work_left.saturating_sub(spent.max(1)));
    }

    /// A legal solution, and the work that it took.
    fn attempt(
        &self,
        (ii, start): Attempt,
        ordinal: usize,
        work: usize,
        may_go_on: &dyn Fn(usize) -> bool,
    ) -> (Option<Solution>, usize) {
        let array = self.array;
        if array.settings.strategy == Strategy::Exact {
            return (may_go_on(0).then(|| solve_whole(array, ii, ordinal, work)).flatten(), work);
        }
        let mut negotiation = Negotiation::new(array, ii, array.settings.random(Purpose::Schedule, ordinal));
        start.inspect(|solution| negotiation.start_from(solution));
        let draft = negotiation.run(may_go_on);
        (draft.and_then(|draft| made_legal(array, draft, work)), negotiation.work())
    }
}
