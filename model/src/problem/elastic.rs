//! The lowering of a dataflow graph on an elastic fabric.

use std::collections::BTreeMap;

use super::{JunctionId, Kind, Net, Problem, Resource, Site, SiteId, Task, TaskId};
use crate::fabric::{PeId, SwitchId};
use crate::{Dataflow, Fabric, Id, IdVec};

impl Problem {
    /// Nodes become tasks, PEs sites, switches junctions and links resources, each at the same index.
    pub fn elastic(graph: &Dataflow, fabric: &Fabric) -> Self {
        let junction = |switch: SwitchId| JunctionId::new(switch.index());
        let resources = fabric.links.iter().map(|link| Resource {
            name: link.name.clone(),
            from: junction(link.from),
            to: junction(link.to),
            capacity: 1,
            tags: None,
        });
        let sites = fabric.pes.iter().map(|pe| Site {
            name: pe.name.clone(),
            input: junction(pe.switch),
            output: junction(pe.switch),
            capacity: 1,
        });
        let (mut kinds, mut kind_of_unit) = (IdVec::default(), BTreeMap::new());
        let tasks = graph.nodes.iter().map(|node| {
            let unit = node.op.unit();
            let kind = *kind_of_unit.entry(unit).or_insert_with(|| {
                let able = fabric.pes.ids().filter(|&pe| fabric.latency(pe, unit).is_some());
                let name = if graph.is_bare() { String::new() } else { unit.to_string() };
                kinds.push(Kind { name, sites: able.map(|pe: PeId| SiteId::new(pe.index())).collect() })
            });
            Task { name: node.name.clone(), kind }
        });
        Self {
            junctions: fabric.switches.iter().map(|switch| switch.name.clone()).collect(),
            resources: resources.collect(),
            sites: sites.collect(),
            tasks: tasks.collect(),
            kinds,
            nets: nets(graph).collect(),
        }
    }
}

/// A node's own operands are served by its switch, so it is no sink of its own nets.
fn nets(graph: &Dataflow) -> impl Iterator<Item = Net> {
    graph.nets().into_iter().map(|(port, readers)| {
        let source = TaskId::new(port.0.index());
        let mut sinks: Vec<_> = readers.iter().map(|(node, _)| TaskId::new(node.index())).collect();
        sinks.retain(|&sink| sink != source);
        sinks.dedup();
        Net { name: graph.net_name(port), source, sinks }
    })
}
