//! Problems for a search to work on. They add what the lowering leaves to the last checks, and so prove nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::Elastic;
use super::matching::Group;
use super::wiring::Path;
use crate::dataflow::NodeId;
use crate::fabric::{Body, MemoryId, QueueSharing};
use crate::problem::{Kind, KindId, Problem, SiteId};

/// The local memory of each array that is in one, by its parameter.
pub type Homes = BTreeMap<u32, MemoryId>;

/// The most operands of any op.
const OPERANDS: u32 = 3;

impl Elastic<'_> {
    /// The problems to try in turn, each with the homes that it assumes.
    ///
    /// The first puts local arrays in quicker memories, and shares nothing that could let one net hold up another.
    /// The second, where it differs, is as wide as it can be.
    pub fn narrowed(&self) -> Vec<(Problem, Homes)> {
        let mut problems = Vec::from([true, false].map(|is_cautious| {
            let (mut problem, homes) = (self.problem.clone(), self.homes(is_cautious));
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

    /// Each array goes to the quickest local memory with room that enough sites reach, unless it is as well outside.
    fn homes(&self, prefer_local: bool) -> Homes {
        let (memories, mut homes) = (&self.fabric.memories, Homes::new());
        let outside = memories.iter().filter(|it| it.local_bytes.is_none()).map(|it| it.latency).min();
        let mut room = memories.map(|memory| memory.local_bytes.unwrap_or(0));
        for (array, parameter) in (0..).zip(&self.graph.parameters) {
            let is_named_alone = self.graph.parameters.iter().filter(|it| it.name == parameter.name).count() == 1;
            let Some(bytes) = parameter.local_bytes.filter(|_| is_named_alone) else { continue };
            let accesses =
                Vec::from_iter(self.graph.nodes.ids().filter(|&it| self.graph.nodes[it].array == Some(array)));
            let is_reached = |memory, access: NodeId| {
                let sites = self.problem.sites_in_any_cover(super::task(access));
                sites.into_iter().any(|site| self.reach(site, access).is_some_and(|all| all.contains(&memory)))
            };
            let suits = |&memory: &MemoryId| {
                outside.is_none_or(|latency| prefer_local && memories[memory].latency < latency)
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

    /// The memory that serves an access on a site of an engine.
    pub(super) fn memory(&self, site: SiteId, access: NodeId, homes: &Homes) -> Option<MemoryId> {
        let (reached, memories) = (self.reach(site, access)?.into_iter(), &self.fabric.memories);
        let home = self.graph.nodes[access].array.and_then(|array| homes.get(&array));
        let serves = |memory: &MemoryId| home.map_or(memories[*memory].local_bytes.is_none(), |home| home == memory);
        reached.filter(serves).min_by_key(|&memory| memories[memory].latency)
    }

    /// Drops the sites from which an access cannot reach its array, or whose one store cannot hold an op's operands.
    fn keep_sites_that_serve(&self, problem: &mut Problem, homes: &Homes) {
        let mut known = BTreeMap::new();
        let mut narrow = |kinds: &mut crate::IdVec<KindId, Kind>, kind: &mut KindId, group: &Group| {
            let operands = self.outside_ends(group)[0].len() as u32;
            let serves = |&site: &SiteId| match self.fabric.body(self.component(site)) {
                Body::Pe(pe) => pe
                    .temporal
                    .is_none_or(|it| it.operand_sharing != QueueSharing::AllFuShare || operands <= it.operand_slots),
                Body::MemoryEngine(_) => {
                    group.nodes.iter().all(|&it| !self.is_access(it) || self.memory(site, it, homes).is_some())
                }
                _ => true,
            };
            if !kinds[*kind].sites.iter().all(serves) {
                let sites = Vec::from_iter(kinds[*kind].sites.iter().copied().filter(serves));
                let new = |(old, sites): &(KindId, Vec<SiteId>)| {
                    kinds.push(Kind { name: kinds[*old].name.clone(), sites: sites.clone() })
                };
                *kind = *known.entry((*kind, sites)).or_insert_with_key(new);
            }
        };
        for (node, task) in self.graph.nodes.ids().zip(problem.tasks.iter_mut()) {
            narrow(&mut problem.kinds, &mut task.kind, &Group::of(node));
        }
        for (group, fusion) in self.fused.iter().zip(problem.fusions.iter_mut()) {
            narrow(&mut problem.kinds, &mut fusion.kind, group);
        }
        // A narrowed kind has the rivals of the kind that it came from.
        for (&(old, _), &new) in &known {
            let others = problem
                .rivals
                .iter()
                .filter_map(|&(site, a, b)| [(a, b), (b, a)].iter().find(|it| it.0 == old).map(|it| (site, it.1)));
            let inherited = BTreeSet::from_iter(others.map(|(site, other)| (site, other.min(new), other.max(new))));
            problem.rivals.extend(inherited);
        }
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
