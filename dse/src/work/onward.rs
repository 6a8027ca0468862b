//! Going on from the mappings of earlier points: as they are, repaired, or challenged by a short search.
//!
//! Each start that took fewer cycles at its own point than the best so far is tried as it is. Where this fabric contains
//! that point's with equal timing, it takes those cycles here too, so adding hardware never costs cycles.

use std::cell::OnceCell;
use std::sync::Arc;

use indexmap::IndexMap;
use loom_mapping::{Answer, Effort, Settings, Shortfall, Strategy};
use loom_model::{Dataflow, Decisions, Elastic, Error, Identity};

use super::trial::{Bench, Trial};
use super::{Finding, How, Origin, Start, seed_of};
use crate::layout::{Laid, Lanes, Layout};

/// Cycles within this factor of a goal are taken to have met it.
pub(crate) const NEAR: f64 = 1.01;
/// One in this many mappings that are as good as their neighbours' is challenged, lest an early one stay for ever.
const CHALLENGED: u64 = 4;

struct Contest<'a> {
    bench: &'a Bench<'a>,
    best: Option<(Trial<'a>, Origin, Option<usize>)>,
    /// Why the last attempt gave nothing.
    miss: Finding,
}

impl<'a> Contest<'a> {
    fn cycles(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |(trial, ..)| trial.cycles)
    }

    /// An error is a check that failed, which no other mapping may hide.
    fn enter(
        &mut self,
        on: &'a Elastic,
        answer: Answer<Decisions>,
        origin: Origin,
        start: Option<usize>,
    ) -> Result<(), Finding> {
        let trial = match answer {
            Answer::Solved(decisions) => self.bench.try_out(on, decisions),
            Answer::Incomplete { why, .. } => Err(why.into()),
            // Another expansion of the graph may fit, which the whole mapper tries.
            Answer::Infeasible { .. } => Err(Shortfall::OutOfWork.into()),
        };
        match trial {
            Ok(trial) if trial.cycles < self.cycles() => self.best = Some((trial, origin, start)),
            Ok(_) => {}
            Err(miss @ Finding::Incomplete(_)) => self.miss = miss,
            Err(fault) => return Err(fault),
        }
        Ok(())
    }
}

/// A start on this fabric.
struct Arrival<'a> {
    number: usize,
    elastic: &'a Elastic<'a>,
    laid: Laid,
}

impl Bench<'_> {
    /// `starts` are in ascending order of cycles.
    pub(super) fn onward(&self, starts: &[Start], bound: f64, how: How) -> Result<Finding, Error> {
        let whole = Elastic::new(self.graph, self.fabric);
        let expanded = whole.expanded(None);
        let own = expanded.as_ref().map_or(whole, |graph| Elastic::new(graph, self.fabric));
        let lanes = Lanes::of(&own.problem);
        let graphs = starts.iter().map(|it| Ok((it.mapping.graph, self.worker.graph(it.mapping.graph)?)));
        let graphs = graphs.collect::<Result<IndexMap<Identity, Arc<Dataflow>>, Error>>()?;
        let lowerings = Vec::from_iter(graphs.values().map(|_| OnceCell::new()));
        let lowered = |graph: Identity| match graphs.get_full(&graph) {
            Some((at, _, graph)) if **graph != *own.graph => {
                lowerings[at].get_or_init(|| Elastic::new(graph, self.fabric))
            }
            _ => &own,
        };

        let mut contest = Contest { bench: self, best: None, miss: Shortfall::OutOfWork.into() };
        let mut broken = Vec::new();
        for (number, start) in starts.iter().enumerate() {
            if contest.cycles() <= start.cycles {
                break;
            }
            let elastic = lowered(start.mapping.graph);
            let laid = self.lay(start, elastic, &lanes)?;
            if !laid.is_legal(elastic) {
                broken.push(Arrival { number, elastic, laid });
            } else if let Err(fault) =
                contest.enter(elastic, Answer::Solved(laid.decisions), Origin::Carried, Some(number))
            {
                return Ok(fault);
            }
        }
        let goal = bound * starts.iter().map(|it| it.cycles / it.bound.max(1.0)).reduce(f64::min).unwrap_or(1.0);
        if let Err(fault) = self.strive(&mut contest, &own, broken, (bound, goal), how) {
            return Ok(fault);
        }
        contest.best.map_or(Ok(contest.miss), |(trial, origin, start)| self.store(trial, origin, start))
    }

    fn lay(&self, start: &Start, elastic: &Elastic, lanes: &Lanes) -> Result<Laid, Error> {
        let layout: Layout = self.worker.cache.get(start.mapping.layout)?;
        let Some(design) = &start.foreign else { return Ok(layout.lay(elastic, lanes)) };
        let old = layout.on_its_own(elastic.graph.clone(), design.build(&self.worker.cache)?);
        Ok(layout.judge(elastic, &self.worker.mapper.carry(&old, elastic)))
    }

    /// `goal` is as near to the bound as any start came to its own.
    fn strive<'a>(
        &self,
        contest: &mut Contest<'a>,
        own: &'a Elastic,
        broken: Vec<Arrival<'a>>,
        (bound, goal): (f64, f64),
        how: How,
    ) -> Result<(), Finding> {
        let seed = seed_of(&(&self.unit.design, self.unit.graph, how.seed));
        let strategy = if how.strategy == Strategy::Exact { Strategy::Exact } else { Strategy::Heuristic };
        let briefly = &Settings::default().with_strategy(strategy).with_effort(Effort::Quick).with_seed(seed);
        if contest.cycles() > NEAR * goal
            && let Some(Arrival { number, elastic, laid }) = broken.into_iter().min_by_key(|it| it.laid.losses())
        {
            let repair = loom_mapping::repair(elastic, &laid.decisions, &laid.severed, briefly, &|_| ());
            contest.enter(elastic, repair.map(|it| it.found), Origin::Repaired, Some(number))?;
        }
        if contest.cycles() > NEAR * if seed.is_multiple_of(CHALLENGED) { bound } else { goal } {
            contest.enter(own, loom_mapping::map(own, briefly, &|_| ()), Origin::Searched, None)?;
        }
        Ok(())
    }
}
