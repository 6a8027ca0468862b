//! A sweep, from its plan to its results. docs/sweeps.md is its manual.

mod cascade;
mod guided;
mod hardware;
mod neighbours;
mod point;
mod space;
mod systems;

use std::path::Path;

use loom_mapping::Effort;
use loom_model::Error;
use rayon::prelude::*;
use serde::Serialize;

pub(crate) use self::cascade::Cascade;
pub(crate) use self::point::{Point, Rejection, Slot};
use self::space::{Ranks, Space, waves};
use crate::executor::Dispatcher;
use crate::folder::Folder;
use crate::kernels::Kernels;
use crate::metrics::{Figures, Front};
use crate::plan::{Foundation, Kind};
use crate::{Executor, Halt, Plan, Results, Tally, Tools};

pub struct Sweep<'a> {
    pub plan: &'a Plan,
    pub tools: Tools<'a>,
    pub executor: &'a Executor,
    /// Whether each kernel is mapped on each point as `loom map` would, with no start and no pruning.
    pub afresh: bool,
    /// A greater effort, for incomplete points that could reach the front.
    pub retry: Option<Effort>,
    /// What the points of the front are synthesised with, if they are.
    pub synthesis: Option<&'a loom_fabric::Tools>,
}

/// How much work a plan is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// The points that the axes span, and those that the search takes.
    pub space: f64,
    pub points: usize,
    /// Of those, the ones that cannot be built or exceed the limit on area. None for a guided search.
    pub rejected: Option<usize>,
    pub waves: Option<usize>,
    pub kernels: usize,
    pub programs: usize,
    /// At most.
    pub mappings: usize,
    pub fault_trials: usize,
}

impl Sweep<'_> {
    /// Compiles the workloads and builds the fabrics, and runs and writes nothing.
    pub fn size(&self) -> Result<Size, Halt> {
        let (plan, space, kernels) = (self.plan, Space::new(self.plan)?, Kernels::compile(self.plan, self.tools)?);
        let waves = (plan.kind != Kind::Guided).then(|| self.first_waves(&space));
        let is_rejected = |ranks: &&Ranks| {
            let area = space.hardware(&space.design(ranks)).map(|it| it.size());
            area.map_or(true, |area| plan.missed_limit(&Figures::from([area])).is_some())
        };
        let rejected = waves.as_ref().map(|waves| waves.par_iter().flatten().filter(is_rejected).count());
        let mappings = (plan.points - rejected.unwrap_or(0)) * kernels.all.len();
        Ok(Size {
            space: plan.space(),
            points: plan.points,
            rejected,
            waves: waves.map(|waves| waves.len()),
            kernels: kernels.all.len(),
            programs: kernels.programs(),
            mappings,
            fault_trials: mappings * plan.faults.map_or(0, |it| it.trials as usize),
        })
    }

    /// Does what the folder does not have yet, and writes the results there. `page` makes report.html.
    pub fn run(&self, folder: &Path, page: &dyn Fn(&Results) -> String) -> Result<Tally, Halt> {
        if self.plan.takes_programs_whole()
            && (matches!(self.executor, Executor::Slurm(_)) || self.synthesis.is_some() || self.retry.is_some())
        {
            return Err(Error::unsupported(
                "a sweep of systems or tile arrays runs on this machine, with no retries and no synthesis",
            )
            .into());
        }
        let (plan, space, mut kernels) = (self.plan, &Space::new(self.plan)?, Kernels::compile(self.plan, self.tools)?);
        let mut folder = Folder::open(folder, plan.inputs().chain(kernels.headers()))?;
        kernels.record(&mut folder)?;
        for foundation in &plan.foundations {
            if let Foundation::File(fabric) = foundation {
                folder.cache.put(fabric)?;
            }
        }
        let dispatcher = Dispatcher::new(folder, self.executor, self.tools.mapper, &plan.settings.stop)?;
        let (settled, front) = (Vec::new(), Front::new(&plan.objectives));
        let mut cascade = Cascade { sweep: self, space, kernels, dispatcher, settled, front };

        let mut ending = cascade.take(self.first_waves(space));
        while ending.is_ok() && cascade.settled.len() < plan.points {
            ending = cascade.take(waves(cascade.next_round(), false));
        }
        match ending {
            Ok(()) => cascade.publish(page),
            Err(Halt::Stopped) => cascade.publish_so_far().map_err(Halt::from).and(Err(Halt::Stopped)),
            Err(halt) => Err(halt),
        }
    }

    fn first_waves(&self, space: &Space) -> Vec<Vec<Ranks>> {
        match self.plan.kind {
            Kind::Grid => waves(space.grid(), true),
            Kind::Sample => waves(space.sample(self.plan.points), false),
            Kind::Guided => waves(space.sample(self.plan.points.min(guided::FIRST_ROUND)), false),
        }
    }
}
