//! Fixing a cover, so that the rest of a search need not know of fusions.

use super::{Condition, End, Fact, FusionId, Net, Problem, Solution, Task, TaskId};
use crate::IdVec;

/// A problem in which each chosen fusion is one task, and there are no others. Everything but tasks keeps its id.
///
/// Its solutions are those of the original under that cover, so it can refute that cover and no more.
pub struct Covered {
    pub problem: Problem,
    /// What each task of the original has become.
    pub task_of: IdVec<TaskId, TaskId>,
    pub cover: Vec<FusionId>,
}

impl Problem {
    /// No two fusions of `cover` share a task.
    pub fn covered(&self, cover: &[FusionId]) -> Covered {
        let mut fusion_of = self.tasks.filled(None);
        for fusion in cover.iter().map(|&id| &self.fusions[id]) {
            fusion.tasks.iter().for_each(|&task| fusion_of[task] = Some(fusion));
        }
        let (mut tasks, mut task_of) = (IdVec::default(), IdVec::default());
        for (id, task) in self.tasks.entries() {
            let becomes = match fusion_of[id] {
                None => tasks.push(task.clone()),
                Some(fusion) if fusion.tasks[0] == id => {
                    tasks.push(Task { name: task.name.clone(), kind: fusion.kind })
                }
                Some(fusion) => task_of[fusion.tasks[0]],
            };
            task_of.push(becomes);
        }
        let moved = |end: &End| End { task: task_of[end.task], ..*end };
        let nets = self.nets.entries().map(|(id, net)| {
            let is_routed = |sink: &&End| fusion_of[sink.task].is_none_or(|it| !it.inside.contains(&(id, sink.task)));
            let mut sinks = Vec::from_iter(net.sinks.iter().filter(is_routed).map(moved));
            sinks.sort_by_key(|sink| (sink.task, sink.pin, u32::MAX - sink.bits));
            sinks.dedup_by_key(|sink| (sink.task, sink.pin));
            Net { name: net.name.clone(), source: moved(&net.source), sinks, convoy: net.convoy }
        });
        let settled = |fact: &Fact, _| match fact {
            Fact::On(task, sites) => Condition::Is(Fact::On(task_of[*task], sites.clone())),
            Fact::Together(a, b) => Condition::Is(Fact::Together(task_of[*a], task_of[*b])),
            Fact::Fused(fusions) if fusions.iter().any(|it| cover.contains(it)) => Condition::TRUE,
            Fact::Fused(_) => Condition::FALSE,
            other => Condition::Is(other.clone()),
        };
        let rules = self.rules.map(|rule| rule.substituted(&settled));
        let problem = Problem { tasks, nets: nets.collect(), rules, fusions: IdVec::default(), ..self.clone() };
        Covered { problem, task_of, cover: cover.into() }
    }
}

impl Covered {
    /// The same decisions, for the original problem.
    pub fn uncover(&self, solution: &Solution) -> Solution {
        let placement = self.task_of.map(|&task| solution.placement[task]);
        Solution { cover: self.cover.clone(), placement, ..solution.clone() }
    }

    /// The decisions of a solution of the original problem, which has this cover.
    pub fn cover(&self, solution: &Solution) -> Solution {
        let mut placement = self.problem.tasks.filled(None);
        self.task_of.entries().for_each(|(task, &becomes)| placement[becomes] = solution.placement[task]);
        Solution { cover: Vec::new(), placement, ..solution.clone() }
    }
}
