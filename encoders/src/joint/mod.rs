//! Placement, routes and tags of a region, in one Boolean model.
//!
//! | Variable | True when |
//! |---|---|
//! | `place[t, s]` | task t is on site s |
//! | `uses[n, r]` | net n takes resource r |
//! | `flow[n, k, r]`, `on[n, k, j]` | resource r, or junction j, is on n's path to its sink k |
//! | `holds[n, r, v]`, `tag[n, j, v]` | n has tag v on resource r, or at junction j |
//! | `row[b, v]` | table b has a row for tag v |
//!
//! - Each task has one site, and sites hold their capacity and no rivals. A temporal site's capacity is its contexts,
//!   which are alike, and so are numbered afterwards (here).
//! - Each net enters a junction at most once, and never its source's; a path starts at the source and goes on until it
//!   is at the sink. It cannot loop, so it arrives (`routes`).
//! - Resources hold their capacity, less what held nets take. A convoy takes one place (here).
//! - Tags keep nets apart, last along a stretch, and fit the rows of each table (`tags`).
//!
//! The problem has its cover fixed. With [`Freedom::UNLIMITED`](crate::Freedom::UNLIMITED) over the whole of it, the
//! model is complete. Every variable is hinted with its value in the current solution.

mod routes;
mod tags;

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Hop, JunctionId, NetId, ResourceId, SiteId, TaskId};
use loom_model::{IdVec, Solution};
use loom_solvers::{Assignment, Clauses, Lit};

use crate::common::{group, places};
use crate::{Region, Survey};

/// The variables of an encoded region.
pub struct Joint<'a> {
    survey: &'a Survey<'a>,
    current: &'a Solution,
    region: &'a Region,
    /// A held task has its one site, with a literal that is always true.
    place: IdVec<TaskId, Vec<(SiteId, Lit)>>,
    uses: BTreeMap<NetId, Vec<(ResourceId, Lit)>>,
    /// The values that `holds` has variables for, in ascending order.
    tags: Vec<u32>,
    holds: BTreeMap<(NetId, ResourceId), Vec<Lit>>,
}

impl<'a> Joint<'a> {
    pub fn encode(model: &mut impl Clauses, survey: &'a Survey, current: &'a Solution, region: &'a Region) -> Self {
        let always = model.variable(true);
        model.clause([always]);
        let place = current.placement.map(|site| Vec::from_iter(site.map(|site| (site, always))));
        let mut joint =
            Self { survey, current, region, place, uses: BTreeMap::new(), tags: Vec::new(), holds: BTreeMap::new() };

        let site_room = joint.room_on_sites();
        joint.each_task_has_one_site(model, &site_room);
        joint.sites_hold_their_capacity(model, &site_room);
        joint.rivals_keep_apart(model);

        let resource_room = joint.room_on_resources();
        let shared = BTreeSet::from_iter(joint.held_for_convoys().into_iter().map(|(_, resource)| resource));
        let open = Vec::from_iter(survey.problem.resources.entries().filter_map(|(id, resource)| {
            let is_full = resource_room[id] == 0 && !shared.contains(&id);
            let is_closed = is_full || resource.tags.is_some() && region.freedom.tags == 0;
            (region.window[resource.from] && region.window[resource.to] && !is_closed).then_some(id)
        }));
        for &net in &region.nets {
            let uses = joint.net_reaches_its_sinks(model, net, &open);
            joint.uses.insert(net, uses);
        }
        joint.resources_hold_their_capacity(model, &resource_room);
        joint.tags_keep_nets_apart(model);
        joint
    }

    /// The literal that keeps a free task where it is.
    pub fn stays(&self, task: TaskId) -> Option<Lit> {
        self.puts(task, self.current.placement[task]?)
    }

    /// The literal that puts a free task on a site, if it may go there.
    pub fn puts(&self, task: TaskId, site: SiteId) -> Option<Lit> {
        self.place[task].iter().find(|&&(other, _)| other == site).map(|&(_, lit)| lit)
    }

    /// One literal for each hop that a free net may take.
    pub fn hops(&self) -> impl Iterator<Item = (NetId, ResourceId, Lit)> {
        self.uses.iter().flat_map(|(&net, uses)| uses.iter().map(move |&(resource, lit)| (net, resource, lit)))
    }

    /// The current solution, with the region as `assignment` has it.
    pub fn decode(&self, assignment: &Assignment) -> Solution {
        let mut solution = self.current.clone();
        for &task in &self.region.tasks {
            solution.placement[task] =
                self.place[task].iter().find(|&&(_, lit)| assignment[lit]).map(|&(site, _)| site);
        }
        for &net in &self.region.nets {
            solution.routes[net] = self.decode_route(net, &solution, assignment);
        }
        solution
    }

