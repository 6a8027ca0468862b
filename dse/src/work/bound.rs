//! Sound bounds: a count that refutes the point, or cycles that no mapping on it beats.
//!
//! The graph alone, with the fabric's least latencies, no time in transit and no queue that fills, fires each op no later
//! than any mapping does. Its firings also have to take turns on the sites that can run them.

use std::sync::Arc;

use loom_mapping::{Effort, Strategy, refute_by_counting};
use loom_model::dataflow::Op;
use loom_model::timing::Bounds;
use loom_model::{Elastic, Identity};
use loom_simulation::{Engine, Recording};

use super::trial::Bench;
use super::{Bound, Finding, How, key_of};
use crate::folder::json;
use crate::{Miss, least_cycles};

/// More than a route of a thousand of the deepest FIFOs has.
const AMPLE_SLOTS: u32 = 1 << 20;

/// The recorded launches on the graph alone.
pub(super) struct FreeRun {
    cycles: u64,
    firings: Vec<u64>,
}

impl Bench<'_> {
    pub(super) fn bound(&self) -> Finding {
        let whole = Elastic::new(self.graph, self.fabric);
        let expanded = whole.expanded(None);
        let elastic = expanded.as_ref().map_or(whole, |graph| Elastic::new(graph, self.fabric));
        // Spelling out some of the ops that are too many may help, which is the mapper's to try.
        let is_crowded = refute_by_counting(&elastic.problem).is_some();
        let quickly = How { strategy: Strategy::Heuristic, effort: Effort::Quick, seed: 0 }.settings();
        if is_crowded
            && let Err(Miss::Infeasible { reason, .. }) =
                self.worker.mapper.map(self.graph, self.fabric, &Default::default(), &quickly)
        {
            return Finding::Infeasible(reason);
        }
        let graph = expanded.as_ref().map_or(self.unit.graph, |graph| Identity::of_bytes(&json(graph)));
        self.least_cycles(graph, &elastic, is_crowded)
            .map_or_else(Finding::Failed, |cycles| Finding::Bound(Bound { graph, cycles }))
    }

    fn least_cycles(&self, graph: Identity, elastic: &Elastic, is_crowded: bool) -> Result<f64, String> {
        let Some(recording) = self.recording else { return Ok(least_cycles(elastic)) };
        let bounds = Bounds::new(elastic);
        let run = self.run_freely(graph, elastic, &bounds, recording)?;
        if is_crowded || run.cycles == 0 {
            return Ok(run.cycles as f64);
        }
        // How often a drain fires depends on timing.
        let firings = elastic.graph.nodes.entries().zip(&run.firings).filter(|((_, it), _)| it.op != Op::Drain);
        Ok(bounds.turns(firings.map(|((node, _), &count)| (node, count))).ceil().max(run.cycles as f64))
    }

    /// Most points have the same latencies, and share one run.
    fn run_freely(
        &self,
        graph: Identity,
        elastic: &Elastic,
        Bounds { latencies, .. }: &Bounds,
        recording: &Recording,
    ) -> Result<Arc<FreeRun>, String> {
        self.worker.free_runs.get(key_of(&(graph, self.unit.recording, latencies)), || {
            let mut engine = Engine::dfg(elastic.graph, AMPLE_SLOTS, |node| latencies[node]);
            let cycles = recording.replay(&mut engine, &|| false).map_err(|fault| fault.to_string())?;
            Ok(FreeRun { cycles, firings: engine.activity() }.into())
        })
    }
}
