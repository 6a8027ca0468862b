//! Taking points through the cascade: the cost table, sound bounds, mappings and their replays, and faults.
//!
//! Each decision here reads only the plan and the findings of earlier batches, whichever worker made them and whenever.

use std::sync::atomic::{AtomicUsize, Ordering};

use loom_mapping::{Effort, Progress};
use rayon::prelude::*;

use super::Sweep;
use super::neighbours::Neighbourhood;
use super::point::{Point, Rejection, Slot};
use super::space::{Ranks, Space};
use crate::Halt;
use crate::executor::Dispatcher;
use crate::kernels::Kernels;
use crate::metrics::{Figures, Front, Metric};
use crate::work::{Finding, How, NEAR, Step, Unit};

const EFFORTS: [Effort; 3] = [Effort::Quick, Effort::Balanced, Effort::Thorough];
const CLEARLY: f64 = 1.005;
/// Progress counts in parts of a point, so that it moves within a wave.
const PARTS: usize = 16;

pub(crate) struct Cascade<'a> {
    pub(crate) sweep: &'a Sweep<'a>,
    pub(crate) space: &'a Space<'a>,
    pub(crate) kernels: Kernels<'a>,
    pub(crate) dispatcher: Dispatcher<'a>,
    /// The points of the waves that have ended, numbered in that order.
    pub(crate) settled: Vec<Point>,
    pub(crate) front: Front<'a, usize>,
}

/// Each for a kernel.
type Steps = Vec<(usize, Step)>;

/// A step for a kernel on a point of the batch.
struct Request {
    point: usize,
    kernel: usize,
    step: Step,
    /// The point of each of the step's starts.
    sources: Vec<usize>,
}

impl<'a> Cascade<'a> {
    pub(super) fn take(&mut self, waves: Vec<Vec<Ranks>>) -> Result<(), Halt> {
        let mut points = self.admit(&waves.concat())?;
        if self.sweep.plan.takes_programs_whole() {
            return self.settle_systems(points);
        }
        let on_progress = self.sweep.tools.on_progress;
        let bounds = requests(&points, |point| Vec::from_iter((0..point.slots.len()).map(|it| (it, Step::Bound))));
        self.serve(&mut points, bounds, &|share| {
            on_progress(Progress::new("bound", (100.0 * share) as usize, 100));
        })?;
        let mut points = points.into_iter();
        waves.iter().try_for_each(|wave| self.settle(points.by_ref().take(wave.len()).collect()))
    }

    fn admit(&mut self, all: &[Ranks]) -> Result<Vec<Point>, Halt> {
        let (space, Sweep { plan, tools, .. }, built) = (self.space, self.sweep, AtomicUsize::new(0));
        let build = |ranks: &Ranks| {
            let design = space.design(ranks);
            let hardware = space.hardware(&design).map_err(|error| error.cause);
            let mut point = Point { ranks: ranks.clone(), design, hardware, slots: Vec::new(), rejection: None };
            point.rejection = plan.missed_limit(&point.area()).map(Rejection::OverLimit);
            (tools.on_progress)(Progress::new("build", built.fetch_add(1, Ordering::Relaxed), all.len()));
            if plan.settings.stop.is_due() { Err(Halt::Stopped) } else { Ok(point) }
        };
        let mut points = all.par_iter().map(build).collect::<Result<Vec<_>, _>>()?;
        for point in &mut points {
            let graphs = self.kernels.graphs(&space.choices(&point.ranks), &self.dispatcher.folder.cache)?;
            point.slots = graphs.into_iter().map(Slot::new).collect();
        }
        Ok(points)
    }

    fn settle(&mut self, mut wave: Vec<Point>) -> Result<(), Halt> {
        for point in wave.iter_mut().filter(|point| point.is_open()) {
            point.rejection = self.rejection(point);
        }
        let (on_progress, total) = (self.sweep.tools.on_progress, PARTS * self.sweep.plan.points);
        let (before, parts) = (PARTS * self.settled.len(), (PARTS * wave.len()) as f64);
        let report = |share: f64| on_progress(Progress::new("sweep", before + (share * parts) as usize, total));
        let first = self.first_steps(&wave);
        self.serve(&mut wave, first, &report)?;
        while let Some(requests) = self.next_steps(&wave) {
            self.serve(&mut wave, requests, &|_| ())?;
        }
        report(1.0);
        self.front = self.front_with(&wave);
        self.settled.extend(wave);
        Ok(())
    }

