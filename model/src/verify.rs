//! The verifier: the rules of [`crate::problem`], checked from a problem and a solution alone.
//!
//! It is sound because it trusts nothing of a search. Routes are walked from their sources, and loads are counted
//! from the routes. It reports every violation, in a fixed order.

use std::collections::{BTreeMap, BTreeSet};

use crate::Violation;
use crate::problem::{End, Hop, JunctionId, KindId, NetId, Problem, ResourceId, SiteId, Solution, TableId, TaskId};

impl Problem {
    /// Every rule that `solution` breaks. It is legal if there is none.
    pub fn violations(&self, solution: &Solution) -> Vec<Violation> {
        let mut verifier = Verifier { problem: self, solution, found: Vec::new() };
        let tenants = verifier.fusions_are_apart_and_whole();
        verifier.tenants_are_on_sites_with_room(&tenants);
        if let Some(clocking) = &self.clocking {
            verifier.found.extend(self.timing_violations(clocking, solution));
        } else {
            for net in self.nets.ids() {
                verifier.route_is_a_tree_to_the_sinks(net);
                verifier.tags_hold_along_stretches(net);
            }
            verifier.resources_keep_nets_apart();
            verifier.tables_have_rows_for_their_tags();
        }
        for rule in self.rules.iter().filter(|it| it.weight.is_none() && !self.holds(&it.condition, solution)) {
            let (clause, state) = (rule.name.clone(), self.why_not(&rule.condition, solution));
            verifier.found.push(Violation::Constraint { clause, state });
        }
        verifier.found
    }
}

struct Verifier<'a> {
    problem: &'a Problem,
    solution: &'a Solution,
    found: Vec<Violation>,
}

/// What takes one seat: a task by itself, or those of a fusion.
type Tenant = (Vec<TaskId>, KindId);

