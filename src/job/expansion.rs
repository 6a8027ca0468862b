//! Which ops are spelled out in plainer ones: those that the fabric lacks, that constraints name, or that are too many.

use std::collections::{BTreeSet, HashSet};

use loom_model::dataflow::NodeId;
use loom_model::problem::TaskId;
use loom_model::{Dataflow, Elastic, Error, Id};

use super::{Job, Mapped};
use crate::{Observer, Silent};

/// The most ops that are expanded for want of units.
const RELIEFS: usize = 16;

type Search<'a, T> = &'a dyn Fn(&Elastic) -> (Mapped, T);

impl Job {
    /// Searches the lowered job, and again with fewer ops of a kind for as long as a count finds those too many.
    /// The ops of `surplus` are expanded from the start, where the graph has them.
    pub(super) fn solve<T>(
        &self,
        surplus: &[String],
        observer: &dyn Observer,
        search: Search<T>,
    ) -> Result<(Mapped, T), Error> {
        let demanded = self.constraints.expansions(&self.graph)?;
        let elastic = Elastic::new(&self.graph, &self.fabric);
        match self.expanded(&elastic, surplus, &demanded)? {
            Some(graph) => {
                Ok(self.relieving(&self.constrain(Elastic::new(&graph, &self.fabric), observer)?, RELIEFS, search))
            }
            None => Ok(self.relieving(&self.constrain(elastic, observer)?, RELIEFS, search)),
        }
    }

    fn expanded(&self, elastic: &Elastic, surplus: &[String], demanded: &[String]) -> Result<Option<Dataflow>, Error> {
        let mut expanded = elastic.expanded(None);
        for name in demanded.iter().chain(surplus) {
            let graph = expanded.as_ref().unwrap_or(&self.graph);
            if graph.surplus.contains(name) {
                continue;
            }
            let task = graph.nodes.iter().position(|node| node.name == *name).map(TaskId::new);
            match task.and_then(|task| Elastic::new(graph, &self.fabric).expanded(Some(task))) {
                Some(further) => expanded = Some(further),
                None if task.is_some() && demanded.contains(name) && !self.drops_stale_clauses => {
                    return Err(Error::unsupported(format!(
                        "`{name}` cannot be expanded into ops that the fabric has"
                    )));
                }
                None => {}
            }
        }
        Ok(expanded)
    }

    fn relieving<T>(&self, elastic: &Elastic, reliefs: usize, search: Search<T>) -> (Mapped, T) {
        let answer = search(elastic);
        let expanded = answer.0.crowded().filter(|_| reliefs > 0).and_then(|tasks| relieved(elastic, tasks));
        let retried = expanded.and_then(|graph| {
            let strict = Self { constraints: elastic.constraints.clone(), drops_stale_clauses: false, ..self.clone() };
            Some(self.relieving(
                &strict.constrain(Elastic::new(&graph, &self.fabric), &Silent).ok()?,
                reliefs - 1,
                search,
            ))
        });
        retried.filter(|retried| !matches!(retried.0, Mapped::Infeasible { .. })).unwrap_or(answer)
    }
}

/// The graph with one of these ops, which outnumber their seats, spelled out in ops that all have other seats.
fn relieved(elastic: &Elastic, crowded: &[TaskId]) -> Option<Dataflow> {
    let seats = BTreeSet::from_iter(crowded.iter().flat_map(|&task| elastic.problem.sites_in_any_cover(task)));
    let confined = |it: &Elastic| {
        it.problem.tasks.ids().filter(|&task| it.problem.sites_in_any_cover(task).is_subset(&seats)).count()
    };
    let mut kinds = HashSet::new();
    let one_of_each =
        crowded.iter().filter(|task| kinds.insert(elastic.graph.nodes[NodeId::new(task.index())].op.opcode()));
    let mut expansions = one_of_each.filter_map(|&task| elastic.expanded(Some(task)));
    expansions.find(|graph| confined(&Elastic::new(graph, elastic.fabric)) < confined(elastic))
}
