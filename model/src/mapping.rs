//! A mapping as users see it: decisions by name, beside the graph and fabric that they are about.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::dataflow::NodeId;
use crate::fabric::{Body, MemoryId};
use crate::problem::{FusionId, Hop, TaskId};
use crate::stored::without_repeated_keys;
use crate::{Dataflow, Decisions, Elastic, Fabric, Id, IdVec, Identity, Liveness, Solution, Violation};

/// Where each node runs and how each net travels. People edit these, so nothing is legal until
/// [`Mapping::violations`] says so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mapping {
    /// A site for each node.
    #[serde(default, deserialize_with = "without_repeated_keys")]
    pub placement: IndexMap<String, String>,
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
    /// Names the decisions.
    pub fn new(Elastic { graph, fabric, problem, .. }: &Elastic, decisions: &Decisions) -> Self {
        let Decisions { solution, contexts, buffered, homes } = decisions;
        let names = || graph.nodes.iter().map(|node| node.name.clone());
        let link = |hop: &Hop| problem.resources[hop.resource].name.clone();
        let routes = || problem.nets.iter().map(|net| net.name.clone()).zip(solution.routes.iter());
        let tags = routes()
            .map(|(net, route)| (net, IndexMap::from_iter(route.iter().filter_map(|hop| Some((link(hop), hop.tag?))))));
        let fused = solution.cover.iter().map(|&fusion| problem.fusions[fusion].tasks.iter());
        let array = |(&array, &home): (&u32, &MemoryId)| {
            (graph.parameters[array as usize].name.clone(), fabric.memories[home].name.clone())
        };
        Self {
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
            ports: IndexMap::new(),
            disabled: Vec::new(),
            graph: Dataflow::clone(graph),
            fabric: Fabric::clone(fabric),
        }
    }

    /// The lowering, and the decisions by id. Unknown names are left out.
    pub fn decisions(&self) -> (Elastic<'_>, Decisions) {
        let elastic = Elastic::new(&self.graph, &self.fabric);
        let decisions = self.resolve(&elastic, &mut Vec::new());
        (elastic, decisions)
    }

    /// Every rule that the mapping breaks. It is legal if there is none.
    pub fn violations(&self) -> Vec<Violation> {
        let (elastic, mut violations) = (Elastic::new(&self.graph, &self.fabric), Vec::new());
        let decisions = self.resolve(&elastic, &mut violations);
        violations.extend(elastic.violations(&decisions));
        violations
    }

    /// Whether a legal mapping is sure to finish.
    pub fn liveness(&self) -> Liveness {
        let (elastic, decisions) = self.decisions();
        elastic.liveness(&decisions)
    }

    /// How many links carry a net, each counted once for each of its nets.
    pub fn links(&self) -> usize {
        self.routes.values().map(Vec::len).sum()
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
        Identity::of(&(self.graph.identity(), self.fabric.identity(), places, ways))
    }

    /// Adds a violation to `faults` for each name that means nothing where it stands.
    fn resolve(&self, elastic: &Elastic, faults: &mut Vec<Violation>) -> Decisions {
        let (problem, Self { graph, fabric, .. }) = (&elastic.problem, self);
        let tasks = Names::new(problem.tasks.entries().map(|(id, it)| (&it.name, id)), "a node of the graph");
        let sites = Names::new(problem.sites.entries().map(|(id, it)| (&it.name, id)), "a PE of the fabric");
        let mut solution = Solution::empty(problem);
        for (task, site) in &self.placement {
            if let (Some(task), site) = (tasks.find(task, faults), sites.find(site, faults)) {
                solution.placement[task] = site;
            }
        }
        for names in &self.fused {
            let group = BTreeSet::from_iter(names.iter().filter_map(|name| tasks.find(name, faults)));
            match fusion(elastic, &solution, &group) {
                Some(fusion) => solution.cover.push(fusion),
                None => faults
                    .push(Violation::BadFusion { tasks: names.clone(), cause: "no unit of the fabric joins them" }),
            }
        }
        self.resolve_routes(elastic, &mut solution, faults);

        let mut contexts = IdVec::from(vec![None; graph.nodes.len()]);
        for (node, &row) in &self.contexts {
            tasks.find(node, faults).inspect(|task| contexts[NodeId::new(task.index())] = Some(row));
        }
        let fifos =
            fabric.components.entries().filter(|&(id, _)| matches!(fabric.body(id), Body::Fifo(it) if it.bypassable));
        let fifos = Names::new(fifos.map(|(id, it)| (&it.name, id)), "a bypassable FIFO of the fabric");
        let buffered = self.buffered.iter().filter_map(|name| fifos.find(name, faults)).collect();
        let arrays = graph.parameters.iter().zip(0..).filter(|(it, _)| it.local_bytes.is_some());
        let arrays = Names::new(arrays.map(|(it, index)| (&it.name, index)), "a local array of the kernel");
        let memories = fabric.memories.entries().filter(|(_, it)| it.local_bytes.is_some());
        let memories = Names::new(memories.map(|(id, it)| (&it.name, id)), "a local memory of the fabric");
        let homes =
            self.arrays.iter().filter_map(|(array, home)| arrays.find(array, faults).zip(memories.find(home, faults)));
        Decisions { solution, contexts, buffered, homes: homes.collect() }
    }

    fn resolve_routes(&self, Elastic { problem, .. }: &Elastic, solution: &mut Solution, faults: &mut Vec<Violation>) {
        let nets = Names::new(problem.nets.entries().map(|(id, it)| (&it.name, id)), "a net of the graph");
        let links = Names::new(problem.resources.entries().map(|(id, it)| (&it.name, id)), "a link of the fabric");
        for (name, route) in &self.routes {
            let Some(net) = nets.find(name, faults) else { continue };
            let tag = |link| self.tags.get(name).and_then(|tags| tags.get(link)).copied();
            solution.routes[net] = route
                .iter()
                .filter_map(|link| Some(Hop { resource: links.find(link, faults)?, tag: tag(link) }))
                .collect();
        }
        for (net, link) in self.tags.iter().flat_map(|(net, tags)| tags.keys().map(move |link| (net, link))) {
            if self.routes.get(net).is_none_or(|route| !route.contains(link)) {
                faults.push(Violation::BadTag { net: net.clone(), resource: link.clone() });
            }
        }
    }
}

/// The fusion of these tasks that their site has, or else any.
fn fusion(Elastic { problem, .. }: &Elastic, solution: &Solution, tasks: &BTreeSet<TaskId>) -> Option<FusionId> {
    let site = solution.placement[*tasks.first()?];
    let fusions = problem.fusions.entries().filter(|(_, fusion)| fusion.tasks.iter().eq(tasks));
    let (id, _) =
        fusions.min_by_key(|(_, it)| site.is_none_or(|site| !problem.kinds[it.kind].sites.contains(&site)))?;
    Some(id)
}

struct Names<'a, I> {
    ids: HashMap<&'a str, I>,
    expected: &'static str,
}

impl<'a, I: Copy> Names<'a, I> {
    fn new(named: impl Iterator<Item = (&'a String, I)>, expected: &'static str) -> Self {
        Self { ids: named.map(|(name, id)| (name.as_str(), id)).collect(), expected }
    }

    fn find(&self, name: &str, unknown: &mut Vec<Violation>) -> Option<I> {
        let id = self.ids.get(name).copied();
        if id.is_none() {
            unknown.push(Violation::UnknownName { name: name.into(), expected: self.expected });
        }
        id
    }
}
