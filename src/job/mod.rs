//! Mapping a graph on a fabric: afresh, from a constraint set, or by repairing another mapping.

mod changes;
mod check;
mod expansion;
mod mapped;
mod repair;

use loom_mapping::{Settings, Shortfall};
use loom_model::{ConstraintSet, Dataflow, Elastic, Error, Fabric, Place};

pub use self::changes::{Changes, Move, Reroute};
pub use self::check::{Compliance, UnmetWish, check};
pub(crate) use self::mapped::verified_as_stored;
pub use self::mapped::{Mapped, Partial};
pub use self::repair::Repair;
use crate::Observer;

/// What is to be mapped, on what, and under which constraints.
///
/// ```
/// use loom::{ConstraintSet, Job, Mapped, Options, Silent};
///
/// let options = Options::default();
/// let graph = loom::read_graph(&["examples/vecadd.c".into()], &options, &Silent)?;
/// let mut job = Job::new(graph, loom::read_fabric("small")?);
/// job.constraints = ConstraintSet::parse("K.toml".as_ref(), "[[place]]\nop = 'fadd*'\noff = 'pe[0,*]'")?;
/// let Mapped::Verified(first) = job.map(&options.search, &Silent)? else { panic!("it fits") };
///
/// let (adder, site) = first.placement.iter().find(|(op, _)| op.starts_with("fadd")).expect("it adds");
/// job.disable(site)?;
/// let repair = job.repair(&first, &options.search, &Silent)?;
/// assert!(repair.is_minimal && repair.changes.moved.iter().any(|it| it.op == *adder));
/// # Ok::<(), loom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    pub graph: Dataflow,
    pub fabric: Fabric,
    pub constraints: ConstraintSet,
    /// The sites, links and components that are out of order.
    pub disabled: Vec<String>,
    /// Whether clauses that name what is not there are left out, with a warning, instead of being refused.
    pub drops_stale_clauses: bool,
}

/// [`Job::map`] with no constraints.
pub fn map(graph: &Dataflow, fabric: &Fabric, settings: &Settings, observer: &dyn Observer) -> Mapped {
    let mapped = Job::new(graph.clone(), fabric.clone()).map(settings, observer);
    let unsuited =
        |error: Error| Mapped::Incomplete { why: Shortfall::Rejected(error.cause), best: None, partial: None };
    mapped.unwrap_or_else(unsuited)
}

impl Job {
    pub fn new(graph: Dataflow, fabric: Fabric) -> Self {
        Self { graph, fabric, constraints: ConstraintSet::default(), disabled: Vec::new(), drops_stale_clauses: false }
    }

    /// Puts the resources with this name, or that match this glob, out of order. A plain name is looked up
    /// when the job is done.
    pub fn disable(&mut self, pattern: &str) -> Result<(), Error> {
        let named = if pattern.contains(['*', '?']) { self.resources_named(pattern)? } else { vec![pattern.into()] };
        self.disabled.extend(Vec::from_iter(named.into_iter().filter(|name| !self.disabled.contains(name))));
        Ok(())
    }

    /// Takes them into use again.
    pub fn enable(&mut self, pattern: &str) -> Result<(), Error> {
        let named = self.resources_named(pattern)?;
        self.disabled.retain(|name| !named.contains(name));
        Ok(())
    }

    fn resources_named(&self, pattern: &str) -> Result<Vec<String>, Error> {
        Elastic::new(&Dataflow::default(), &self.fabric).resources_named(pattern)
    }

    /// Covers, places, routes and balances, on the current rayon pool. Any mapping given has been verified from its stored
    /// form. Constraints that dictate every decision are replayed with no search.
    ///
    /// An op that the fabric lacks, or has too few units for, is spelled out in plainer ones, so the answer may hold a
    /// larger graph.
    pub fn map(&self, settings: &Settings, observer: &dyn Observer) -> Result<Mapped, Error> {
        let search = |elastic: &Elastic| {
            (Mapped::new(elastic, loom_mapping::map(elastic, settings, &|it| observer.progress(it))), ())
        };
        Ok(self.solve(&[], observer, &search)?.0)
    }

    /// `elastic` under those of the constraints that apply to it.
    pub(crate) fn constrain<'a>(&self, elastic: Elastic<'a>, observer: &dyn Observer) -> Result<Elastic<'a>, Error> {
        let set = self.constraints.for_kernel(&elastic.graph.name);
        if set.is_empty() {
            return elastic.constrained(&set, &self.disabled);
        }
        let stale = set.stale(&elastic);
        let (clauses, mut errors): (Vec<_>, Vec<_>) = stale.clauses.into_iter().unzip();
        if stale.differences.is_empty() && !errors.is_empty() && !self.drops_stale_clauses {
            return Err(errors.swap_remove(0));
        } else if stale.differences.is_empty() && errors.is_empty() {
            return elastic.constrained(&set, &self.disabled);
        }
        let mut lines = Vec::from_iter(stale.differences.iter().map(|difference| format!("\n  {difference}")));
        if !errors.is_empty() {
            lines.push("\nthese clauses no longer apply:".into());
            let line = |error: &Error| error.place.as_ref().map_or(0, |place| place.line);
            lines.extend(errors.iter().map(|error| format!("\n  line {}: {}", line(error), error.cause)));
        }
        let cause = format!("the constraint set was made for another graph or fabric{}", lines.concat());
        let error = Error::invalid(cause).at(errors.first().and_then(|it| Some(Place::file(&it.place.as_ref()?.file))));
        if !errors.is_empty() && !self.drops_stale_clauses {
            return Err(error.help("--drop-stale goes on without those clauses"));
        }
        observer.warning(&error);
        elastic.constrained(&set.ignoring(&clauses), &self.disabled)
    }
}