    /// Walks back from each sink, which drops any resource that is switched on and serves nobody.
    fn decode_route(&self, id: NetId, solution: &Solution, assignment: &Assignment) -> Vec<Hop> {
        let problem = self.survey.problem;
        let taken = self.uses[&id].iter().filter(|&&(_, lit)| assignment[lit]);
        let mut way_in: BTreeMap<JunctionId, ResourceId> = taken.map(|&(r, _)| (problem.resources[r].to, r)).collect();
        let mut route = Vec::new();
        for mut junction in problem.nets[id].sinks.iter().filter_map(|&sink| solution.destination(problem, sink)) {
            let branch = route.len();
            while let Some(resource) = way_in.remove(&junction) {
                let tag =
                    self.holds.get(&(id, resource)).and_then(|holds| holds.iter().position(|&lit| assignment[lit]));
                route.push(Hop { resource, tag: tag.map(|position| self.tags[position]) });
                junction = problem.resources[resource].from;
            }
            route[branch..].reverse();
        }
        route
    }

    /// What the held tasks leave.
    fn room_on_sites(&self) -> IdVec<SiteId, u32> {
        let mut held = self.current.placement.clone();
        self.region.tasks.iter().for_each(|&task| held[task] = None);
        let mut room = self.survey.problem.sites.map(|site| site.capacity);
        held.iter().flatten().for_each(|&site| room[site] = room[site].saturating_sub(1));
        room
    }

    /// What the held nets leave.
    fn room_on_resources(&self) -> IdVec<ResourceId, u32> {
        let load = self.current.load(self.survey.problem);
        let mut limit = self.survey.problem.resources.map(|resource| resource.room());
        self.region.tolerated.iter().for_each(|&resource| limit[resource] = limit[resource].max(load[resource]));
        let held = self.current.load_of(self.survey.problem, self.held_nets());
        limit.iter().zip(held.iter()).map(|(limit, &held)| limit.saturating_sub(held)).collect()
    }

    fn held_nets(&self) -> impl Iterator<Item = NetId> {
        self.current.routes.ids().filter(|net| !self.region.nets.contains(net))
    }

    /// The places that held nets have taken for their convoys.
    fn held_for_convoys(&self) -> BTreeSet<(NetId, ResourceId)> {
        let convoys = self.held_nets().filter_map(|net| Some((self.survey.problem.nets[net].convoy?, net)));
        convoys
            .flat_map(|(convoy, net)| self.current.routes[net].iter().map(move |hop| (convoy, hop.resource)))
            .collect()
    }

    fn each_task_has_one_site(&mut self, model: &mut impl Clauses, room: &IdVec<SiteId, u32>) {
        let Self { survey, region, current, .. } = *self;
        for &task in &region.tasks {
            let now = current.placement[task];
            let is_open = |site: SiteId| room[site] > 0 && region.window[survey.problem.sites[site].input(0)];
            let is_near =
                |site| now.is_none_or(|now| u32::from(survey.site_distance(now, site)) <= region.freedom.stride);
            let sites =
                survey.domains.of(task).iter().filter(|&&site| now == Some(site) || is_open(site) && is_near(site));
            self.place[task] = sites.map(|&site| (site, model.variable(now == Some(site)))).collect();
            let choices = Vec::from_iter(self.place[task].iter().map(|&(_, lit)| lit));
            model.at_most(1, &choices);
            model.clause(choices);
        }
    }

    fn sites_hold_their_capacity(&self, model: &mut impl Clauses, room: &IdVec<SiteId, u32>) {
        for (site, tenants) in group(self.region.tasks.iter().flat_map(|&task| self.place[task].iter().copied())) {
            model.at_most(room[site], &tenants);
        }
    }

    fn rivals_keep_apart(&self, model: &mut impl Clauses) {
        let problem = self.survey.problem;
        if problem.rivals.is_empty() {
            return;
        }
        let seats =
            self.place.entries().flat_map(|(task, sites)| sites.iter().map(move |&(site, lit)| (site, task, lit)));
        let tenants = group(seats.map(|(site, task, lit)| ((site, problem.tasks[task].kind), lit)));
        for &task in &self.region.tasks {
            for &(site, lit) in &self.place[task] {
                let rivals =
                    problem.kinds.ids().filter(|&kind| problem.are_rivals(site, kind, problem.tasks[task].kind));
                rivals
                    .filter_map(|kind| tenants.get(&(site, kind)))
                    .flatten()
                    .for_each(|&rival| model.clause([!lit, !rival]));
            }
        }
    }

    fn resources_hold_their_capacity(&self, model: &mut impl Clauses, room: &IdVec<ResourceId, u32>) {
        let (problem, held) = (self.survey.problem, self.held_for_convoys());
        let hops = self.hops().filter(|&(net, resource, _)| !held.contains(&(problem.party(net), resource)));
        for (resource, users) in group(hops.map(|(net, resource, uses)| (resource, (net, uses)))) {
            let places = places(model, problem, users);
            model.at_most(room[resource], &places);
        }
    }
}
