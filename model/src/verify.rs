//! The verifier: the rules of [`crate::problem`], checked from a problem and a solution alone.
//!
//! It is sound because it trusts nothing of a search. Routes are walked from their sources, and loads are counted
//! from the routes. It reports every violation, in a fixed order.

use std::collections::{BTreeMap, BTreeSet};

use crate::problem::{Hop, JunctionId, NetId, Problem, ResourceId, Solution};

/// A broken rule, in the user's names.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Violation {
    #[error("`{name}` is not {expected}")]
    UnknownName { name: String, expected: &'static str },
    #[error("`{task}` is not placed")]
    Unplaced { task: String },
    #[error("`{task}` is on {site}, which cannot run it")]
    WrongSite { task: String, site: String },
    #[error("{site} has room for {capacity}, and holds {}", list(tasks))]
    SiteOverfull { site: String, capacity: u32, tasks: Vec<String> },
    #[error("the route of `{net}` does not reach `{sink}`")]
    SinkUnreached { net: String, sink: String },
    #[error("{resource} is in the route of `{net}`, and is not connected to its source")]
    Detached { net: String, resource: String },
    #[error("{resource} is in the route of `{net}`, and leads to none of its sinks")]
    DeadEnd { net: String, resource: String },
    #[error("{resource} takes `{net}` to {junction}, where it already is")]
    Reconverges { net: String, resource: String, junction: String },
    #[error("{resource} has room for {capacity}, and carries {}", list(nets))]
    ResourceOverfull { resource: String, capacity: u32, nets: Vec<String> },
    #[error("the tag of `{net}` on {resource} is missing, or is not one that it carries")]
    BadTag { net: String, resource: String },
    #[error("{} share tag {tag} on {resource}", list(nets))]
    TagClash { resource: String, tag: u32, nets: Vec<String> },
    #[error("the tag of `{net}` changes at {junction}")]
    TagChanges { net: String, junction: String },
}

impl Violation {
    /// The name of the rule, such as `sink-unreached`.
    pub fn rule(&self) -> &'static str {
        self.into()
    }
}

fn list(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
}

impl Problem {
    /// Every rule that `solution` breaks. It is legal if there is none.
    pub fn violations(&self, solution: &Solution) -> Vec<Violation> {
        let mut verifier = Verifier { problem: self, solution, found: Vec::new() };
        verifier.tasks_are_on_sites_with_room();
        for net in self.nets.ids() {
            verifier.route_is_a_tree_to_the_sinks(net);
            verifier.tags_hold_along_stretches(net);
        }
        verifier.resources_keep_nets_apart();
        verifier.found
    }
}

struct Verifier<'a> {
    problem: &'a Problem,
    solution: &'a Solution,
    found: Vec<Violation>,
}

impl Verifier<'_> {
    fn tasks_are_on_sites_with_room(&mut self) {
        let Problem { tasks, sites, .. } = self.problem;
        let mut tenants = BTreeMap::<_, Vec<String>>::new();
        for (id, task) in tasks.entries() {
            let task = task.name.clone();
            let Some(site) = self.solution.placement[id] else {
                self.found.push(Violation::Unplaced { task });
                continue;
            };
            if self.problem.sites_of(id).binary_search(&site).is_err() {
                self.found.push(Violation::WrongSite { task: task.clone(), site: sites[site].name.clone() });
            }
            tenants.entry(site).or_default().push(task);
        }
        for (site, tasks) in tenants {
            let (site, capacity) = (sites[site].name.clone(), sites[site].capacity);
            if tasks.len() > capacity as usize {
                self.found.push(Violation::SiteOverfull { site, capacity, tasks });
            }
        }
    }

    fn route_is_a_tree_to_the_sinks(&mut self, id: NetId) {
        let Problem { nets, sites, resources, junctions, tasks, .. } = self.problem;
        let (net, placement) = (&nets[id], &self.solution.placement);
        let Some(source) = placement[net.source] else { return };
        let names = |resource: ResourceId| (net.name.clone(), resources[resource].name.clone());

        let mut onward = BTreeMap::<JunctionId, Vec<ResourceId>>::new();
        for hop in &self.solution.routes[id] {
            onward.entry(resources[hop.resource].from).or_default().push(hop.resource);
        }
        let sinks = net.sinks.iter().filter_map(|&sink| Some((sink, sites[placement[sink]?].input)));
        let useful: BTreeSet<_> = onward.keys().copied().chain(sinks.clone().map(|(_, input)| input)).collect();

        let mut reached = BTreeSet::from([sites[source].output]);
        let mut frontier = vec![sites[source].output];
        while let Some(junction) = frontier.pop() {
            for resource in onward.remove(&junction).unwrap_or_default() {
                let end = resources[resource].to;
                if !reached.insert(end) {
                    let (net, resource) = names(resource);
                    self.found.push(Violation::Reconverges { net, resource, junction: junctions[end].clone() });
                } else if useful.contains(&end) {
                    frontier.push(end);
                } else {
                    let (net, resource) = names(resource);
                    self.found.push(Violation::DeadEnd { net, resource });
                }
            }
        }
        for (net, resource) in onward.into_values().flatten().map(names) {
            self.found.push(Violation::Detached { net, resource });
        }
        for (sink, _) in sinks.filter(|(_, input)| !reached.contains(input)) {
            self.found.push(Violation::SinkUnreached { net: net.name.clone(), sink: tasks[sink].name.clone() });
        }
    }

    fn tags_hold_along_stretches(&mut self, id: NetId) {
        let net = || self.problem.nets[id].name.clone();
        let mut tags_at = BTreeMap::<JunctionId, BTreeSet<u32>>::new();
        for &Hop { resource, tag } in &self.solution.routes[id] {
            let resource = &self.problem.resources[resource];
            match (tag, resource.tags) {
                (None, None) => {}
                (Some(tag), Some(count)) if tag < count => {
                    tags_at.entry(resource.from).or_default().insert(tag);
                    tags_at.entry(resource.to).or_default().insert(tag);
                }
                _ => self.found.push(Violation::BadTag { net: net(), resource: resource.name.clone() }),
            }
        }
        for (junction, _) in tags_at.into_iter().filter(|(_, tags)| tags.len() > 1) {
            self.found.push(Violation::TagChanges { net: net(), junction: self.problem.junctions[junction].clone() });
        }
    }

    fn resources_keep_nets_apart(&mut self) {
        let Problem { nets, resources, .. } = self.problem;
        let mut users = BTreeMap::<ResourceId, BTreeSet<NetId>>::new();
        let mut tag_users = BTreeMap::<(ResourceId, u32), BTreeSet<NetId>>::new();
        for (net, route) in self.solution.routes.entries() {
            for hop in route {
                users.entry(hop.resource).or_default().insert(net);
                if let Some(tag) = hop.tag {
                    tag_users.entry((hop.resource, tag)).or_default().insert(net);
                }
            }
        }
        let names = |users: BTreeSet<NetId>| users.into_iter().map(|net| nets[net].name.clone()).collect();
        for (id, users) in users {
            let capacity = resources[id].capacity;
            if users.len() > capacity as usize {
                let resource = resources[id].name.clone();
                self.found.push(Violation::ResourceOverfull { resource, capacity, nets: names(users) });
            }
        }
        for ((id, tag), users) in tag_users.into_iter().filter(|(_, users)| users.len() > 1) {
            self.found.push(Violation::TagClash { resource: resources[id].name.clone(), tag, nets: names(users) });
        }
    }
}
