//! The cheapest changes to a job that make it possible, each confirmed by mapping again.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use loom_fabric::edits::{self, Edit};
use loom_mapping::{Conflict, Effort, Explainer, Settings, Strategy, Verdict, shrink};
use loom_model::{Certificate, ClauseId, ConstraintSet, Elastic, Error, Fabric, Id, Mapping, Refutation};

use super::Explanation;
use super::remedies::{Step, remedies};
use crate::{Job, Mapped, Silent};

const MOST_WAYS: usize = 4;
/// Times that a remedy is added to, for conflicts that show only once others are mended.
const ROUNDS: usize = 4;
/// Each kind of remedy has a budget of one over this of that for causes.
const SHARES: usize = 3;
const TEMPLATE_STEPS: usize = 32;

/// A changed job.
#[derive(Clone, Debug)]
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

#[derive(PartialEq)]
struct Plan {
    steps: Vec<Step>,
    is_minimal: bool,
}

struct Planner<'a> {
    /// The job as the certificate has it.
    job: Job,
    /// The user's set, which may have clauses for other kernels too.
    written: &'a ConstraintSet,
    settings: &'a Settings,
    explainer: Explainer<'a>,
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
        let kinds = self.found.first().map_or(0, |conflict| remedies(&elastic, conflict).len());
        let (mut tried, mut plans, mut ways) =
            (Vec::new(), Vec::new(), Vec::from_iter(planner.larger_template(&self.found)));
        for kind in 0..kinds {
            let steps = steps_of_kind(&elastic, &self.found, kind);
            let has_kind = self.found.iter().any(|conflict| !remedies(&elastic, conflict)[kind].is_empty());
            if has_kind && !tried.contains(&steps) {
                tried.push(steps.clone());
                planner.explainer = Explainer::sharing(settings, SHARES);
                plans.extend(planner.plan(steps, kind).filter(|plan| !plans.contains(plan)));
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

/// For each conflict its remedy of one kind, or else its first.
fn steps_of_kind(elastic: &Elastic, conflicts: &[Conflict], kind: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for remedies in conflicts.iter().map(|conflict| remedies(elastic, conflict)) {
        let chosen = [&remedies[kind]].into_iter().chain(&remedies).find(|remedy| !remedy.is_empty());
        steps.extend(Vec::from_iter(chosen.into_iter().flatten().filter(|step| !steps.contains(*step)).cloned()));
    }
    steps
}

impl Planner<'_> {
    fn after(&self, steps: &[Step]) -> Option<Job> {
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

    fn verdict(&mut self, job: &Job) -> Verdict {
        match lowered(job) {
            Some(Elastic { problem, .. }) => self.explainer.verdict(&problem, &problem.demands()),
            None => Verdict::Unknown,
        }
    }

    /// Adds to `steps` until they make the job possible, and then takes away all that it can.
    fn plan(&mut self, mut steps: Vec<Step>, kind: usize) -> Option<Plan> {
        for _ in 0..ROUNDS {
            let job = self.after(&steps)?;
            let elastic = lowered(&job)?;
            let core = match self.explainer.verdict(&elastic.problem, &elastic.problem.demands()) {
                Verdict::Impossible(core) => core,
                Verdict::Unknown => return (steps.len() <= MOST_WAYS).then_some(Plan { steps, is_minimal: false }),
                Verdict::Possible => return Some(self.least_of(steps)),
            };
            let conflicts = self.explainer.conflicts(&elastic.problem, &[elastic.problem.tasks.ids().collect()], core);
            let all = (0..self.job.constraints.len()).map(ClauseId::new);
            let left = Vec::from_iter(all.filter(|&clause| !steps.contains(&Step::Drop(clause))));
            let as_first_numbered = |step| if let Step::Drop(it) = step { Step::Drop(left[it.index()]) } else { step };
            steps.extend(steps_of_kind(&elastic, &conflicts, kind).into_iter().map(as_first_numbered));
        }
        None
    }

    fn least_of(&mut self, mut steps: Vec<Step>) -> Plan {
        // No verdict sees a limit on an interval, and each that is dropped is known to be too low.
        let is_limit = |step: &Step| {
            let Step::Drop(clause) = step else { return false };
            let elastic = lowered(&self.job);
            elastic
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

    fn way_out(&self, &Plan { ref steps, is_minimal }: &Plan) -> Option<WayOut> {
        let (job, set) = (self.after(steps)?, &self.job.constraints);
        let (mut words, mut dropped, mut enabled, mut added) = (Vec::new(), Vec::new(), Vec::new(), Vec::<Edit>::new());
        for step in steps {
            match step {
                Step::Add(edit) => add(&mut added, edit),
                Step::Drop(clause) => {
                    words.push(format!("drop line {}, {}", set.place(*clause).line, set.summary(*clause)));
                    let is_it = |&it: &ClauseId| {
                        (self.written.place(it).line, self.written.summary(it))
                            == (set.place(*clause).line, set.summary(*clause))
                    };
                    dropped.extend((0..self.written.len()).map(ClauseId::new).find(is_it));
                }
                Step::Enable(resource) => {
                    words.push(format!("enable {resource}"));
                    enabled.push(resource.clone());
                }
            }
        }
        words.extend(added.iter().map(Edit::to_string));
        let constraints = (!dropped.is_empty()).then(|| self.written.without(&dropped));
        self.confirmed(
            job,
            WayOut { steps: words, constraints, fabric: None, enabled, is_minimal, growth: 0.0, mapping: None },
        )
    }

    /// Grows the fabric's own template: by the smallest step that makes the job possible, or else by the step that adds
    /// most seats for its size, and so on.
    fn larger_template(&mut self, conflicts: &[Conflict]) -> Option<WayOut> {
        let is_of_limits = |it: &Conflict| matches!(it.proof, Some((Refutation::Interval { .. }, _)));
        let is_template = || loom_fabric::elaborate(&self.job.fabric.name).is_ok_and(|it| it == self.job.fabric);
        let mut description =
            (!conflicts.iter().any(is_of_limits) && is_template()).then(|| self.job.fabric.name.clone())?;
        let crowded =
            Vec::from_iter(conflicts.iter().filter(|it| it.part.connections.is_empty()).flat_map(|it| &it.part.tasks));
        let seats = |job: &Job| {
            let problem = lowered(job).map(|it| it.problem.reduced().problem).unwrap_or_default();
            let known = crowded.iter().filter(|task| problem.tasks.get(***task).is_some());
            let sites = BTreeSet::from_iter(known.flat_map(|&&task| problem.sites_in_any_cover(task)));
            sites.into_iter().map(|site| f64::from(problem.sites[site].capacity)).sum::<f64>()
        };
        let mut now = (seats(&self.job), edits::size(&self.job.fabric));
        for _ in 0..TEMPLATE_STEPS {
            let fabrics = edits::larger(&description).into_iter().filter_map(|it| loom_fabric::elaborate(&it).ok());
            let mut steps =
                Vec::from_iter(fabrics.map(|it| (edits::size(&it), Job { fabric: it, ..self.job.clone() })));
            steps.sort_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, job)) = steps.iter().find(|(_, job)| self.verdict(job) == Verdict::Possible) {
                let steps = vec![format!("use --fabric {}", job.fabric.name)];
                let way = WayOut {
                    steps,
                    constraints: None,
                    fabric: None,
                    enabled: Vec::new(),
                    is_minimal: true,
                    growth: 0.0,
                    mapping: None,
                };
                return self.confirmed(job.clone(), way);
            }
            let gains =
                steps.into_iter().map(|(size, job)| ((seats(&job), size), job.fabric.name)).filter(|it| it.0.0 > now.0);
            // Of steps that are about as worthwhile the larger is taken, which keeps an array square.
            let worth = |(seats, size): (f64, f64)| ((seats - now.0) / (size - now.1).max(1.0)).log2().round();
            (now, description) = gains
                .max_by(|a, b| (worth(a.0), a.0.0).partial_cmp(&(worth(b.0), b.0.0)).unwrap_or(Ordering::Equal))
                .filter(|_| !self.explainer.is_spent())?;
        }
        None
    }

    /// None if the job turns out to be impossible still.
    fn confirmed(&self, job: Job, way: WayOut) -> Option<WayOut> {
        let mut mapping = None;
        for (strategy, effort) in [(Strategy::Heuristic, Effort::Quick), (Strategy::Auto, self.settings.effort)] {
            if mapping.is_none() {
                match job.map(&Settings { strategy, effort, ..self.settings.clone() }, &Silent).ok()? {
                    Mapped::Verified(found) => mapping = Some(found),
                    Mapped::Infeasible { .. } => return None,
                    Mapped::Incomplete { best, .. } => mapping = best,
                }
            }
        }
        let growth = edits::size(&job.fabric) / edits::size(&self.job.fabric).max(f64::MIN_POSITIVE) - 1.0;
        Some(WayOut { fabric: (job.fabric != self.job.fabric).then_some(job.fabric), growth, mapping, ..way })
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

fn lowered(job: &Job) -> Option<Elastic<'_>> {
    Elastic::new(&job.graph, &job.fabric).constrained(&job.constraints, &job.disabled).ok()
}
