//! How a search ended, in stored forms.

use std::path::Path;

use loom_mapping::{Answer, Shortfall};
use loom_model::problem::TaskId;
use loom_model::{Artifact, Certificate, Dataflow, Decisions, Elastic, Fabric, Mapping, Refutation, Violation};

use crate::{Failure, Outcome};

/// How a search ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mapped {
    Verified(Mapping),
    /// `reason` says in words what the checked certificate shows.
    #[non_exhaustive]
    Infeasible {
        certificate: Certificate,
        reason: String,
    },
    /// Nothing is claimed. `best` is a verified mapping whose improvement was cut short.
    #[non_exhaustive]
    Incomplete {
        why: Shortfall,
        best: Option<Mapping>,
        partial: Option<Box<Partial>>,
    },
}

/// The nearest miss of a search that ran out of budget.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partial {
    /// Without the routes that found no room. It is input for a repair.
    pub mapping: Mapping,
    /// What stood in the way.
    pub hot_spots: Vec<Violation>,
}

impl Partial {
    fn new(elastic: &Elastic, draft: &Decisions) -> Self {
        let (mut mapping, hot_spots) = (Mapping::new(elastic, draft), elastic.violations(draft));
        for spot in &hot_spots {
            let excess = match spot {
                Violation::ResourceOverfull { nets, capacity, .. } => &nets[*capacity as usize..],
                Violation::TagClash { nets, .. } => &nets[1..],
                _ => &[],
            };
            excess.iter().for_each(|net| _ = (mapping.routes.shift_remove(net), mapping.tags.shift_remove(net)));
        }
        Self { mapping, hot_spots }
    }
}

fn reread(elastic: &Elastic, mapping: &Mapping) -> Result<Mapping, String> {
    match Artifact::parse(Path::new("mapping"), &mapping.to_json()).map_err(|error| error.cause)? {
        Artifact::Mapping(read) if (&read.graph, &read.fabric) == (elastic.graph, elastic.fabric) => {
            read.violations_in(elastic).first().map_or(Ok(read), |violation| Err(violation.to_string()))
        }
        _ => Err("it does not read back as a mapping of its graph and fabric".into()),
    }
}

/// Or the first fault of the mapping that its text gives.
pub(crate) fn verified_as_stored(mapping: &Mapping) -> Result<(), String> {
    reread(&Elastic::new(&mapping.graph, &mapping.fabric), mapping).map(drop)
}

impl Mapped {
    pub(super) fn new(elastic: &Elastic, answer: Answer<Decisions>) -> Self {
        let stored = |decisions: Decisions| reread(elastic, &Mapping::new(elastic, &decisions));
        match answer {
            Answer::Solved(decisions) => stored(decisions).map_or_else(
                |fault| Self::Incomplete { why: Shortfall::Rejected(fault), best: None, partial: None },
                Self::Verified,
            ),
            Answer::Infeasible { refutation, reason } => {
                Self::Infeasible { certificate: Certificate::new(elastic, refutation), reason }
            }
            Answer::Incomplete { why, best, draft } => Self::Incomplete {
                why,
                best: best.and_then(|best| stored(best).ok()),
                partial: draft.map(|draft| Partial::new(elastic, &draft).into()),
            },
        }
    }

    /// The tasks that a count has shown to outnumber their seats.
    pub(super) fn crowded(&self) -> Option<&[TaskId]> {
        match self {
            Self::Infeasible { certificate: Certificate { refutation: Refutation::Hall { tasks }, .. }, .. } => {
                Some(tasks)
            }
            _ => None,
        }
    }

    /// The verified mapping, or why `graph` has none on `fabric`.
    pub fn mapping(&self, graph: &Dataflow, fabric: &Fabric) -> Result<&Mapping, Failure> {
        let (graph, fabric) = (&graph.name, &fabric.name);
        let (outcome, cause, help) = match self {
            Self::Verified(mapping) => return Ok(mapping),
            Self::Infeasible { reason, certificate } => {
                let elastic = Elastic::new(&certificate.graph, &certificate.fabric);
                let help = self.crowded().and_then(|tasks| elastic.lacking(*tasks.first()?));
                (Outcome::Infeasible, format!("`{graph}` cannot be mapped on {fabric}: {reason}"), help)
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
        Shortfall::TooSlow(_) => Some("try another --seed, --effort thorough, or a looser limit"),
        Shortfall::Deadlocks(_) => Some(crate::runner::OWN_SLOTS),
        _ => Some("try another --seed, --effort thorough, --strategy exact, or a fabric with more links"),
    }
}
