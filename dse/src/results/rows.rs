//! From settled points to rows.

use std::collections::HashSet;

use loom_mapping::Limit;

use super::{AxisHeading, Figure, KernelHeading, KernelRow, MetricHeading, Outcome, Results, Row};
use crate::folder::file_stems;
use crate::kernels::Kernel;
use crate::metrics::{Basis, Figures, Metric};
use crate::sweep::{Cascade, Point, Rejection, Slot};
use crate::work::Finding;

impl Cascade<'_> {
    pub(super) fn results(&self) -> Results {
        let (plan, kernels) = (self.sweep.plan, &self.kernels.all);
        let mut order = Vec::from_iter(0..self.settled.len());
        order.sort_by_cached_key(|&settled| self.space.positions(&self.settled[settled].ranks));
        let mut numbers = vec![0; order.len()];
        order.iter().zip(1..).for_each(|(&settled, number)| numbers[settled] = number);
        let front = HashSet::<usize>::from_iter(self.front.members.iter().map(|it| it.0));

        let heading = |(kernel, file): (&Kernel, String)| KernelHeading {
            name: kernel.name.clone(),
            weight: kernel.weight,
            ops: kernel.graph.nodes.len(),
            file,
        };
        let metric = |name: Metric| MetricHeading { name, unit: name.unit(), maximised: name.is_maximised() };
        Results {
            format: super::FORMAT,
            version: loom_model::stored::VERSION,
            plan: plan.path.file_name().unwrap_or_default().to_string_lossy().into(),
            search: plan.kind.to_string(),
            space: plan.space(),
            cost_table: plan.costs.description.clone(),
            axes: plan.axes.iter().map(|it| AxisHeading { name: it.name.clone(), values: it.values.clone() }).collect(),
            objectives: plan.objectives.clone(),
            metrics: plan.metrics().into_iter().map(metric).collect(),
            limits: plan.limits.clone(),
            kernels: kernels.iter().zip(file_stems(kernels.iter().map(|it| &*it.name))).map(heading).collect(),
            points: order.into_iter().map(|settled| self.row(settled, front.contains(&settled), &numbers)).collect(),
        }
    }

    fn row(&self, settled: usize, pareto: bool, numbers: &[usize]) -> Row {
        let (plan, kernels, point) = (self.sweep.plan, &self.kernels.all, &self.settled[settled]);
        let rows =
            Vec::from_iter(point.slots.iter().zip(kernels).map(|(slot, kernel)| kernel_row(slot, kernel, numbers)));
        let (found, bounds) = (point.figures(plan, kernels), point.bounds(plan, kernels));
        let (outcome, reason) = self.outcome(point, &rows, found.as_ref(), numbers);
        let is_bounded = point.slots.iter().all(|slot| slot.bound.is_some()) && outcome != Outcome::Infeasible;

        let is_simulated = kernels.iter().all(|kernel| kernel.recording.is_some());
        let figure = |(&metric, &value): (&Metric, &f64)| {
            let basis = match metric {
                Metric::Cycles if found.is_some() && is_simulated => Basis::Simulated,
                Metric::Cores => Basis::Counted,
                Metric::Links if found.is_some() => Basis::Counted,
                _ if found.is_some() || metric == Metric::Area => Basis::Estimated,
                _ => Basis::Bounded,
            };
            (metric, Figure { value, basis })
        };
        let known = found.clone().or(is_bounded.then(|| bounds.clone())).unwrap_or_else(|| point.area());
        let hardware = point.hardware.as_ref().ok();
        Row {
            point: numbers[settled],
            axes: self.space.settings(&point.ranks).map(|(_, value)| value.clone()).collect(),
            hardware: hardware.map(|it| it.name.clone()),
            outcome,
            pareto,
            could_reach_front: matches!(outcome, Outcome::Incomplete | Outcome::Crashed)
                && self.front.dominator(&bounds).is_none(),
            reason,
            limit: found.as_ref().and_then(|_| self.limit(point)),
            clock_mhz: hardware.map(|it| (1e4 / it.period).round() / 10.0).filter(|clock| clock.is_finite()),
            figures: known.iter().map(figure).collect(),
            cycles_bound: bounds.get(&Metric::Cycles).copied().filter(|_| is_bounded),
            area_by_kind: hardware.filter(|it| it.cores.is_none()).map(|it| it.areas),
            synthesised: None,
            folder: pareto.then(|| format!("front/{}", numbers[settled])),
            kernels: rows,
            settled,
        }
    }

    fn outcome(
        &self,
        point: &Point,
        rows: &[KernelRow],
        found: Option<&Figures>,
        numbers: &[usize],
    ) -> (Outcome, Option<String>) {
        let of_kernels = rows
            .iter()
            .zip(&self.kernels.all)
            .filter_map(|(row, kernel)| Some((row.outcome, format!("{}: {}", kernel.name, row.reason.as_ref()?))));
        let rejection = point.rejection.as_ref().map(|rejection| match rejection {
            Rejection::OverLimit(why) => (Outcome::OverLimit, why.clone()),
            Rejection::Dominated(by) => (Outcome::Dominated, format!("point {} dominates its bounds", numbers[*by])),
        });
        // Other mappings might meet the limit, so this proves nothing.
        let missed = found.and_then(|figures| self.sweep.plan.missed_limit(figures));
        let missed = missed.map(|why| (Outcome::Incomplete, format!("with the mappings that were found, {why}")));
        let invalid = point.hardware.as_ref().err().map(|why| (Outcome::Invalid, why.clone()));
        let worst = of_kernels.chain(rejection).chain(missed).chain(invalid).min_by_key(|(outcome, _)| *outcome);
        worst.map_or((Outcome::Ok, None), |(outcome, reason)| (outcome, Some(reason)))
    }

    /// What holds back the kernel that is farthest above its bound, or else the one that takes longest.
    fn limit(&self, point: &Point) -> Option<String> {
        if self.sweep.plan.takes_programs_whole() {
            let each = point.slots.iter().zip(&self.kernels.all).filter_map(|(slot, it)| Some((slot.mapped()?, it)));
            let (mapped, kernel) =
                each.max_by(|a, b| (a.0.cycles * a.1.weight).total_cmp(&(b.0.cycles * b.1.weight)))?;
            return Some(format!("{} takes longest: {}", kernel.name, mapped.explanation));
        }
        let mapped =
            point.slots.iter().zip(&self.kernels.all).filter_map(|(slot, it)| Some((slot.mapped()?, slot.bound?, it)));
        let total: f64 = mapped.clone().map(|(mapped, _, kernel)| kernel.weight * mapped.cycles).sum();
        let weighed =
            mapped.map(|(it, bound, kernel)| ([it.cycles - bound, it.cycles].map(|it| it * kernel.weight), it, kernel));
        let ([excess, cycles], mapped, kernel) =
            weighed.reduce(|most, next| if next.0 > most.0 { next } else { most })?;
        let [share, excess] = [cycles, excess].map(|part| (100.0 * part / total.max(f64::MIN_POSITIVE)).round());
        let cause = match mapped.limit {
            Limit::Nothing if excess > 0.0 => {
                "latency, memory banks and outer loops, since its hottest loop is at an II of 1"
            }
            _ => &mapped.explanation,
        };
        Some(format!("{} takes {share}% of the cycles, and could save at most {excess}%: {cause}", kernel.name))
    }
}

