//! From what each part can run to the problem's kinds, tasks, fusions and rivals.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::matching::{Group, Way};
use super::{Elastic, chains, clocking, task};
use crate::dataflow::Port;
use crate::fabric::{Body, PartId};
use crate::problem::{End, Fusion, Kind, KindId, SiteId, Task};

/// Sites that can run the same groups: the part, the interface, and the input pins and output pins.
type SiteClass = (PartId, Option<usize>, [Pins; 2]);
/// The number and width of each pin's ports, where routes leave those out.
type Pins = Vec<Option<(usize, u32)>>;

impl Elastic<'_> {
    fn can_seat(&self, group: &Group, ends: &[Vec<(Port, End)>; 2], (part, _, pins): &SiteClass, site: SiteId) -> bool {
        if self.fabric.clock.is_some() {
            let runs = |node| clocking::can_run(&self.fabric.parts[*part], &self.graph.nodes[node]);
            return matches!(group.nodes[..], [node] if runs(node));
        }
        let has_ports = |(ends, pins): (&Vec<(Port, End)>, &Pins)| {
            pins.iter().enumerate().all(|(pin, ports)| {
                let here = || ends.iter().filter(|(_, end)| usize::from(end.pin).min(pins.len() - 1) == pin);
                ports.is_none_or(|(count, bits)| {
                    BTreeSet::from_iter(here().map(|(port, _)| port)).len() <= count
                        && here().all(|(_, end)| end.bits <= bits)
                })
            })
        };
        let takes_any =
            matches!(&self.fabric.parts[*part].body, Body::Pe(pe) if pe.any_operands) && self.graph.is_bare();
        let mut accesses = group.nodes.iter().filter(|&&node| self.is_access(node));
        self.matches.get(group).is_some_and(|parts| parts.contains_key(part))
            && (takes_any || ends.iter().zip(pins).all(has_ports))
            && accesses.all(|&it| {
                self.interfaces(site, it)
                    .is_none_or(|all| all.iter().flatten().any(|&memory| self.may_hold(memory, it)))
            })
    }

    fn site_classes(&self) -> IndexMap<SiteClass, Vec<SiteId>> {
        let mut classes = IndexMap::<SiteClass, Vec<SiteId>>::new();
        for (site, berth) in self.wiring.berths.entries() {
            let pins = [&berth.inputs, &berth.outputs].map(|pins| {
                let size =
                    |ports: &Vec<chains::Chain>| (ports.len(), ports.first().map_or(0, |it| it.bits(self.fabric)));
                Vec::from_iter(pins.iter().map(|ports| ports.as_ref().map(size)))
            });
            classes
                .entry((self.fabric.components[berth.component].part, berth.interface, pins))
                .or_default()
                .push(site);
        }
        classes
    }

    /// Where the same nodes fuse in two ways, a site keeps only the way with more inside, so that the nodes and the
    /// site name the fusion.
    pub(super) fn add_tasks_and_fusions(&mut self) {
        let (classes, is_bare) = (self.site_classes(), self.graph.is_bare());
        let has_shared_units = self.wiring.berths.ids().any(|site| self.shares_configuration(site));
        let mut fusions =
            Vec::from_iter(self.matches.keys().filter(|it| it.nodes.len() > 1 || !it.inside.is_empty()).cloned());
        fusions.sort_by_key(|group| (group.nodes.clone(), usize::MAX - group.inside.len()));

        let (mut known, mut named) = (BTreeMap::new(), BTreeSet::new());
        let groups = self.graph.nodes.ids().map(Group::of).map(|group| (group, false));
        for (group, is_fusion) in groups.chain(fusions.into_iter().map(|group| (group, true))) {
            let ends = self.outside_ends(&group);
            let mut able = Vec::from_iter(
                (0..)
                    .zip(&classes)
                    .filter(|(_, (class, sites))| self.can_seat(&group, &ends, class, sites[0]))
                    .map(|(index, _)| index),
            );
            able.retain(|&class: &usize| !is_fusion || named.insert((group.nodes.clone(), class)));
            if is_fusion && able.is_empty() {
                continue;
            }
            let node = &self.graph.nodes[group.nodes[0]];
            let op = if is_bare { self.fabric.clock.and_then(|_| node.labelled_access()) } else { Some(node.op) };
            let name = op.map(|op| op.class().to_string()).unwrap_or_default();
            let setting = has_shared_units.then(|| self.setting(&group));
            let kind = *known.entry((name, able, setting)).or_insert_with_key(|(name, able, _)| {
                let sites = BTreeSet::from_iter(able.iter().flat_map(|&class| &classes[class]).copied());
                self.examples.push(group.clone());
                self.problem.kinds.push(Kind { name: name.clone(), sites: sites.into_iter().collect() })
            });
            if is_fusion {
                self.problem.fusions.push(self.fusion(&group, kind));
                self.fused.push(group);
            } else {
                self.problem.tasks.push(Task { name: self.graph.nodes[group.nodes[0]].name.clone(), kind });
            }
        }
    }

    fn fusion(&self, group: &Group, kind: KindId) -> Fusion {
        let served = group.inside.iter().filter_map(|&(node, position)| {
            let port = self.graph.nodes[node].operands[position].port()?;
            let is_served = self.nets[&port].iter().all(|reader| reader.0 != node || group.inside.contains(reader));
            is_served.then_some((self.net_of(port)?, task(node)))
        });
        Fusion { tasks: group.nodes.iter().copied().map(task).collect(), kind, inside: served.collect() }
    }

    pub(super) fn shares_configuration(&self, site: SiteId) -> bool {
        matches!(self.fabric.body(self.component(site)), Body::Pe(pe) if pe.temporal.is_some_and(|it| it.shared_configuration))
    }

    /// Groups with equal settings can share a unit that has one configuration.
    pub(super) fn setting(&self, group: &Group) -> String {
        let place = |node| group.nodes.iter().position(|&it| it == node);
        let ops = Vec::from_iter(group.nodes.iter().map(|&node| self.graph.nodes[node].op.to_string()));
        let inside = Vec::from_iter(group.inside.iter().map(|&(node, position)| (place(node), position)));
        let units = self
            .matches
            .get(group)
            .into_iter()
            .flatten()
            .flat_map(|(part, ways)| ways.iter().map(move |way| (part, way.unit)));
        format!("{ops:?}{inside:?}{:?}", Vec::from_iter(units))
    }

    pub(super) fn ways(&self, group: &Group, site: SiteId) -> &[Way] {
        let part = self.fabric.components[self.component(site)].part;
        self.matches.get(group).and_then(|parts| parts.get(&part)).map_or(&[], Vec::as_slice)
    }

    /// The kinds whose settings differ, and to which `unit_of` gives the same unit.
    pub(super) fn rivals(
        &self,
        unit_of: impl Fn(KindId, &[Way]) -> Option<usize>,
    ) -> BTreeSet<(SiteId, KindId, KindId)> {
        let mut rivals = BTreeSet::new();
        for site in self.wiring.berths.ids().filter(|&site| self.shares_configuration(site)) {
            let claims = self
                .examples
                .entries()
                .filter_map(|(kind, it)| Some((kind, unit_of(kind, self.ways(it, site))?, self.setting(it))));
            let claims = Vec::from_iter(claims);
            for (position, (second, unit, setting)) in claims.iter().enumerate() {
                let clashing = claims[..position].iter().filter(|other| other.1 == *unit && other.2 != *setting);
                rivals.extend(clashing.map(|&(first, ..)| (site, first, *second)));
            }
        }
        rivals
    }
}
