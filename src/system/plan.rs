//! What a mapping on a system comes to, by estimate.

use std::collections::BTreeMap;

use loom_model::Mapping;
use loom_model::system::Layout;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The cycles of all launches, by the estimates of the task graph.
    pub makespan: u64,
    /// No mapping of the same tasks has a lesser estimate.
    pub makespan_bound: u64,
    pub kernels: Vec<KernelPlan>,
    /// The memory of each array.
    pub arrays: BTreeMap<String, String>,
    /// The cores that each channel joins, its producer's first.
    pub channels: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KernelPlan {
    pub name: String,
    /// That of each part.
    pub cores: Vec<String>,
}

impl Plan {
    /// None unless it is a mapping on a system, with every task in a place that suits it.
    pub fn of(mapping: &Mapping) -> Option<Self> {
        let (elastic, decisions) = mapping.fabric.system.as_ref().map(|_| mapping.decisions())?;
        let layout = Layout::new(&elastic, &decisions.solution)?;
        let (tasks, place) = (layout.tasks, |task| layout.system.stations[layout.station(task)].name.clone());
        let kernel = |(id, it): (_, &loom_model::system::Kernel)| KernelPlan {
            name: it.name.clone(),
            cores: tasks.parts_of(id).map(place).collect(),
        };
        Some(Self {
            makespan: layout.makespan(),
            makespan_bound: layout.makespan_bound(),
            kernels: tasks.kernels.entries().map(kernel).collect(),
            arrays: tasks.arrays.entries().map(|(id, it)| (it.name.clone(), place(tasks.task_of(id)))).collect(),
            channels: tasks
                .channels
                .iter()
                .map(|it| (it.name.clone(), it.taps().map(|it| place(tasks.stage(it.0))).collect()))
                .collect(),
        })
    }
}
