//! The part of a solution that a solver may change.

use std::collections::BTreeSet;

use loom_model::problem::{JunctionId, NetId, ResourceId, TaskId};
use loom_model::{IdVec, Problem, Solution};

use crate::Survey;

/// Free tasks move among the sites of a window, and free nets take any resource inside it. A free net may also keep
/// what it has outside. Everything else is held.
#[derive(Clone, Debug)]
pub struct Region {
    pub window: IdVec<JunctionId, bool>,
    /// Must include every unplaced task.
    pub tasks: Vec<TaskId>,
    /// Must include every net of those tasks.
    pub nets: Vec<NetId>,
    /// Overloaded resources that need not get better, and must not get worse.
    pub tolerated: Vec<ResourceId>,
    pub freedom: Freedom,
}

/// Limits, most of them in hops, that keep a model small. A limited model can find a solution; it cannot show that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freedom {
    /// How far a placed task may move.
    pub stride: u32,
    /// How far apart a net's source and a sink may be, unless they are further apart already.
    pub span: u32,
    /// How far a path may stray from the shortest.
    pub detour: u32,
    /// How many tag values it may use, unless it has more already. With none, tagged resources are closed.
    pub tags: u32,
}

impl Freedom {
    pub const UNLIMITED: Self = Self { stride: 1 << 16, span: 1 << 16, detour: 1 << 16, tags: 1 << 16 };
}

impl Region {
    /// Everything is free.
    pub fn whole(problem: &Problem, freedom: Freedom) -> Self {
        Self {
            window: problem.junctions.filled(true),
            tasks: problem.tasks.ids().collect(),
            nets: problem.nets.ids().collect(),
            tolerated: Vec::new(),
            freedom,
        }
    }

    /// The window within `radius` hops of `centre`, with the tasks on it and their nets.
    pub fn around(survey: &Survey, solution: &Solution, centre: JunctionId, radius: u8, freedom: Freedom) -> Self {
        let problem = survey.problem;
        let apart = |a, b| survey.distance(a, b).min(survey.distance(b, a));
        let is_near = |junction| apart(centre, junction) <= radius;
        let window: IdVec<_, _> = problem.junctions.ids().map(is_near).collect();
        let is_inside = |&task: &TaskId| {
            let site = solution.placement[task].map(|site| &problem.sites[site]);
            site.is_none_or(|site| site.inputs.iter().chain(&site.outputs).any(|&junction| window[junction]))
        };
        let tasks = problem.tasks.ids().filter(is_inside).collect();
        Self { window, tasks: Vec::new(), nets: Vec::new(), tolerated: Vec::new(), freedom }.freeing(survey, tasks)
    }

    /// The same window, with only `tasks` and their nets free.
    pub fn freeing(self, survey: &Survey, tasks: Vec<TaskId>) -> Self {
        let nets = BTreeSet::from_iter(tasks.iter().flat_map(|&task| survey.nets_of[task].iter().copied()));
        Self { tasks, nets: nets.into_iter().collect(), ..self }
    }
}
