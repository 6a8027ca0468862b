//! A fabric as the page draws it: *blocks*, and *links* between them that pass *stages*.
//!
//! A link is a resource, or else stands for all the ports from one block to another that routes leave out. Resources
//! inside a block, which are register FIFOs and crosspoints, are listed only if a net uses them.

use std::collections::{BTreeSet, HashMap, VecDeque};

use loom_model::fabric::{Body, Component, ComponentId, PartId};
use loom_model::problem::{JunctionId, ResourceId};
use loom_model::{Decisions, Elastic, Fabric, Id, IdVec, Problem};
use serde::Serialize;

use super::parts::Summary;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Netlist<'a> {
    parts: Vec<Summary>,
    blocks: Vec<Block<'a>>,
    /// The name and part of each FIFO and boundary that is no block.
    stages: Vec<(&'a str, PartId)>,
    /// The stages that are bypassable FIFOs, and on.
    buffered: Vec<usize>,
    link_types: Vec<LinkType>,
    links: Vec<Link<'a>>,
    /// Each component's place among the blocks, or else among the stages.
    #[serde(skip)]
    places: IdVec<ComponentId, Place>,
    #[serde(skip)]
    resource_links: HashMap<ResourceId, usize>,
    #[serde(skip)]
    port_links: HashMap<(usize, usize), usize>,
    #[serde(skip)]
    blocks_by_name: HashMap<&'a str, usize>,
}

#[derive(Clone, Copy)]
enum Place {
    Block(usize),
    Stage(usize),
}

#[derive(Serialize)]
struct Block<'a> {
    name: &'a str,
    part: PartId,
    at: Option<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct LinkType {
    role: Role,
    /// How many nets it carries.
    room: u32,
    bits: Option<u32>,
    /// How many tag values it has, or 0.
    tags: u32,
    delay: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Role {
    Wire,
    Ports,
    Inner,
}

/// A tuple, since there are tens of thousands: its name unless that is its first stage's, its driver, its consumer,
/// its type and its stages.
#[derive(Serialize)]
struct Link<'a>(Option<&'a str>, usize, usize, usize, Vec<usize>);

/// The name of the component that a junction is in.
pub(super) fn owner(problem: &Problem, junction: JunctionId) -> &str {
    problem.junctions[junction].name.split(':').next().unwrap_or_default()
}

impl<'a> Netlist<'a> {
    pub(super) fn new(elastic @ Elastic { fabric, problem, .. }: &'a Elastic, decisions: &Decisions) -> Self {
        let paths = IdVec::<ResourceId, _>::from_iter(
            problem.resources.ids().map(|resource| elastic.components_along(resource)),
        );
        let mut netlist = Self::without_links(fabric, &paths.iter().filter_map(|path| path.last().copied()).collect());
        netlist.buffered = decisions.buffered.iter().filter_map(|&fifo| netlist.stage(fifo)).collect();

        // Wires that end alike are parallel and bare, so it is no matter which is drawn where.
        let mut by_last_step = HashMap::<_, VecDeque<ResourceId>>::new();
        let load = decisions.solution.load(problem);
        for (resource, path) in paths.entries() {
            match path[..] {
                // A link of a system is drawn once, as its plane of packets.
                _ if fabric.system.is_some() && resource.index() % 2 == 1 => {}
                [.., driver, consumer] => by_last_step.entry((driver, consumer)).or_default().push_back(resource),
                [only] if load[resource] > 0 => {
                    let block = netlist.block(only).expect("the end of a resource is a block");
                    netlist.add_resource(problem, resource, Role::Inner, (block, block), Vec::new());
                }
                _ => {}
            }
        }
        for (id, component) in fabric.components.entries() {
            let Some(to) = netlist.block(id) else { continue };
            for driver in component.inputs.iter().map(|output| output.0) {
                let (from, stages) = netlist.upstream(fabric, driver);
                match by_last_step.get_mut(&(driver, id)).and_then(VecDeque::pop_front) {
                    Some(resource) => netlist.add_resource(problem, resource, Role::Wire, (from, to), stages),
                    None => netlist.add_port((from, to), stages),
                }
            }
        }
        if fabric.system.is_some() {
            netlist.join_planes(problem);
        }
        netlist
    }

    fn join_planes(&mut self, problem: &Problem) {
        for packets in problem.resources.ids().step_by(2) {
            let (link, channels) = (self.resource_links[&packets], ResourceId::new(packets.index() + 1));
            let room = problem.resources[packets].room() + problem.resources[channels].room();
            self.resource_links.insert(channels, link);
            (self.links[link].0, self.links[link].3) =
                (None, self.intern(LinkType { room, ..self.link_types[self.links[link].3] }));
        }
    }