impl Verifier<'_> {
    fn names(&self, tasks: &[TaskId]) -> Vec<String> {
        tasks.iter().map(|&task| self.problem.tasks[task].name.clone()).collect()
    }

    fn fusions_are_apart_and_whole(&mut self) -> Vec<Tenant> {
        let (mut tenants, mut fused) = (Vec::new(), BTreeSet::<TaskId>::new());
        for fusion in self.solution.cover.iter().map(|&id| &self.problem.fusions[id]) {
            let sites = BTreeSet::from_iter(fusion.tasks.iter().map(|&task| self.solution.placement[task]));
            let overlaps = fusion.tasks.iter().any(|task| fused.contains(task));
            for (is_broken, cause) in [(overlaps, "one is fused already"), (sites.len() > 1, "they are not on one PE")]
            {
                self.found.extend(is_broken.then(|| Violation::BadFusion { tasks: self.names(&fusion.tasks), cause }));
            }
            fused.extend(&fusion.tasks);
            match fusion.tasks.is_empty() {
                true => self.found.push(Violation::BadFusion { tasks: Vec::new(), cause: "it is ruled out" }),
                false => tenants.push((fusion.tasks.clone(), fusion.kind)),
            }
        }
        let alone = self.problem.tasks.entries().filter(|(task, _)| !fused.contains(task));
        tenants.extend(alone.map(|(id, task)| (vec![id], task.kind)));
        tenants.sort();
        tenants
    }

    fn tenants_are_on_sites_with_room(&mut self, tenants: &[Tenant]) {
        let Problem { kinds, sites, .. } = self.problem;
        let mut by_site = BTreeMap::<SiteId, Vec<(String, KindId)>>::new();
        for (tasks, kind) in tenants {
            let task = self.names(tasks).join("+");
            let Some(site) = self.solution.placement[tasks[0]] else {
                self.found.push(Violation::Unplaced { task });
                continue;
            };
            if kinds[*kind].sites.binary_search(&site).is_err() {
                self.found.push(Violation::WrongSite { task: task.clone(), site: sites[site].name.clone() });
            }
            by_site.entry(site).or_default().push((task, *kind));
        }
        for (id, tenants) in by_site {
            let (site, capacity) = (sites[id].name.clone(), sites[id].capacity);
            let has_rival =
                |(_, kind): &&(String, KindId)| tenants.iter().any(|it| self.problem.are_rivals(id, *kind, it.1));
            let rivals = Vec::from_iter(tenants.iter().filter(has_rival).map(|(task, _)| task.clone()));
            if !rivals.is_empty() {
                self.found.push(Violation::UnitClash { site: site.clone(), tasks: rivals });
            }
            if tenants.len() > capacity as usize {
                let tasks = tenants.into_iter().map(|(task, _)| task).collect();
                self.found.push(Violation::SiteOverfull { site, capacity, tasks });
            }
        }
    }

    fn route_is_a_tree_to_the_sinks(&mut self, id: NetId) {
        let (problem @ Problem { nets, resources, junctions, tasks, .. }, solution) = (self.problem, self.solution);
        let net = &nets[id];
        let Some(origin) = solution.origin(problem, net.source) else { return };
        let names = |resource: ResourceId| (net.name.clone(), resources[resource].name.clone());

        let mut onward = BTreeMap::<JunctionId, Vec<ResourceId>>::new();
        for hop in &self.solution.routes[id] {
            onward.entry(resources[hop.resource].from).or_default().push(hop.resource);
        }
        for junction in
            onward.iter().filter(|(_, ways)| ways.len() > 1).map(|(&id, _)| &junctions[id]).filter(|it| !it.forks)
        {
            self.found.push(Violation::CannotFork { net: net.name.clone(), junction: junction.name.clone() });
        }
        let is_routed =
            |sink: &&End| solution.cover.iter().all(|&it| !problem.fusions[it].inside.contains(&(id, sink.task)));
        let sinks =
            net.sinks.iter().filter(is_routed).filter_map(|&sink| Some((sink, solution.destination(problem, sink)?)));
        let useful: BTreeSet<_> = onward.keys().copied().chain(sinks.clone().map(|(_, input)| input)).collect();

        // Each junction that is reached, with the narrowest resource on the way to it.
        let mut reached = BTreeMap::from([(origin, None::<ResourceId>)]);
        let mut frontier = vec![origin];
        while let Some(junction) = frontier.pop() {
            for resource in onward.remove(&junction).unwrap_or_default() {
                let end = resources[resource].to;
                if reached.contains_key(&end) {
                    let (net, resource) = names(resource);
                    self.found.push(Violation::Reconverges { net, resource, junction: junctions[end].name.clone() });
                    continue;
                }
                reached
                    .insert(end, reached[&junction].into_iter().chain([resource]).min_by_key(|&it| resources[it].bits));
                if useful.contains(&end) {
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
        for (End { task, bits: needed, .. }, input) in sinks {
            let (net, sink) = (net.name.clone(), tasks[task].name.clone());
            match reached.get(&input).map(|narrowest| narrowest.map(|it| &resources[it])) {
                None => self.found.push(Violation::SinkUnreached { net, sink }),
                Some(Some(it)) if it.bits < needed => {
                    self.found.push(Violation::TooNarrow {
                        net,
                        sink,
                        resource: it.name.clone(),
                        bits: it.bits,
                        needed,
                    });
                }
                Some(_) => {}
            }
        }
    }

    fn tags_hold_along_stretches(&mut self, id: NetId) {
        let net = || self.problem.nets[id].name.clone();
        let mut tags_at = BTreeMap::<JunctionId, BTreeSet<u32>>::new();
        for &Hop { resource, tag } in &self.solution.routes[id] {
            let resource = &self.problem.resources[resource];
            match (tag, resource.tags) {
                (None, None) => {}
                (Some(tag), Some(tags)) if tag < tags.count => {
                    tags_at.entry(resource.from).or_default().insert(tag);
                    tags_at.entry(resource.to).or_default().insert(tag);
                }
                _ => self.found.push(Violation::BadTag { net: net(), resource: resource.name.clone() }),
            }
        }
        for (junction, tags) in tags_at.into_iter().map(|(id, tags)| (&self.problem.junctions[id], tags)) {
            if junction.keeps_tags && tags.len() > 1 {
                self.found.push(Violation::TagChanges { net: net(), junction: junction.name.clone() });
            }
        }
    }

    fn tables_have_rows_for_their_tags(&mut self) {
        let mut routed = BTreeMap::<TableId, BTreeSet<u32>>::new();
        for hop in self.solution.routes.iter().flatten() {
            if let Some(table) = self.problem.resources[hop.resource].tags.and_then(|tags| tags.table) {
                routed.entry(table).or_default().extend(hop.tag);
            }
        }
        for (table, tags) in routed.into_iter().map(|(id, tags)| (&self.problem.tables[id], tags.len())) {
            if tags > table.rows as usize {
                self.found.push(Violation::TableOverfull { table: table.name.clone(), rows: table.rows, tags });
            }
        }
    }

    fn resources_keep_nets_apart(&mut self) {
        let Problem { nets, resources, .. } = self.problem;
        let mut users = BTreeMap::<ResourceId, BTreeSet<NetId>>::new();
        let mut tag_users = BTreeMap::<(ResourceId, u32), BTreeSet<NetId>>::new();
        for (net, route) in self.solution.routes.entries() {
            for hop in route {
                users.entry(hop.resource).or_default().insert(net);
                if let Some(tag) = hop.tag.filter(|_| resources[hop.resource].tags.is_some_and(|it| it.are_exclusive)) {
                    tag_users.entry((hop.resource, tag)).or_default().insert(net);
                }
            }
        }
        let names = |users: BTreeSet<NetId>| users.into_iter().map(|net| nets[net].name.clone()).collect();
        for (id, users) in users {
            let capacity = resources[id].capacity;
            if BTreeSet::from_iter(users.iter().map(|&net| self.problem.party(net))).len() > capacity as usize {
                let resource = resources[id].name.clone();
                self.found.push(Violation::ResourceOverfull { resource, capacity, nets: names(users) });
            }
        }
        for ((id, tag), users) in tag_users.into_iter().filter(|(_, users)| users.len() > 1) {
            self.found.push(Violation::TagClash { resource: resources[id].name.clone(), tag, nets: names(users) });
        }
    }
}
