//! Whether a problem has a solution, as quickly as that can be told.

use loom_encoders::Former;
use loom_model::problem::Part;
use loom_model::{Problem, Refutation, Solution};

use super::Explainer;
use crate::answer::Failure;
use crate::ground::Ground;
use crate::mend::{Aim, Mender};
use crate::solver::{ShortRoutes, Solver};
use crate::{Effort, Settings, Strategy, bounds};

/// For one verdict. Counting is charged a fixed sum, and so is a search for each task that it seats.
const WORK: usize = 5_000;
const COUNTING: usize = 20;
const SEATING: usize = 4;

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
        let merged = problem.keeping(part).reduced();
        self.work = self.work.saturating_sub(COUNTING);
        if let Some(refutation) = bounds::refute(&merged.problem) {
            return Verdict::Impossible(core(problem, part, &refutation));
        }
        let settings = &Settings { strategy: Strategy::Auto, effort: Effort::Quick, ..self.settings.clone() };
        let solver = Solver { goal: &ShortRoutes, settings, on_progress: &|_| {} };
        let Ok(ground) = Ground::new(&solver, 0, &merged, None) else { return Verdict::Unknown };
        let cover = ground.greedy_cover(&ground.problem.fusions.map(|fusion| fusion.inside.len() as f64));
        let draft = match ground.search(&cover, |search, seating| search.draft(seating)) {
            Ok(draft) => draft,
            Err(Failure::Stuck(draft)) => *draft,
            Err(_) => Solution::empty(ground.problem),
        };
        let former = Former::new(ground.problem, draft, |_| false);
        let mut mender = Mender::new(&ground, &former, Aim::Legality);
        mender.run(self.settings.scaled(WORK));
        self.work = self.work.saturating_sub(mender.work_done + SEATING * part.tasks.len());
        match mender.conclude() {
            Ok(_) => Verdict::Possible,
            Err(Some(core)) => Verdict::Impossible(core.common_with(part)),
            Err(None) => Verdict::Unknown,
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
        Refutation::Lrat { part: Some(core), .. } => core.common_with(part),
        _ => part.clone(),
    }
}
