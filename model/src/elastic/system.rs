//! A program's tasks on a system.
//!
//! Each station but a router is a site. Each link is two resources, on two planes that never meet: one for packets, which has
//! room for all, and one for channels. A site's pin 0 is on the first plane, and its pin 1 on the second.

use std::collections::{BTreeMap, BTreeSet};

use super::chains::chains;
use super::wiring::{Berth, Path};
use super::{Elastic, Liveness, task, tie};
use crate::fabric::ComponentId;
use crate::problem::{
    Condition, End, Fact, Junction, Kind, Net, Resource, ResourceId, Rule, Set, Site, SiteId, Task, TaskId,
};
use crate::system::{Duty, LinkId, Role, StationId, System, TaskGraph};
use crate::{Id, IdVec, Solution, Violation};

const PLANES: [&str; 2] = ["packets", "channels"];
/// The most sets of arrays that rules keep out of one memory. The verifier adds up sizes, so it needs none of them.
const MOST_CROWDS: usize = 500;

impl<'a> Elastic<'a> {
    /// The link of a system that a resource is a plane of.
    pub fn link_of(resource: ResourceId) -> LinkId {
        LinkId::new(resource.index() / PLANES.len())
    }

    /// The station of a system that a site is.
    pub fn station(&self, site: SiteId) -> StationId {
        StationId::new(self.component(site).index())
    }

    pub(super) fn add_system(&mut self, system: &System) {
        let no_tasks = TaskGraph::default();
        let tasks = self.graph.tasks.as_deref().unwrap_or(&no_tasks);
        self.add_stations_and_links(system, tasks);
        let (duties, mut kinds) = (tasks.duties(), BTreeMap::new());
        for (id, node) in self.graph.nodes.entries() {
            let duty = duties.get(task(id)).filter(|_| self.graph.tasks.is_some());
            let suits = |&site: &SiteId| duty.is_some_and(|&duty| suits(system, tasks, duty, self.role(system, site)));
            let sites = Vec::from_iter(self.problem.sites.ids().filter(suits));
            let kind =
                *kinds.entry((node.label.clone().unwrap_or_default(), sites)).or_insert_with_key(|(name, sites)| {
                    self.problem.kinds.push(Kind { name: name.clone(), sites: sites.clone() })
                });
            self.problem.tasks.push(Task { name: node.name.clone(), kind });
        }
        let net = |port: &crate::dataflow::Port| {
            let end = |node| End { task: task(node), pin: port.1.min(1), bits: 0 };
            let sinks = BTreeSet::from_iter(self.nets[port].iter().map(|&(reader, _)| end(reader)));
            let (name, sinks) = (self.graph.net_name(*port), sinks.into_iter().collect());
            Net { name, source: end(port.0), sinks, convoy: None }
        };
        self.problem.nets = self.ports.map(net);
        self.problem.lacks_fusions = tasks.kernels.iter().any(|kernel| kernel.undecided);
        self.problem.rules = self.rules_of_system().into();
    }

