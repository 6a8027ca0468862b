//! Fitting: the least hardware of a family that some graphs all map on. docs/fit.md is its manual.
//!
//! The `envelope` is a generous member, on which they do. Its parts are the `choices`. Two sides then close in. From above,
//! the `descent` takes hardware away and repairs the mappings. From below, a `master` proposes the cheapest choice that
//! no proof excludes, and each refutation of a proposal becomes one of its `cuts`. The fit is optimal when they meet.

mod choices;
mod cuts;
mod demands;
mod descent;
mod envelope;
mod master;
#[cfg(test)]
mod tests;

use loom_fabric::Template;
use loom_fabric::cost::Costs;
use loom_mapping::{Effort, Progress, Settings};
use loom_model::{ConstraintSet, Dataflow, Elastic, Fabric, Mapping};
use rayon::prelude::*;

use self::choices::Choices;
use self::descent::Fitting;
use crate::{Mapper, Miss};

pub enum Family {
    /// What can be cut out of a member of the template.
    Template(Template),
    /// The fabric, and additions to it.
    Given(Fabric),
}

pub struct Fit<'a> {
    /// Each with the clauses that its mapping has to meet.
    pub kernels: &'a [(Dataflow, ConstraintSet)],
    pub costs: &'a Costs,
    pub settings: &'a Settings,
    pub mapper: &'a dyn Mapper,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    pub fabric: Fabric,
    /// One for each graph, verified.
    pub mappings: Vec<Mapping>,
    /// Whether a search from nothing found each. The others came by repair, and `loom map` may not find their like.
    #[doc(hidden)]
    pub is_searched: Vec<bool>,
    /// By the cost table, in square millimetres.
    pub area: f64,
    /// The least on which repair found mappings. It is below `area` if a search from nothing fails there.
    #[doc(hidden)]
    pub area_by_repair: f64,
    /// Nothing in the envelope with less area maps all the graphs, as they are expanded in `mappings`.
    pub area_bound: f64,
    /// Whether the bound meets the area.
    pub is_optimal: bool,
    /// What was chosen from, in words.
    pub envelope: String,
    /// The area of the member that was cut down, or of the fabric that was added to.
    pub area_before: f64,
    /// What a given fabric has gained, in words.
    pub additions: Vec<String>,
    /// The master's proposals, and the cuts that came of them.
    #[doc(hidden)]
    pub proposals: usize,
    #[doc(hidden)]
    pub cuts: usize,
}

impl Fit<'_> {
    /// An error has the number of the kernel, and the name of the last fabric that it was tried on.
    pub fn run(&self, family: &Family) -> Result<Fitted, (usize, String, Miss)> {
        let envelope = self.envelope(family)?;
        let kernels =
            envelope.mappings.iter().zip(self.kernels).map(|(it, (_, clauses))| (it.graph.clone(), clauses.clone()));
        let kernels = &Vec::from_iter(kernels);
        let fit = Fit { kernels, ..*self };
        let choices = Choices::new(envelope.stock, &fit);

        let trail = fit.descend(&choices, Fitting::whole(&choices, &envelope.mappings, self.costs));
        let area_by_repair = trail.iter().map(|it| it.area).fold(f64::INFINITY, f64::min);
        let mut best = self.least_comfortable(trail);
        let proof = fit.close_in(&choices, &mut best);
        let (mappings, is_searched) = fit.mappings_on(&best).into_iter().unzip();
        Ok(Fitted {
            area: best.area,
            area_by_repair: area_by_repair.min(best.area),
            area_bound: if proof.is_optimal { best.area } else { proof.bound.min(best.area) },
            is_optimal: proof.is_optimal,
            envelope: envelope.description,
            area_before: envelope.area_before,
            additions: if let Family::Given(_) = family { choices.additions(&best.choice) } else { Vec::new() },
            proposals: proof.proposals,
            cuts: proof.cuts,
            mappings,
            is_searched,
            fabric: best.fabric,
        })
    }

    fn report(&self, stage: &'static str, done: usize, total: usize) {
        (self.on_progress)(Progress::new(stage, done, total));
    }

    /// None if a clause names what the fabric lacks.
    fn lower<'a>(&'a self, kernel: usize, fabric: &'a Fabric) -> Option<Elastic<'a>> {
        let (graph, clauses) = &self.kernels[kernel];
        let elastic = Elastic::new(graph, fabric);
        if clauses.is_empty() { Some(elastic) } else { elastic.constrained(clauses, &[]).ok() }
    }

    /// What `loom map` finds for each kernel.
    fn map_all(&self, fabric: &Fabric, settings: &Settings) -> Vec<Result<Mapping, Miss>> {
        self.kernels.par_iter().map(|(graph, clauses)| self.mapper.map(graph, fabric, clauses, settings)).collect()
    }

    /// Whether a quick search maps each kernel, with no constraints and no mapping to start from.
    fn maps_afresh(&self, fabric: &Fabric) -> bool {
        let (settings, free) = (&self.settings.with_effort(Effort::Quick), &ConstraintSet::default());
        self.kernels.par_iter().all(|(graph, _)| self.mapper.map(graph, fabric, free, settings).is_ok())
    }

    /// Those of a search for speed, where that finds one of the same graph. Each says whether it did.
    fn mappings_on(&self, best: &Fitting) -> Vec<(Mapping, bool)> {
        self.report("map", 0, 1);
        let mapping = |(kernel, found): (usize, Result<Mapping, Miss>)| match found {
            Ok(found) if found.graph == self.kernels[kernel].0 => (found, true),
            _ => (best.mapping(self, kernel), false),
        };
        self.map_all(&best.fabric, self.settings).into_iter().enumerate().map(mapping).collect()
    }
}
