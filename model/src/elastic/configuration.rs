//! What decisions set in the hardware: each crosspoint, tag, operand source and result destination.
//! The tracer, and so every simulator, starts from this, as does the encoder of images.
//!
//! A setting has one value, so where two nets claim it the later one wins. The decisions need not be legal.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::chains::Chain;
use super::matching::Group;
use super::wiring::{Berth, Path};
use super::{Decisions, Elastic, Inputs, node};
use crate::IdVec;
use crate::dataflow::{NodeId, Port};
use crate::fabric::{Body, Boundary, ComponentId, Input, MemoryId, Output};
use crate::problem::{End, Hop, JunctionId, NetId, SiteId};

/// None on an untagged wire, and at a spatial switch.
pub type Tag = Option<u32>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Configuration {
    pub seats: IdVec<NodeId, Seat>,
    /// The input that drives each switch output: for each tag, if the switch is temporal.
    pub crosspoints: BTreeMap<(Output, Tag), Input>,
    /// What a boundary makes of each tag, or of none.
    pub boundaries: BTreeMap<(ComponentId, Tag), Tag>,
    /// The bypassable FIFOs that are on.
    pub buffered: BTreeSet<ComponentId>,
    /// Each result that is read. One that stays inside its unit goes nowhere.
    pub results: BTreeMap<Port, Vec<Channel<Output>>>,
    pub operands: BTreeMap<(NodeId, usize), Channel<Input>>,
}

/// The hardware that runs a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    pub component: ComponentId,
    /// Its row in a temporal part, or its interface of a spatial memory engine; and else 0.
    pub row: u32,
    /// In a PE, the unit and its datapath.
    pub unit: usize,
    pub cell: usize,
    pub latency: u32,
    /// What serves an access.
    pub memory: Option<MemoryId>,
}

/// Where a result goes, or where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel<End> {
    Port(End, Tag),
    Register(ComponentId, u32),
    /// Straight from another op of the same unit.
    Inside(Port),
}

/// The ports that routes leave out: the one that each net sets out on, and the one that each operand arrives on.
#[derive(Default)]
struct OwnPorts<'a> {
    results: HashMap<Port, &'a Chain>,
    operands: HashMap<(Port, End), &'a Chain>,
}

