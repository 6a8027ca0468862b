//! From a mapping to the constraint set that pins it down.
//!
//! Each clause is about one op or net, so that an edit to the kernel voids no more of them than it has to.

use std::collections::{BTreeMap, BTreeSet};

use super::made_for::signature;
use super::program::local_arrays;
use super::{VERSION, hardware};
use crate::{Decisions, Elastic, Mapping};

const LINE_CHARS: usize = 100;

/// How much of a mapping a set records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// Every decision.
    #[default]
    All,
    /// Which ops there are, which share a unit, where each is, and what is out of order.
    Placement,
}

struct Writer(String);

impl Mapping {
    /// A constraint set, as TOML. Names that mean nothing in the mapping are left out.
    pub fn constraints(&self, keep: Keep) -> String {
        let (elastic, decisions) = self.decisions();
        let (Self { graph, fabric, .. }, named) = (self, Self::new(&elastic, &decisions));
        let mut writer = Writer(format!("version = {VERSION}\n"));
        let identities = [graph.identity(), fabric.identity()].map(|it| quoted(&it.to_string()));
        let [kernel_identity, fabric_identity] = identities;
        let kernel = [("kernel", quoted(&graph.name)), ("kernel_identity", kernel_identity)];
        let hardware = [("fabric", quoted(&fabric.name)), ("fabric_identity", fabric_identity)];
        writer.table("[made_for]", kernel.into_iter().chain(hardware));

        graph.surplus.iter().for_each(|op| writer.clause("expand", [("op", quoted(op))]));
        let known = BTreeSet::from_iter(self.known_faults(&elastic));
        known.into_iter().for_each(|name| writer.clause("disable", [("resource", quoted(name))]));
        writer.placement(&elastic, &named);
        if keep == Keep::All && fabric.clock.is_some() {
            writer.times(&named);
        } else if keep == Keep::All && fabric.device.is_some() {
            writer.routes(&elastic, &decisions, &named);
            named
                .ids
                .iter()
                .for_each(|(net, id)| writer.clause("tag", [("net", quoted(net)), ("value", id.to_string())]));
        } else if keep == Keep::All {
            writer.seats(&elastic, &decisions, &named);
            writer.routes(&elastic, &decisions, &named);
            writer.storage(&named);
        }
        writer.0.push_str("\n# What each op was, so that Loom can say which have changed.");
        writer.table("[made_for.ops]", graph.nodes.iter().map(|it| (key(&it.name), quoted(&signature(graph, it)))));
        writer.0
    }

    fn known_faults(&self, elastic: &Elastic) -> Vec<&String> {
        let faults = (!self.disabled.is_empty()).then(|| hardware::Faults::new(elastic));
        self.disabled.iter().filter(|name| faults.as_ref().is_some_and(|it| it.find(name).is_ok())).collect()
    }
}

impl Writer {
    fn table(&mut self, header: &str, keys: impl IntoIterator<Item = (impl AsRef<str>, String)>) {
        self.0.extend(["\n", header, "\n"]);
        keys.into_iter().for_each(|(key, value)| self.0.extend([key.as_ref(), " = ", &value, "\n"]));
    }

    fn clause(&mut self, kind: &str, keys: impl IntoIterator<Item = (&'static str, String)>) {
        self.table(&format!("[[{kind}]]"), keys);
    }

    fn placement(&mut self, Elastic { problem, .. }: &Elastic, mapping: &Mapping) {
        for (op, site) in &mapping.placement {
            self.clause("place", [("op", quoted(op)), ("on", quoted(site))]);
        }
        mapping.fused.iter().for_each(|ops| self.clause("fuse", [("op", list(ops))]));
        let fused = BTreeSet::from_iter(mapping.fused.iter().flatten());
        let fusible = BTreeSet::from_iter(problem.fusions.iter().flat_map(|fusion| &fusion.tasks));
        for op in fusible.into_iter().map(|&task| &problem.tasks[task].name) {
            if mapping.placement.contains_key(op) && !fused.contains(op) {
                self.clause("alone", [("op", quoted(op))]);
            }
        }
    }

    fn seats(&mut self, elastic @ Elastic { problem, .. }: &Elastic, decisions: &Decisions, mapping: &Mapping) {
        for (op, row) in &mapping.contexts {
            self.clause("context", [("op", quoted(op)), ("row", row.to_string())]);
        }
        for ((op, net), input) in elastic.inputs_taken(decisions) {
            let (op, net) = (quoted(&elastic.graph.nodes[op].name), quoted(&problem.nets[net].name));
            self.clause("port", [("op", op), ("net", net), ("input", input.to_string())]);
        }
    }

    fn routes(&mut self, Elastic { problem, .. }: &Elastic, decisions: &Decisions, mapping: &Mapping) {
        for (net, (name, links)) in problem.nets.iter().zip(&mapping.routes) {
            // In a half-finished mapping, an empty route may be one that is still to be found.
            if !links.is_empty() || net.tasks().all(|task| decisions.solution.placement[task].is_some()) {
                self.clause("route", [("net", quoted(name)), ("links", list(links))]);
            }
        }
        for (net, tags) in &mapping.tags {
            let mut stretches = BTreeMap::<u32, Vec<String>>::new();
            tags.iter().for_each(|(link, &tag)| stretches.entry(tag).or_default().push(link.clone()));
            for (tag, links) in &stretches {
                let link = (stretches.len() > 1).then(|| ("link", list(links)));
                self.clause("tag", [("net", quoted(net))].into_iter().chain(link).chain([("value", tag.to_string())]));
            }
        }
    }

    /// A net that has no listed link follows from the cycles.
    fn times(&mut self, mapping: &Mapping) {
        mapping.ii.inspect(|ii| self.clause("ii", [("at_least", ii.to_string()), ("at_most", ii.to_string())]));
        for (op, cycle) in &mapping.schedule {
            self.clause("schedule", [("op", quoted(op)), ("cycle", cycle.to_string())]);
        }
        for (net, links) in &mapping.ages {
            self.clause("route", [("net", quoted(net)), ("links", list(&mapping.routes[net]))]);
            let mut by_ages = BTreeMap::<_, Vec<String>>::new();
            links.iter().for_each(|(link, ages)| by_ages.entry(ages).or_default().push(link.clone()));
            for (ages, links) in by_ages {
                self.clause("age", [("net", quoted(net)), ("link", list(&links)), ("value", format!("{ages:?}"))]);
            }
        }
    }

    fn storage(&mut self, Mapping { graph, fabric, buffered, arrays, .. }: &Mapping) {
        if fabric.bypassable_fifos().next().is_some() {
            self.clause("buffer", [("on", list(buffered)), ("off", quoted("*"))]);
        }
        let outside = hardware::homes(fabric).into_iter().find(|(_, home)| home.is_none()).map(|(name, _)| name);
        for (array, _) in local_arrays(graph) {
            if let Some(home) = arrays.get(array).map(String::as_str).or(outside) {
                self.clause("array", [("name", quoted(array)), ("in", quoted(home))]);
            }
        }
    }
}

/// JSON's escapes are TOML's, but TOML also escapes DEL.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '-');
    if is_bare { name.into() } else { quoted(name) }
}

fn list(names: &[String]) -> String {
    let names = Vec::from_iter(names.iter().map(|name| quoted(name)));
    let line = format!("[{}]", names.join(", "));
    if line.len() <= LINE_CHARS { line } else { format!("[\n  {},\n]", names.join(",\n  ")) }
}
