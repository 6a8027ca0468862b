//! Ways out of an impossible mapping that change the software: smaller factors, or a split.

use std::path::PathBuf;

use loom_frontend::{Kernel, Program, is_source};
use loom_model::{Certificate, Dataflow, Elastic, Error};
use serde::Serialize;

use super::{Tuner, tuned};
use crate::{Effort, Job, Mapped, Options, Silent, inputs};

/// A change to the software after which a verified mapping was found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SoftwareWay {
    pub steps: Vec<String>,
    /// By estimate. After a split, those of one launch of each part.
    pub cycles: f64,
    /// The bound on that estimate for the graph that has no mapping.
    pub cycles_before: f64,
}

struct Search<'a> {
    certificate: &'a Certificate,
    options: &'a Options,
}

/// Those for the kernel of `sources` that the certificate is about.
pub fn software_ways_out(
    sources: &[PathBuf],
    certificate: &Certificate,
    options: &Options,
) -> Result<Vec<SoftwareWay>, Error> {
    if certificate.fabric.system.is_some() || sources.is_empty() || !sources.iter().all(|it| is_source(it)) {
        return Ok(Vec::new());
    }
    let Certificate { graph, fabric, .. } = certificate;
    let options = &Options { kernel: Some(graph.name.clone()), fabric: Some(fabric.clone()), ..options.clone() };
    let (mut program, search) = (inputs::compile(sources, options, &Silent)?, Search { certificate, options });
    let (kernel, cycles_before) = (program.kernels[0].clone(), loom_dse::least_cycles(&Elastic::new(graph, fabric)));
    let ways = [search.smaller_factors(&kernel), search.split(&mut program, &kernel)];
    Ok(ways.into_iter().flatten().map(|(steps, cycles)| SoftwareWay { steps, cycles, cycles_before }).collect())
}

impl Search<'_> {
    fn cycles(&self, graph: Dataflow) -> Option<f64> {
        let Certificate { fabric, disabled, .. } = self.certificate;
        let job = Job {
            constraints: self.options.constraints.clone(),
            disabled: disabled.clone(),
            ..Job::new(graph, fabric.clone())
        };
        let briefly = self.options.search.with_effort(Effort::Quick);
        let Mapped::Verified(mapping) = job.map(&briefly, &Silent).ok()? else { return None };
        let (elastic, decisions) = mapping.decisions();
        Some(loom_dse::estimated_cycles(&elastic, &decisions))
    }

    fn smaller_factors(&self, kernel: &Kernel) -> Option<(Vec<String>, f64)> {
        let (mut tuner, mut before) =
            (Tuner::new(kernel.lowered.as_ref().ok()?, self.options), self.certificate.graph.factors.clone());
        tuner.treatments.iter_mut().zip(&before).for_each(|(it, &factors)| it.factors = factors);
        let cycles = std::iter::from_fn(|| tuner.halve().then(|| self.cycles(tuner.graph()?))).flatten().next()?;
        let mut steps = Vec::new();
        for dial in tuner.dials.clone() {
            let (old, new) = (*dial.kind.of(&mut before[dial.number]), *tuner.factor(dial));
            let step =
                tuner.remark(dial, format!("gets {} instead of {}", dial.kind.describe(new), dial.kind.describe(old)));
            steps.extend((old != new).then(|| step.to_string()));
        }
        Some((steps, cycles))
    }

    fn split(&self, program: &mut Program, kernel: &Kernel) -> Option<(Vec<String>, f64)> {
        let (mut open, mut steps, mut total) = (program.split(kernel, &kernel.name).ok()?, Vec::new(), 0.0);
        open.reverse();
        while let Some(part) = open.pop() {
            match part.lowered.as_ref().ok().and_then(|it| self.cycles(tuned(it, self.options, &Silent))) {
                Some(cycles) => {
                    total += cycles;
                    steps.push(format!("split off `{}` as a configuration of its own", part.name));
                }
                None => {
                    open.extend(program.split(&part, &kernel.name).ok().filter(|it| !it.is_empty())?.into_iter().rev())
                }
            }
        }
        steps.first()?;
        steps.push("leave the rest on the host, as `loom run` does without --require-mapped".into());
        Some((steps, total))
    }
}
