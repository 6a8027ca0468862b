//! The hardware of a point, as a recipe that is small enough to send and to hash.

use std::collections::HashSet;

use loom_fabric::edits::{self, Edit};
use loom_model::dataflow::Op;
use loom_model::fabric::{Body, Component, MemoryEngine, Pe, Switch};
use loom_model::{Dataflow, Elastic, Error, Fabric, Identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::folder::Cache;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Design {
    pub(crate) base: Base,
    /// Each with its count, which is not 0.
    pub(crate) edits: Vec<(Rule, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Base {
    Template(String),
    /// The system of a template.
    System(String),
    /// A user's fabric, in the cache.
    Stored(Identity),
}

/// An addition to each component or link that a name or a glob selects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub(crate) add: Addition,
    pub(crate) to: String,
    pub(crate) op: Option<Op>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addition {
    /// A unit for `op`, to the first `count` PEs that have none.
    Units,
    /// Lanes beside each bundle of links.
    Lanes,
    /// Rows in each temporal PE, memory engine or switch.
    Rows,
    /// Copies of each PE or memory engine.
    Copies,
    /// Bits in every tag.
    TagBits,
}

impl Design {
    pub(crate) fn build(&self, cache: &Cache) -> Result<Fabric, Error> {
        self.build_with(|stored| cache.get(stored))
    }

    pub(crate) fn build_with(&self, find: impl FnOnce(Identity) -> Result<Fabric, Error>) -> Result<Fabric, Error> {
        let base = match &self.base {
            Base::Template(description) => loom_fabric::elaborate(description)?,
            Base::System(description) => loom_fabric::read_system(description)?,
            Base::Stored(identity) => find(*identity)?,
        };
        self.edits.iter().try_fold(base, |fabric, (rule, count)| edits::apply(&fabric, &rule.edits(&fabric, *count)?))
    }

    /// Whether like parts of the two have like names.
    pub(crate) fn shares_names_with(&self, other: &Self) -> bool {
        match (&self.base, &other.base) {
            (Base::Template(a), Base::Template(b)) => a.split(':').next() == b.split(':').next(),
            (a, b) => a == b,
        }
    }
}

impl Rule {
    pub(crate) fn edits(&self, fabric: &Fabric, count: u32) -> Result<Vec<Edit>, Error> {
        let glob = WildMatch::new(&self.to);
        let selected = |suits: &dyn Fn(&Body) -> bool| {
            let is_selected = |it: &&Component| glob.matches(&it.name) && suits(&fabric.parts[it.part].body);
            Vec::from_iter(fabric.components.iter().filter(is_selected).map(|it| it.name.clone()))
        };
        let repeated = |edit: Edit| vec![edit; count as usize];
        let (edits, wanted): (Vec<_>, _) = match self.add {
            Addition::Units => {
                let op = self.op.unwrap_or(Op::Opaque);
                let pes =
                    selected(&|it| matches!(it, Body::Pe(pe) if !pe.units.iter().any(|unit| unit.runs_alone(op))));
                (pes.into_iter().take(count as usize).map(|pe| Edit::Unit { pe, op }).collect(), "PE without that unit")
            }
            Addition::Lanes => {
                (bundles(fabric, &glob).into_iter().flat_map(|link| repeated(Edit::Lane { link })).collect(), "link")
            }
            Addition::Rows => {
                let rows = selected(&has_rows).into_iter().map(|component| Edit::Rows { component, count });
                (rows.collect(), "temporal PE, memory engine or switch")
            }
            Addition::Copies => {
                let originals = selected(&|it| matches!(it, Body::Pe(_) | Body::MemoryEngine(_))).into_iter();
                (originals.flat_map(|component| repeated(Edit::Twin { component })).collect(), "PE or memory engine")
            }
            Addition::TagBits => (repeated(Edit::TagBit), "tag"),
        };
        let lack = || Error::invalid(format!("{} has no {wanted} that matches `{}`", fabric.name, self.to));
        if edits.is_empty() { Err(lack()) } else { Ok(edits) }
    }
}

fn has_rows(body: &Body) -> bool {
    matches!(
        body,
        Body::Pe(Pe { temporal: Some(_), .. })
            | Body::Switch(Switch { temporal: Some(_), .. })
            | Body::MemoryEngine(MemoryEngine { rows: Some(_), .. })
    )
}

/// Of the selected links from each switch to each other, the first.
fn bundles(fabric: &Fabric, glob: &WildMatch) -> Vec<String> {
    let (no_graph, mut seen) = (Dataflow::default(), HashSet::new());
    let elastic = Elastic::new(&no_graph, fabric);
    let links =
        elastic.problem.resources.entries().filter(|&(id, it)| glob.matches(&it.name) && elastic.joins_switches(id));
    links.filter(|(_, it)| seen.insert((it.from, it.to))).map(|(_, it)| it.name.clone()).collect()
}
