//! Taking a mapping's decisions to another graph and fabric.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use loom_model::{Elastic, Mapping};

use super::correspondence::{Correspondence, Names};

pub(crate) struct Carried {
    /// The old decisions under the new names, without whatever has no counterpart. It may be illegal.
    pub(crate) mapping: Mapping,
    /// The ops whose sites have no counterpart, each with the old name of its site.
    pub(crate) homeless: BTreeMap<String, String>,
    /// The nets that lost a link that has no counterpart. They keep the rest.
    pub(crate) severed: BTreeSet<String>,
    /// The old and new names that differ: of disabled resources, then of ops, and then of the sites, links, FIFOs and
    /// memories in use.
    pub(crate) renamed: Vec<(String, String)>,
}

/// `old` may be illegal or partial, and may have names that mean nothing, which count as having no counterpart.
pub(crate) fn carry(old: &Mapping, onto: &Elastic) -> Carried {
    Correspondence::new(old, onto).carry(old, onto)
}

fn find(names: &Names, old: &str) -> Option<String> {
    names.get(old).map(|&new| new.into())
}

impl Correspondence<'_> {
    /// Takes the same arguments as [`Correspondence::new`] did.
    pub(crate) fn carry(&self, old: &Mapping, onto: &Elastic) -> Carried {
        let Self { ops, nets, hardware, .. } = self;
        let mut mapping = old.clone();
        mapping.graph.clone_from(onto.graph);
        if !self.is_same_hardware() || onto.fabric.device.is_some() {
            mapping.fabric.clone_from(onto.fabric);
        }
        mapping.fabric.name.clone_from(&onto.fabric.name);

        let placed = || old.placement.iter().filter_map(|(op, site)| Some((find(ops, op)?, site)));
        mapping.placement = placed().filter_map(|(op, site)| Some((op, find(&hardware.sites, site)?))).collect();
        let lost = placed().filter(|(_, site)| !hardware.sites.contains_key(*site));
        let homeless = BTreeMap::from_iter(lost.map(|(op, site)| (op, site.clone())));
        let housed = |op: &String| find(ops, op).filter(|op| !homeless.contains_key(op));
        mapping.fused = old.fused.iter().filter_map(|group| group.iter().map(|op| find(ops, op)).collect()).collect();
        mapping.contexts = old.contexts.iter().filter_map(|(op, &row)| Some((housed(op)?, row))).collect();
        let ports = old.ports.iter().filter_map(|(op, ports)| {
            let site = old.placement.get(op)?;
            let ports = ports.iter().filter_map(|(net, &port)| Some((find(nets, net)?, self.input(site, port)?)));
            Some((housed(op)?, ports.collect()))
        });
        mapping.ports = ports.collect();
        mapping.ports.retain(|_, ports| !ports.is_empty());

        let routed = || old.routes.iter().filter_map(|(net, links)| Some((find(nets, net)?, links)));
        let link = |link: &String| find(&hardware.links, link);
        mapping.routes = routed().map(|(net, links)| (net, links.iter().filter_map(link).collect())).collect();
        let severed = routed().filter(|(net, links)| mapping.routes[net].len() < links.len()).map(|it| it.0).collect();
        let tags = old.tags.iter().filter_map(|(net, tags)| {
            Some((find(nets, net)?, tags.iter().filter_map(|(name, &tag)| Some((link(name)?, tag))).collect()))
        });
        mapping.tags = tags.collect();
        mapping.tags.retain(|_, tags| !tags.is_empty());
        let ages = old.ages.iter().filter_map(|(net, ages)| {
            Some((find(nets, net)?, ages.iter().filter_map(|(name, ages)| Some((link(name)?, ages.clone()))).collect()))
        });
        mapping.ages = ages.collect();
        mapping.ids = old.ids.iter().filter_map(|(net, &id)| Some((find(nets, net)?, id))).collect();
        mapping.switches.0.retain(|&tile, _| onto.fabric.device.as_ref().is_some_and(|it| it.has(tile)));
        mapping.schedule = old.schedule.iter().filter_map(|(op, &cycle)| Some((find(ops, op)?, cycle))).collect();

        mapping.buffered = old.buffered.iter().filter_map(|fifo| find(&hardware.components, fifo)).collect();
        let home =
            |(array, memory): (&String, &String)| find(&self.arrays, array).zip(find(&hardware.memories, memory));
        mapping.arrays = old.arrays.iter().filter_map(home).collect();
        mapping.disabled = old.disabled.iter().filter_map(|name| hardware.any(name).map(Into::into)).collect();
        Carried { mapping, homeless, severed, renamed: self.renamed(old) }
    }

    fn renamed(&self, old: &Mapping) -> Vec<(String, String)> {
        let hardware = &self.hardware;
        let used = (old.graph.nodes.iter().map(|node| (&node.name, &self.ops)))
            .chain(old.placement.values().map(|site| (site, &hardware.sites)))
            .chain(old.routes.values().flatten().map(|link| (link, &hardware.links)))
            .chain(old.buffered.iter().map(|fifo| (fifo, &hardware.components)))
            .chain(old.arrays.values().map(|memory| (memory, &hardware.memories)));
        let mut seen = HashSet::new();
        let faults = old.disabled.iter().filter_map(|old| Some((old.as_str(), hardware.any(old)?)));
        faults
            .chain(used.filter_map(|(old, names)| Some((old.as_str(), *names.get(old)?))))
            .filter(|&(old, new)| old != new && seen.insert((old, new)))
            .map(|(old, new)| (old.into(), new.into()))
            .collect()
    }
}
