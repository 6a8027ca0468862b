//! Why a problem has no solution: sets of causes that are impossible together, and possible without any one of them.

mod shrink;
mod verdict;

use std::collections::BTreeSet;

use loom_model::problem::{Condition, Fact, NetId, Part, RuleId, SiteId, TaskId};
use loom_model::{Problem, Refutation};

pub use self::shrink::shrink;
pub use self::verdict::Verdict;
use crate::search::{Solver, counted};
use crate::{Answer, Settings, Strategy};

/// Conflicts, or their like, for all the verdicts of one explainer.
const WORK: usize = 60_000;
const MOST_CONFLICTS: usize = 16;

/// Something that a problem demands. Of two that would do, an explanation keeps the later kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// That a net reach a task, and that both its ends have seats.
    Connection(NetId, TaskId),
    /// That each of some like tasks have a seat.
    Tasks(Vec<TaskId>),
    /// That a rule hold, and that the tasks and nets that it names have seats and routes.
    Rule(RuleId),
}

#[derive(Clone, Debug)]
pub struct Conflict {
    pub causes: Vec<Cause>,
    /// What they demand.
    pub part: Part,
    /// A checked proof about the problem with only that part, reduced, and what it shows in words.
    pub proof: Option<(Refutation, String)>,
    /// Whether a solution was found without each one of the causes.
    pub is_minimal: bool,
    /// The sites that are too few, if it is a shortage of those.
    pub sites: Vec<SiteId>,
}

/// Searches within a budget of its own.
pub struct Explainer<'a> {
    settings: &'a Settings,
    work: usize,
}

impl<'a> Explainer<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, work: settings.scaled(WORK) }
    }

    /// One with a share of the budget.
    pub fn sharing(settings: &'a Settings, shares: usize) -> Self {
        Self { settings, work: settings.scaled(WORK) / shares }
    }

    pub fn is_spent(&self) -> bool {
        self.work == 0 || self.settings.stop.is_due()
    }

    /// Conflicts that share no cause, from the demands `core` of a problem, which are known to have no solution, on.
    /// `groups` divides the tasks into like ones.
    pub fn conflicts(&mut self, problem: &Problem, groups: &[Vec<TaskId>], mut core: Part) -> Vec<Conflict> {
        let (mut rest, mut conflicts) = (problem.demands(), Vec::<Conflict>::new());
        loop {
            let conflict = self.conflict(problem, groups, &rest, &core);
            for cause in &conflict.causes {
                match cause {
                    Cause::Connection(net, sink) => _ = rest.connections.remove(&(*net, *sink)),
                    Cause::Tasks(tasks) => rest.tasks.retain(|task| !tasks.contains(task)),
                    Cause::Rule(rule) => _ = rest.rules.remove(rule),
                }
            }
            conflicts.push(conflict);
            match (conflicts.len() < MOST_CONFLICTS).then(|| self.verdict(problem, &rest)) {
                Some(Verdict::Impossible(next)) => core = next,
                _ => return conflicts,
            }
        }
    }

    /// The demands of a problem that a refutation of it rests on.
    pub fn core(problem: &Problem, refutation: &Refutation) -> Part {
        verdict::core(problem, &problem.demands(), refutation)
    }

    fn conflict(&mut self, problem: &Problem, groups: &[Vec<TaskId>], rest: &Part, core: &Part) -> Conflict {
        let part_of = |causes: &[Cause]| demands(problem, causes).common_with(rest);
        let groups =
            groups.iter().map(|tasks| Vec::from_iter(tasks.iter().copied().filter(|it| rest.tasks.contains(it))));
        let all = (rest.connections.iter().map(|&(net, sink)| Cause::Connection(net, sink)))
            .chain(groups.filter(|tasks| !tasks.is_empty()).map(Cause::Tasks))
            .chain(rest.rules.iter().copied().map(Cause::Rule));
        let mut is_minimal = true;
        let causes = shrink(needed_for(problem, &Vec::from_iter(all), core), |causes| {
            match self.verdict(problem, &part_of(causes)) {
                Verdict::Impossible(core) => Some(needed_for(problem, causes, &core)),
                verdict => {
                    is_minimal &= verdict == Verdict::Possible;
                    None
                }
            }
        });

        let part = part_of(&causes);
        let kept = problem.keeping(&part).reduced().problem;
        let settings = &Settings { strategy: Strategy::Auto, ..self.settings.clone() };
        let solver = Solver::for_short_routes(settings, &|_| {});
        let proof = match counted::<()>(&problem.keeping(&part)).unwrap_or_else(|| solver.prove(&kept, None)) {
            Answer::Infeasible { refutation, reason } => Some((refutation, reason)),
            _ => None,
        };
        let sites = match &proof {
            Some((Refutation::Hall { tasks }, _)) if part.connections.is_empty() => {
                tasks.iter().flat_map(|&it| kept.sites_in_any_cover(it)).collect()
            }
            _ => BTreeSet::new(),
        };
        Conflict { causes, part, proof, is_minimal, sites: sites.into_iter().collect() }
    }
}

