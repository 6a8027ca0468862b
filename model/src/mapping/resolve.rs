//! From a mapping's names to the ids of a lowering.

use std::collections::{BTreeSet, HashMap};

use super::Mapping;
use crate::dataflow::NodeId;
use crate::problem::{FusionId, Hop, NetId, TaskId};
use crate::tiles::Packets;
use crate::{Decisions, Elastic, Homes, Id, IdVec, Inputs, Solution, Violation};

impl Mapping {
    /// Adds a violation to `faults` for each name that means nothing where it stands.
    pub(super) fn resolve(&self, elastic: &Elastic, faults: &mut Vec<Violation>) -> Decisions {
        let Elastic { graph, fabric, problem, .. } = elastic;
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
        let nets = Names::new(problem.nets.entries().map(|(id, it)| (&it.name, id)), "a net of the graph");
        self.resolve_routes(elastic, &nets, &mut solution, faults);
        if problem.clocking.is_some() {
            self.resolve_times(problem, &tasks, &mut solution, faults);
        }

        let mut contexts = IdVec::from(vec![None; graph.nodes.len()]);
        for (node, &row) in &self.contexts {
            tasks.find(node, faults).inspect(|task| contexts[NodeId::new(task.index())] = Some(row));
        }
        let mut ports = Inputs::new();
        for (node, inputs) in &self.ports {
            let Some(node) = tasks.find(node, faults).map(|task| NodeId::new(task.index())) else { continue };
            ports.extend(inputs.iter().filter_map(|(net, &input)| Some(((node, nets.find(net, faults)?), input))));
        }
        let fifos = fabric.bypassable_fifos().map(|id| (&fabric.components[id].name, id));
        let fifos = Names::new(fifos, "a bypassable FIFO of the fabric");
        let buffered = self.buffered.iter().filter_map(|name| fifos.find(name, faults)).collect();
        let homes = self.resolve_homes(elastic, faults);
        let ids = self.ids.iter().filter_map(|(net, &id)| Some((nets.find(net, faults)?, id))).collect();
        let packets = Packets { ids, switches: self.switches.clone() };
        Decisions { solution, contexts, ports, buffered, homes, packets }
    }

    fn resolve_homes(&self, Elastic { graph, fabric, .. }: &Elastic, faults: &mut Vec<Violation>) -> Homes {
        let arrays = graph.parameters.iter().zip(0..).filter(|(it, _)| it.local_bytes.is_some());
        let arrays = Names::new(arrays.map(|(it, index)| (&it.name, index)), "a local array of the kernel");
        let memories = fabric.memories.entries().filter(|(_, it)| it.local_bytes.is_some());
        let memories = Names::new(memories.map(|(id, it)| (&it.name, id)), "a local memory of the fabric");
        let homes =
            self.arrays.iter().filter_map(|(array, home)| arrays.find(array, faults).zip(memories.find(home, faults)));
        homes.collect()
    }

    fn resolve_routes(
        &self,
        Elastic { problem, .. }: &Elastic,
        nets: &Names<NetId>,
        solution: &mut Solution,
        faults: &mut Vec<Violation>,
    ) {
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

pub(super) struct Names<'a, I> {
    ids: HashMap<&'a str, I>,
    expected: &'static str,
}

impl<'a, I: Copy> Names<'a, I> {
    fn new(named: impl Iterator<Item = (&'a String, I)>, expected: &'static str) -> Self {
        Self { ids: named.map(|(name, id)| (name.as_str(), id)).collect(), expected }
    }

    pub(super) fn find(&self, name: &str, unknown: &mut Vec<Violation>) -> Option<I> {
        let id = self.ids.get(name).copied();
        if id.is_none() {
            unknown.push(Violation::UnknownName { name: name.into(), expected: self.expected });
        }
        id
    }
}