fn kernel_row(slot: &Slot, kernel: &Kernel, numbers: &[usize]) -> KernelRow {
    let (outcome, reason) = match &slot.finding {
        Some(Finding::Mapped(_)) => (Outcome::Ok, None),
        Some(Finding::Infeasible(why)) => (Outcome::Infeasible, Some(why)),
        Some(Finding::Incomplete(why)) if slot.searched.is_some() => (Outcome::Incomplete, Some(why)),
        Some(Finding::Failed(why)) => (Outcome::Failed, Some(why)),
        Some(Finding::Crashed(why)) => (Outcome::Crashed, Some(why)),
        _ => (Outcome::Skipped, None),
    };
    let (mapped, basis) = (slot.mapped(), if kernel.recording.is_some() { Basis::Simulated } else { Basis::Estimated });
    // A whole program on a system has no interval, and no bound.
    let of_a_loop = mapped.filter(|it| it.ii > 0.0 || slot.bound.is_some());
    KernelRow {
        outcome,
        reason: reason.cloned(),
        cycles: mapped.map(|it| Figure { value: it.cycles, basis }),
        cycles_bound: slot.bound,
        ii: of_a_loop.map(|it| it.ii),
        ii_bound: of_a_loop.map(|it| it.ii_bound),
        links: mapped.map(|it| it.links),
        limit: of_a_loop.map(|it| it.limit),
        explanation: mapped.map(|it| it.explanation.clone()),
        origin: mapped.map(|it| it.origin),
        from: slot.from.map(|settled| numbers[settled]),
    }
}