#[cfg(test)]
impl Conflict {
    /// What some of its causes demand.
    pub(crate) fn part_of(&self, problem: &Problem, causes: &[Cause]) -> Part {
        demands(problem, causes).common_with(&self.part)
    }
}

fn demands(problem: &Problem, causes: &[Cause]) -> Part {
    let mut part = Part::default();
    for cause in causes {
        match cause {
            Cause::Connection(net, sink) => _ = part.connections.insert((*net, *sink)),
            Cause::Tasks(tasks) => part.tasks.extend(tasks),
            Cause::Rule(rule) => {
                part.rules.insert(*rule);
                add_subjects(problem, &problem.rules[*rule].condition, &mut part);
            }
        }
    }
    part.tasks.extend(part.connections.iter().flat_map(|&(net, sink)| [problem.nets[net].source.task, sink]));
    part
}

fn add_subjects(problem: &Problem, condition: &Condition, part: &mut Part) {
    for (fact, _) in condition.facts() {
        match fact {
            Fact::On(task, _) | Fact::At(task, _) => part.tasks.extend([task]),
            Fact::Together(a, b) => part.tasks.extend([a, b]),
            Fact::Fused(fusions) => part.tasks.extend(fusions.iter().flat_map(|&it| &problem.fusions[it].tasks)),
            Fact::Takes(net, ..) | Fact::Longer(net, _) => {
                part.connections.extend(problem.nets[*net].sinks.iter().map(|sink| (*net, sink.task)));
            }
            Fact::Flag(_) | Fact::Busy(..) | Fact::Slower(_) => {}
        }
    }
}

/// Those of `causes` that between them demand `core`, in order.
fn needed_for(problem: &Problem, causes: &[Cause], core: &Part) -> Vec<Cause> {
    let is_in_core = |cause: &&Cause| match cause {
        Cause::Connection(net, sink) => core.connections.contains(&(*net, *sink)),
        Cause::Rule(rule) => core.rules.contains(rule),
        Cause::Tasks(_) => false,
    };
    let mut lacking = core.clone();
    let supplied = demands(problem, &Vec::from_iter(causes.iter().filter(is_in_core).cloned()));
    lacking.tasks.retain(|task| !supplied.tasks.contains(task));
    lacking.connections.retain(|connection| !supplied.connections.contains(connection));
    // Groups come first, since they are the plainest way to say that tasks need seats.
    let (groups, others): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| matches!(cause, Cause::Tasks(_)));
    let mut supplies = |cause: &&Cause| {
        let own = demands(problem, std::slice::from_ref(cause));
        let before = lacking.tasks.len() + lacking.connections.len();
        own.tasks.iter().for_each(|task| _ = lacking.tasks.remove(task));
        own.connections.iter().for_each(|connection| _ = lacking.connections.remove(connection));
        lacking.tasks.len() + lacking.connections.len() < before
    };
    let suppliers = BTreeSet::from_iter(groups.into_iter().chain(others).filter(&mut supplies));
    causes.iter().filter(|cause| is_in_core(cause) || suppliers.contains(cause)).cloned().collect()
}
