//! The figures of a point that need no mapping, and those that follow from them and its cycles.

use loom_fabric::cost::{Areas, Costs};
use loom_model::Fabric;

use crate::Plan;
use crate::metrics::{Figures, Metric};

/// What the cost table says of a design.
#[derive(Clone)]
pub(crate) struct Hardware {
    /// Of a tile array, which has no area and no period.
    pub(crate) cores: Option<u32>,
    pub(crate) name: String,
    pub(crate) areas: Areas,
    /// In nanoseconds.
    pub(crate) period: f64,
}

impl Hardware {
    pub(super) fn new(fabric: Fabric, costs: &Costs) -> Self {
        let cores = fabric.device.as_ref().map(|device| device.columns * device.core_rows);
        let (areas, period) =
            if cores.is_some() { Default::default() } else { (costs.areas(&fabric), costs.clock_period(&fabric)) };
        Self { cores, name: fabric.name, areas, period }
    }

    pub(super) fn size(&self) -> (Metric, f64) {
        self.cores.map_or((Metric::Area, Metric::Area.rounded(self.areas.total())), |it| (Metric::Cores, it.into()))
    }

    /// Links are left at their bound.
    pub(super) fn figures(&self, plan: &Plan, cycles: f64, active_energy: f64, tolerance: f64) -> Figures {
        let (area, time) = (self.areas.total(), cycles * self.period / 1000.0);
        let value = |metric| match metric {
            Metric::Area => area,
            Metric::Cores => self.size().1,
            Metric::Links => 0.0,
            Metric::Cycles => cycles,
            Metric::Time => time,
            Metric::Energy => active_energy + plan.costs.idle_energy(area, time),
            Metric::FaultTolerance => tolerance,
        };
        plan.metrics().into_iter().map(|metric| (metric, metric.rounded(value(metric)))).collect()
    }
}
