//! What a sweep has found, as results.json holds it and the report shows it. Nothing in it depends on a clock.

mod promotion;
mod publish;
mod rows;
mod tables;

use std::collections::BTreeMap;

use loom_fabric::cost::Areas;
use loom_mapping::Limit;
use schemars::JsonSchema;
use serde::Serialize;

use self::promotion::Synthesised;
pub(crate) use self::tables::is_column;
use crate::metrics::{Basis, Figures, Metric};
use crate::plan::Value;
use crate::work::Origin;

pub(crate) const FORMAT: &str = "loom.sweep";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Results {
    format: &'static str,
    version: u32,
    plan: String,
    search: String,
    space: f64,
    cost_table: String,
    axes: Vec<AxisHeading>,
    objectives: Vec<Metric>,
    metrics: Vec<MetricHeading>,
    limits: Figures,
    kernels: Vec<KernelHeading>,
    points: Vec<Row>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct AxisHeading {
    name: String,
    values: Vec<Value>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct MetricHeading {
    name: Metric,
    unit: &'static str,
    maximised: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
struct KernelHeading {
    name: String,
    weight: f64,
    ops: usize,
    /// Begins the names of its table and its mappings.
    file: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Row {
    /// From 1, in the order of the plan.
    point: usize,
    axes: Vec<Value>,
    /// The name of its fabric.
    hardware: Option<String>,
    outcome: Outcome,
    pareto: bool,
    could_reach_front: bool,
    reason: Option<String>,
    limit: Option<String>,
    clock_mhz: Option<f64>,
    figures: BTreeMap<Metric, Figure>,
    cycles_bound: Option<f64>,
    area_by_kind: Option<Areas>,
    synthesised: Option<Synthesised>,
    folder: Option<String>,
    kernels: Vec<KernelRow>,
    /// Its number among the settled points.
    #[serde(skip)]
    settled: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
struct KernelRow {
    outcome: Outcome,
    reason: Option<String>,
    cycles: Option<Figure>,
    cycles_bound: Option<f64>,
    ii: Option<f64>,
    ii_bound: Option<f64>,
    links: Option<usize>,
    #[schemars(with = "Option<String>")]
    limit: Option<Limit>,
    explanation: Option<String>,
    origin: Option<Origin>,
    from: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
struct Figure {
    value: f64,
    basis: Basis,
}

/// A point has the first that any of its kernels has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Outcome {
    Invalid,
    Failed,
    Infeasible,
    Crashed,
    OverLimit,
    Dominated,
    Incomplete,
    /// Of a kernel whose point was settled without it.
    Skipped,
    Ok,
}

/// A sweep in a few numbers.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tally {
    pub points: usize,
    /// How many points have each.
    pub outcomes: BTreeMap<String, usize>,
    pub pareto: usize,
    /// The incomplete and crashed points that could still reach the front.
    pub could_reach_front: usize,
    /// Units of work that this run did, and that it found done.
    pub units_done: usize,
    pub units_reused: usize,
}
