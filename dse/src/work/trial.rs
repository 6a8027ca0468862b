//! Putting a mapping to the test: the recorded launches are replayed on it and checked.

use loom_fabric::cost::Activity;
use loom_mapping::{Intervals, Limit, Shortfall};
use loom_model::{ConstraintSet, Dataflow, Decisions, Elastic, Error, Fabric};
use loom_simulation::{Engine, Fault, Recording};

use super::{Finding, How, Mapped, Origin, Stored, Unit, Worker};
use crate::layout::Layout;
use crate::{Miss, estimated_cycles};

/// A unit, with what it names at hand.
pub(super) struct Bench<'a> {
    pub(super) worker: &'a Worker<'a>,
    pub(super) unit: &'a Unit,
    pub(super) fabric: &'a Fabric,
    pub(super) graph: &'a Dataflow,
    pub(super) recording: Option<&'a Recording>,
}

/// Legal decisions that have passed.
pub(super) struct Trial<'a> {
    elastic: &'a Elastic<'a>,
    decisions: Decisions,
    pub(super) cycles: f64,
    activity: Activity,
}

impl Bench<'_> {
    /// With no recording, the cycles are the static model's.
    pub(super) fn try_out<'a>(&self, elastic: &'a Elastic, decisions: Decisions) -> Result<Trial<'a>, Finding> {
        let Some(recording) = self.recording else {
            let cycles = estimated_cycles(elastic, &decisions);
            return Ok(Trial { elastic, decisions, cycles, activity: Activity::default() });
        };
        let circuit = elastic.circuit(&decisions).map_err(Finding::Failed)?;
        let mut engine = Engine::of_circuit(elastic.graph, self.fabric, &circuit);
        let cycles = recording.replay(&mut engine, &|| false).map_err(|fault| match fault {
            Fault::Deadlock { cycle, .. } => {
                Shortfall::Deadlocks(format!("its replay stopped at cycle {cycle}")).into()
            }
            fault => Finding::Failed(fault.to_string()),
        })?;
        let activity = Activity::new(elastic.graph, self.fabric, &circuit, &engine.activity());
        Ok(Trial { elastic, decisions, cycles: cycles as f64, activity })
    }

    pub(super) fn store(&self, trial: Trial, origin: Origin, start: Option<usize>) -> Result<Finding, Error> {
        let (Trial { elastic, decisions, cycles, activity }, cache) = (trial, &self.worker.cache);
        let graph = if elastic.graph == self.graph { self.unit.graph } else { cache.put(elastic.graph)? };
        let mapping = Stored { layout: cache.put(&Layout::new(elastic, &decisions))?, graph };
        let Intervals { ii, ii_bound, loops, .. } = Intervals::of_decisions(elastic, &decisions);
        let (limit, explanation) =
            loops.into_iter().next().map_or((Limit::Nothing, "it has no loop".into()), |it| (it.limit, it.explanation));
        let links = elastic.problem.links_among(decisions.solution.routes.iter().flatten());
        let mapped = Mapped { mapping, origin, start, cycles, activity, links, ii, ii_bound, limit, explanation };
        Ok(Finding::Mapped(mapped.into()))
    }

    /// What `loom map` finds.
    pub(super) fn search(&self, how: How) -> Result<Finding, Error> {
        let mapping = match self.worker.mapper.map(self.graph, self.fabric, &ConstraintSet::default(), &how.settings())
        {
            Ok(mapping) => mapping,
            Err(Miss::Infeasible { reason, .. }) => return Ok(Finding::Infeasible(reason)),
            Err(Miss::Incomplete(why)) => return Ok(why.into()),
            Err(Miss::Refused(error)) => return Ok(Finding::Failed(error.cause)),
        };
        let (elastic, decisions) = mapping.decisions();
        self.try_out(&elastic, decisions).map_or_else(Ok, |trial| self.store(trial, Origin::Searched, None))
    }
}
