//! All that a mapping decides, by id, and the rules that it must obey beyond those of the problem.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::{Group, Way};
use super::narrowing::Homes;
use super::{Elastic, Inputs, Liveness, TIE, task};
use crate::dataflow::NodeId;
use crate::fabric::{Body, ComponentId};
use crate::problem::SiteId;
use crate::tiles::Packets;
use crate::{IdVec, Solution, Violation};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decisions {
    pub solution: Solution,
    /// The row of each node on a temporal site.
    pub contexts: IdVec<NodeId, Option<u32>>,
    /// The inputs that nets take other than in operand order.
    pub ports: Inputs,
    /// The bypassable FIFOs that are on.
    pub buffered: BTreeSet<ComponentId>,
    /// The local memory of each array that is in one, by its parameter.
    pub homes: Homes,
    /// On a tile array.
    pub packets: Packets,
}

impl Elastic<'_> {
    /// The rows of a temporal site.
    pub fn rows(&self, site: SiteId) -> Option<u32> {
        match self.fabric.body(self.component(site)) {
            Body::Pe(pe) => pe.temporal.map(|schedule| schedule.rows),
            Body::MemoryEngine(engine) => engine.rows,
            _ => None,
        }
    }

    /// What is on each site.
    pub(super) fn tenants(&self, solution: &Solution) -> BTreeMap<SiteId, Vec<Group>> {
        let fused = Vec::from_iter(solution.cover.iter().map(|&fusion| self.fused[fusion].clone()));
        let in_fusion = BTreeSet::from_iter(fused.iter().flat_map(|group| group.nodes.clone()));
        let alone = self.graph.nodes.ids().filter(|node| !in_fusion.contains(node)).map(Group::of);
        let mut tenants = BTreeMap::<SiteId, Vec<Group>>::new();
        for group in BTreeSet::from_iter(alone.chain(fused)) {
            if let Some(site) = solution.placement[task(group.nodes[0])] {
                tenants.entry(site).or_default().push(group);
            }
        }
        tenants
    }

    /// A way for each group on a site. Where a unit has one configuration, different settings need different units.
    pub(super) fn assign_units(&self, site: SiteId, groups: &[Group]) -> Option<Vec<&Way>> {
        if !self.shares_configuration(site) {
            return groups.iter().map(|group| self.ways(group, site).first()).collect();
        }
        let wanted = BTreeMap::from_iter(groups.iter().map(|group| (self.setting(group), self.ways(group, site))));
        let mut owners = BTreeMap::new();
        if !wanted.keys().all(|setting| claim_a_unit(setting, &wanted, &mut owners, &mut BTreeSet::new())) {
            return None;
        }
        let way =
            |group| self.ways(group, site).iter().find(|way| owners.get(&way.unit) == Some(&&self.setting(group)));
        groups.iter().map(way).collect()
    }

    /// Every rule that the decisions break. They are legal if there is none.
    pub fn violations(&self, decisions: &Decisions) -> Vec<Violation> {
        let solution = Solution { flags: self.flags_of(decisions), ..decisions.solution.clone() };
        let (mut unmet, mut violations): (Vec<_>, Vec<_>) =
            self.problem.violations(&solution).into_iter().partition(|it| matches!(it, Violation::Constraint { .. }));
        // What breaks a tie is reported below, in better words.
        unmet.retain(|it| !matches!(it, Violation::Constraint { clause, .. } if clause == TIE));
        let is_placed_well = violations.is_empty();
        if self.problem.clocking.is_some() {
            let played = if is_placed_well { self.problem.play_back(&solution) } else { Vec::new() };
            return [violations, played, unmet].concat();
        } else if let Some(own) = self.violations_of_tiles(&solution, &decisions.packets, is_placed_well) {
            return [violations, own, unmet].concat();
        } else if let Some(liveness) = self.liveness_of_system(&solution) {
            violations.extend(self.crowded_memories(&solution).into_iter().map(|(violation, _)| violation));
            violations.extend(if let Liveness::Refuted(cycle) = liveness {
                Some(Violation::Deadlock(cycle))
            } else {
                None
            });
            return [violations, unmet].concat();
        }
        for (site, groups) in self.tenants(&decisions.solution) {
            let names = |groups: &[Group]| groups.iter().map(|it| self.graph.nodes[it.nodes[0]].name.clone()).collect();
            if is_placed_well && self.assign_units(site, &groups).is_none() {
                violations
                    .push(Violation::UnitClash { site: self.problem.sites[site].name.clone(), tasks: names(&groups) });
            }
            violations.extend(self.context_violations(site, &groups, decisions));
            violations.extend(groups.iter().flat_map(|group| self.port_violations(site, group, &decisions.ports)));
            violations.extend(self.reach_violations(site, &groups, &decisions.homes));
        }
        violations.extend(self.overfull_memories(&decisions.homes));
        if violations.is_empty()
            && let Liveness::Refuted(cause) = self.liveness(decisions)
        {
            violations.push(Violation::Deadlock(cause));
        }
        violations.extend(unmet);
        violations
    }

    fn context_violations(&self, site: SiteId, groups: &[Group], decisions: &Decisions) -> Vec<Violation> {
        let mut taken = BTreeSet::new();
        let is_bad = |group: &&Group| match Vec::from_iter(BTreeSet::from_iter(
            group.nodes.iter().map(|&it| decisions.contexts[it]),
        ))[..]
        {
            [None] => self.rows(site).is_some(),
            [Some(row)] => self.rows(site).is_none_or(|rows| row >= rows) || !taken.insert(row),
            _ => true,
        };
        let violation = |group: &Group| Violation::BadContext {
            task: self.graph.nodes[group.nodes[0]].name.clone(),
            site: self.problem.sites[site].name.clone(),
            rows: self.rows(site).unwrap_or(0),
        };
        groups.iter().filter(is_bad).map(violation).collect()
    }

    fn reach_violations(&self, site: SiteId, groups: &[Group], homes: &Homes) -> Vec<Violation> {
        let accesses = groups.iter().flat_map(|group| group.nodes.iter().copied()).filter(|&node| self.is_access(node));
        let stranded = accesses.filter(|&it| self.reach(site, it).is_some() && self.memory(site, it, homes).is_none());
        let violation = |access: NodeId| {
            let (node, site) = (&self.graph.nodes[access], self.problem.sites[site].name.clone());
            let home =
                node.array.and_then(|array| homes.get(&array)).map(|&home| self.fabric.memories[home].name.clone());
            Violation::MemoryUnreached {
                task: node.name.clone(),
                site,
                memory: home.unwrap_or("external memory".into()),
            }
        };
        stranded.map(violation).collect()
    }

    fn overfull_memories(&self, homes: &Homes) -> impl Iterator<Item = Violation> {
        self.fabric.memories.entries().filter_map(|(id, memory)| {
            let arrays =
                homes.iter().filter(|(_, home)| **home == id).map(|(&array, _)| &self.graph.parameters[array as usize]);
            let (bytes, held) =
                (memory.local_bytes?, arrays.clone().filter_map(|it| it.local_bytes).map(u128::from).sum::<u128>());
            let arrays = arrays.map(|array| array.name.clone()).collect();
            (held > bytes.into()).then(|| Violation::MemoryOverfull { memory: memory.name.clone(), bytes, arrays })
        })
    }
}

/// One step of a bipartite matching: finds `setting` a unit, moving others if need be.
fn claim_a_unit<'s>(
    setting: &'s String,
    wanted: &'s BTreeMap<String, &[Way]>,
    owners: &mut BTreeMap<usize, &'s String>,
    asked: &mut BTreeSet<usize>,
) -> bool {
    let found = wanted[setting].iter().map(|way| way.unit).find(|unit| {
        asked.insert(*unit) && owners.get(unit).copied().is_none_or(|owner| claim_a_unit(owner, wanted, owners, asked))
    });
    found.map(|unit| owners.insert(unit, setting)).is_some()
}
