//! Mapping a graph on a fabric.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use loom_mapping::{Answer, Settings, Shortfall};
use loom_model::dataflow::NodeId;
use loom_model::problem::TaskId;
use loom_model::{Artifact, Certificate, Dataflow, Decisions, Elastic, Fabric, Id, Mapping, Refutation};

use crate::{Failure, Observer, Outcome};

/// The most ops that are expanded for want of units.
const RELIEFS: usize = 16;

/// How a search ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mapped {
    Verified(Mapping),
    /// `reason` says in words what the checked certificate shows.
    Infeasible {
        certificate: Certificate,
        reason: String,
    },
    /// Nothing is claimed. `best` is a verified mapping whose improvement was cut short.
    Incomplete {
        why: Shortfall,
        best: Option<Mapping>,
    },
}

/// Covers, places, routes and balances `graph` on `fabric`, on the current rayon pool. Any mapping given has been
/// verified from its stored form.
///
/// An op that the fabric lacks, or has too few units for, is spelled out in plainer ones, so the answer may hold a larger
/// graph.
pub fn map(graph: &Dataflow, fabric: &Fabric, settings: &Settings, observer: &dyn Observer) -> Mapped {
    let elastic = Elastic::new(graph, fabric);
    match elastic.expanded(None) {
        Some(expanded) => map_relieving(&Elastic::new(&expanded, fabric), RELIEFS, settings, observer),
        None => map_relieving(&elastic, RELIEFS, settings, observer),
    }
}

fn map_relieving(elastic: &Elastic, reliefs: usize, settings: &Settings, observer: &dyn Observer) -> Mapped {
    let mapped = map_as_it_is(elastic, settings, observer);
    let expanded = crowded(&mapped).filter(|_| reliefs > 0).and_then(|tasks| relieved(elastic, tasks));
    let retried =
        expanded.map(|graph| map_relieving(&Elastic::new(&graph, elastic.fabric), reliefs - 1, settings, observer));
    retried.filter(|retried| !matches!(retried, Mapped::Infeasible { .. })).unwrap_or(mapped)
}

/// The tasks that a count has shown to outnumber their seats.
fn crowded(mapped: &Mapped) -> Option<&[TaskId]> {
    match mapped {
        Mapped::Infeasible { certificate: Certificate { refutation: Refutation::Hall { tasks }, .. }, .. } => {
            Some(tasks)
        }
        _ => None,
    }
}

/// The graph with one of these ops, which outnumber their seats, spelled out in ops that all have other seats.
fn relieved(elastic: &Elastic, crowded: &[TaskId]) -> Option<Dataflow> {
    let seats = BTreeSet::from_iter(crowded.iter().flat_map(|&task| elastic.problem.sites_in_any_cover(task)));
    let confined = |it: &Elastic| {
        it.problem.tasks.ids().filter(|&task| it.problem.sites_in_any_cover(task).is_subset(&seats)).count()
    };
    let mut kinds = HashSet::new();
    let one_of_each =
        crowded.iter().filter(|task| kinds.insert(elastic.graph.nodes[NodeId::new(task.index())].op.opcode()));
    let mut expansions = one_of_each.filter_map(|&task| elastic.expanded(Some(task)));
    expansions.find(|graph| confined(&Elastic::new(graph, elastic.fabric)) < confined(elastic))
}

fn map_as_it_is(
    elastic @ &Elastic { graph, fabric, .. }: &Elastic,
    settings: &Settings,
    observer: &dyn Observer,
) -> Mapped {
    let stored = |decisions: Decisions| reread(&Mapping::new(elastic, &decisions));
    match loom_mapping::map(elastic, settings, &|progress| observer.progress(progress)) {
        Answer::Solved(decisions) => match stored(decisions) {
            Ok(mapping) => Mapped::Verified(mapping),
            Err(fault) => Mapped::Incomplete { why: Shortfall::Rejected(fault), best: None },
        },
        Answer::Infeasible { refutation, reason } => Mapped::Infeasible {
            certificate: Certificate { refutation, graph: graph.clone(), fabric: fabric.clone() },
            reason,
        },
        Answer::Incomplete { why, best } => Mapped::Incomplete { why, best: best.and_then(|best| stored(best).ok()) },
    }
}

fn reread(mapping: &Mapping) -> Result<Mapping, String> {
    match Artifact::parse(Path::new("mapping"), &mapping.to_json()).map_err(|error| error.cause)? {
        Artifact::Mapping(read) => read.violations().first().map_or(Ok(read), |violation| Err(violation.to_string())),
        Artifact::Certificate(_) => Err("it does not read back as a mapping".into()),
    }
}

impl Mapped {
    /// The verified mapping, or why `graph` has none on `fabric`.
    pub fn mapping(&self, graph: &Dataflow, fabric: &Fabric) -> Result<&Mapping, Failure> {
        let (graph, fabric) = (&graph.name, &fabric.name);
        let (outcome, cause, help) = match self {
            Self::Verified(mapping) => return Ok(mapping),
            Self::Infeasible { reason, certificate } => {
                let elastic = Elastic::new(&certificate.graph, &certificate.fabric);
                let lacking = crowded(self).and_then(|tasks| elastic.lacking(*tasks.first()?));
                let help = lacking.unwrap_or_else(|| "try a fabric with more of what is short, such as `large`".into());
                (Outcome::Infeasible, format!("`{graph}` cannot be mapped on {fabric}: {reason}"), Some(help))
            }
            Self::Incomplete { why, .. } => {
                let outcome = if matches!(why, Shortfall::Rejected(_)) { Outcome::Failed } else { Outcome::Incomplete };
                (outcome, format!("`{graph}` on {fabric}: {why}"), advice(why).map(Into::into))
            }
        };
        Err(Failure { help, ..Failure::new(outcome, cause) })
    }
}

fn advice(why: &Shortfall) -> Option<&'static str> {
    match why {
        Shortfall::Rejected(_) | Shortfall::Stopped => None,
        Shortfall::SolverFailed(_) => Some("`loom doctor` checks the installation"),
        Shortfall::FabricTooLarge(_) => Some("try a smaller fabric"),
        Shortfall::TooLarge => Some("try --strategy auto"),
        Shortfall::Deadlocks(_) => Some(crate::runner::OWN_SLOTS),
        _ => Some("try another --seed, --effort thorough, --strategy exact, or a fabric with more links"),
    }
}
