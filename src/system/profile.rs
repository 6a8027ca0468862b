//! Where the time of a run on a system goes. The spatial cores' cycles are simulated, and all else is modelled.

use std::collections::BTreeMap;

use loom_model::system::Bottleneck;
use serde::Serialize;

/// Times are in cycles of the fabric.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Profile {
    pub cycles: u64,
    /// Those of launches, and those of the host's own code.
    pub accelerated_cycles: u64,
    pub host_cycles: u64,
    pub host_only_cycles: u64,
    pub speedup: Option<f64>,
    /// From the first launch to the end of the last.
    pub window_cycles: u64,
    /// The share of the window in which the average core computes.
    pub compute_occupancy: f64,
    /// The share of the window in which the busiest memory is busy.
    pub memory_occupancy: f64,
    pub bottleneck: Bottleneck,
    /// The time of launches by what held each back, and that of the host between them.
    pub window_by_bottleneck: BTreeMap<Bottleneck, u64>,
    pub kernels: Vec<KernelProfile>,
    pub cores: Vec<CoreProfile>,
    /// Those that carried anything, the busiest first.
    pub links: Vec<Traffic>,
    pub memories: Vec<Traffic>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct KernelProfile {
    pub name: String,
    /// That of each part.
    pub cores: Vec<String>,
    pub launches: u64,
    /// Simulated: those of the slowest part of each launch.
    pub fabric_cycles: u64,
    pub firings: u64,
    /// Modelled: with launching, configuring, transport and memory. A stage has those of its pipeline.
    pub cycles: u64,
    pub host_only_cycles: u64,
    pub bottleneck: Option<Bottleneck>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CoreProfile {
    pub name: String,
    /// Simulated.
    pub fabric_cycles: u64,
    pub occupancy: f64,
    /// Lost to the busiest link and the busiest memory of each task. A cycle may count for both.
    pub link_stall_cycles: u64,
    pub memory_stall_cycles: u64,
    pub timeline: Vec<Interval>,
    /// The intervals that the timeline leaves out.
    pub later_intervals: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Interval {
    pub task: String,
    pub start: u64,
    /// When its image was loaded.
    pub configured: u64,
    pub end: u64,
    pub fabric_cycles: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    pub name: String,
    pub bytes: u64,
    /// The share of the window in which it is busy.
    pub occupancy: f64,
}
