//! Tasks that nets join have to be on one island: sites that working resources join.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::Flaw;
use crate::problem::{Problem, SiteId, TaskId};
use crate::{Id, sample};

impl Problem {
    /// The sets of tasks that nets join, directly or through others.
    pub fn joined_tasks(&self) -> Vec<Vec<TaskId>> {
        let (mut joined, mut sets) = (UnionFind::new(self.tasks.len()), BTreeMap::<usize, Vec<TaskId>>::new());
        for net in self.nets.iter() {
            net.tasks().for_each(|task| _ = joined.union(net.source.task.index(), task.index()));
        }
        self.tasks.ids().for_each(|task| sets.entry(joined.find(task.index())).or_default().push(task));
        sets.into_values().collect()
    }

    /// The sites of each island that has any.
    pub fn islands(&self) -> Vec<Vec<SiteId>> {
        let (mut joined, mut islands) = (UnionFind::new(self.junctions.len()), BTreeMap::<usize, Vec<SiteId>>::new());
        let open = || self.sites.entries().filter(|(_, site)| site.capacity > 0);
        for resource in self.resources.iter().filter(|resource| resource.room() > 0) {
            joined.union(resource.from.index(), resource.to.index());
        }
        for (_, site) in open() {
            site.inputs
                .iter()
                .chain(&site.outputs)
                .for_each(|pin| _ = joined.union(site.input(0).index(), pin.index()));
        }
        open().for_each(|(id, site)| islands.entry(joined.find(site.input(0).index())).or_default().push(id));
        islands.into_values().collect()
    }
}

pub(super) fn check(problem: &Problem, task: TaskId) -> Result<String, Flaw> {
    let tasks = problem.joined_tasks().into_iter().find(|tasks| tasks.contains(&task)).ok_or(Flaw::UnknownId)?;
    let fusible = BTreeSet::from_iter(problem.fusions.iter().flat_map(|fusion| &fusion.tasks));
    let largest = problem.fusions.iter().map(|fusion| fusion.tasks.len()).fold(1, usize::max);
    let sharing = tasks.iter().filter(|task| fusible.contains(task)).count();
    let needed = (tasks.len() - sharing + sharing.div_ceil(largest)) as u64;

    let mut kinds = BTreeSet::from_iter(tasks.iter().map(|&task| problem.tasks[task].kind));
    kinds.extend(problem.fusions.iter().map(|fusion| fusion.kind));
    let able = BTreeSet::from_iter(kinds.into_iter().flat_map(|kind| &problem.kinds[kind].sites));
    let room = |island: Vec<SiteId>| {
        island.iter().filter(|site| able.contains(site)).map(|&site| u64::from(problem.sites[site].capacity)).sum()
    };
    let available = problem.islands().into_iter().map(room).max().unwrap_or(0);
    if needed <= available {
        return Err(Flaw::NoShortage { needed, available });
    }
    let names = sample(tasks.iter().map(|&task| &problem.tasks[task].name));
    Ok(format!(
        "nets join {} ops ({names}), and the largest island that links join has room for {available}",
        tasks.len()
    ))
}
