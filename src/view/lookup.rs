//! From the names in a mapping to what the page draws for them.

use std::collections::HashMap;

use loom_model::problem::ResourceId;
use loom_model::{Elastic, Id};
use serde::Serialize;

use super::netlist::Netlist;

pub(super) struct Lookup<'a> {
    elastic: &'a Elastic<'a>,
    netlist: &'a Netlist<'a>,
    pub(super) ops: HashMap<&'a str, usize>,
    pub(super) nets: HashMap<&'a str, usize>,
    /// The block of each site.
    pub(super) sites: HashMap<&'a str, usize>,
    resources: HashMap<&'a str, ResourceId>,
}

/// Something that is out of order. A name that the fabric lacks has neither a block nor a link.
#[derive(Serialize)]
pub(super) struct Outage {
    name: String,
    block: Option<usize>,
    link: Option<usize>,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(elastic @ Elastic { problem, .. }: &'a Elastic<'a>, netlist: &'a Netlist<'a>) -> Self {
        let sites = problem.sites.entries();
        Self {
            elastic,
            netlist,
            ops: problem.tasks.entries().map(|(id, it)| (&*it.name, id.index())).collect(),
            nets: problem.nets.entries().map(|(id, it)| (&*it.name, id.index())).collect(),
            sites: sites.filter_map(|(id, it)| Some((&*it.name, netlist.block(elastic.component(id))?))).collect(),
            resources: problem.resources.entries().map(|(id, it)| (&*it.name, id)).collect(),
        }
    }

    pub(super) fn link(&self, resource: &str) -> Option<usize> {
        self.netlist.link(*self.resources.get(resource)?)
    }

    /// A site or a resource that is inside a block is shown on that block, and a FIFO or a boundary on its link.
    pub(super) fn outage(&self, name: &str) -> Outage {
        let Self { elastic, netlist, .. } = self;
        let on_block = |block| Outage { name: name.into(), block, link: None };
        let on_link = |link| Outage { name: name.into(), block: None, link };
        if let Some(&block) = self.sites.get(name) {
            return on_block(Some(block));
        }
        if let Some(&resource) = self.resources.get(name) {
            return match elastic.components_along(resource)[..] {
                [only] => on_block(netlist.block(only)),
                _ => on_link(netlist.link(resource)),
            };
        }
        let component = elastic.fabric.components.entries().find(|(_, it)| it.name == name).map(|(id, _)| id);
        match component.and_then(|id| netlist.stage(id)) {
            Some(stage) => on_link(netlist.link_through(stage)),
            None => on_block(component.and_then(|id| netlist.block(id))),
        }
    }
}
