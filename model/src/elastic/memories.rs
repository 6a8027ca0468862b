//! Which memories an access can reach from a site.

use super::Elastic;
use super::wiring::Berth;
use crate::dataflow::{NodeId, Op};
use crate::fabric::{Body, MemoryId};
use crate::problem::SiteId;

impl Elastic<'_> {
    pub(super) fn is_access(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node].op, Op::Load(_) | Op::Store(_))
    }

    /// The size of the local array that an access is to.
    fn local_bytes(&self, access: NodeId) -> Option<u64> {
        self.graph.parameters.get(self.graph.nodes[access].array? as usize)?.local_bytes
    }

    pub(super) fn may_hold(&self, memory: MemoryId, access: NodeId) -> bool {
        self.fabric.memories[memory]
            .local_bytes
            .is_none_or(|room| self.local_bytes(access).is_some_and(|it| it <= room))
    }

    /// For each interface that an access on a site of an engine may be issued on, the memories that it reaches.
    pub(super) fn interfaces(&self, site: SiteId, access: NodeId) -> Option<&[Vec<MemoryId>]> {
        let Berth { component, interface, .. } = self.wiring.berths[site];
        let Body::MemoryEngine(engine) = self.fabric.body(component) else { return None };
        Some(match (interface, self.graph.nodes[access].op) {
            (Some(one), _) => std::slice::from_ref(engine.loads.iter().chain(&engine.stores).nth(one)?),
            (None, Op::Load(_)) => &engine.loads,
            (None, _) => &engine.stores,
        })
    }

    /// The memories that all of those reach. A mapping does not say which interface issues a row.
    pub(super) fn reach(&self, site: SiteId, access: NodeId) -> Option<Vec<MemoryId>> {
        let interfaces = self.interfaces(site, access)?;
        let is_reached = |memory: &MemoryId| interfaces.iter().all(|it| it.contains(memory));
        Some(interfaces.iter().take(1).flatten().copied().filter(is_reached).collect())
    }

    /// Whether an access on a site could be served, if its array were in this local memory or else outside.
    pub(crate) fn reaches(&self, site: SiteId, access: NodeId, home: Option<MemoryId>) -> bool {
        let serves = |&it: &MemoryId| home.map_or(self.fabric.memories[it].local_bytes.is_none(), |home| home == it);
        !self.is_access(access) || self.reach(site, access).is_none_or(|reached| reached.iter().any(serves))
    }
}
