//! The interval of a static schedule, which is one of its decisions, and what sets its bound.

use loom_model::clocked::{Obstacle, Obstacles, Scarcity};
use loom_model::timing::loops;
use loom_model::{Decisions, Elastic};

use super::{Intervals, Limit, LoopInterval};

impl Intervals {
    pub(super) fn of_schedule(Elastic { graph, problem, .. }: &Elastic, decisions: &Decisions) -> Option<Self> {
        let ii = decisions.solution.timetable.as_ref()?.ii;
        let obstacles = Obstacles::new(problem, problem.clocking.as_ref()?);
        let bound = (1..ii).find(|&it| obstacles.at(it).is_none()).unwrap_or(ii);
        let Obstacle { scarcity, tasks, words } = obstacles.at(bound.checked_sub(1)?)?;
        let (ii, ii_bound) = (ii.into(), bound.into());
        let only = LoopInterval {
            id: None,
            source: graph.loops.last().and_then(|it| Some(it.source.as_ref()?.to_string())),
            is_innermost: true,
            weight: loops(graph).first()?.weight,
            ii,
            ii_bound,
            limit: match scarcity {
                Scarcity::Ops => Limit::Ops,
                Scarcity::Memory => Limit::Memory,
                Scarcity::Recurrence => Limit::Recurrence,
                Scarcity::Routing => Limit::Routing,
            },
            critical: tasks.iter().map(|&task| problem.tasks[task].name.clone()).collect(),
            explanation: words,
        };
        Some(Self { ii, ii_bound, loops: vec![only] })
    }
}
