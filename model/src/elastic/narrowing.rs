//! Problems for a search to work on. They add what the lowering leaves to the last checks, and so prove nothing.

use std::collections::BTreeMap;

use super::matching::Group;
use super::wiring::Path;
use super::{Elastic, Subject, node};
use crate::dataflow::NodeId;
use crate::fabric::{Body, MemoryId, QueueSharing};
use crate::problem::{Problem, SiteId};

/// The local memory of each array that is in one, by its parameter.
pub type Homes = BTreeMap<u32, MemoryId>;

/// The most operands of any op.
const OPERANDS: u32 = 3;

impl Elastic<'_> {
    /// The problems to try in turn, each with the homes that it assumes.
    ///
    /// The first puts local arrays in quicker memories, and shares nothing that could let one net hold up another.
    /// The second, where it differs, is as wide as it can be.
    ///
    /// `former` are the homes of an earlier mapping, which the first keeps where it can.
    pub fn narrowed(&self, former: Option<&Homes>) -> Vec<(Problem, Homes)> {
        let mut problems = Vec::from([true, false].map(|is_cautious| {
            let prefers = |array, memory| is_cautious && former.is_none_or(|it| it.get(&array) == Some(&memory));
            let (mut problem, homes) = (self.problem.clone(), self.homes(prefers, former.is_some()));
            problem.rivals = self.rivals(|kind, ways| Some(ways.get(crate::Id::index(kind) % ways.len().max(1))?.unit));
            self.keep_sites_that_serve(&mut problem, &homes);
            if is_cautious {
                self.give_each_net_slots(&mut problem);
            }
            (problem, homes)
        }));
        problems.dedup();
        problems
    }

    /// Each array goes to the quickest local memory with room that enough sites reach, unless it is as well outside and has
    /// not been there before. Those that a constraint has a say on are left to it, and may need any memory's room.
    fn homes(&self, prefers: impl Fn(u32, MemoryId) -> bool, is_former: bool) -> Homes {
        let (memories, mut homes) = (&self.fabric.memories, Homes::new());
        let outside = memories.iter().filter(|it| it.local_bytes.is_none()).map(|it| it.latency).min();
        let (spoken_for, free): (Vec<_>, Vec<_>) =
            (0..).zip(&self.graph.parameters).partition(|&(array, _)| self.has_say_on_home(array));
        let reserved = spoken_for.iter().filter_map(|(_, it)| it.local_bytes).fold(0, u64::saturating_add);
        let mut room = memories.map(|memory| memory.local_bytes.unwrap_or(0).saturating_sub(reserved));
        for (array, parameter) in free {
            let is_named_alone = self.graph.parameters.iter().filter(|it| it.name == parameter.name).count() == 1;
            let Some(bytes) = parameter.local_bytes.filter(|_| is_named_alone) else { continue };
            let accesses =
                Vec::from_iter(self.graph.nodes.ids().filter(|&it| self.graph.nodes[it].array == Some(array)));
            let is_reached = |memory, access: NodeId| {
                let sites = self.problem.sites_in_any_cover(super::task(access));
                sites.into_iter().any(|site| self.reach(site, access).is_some_and(|all| all.contains(&memory)))
            };
            let suits = |&memory: &MemoryId| {
                outside
                    .is_none_or(|latency| prefers(array, memory) && (is_former || memories[memory].latency < latency))
                    && memories[memory].local_bytes.is_some()
                    && room[memory] >= bytes
                    && accesses.iter().all(|&access| is_reached(memory, access))
            };
            if let Some(home) = memories.ids().filter(suits).min_by_key(|&memory| memories[memory].latency) {
                room[home] -= bytes;
                homes.insert(array, home);
            }
        }
        homes
    }

    fn has_say_on_home(&self, array: u32) -> bool {
        self.flags.speak_of(Subject::Home(array))
    }

    /// The memory that serves an access on a site of an engine.
    pub(super) fn memory(&self, site: SiteId, access: NodeId, homes: &Homes) -> Option<MemoryId> {
        let (reached, memories) = (self.reach(site, access)?.into_iter(), &self.fabric.memories);
        let home = self.graph.nodes[access].array.and_then(|array| homes.get(&array));
        let serves = |memory: &MemoryId| home.map_or(memories[*memory].local_bytes.is_none(), |home| home == memory);
        reached.filter(serves).min_by_key(|&memory| memories[memory].latency)
    }

    /// Drops the sites from which an access cannot reach its array, or whose one store cannot hold an op's operands.
    fn keep_sites_that_serve(&self, problem: &mut Problem, homes: &Homes) {
        problem.narrow_kinds(|tasks, fusion, sites| {
            let group = fusion.map_or_else(|| Group::of(node(tasks[0])), |it| self.fused[it].clone());
            let operands = self.outside_ends(&group)[0].len() as u32;
            let is_served = |site, access: NodeId| {
                self.graph.nodes[access].array.is_some_and(|array| self.has_say_on_home(array))
                    || self.memory(site, access, homes).is_some()
            };
            let serves = |&site: &SiteId| match self.fabric.body(self.component(site)) {
                Body::Pe(pe) => pe
                    .temporal
                    .is_none_or(|it| it.operand_sharing != QueueSharing::AllFuShare || operands <= it.operand_slots),
                Body::MemoryEngine(_) => group.nodes.iter().all(|&it| !self.is_access(it) || is_served(site, it)),
                _ => true,
            };
            Some(sites.iter().copied().filter(serves).collect())
        });
    }

    fn give_each_net_slots(&self, problem: &mut Problem) {
        for (resource, path) in problem.resources.iter_mut().zip(self.wiring.paths.iter()) {
            if let Path::Chain(chain) = path {
                resource.capacity = resource.capacity.min(chain.safe_capacity(self.fabric).unwrap_or(u32::MAX));
            }
        }
        for (site, berth) in problem.sites.iter_mut().zip(self.wiring.berths.iter()) {
            if let Body::Pe(pe) = self.fabric.body(berth.component)
                && let Some(schedule) = pe.temporal.filter(|it| it.operand_sharing == QueueSharing::AllFuShare)
            {
                site.capacity = site.capacity.min((schedule.operand_slots / OPERANDS).max(1));
            }
        }
    }
}
