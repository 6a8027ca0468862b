//! Why a job is impossible, in the user's terms, and what would make it possible. docs/explanations.md is its manual.

mod devices;
mod plans;
mod remedies;
mod templates;
mod ways_out;

use std::collections::BTreeMap;
use std::fmt;

use loom_mapping::{Explainer, Settings};
use loom_model::dataflow::{Node, NodeId};
use loom_model::problem::TaskId;
use loom_model::{Certificate, Elastic, Error, Id, Refutation, sample};
use serde::Serialize;

pub use self::ways_out::WayOut;

/// What stands behind a certificate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// No two share a cause, so each has to be mended.
    pub conflicts: Vec<Conflict>,
    #[serde(skip)]
    found: Vec<loom_mapping::Conflict>,
}

/// Causes that no mapping meets together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    pub causes: Vec<Cause>,
    /// What the proof about these causes alone shows.
    pub reason: Option<String>,
    /// The sites that are too few, if it is a shortage of those.
    pub resources: Vec<String>,
    /// Whether that proof was made and checked, and the rest was solved without each one of the causes.
    pub confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Like ops that each need a seat.
    #[non_exhaustive]
    Ops { ops: Vec<String>, opcode: Option<String>, source: Option<String> },
    /// A net that has to reach an op.
    #[non_exhaustive]
    Connection { net: String, to: String, source: Option<String> },
    /// A clause, by its file and line.
    #[non_exhaustive]
    Clause { clause: String, text: String },
    #[non_exhaustive]
    Disabled { resource: String },
}

impl Explanation {
    /// Searches for minimal causes, within a budget that the effort sets. The certificate is taken to be valid.
    pub fn of(certificate: &Certificate, settings: &Settings) -> Result<Self, Error> {
        let elastic = certificate.lowered()?;
        let found = find(&elastic, &certificate.refutation, &mut Explainer::new(settings));
        Ok(Self { conflicts: found.iter().map(|conflict| worded(&elastic, conflict)).collect(), found })
    }
}

fn node<'a>(elastic: &Elastic<'a>, task: TaskId) -> &'a Node {
    &elastic.graph.nodes[NodeId::new(task.index())]
}

fn find(elastic: &Elastic, refutation: &Refutation, explainer: &mut Explainer) -> Vec<loom_mapping::Conflict> {
    let (problem, mut groups) = (&elastic.problem, BTreeMap::<_, Vec<TaskId>>::new());
    for (task, node) in problem.tasks.ids().map(|task| (task, node(elastic, task))) {
        // The tasks of a program are nothing like each other.
        let own = elastic.graph.tasks.as_ref().map(|_| task);
        groups.entry((node.source.as_ref().map(|it| (&it.0, it.1)), node.op.opcode(), own)).or_default().push(task);
    }
    let groups = Vec::from_iter(groups.into_values());
    let Refutation::Interval { .. } = refutation else {
        return explainer.conflicts(problem, &groups, Explainer::core(problem, refutation));
    };
    // A limit below a loop's bound is a conflict by itself, and the graph's placing has no part in it.
    let too_low = elastic.ii_limits.iter().filter_map(|limit| {
        let proof = Some((Refutation::Interval { rule: limit.rule }, elastic.check_interval(limit.rule).ok()?));
        let causes = vec![loom_mapping::Cause::Rule(limit.rule)];
        Some(loom_mapping::Conflict { causes, part: Default::default(), proof, is_minimal: true, sites: Vec::new() })
    });
    let mut conflicts = Vec::from_iter(too_low);
    if let loom_mapping::Verdict::Impossible(core) = explainer.verdict(problem, &problem.demands()) {
        conflicts.extend(explainer.conflicts(problem, &groups, core));
    }
    conflicts
}

fn worded(elastic: &Elastic, conflict: &loom_mapping::Conflict) -> Conflict {
    let problem = &elastic.problem;
    let source = |task| node(elastic, task).source.as_ref().map(ToString::to_string);
    let name = |task: TaskId| problem.tasks[task].name.clone();
    let cause = |cause: &loom_mapping::Cause| match *cause {
        loom_mapping::Cause::Tasks(ref tasks) => Cause::Ops {
            ops: tasks.iter().copied().map(name).collect(),
            opcode: (!elastic.graph.is_bare()).then(|| node(elastic, tasks[0]).op.opcode().into()),
            source: source(tasks[0]),
        },
        loom_mapping::Cause::Connection(net, sink) => {
            Cause::Connection { net: problem.nets[net].name.clone(), to: name(sink), source: source(sink) }
        }
        loom_mapping::Cause::Rule(rule) => match remedies::Step::dropping(elastic, rule) {
            Some(remedies::Step::Enable(resource)) => Cause::Disabled { resource },
            _ => Cause::Clause {
                clause: problem.rules[rule].name.clone(),
                text: problem.rules[rule].clause.map(|clause| elastic.constraints.summary(clause)).unwrap_or_default(),
            },
        },
    };
    Conflict {
        causes: conflict.causes.iter().map(cause).collect(),
        reason: conflict.proof.as_ref().map(|(_, reason)| reason.clone()),
        resources: conflict.sites.iter().map(|&site| problem.sites[site].name.clone()).collect(),
        confirmed: conflict.is_minimal && conflict.proof.is_some(),
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = |source: &Option<String>| source.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
        match self {
            Self::Ops { ops, opcode, source } => {
                let opcode = opcode.as_ref().map(|opcode| format!("`{opcode}` ")).unwrap_or_default();
                let plural = if ops.len() == 1 { "" } else { "s" };
                write!(f, "{} {opcode}op{plural}{}: {}", ops.len(), at(source), sample(ops))
            }
            Self::Connection { net, to, source } => write!(f, "`{net}` has to reach `{to}`{}", at(source)),
            Self::Clause { clause, text } => write!(f, "{clause}: {text}"),
            Self::Disabled { resource } => write!(f, "{resource} is disabled"),
        }
    }
}
