//! Folding the simplest rules into kinds and capacities, where counting and every stage of a search see them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Condition, Fact, FusionId, Kind, KindId, Merged, Problem, Resource, ResourceId, Set, SiteId, TaskId};

impl Problem {
    /// The problem as searches and proofs take it. It has a solution exactly when this one has, but for a clock:
    /// that is left out, so it then has one if this has.
    pub fn reduced(&self) -> Merged {
        self.reduced_keeping_apart(|_, _| false)
    }

    /// The same, with these resources merged with no others. It is shown them as rules leave them.
    pub fn reduced_keeping_apart(&self, is_apart: impl Fn(ResourceId, &Resource) -> bool) -> Merged {
        let untimed = self.clocking.as_ref().map(|clocking| self.untimed(clocking));
        let problem = untimed.as_ref().unwrap_or(self);
        if self.rules.is_empty() { problem.merge_lanes(is_apart) } else { problem.tightened().merge_lanes(is_apart) }
    }

    /// The same ids and the same solutions. A fusion that is ruled out is left void.
    pub fn tightened(&self) -> Self {
        let (mut tight, mut confined) = (self.clone(), self.tasks.filled(Vec::<Set<SiteId>>::new()));
        let mut must_fuse = self.tasks.filled(false);
        for (id, rule) in self.rules.entries().filter(|(_, rule)| rule.weight.is_none()) {
            let mut remaining = Vec::new();
            for conjunct in rule.condition.conjuncts() {
                match conjunct {
                    Condition::Is(Fact::On(task, sites)) => confined[*task].push(sites.clone()),
                    Condition::IsNot(Fact::On(task, sites)) => confined[*task].push(!sites.clone()),
                    Condition::IsNot(Fact::Fused(fusions)) => fusions.iter().for_each(|&it| tight.void(it)),
                    Condition::Is(Fact::Fused(fusions)) if let Some(common) = self.common_tasks(fusions) => {
                        let overlaps = |id: &FusionId| self.fusions[*id].tasks.iter().any(|it| common.contains(it));
                        let others = self.fusions.ids().filter(|id| !fusions.contains(id) && overlaps(id));
                        others.for_each(|other| tight.void(other));
                        common.into_iter().for_each(|task| must_fuse[task] = true);
                    }
                    Condition::IsNot(Fact::Busy(sites, resources)) => {
                        tight.kinds.iter_mut().for_each(|kind| kind.sites.retain(|&site| !sites.contains(site)));
                        self.sites.ids().filter(|&it| sites.contains(it)).for_each(|it| tight.sites[it].capacity = 0);
                        let idle = self.resources.ids().filter(|&it| resources.contains(it));
                        idle.for_each(|it| tight.resources[it].capacity = 0);
                    }
                    other => remaining.push(other.clone()),
                }
            }
            tight.rules[id].condition = Condition::all(remaining);
        }
        tight.narrow_kinds(|tasks, fusion, sites| {
            let limits = Vec::from_iter(tasks.iter().flat_map(|&task| &confined[task]));
            let is_possible = fusion.is_some() || !must_fuse[tasks[0]];
            let is_kept = |&site: &SiteId| is_possible && limits.iter().all(|limit| limit.contains(site));
            (!is_possible || !limits.is_empty()).then(|| sites.iter().copied().filter(is_kept).collect())
        });
        let homeless =
            Vec::from_iter(tight.fusions.ids().filter(|&it| tight.kinds[tight.fusions[it].kind].sites.is_empty()));
        homeless.into_iter().for_each(|fusion| tight.void(fusion));
        tight
    }

    /// The tasks that each of the fusions has, if there are any.
    fn common_tasks(&self, fusions: &[FusionId]) -> Option<Vec<TaskId>> {
        let mut common = self.fusions[*fusions.first()?].tasks.clone();
        common.retain(|task| fusions.iter().all(|&it| self.fusions[it].tasks.contains(task)));
        (!common.is_empty()).then_some(common)
    }

    /// Leaves a fusion with no tasks and no sites.
    pub(super) fn void(&mut self, id: FusionId) {
        let known = self.kinds.ids().find(|&kind| self.kinds[kind].sites.is_empty());
        let kind = known.unwrap_or_else(|| self.kinds.push(Kind { name: String::new(), sites: Vec::new() }));
        self.fusions[id] = super::Fusion { tasks: Vec::new(), kind, inside: Vec::new() };
    }

    /// Gives each task by itself, and each fusion, the sites that `narrowed` leaves of those that it has.
    pub fn narrow_kinds(&mut self, narrowed: impl Fn(&[TaskId], Option<FusionId>, &[SiteId]) -> Option<Vec<SiteId>>) {
        let (mut known, kinds) = (BTreeMap::new(), &mut self.kinds);
        let mut narrow = |kind: &mut KindId, tasks: &[TaskId], fusion| {
            if let Some(sites) = narrowed(tasks, fusion, &kinds[*kind].sites).filter(|it| *it != kinds[*kind].sites) {
                let new = |(old, sites): &(KindId, Vec<SiteId>)| {
                    kinds.push(Kind { name: kinds[*old].name.clone(), sites: sites.clone() })
                };
                *kind = *known.entry((*kind, sites)).or_insert_with_key(new);
            }
        };
        self.tasks.ids().zip(self.tasks.iter_mut()).for_each(|(id, task)| narrow(&mut task.kind, &[id], None));
        for (id, fusion) in self.fusions.ids().zip(self.fusions.iter_mut()) {
            narrow(&mut fusion.kind, &fusion.tasks, Some(id));
        }
        // A narrowed kind has the rivals of the kind that it came from.
        for (&(old, _), &new) in &known {
            let other = |&(site, a, b): &(SiteId, KindId, KindId)| {
                Some((site, [(a, b), (b, a)].iter().find(|it| it.0 == old)?.1))
            };
            let inherited = self.rivals.iter().filter_map(other).map(|(site, it)| (site, it.min(new), it.max(new)));
            self.rivals.extend(BTreeSet::from_iter(inherited));
        }
    }
}
