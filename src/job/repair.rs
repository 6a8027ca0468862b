//! Repairing a mapping, and improving on one.

use std::collections::{BTreeSet, HashSet};

use loom_mapping::{Answer, Repaired, Settings};
use loom_model::{Dataflow, Elastic, Error, Fabric, Mapping};

use super::{Changes, Job, Mapped};
use crate::compare::carry;
use crate::{Observer, Progress};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Repair {
    pub mapped: Mapped,
    /// Whether it is proved that no mapping moves fewer ops; or as many, and reroutes fewer nets; or those, and retags fewer.
    pub is_minimal: bool,
    /// From the old mapping to a verified one.
    pub changes: Changes,
}

impl Job {
    /// The job of an old mapping, perhaps with another graph or fabric. What was out of order stays so, under its new name.
    pub fn revising(old: &Mapping, graph: Option<Dataflow>, fabric: Option<Fabric>) -> Self {
        let is_revised = fabric.is_some() && !old.disabled.is_empty();
        let job = Self::new(graph.unwrap_or_else(|| old.graph.clone()), fabric.unwrap_or_else(|| old.fabric.clone()));
        let carried = is_revised.then(|| carry(old, &Elastic::new(&job.graph, &job.fabric)).mapping.disabled);
        Self { disabled: carried.unwrap_or_else(|| old.disabled.clone()), ..job }
    }

    /// Makes the least change to `old` that does the job. `old` may be illegal, partial, or of another graph or fabric.
    pub fn repair(&self, old: &Mapping, settings: &Settings, observer: &dyn Observer) -> Result<Repair, Error> {
        self.revise(old, false, settings, observer)
    }

    /// Repairs `old`, and goes on to improve it by local moves. The result is never said to be minimal.
    pub fn improve(&self, old: &Mapping, settings: &Settings, observer: &dyn Observer) -> Result<Repair, Error> {
        self.revise(old, true, settings, observer)
    }

    fn revise(
        &self,
        old: &Mapping,
        improves: bool,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Repair, Error> {
        let on_progress = &|progress: Progress| observer.progress(progress);
        let search = |elastic: &Elastic| {
            let mut carried = carry(old, elastic);
            for route in carried.mapping.routes.values_mut() {
                let mut seen = HashSet::new();
                route.retain(|link| seen.insert(link.clone()));
            }
            let former = carried.mapping.decisions_in(elastic);
            let severed = elastic.problem.nets.entries().filter(|(_, net)| carried.severed.contains(&net.name));
            let severed = BTreeSet::from_iter(severed.map(|(id, _)| id));
            let (answer, is_minimal) = match loom_mapping::repair(elastic, &former, &severed, settings, on_progress) {
                Answer::Solved(it) if improves => {
                    (loom_mapping::improve(elastic, it.found, settings, on_progress), false)
                }
                Answer::Solved(Repaired { found, is_minimal }) => (Answer::Solved(found), is_minimal),
                unsolved => (unsolved.map(|it| it.found), false),
            };
            let changes = match &answer {
                Answer::Solved(decisions) => Changes::new(elastic, &carried, &former, decisions),
                _ => Changes::default(),
            };
            (Mapped::new(elastic, answer), (is_minimal, changes))
        };
        let (mapped, (is_minimal, changes)) = self.solve(&old.graph.surplus, observer, &search)?;
        // Each bound is about one graph, so it says nothing of a repair that has spelled other ops out.
        let is_minimal =
            is_minimal && matches!(&mapped, Mapped::Verified(new) if new.graph.surplus == old.graph.surplus);
        Ok(Repair { mapped, is_minimal, changes })
    }
}
