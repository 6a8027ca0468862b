//! The cheapest changes to a job that make it possible, each confirmed by mapping again.

use std::collections::BTreeSet;

use loom_fabric::cost::Costs;
use loom_fabric::edits::Edit;
use loom_mapping::{Effort, Explainer, Settings, Strategy};
use loom_model::{Certificate, ClauseId, ConstraintSet, Error, Fabric, Id, Mapping, Place};

use super::Explanation;
use super::plans::{Plan, Planner, steps_of_kind};
use super::remedies::{Step, remedies};
use crate::{Job, Mapped, Silent};

const MOST_WAYS: usize = 4;
/// Each kind of remedy has a budget of one over this of that for causes.
const SHARES: usize = 3;

/// A changed job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WayOut {
    /// What to do, in words.
    pub steps: Vec<String>,
    /// The constraint set, if clauses are dropped from it.
    pub constraints: Option<ConstraintSet>,
    /// The fabric, if hardware is added to it.
    pub fabric: Option<Fabric>,
    /// Resources that are taken into use again.
    pub enabled: Vec<String>,
    /// Whether the job was shown to be impossible without each one of the steps.
    pub is_minimal: bool,
    /// How much larger the fabric gets, by a rough estimate: 0.1 is a tenth.
    pub growth: f64,
    /// The verified mapping that confirms it. With none, nothing is known against it, and the budget ran out.
    pub mapping: Option<Mapping>,
}

impl Explanation {
    /// Ways out of the job of `certificate`, which this explains, confirmed ones first and then by the hardware that they add.
    /// `written` is the set that the job was given, from which clauses are dropped.
    pub fn ways_out(
        &self,
        certificate: &Certificate,
        written: &ConstraintSet,
        settings: &Settings,
    ) -> Result<Vec<WayOut>, Error> {
        let (elastic, Certificate { graph, fabric, constraints, disabled, .. }) =
            (certificate.lowered()?, certificate.clone());
        let job = Job { constraints, disabled, ..Job::new(graph, fabric) };
        let mut planner = Planner { job, written, settings, explainer: Explainer::sharing(settings, SHARES) };
        let offered = Vec::from_iter(self.found.iter().map(|conflict| remedies(&elastic, conflict)));
        let kinds = offered.first().map_or(0, Vec::len);
        let (mut tried, mut plans, mut ways) = (
            Vec::new(),
            Vec::new(),
            Vec::from_iter(planner.larger_template(&self.found).or_else(|| planner.larger_system())),
        );
        ways.extend(planner.on_tile_arrays());
        for kind in 0..kinds {
            let steps = steps_of_kind(&offered, kind);
            let has_kind = offered.iter().any(|remedies| !remedies[kind].is_empty());
            if has_kind && !tried.contains(&steps) {
                tried.push(steps.clone());
                planner.explainer = Explainer::sharing(settings, SHARES);
                let is_hardware = steps.iter().all(|step| matches!(step, Step::Add(_)));
                if !is_hardware || planner.after(&steps).is_some_and(|job| planner.may_mend(&job, &self.found)) {
                    plans.extend(planner.plan(steps, kind).filter(|plan| !plans.contains(plan)));
                }
            }
        }
        ways.extend(plans.iter().filter_map(|plan| planner.way_out(plan)));
        ways.sort_by(|a, b| a.mapping.is_none().cmp(&b.mapping.is_none()).then(a.growth.total_cmp(&b.growth)));
        // Dropping one clause or another is much the same, so the best addition is offered in any case.
        let best_addition = ways.iter().position(|way| way.fabric.is_some()).filter(|&position| position >= MOST_WAYS);
        best_addition.inspect(|&position| ways.swap(MOST_WAYS - 1, position));
        ways.truncate(MOST_WAYS);
        Ok(ways)
    }
}

impl Planner<'_> {
    fn way_out(&self, &Plan { ref steps, is_minimal }: &Plan) -> Option<WayOut> {
        let (job, set) = (self.after(steps)?, &self.job.constraints);
        let (mut words, mut enabled, mut added) = (Vec::new(), Vec::new(), Vec::<Edit>::new());
        for step in steps {
            match step {
                Step::Add(edit) => add(&mut added, edit),
                Step::Drop(clause) => {
                    words.push(format!("drop line {}, {}", set.place(*clause).line, set.summary(*clause)));
                }
                Step::Enable(resource) => {
                    words.push(format!("enable {resource}"));
                    enabled.push(resource.clone());
                }
            }
        }
        words.extend(added.iter().map(Edit::to_string));
        self.confirmed(job, WayOut { steps: words, enabled, is_minimal, ..WayOut::default() })
    }

    /// The user's set without those of this kernel's clauses that `job` no longer has, if there are any. Some may have been
    /// left out for being stale.
    fn as_written(&self, job: &Job) -> Option<ConstraintSet> {
        let position = |set: &ConstraintSet, id| {
            let Place { line, column, .. } = set.place(ClauseId::new(id));
            (line, column)
        };
        let positions = |set: &ConstraintSet| BTreeSet::from_iter((0..set.len()).map(|id| position(set, id)));
        // A job that has lost the header is of another kernel than the one that the header speaks for.
        let owner = self.written.made_for().filter(|_| self.job.constraints.made_for().is_none()).map(String::from);
        let own = self.written.in_program(&job.graph.name, owner.as_slice()).for_kernel(&job.graph.name);
        let gone = &positions(&own) - &positions(&job.constraints);
        let dropped = (0..self.written.len()).filter(|&id| gone.contains(&position(self.written, id)));
        (!gone.is_empty()).then(|| self.written.without(&Vec::from_iter(dropped.map(ClauseId::new))))
    }

    /// None if the job turns out to be impossible still.
    pub(super) fn confirmed(&self, job: Job, way: WayOut) -> Option<WayOut> {
        let (mut mapping, effort) = (None, if way.is_minimal { self.settings.effort } else { Effort::Quick });
        for (strategy, effort) in [(Strategy::Heuristic, Effort::Quick), (Strategy::Auto, effort)] {
            if mapping.is_none() {
                match job.map(&self.settings.with_strategy(strategy).with_effort(effort), &Silent).ok()? {
                    Mapped::Verified(found) => mapping = Some(found),
                    Mapped::Infeasible { .. } => return None,
                    Mapped::Incomplete { best, .. } => mapping = best,
                }
            }
        }
        let growth =
            Costs::built_in().area(&job.fabric) / Costs::built_in().area(&self.job.fabric).max(f64::MIN_POSITIVE) - 1.0;
        Some(WayOut {
            constraints: self.as_written(&job),
            fabric: (job.fabric != self.job.fabric).then_some(job.fabric),
            growth,
            mapping,
            ..way
        })
    }
}

/// Rows for one component are told as one edit.
fn add(edits: &mut Vec<Edit>, edit: &Edit) {
    for known in edits.iter_mut() {
        if let (Edit::Rows { component, count }, Edit::Rows { component: other, count: more }) = (known, edit)
            && component == other
        {
            return *count += more;
        }
    }
    edits.push(edit.clone());
}
