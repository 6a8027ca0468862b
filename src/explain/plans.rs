//! From a generous remedy to the few steps of it that are needed.

use loom_fabric::edits;
use loom_mapping::{Conflict, Explainer, Settings, Verdict, shrink};
use loom_model::{ClauseId, ConstraintSet, Elastic, Id};

use super::remedies::{Step, remedies};
use crate::Job;

/// Times that a remedy is added to, for conflicts that show only once others are mended.
const ROUNDS: usize = 4;
/// A remedy that no quick verdict decides is still worth a full search if it has no more steps than this.
const UNPROVED_STEPS: usize = 4;

#[derive(PartialEq)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) is_minimal: bool,
}

pub(super) struct Planner<'a> {
    /// The job as the certificate has it.
    pub(super) job: Job,
    /// The user's set, which may have clauses for other kernels too.
    pub(super) written: &'a ConstraintSet,
    pub(super) settings: &'a Settings,
    pub(super) explainer: Explainer<'a>,
}

/// Of the remedies that each conflict is offered, that of one kind, or else its first.
pub(super) fn steps_of_kind(offered: &[Vec<Vec<Step>>], kind: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for remedies in offered {
        let chosen = [&remedies[kind]].into_iter().chain(remedies).find(|remedy| !remedy.is_empty());
        steps.extend(Vec::from_iter(chosen.into_iter().flatten().filter(|step| !steps.contains(*step)).cloned()));
    }
    steps
}

impl Planner<'_> {
    pub(super) fn after(&self, steps: &[Step]) -> Option<Job> {
        let (mut job, mut clauses, mut added) = (self.job.clone(), Vec::new(), Vec::new());
        for step in steps {
            match step {
                Step::Drop(clause) => clauses.push(*clause),
                Step::Enable(resource) => job.disabled.retain(|name| name != resource),
                Step::Add(edit) => added.push(edit.clone()),
            }
        }
        Some(Job {
            constraints: job.constraints.ignoring(&clauses),
            fabric: edits::apply(&job.fabric, &added).ok()?,
            ..job
        })
    }

    pub(super) fn verdict(&mut self, job: &Job) -> Verdict {
        match lowered(job) {
            Some(Elastic { problem, .. }) => self.explainer.verdict(&problem, &problem.demands()),
            None => Verdict::Unknown,
        }
    }

    /// Whether a job with other hardware may mend the conflicts that are not shortages of seats, which may take several
    /// steps. That is much quicker told than a verdict on it all.
    pub(super) fn may_mend(&mut self, job: &Job, conflicts: &[Conflict]) -> bool {
        lowered(job).is_some_and(|Elastic { problem, .. }| {
            let stands = |it: &Conflict| matches!(self.explainer.verdict(&problem, &it.part), Verdict::Impossible(_));
            !conflicts.iter().filter(|conflict| conflict.sites.is_empty()).any(stands)
        })
    }

    /// Adds to `steps` until they make the job possible, and then takes away all that it can.
    pub(super) fn plan(&mut self, mut steps: Vec<Step>, kind: usize) -> Option<Plan> {
        for _ in 0..ROUNDS {
            let job = self.after(&steps)?;
            let elastic = lowered(&job)?;
            let core = match self.explainer.verdict(&elastic.problem, &elastic.problem.demands()) {
                Verdict::Impossible(core) => core,
                Verdict::Unknown => {
                    return (steps.len() <= UNPROVED_STEPS).then_some(Plan { steps, is_minimal: false });
                }
                Verdict::Possible => return Some(self.least_of(steps)),
            };
            let conflicts = self.explainer.conflicts(&elastic.problem, &[elastic.problem.tasks.ids().collect()], core);
            let all = (0..self.job.constraints.len()).map(ClauseId::new);
            let left = Vec::from_iter(all.filter(|&clause| !steps.contains(&Step::Drop(clause))));
            let as_first_numbered = |step| if let Step::Drop(it) = step { Step::Drop(left[it.index()]) } else { step };
            let offered = Vec::from_iter(conflicts.iter().map(|conflict| remedies(&elastic, conflict)));
            steps.extend(steps_of_kind(&offered, kind).into_iter().map(as_first_numbered));
        }
        None
    }

    fn least_of(&mut self, mut steps: Vec<Step>) -> Plan {
        // No verdict sees a limit on an interval, and each that is dropped is known to be too low.
        let elastic = lowered(&self.job);
        let is_limit = |step: &Step| {
            let Step::Drop(clause) = step else { return false };
            elastic
                .as_ref()
                .is_some_and(|it| it.ii_limits.iter().any(|limit| it.problem.rules[limit.rule].clause == Some(*clause)))
        };
        let limits = Vec::from_iter(steps.extract_if(.., |step| is_limit(step)));
        let chosen = |positions: &[usize]| {
            Vec::from_iter(positions.iter().rev().map(|&it| steps[it].clone()).chain(limits.clone()))
        };
        // Steps may be alike, so they are told apart by position. Earlier ones are the last to go.
        let mut is_minimal = true;
        let needed = shrink((0..steps.len()).rev().collect(), |positions| {
            let job = (!self.explainer.is_spent()).then(|| self.after(&chosen(positions))).flatten();
            let verdict = job.map_or(Verdict::Unknown, |job| self.verdict(&job));
            is_minimal &= verdict != Verdict::Unknown;
            (verdict == Verdict::Possible).then(|| positions.to_vec())
        });
        Plan { steps: chosen(&needed), is_minimal }
    }
}

pub(super) fn lowered(job: &Job) -> Option<Elastic<'_>> {
    Elastic::new(&job.graph, &job.fabric).constrained(&job.constraints, &job.disabled).ok()
}