impl Elastic<'_> {
    /// What `decisions` set, unless some node has no hardware to run on.
    pub fn configuration(&self, decisions: &Decisions) -> Result<Configuration, String> {
        let (tenants, mut own) = (self.tenants(&decisions.solution), OwnPorts::default());
        let (seats, buffered) = (self.seats(decisions, &tenants)?, decisions.buffered.clone());
        let mut configuration = Configuration { seats, buffered, ..Configuration::default() };
        for (&site, group) in tenants.iter().flat_map(|(site, groups)| groups.iter().map(move |group| (site, group))) {
            self.hand_out_ports(site, group, &decisions.ports, &mut own);
            for &(node, position) in &group.inside {
                let producer = self.graph.nodes[node].operands[position].port();
                configuration.operands.extend(producer.map(|port| ((node, position), Channel::Inside(port))));
            }
        }
        self.ports.ids().for_each(|net| self.configure_net(net, decisions, &own, &mut configuration));
        Ok(configuration)
    }

    fn seats(
        &self,
        decisions: &Decisions,
        tenants: &BTreeMap<SiteId, Vec<Group>>,
    ) -> Result<IdVec<NodeId, Seat>, String> {
        let mut seats = self.graph.nodes.filled(None);
        for (&site, groups) in tenants.iter().filter(|it| it.1.len() <= self.problem.sites[*it.0].capacity as usize) {
            let Berth { component, interface, .. } = self.wiring.berths[site];
            for (group, way) in groups.iter().zip(self.assign_units(site, groups).unwrap_or_default()) {
                for (place, (&node, &latency)) in group.nodes.iter().zip(&way.latencies).enumerate() {
                    let memory = self.memory(site, node, &decisions.homes).filter(|_| self.is_access(node));
                    let latency = memory.map_or(latency, |memory| self.fabric.memories[memory].latency);
                    let row = decisions.contexts[node].or(interface.map(|it| it as u32)).unwrap_or(0);
                    let cell = way.cells.get(place).copied().unwrap_or(0);
                    seats[node] = Some(Seat { component, row, unit: way.unit, cell, latency, memory });
                }
            }
        }
        let seated = self.graph.nodes.iter().zip(seats.iter());
        seated.map(|(node, seat)| seat.ok_or_else(|| format!("`{}` has no seat that can run it", node.name))).collect()
    }

    /// Each pin's ports go to its nets in order, unless `chosen` says otherwise.
    fn hand_out_ports<'s>(&'s self, site: SiteId, group: &Group, chosen: &Inputs, own: &mut OwnPorts<'s>) {
        let berth = &self.wiring.berths[site];
        let hand_out = |ends: Vec<(Port, End)>, pins: &'s [Option<Vec<Chain>>]| {
            let mut nets = vec![Vec::new(); pins.len()];
            Vec::from_iter(ends.into_iter().filter_map(move |(port, end)| {
                let pin = usize::from(end.pin).min(pins.len() - 1);
                if !nets[pin].contains(&port) {
                    nets[pin].push(port);
                }
                Some(((port, end), pins[pin].as_ref()?.get(nets[pin].iter().position(|&net| net == port)?)?))
            }))
        };
        let [entering, leaving] = self.outside_ends(group);
        let departures = if chosen.is_empty() { Inputs::new() } else { self.departures(site, group, &[chosen]) };
        let departing = |(port, end): (Port, End)| {
            let input = departures.get(&(node(end.task), self.net_of(port)?))?;
            berth.inputs.iter().flatten().flatten().find(|chain| chain.to.1 == *input)
        };
        let operands = hand_out(entering, &berth.inputs).into_iter();
        own.operands.extend(operands.map(|(operand, in_order)| (operand, departing(operand).unwrap_or(in_order))));
        own.results.extend(hand_out(leaving, &berth.outputs).into_iter().map(|((port, _), chain)| (port, chain)));
    }

    fn configure_net(&self, net: NetId, decisions: &Decisions, own: &OwnPorts, configuration: &mut Configuration) {
        let (problem, solution, port) = (&self.problem, &decisions.solution, self.ports[net]);
        let origin = solution.origin(problem, problem.nets[net].source);
        let hop_into =
            |junction| solution.routes[net].iter().find(|hop| problem.resources[hop.resource].to == junction);
        // The input, of a switch or a site, by which the net enters a junction.
        let way_in = |junction: JunctionId| match hop_into(junction).filter(|_| Some(junction) != origin) {
            Some(&Hop { resource, tag }) => Some(match &self.wiring.paths[resource] {
                Path::Chain(chain) => Channel::Port(chain.to, tag.filter(|_| self.is_tagged(chain.to))),
                Path::Crosspoint(input, _) => Channel::Port(*input, tag),
                Path::Register(pe, register) => Channel::Register(*pe, *register),
            }),
            None => {
                own.results.get(&port).filter(|_| Some(junction) == origin).map(|chain| Channel::Port(chain.to, None))
            }
        };
        let mut results = Vec::from_iter(own.results.get(&port).map(|chain| Channel::Port(chain.from, None)));
        for &Hop { resource, tag } in &solution.routes[net] {
            let from = problem.resources[resource].from;
            match &self.wiring.paths[resource] {
                Path::Chain(chain) => {
                    let first =
                        tag.filter(|_| self.fabric.part(chain.from.0).outputs[chain.from.1 as usize].is_tagged());
                    self.configure_chain(chain, way_in(from), tag, configuration);
                    let is_result = Some(from) == origin && !matches!(self.fabric.body(chain.from.0), Body::Switch(_));
                    results.extend(is_result.then_some(Channel::Port(chain.from, first)));
                }
                Path::Register(pe, register) => {
                    results.extend((Some(from) == origin).then_some(Channel::Register(*pe, *register)))
                }
                Path::Crosspoint(..) => {}
            }
        }
        configuration.results.insert(port, results);

        for &reader in &self.nets[&port] {
            let (sink, is_inside) = (self.sink(reader), configuration.operands.contains_key(&reader));
            let Some(junction) = solution.destination(problem, sink).filter(|_| !is_inside) else { continue };
            let own = own.operands.get(&(port, sink));
            own.inspect(|chain| self.configure_chain(chain, way_in(junction), None, configuration));
            let channel = own.map(|chain| Channel::Port(chain.to, None)).or_else(|| way_in(junction));
            configuration.operands.extend(channel.map(|channel| (reader, channel)));
        }
    }

    fn configure_chain(
        &self,
        chain: &Chain,
        driver: Option<Channel<Input>>,
        tag: Tag,
        configuration: &mut Configuration,
    ) {
        let driver = if let Some(Channel::Port(input, arriving)) = driver { Some((input, arriving)) } else { None };
        if let Body::Switch(switch) = self.fabric.body(chain.from.0) {
            let output = (chain.from, switch.temporal.as_ref().and(tag));
            configuration.crosspoints.remove(&output);
            configuration.crosspoints.extend(driver.map(|(input, _)| (output, input)));
        }
        for &stage in &chain.stages {
            match self.fabric.body(stage) {
                Body::Boundary(Boundary::AddTag) => configuration.boundaries.extend([((stage, None), tag)]),
                Body::Boundary(Boundary::Retag { .. }) => {
                    configuration.boundaries.extend(driver.map(|(_, old)| ((stage, old), tag)))
                }
                _ => {}
            }
        }
    }

    pub(super) fn is_tagged(&self, Input(component, port): Input) -> bool {
        self.fabric.part(component).inputs[port as usize].is_tagged()
    }
}