    /// A boundary is a block if a resource ends at it, or if its tag has a wire of its own.
    fn without_links(fabric: &'a Fabric, resource_ends: &BTreeSet<ComponentId>) -> Self {
        let (mut blocks, mut stages) = (Vec::new(), Vec::new());
        let place = |(id, Component { name, part, position, .. }): (ComponentId, &'a Component)| {
            let it = fabric.part(id);
            let is_in_line = it.inputs.len() == 1 && it.outputs.len() == 1 && !resource_ends.contains(&id);
            if is_in_line && matches!(it.body, Body::Fifo(_) | Body::Boundary(_)) {
                stages.push((name.as_str(), *part));
                Place::Stage(stages.len() - 1)
            } else {
                blocks.push(Block { name, part: *part, at: *position });
                Place::Block(blocks.len() - 1)
            }
        };
        let places = fabric.components.entries().map(place).collect();
        let blocks_by_name = blocks.iter().enumerate().map(|(index, block)| (block.name, index)).collect();
        let parts = match &fabric.system {
            Some(system) => Summary::of_system(system),
            None => fabric.parts.iter().map(|part| Summary::of(part, fabric)).collect(),
        };
        let (buffered, link_types, links, resource_links, port_links) = Default::default();
        Self { parts, blocks, stages, buffered, link_types, links, places, resource_links, port_links, blocks_by_name }
    }

    /// The block behind a driver, and the stages from there on. An output has one consumer, so no ring leads here.
    fn upstream(&self, fabric: &Fabric, mut driver: ComponentId) -> (usize, Vec<usize>) {
        let mut stages = Vec::new();
        loop {
            match self.places[driver] {
                Place::Block(block) => return (block, stages.into_iter().rev().collect()),
                Place::Stage(stage) => stages.push(stage),
            }
            driver = fabric.components[driver].inputs[0].0;
        }
    }

    fn add_resource(
        &mut self,
        problem: &'a Problem,
        id: ResourceId,
        role: Role,
        (from, to): (usize, usize),
        stages: Vec<usize>,
    ) {
        let resource = &problem.resources[id];
        let (bits, tags) = (Some(resource.bits).filter(|&it| it < u32::MAX), resource.tags.map_or(0, |it| it.count));
        let link_type = self.intern(LinkType { role, room: resource.room(), bits, tags, delay: Some(resource.delay) });
        let is_named_after_stage = stages.first().is_some_and(|&first| self.stages[first].0 == resource.name);
        self.resource_links.insert(id, self.links.len());
        self.links.push(Link((!is_named_after_stage).then_some(&resource.name), from, to, link_type, stages));
    }

    fn add_port(&mut self, ends @ (from, to): (usize, usize), stages: Vec<usize>) {
        let link = *self.port_links.entry(ends).or_insert(self.links.len());
        let earlier = self.links.get(link).map_or(0, |it| self.link_types[it.3].room);
        let link_type =
            self.intern(LinkType { role: Role::Ports, room: earlier + 1, bits: None, tags: 0, delay: None });
        match self.links.get_mut(link) {
            Some(Link(.., old_type, old_stages)) => {
                *old_type = link_type;
                old_stages.extend(stages);
            }
            None => self.links.push(Link(None, from, to, link_type, stages)),
        }
    }

    fn intern(&mut self, link_type: LinkType) -> usize {
        self.link_types.iter().position(|&known| known == link_type).unwrap_or_else(|| {
            self.link_types.push(link_type);
            self.link_types.len() - 1
        })
    }

    pub(super) fn block(&self, component: ComponentId) -> Option<usize> {
        if let Place::Block(block) = self.places[component] { Some(block) } else { None }
    }

    pub(super) fn stage(&self, component: ComponentId) -> Option<usize> {
        if let Place::Stage(stage) = self.places[component] { Some(stage) } else { None }
    }

    pub(super) fn block_of_junction(&self, problem: &Problem, junction: JunctionId) -> Option<usize> {
        self.blocks_by_name.get(owner(problem, junction)).copied()
    }

    pub(super) fn link(&self, resource: ResourceId) -> Option<usize> {
        self.resource_links.get(&resource).copied()
    }

    pub(super) fn link_through(&self, stage: usize) -> Option<usize> {
        self.links.iter().position(|Link(.., stages)| stages.contains(&stage))
    }

    /// The link of the ports from one block to another that routes leave out.
    pub(super) fn ports(&self, from: usize, to: usize) -> Option<usize> {
        self.port_links.get(&(from, to)).copied()
    }
}
