//! Tables about a problem, computed once for all encoders and searches.

use std::collections::{BTreeMap, VecDeque};

use loom_model::problem::{JunctionId, NetId, Ports, ResourceId, SiteId, TaskId};
use loom_model::{Id, IdVec, Problem};

/// The distance to a junction that no path reaches. Real distances saturate just below it.
pub const UNREACHABLE: u8 = u8::MAX;

pub struct Survey<'a> {
    pub problem: &'a Problem,
    pub leaving: IdVec<JunctionId, Vec<ResourceId>>,
    /// The nets that each task sends or receives.
    pub nets_of: IdVec<TaskId, Vec<NetId>>,
    distances: Vec<u8>,
    domains: Vec<Domain>,
    domain_of: IdVec<TaskId, usize>,
}

/// The sites that admit some tasks, as a list and as a set.
struct Domain {
    sites: Vec<SiteId>,
    contains: IdVec<SiteId, bool>,
}

impl<'a> Survey<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let mut nets_of = problem.tasks.filled(Vec::new());
        for (id, net) in problem.nets.entries().filter(|(_, net)| !net.sinks.is_empty()) {
            net.tasks().for_each(|task| nets_of[task].push(id));
        }

        let ports = Ports::new(problem);
        let (mut domains, mut known) = (Vec::new(), BTreeMap::new());
        let domain_of = problem.tasks.ids().map(|task| {
            *known.entry(ports.profile(task)).or_insert_with(|| {
                let mut domain =
                    Domain { sites: ports.sites_of(task).collect(), contains: problem.sites.filled(false) };
                domain.sites.iter().for_each(|&site| domain.contains[site] = true);
                domains.push(domain);
                domains.len() - 1
            })
        });
        let domain_of = domain_of.collect();

        let mut leaving = problem.resources_by(|resource| resource.from);
        leaving.iter_mut().for_each(|exits| exits.retain(|&exit| problem.resources[exit].room() > 0));
        let neighbours = leaving.map(|exits| exits.iter().map(|&exit| problem.resources[exit].to).collect());
        let distances = problem.junctions.ids().flat_map(|start| distances_from(start, &neighbours)).collect();
        Self { problem, leaving, nets_of, distances, domains, domain_of }
    }

    /// The fewest hops from one junction to another.
    #[inline]
    pub fn distance(&self, from: JunctionId, to: JunctionId) -> u8 {
        self.distances[from.index() * self.leaving.len() + to.index()]
    }

    /// The fewest hops that a net takes from a task on one site to a task on the other.
    pub fn site_distance(&self, from: SiteId, to: SiteId) -> u8 {
        self.distance(self.problem.sites[from].output, self.problem.sites[to].input)
    }

    /// The sites that can run `task` and have the ports for its nets.
    pub fn domain(&self, task: TaskId) -> &[SiteId] {
        &self.domains[self.domain_of[task]].sites
    }

    #[inline]
    pub fn admits(&self, task: TaskId, site: SiteId) -> bool {
        self.domains[self.domain_of[task]].contains[site]
    }
}

fn distances_from(start: JunctionId, neighbours: &IdVec<JunctionId, Vec<JunctionId>>) -> Vec<u8> {
    let mut distances = vec![UNREACHABLE; neighbours.len()];
    distances[start.index()] = 0;
    let mut queue = VecDeque::from([start]);
    while let Some(junction) = queue.pop_front() {
        let onward = (distances[junction.index()] + 1).min(UNREACHABLE - 1);
        for &next in &neighbours[junction] {
            if distances[next.index()] == UNREACHABLE {
                distances[next.index()] = onward;
                queue.push_back(next);
            }
        }
    }
    distances
}
