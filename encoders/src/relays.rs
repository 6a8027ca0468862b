//! The resources of a clocked problem that take a slot, joined across the crosspoints between them.

use std::collections::{BTreeSet, VecDeque};

use loom_model::clocked::{Clocking, Passage};
use loom_model::problem::{JunctionId, ResourceId, SiteId};
use loom_model::{Id, IdVec, Problem};

use crate::UNREACHABLE;

loom_model::ids! {
    pub RelayId;
}

pub struct Relay {
    pub resource: ResourceId,
    pub passage: Passage,
    pub forward: Ways,
    pub backward: Ways,
}

/// Where a value can go in one step, or where it can come from.
#[derive(Clone, Default)]
pub struct Ways {
    pub relays: Vec<RelayId>,
    pub sites: Vec<SiteId>,
}

/// How a result gets from one site to another, if nothing is in its way.
#[derive(Clone, Copy)]
pub struct Trip {
    /// The registers that it has to pass.
    pub waits: u8,
    pub links: u8,
    /// The ops that would have to pass it on, where no route leads there.
    pub detours: u8,
}

pub struct Relays<'a> {
    pub problem: &'a Problem,
    pub clocking: &'a Clocking,
    pub all: IdVec<RelayId, Relay>,
    pub of_resource: IdVec<ResourceId, Option<RelayId>>,
    pub from_site: IdVec<SiteId, Ways>,
    pub to_site: IdVec<SiteId, Ways>,
    pub has_file: IdVec<SiteId, bool>,
    pub has_registers: bool,
    trips: Vec<Trip>,
    /// For each site, the fewest links after each relay on the way to it.
    links_left: Vec<u8>,
}

impl<'a> Relays<'a> {
    /// The tables then stay within about 100 MB.
    pub const MAX_SITES: usize = 2048;

    /// A resource with no capacity is left out.
    pub fn new(problem: &'a Problem, clocking: &'a Clocking) -> Self {
        let is_open = |resource: ResourceId| problem.resources[resource].capacity > 0;
        let mut all = IdVec::default();
        let of_resource = clocking.passages.entries().map(|(resource, &passage)| {
            let is_relay = is_open(resource) && !matches!(passage, Passage::Crosspoint | Passage::File(_));
            is_relay.then(|| all.push(Relay { resource, passage, forward: Ways::default(), backward: Ways::default() }))
        });
        let of_resource: IdVec<ResourceId, _> = of_resource.collect();
        let mut readers = problem.junctions.filled(Vec::new());
        problem.sites.entries().for_each(|(id, site)| readers[site.input(0)].push(id));
        let ways = |start: JunctionId, exits: &[ResourceId]| {
            let (mut open, mut relays, mut sites) = (exits.to_vec(), BTreeSet::new(), readers[start].clone());
            while let Some(resource) = open.pop() {
                relays.extend(of_resource[resource]);
                if is_open(resource) && clocking.passages[resource] == Passage::Crosspoint {
                    open.extend(&clocking.next[resource]);
                    sites.extend(&readers[problem.resources[resource].to]);
                }
            }
            Ways { relays: relays.into_iter().collect(), sites }
        };
        all.iter_mut().for_each(|it: &mut Relay| {
            it.forward = ways(problem.resources[it.resource].to, &clocking.next[it.resource])
        });
        let is_file = |&it: &ResourceId| is_open(it) && matches!(clocking.passages[it], Passage::File(_));
        let mut relays = Self {
            problem,
            clocking,
            from_site: problem.sites.entries().map(|(id, site)| ways(site.output(0), &clocking.first[id])).collect(),
            to_site: problem.sites.filled(Ways::default()),
            has_file: clocking.first.map(|exits| exits.iter().any(is_file)),
            has_registers: all.iter().any(|it| it.passage == Passage::Register),
            all,
            of_resource,
            trips: Vec::new(),
            links_left: Vec::new(),
        };
        relays.add_backward_ways();
        relays.links_left = problem.sites.ids().flat_map(|site| relays.links_towards(site)).collect();
        relays.trips = problem.sites.ids().flat_map(|site| relays.trips_from(site)).collect();
        relays.add_detours();
        relays
    }

    #[inline]
    pub fn trip(&self, from: SiteId, to: SiteId) -> Trip {
        self.trips[from.index() * self.from_site.len() + to.index()]
    }

