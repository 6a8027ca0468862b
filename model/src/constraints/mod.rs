//! Constraint sets: what a user demands of a mapping, in TOML. docs/constraints.md is the reference.
//!
//! `parse` reads the text into `clause`s, which know nothing of any graph or fabric. `program` and `hardware` say what
//! their `selector`s select. `lower` turns each clause into one rule of a problem, and `ties` adds the rules that give
//! flags their meaning. `export` goes the other way, from a mapping to text.

mod apply;
mod clause;
mod edit;
mod expand;
mod export;
mod hardware;
mod lower;
mod made_for;
mod names;
mod parse;
mod program;
mod schema;
mod selector;
mod terms;
mod ties;
mod times;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::clause::Clause;
pub use self::export::Keep;
pub(crate) use self::hardware::Faults;
use self::made_for::MadeFor;
pub use self::made_for::Staleness;
use crate::dataflow::LoopId;
use crate::problem::RuleId;
use crate::toml_source::Source;
use crate::{Error, IdVec, Place, files};

crate::ids! {
    /// Clauses are numbered in the order of the text.
    pub ClauseId;
}

/// The newest version of the language.
const VERSION: u32 = 1;

/// Clauses, with the text that they were read from. Two sets are equal if their texts and their files' names are.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct ConstraintSet {
    source: Arc<Source>,
    clauses: Arc<IdVec<ClauseId, Clause>>,
    made_for: Option<Arc<MadeFor>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Stored {
    file: String,
    text: String,
}

/// A bound on initiation intervals. Its rule always holds, since a problem knows nothing of timing.
#[derive(Clone, Debug, PartialEq)]
pub struct IiLimit {
    pub rule: RuleId,
    /// None is a bare graph's one loop.
    pub loops: Vec<Option<LoopId>>,
    pub at_most: f64,
}

impl ConstraintSet {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read_short_text(path)?)
    }

    /// Parses `text`, the content of `path`. Names are not looked up until the set meets a graph and a fabric.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let source = Source::new(path, text);
        let (clauses, made_for) = parse::document(&source)?;
        Ok(Self { source: source.into(), clauses: Arc::new(clauses.into()), made_for: made_for.map(Arc::new) })
    }

    /// How many clauses it has, for whichever kernel.
    pub fn len(&self) -> usize {
        self.clauses.len()
    }

    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    /// Whether any clause is soft.
    #[doc(hidden)]
    pub fn has_weights(&self) -> bool {
        self.clauses.iter().any(|clause| clause.weight.is_some())
    }

    #[doc(hidden)]
    pub fn limits_only_intervals(&self) -> bool {
        self.clauses.iter().all(|clause| matches!(clause.demand, clause::Demand::Ii(_)))
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// Where a clause begins. For an id past the last, such as that of a disabled resource, it is the whole file.
    #[doc(hidden)]
    pub fn place(&self, id: ClauseId) -> Place {
        self.clauses.get(id).map_or_else(|| Place::file(&self.source.path), |it| self.source.place(it.offset))
    }

    /// A clause in one short line, such as `place op = "MUL_6", on = "pe[0,0]"`.
    #[doc(hidden)]
    pub fn summary(&self, id: ClauseId) -> String {
        self.clauses.get(id).map_or("disable", |clause| &clause.summary).into()
    }

    /// Refuses a clause whose `kernel` is none of these.
    #[doc(hidden)]
    pub fn check_kernels(&self, kernels: &[&str]) -> Result<(), Error> {
        let mut named = self.clauses.iter().filter_map(|clause| clause.kernel.as_ref());
        // A loop that is split off is named after its kernel.
        let is_known = |name: &str| {
            kernels.iter().any(|it| name.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        named.find(|name| !is_known(&name.value)).map_or(Ok(()), |name| {
            let error = self.source.error(name.offset, format!("there is no kernel `{}`", name.value));
            Err(names::suggest(error, &name.value, kernels.iter().copied()))
        })
    }

    fn clauses_for<'a>(&'a self, kernel: &'a str) -> impl Iterator<Item = (ClauseId, &'a Clause)> {
        self.clauses.entries().filter(move |(_, clause)| clause.applies_to(kernel))
    }

    /// What a clause's rule is called.
    fn name(&self, id: ClauseId) -> String {
        let Place { file, line, .. } = self.place(id);
        format!("{}:{line}", file.file_name().unwrap_or_default().to_string_lossy())
    }

    /// The first line of a clause that stands for what is written at `origin`, which messages then point to.
    #[doc(hidden)]
    pub fn header_from(kind: &str, origin: &Place) -> String {
        let file = origin.file.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "?");
        format!("[[{kind}{}{file}:{}\n", crate::toml_source::ORIGIN, origin.line)
    }
}

impl Default for ConstraintSet {
    fn default() -> Self {
        Self { source: Source::new(Path::new("constraints.toml"), "").into(), clauses: Arc::default(), made_for: None }
    }
}

impl PartialEq for ConstraintSet {
    fn eq(&self, other: &Self) -> bool {
        self.source.file_name() == other.source.file_name() && self.text() == other.text()
    }
}

impl Eq for ConstraintSet {}

impl From<ConstraintSet> for Stored {
    fn from(set: ConstraintSet) -> Self {
        Self { file: set.source.file_name().into(), text: set.text().into() }
    }
}

impl TryFrom<Stored> for ConstraintSet {
    type Error = Error;

    fn try_from(Stored { file, text }: Stored) -> Result<Self, Error> {
        Self::parse(&PathBuf::from(file), &text)
    }
}