    /// Only a simulated point rejects another.
    fn rejection(&self, point: &Point) -> Option<Rejection> {
        let (plan, kernels) = (self.sweep.plan, &self.kernels.all);
        let bounds = point.bounds(plan, kernels);
        let over_limit = plan.missed_limit(&bounds).map(|it| Rejection::OverLimit(format!("even its bound on {it}")));
        let prunes = plan.prunes && !self.sweep.afresh && kernels.iter().all(|kernel| kernel.recording.is_some());
        over_limit.or(self.front.dominator(&bounds).filter(|_| prunes).map(|&by| Rejection::Dominated(by)))
    }

    /// The figures of a point that may be on the front.
    pub(crate) fn standing(&self, point: &Point) -> Option<Figures> {
        point.figures(self.sweep.plan, &self.kernels.all).filter(|it| self.sweep.plan.missed_limit(it).is_none())
    }

    pub(super) fn front_with(&self, wave: &[Point]) -> Front<'a, usize> {
        let mut front = self.front.clone();
        for (point, number) in wave.iter().zip(self.settled.len()..) {
            self.standing(point).into_iter().for_each(|figures| front.offer(number, figures));
        }
        front
    }

    pub(super) fn how(&self, effort: Effort) -> How {
        let settings = &self.sweep.plan.settings;
        How { strategy: settings.strategy, effort, seed: settings.seed }
    }

    fn first_steps(&self, wave: &[Point]) -> Vec<Request> {
        let (how, settled, afresh) = (self.how(self.sweep.plan.settings.effort), &self.settled, self.sweep.afresh);
        let of_point = |(number, point): (usize, &Point)| {
            let neighbourhood = Neighbourhood::new(point, if afresh { &[] } else { settled });
            Vec::from_iter(point.slots.iter().enumerate().map(|(kernel, slot)| {
                let (sources, starts) = neighbourhood.starts(kernel).into_iter().unzip();
                // Its effort is always the least, so a plan of another effort reuses it.
                let onward = Step::Onward {
                    starts,
                    bound: slot.bound.unwrap_or(0.0),
                    how: How { effort: Effort::Quick, ..how },
                };
                Request { point: number, kernel, step: if afresh { Step::Search(how) } else { onward }, sources }
            }))
        };
        wave.par_iter().enumerate().filter(|(_, point)| point.is_open()).flat_map_iter(of_point).collect()
    }

    /// Whole searches where the first step found nothing; then faults; then whole searches for what is on the front.
    fn next_steps(&self, wave: &[Point]) -> Option<Vec<Request>> {
        let front = self.front_with(wave);
        let stages: [&dyn Fn(&Point) -> Steps; 3] = [
            &|point| self.search_for_the_missing(point, &front).into_iter().collect(),
            &|point| self.try_faults(point),
            &|point| self.promote(point, &front),
        ];
        stages.into_iter().map(|stage| requests(wave, stage)).find(|it| !it.is_empty())
    }

    /// One kernel at a time, the largest first, since one that stays incomplete settles the point.
    fn search_for_the_missing(&self, point: &Point, front: &Front<usize>) -> Option<(usize, Step)> {
        let missing = (0..point.slots.len()).filter(|&kernel| point.slots[kernel].is_incomplete());
        let kernel = missing.max_by_key(|&it| (point.slots[it].searched, self.kernels.all[it].graph.nodes.len()))?;
        Some((kernel, self.next_search(point, kernel, front)?))
    }

    /// At the plan's effort. A point that could reach the front goes on to one that is asked for, now or earlier.
    fn next_search(&self, point: &Point, kernel: usize, front: &Front<usize>) -> Option<Step> {
        let (plan, search) = (self.sweep.plan, |effort| Step::Search(self.how(effort)));
        let Some(spent) = point.slots[kernel].searched else { return Some(search(plan.settings.effort)) };
        let is_wanted = |&effort: &Effort| {
            self.sweep.retry == Some(effort) || self.dispatcher.is_wanted(&self.unit(point, kernel, search(effort)))
        };
        let could_reach_front = self.is_unsettled(point, front);
        EFFORTS.into_iter().filter(|&effort| could_reach_front && effort > spent).find(is_wanted).map(search)
    }

    /// Whether it has no standing yet, and could reach the front.
    fn is_unsettled(&self, point: &Point, front: &Front<usize>) -> bool {
        self.standing(point).is_none() && front.dominator(&point.bounds(self.sweep.plan, &self.kernels.all)).is_none()
    }

    fn try_faults(&self, point: &Point) -> Steps {
        let faults = self.sweep.plan.faults.filter(|_| point.slots.iter().all(|slot| slot.mapped().is_some()));
        let untried = point.slots.iter().enumerate().filter(|(_, slot)| slot.survived.is_none());
        let step = |slot: &Slot| {
            Some(Step::Faults { mapping: slot.mapped()?.mapping, faults: faults?, how: self.how(Effort::Quick) })
        };
        untried.filter_map(|(kernel, slot)| Some((kernel, step(slot)?))).collect()
    }

    /// A point gets what `loom map` would find if it gains clearly on each earlier one of the front, or misses a limit
    /// that its bounds meet.
    fn promote(&self, point: &Point, front: &Front<usize>) -> Steps {
        let is_promising = point.figures(self.sweep.plan, &self.kernels.all).is_some_and(|mut figures| {
            let is_undominated = front.dominator(&figures).is_none();
            let of_mappings = figures
                .iter_mut()
                .filter(|(metric, _)| matches!(metric, Metric::Cycles | Metric::Time | Metric::Energy));
            of_mappings.for_each(|(_, value)| *value *= CLEARLY);
            is_undominated && self.front.dominator(&figures).is_none()
        });
        let misses_limit = point.slots.iter().all(|slot| slot.mapped().is_some()) && self.is_unsettled(point, front);
        let slack = if misses_limit { 1.0 } else { NEAR };
        let may_gain = |slot: &Slot| slot.mapped().zip(slot.bound).is_some_and(|(it, bound)| it.cycles > slack * bound);
        let kernels = (0..point.slots.len()).filter(|&it| (is_promising || misses_limit) && may_gain(&point.slots[it]));
        kernels.filter_map(|kernel| Some((kernel, self.next_search(point, kernel, front)?))).collect()
    }

    fn unit(&self, point: &Point, kernel: usize, step: Step) -> Unit {
        Unit {
            design: point.design.clone(),
            graph: point.slots[kernel].graph,
            recording: self.kernels.all[kernel].recording,
            step,
        }
    }

    fn serve(
        &mut self,
        points: &mut [Point],
        requests: Vec<Request>,
        on_progress: &(dyn Fn(f64) + Sync),
    ) -> Result<(), Halt> {
        let units = Vec::from_iter(requests.iter().map(|it| self.unit(&points[it.point], it.kernel, it.step.clone())));
        let is_retry = |unit: &&Unit| matches!(unit.step, Step::Search(how) if Some(how.effort) == self.sweep.retry);
        units.iter().filter(is_retry).try_for_each(|unit| self.dispatcher.insist_on(unit))?;
        for (Request { point, kernel, step, sources }, finding) in
            requests.into_iter().zip(self.dispatcher.find(units, on_progress)?)
        {
            let slot = &mut points[point].slots[kernel];
            if let Step::Search(how) = step {
                slot.searched = Some(how.effort);
            }
            let from =
                if let Finding::Mapped(mapped) = &finding { mapped.start.and_then(|it| sources.get(it)) } else { None };
            slot.take(finding, from.copied());
        }
        Ok(())
    }
}

fn requests(points: &[Point], steps: impl Fn(&Point) -> Steps) -> Vec<Request> {
    let open = points.iter().enumerate().filter(|(_, point)| point.is_open());
    let all = open.flat_map(|(number, point)| steps(point).into_iter().map(move |it| (number, it)));
    all.map(|(point, (kernel, step))| Request { point, kernel, step, sources: Vec::new() }).collect()
}
