//! What is known of each kernel of a run.

use std::collections::BTreeSet;

use loom_model::dataflow::LoopId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ready;
use crate::Intervals;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct KernelRun {
    pub name: String,
    /// Whether it, or a part of it, is on the fabric.
    pub accelerated: bool,
    /// Why it stayed on the host, in whole or in part.
    pub reason: Option<String>,
    pub ops: usize,
    /// Those that were simulated, and matched native execution.
    pub launches: u64,
    /// Summed over those launches.
    pub cycles: u64,
    pub firings: u64,
    /// The time that simulating them took.
    pub simulation_seconds: f64,
    /// On the RTL engine: its own cycles, which differ only under stalls, and the time that Verilator's model took.
    pub rtl_cycles: Option<u64>,
    pub rtl_seconds: Option<f64>,
    /// Its ops that ran there on a model, for want of logic.
    pub black_boxes: Vec<String>,
    /// The tries at a launch that deadlocked, which count for none of the above, and the repairs that followed.
    pub deadlocks: usize,
    pub repairs: usize,
    /// The fabric that it was mapped on, and the links that its last mapping uses there.
    pub fabric: Option<String>,
    pub links: Option<usize>,
    /// Those of its mapping: see [`Intervals`].
    pub ii: Option<f64>,
    pub ii_bound: Option<f64>,
    /// The mean cycles between iterations of the same loop on that mapping, if it ever ran for four on end.
    pub simulated_ii: Option<f64>,
    #[serde(skip)]
    pub(super) hottest_loop: Option<LoopId>,
    /// If it was split: its loops, each before those inside it. Its figures are the sums of theirs.
    pub parts: Vec<KernelRun>,
    /// How many of those are innermost and stayed on the host. A call that may hide loops counts as one.
    pub host_loops: usize,
}

impl KernelRun {
    pub(crate) fn describe(&mut self, Ready { graph, mapping, .. }: &Ready) {
        (self.accelerated, self.ops) = (true, graph.nodes.len());
        mapping.iter().for_each(|mapping| self.describe_mapping(mapping));
    }

    pub(super) fn describe_mapping(&mut self, mapping: &loom_model::Mapping) {
        (self.fabric, self.links) = (Some(mapping.fabric.name.clone()), Some(mapping.links()));
        let Intervals { ii, ii_bound, loops, .. } = Intervals::of(mapping);
        self.hottest_loop = loops.first().and_then(|it| it.id);
        (self.ops, self.ii, self.ii_bound) = (mapping.graph.nodes.len(), Some(ii), Some(ii_bound));
    }

    /// The kernels and parts that have launch numbers, in their order.
    pub(crate) fn launched(kernels: &mut [Self]) -> Vec<&mut Self> {
        let leaves = kernels
            .iter_mut()
            .flat_map(|it| if it.parts.is_empty() { std::slice::from_mut(it) } else { &mut it.parts[..] });
        leaves.filter(|it| it.accelerated).collect()
    }

    pub(crate) fn add_up(&mut self) {
        let parts = || self.parts.iter().filter(|part| part.accelerated);
        let Some(first) = parts().next() else { return };
        let sum = |figure: fn(&Self) -> u64| parts().map(figure).sum::<u64>();
        *self = Self {
            accelerated: true,
            ops: parts().map(|it| it.ops).sum(),
            launches: sum(|it| it.launches),
            cycles: sum(|it| it.cycles),
            firings: sum(|it| it.firings),
            simulation_seconds: parts().map(|it| it.simulation_seconds).sum(),
            rtl_cycles: parts().map(|it| it.rtl_cycles).sum(),
            rtl_seconds: parts().map(|it| it.rtl_seconds).sum(),
            black_boxes: BTreeSet::from_iter(parts().flat_map(|it| it.black_boxes.clone())).into_iter().collect(),
            deadlocks: parts().map(|it| it.deadlocks).sum(),
            repairs: parts().map(|it| it.repairs).sum(),
            fabric: first.fabric.clone(),
            links: parts().map(|it| it.links).sum(),
            ..self.clone()
        };
    }
}
