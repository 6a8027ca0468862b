//! Choosing the next points of a space that is too large to list.
//!
//! Candidates are the neighbours of the front and seeded draws. The cost table gives each its area and clock, and the
//! nearest settled points an estimate of the rest. That only orders them: a point that is not chosen has no row.

use indexmap::IndexSet;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

use super::cascade::Cascade;
use super::space::{Ranks, Space};
use crate::Plan;
use crate::metrics::{Figures, Front, Metric};
use crate::work::seed_of;

pub(super) const FIRST_ROUND: usize = 12;
const LEAST_ROUND: usize = 6;
/// For each point that is chosen.
const CANDIDATES: usize = 24;
const NEAREST: usize = 5;
/// The gain that is hoped for, as a share of the cycles, when an axis goes from end to end.
const OPTIMISM: f64 = 0.05;

/// What a settled point says to the model: its cycles, active energy and fault tolerance, if it has any.
struct Sample<'a> {
    ranks: &'a Ranks,
    measured: Option<[f64; 3]>,
}

struct Model<'a> {
    plan: &'a Plan,
    space: &'a Space<'a>,
    samples: Vec<Sample<'a>>,
}

impl Cascade<'_> {
    /// Rounds grow with the sweep, and do not depend on its budget, so that a greater budget reuses them.
    pub(super) fn next_round(&self) -> Vec<Ranks> {
        let (plan, space) = (self.sweep.plan, self.space);
        let size = (self.settled.len() / 6).max(LEAST_ROUND);
        let samples = self.settled.iter().filter(|point| point.rejection.is_none()).map(|point| {
            let measured = point.figures(plan, &self.kernels.all).map(|it| {
                let idle = plan.costs.idle_energy(it[&Metric::Area], it[&Metric::Time]);
                // A sweep of systems measures no energy.
                let active = it.get(&Metric::Energy).map_or(0.0, |energy| energy - idle);
                [it[&Metric::Cycles], active, it.get(&Metric::FaultTolerance).copied().unwrap_or(1.0)]
            });
            Sample { ranks: &point.ranks, measured }
        });
        let model = Model { plan, space, samples: samples.collect() };
        let candidates = self.candidates(CANDIDATES * size).into_par_iter();
        let mut judged: Vec<_> = candidates.map(|ranks| (model.predict(&ranks), ranks)).collect();

        // Each choice joins the front that the next is judged by, which spreads a round out.
        let (mut front, mut chosen) = (self.front.clone(), Vec::new());
        while chosen.len() < size.min(plan.points - self.settled.len()) && !judged.is_empty() {
            let worth =
                |at: usize| judged[at].0.as_ref().map_or(f64::MIN, |(it, chance)| promise(plan, &front, it, *chance));
            let best =
                (0..judged.len()).map(|at| (worth(at), at)).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
            let (prediction, ranks) = judged.remove(best.map_or(0, |(_, at)| at));
            prediction.into_iter().for_each(|(figures, _)| front.offer(0, figures));
            chosen.push(ranks);
        }
        chosen
    }

    /// Points that are not settled: up to `count` near the front, and a quarter as many from anywhere.
    fn candidates(&self, count: usize) -> Vec<Ranks> {
        let (space, round) = (self.space, self.settled.len() as u64);
        let mut random = Random::seed_from_u64(seed_of(&(space.plan.settings.seed, "steps", round)));
        let lengths = Vec::from_iter(space.lengths());
        let mut known = IndexSet::<Ranks>::from_iter(self.settled.iter().map(|point| point.ranks.clone()));
        for &(member, _) in self.front.members.iter().cycle().take(count) {
            let mut ranks = self.settled[member].ranks.clone();
            for _ in 0..random.random_range(1..=3) {
                let axis = random.random_range(0..lengths.len());
                let reach = if random.random_ratio(1, 3) { lengths[axis] } else { lengths[axis].div_ceil(4) };
                ranks[axis] =
                    random.random_range(ranks[axis].saturating_sub(reach)..lengths[axis].min(ranks[axis] + reach + 1));
            }
            known.insert(ranks);
        }
        let wanted = (known.len() + count / 4).min(space.plan.space() as usize);
        let mut draws = space.draws(round);
        while known.len() < wanted {
            known.extend(draws.next());
        }
        known.into_iter().skip(self.settled.len()).collect()
    }
}

impl Model<'_> {
    /// The figures that are hoped for, and the chance that it maps. None if it cannot be built, or is too large.
    fn predict(&self, ranks: &Ranks) -> Option<(Figures, f64)> {
        let hardware = self.space.hardware(&self.space.design(ranks)).ok()?;
        let distance = |other: &Ranks| {
            let steps = ranks.iter().zip(other).zip(self.space.lengths());
            steps.map(|((a, b), length)| a.abs_diff(*b) as f64 / (length - 1).max(1) as f64).sum::<f64>()
        };
        let mut nearest = Vec::from_iter(self.samples.iter().map(|it| (distance(it.ranks), it.measured)));
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        let weighted = || nearest.iter().map(|&(distance, measured)| (distance.powi(-3), measured));
        let chance =
            mean(weighted().take(NEAREST).map(|(weight, it)| (weight, f64::from(it.is_some())))).unwrap_or(1.0);
        let estimate = |at: usize| {
            mean(weighted().filter_map(|(weight, it)| Some((weight, it?[at]))).take(NEAREST)).unwrap_or(1.0)
        };
        let hope = (-OPTIMISM * nearest.first().map_or(0.0, |it| it.0)).exp();
        let figures = hardware.figures(self.plan, hope * estimate(0), hope * estimate(1), estimate(2));
        let area = Figures::from([(Metric::Area, figures[&Metric::Area])]);
        self.plan.missed_limit(&area).is_none().then_some((figures, chance))
    }
}

fn mean(weighted: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (weights, sum) =
        weighted.fold((0.0, 0.0), |(weights, sum), (weight, value)| (weights + weight, sum + weight * value));
    (weights > 0.0).then(|| sum / weights)
}

/// By what factor, as a logarithm, the figures could worsen before the front dominated them; times their chance.
fn promise(plan: &Plan, front: &Front<usize>, figures: &Figures, chance: f64) -> f64 {
    let lead = |other: &Figures| {
        let leads = plan.objectives.iter().map(|metric| match metric.is_maximised() {
            true => figures[metric] - other[metric],
            false => (other[metric].max(f64::MIN_POSITIVE) / figures[metric].max(f64::MIN_POSITIVE)).ln(),
        });
        leads.fold(f64::MIN, f64::max)
    };
    let margin = front.members.iter().map(|(_, member)| lead(member)).fold(1.0, f64::min);
    let chance = if plan.missed_limit(figures).is_some() { chance / 4.0 } else { chance };
    if margin > 0.0 { margin * chance * chance } else { margin - (1.0 - chance) }
}
