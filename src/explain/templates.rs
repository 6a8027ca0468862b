//! The way out that is a larger fabric of the same template.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use loom_fabric::cost::Costs;
use loom_fabric::edits;
use loom_mapping::{Conflict, Verdict};
use loom_model::Refutation;

use super::WayOut;
use super::plans::{Planner, lowered};
use crate::Job;

const STEPS: usize = 32;

impl Planner<'_> {
    /// Grows the fabric's own template: by the smallest step that makes the job possible, or else by the step that adds
    /// most seats for its size, and so on.
    pub(super) fn larger_template(&mut self, conflicts: &[Conflict]) -> Option<WayOut> {
        let is_of_limits = |it: &Conflict| matches!(it.proof, Some((Refutation::Interval { .. }, _)));
        let is_template = || loom_fabric::elaborate(&self.job.fabric.name).is_ok_and(|it| it == self.job.fabric);
        let mut description =
            (!conflicts.iter().any(is_of_limits) && self.job.fabric.device.is_none() && is_template())
                .then(|| self.job.fabric.name.clone())?;
        let crowded =
            Vec::from_iter(conflicts.iter().filter(|it| it.part.connections.is_empty()).flat_map(|it| &it.part.tasks));
        let seats = |job: &Job| {
            let problem = lowered(job).map(|it| it.problem.reduced().problem).unwrap_or_default();
            let known = crowded.iter().filter(|task| problem.tasks.get(***task).is_some());
            let sites = BTreeSet::from_iter(known.flat_map(|&&task| problem.sites_in_any_cover(task)));
            sites.into_iter().map(|site| f64::from(problem.sites[site].capacity)).sum::<f64>()
        };
        let mut now = (seats(&self.job), Costs::built_in().area(&self.job.fabric));
        for step in 0..STEPS {
            let fabrics = edits::larger(&description).into_iter().filter_map(|it| loom_fabric::elaborate(&it).ok());
            let mut steps =
                Vec::from_iter(fabrics.map(|it| (Costs::built_in().area(&it), Job { fabric: it, ..self.job.clone() })));
            steps.sort_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, job)) =
                steps.iter().find(|(_, job)| self.may_mend(job, conflicts) && self.verdict(job) == Verdict::Possible)
            {
                let steps = vec![format!("use --fabric {}", job.fabric.name)];
                let way = WayOut { steps, is_minimal: step == 0, ..WayOut::default() };
                return self.confirmed(job.clone(), way);
            }
            let gains =
                steps.into_iter().map(|(size, job)| ((seats(&job), size), job.fabric.name)).filter(|it| it.0.0 > now.0);
            // Of steps that are about as worthwhile the larger is taken, which keeps an array square.
            let worth = |(seats, size): (f64, f64)| ((seats - now.0) / (size - now.1).max(f64::EPSILON)).log2().round();
            (now, description) = gains
                .max_by(|a, b| (worth(a.0), a.0.0).partial_cmp(&(worth(b.0), b.0.0)).unwrap_or(Ordering::Equal))
                .filter(|_| !self.explainer.is_spent())?;
        }
        None
    }

    /// The first that works of: more channels on every link; and more cores, if the system is a template's.
    pub(super) fn larger_system(&self) -> Option<WayOut> {
        let (name, system) = (&self.job.fabric.name, self.job.fabric.system.as_deref()?);
        let wider = [1, 2, 4, 8].into_iter().filter_map(|more| {
            let mut system = system.clone();
            system.links.iter_mut().for_each(|link| link.carrier.channels += more);
            let step = format!("give every link {more} more {}", if more == 1 { "channel" } else { "channels" });
            Some((step, system.into_fabric(format!("{name}+channels"), |_| None).ok()?))
        });
        let is_template = |_: &_| loom_fabric::read_system(name).is_ok_and(|it| it == self.job.fabric);
        let (template, cores) = (loom_fabric::Template::of_system(name).filter(is_template), system.cores().count());
        let larger = [1, 2, 4, 8].into_iter().filter_map(|more| {
            let description = template.clone()?.with("cores", cores + more).canonical();
            Some((format!("use {description}"), loom_fabric::read_system(&description).ok()?))
        });
        wider.chain(larger).find_map(|(step, fabric)| {
            let way = WayOut { steps: vec![step], is_minimal: true, ..WayOut::default() };
            self.confirmed(Job { fabric, ..self.job.clone() }, way).filter(|way| way.mapping.is_some())
        })
    }
}
