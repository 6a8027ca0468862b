//! The cycles of a graph that has no recorded launches: each loop's interval, times its iterations by estimate.

use loom_mapping::{Effort, Intervals, Settings, Strategy};
use loom_model::clocked::Obstacles;
use loom_model::timing::{Bounds, hundredths, loops};
use loom_model::{ConstraintSet, Dataflow, Decisions, Elastic, Fabric};
use loom_solvers::Stop;

use crate::Mapper;

/// What no mapping beats in that measure.
pub fn least_cycles(elastic: &Elastic) -> f64 {
    if let Some(clocking) = &elastic.problem.clocking {
        let ii = Obstacles::new(&elastic.problem, clocking).least_ii().unwrap_or(clocking.contexts);
        return loops(elastic.graph).iter().map(|it| it.weight * f64::from(ii)).sum();
    }
    let bounds = Bounds::new(elastic);
    loops(elastic.graph).into_iter().map(|it| it.weight * hundredths(bounds.of(&it))).sum::<f64>().max(1.0)
}

pub fn estimated_cycles(elastic: &Elastic, decisions: &Decisions) -> f64 {
    Intervals::of_decisions(elastic, decisions).loops.iter().map(|it| it.weight * it.ii).sum::<f64>().max(1.0)
}

/// The cascade for one graph: its bound, a brief search, and the estimate. None unless that is below `ceiling`.
///
/// It has a seed and an effort of its own, so that what is chosen by it depends on the graph and the fabric alone.
pub fn evaluate(graph: &Dataflow, fabric: &Fabric, ceiling: f64, mapper: &dyn Mapper, stop: &Stop) -> Option<f64> {
    let briefly =
        Settings::default().with_strategy(Strategy::Heuristic).with_effort(Effort::Quick).with_stop(stop.clone());
    if ceiling.is_finite() && fabric.clock.is_none() && least_cycles(&Elastic::new(graph, fabric)) >= ceiling {
        return None;
    }
    let mapping = mapper.map(graph, fabric, &ConstraintSet::default(), &briefly).ok()?;
    let (elastic, decisions) = mapping.decisions();
    Some(estimated_cycles(&elastic, &decisions)).filter(|&cycles| cycles < ceiling)
}
