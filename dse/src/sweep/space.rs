//! The points that a plan's axes span, and the order in which they are taken.
//!
//! Each axis is ranked from the least hardware to the most. A point comes in a later wave than all that are below it.

use indexmap::IndexSet;
use loom_model::{Error, Fabric, Identity};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::hardware::Hardware;
use crate::design::{Base, Design};
use crate::folder::json;
use crate::plan::{Axis, Effect, Foundation, Value};
use crate::{Choice, Plan};

/// A rank on each axis.
pub(crate) type Ranks = Vec<usize>;

pub(crate) struct Space<'a> {
    pub(super) plan: &'a Plan,
    /// For each axis, the positions of its values by rank.
    order: Vec<Vec<usize>>,
    /// Of each foundation that is a file.
    stored: Vec<Option<Identity>>,
}

pub(super) fn is_below(a: &Ranks, b: &Ranks) -> bool {
    a.iter().zip(b).all(|(a, b)| a <= b)
}

impl<'a> Space<'a> {
    pub(super) fn new(plan: &'a Plan) -> Result<Self, Error> {
        let stored =
            |it: &Foundation| if let Foundation::File(it) = it { Some(Identity::of_bytes(&json(it))) } else { None };
        let order = plan.axes.iter().map(|axis| (0..axis.values.len()).collect()).collect();
        let mut space = Self { plan, order, stored: plan.foundations.iter().map(stored).collect() };
        for (number, axis) in plan.axes.iter().enumerate() {
            let size = |position: usize| {
                let area = || space.alone(number, position).find_map(Result::ok).map(|it| it.areas.total());
                axis.values[position].number().map(f64::from).or_else(area).unwrap_or(f64::INFINITY)
            };
            let sizes = Vec::from_iter((0..axis.values.len()).map(size));
            space.order[number].sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        }
        space.check_edits().map(|()| space)
    }

    /// The hardware of each foundation, with one value of one axis and no other.
    fn alone(&self, axis: usize, position: usize) -> impl Iterator<Item = Result<Hardware, Error>> {
        let (axis, value) = (&self.plan.axes[axis], &self.plan.axes[axis].values[position]);
        let foundations = (0..self.stored.len()).filter(move |&it| axis.effect != Effect::Fabric || it == position);
        foundations.map(move |foundation| self.hardware(&self.design_on(foundation, [(axis, value)].into_iter())))
    }

    /// An edit that applies neither to the least point nor to the greatest is taken for a slip.
    fn check_edits(&self) -> Result<(), Error> {
        let corners = [vec![0; self.order.len()], self.order.iter().map(|it| it.len() - 1).collect()];
        for (number, axis) in self.plan.axes.iter().enumerate().filter(|(_, it)| matches!(it.effect, Effect::Edit(_))) {
            let least = axis.values.iter().filter(|it| it.number() != Some(0)).min_by_key(|it| it.number());
            let try_on = |foundation, corner: &Ranks| {
                let others = self
                    .settings(corner)
                    .enumerate()
                    .filter(|(at, it)| *at < number || it.0.effect == Effect::Parameter);
                self.hardware(&self.design_on(foundation, others.map(|it| it.1).chain(least.map(|it| (axis, it)))))
            };
            let tries = Vec::from_iter(corners.iter().flat_map(|it| (0..self.stored.len()).map(|on| try_on(on, it))));
            if let (Some(Err(error)), true) = (tries.last(), tries.iter().all(Result::is_err)) {
                return Err(error.clone().at(axis.place.clone()));
            }
        }
        Ok(())
    }

    pub(super) fn lengths(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(Vec::len)
    }

    /// Where the point's values stand in the plan, which is the order of the results.
    pub(crate) fn positions(&self, ranks: &Ranks) -> Vec<usize> {
        self.order.iter().zip(ranks).map(|(order, &rank)| order[rank]).collect()
    }