    #[inline]
    pub fn links_left(&self, site: SiteId) -> &[u8] {
        &self.links_left[site.index() * self.all.len()..][..self.all.len()]
    }

    fn add_backward_ways(&mut self) {
        for id in self.all.ids() {
            let Ways { relays, sites } = self.all[id].forward.clone();
            relays.into_iter().for_each(|next| self.all[next].backward.relays.push(id));
            sites.into_iter().for_each(|site| self.to_site[site].relays.push(id));
        }
        for (id, Ways { relays, sites }) in self.from_site.entries() {
            relays.iter().for_each(|&first| self.all[first].backward.sites.push(id));
            sites.iter().for_each(|&site| self.to_site[site].sites.push(id));
        }
    }

    fn links_towards(&self, site: SiteId) -> Vec<u8> {
        let mut left = vec![UNREACHABLE; self.all.len()];
        let mut open = VecDeque::from_iter(self.to_site[site].relays.iter().map(|&last| (last, 0)));
        while let Some((id, links)) = open.pop_front() {
            if links < left[id.index()] {
                left[id.index()] = links;
                let before = (links + u8::from(self.all[id].passage.is_link())).min(UNREACHABLE - 1);
                open.extend(self.all[id].backward.relays.iter().map(|&it| (it, before)));
            }
        }
        left
    }

    /// The fewest registers on the way to each site. A relay is entered again after more of them if fewer of the
    /// cycle's links are spent there.
    fn waits_from(&self, site: SiteId) -> IdVec<SiteId, u8> {
        let (mut fewest_links, mut waits) = (self.all.filled(u32::MAX), self.from_site.filled(UNREACHABLE));
        let enter = |[now, later]: &mut [VecDeque<_>; 2], id: RelayId, links: u32| match self.all[id].passage {
            passage if passage.delay() > 0 => later.push_back((id, 0)),
            passage => now.push_back((id, links + u32::from(passage.is_link()))),
        };
        let (mut open, mut passed) = ([VecDeque::new(), VecDeque::new()], 0);
        self.from_site[site].relays.iter().for_each(|&first| enter(&mut open, first, 0));
        while open.iter().any(|queue| !queue.is_empty()) {
            while let Some((id, links)) = open[0].pop_front() {
                if links < fewest_links[id] && links <= self.clocking.links_per_cycle {
                    fewest_links[id] = links;
                    let Ways { relays, sites } = &self.all[id].forward;
                    sites.iter().for_each(|&it| waits[it] = waits[it].min(passed));
                    relays.iter().for_each(|&next| enter(&mut open, next, links));
                }
            }
            open.swap(0, 1);
            passed = (passed + 1).min(UNREACHABLE - 1);
        }
        waits
    }

    fn trips_from(&self, site: SiteId) -> Vec<Trip> {
        let trip = |(to, &waits): (SiteId, &u8)| {
            let over = |first: &RelayId| {
                self.links_left(to)[first.index()].saturating_add(self.all[*first].passage.is_link().into())
            };
            let links = self.from_site[site].relays.iter().map(over).min().unwrap_or(0);
            match waits {
                _ if to == site && self.has_file[site] || self.from_site[site].sites.contains(&to) => {
                    Trip { waits: 0, links: 0, detours: 0 }
                }
                UNREACHABLE => Trip { waits: 0, links: 1, detours: UNREACHABLE },
                _ => Trip { waits, links, detours: 0 },
            }
        };
        self.waits_from(site).entries().map(trip).collect()
    }

    fn add_detours(&mut self) {
        /// Beyond this, all are alike.
        const MOST: u8 = 16;
        let count = self.from_site.len();
        let reached = |row: &[Trip]| Vec::from_iter((0..count).filter(|&to| row[to].detours == 0));
        let neighbours = Vec::from_iter(self.trips.chunks(count.max(1)).map(reached));
        for (row, near) in self.trips.chunks_mut(count.max(1)).zip(&neighbours).filter(|it| 2 * it.1.len() < count + 8)
        {
            let mut front = near.clone();
            for detours in 1..MOST {
                front = Vec::from_iter(front.iter().flat_map(|&it| &neighbours[it]).copied());
                front.retain(|&to| row[to].detours > detours && std::mem::replace(&mut row[to].detours, detours) > 0);
            }
        }
        self.trips.iter_mut().for_each(|trip| trip.detours = trip.detours.min(MOST));
    }
}
