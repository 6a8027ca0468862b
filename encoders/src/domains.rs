//! The sites that each task may take.

use std::collections::BTreeMap;

use loom_model::problem::{Ports, SiteId, TaskId};
use loom_model::{IdVec, Problem};

/// The sites that can run a task, under some cover, and have the ports for its nets.
pub struct Domains {
    /// Each as a list and as a set. Like tasks share one.
    distinct: Vec<(Vec<SiteId>, IdVec<SiteId, bool>)>,
    of_task: IdVec<TaskId, usize>,
}

impl Domains {
    pub fn new(problem: &Problem) -> Self {
        let (ports, mut distinct, mut known) = (Ports::new(problem), Vec::new(), BTreeMap::new());
        let of_task = problem.tasks.ids().map(|task| {
            *known.entry(ports.profile(task)).or_insert_with(|| {
                let (sites, mut contains) = (ports.sites_of(task), problem.sites.filled(false));
                sites.iter().for_each(|&site| contains[site] = true);
                distinct.push((sites, contains));
                distinct.len() - 1
            })
        });
        Self { of_task: of_task.collect(), distinct }
    }

    pub fn of(&self, task: TaskId) -> &[SiteId] {
        &self.distinct[self.of_task[task]].0
    }

    #[inline]
    pub fn admit(&self, task: TaskId, site: SiteId) -> bool {
        self.distinct[self.of_task[task]].1[site]
    }
}
