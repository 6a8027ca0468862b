//! Fault tolerance, measured by repair.
//!
//! Whether a part is dead in a trial follows from its name, the trial and the seed. So all kernels meet the same faults,
//! and so do all points, as far as they have the same parts.

use std::collections::BTreeSet;

use loom_mapping::{Answer, Effort};
use loom_model::fabric::Body;
use loom_model::{ConstraintSet, Elastic, Error};

use super::trial::Bench;
use super::{Faults, Finding, How, Stored, seed_of};
use crate::layout::{Lanes, Layout};

impl Bench<'_> {
    pub(super) fn faults(&self, mapping: Stored, Faults { trials, rate }: Faults, how: How) -> Result<Finding, Error> {
        let (graph, layout) = (self.worker.graph(mapping.graph)?, self.worker.cache.get::<Layout>(mapping.layout)?);
        let healthy = Elastic::new(&graph, self.fabric);
        let (problem, lanes) = (&healthy.problem, Lanes::of(&healthy.problem));
        let pes =
            problem.sites.ids().map(|site| healthy.component(site)).filter(|&it| *self.fabric.body(it) != Body::Host);
        let links = problem.resources.entries().filter(|&(id, _)| healthy.joins_switches(id)).map(|(_, it)| &it.name);
        let parts = BTreeSet::from_iter(pes.map(|it| &self.fabric.components[it].name).chain(links));

        let mut survived = Vec::new();
        for trial in 0..trials {
            let is_dead = |name: &&String| (seed_of(&(name, trial, how.seed)) as f64) < rate * u64::MAX as f64;
            let dead = Vec::from_iter(parts.iter().copied().filter(is_dead).cloned());
            let elastic = Elastic::new(&graph, self.fabric).constrained(&ConstraintSet::default(), &dead)?;
            let (laid, settings) = (layout.lay(&elastic, &lanes), How { effort: Effort::Quick, ..how }.settings());
            let outcome = match loom_mapping::repair(&elastic, &laid.decisions, &laid.severed, &settings, &|_| ()) {
                Answer::Solved(repaired) if repaired.found == laid.decisions => Ok(true),
                Answer::Solved(repaired) => self.try_out(&elastic, repaired.found).map(|_| true),
                Answer::Infeasible { .. } => Ok(false),
                Answer::Incomplete { why, .. } => Err(why.into()),
            };
            match outcome {
                Ok(is_repaired) => survived.push(is_repaired),
                Err(Finding::Incomplete(_)) => survived.push(false),
                Err(fault) => return Ok(fault),
            }
        }
        Ok(Finding::Survived(survived))
    }
}
