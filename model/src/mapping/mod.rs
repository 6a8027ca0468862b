//! A mapping as users see it: decisions by name, beside the graph and fabric that they are about.

mod resolve;
mod times;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::constraints::Faults;
use crate::fabric::MemoryId;
use crate::json::without_repeated_keys;
use crate::problem::Hop;
use crate::tiles::Switches;
use crate::{ConstraintSet, Dataflow, Decisions, Elastic, Error, Fabric, Identity, Liveness, Violation};

/// Where each node runs and how each net travels. People edit these, so nothing is legal until
/// [`Mapping::violations`] says so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mapping {
    /// A site for each node.
    #[serde(default, deserialize_with = "without_repeated_keys")]
    pub placement: IndexMap<String, String>,
    /// On a statically scheduled array, the cycles from one iteration to the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ii: Option<u32>,
    /// And the cycle in which each node fires in iteration 0.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub schedule: IndexMap<String, i32>,
    /// The sets of nodes that share one unit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fused: Vec<Vec<String>>,
    /// A row for each node on a temporal site.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub contexts: IndexMap<String, u32>,
    /// The input by which a net enters a node's PE, where routes leave that out and it is not the one in operand order.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub ports: IndexMap<String, IndexMap<String, u32>>,
    /// The links of each net.
    #[serde(default, deserialize_with = "without_repeated_keys")]
    pub routes: IndexMap<String, Vec<String>>,
    /// Each net's tag on each of its tagged links.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub tags: IndexMap<String, IndexMap<String, u32>>,
    /// On a statically scheduled array, how many cycles after its producer each net is on each of its links.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub ages: IndexMap<String, IndexMap<String, Vec<u32>>>,
    /// On a tile array, the id of each net that goes in packets.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub ids: IndexMap<String, u8>,
    /// And the packet rules and masters of each switchbox. Circuits follow from the routes.
    #[serde(default, skip_serializing_if = "Switches::is_empty")]
    #[doc(hidden)]
    pub switches: Switches,
    /// The bypassable FIFOs that are on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buffered: Vec<String>,
    /// The local memory of each of the kernel's arrays that is in one.
    #[serde(default, deserialize_with = "without_repeated_keys", skip_serializing_if = "IndexMap::is_empty")]
    pub arrays: IndexMap<String, String>,
    /// The sites and links that are out of order. It uses none of them, and nor does a repair of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disabled: Vec<String>,
    pub graph: Dataflow,
    pub fabric: Fabric,
}

impl Mapping {
    /// Names the decisions. Equal ones give equal bytes, in whatever order a search listed them.
    #[doc(hidden)]
    pub fn new(elastic @ Elastic { graph, fabric, problem, .. }: &Elastic, decisions: &Decisions) -> Self {
        let Decisions { contexts, buffered, homes, packets, .. } = decisions;
        let mut solution = decisions.solution.clone();
        solution.order_routes(problem);
        solution.cover.sort_unstable();
        let mut ports = IndexMap::<_, IndexMap<_, _>>::new();
        for ((node, net), input) in elastic.stored_ports(decisions) {
            ports.entry(graph.nodes[node].name.clone()).or_default().insert(problem.nets[net].name.clone(), input);
        }
        let names = || graph.nodes.iter().map(|node| node.name.clone());
        let link = |hop: &Hop| problem.resources[hop.resource].name.clone();
        let routes = || problem.nets.iter().map(|net| net.name.clone()).zip(solution.routes.iter());
        let tags = routes()
            .map(|(net, route)| (net, IndexMap::from_iter(route.iter().filter_map(|hop| Some((link(hop), hop.tag?))))));
        let fused = solution.cover.iter().map(|&fusion| problem.fusions[fusion].tasks.iter());
        let array = |(&array, &home): (&u32, &MemoryId)| {
            (graph.parameters[array as usize].name.clone(), fabric.memories[home].name.clone())
        };
        let mut mapping = Self {
            ii: None,
            schedule: IndexMap::new(),
            ages: IndexMap::new(),
            placement: names()
                .zip(solution.placement.iter())
                .filter_map(|(node, &site)| Some((node, problem.sites[site?].name.clone())))
                .collect(),
            fused: fused.map(|tasks| tasks.map(|&task| problem.tasks[task].name.clone()).collect()).collect(),
            contexts: names().zip(contexts.iter()).filter_map(|(node, &row)| Some((node, row?))).collect(),
            routes: routes().map(|(net, route)| (net, route.iter().map(link).collect())).collect(),
            tags: tags.filter(|(_, tags)| !tags.is_empty()).collect(),
            buffered: buffered.iter().map(|&fifo| fabric.components[fifo].name.clone()).collect(),
            arrays: homes.iter().map(array).collect(),
            ids: packets.ids.iter().map(|(&net, &id)| (problem.nets[net].name.clone(), id)).collect(),
            switches: packets.switches.clone(),
            ports,
            disabled: elastic.out_of_order.iter().cloned().collect(),
            graph: Dataflow::clone(graph),
            fabric: Fabric::clone(fabric),
        };
        problem.clocking.as_ref().inspect(|clocking| mapping.name_times(problem, clocking, &solution));
        mapping
    }

