//! Units of work. Each is one step for one kernel on one design, and what it finds depends on nothing but the unit.
//!
//! `bound` is the first step of the cascade. `onward` starts from earlier points' mappings, and a search starts afresh;
//! both put what they find to a `trial`. `faults` measures a mapping by repair. A `worker` does any of them.

mod bound;
mod faults;
mod onward;
mod trial;
mod worker;

use loom_fabric::cost::Activity;
use loom_mapping::{Effort, Limit, Settings, Strategy};
use loom_model::Identity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::onward::NEAR;
pub use self::worker::serve;
pub(crate) use self::worker::{Message, Worker};
use crate::design::Design;
use crate::folder::json;

/// Part of every key. It changes when a unit would find something else than it used to.
const REVISION: (&str, u32) = (env!("CARGO_PKG_VERSION"), 3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub(crate) design: Design,
    /// In the cache, as the recording is.
    pub(crate) graph: Identity,
    pub(crate) recording: Option<Identity>,
    pub(crate) step: Step,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Step {
    Bound,
    Onward { starts: Vec<Start>, bound: f64, how: How },
    Search(How),
    Faults { mapping: Stored, faults: Faults, how: How },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct How {
    pub(crate) strategy: Strategy,
    pub(crate) effort: Effort,
    pub(crate) seed: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Faults {
    pub(crate) trials: u32,
    pub(crate) rate: f64,
}

/// A mapping in the cache: its layout, and its graph as that was expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stored {
    pub(crate) layout: Identity,
    pub(crate) graph: Identity,
}

/// The mapping of an earlier point, with its cycles and their bound there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) mapping: Stored,
    pub(crate) cycles: f64,
    pub(crate) bound: f64,
    /// That point's design, if its parts have other names.
    pub(crate) foreign: Option<Design>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finding {
    /// Of a program: the recording of each kernel, and its launches.
    Recorded(Vec<(Identity, usize)>),
    /// Of a search at more than the plan's effort: it has been asked for, so later runs want it too.
    Wanted,
    Bound(Bound),
    Mapped(Box<Mapped>),
    /// For each set of faults.
    Survived(Vec<bool>),
    Infeasible(String),
    Incomplete(String),
    Failed(String),
    Crashed(String),
}

/// No mapping of the graph, as it is expanded for the fabric, takes fewer cycles.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Bound {
    pub(crate) graph: Identity,
    pub(crate) cycles: f64,
}

/// A verified mapping, and what its trial showed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Mapped {
    pub(crate) mapping: Stored,
    pub(crate) origin: Origin,
    /// The start that it comes from.
    pub(crate) start: Option<usize>,
    /// Simulated if there is a recording, and otherwise estimated.
    pub(crate) cycles: f64,
    pub(crate) activity: Activity,
    pub(crate) links: usize,
    pub(crate) ii: f64,
    pub(crate) ii_bound: f64,
    #[schemars(with = "String")]
    pub(crate) limit: Limit,
    pub(crate) explanation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Origin {
    Carried,
    Repaired,
    Searched,
}

pub(crate) fn key_of(content: &impl Serialize) -> Identity {
    Identity::of_bytes(&json(&(REVISION, content)))
}

/// A seed that depends on the content alone.
pub(crate) fn seed_of(content: &impl Serialize) -> u64 {
    Identity::of_bytes(&json(content)).seed()
}

impl How {
    fn settings(self) -> Settings {
        Settings::default().with_strategy(self.strategy).with_effort(self.effort).with_seed(self.seed)
    }
}

impl Finding {
    /// A fault of Loom's or of the machine's is not kept, so a sweep that runs again tries again.
    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(self, Self::Failed(_) | Self::Crashed(_))
    }

    /// What it needs of the cache.
    pub(crate) fn files(&self) -> Vec<Identity> {
        match self {
            Self::Recorded(recordings) => recordings.iter().map(|&(file, _)| file).collect(),
            Self::Mapped(mapped) => vec![mapped.mapping.layout, mapped.mapping.graph],
            _ => Vec::new(),
        }
    }
}
