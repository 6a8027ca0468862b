//! What points are measured by, and when one dominates another.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Metric {
    /// In square millimetres, by the cost table.
    Area,
    /// The kernels' cycles, each times its weight.
    Cycles,
    /// Those cycles at the estimated clock, in microseconds.
    Time,
    /// In microjoules.
    Energy,
    /// The share of seeded sets of faults round which every kernel is repaired.
    FaultTolerance,
    /// The cores of a tile array, which stand for its area.
    Cores,
    /// The links that all the programs take on a tile array.
    Links,
}

/// How a figure is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Basis {
    /// No mapping does better.
    Bounded,
    Estimated,
    Simulated,
    Counted,
}

pub(crate) type Figures = BTreeMap<Metric, f64>;

impl Metric {
    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Area => "mm²",
            Self::Time => "µs",
            Self::Energy => "µJ",
            Self::Cycles | Self::FaultTolerance | Self::Cores | Self::Links => "",
        }
    }

    pub(crate) fn is_maximised(self) -> bool {
        self == Self::FaultTolerance
    }

    pub(crate) fn prefers(self, a: f64, b: f64) -> bool {
        if self.is_maximised() { a > b } else { a < b }
    }

    /// The value as it is printed, so that the front follows from the tables. Rounding keeps order, and so keeps bounds.
    pub(crate) fn rounded(self, value: f64) -> f64 {
        let digits = if self == Self::Cycles { 14 } else { 6 };
        format!("{value:.digits$e}").parse().unwrap_or(value)
    }
}

/// Whether `a` is as good as `b` in every objective, and better in one.
pub(crate) fn dominates(objectives: &[Metric], a: &Figures, b: &Figures) -> bool {
    let wins = |a: &Figures, b: &Figures| objectives.iter().any(|metric| metric.prefers(a[metric], b[metric]));
    wins(a, b) && !wins(b, a)
}

/// Those of the figures that it has been offered which no other dominates, each with its owner.
#[derive(Clone)]
pub(crate) struct Front<'a, Owner> {
    objectives: &'a [Metric],
    pub(crate) members: Vec<(Owner, Figures)>,
}

impl<'a, Owner> Front<'a, Owner> {
    pub(crate) fn new(objectives: &'a [Metric]) -> Self {
        Self { objectives, members: Vec::new() }
    }

    pub(crate) fn dominator(&self, figures: &Figures) -> Option<&Owner> {
        self.members.iter().find(|(_, member)| dominates(self.objectives, member, figures)).map(|(owner, _)| owner)
    }

    pub(crate) fn offer(&mut self, owner: Owner, figures: Figures) {
        if self.dominator(&figures).is_none() {
            self.members.retain(|(_, member)| !dominates(self.objectives, &figures, member));
            self.members.push((owner, figures));
        }
    }
}
