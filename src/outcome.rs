//! How a command ends.

use loom_model::{Error, ErrorKind, Place, Violation};
use loom_solvers::Stop;
use serde::Serialize;

/// The discriminants are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// Done and verified.
    Ok = 0,
    /// A check failed: an illegal mapping, a bad proof, or a result unlike native execution's.
    Failed = 1,
    /// Bad input or usage.
    Invalid = 2,
    /// Proved impossible.
    Infeasible = 3,
    /// A budget ran out, and nothing is claimed.
    Incomplete = 4,
    /// Valid input that Loom cannot handle.
    Unsupported = 5,
}

/// An outcome other than [`Outcome::Ok`], and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    pub outcome: Outcome,
    pub cause: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl Failure {
    pub fn new(outcome: Outcome, cause: impl Into<String>) -> Self {
        Self { outcome, cause: cause.into(), place: None, help: None }
    }

    pub(crate) fn of_stopped_program() -> Self {
        Self::new(Outcome::Incomplete, "the program was stopped, by the time limit or a signal")
    }

    /// An outside program's error. If the command has been stopped, that is why it ended.
    pub(crate) fn of_tool(error: Error, stop: &Stop) -> Self {
        if stop.is_due() {
            Self::new(Outcome::Incomplete, "stopped, by the time limit or a signal")
        } else {
            error.into()
        }
    }

    /// A mapping that breaks rules, one to a line.
    #[doc(hidden)]
    pub fn illegal(file: impl Into<Option<Place>>, violations: &[Violation]) -> Self {
        let lines = String::from_iter(violations.iter().map(|it| format!("\n  {}: {it}", it.rule())));
        Self { place: file.into(), ..Self::new(Outcome::Failed, format!("the mapping is illegal{lines}")) }
    }
}

impl From<Error> for Failure {
    fn from(Error { kind, cause, place, help, .. }: Error) -> Self {
        let outcome = match kind {
            ErrorKind::Invalid => Outcome::Invalid,
            ErrorKind::Unsupported => Outcome::Unsupported,
        };
        Self { outcome, cause, place, help }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Failure {}
