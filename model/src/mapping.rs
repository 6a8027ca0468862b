//! A mapping as users see it: decisions by name, beside the graph and fabric that they are about.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::dataflow::{NodeId, Port};
use crate::fabric::{LinkId, PeId};
use crate::problem::Hop;
use crate::{Dataflow, Fabric, Id, IdVec, Identity, Problem, Solution, Violation};

/// Where each node runs and which links each net takes. People edit these, so nothing is legal until
/// [`Mapping::violations`] says so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    /// A PE for each node.
    #[serde(default, deserialize_with = "crate::stored::without_repeated_keys")]
    pub placement: IndexMap<String, String>,
    /// The links of each net.
    #[serde(default, deserialize_with = "crate::stored::without_repeated_keys")]
    pub routes: IndexMap<String, Vec<String>>,
    pub graph: Dataflow,
    pub fabric: Fabric,
}

/// A mapping's decisions, for those who configure or time the hardware.
pub struct Decisions {
    pub pe: IdVec<NodeId, Option<PeId>>,
    pub links: BTreeMap<Port, Vec<LinkId>>,
}

impl Mapping {
    /// Names the decisions of `solution`, which answers `Problem::elastic(&graph, &fabric)`.
    pub fn new(graph: Dataflow, fabric: Fabric, problem: &Problem, solution: &Solution) -> Self {
        let placed = problem.tasks.iter().zip(solution.placement.iter());
        let placement = placed.filter_map(|(task, &site)| Some((task.name.clone(), problem.sites[site?].name.clone())));
        let routes = problem.nets.iter().zip(solution.routes.iter()).map(|(net, route)| {
            (net.name.clone(), route.iter().map(|hop| problem.resources[hop.resource].name.clone()).collect())
        });
        Self { placement: placement.collect(), routes: routes.collect(), graph, fabric }
    }

    /// The problem, the decisions by id, and a violation for each name that means nothing in the problem.
    fn resolve(&self) -> (Problem, Solution, Vec<Violation>) {
        let problem = Problem::elastic(&self.graph, &self.fabric);
        let mut solution = Solution::empty(&problem);
        let mut unknown = Vec::new();
        let tasks = Names::new(&problem.tasks, |task| &task.name, "a node of the graph");
        let sites = Names::new(&problem.sites, |site| &site.name, "a PE of the fabric");
        let nets = Names::new(&problem.nets, |net| &net.name, "a net of the graph");
        let links = Names::new(&problem.resources, |resource| &resource.name, "a link of the fabric");
        for (task, site) in &self.placement {
            if let (Some(task), site) = (tasks.find(task, &mut unknown), sites.find(site, &mut unknown)) {
                solution.placement[task] = site;
            }
        }
        for (net, route) in &self.routes {
            if let Some(net) = nets.find(net, &mut unknown) {
                let resources = route.iter().filter_map(|link| links.find(link, &mut unknown));
                solution.routes[net] = resources.map(|resource| Hop { resource, tag: None }).collect();
            }
        }
        (problem, solution, unknown)
    }

    /// The decisions in the ids of the graph and the fabric. Unknown names are left out.
    pub fn decisions(&self) -> Decisions {
        let (_, solution, _) = self.resolve();
        let links = |route: &Vec<Hop>| route.iter().map(|hop| LinkId::new(hop.resource.index())).collect();
        Decisions {
            pe: solution.placement.iter().map(|site| site.map(|site| PeId::new(site.index()))).collect(),
            links: self.graph.nets().into_keys().zip(solution.routes.iter().map(links)).collect(),
        }
    }

    /// Every rule that the mapping breaks. It is legal if there is none.
    pub fn violations(&self) -> Vec<Violation> {
        let (problem, solution, mut violations) = self.resolve();
        violations.extend(problem.violations(&solution));
        violations
    }

    /// How many links carry a net.
    pub fn links(&self) -> usize {
        self.routes.values().map(Vec::len).sum()
    }

    /// The hash of the graph, the hardware and the decisions, in whatever order a file lists them.
    pub fn identity(&self) -> Identity {
        let mut routes = self.routes.clone();
        routes.retain(|_, links| !links.is_empty());
        routes.values_mut().for_each(|links| links.sort());
        Identity::of(&(self.graph.identity(), self.fabric.identity(), &self.placement, routes))
    }
}

struct Names<'a, I> {
    ids: HashMap<&'a str, I>,
    expected: &'static str,
}

impl<'a, I: Id> Names<'a, I> {
    fn new<T>(items: &'a IdVec<I, T>, name: impl Fn(&T) -> &String, expected: &'static str) -> Self {
        Self { ids: items.entries().map(|(id, item)| (name(item).as_str(), id)).collect(), expected }
    }

    fn find(&self, name: &str, unknown: &mut Vec<Violation>) -> Option<I> {
        let id = self.ids.get(name).copied();
        if id.is_none() {
            unknown.push(Violation::UnknownName { name: name.into(), expected: self.expected });
        }
        id
    }
}