    /// The lowering, and the decisions by id. Unknown names are left out.
    #[doc(hidden)]
    pub fn decisions(&self) -> (Elastic<'_>, Decisions) {
        let elastic = Elastic::new(&self.graph, &self.fabric);
        let decisions = self.decisions_in(&elastic);
        (elastic, decisions)
    }

    /// The decisions by id, in a lowering that may be of another graph or fabric. Unknown names are left out.
    #[doc(hidden)]
    pub fn decisions_in(&self, elastic: &Elastic) -> Decisions {
        let mut decisions = self.resolve(elastic, &mut Vec::new());
        decisions.solution.flags = elastic.flags_of(&decisions);
        decisions
    }

    /// Every rule that the mapping breaks. It is legal if there is none.
    pub fn violations(&self) -> Vec<Violation> {
        self.violations_in(&Elastic::new(&self.graph, &self.fabric))
    }

    /// Those, and each hard clause that it does not meet. `ii` clauses are not judged, since they need a timing model.
    pub fn violations_under(&self, set: &ConstraintSet) -> Result<Vec<Violation>, Error> {
        let mut violations = self.violations_in(&Elastic::new(&self.graph, &self.fabric).constrained(set, &[])?);
        let hard = set.unmet_expansions(&self.graph)?.into_iter().filter(|(_, weight, _)| weight.is_none());
        violations.extend(hard.map(|(clause, _, state)| Violation::Constraint { clause, state }));
        Ok(violations)
    }

    /// The same, in a lowering of its own graph and fabric, under that lowering's constraints.
    #[doc(hidden)]
    pub fn violations_in(&self, elastic @ Elastic { problem, .. }: &Elastic) -> Vec<Violation> {
        let mut violations = Vec::new();
        let decisions = self.resolve(elastic, &mut violations);
        violations.extend(elastic.violations(&decisions));
        let faults = LazyCell::new(|| Faults::for_patterns(elastic, &self.disabled));
        violations.extend(self.disabled.iter().filter_map(|name| match faults.find(name).map(|it| faults.idle(&it)) {
            Ok(idle) if problem.holds(&idle, &decisions.solution) => None,
            Ok(idle) => {
                Some(Violation::Disabled { resource: name.clone(), state: problem.why_not(&idle, &decisions.solution) })
            }
            Err(_) => Some(Violation::UnknownName { name: name.clone(), expected: "a resource of the fabric" }),
        }));
        violations
    }

    /// Whether a legal mapping is sure to finish.
    pub fn liveness(&self) -> Liveness {
        let (elastic, decisions) = self.decisions();
        elastic.liveness(&decisions)
    }

    /// How many links carry a net, each counted once for each of its nets; with a clock, for each cycle; on a tile array, once.
    pub fn links(&self) -> usize {
        if self.fabric.device.is_some() {
            let (elastic, Decisions { solution, packets, .. }) = self.decisions();
            return elastic.switches(&solution, &packets).0.links();
        } else if self.fabric.clock.is_none() {
            return self.routes.values().map(Vec::len).sum();
        }
        let (elastic, decisions) = self.decisions();
        elastic.problem.links_among(decisions.solution.routes.iter().flatten())
    }

    /// The fewest bits that hold its tags, or 0 if it has none.
    pub fn tag_width(&self) -> u32 {
        self.tags.values().flat_map(IndexMap::values).max().map_or(0, |&tag| crate::problem::tag_width(tag))
    }

    /// The hash of the graph, the hardware and the decisions, in whatever order a file lists them.
    pub fn identity(&self) -> Identity {
        let sorted = |names: &Vec<String>| BTreeSet::from_iter(names.iter().cloned());
        let routes = self.routes.iter().filter(|(_, links)| !links.is_empty()).map(|(net, links)| (net, sorted(links)));
        let tags = IndexMap::<_, _>::from_iter(self.tags.iter().filter(|(_, tags)| !tags.is_empty()));
        let places =
            (&self.placement, BTreeSet::from_iter(self.fused.iter().map(sorted)), &self.contexts, &self.arrays);
        let ways = (IndexMap::<_, _>::from_iter(routes), tags, sorted(&self.buffered));
        let ports = IndexMap::<_, _>::from_iter(self.ports.iter().filter(|(_, inputs)| !inputs.is_empty()));
        let common = (self.graph.identity(), self.fabric.identity(), places, ways);
        match ports.is_empty() && self.disabled.is_empty() {
            _ if self.fabric.clock.is_some() => Identity::of(&(common, self.times(), sorted(&self.disabled))),
            _ if self.fabric.device.is_some() => {
                Identity::of(&(common, &self.ids, &self.switches, sorted(&self.disabled)))
            }
            true => Identity::of(&common),
            false => Identity::of(&(common, ports, sorted(&self.disabled))),
        }
    }
}