    pub(crate) fn settings(&self, ranks: &Ranks) -> impl Iterator<Item = (&'a Axis, &'a Value)> + use<'a> {
        self.plan.axes.iter().zip(self.positions(ranks)).map(|(axis, position)| (axis, &axis.values[position]))
    }

    pub(super) fn design(&self, ranks: &Ranks) -> Design {
        let fabrics = self.plan.axes.iter().position(|axis| axis.effect == Effect::Fabric);
        self.design_on(fabrics.map_or(0, |axis| self.positions(ranks)[axis]), self.settings(ranks))
    }

    fn design_on<'b>(&self, foundation: usize, settings: impl Iterator<Item = (&'b Axis, &'b Value)>) -> Design {
        let (mut parameters, mut edits) = (Vec::new(), Vec::new());
        for (axis, value) in settings {
            match (&axis.effect, value.number()) {
                (Effect::Parameter, _) => parameters.push((&axis.name, value)),
                (Effect::Edit(rule), Some(count @ 1..)) => edits.push((rule.clone(), count)),
                _ => {}
            }
        }
        let base = match &self.plan.foundations[foundation] {
            Foundation::Template(template) => {
                let set = parameters.into_iter().fold(template.clone(), |it, (name, value)| it.with(name, value));
                if self.plan.is_of_systems { Base::System(set.canonical()) } else { Base::Template(set.canonical()) }
            }
            Foundation::File(_) => Base::Stored(self.stored[foundation].expect("each file has an identity")),
        };
        Design { base, edits }
    }

    pub(super) fn choices(&self, ranks: &Ranks) -> Vec<Choice> {
        let choice = |(axis, value): (&Axis, &Value)| match &axis.effect {
            Effect::Software(knob, target) => {
                Some(Choice { knob: *knob, target: target.clone(), value: value.number()? })
            }
            _ => None,
        };
        self.settings(ranks).filter_map(choice).collect()
    }

    fn fabric(&self, design: &Design) -> Result<Fabric, Error> {
        design.build_with(|wanted| {
            match self.stored.iter().zip(&self.plan.foundations).find(|it| *it.0 == Some(wanted)) {
                Some((_, Foundation::File(fabric))) => Ok(fabric.clone()),
                _ => unreachable!("designs are made of the plan's foundations"),
            }
        })
    }

    pub(super) fn hardware(&self, design: &Design) -> Result<Hardware, Error> {
        Ok(Hardware::new(self.fabric(design)?, &self.plan.costs))
    }

    pub(super) fn grid(&self) -> Vec<Ranks> {
        let extended = |points: Vec<Ranks>, length| {
            Vec::from_iter(points.iter().flat_map(|point| (0..length).map(move |rank| [&point[..], &[rank]].concat())))
        };
        self.lengths().fold(vec![Vec::new()], extended)
    }

    /// Seeded points without end, which repeat.
    pub(super) fn draws(&self, stream: u64) -> impl Iterator<Item = Ranks> {
        let mut random = Random::seed_from_u64(crate::work::seed_of(&(self.plan.settings.seed, stream)));
        std::iter::repeat_with(move || self.lengths().map(|length| random.random_range(0..length)).collect())
    }

    /// A larger sample has every point of a smaller one. The space has at least `count` points.
    pub(super) fn sample(&self, count: usize) -> Vec<Ranks> {
        let mut seen = IndexSet::new();
        self.draws(0).filter(|point| seen.insert(point.clone())).take(count).collect()
    }
}

/// Each point is one wave later than the latest that is below it.
pub(super) fn waves(mut points: Vec<Ranks>, is_grid: bool) -> Vec<Vec<Ranks>> {
    let level = |point: &Ranks| point.iter().sum::<usize>();
    points.sort_by(|a, b| level(a).cmp(&level(b)).then(a.cmp(b)));
    let mut waves = Vec::<Vec<Ranks>>::new();
    for point in points {
        let has_one_below = |wave: &Vec<Ranks>| wave.iter().any(|earlier| is_below(earlier, &point));
        let number = if is_grid { level(&point) } else { waves.partition_point(has_one_below) };
        waves.resize(waves.len().max(number + 1), Vec::new());
        waves[number].push(point);
    }
    waves
}
