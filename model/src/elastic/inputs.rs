//! Which input of a spatial PE each net takes, where routes leave that out.
//!
//! Those that the decisions name come first. Each other net takes the input of its place in operand order if that is
//! free, and else the first that is.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::matching::Group;
use super::{Decisions, Elastic, node};
use crate::Violation;
use crate::dataflow::NodeId;
use crate::fabric::Body;
use crate::problem::{NetId, SiteId};

/// An input of its PE, for a node and a net that it reads.
pub type Inputs = BTreeMap<(NodeId, NetId), u32>;

impl Elastic<'_> {
    /// The inputs among which a site's nets can choose. A memory engine's go by role, and the textbook's PE has no
    /// particular ones for a bare graph.
    pub(crate) fn inputs(&self, site: SiteId) -> Vec<u32> {
        let has_none =
            matches!(self.fabric.body(self.component(site)), Body::Pe(pe) if pe.any_operands && self.graph.is_bare());
        match &self.wiring.berths[site].inputs[..] {
            [Some(chains)] if !has_none => chains.iter().map(|chain| chain.to.1).collect(),
            _ => Vec::new(),
        }
    }

    /// The nets that enter a group in operand order, each with the nodes that read it.
    pub(super) fn entering(&self, group: &Group) -> IndexMap<NetId, Vec<NodeId>> {
        let (mut nets, [ends, _]) = (IndexMap::<_, Vec<_>>::new(), self.outside_ends(group));
        for (net, reader) in ends.into_iter().filter_map(|(port, end)| Some((self.net_of(port)?, node(end.task)))) {
            nets.entry(net).or_default().push(reader);
        }
        nets
    }

    /// An input for each net that enters a group. Each round of `wishes` is granted as far as it can be, in turn.
    pub(super) fn seat_nets(&self, site: SiteId, group: &Group, wishes: &[&Inputs]) -> Inputs {
        let inputs = self.inputs(site);
        if inputs.is_empty() {
            return Inputs::new();
        }
        let (nets, mut taken) = (self.entering(group), BTreeMap::<NetId, u32>::new());
        let wished = wishes.iter().flat_map(|wishes| {
            nets.iter().flat_map(move |(&net, readers)| {
                readers.iter().filter_map(move |&it| Some((net, *wishes.get(&(it, net))?)))
            })
        });
        let in_order = nets.keys().copied().zip(inputs.iter().copied());
        let any = nets.keys().flat_map(|&net| inputs.iter().map(move |&input| (net, input)));
        for (net, input) in wished.chain(in_order).chain(any) {
            if inputs.contains(&input) && !taken.values().any(|&it| it == input) {
                taken.entry(net).or_insert(input);
            }
        }
        taken.into_iter().flat_map(|(net, input)| nets[&net].iter().map(move |&it| ((it, net), input))).collect()
    }

    /// The same, less those that operand order gives.
    pub(super) fn departures(&self, site: SiteId, group: &Group, wishes: &[&Inputs]) -> Inputs {
        let (mut taken, in_order) = (self.seat_nets(site, group, wishes), self.seat_nets(site, group, &[]));
        taken.retain(|reading, input| in_order.get(reading) != Some(input));
        taken
    }

    /// Every input that is taken by choice or by operand order.
    pub(crate) fn inputs_taken(&self, decisions: &Decisions) -> Inputs {
        let tenants = self.tenants(&decisions.solution);
        let seated = tenants.iter().flat_map(|(&site, groups)| groups.iter().map(move |group| (site, group)));
        seated.flat_map(|(site, group)| self.seat_nets(site, group, &[&decisions.ports])).collect()
    }

    /// The ports as a mapping stores them, so that equal choices are equal entries. A group with a bad one keeps its own.
    pub(crate) fn stored_ports(&self, decisions: &Decisions) -> Inputs {
        let mut stored = Inputs::new();
        let tenants = if decisions.ports.is_empty() { BTreeMap::new() } else { self.tenants(&decisions.solution) };
        for (site, group) in tenants.iter().flat_map(|(&site, groups)| groups.iter().map(move |group| (site, group))) {
            match self.port_violations(site, group, &decisions.ports).is_empty() {
                true => stored.extend(self.departures(site, group, &[&decisions.ports])),
                false => stored.extend(named_for(group, &decisions.ports)),
            }
        }
        stored
    }

    pub(super) fn port_violations(&self, site: SiteId, group: &Group, ports: &Inputs) -> Vec<Violation> {
        let mut refused = Vec::from_iter(named_for(group, ports));
        if !refused.is_empty() {
            let taken = self.seat_nets(site, group, &[ports]);
            refused.retain(|(reading, input)| taken.get(reading) != Some(input));
        }
        let violation = |((node, net), input): ((NodeId, NetId), u32)| {
            let (task, net) = (self.graph.nodes[node].name.clone(), self.problem.nets[net].name.clone());
            Violation::BadPort { task, net, input }
        };
        refused.into_iter().map(violation).collect()
    }
}

fn named_for<'a>(group: &'a Group, ports: &'a Inputs) -> impl Iterator<Item = ((NodeId, NetId), u32)> + 'a {
    let of = |&node: &NodeId| ports.range((node, crate::Id::new(0))..).take_while(move |((it, _), _)| *it == node);
    group.nodes.iter().flat_map(of).map(|(&reading, &input)| (reading, input))
}
