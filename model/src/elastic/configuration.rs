//! What decisions set in the hardware: each crosspoint, tag, operand source and result destination.
//!
//! A setting has one value, so where two nets claim it the later one wins. The decisions need not be legal.

use std::collections::{BTreeMap, HashMap};

use super::chains::Chain;
use super::matching::Group;
use super::wiring::Path;
use super::{Decisions, Elastic, Inputs, node};
use crate::dataflow::{NodeId, Port};
use crate::fabric::{Body, Boundary, ComponentId, Input, Output};
use crate::problem::{End, Hop, JunctionId, NetId, SiteId};

type Tag = Option<u32>;

#[derive(Default)]
pub(super) struct Configuration {
    /// The input that drives each switch output: for each tag, if the switch is temporal.
    pub(super) crosspoints: BTreeMap<(Output, Tag), Input>,
    /// What a boundary makes of each tag, or of none.
    pub(super) boundaries: BTreeMap<(ComponentId, Tag), Tag>,
    pub(super) results: BTreeMap<Port, Vec<Channel<Output>>>,
    pub(super) operands: BTreeMap<(NodeId, usize), Channel<Input>>,
}

/// Where a result goes, or where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel<End> {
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
    pub(super) fn configure(&self, decisions: &Decisions, tenants: &BTreeMap<SiteId, Vec<Group>>) -> Configuration {
        let (mut configuration, mut own) = (Configuration::default(), OwnPorts::default());
        for (&site, group) in tenants.iter().flat_map(|(site, groups)| groups.iter().map(move |group| (site, group))) {
            self.hand_out_ports(site, group, &decisions.ports, &mut own);
            for &(node, position) in &group.inside {
                let producer = self.graph.nodes[node].operands[position].port();
                configuration.operands.extend(producer.map(|port| ((node, position), Channel::Inside(port))));
            }
        }
        self.ports.ids().for_each(|net| self.configure_net(net, decisions, &own, &mut configuration));
        configuration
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
                Path::Crosspoint(input) => Channel::Port(*input, tag),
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
                Path::Crosspoint(_) => {}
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
