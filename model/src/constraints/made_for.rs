//! What an exported set was made for, and how a graph and a fabric differ from that.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lower::Lowering;
use super::names::abridged;
use super::{ClauseId, ConstraintSet};
use crate::dataflow::{Immediate, Node, Operand};
use crate::{Dataflow, Elastic, Error, Identity};

/// The graph and the fabric that the set was exported from. It demands nothing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "made_for", expecting = "a table")]
pub(super) struct MadeFor {
    pub(super) kernel: String,
    kernel_identity: Option<String>,
    fabric: Option<String>,
    fabric_identity: Option<String>,
    /// For each op, a short hash of what it does and what it reads.
    ops: Option<BTreeMap<String, String>>,
}

/// How a set has aged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Staleness {
    /// In words, what is not as `[made_for]` says.
    pub differences: Vec<String>,
    /// The clauses that no longer resolve, and why.
    pub clauses: Vec<(ClauseId, Error)>,
}

impl ConstraintSet {
    /// The kernel that the set was exported from.
    #[doc(hidden)]
    pub fn made_for(&self) -> Option<&str> {
        self.made_for.as_ref().map(|header| header.kernel.as_str())
    }

    /// The ops that it had then.
    #[doc(hidden)]
    pub fn ops_made_for(&self) -> impl Iterator<Item = &str> {
        self.made_for.iter().flat_map(|header| &header.ops).flat_map(BTreeMap::keys).map(String::as_str)
    }

    #[doc(hidden)]
    pub fn stale(&self, elastic @ Elastic { graph, fabric, .. }: &Elastic) -> Staleness {
        let lowering = Lowering::new(elastic, self);
        let faults = self.clauses_for(&graph.name).filter_map(|(id, it)| Some((id, lowering.condition(it).err()?)));
        let (clauses, mut differences) = (faults.collect(), Vec::new());
        if let Some(header) = &self.made_for {
            if header
                .kernel_identity
                .as_ref()
                .map_or(header.kernel != graph.name, |it| *it != graph.identity().to_string())
            {
                differences = header.kernel_differences(graph);
            }
            let old_name = header.fabric.as_ref().filter(|&name| *name != fabric.name);
            if header.fabric_identity.as_ref().map_or(old_name.is_some(), |it| *it != fabric.identity().to_string()) {
                differences.push(match old_name {
                    Some(old) => format!("the set was made for the fabric {old}, and this is {}", fabric.name),
                    None => format!("the fabric {} has changed", fabric.name),
                });
                let gone = Vec::from_iter(lowering.missing_hardware());
                differences.extend((!gone.is_empty()).then(|| format!("resources gone: {}", abridged(&gone))));
            }
        }
        Staleness { differences, clauses }
    }
}

impl MadeFor {
    fn kernel_differences(&self, graph: &Dataflow) -> Vec<String> {
        let mut differences = vec![match self.kernel == graph.name {
            true => format!("the kernel `{}` has changed", graph.name),
            false => format!("the set was made for the kernel `{}`, and this is `{}`", self.kernel, graph.name),
        }];
        if let Some(old) = &self.ops {
            let new = BTreeMap::from_iter(graph.nodes.iter().map(|node| (&node.name, signature(graph, node))));
            let added = Vec::from_iter(new.keys().copied().filter(|&name| !old.contains_key(name)));
            let removed = Vec::from_iter(old.keys().filter(|name| !new.contains_key(name)));
            let changed = Vec::from_iter(old.keys().filter(|&name| new.get(name).is_some_and(|it| *it != old[name])));
            let lists = [("added", added), ("removed", removed), ("changed", changed)];
            let lists = lists.iter().filter(|(_, names)| !names.is_empty());
            differences.extend(lists.map(|(how, names)| format!("ops {how}: {}", abridged(names))));
        }
        differences
    }
}

/// It goes by names, so that it survives edits elsewhere in the graph.
pub(super) fn signature(graph: &Dataflow, node: &Node) -> String {
    let value = |immediate| match immediate {
        Immediate::Literal(bits) => bits.to_string(),
        Immediate::Argument(at) => format!("%{}", graph.parameters[at as usize].name),
    };
    let operands = node.operands.iter().map(|&operand| {
        let detail = match operand {
            Operand::Wire(_) => String::new(),
            Operand::Immediate(immediate) | Operand::Triggered(_, immediate) => value(immediate),
            Operand::Edge { distance, latency, .. } => format!("{distance} {latency}"),
        };
        (operand.port().map(|port| graph.net_name(port)), detail)
    });
    let hash = Identity::of(&(node.op, &node.label, Vec::from_iter(operands))).to_string();
    hash[hash.len() - 8..].into()
}
