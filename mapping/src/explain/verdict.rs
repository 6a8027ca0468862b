//! Whether a problem has a solution, as quickly as that can be told.

use loom_model::clocked::{Obstacle, Obstacles, Scarcity};
use loom_model::problem::{NetId, Part, TaskId};
use loom_model::{Problem, Refutation};

use super::Explainer;
use crate::refute_by_counting;
use crate::search::Solver;

/// Counting is charged a fixed sum, and so is a search for each task that it seats, and one for a schedule that fails.
const COUNTING: usize = 20;
const SEATING: usize = 4;
const SCHEDULING: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A legal solution was found.
    Possible,
    /// These of its demands have none.
    Impossible(Part),
    /// The work ran out.
    Unknown,
}

impl Explainer<'_> {
    /// Of the problem with no other demands than `part`.
    pub fn verdict(&mut self, problem: &Problem, part: &Part) -> Verdict {
        if self.is_spent() {
            return Verdict::Unknown;
        }
        let kept = problem.keeping(part);
        self.work = self.work.saturating_sub(COUNTING);
        if let Some(refutation) = refute_by_counting(&kept) {
            return Verdict::Impossible(core(problem, part, &refutation));
        }
        let (outcome, work) = Solver::for_short_routes(self.settings, &|_| {}).glance(&kept);
        self.work = self.work.saturating_sub(work + SEATING * part.tasks.len());
        let settings = &self.settings.for_a_glance();
        match outcome {
            Err(Some(core)) => Verdict::Impossible(core.common_with(part)),
            Ok(_) if kept.clocking.is_none() => Verdict::Possible,
            Err(None) if kept.clocking.is_none() => Verdict::Unknown,
            _ if Solver::for_short_routes(settings, &|_| {}).can_schedule(&kept) => Verdict::Possible,
            _ => {
                self.work = self.work.saturating_sub(SCHEDULING);
                Verdict::Unknown
            }
        }
    }
}

/// The demands of `part` that a refutation of it rests on.
pub(super) fn core(problem: &Problem, part: &Part, refutation: &Refutation) -> Part {
    match refutation {
        Refutation::Hall { tasks } => {
            let mut core =
                Part { tasks: tasks.iter().copied().collect(), rules: part.rules.clone(), ..Part::default() };
            if refutation.check(&problem.keeping(&core).reduced().problem).is_err() {
                let ends = |&(net, sink)| [problem.nets[net].source.task, sink];
                let touching = part.connections.iter().filter(|it| ends(*it).iter().any(|end| tasks.contains(end)));
                core.connections = touching.copied().collect();
                core.tasks.extend(core.connections.iter().flat_map(ends));
            }
            core.common_with(part)
        }
        Refutation::Regions { tasks, nets, .. } => {
            let is_among = |&(net, sink): &(NetId, TaskId)| nets.contains(&net) && tasks.contains(&sink);
            let connections = part.connections.iter().copied().filter(is_among).collect();
            Part { tasks: tasks.iter().copied().collect(), connections, rules: part.rules.clone() }.common_with(part)
        }
        Refutation::Lrat { part: Some(core), .. } => core.common_with(part),
        Refutation::Period => obstructed(problem, part).unwrap_or_else(|| part.clone()),
        _ => part.clone(),
    }
}

/// The demands that make the obstacle to the greatest II, if they rule out every other too.
fn obstructed(problem: &Problem, part: &Part) -> Option<Part> {
    let kept = problem.keeping(part).tightened();
    let obstacles = Obstacles::new(&kept, kept.clocking.as_ref()?);
    let Obstacle { scarcity, tasks, .. } = obstacles.at(*obstacles.range.end())?;
    let mut core = Part { tasks: tasks.into_iter().collect(), rules: part.rules.clone(), ..Part::default() };
    if matches!(scarcity, Scarcity::Recurrence | Scarcity::Routing) {
        let is_within = |(net, sink): &&(NetId, TaskId)| {
            core.tasks.contains(sink) && core.tasks.contains(&problem.nets[*net].source.task)
        };
        core.connections = part.connections.iter().filter(is_within).copied().collect();
    }
    let core = core.common_with(part);
    Refutation::Period.check(&problem.keeping(&core)).is_ok().then_some(core)
}
