//! The outer loop of the search: choose a cover, search under it, and reopen it if that fails.

use std::collections::BTreeSet;

use loom_encoders::{Former, cover};
use loom_model::problem::{End, Fusion, FusionId, NetId};
use loom_model::{IdVec, Problem, Solution};
use loom_solvers::{Outcome, Unknown};

use super::ground::{Ground, dictated_flags};
use super::mend::{Aim, Mender};
use super::stages::{Search, Seating};
use super::{bounds, improve, tags};
use crate::Shortfall;
use crate::answer::Failure;

/// The covers to try. One that is refuted has cost little, and counts once; one that is given up on counts more.
const COVERS: usize = 12;
const GIVING_UP: usize = 6;
const COVER_WORK: usize = 5_000;
/// For bringing a draft into line with the rules.
const MENDING_WORK: usize = 30_000;

impl Ground<'_> {
    /// The first cover fuses all that it can. Fusing crowds nets together, so each later one fuses as little as it can.
    pub(crate) fn try_covers(&self) -> Result<Solution, Failure> {
        let (problem, mut tried, mut spent, mut failure) = (self.problem, Vec::new(), 0, Failure::Impossible);
        let heat = self.solver.goal.pace(&problem.covered(&[])).net_heat;
        let hottest = heat.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        while spent < COVERS && !self.solver.settings.stop.is_due() {
            let gains = problem.fusions.map(|fusion| match tried.is_empty() {
                true if feeds_two_stages(problem, fusion, &heat) => -1.0,
                true => fusion.inside.iter().map(|&(net, _)| 0.5 + heat[net] / hottest).sum::<f64>() + 0.5,
                false => -(1.0 + cover::SHARED_SEAT) * fusion.tasks.len() as f64,
            });
            let Some(cover) = self.choose_cover(&gains, &tried)? else { break };
            match if problem.rules.is_empty() { self.search(&cover, run) } else { self.search_under_rules(&cover) } {
                Err(Failure::Impossible) => spent += 1,
                Err(gave_up @ (Failure::Stuck(_) | Failure::GaveUp(Shortfall::OutOfWork))) => {
                    (spent, failure) = (spent + GIVING_UP, gave_up);
                }
                settled => return settled,
            }
            tried.push(cover);
        }
        Err(failure)
    }

    fn choose_cover(
        &self,
        gains: &IdVec<FusionId, f64>,
        tried: &[Vec<FusionId>],
    ) -> Result<Option<Vec<FusionId>>, Failure> {
        let settings = self.solver.settings;
        if self.problem.fusions.is_empty() || !settings.has_solvers() {
            return Ok(Some(self.greedy_cover(gains)).filter(|cover| !tried.contains(cover)));
        }
        match cover::solve(self.problem, gains, tried, settings.budget(settings.scaled(COVER_WORK))) {
            Outcome::Unknown(Unknown::Failed(cause)) => Err(Failure::GaveUp(Shortfall::SolverFailed(cause))),
            Outcome::Unknown(_) => Err(Failure::GaveUp(Shortfall::OutOfWork)),
            outcome => Ok(outcome.solution()),
        }
    }

    /// What `stages` make of a first seating under a cover. It may break rules.
    pub(crate) fn search(&self, cover: &[FusionId], stages: Stages) -> Result<Solution, Failure> {
        self.under(cover, |covered, search| {
            let seating = bounds::seat(&covered.problem, &search.survey.domains).ok_or(Failure::Impossible)?;
            let flags = dictated_flags(self.problem, &BTreeSet::new());
            let uncovered = |solution: &Solution| Solution { flags: flags.clone(), ..covered.uncover(solution) };
            stages(search, &seating)
                .map(|solution| uncovered(&solution))
                .map_err(|failure| failure.map_draft(uncovered))
        })
    }

    /// Annealing and routing heed the simplest rules, and exact repair sees to the rest, under any cover.
    fn search_under_rules(&self, cover: &[FusionId]) -> Result<Solution, Failure> {
        let mut failure = Failure::Impossible;
        for stages in [draft, run] {
            let draft = match self.search(cover, stages) {
                Err(Failure::Stuck(draft)) => *draft,
                searched => searched?,
            };
            let former = Former::new(self.problem, draft, |_| false);
            let mut mender = Mender::new(self, &former, Aim::Legality);
            mender.run(self.solver.settings.scaled(MENDING_WORK));
            match mender.conclude() {
                Ok(solution) => return improve::refine(self, &solution),
                Err(Some(part)) => return Err(Failure::Refuted(part)),
                Err(None) => failure = Failure::Stuck(former.solution.into()),
            }
        }
        Err(failure)
    }
}

pub(crate) type Stages = fn(&Search, &Seating) -> Result<Solution, Failure>;

fn draft(search: &Search, seating: &Seating) -> Result<Solution, Failure> {
    search.draft(seating)
}

fn run(search: &Search, seating: &Seating) -> Result<Solution, Failure> {
    let mut solution = search.run(seating)?;
    tags::narrow(search, &mut solution);
    Ok(solution)
}

/// Whether one port would bring a busy net to two of the fusion's tasks, as in `a * b + b`. The later one then holds the
/// port up, and no FIFO can come between them.
fn feeds_two_stages(problem: &Problem, fusion: &Fusion, heat: &IdVec<NetId, f64>) -> bool {
    problem.nets.entries().filter(|&(id, _)| heat[id] > 0.0).any(|(id, net)| {
        let is_fed = |sink: &&End| fusion.tasks.contains(&sink.task) && !fusion.inside.contains(&(id, sink.task));
        let mut pins = BTreeSet::new();
        net.sinks.iter().filter(is_fed).any(|sink| !pins.insert(sink.pin))
    })
}