    fn role<'s>(&self, system: &'s System, site: SiteId) -> &'s Role {
        &system.stations[self.station(site)].role
    }

    fn add_stations_and_links(&mut self, system: &System, tasks: &TaskGraph) {
        let (problem, everything) = (&mut self.problem, self.graph.nodes.len().max(1) as u32);
        let mut junction = |name| problem.junctions.push(Junction { name, keeps_tags: false, forks: true });
        let ends: IdVec<StationId, _> = system.stations.map(|it| match it.role {
            Role::Router => [PLANES.map(|plane| junction(format!("{}:{plane}", it.name))); 2],
            _ => ["in", "out"].map(|way| PLANES.map(|plane| junction(format!("{}:{plane}:{way}", it.name)))),
        });
        for (id, station) in system.stations.entries() {
            let capacity = match &station.role {
                Role::Router => continue,
                Role::Host(_) => 1,
                Role::Core(_, core) => core.contexts.min(everything),
                Role::Memory(_) => tasks.arrays.len().max(1) as u32,
            };
            let (site, [inputs, outputs]) = (SiteId::new(problem.sites.len()), ends[id].map(Vec::from));
            problem.sites.push(Site { name: station.name.clone(), inputs, outputs, capacity, issuer: site, pe: site });
            let (component, pins) = (ComponentId::new(id.index()), || PLANES.map(|_| None).into());
            self.wiring.berths.push(Berth { component, interface: None, inputs: pins(), outputs: pins() });
        }
        let chains = BTreeMap::from_iter(chains(self.fabric, &self.consumers).into_iter().map(|it| (it.stages[0], it)));
        for (id, link) in system.links.entries() {
            let streams = [link.from, link.to]
                .iter()
                .all(|&it| matches!(system.stations[it].role, Role::Core(..) | Role::Router));
            for (plane, capacity) in
                [everything, if streams { link.carrier.channels } else { 0 }].into_iter().enumerate()
            {
                let (name, delay) = (format!("{}:{}", link.name, PLANES[plane]), link.carrier.latency);
                let (from, to) = (ends[link.from][1][plane], ends[link.to][0][plane]);
                problem.resources.push(Resource { name, from, to, capacity, bits: u32::MAX, tags: None, delay });
                self.wiring.paths.push(Path::Chain(chains[&system.component_of(id)].clone()));
            }
        }
    }

    fn system_and_tasks(&self) -> Option<(&'a System, &'a TaskGraph)> {
        self.fabric.system.as_deref().zip(self.graph.tasks.as_deref())
    }

    /// The stages of a pipeline are on different cores, and no memory holds a set of arrays that is too large for it.
    pub(crate) fn rules_of_system(&self) -> Vec<Rule> {
        let Some((system, tasks)) = self.system_and_tasks() else { return Vec::new() };
        let stages = tasks.concurrent().into_iter().map(|(a, b)| Fact::Together(tasks.stage(a), tasks.stage(b)));
        let mut rules = Vec::from_iter(stages.map(|together| tie(Condition::IsNot(together))));
        for (site, room) in self.bounded_memories(system) {
            let sized = tasks.arrays.entries().filter_map(|(id, it)| Some((it.bytes.filter(|&it| it <= room)?, id)));
            let (mut sized, mut found) = (Vec::from_iter(sized), Vec::new());
            sized.sort_by(|a, b| b.cmp(a));
            crowds(&sized, room, &mut Vec::new(), &mut found);
            rules
                .extend(found.into_iter().map(|crowd| not_all_on(crowd.into_iter().map(|it| tasks.task_of(it)), site)));
        }
        rules
    }

    fn bounded_memories(&self, system: &System) -> impl Iterator<Item = (SiteId, u64)> {
        let room = move |site| if let Role::Memory(memory) = self.role(system, site) { memory.bytes } else { None };
        self.problem.sites.ids().filter_map(move |site| Some((site, room(site)?)))
    }

    /// Each memory whose arrays are too large for it: as a violation, and as the rule that forbids just that.
    pub(super) fn crowded_memories(&self, solution: &Solution) -> Vec<(Violation, Rule)> {
        let Some((system, tasks)) = self.system_and_tasks() else { return Vec::new() };
        let crowd = |(site, bytes): (SiteId, u64)| {
            let held =
                Vec::from_iter(tasks.arrays.ids().filter(|&it| solution.placement[tasks.task_of(it)] == Some(site)));
            let size: u128 = held.iter().filter_map(|&it| tasks.arrays[it].bytes).map(u128::from).sum();
            (size > bytes.into()).then(|| {
                let arrays = held.iter().map(|&it| tasks.arrays[it].name.clone()).collect();
                let violation =
                    Violation::MemoryOverfull { memory: self.problem.sites[site].name.clone(), bytes, arrays };
                (violation, not_all_on(held.iter().map(|&it| tasks.task_of(it)), site))
            })
        };
        self.bounded_memories(system).filter_map(crowd).collect()
    }

    /// None unless it is a system.
    pub(super) fn liveness_of_system(&self, solution: &Solution) -> Option<Liveness> {
        let (_, tasks) = self.system_and_tasks()?;
        let core_of = |kernel| Some(&*self.problem.sites[solution.placement[tasks.stage(kernel)]?].name);
        Some(tasks.wait_cycle(core_of).map_or(Liveness::Proved, |(_, cycle)| Liveness::Refuted(cycle)))
    }
}

fn suits(system: &System, tasks: &TaskGraph, duty: Duty, role: &Role) -> bool {
    match (duty, role) {
        (Duty::Host, Role::Host(_)) => true,
        (Duty::Part(kernel), Role::Core(module, _)) => {
            tasks.kernels[kernel].variants.contains_key(&system.modules[*module].name)
        }
        (Duty::Array(array), Role::Memory(memory)) => {
            memory.bytes.is_none_or(|room| tasks.arrays[array].bytes.is_some_and(|bytes| bytes <= room))
        }
        _ => false,
    }
}

pub(super) fn not_all_on(tasks: impl Iterator<Item = TaskId>, site: SiteId) -> Rule {
    tie(!Condition::all(tasks.map(|task| Condition::Is(Fact::On(task, Set::from_iter([site]))))))
}

/// Adds each least set that exceeds `room`, of `taken` and some of `rest`, which has the largest first.
pub(super) fn crowds<T: Copy>(rest: &[(u64, T)], room: u64, taken: &mut Vec<T>, found: &mut Vec<Vec<T>>) {
    for (at, &(bytes, array)) in rest.iter().enumerate() {
        if found.len() >= MOST_CROWDS || rest[at..].iter().map(|it| u128::from(it.0)).sum::<u128>() <= room.into() {
            return;
        }
        taken.push(array);
        match room.checked_sub(bytes) {
            Some(left) => crowds(&rest[at + 1..], left, taken, found),
            None => found.push(taken.clone()),
        }
        taken.pop();
    }
}
