//! From a configuration back to the decisions that give it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::configuration::{Channel, Configuration, Tag};
use super::wiring::Path;
use super::{Decisions, Elastic, Inputs};
use crate::dataflow::{NodeId, Op, Port};
use crate::fabric::{Body, Boundary, Consumers, Input, Output};
use crate::problem::{FusionId, Hop, ResourceId, SiteId};
use crate::{Fabric, Solution};

impl Configuration {
    /// Each output that a result's tokens pass, with their tag there. Only a ring of settings can bring one twice.
    pub fn course(&self, fabric: &Fabric, consumers: &Consumers, port: Port) -> BTreeSet<(Output, Tag)> {
        let first =
            |channel: &Channel<Output>| if let Channel::Port(it, tag) = *channel { Some((it, tag)) } else { None };
        let mut open = Vec::from_iter(self.results.get(&port).into_iter().flatten().filter_map(first));
        let mut course = BTreeSet::new();
        while let Some((output, tag)) = open.pop() {
            let is_new = course.insert((output, tag));
            let Some(input @ Input(id, _)) = consumers[output.0][output.1 as usize].filter(|_| is_new) else {
                continue;
            };
            match fabric.body(id) {
                Body::Fifo(_) => open.push((Output(id, 0), tag)),
                Body::Boundary(Boundary::DropTag) => open.push((Output(id, 0), None)),
                Body::Boundary(_) => open.extend(self.boundaries.get(&(id, tag)).map(|&tag| (Output(id, 0), tag))),
                Body::Switch(_) => {
                    let outputs = (0..consumers[id].len() as u32).map(|port| Output(id, port));
                    open.extend(outputs.filter(|&it| self.driver(fabric, it, tag) == Some(input)).map(|it| (it, tag)));
                }
                Body::Pe(_) | Body::MemoryEngine(_) | Body::Host => {}
            }
        }
        course
    }

    /// The input from which a switch's output takes tokens with this tag.
    fn driver(&self, fabric: &Fabric, output: Output, tag: Tag) -> Option<Input> {
        let Body::Switch(switch) = fabric.body(output.0) else { return None };
        self.crosspoints.get(&(output, switch.temporal.as_ref().and(tag))).copied()
    }
}

impl Elastic<'_> {
    /// The decisions whose [`Elastic::configuration`] this is, if any are. Of a seat, it reads the component, the row and
    /// the memory.
    pub fn decisions_of(&self, configuration: &Configuration) -> Decisions {
        let Configuration { seats, operands, buffered, .. } = configuration;
        let sites = Vec::from_iter(seats.ids().map(|node| self.site_of(node, configuration)));
        let contexts = seats.iter().zip(&sites).map(|(seat, &site)| self.rows(site?).map(|_| seat.row)).collect();
        let homes = self.graph.nodes.iter().zip(seats.iter()).filter_map(|(node, seat)| {
            node.array.zip(seat.memory.filter(|&memory| self.fabric.memories[memory].local_bytes.is_some()))
        });
        let port = |(&(node, position), channel): (&(NodeId, usize), &Channel<Input>)| {
            let Channel::Port(Input(_, input), None) = *channel else { return None };
            let net = self.net_of(self.graph.nodes[node].operands.get(position)?.port()?)?;
            self.inputs(sites[crate::Id::index(node)]?).contains(&input).then_some(((node, net), input))
        };
        let ports = Inputs::from_iter(operands.iter().filter_map(port));
        let solution = Solution {
            cover: self.cover_of(configuration, &sites),
            placement: sites.into_iter().collect(),
            routes: self.routes_of(configuration).collect(),
            flags: BTreeSet::new(),
            timetable: None,
        };
        Decisions {
            solution,
            contexts,
            ports,
            buffered: buffered.clone(),
            homes: homes.collect(),
            packets: Default::default(),
        }
    }

    fn site_of(&self, node: NodeId, configuration: &Configuration) -> Option<SiteId> {
        let seat = configuration.seats[node];
        let here = self.wiring.berths.entries().filter(|(_, berth)| berth.component == seat.component);
        let mut here = here.filter(|(_, berth)| berth.interface.is_none_or(|it| it == seat.row as usize));
        // The host's second site is for `finish`.
        let is_finish = *self.fabric.body(seat.component) == Body::Host && self.graph.nodes[node].op != Op::Start;
        here.nth(is_finish.into()).map(|(site, _)| site)
    }

    /// The nodes of one row are a fusion, as is a node that feeds itself inside its unit.
    fn cover_of(
        &self,
        Configuration { seats, operands, .. }: &Configuration,
        sites: &[Option<SiteId>],
    ) -> Vec<FusionId> {
        let mut rows = BTreeMap::<_, Vec<NodeId>>::new();
        seats
            .entries()
            .zip(sites)
            .for_each(|((node, seat), site)| rows.entry((site, seat.row)).or_default().push(node));
        let inside = operands.iter().filter(|(_, channel)| matches!(channel, Channel::Inside(_)));
        let inside = BTreeSet::from_iter(inside.map(|(&operand, _)| operand));
        let fusion = |nodes: &Vec<NodeId>| {
            let own = || inside.iter().filter(|(node, _)| nodes.contains(node));
            self.fused.entries().find(|(_, it)| it.nodes == *nodes && it.inside.iter().eq(own())).map(|(id, _)| id)
        };
        rows.values().filter_map(fusion).collect()
    }

    fn routes_of<'s>(&'s self, configuration: &'s Configuration) -> impl Iterator<Item = Vec<Hop>> + 's {
        let inputs_of = |Output(id, port): Output| match self.fabric.body(id) {
            Body::Switch(switch) => switch.connectivity.as_ref().map(|rows| &rows[port as usize]),
            _ => None,
        };
        let (mut chains, mut crosspoints, mut registers) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (resource, path) in self.wiring.paths.entries() {
            match path {
                Path::Chain(chain) => _ = chains.insert(chain.from, (resource, chain)),
                &Path::Crosspoint(input, to) => {
                    _ = crosspoints.insert((input, inputs_of(Output(input.0, to))), resource)
                }
                &Path::Register(pe, register) => _ = registers.insert((pe, register), resource),
            }
        }
        self.ports.iter().map(move |&port| {
            let course = configuration.course(self.fabric, &self.consumers, port);
            let tags = HashMap::<Output, Tag>::from_iter(course.iter().copied());
            let mut hops = BTreeMap::<ResourceId, Tag>::new();
            for &(output, tag) in &course {
                if let Some(&(resource, chain)) = chains.get(&output) {
                    let later = || chain.stages.iter().find_map(|&stage| *tags.get(&Output(stage, 0))?);
                    hops.insert(resource, tag.or_else(later));
                }
                let driver = configuration.driver(self.fabric, output, tag);
                hops.extend(driver.and_then(|input| crosspoints.get(&(input, inputs_of(output)))).map(|&it| (it, tag)));
            }
            for channel in configuration.results.get(&port).into_iter().flatten() {
                if let Channel::Register(pe, register) = *channel {
                    hops.extend(registers.get(&(pe, register)).map(|&resource| (resource, None)));
                }
            }
            hops.into_iter().map(|(resource, tag)| Hop { resource, tag }).collect()
        })
    }
}
