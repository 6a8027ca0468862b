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
    ///
    /// The ops that soft clauses name are expanded too, and those of `inherited`, unless that leaves no mapping.
    pub(super) fn solve<T>(
        &self,
        inherited: &[String],
        observer: &dyn Observer,
        search: Search<T>,
    ) -> Result<(Mapped, T), Error> {
        self.graph.check_suits(&self.fabric)?;
        let (hard, elastic) = (self.constraints.hard_expansions(&self.graph)?, Elastic::new(&self.graph, &self.fabric));
        let wanted = [&self.constraints.expansions(&self.graph)?, inherited].concat();
        let least = self.expanded(&elastic, &hard, &hard)?;
        let most = if wanted == hard { least.clone() } else { self.expanded(&elastic, &wanted, &hard)? };
        let solve =
            |elastic: Elastic, observer| Ok(self.relieving(&self.constrain(elastic, observer)?, RELIEFS, search));
        match solve(most.as_ref().map_or(elastic, |graph| Elastic::new(graph, &self.fabric)), observer) {
            Ok(answer @ (Mapped::Verified(_), _)) => Ok(answer),
            first if least == most => first,
            first => solve(Elastic::new(least.as_ref().unwrap_or(&self.graph), &self.fabric), &Silent).or(first),
        }
    }

    /// The graph with the ops that the fabric lacks expanded, and then those of `wanted` that can be, or none if it is the same.
    fn expanded(&self, elastic: &Elastic, wanted: &[String], hard: &[String]) -> Result<Option<Dataflow>, Error> {
        let mut expanded = elastic.expanded(None);
        for name in wanted {
            let graph = expanded.as_ref().unwrap_or(&self.graph);
            let task = graph.nodes.iter().position(|node| node.name == *name && !graph.surplus.contains(name));
            match task.map(|task| Elastic::new(graph, &self.fabric).expanded(Some(TaskId::new(task)))) {
                Some(None) if hard.contains(name) => {
                    return Err(Error::unsupported(format!(
                        "`{name}` cannot be expanded into ops that the fabric has"
                    )));
                }
                further => expanded = further.flatten().or(expanded),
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
