//! The seats that a kernel needs, from which the counting cuts are made.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::fabric::{Body, ComponentId};
use loom_model::problem::{SiteId, TaskId};
use loom_model::{Elastic, IdVec};

/// The seats that the tasks of a kernel can take in the envelope, under any cover.
pub(super) struct Demands {
    pub(super) seats: IdVec<TaskId, Seats>,
    fusions: Vec<Vec<TaskId>>,
}

/// Each a site, its component, and one of its units if it is a PE.
pub(super) type Seats = BTreeSet<(SiteId, ComponentId, Option<usize>)>;

impl Demands {
    pub(super) fn new(elastic @ Elastic { problem, fabric, .. }: &Elastic) -> Self {
        let seats = |task| {
            let at = |site| {
                let is_pe = matches!(fabric.body(elastic.component(site)), Body::Pe(_));
                let units =
                    if is_pe { elastic.units_for(task, site).into_iter().map(Some).collect() } else { vec![None] };
                units.into_iter().map(move |unit| (site, elastic.component(site), unit))
            };
            problem.sites_in_any_cover(task).into_iter().flat_map(at).collect()
        };
        Self {
            seats: problem.tasks.ids().map(seats).collect(),
            fusions: problem.fusions.iter().map(|it| it.tasks.clone()).collect(),
        }
    }

    /// The seats that some tasks have between them, and how many of the tasks cannot share one.
    pub(super) fn count(&self, tasks: impl Iterator<Item = TaskId>) -> (Seats, usize) {
        let mut counted = Vec::new();
        for task in tasks {
            if !self.fusions.iter().any(|it| it.contains(&task) && it.iter().any(|other| counted.contains(other))) {
                counted.push(task);
            }
        }
        (counted.iter().flat_map(|&task| &self.seats[task]).copied().collect(), counted.len())
    }

    /// The Hall sets that need no proposal to show them: the tasks that are confined to one task's units, to its sites,
    /// and to the PEs.
    pub(super) fn plain_counts(&self) -> Vec<(Seats, usize)> {
        let sites = self.seats.map(|seats| BTreeSet::from_iter(seats.iter().map(|it| it.0)));
        let mut scarcest_first = Vec::from_iter(self.seats.ids());
        scarcest_first.sort_by_key(|&task| self.seats[task].len());
        let confined =
            |holds: &dyn Fn(TaskId) -> bool| self.count(scarcest_first.iter().copied().filter(|&task| holds(task)));
        let kinds = BTreeMap::from_iter(self.seats.entries().map(|(task, seats)| (seats, task)));
        let by_units = kinds.keys().map(|all| confined(&|task| self.seats[task].is_subset(all)));
        let by_sites = kinds.values().map(|&kind| confined(&|task| sites[task].is_subset(&sites[kind])));
        by_units.chain(by_sites).chain([confined(&|task| self.seats[task].iter().all(|it| it.2.is_some()))]).collect()
    }
}
