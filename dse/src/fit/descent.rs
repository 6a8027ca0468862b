//! The side from above: take hardware away, the dearest first, for as long as every mapping can be repaired.

use std::collections::VecDeque;

use loom_fabric::cost::Costs;
use loom_fabric::stock::{Choice, DialId, Feature};
use loom_mapping::{Answer, Effort, Strategy, refute_by_counting, shrink, unmet_limits};
use loom_model::fabric::{Body, ComponentId, Input, Pe};
use loom_model::{Fabric, Id, IdVec, Mapping};
use rayon::prelude::*;

use super::Fit;
use super::choices::Choices;
use crate::layout::{Lanes, Layout};

/// Taking one kind of hardware away may free another.
const PASSES: usize = 2;
/// Up to this factor of area is paid for hardware that `loom map` needs no help with.
const COMFORT: f64 = 1.15;

/// A choice that every kernel is mapped on.
#[derive(Clone)]
pub(super) struct Fitting {
    pub(super) choice: Choice,
    pub(super) fabric: Fabric,
    pub(super) area: f64,
    pub(super) layouts: Vec<Layout>,
}

/// In the order in which they go. Links stay while ops are gathered on fewer PEs, and buffers while routes change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unneeded,
    Blocks,
    Units,
    Links,
    Tables,
    Buffers,
}

const STAGES: [Stage; 6] = [Stage::Unneeded, Stage::Blocks, Stage::Units, Stage::Links, Stage::Tables, Stage::Buffers];

impl Fitting {
    pub(super) fn whole(choices: &Choices, mappings: &[Mapping], costs: &Costs) -> Self {
        let layouts =
            mappings.iter().map(Mapping::decisions).map(|(elastic, decisions)| Layout::new(&elastic, &decisions));
        let fabric = choices.stock.fabric.clone();
        Self { choice: choices.stock.most(), area: costs.area(&fabric), fabric, layouts: layouts.collect() }
    }

    pub(super) fn mapping(&self, fit: &Fit, kernel: usize) -> Mapping {
        let elastic = fit.lower(kernel, &self.fabric).expect("it has been mapped here");
        Mapping::new(&elastic, &self.layouts[kernel].lay(&elastic, &Lanes::of(&elastic.problem)).decisions)
    }
}

impl Fit<'_> {
    /// The last fittings on the way down.
    pub(super) fn descend(&self, choices: &Choices, start: Fitting) -> Vec<Fitting> {
        let (mut trail, remoteness) =
            (vec![self.refit(choices, &start, choices.greatest()).unwrap_or(start)], remoteness(choices));
        for (number, stage) in STAGES.into_iter().cycle().take(PASSES * STAGES.len()).enumerate() {
            self.report("descend", number, PASSES * STAGES.len());
            let from = trail[trail.len() - 1].choice.clone();
            let is_there = |dial: DialId| choices.stock.dials[dial].owner.is_none_or(|owner| from[owner] > 0);
            let steps = choices
                .steps()
                .filter(|&(dial, value)| value <= from[dial] && is_there(dial) && self.stage(choices, dial) == stage);
            let mut steps = Vec::from_iter(steps.map(|step| (self.rank(choices, &remoteness, step), step)));
            steps.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
            let steps = Vec::from_iter(steps.into_iter().map(|(_, step)| step));

            let floor = choices.without(from, &steps);
            shrink(steps, |kept| {
                let (mut choice, last) = (floor.clone(), &trail[trail.len() - 1]);
                kept.iter().for_each(|&(dial, value)| choice[dial] = choice[dial].max(value));
                if choice != last.choice {
                    let next = self.refit(choices, last, choice)?;
                    trail.retain(|earlier| earlier.area <= COMFORT * next.area);
                    trail.push(next);
                }
                Some(kept.to_vec())
            });
        }
        trail
    }

    /// The least of a trail that a search from nothing maps every kernel on, or else its least.
    pub(super) fn least_comfortable(&self, mut trail: Vec<Fitting>) -> Fitting {
        let (last, maps) = (trail.len() - 1, |it: &Fitting| self.maps_afresh(&it.fabric));
        self.report("confirm", 0, 1);
        let chosen = if last == 0 || maps(&trail[last]) || !maps(&trail[0]) {
            last
        } else {
            trail[1..last].partition_point(maps)
        };
        trail.swap_remove(chosen)
    }

    /// With no limit on an interval, one slot is all that a queue needs.
    fn stage(&self, choices: &Choices, dial: DialId) -> Stage {
        match choices.stock.dials[dial].feature {
            Feature::Block(_) => Stage::Blocks,
            Feature::Unit(..) => Stage::Units,
            Feature::Link(_) => Stage::Links,
            Feature::Rows(_) | Feature::Registers(_) | Feature::Channels(_) | Feature::TagBits => Stage::Tables,
            _ if self.kernels.iter().all(|(_, clauses)| clauses.is_empty()) => Stage::Unneeded,
            _ => Stage::Buffers,
        }
    }

    /// The greatest go first. A row holds an op for less than a spatial PE does, and what is near the host needs fewer links.
    fn rank(
        &self,
        choices: &Choices,
        remoteness: &IdVec<ComponentId, u32>,
        (dial, value): (DialId, u32),
    ) -> (u32, f64, usize) {
        let (fabric, price) = (&choices.stock.fabric, choices.price(self.costs, dial, value));
        match choices.stock.dials[dial].feature {
            Feature::Block(id) => {
                let is_spatial = matches!(fabric.body(id), Body::Pe(Pe { temporal: None, .. }))
                    || !fabric.part(id).inputs[0].is_tagged();
                (u32::from(is_spatial), f64::from(remoteness[id]), dial.index())
            }
            Feature::Link(wire) => (remoteness[wire.0], 0.0, dial.index()),
            Feature::Unit(..) => (0, price, dial.index()),
            _ => (value, price, dial.index()),
        }
    }

    /// The mappings of `from` on another choice, repaired where they have to be.
    fn refit(&self, choices: &Choices, from: &Fitting, choice: Choice) -> Option<Fitting> {
        let fabric = choices.build(&choice).filter(|_| !self.settings.stop.is_due())?;
        let strategy = if self.settings.strategy == Strategy::Exact { Strategy::Exact } else { Strategy::Heuristic };
        let settings = &self.settings.with_strategy(strategy).with_effort(Effort::Quick);
        // Counting settles most refusals, so it comes for every kernel before any repair.
        let lay = |(kernel, layout): (usize, &Layout)| {
            let elastic = self.lower(kernel, &fabric)?;
            let laid = layout.lay(&elastic, &Lanes::of(&elastic.problem));
            let is_legal = laid.is_legal(&elastic) && unmet_limits(&elastic, &laid.decisions).is_empty();
            (is_legal || refute_by_counting(&elastic.problem).is_none()).then_some((elastic, laid, is_legal))
        };
        let laid: Vec<_> = from.layouts.par_iter().enumerate().map(lay).collect::<Option<_>>()?;
        let layouts = laid.into_par_iter().map(|(elastic, laid, is_legal)| match is_legal {
            true => Some(Layout::new(&elastic, &laid.decisions)),
            false => match loom_mapping::repair(&elastic, &laid.decisions, &laid.severed, settings, &|_| ()) {
                Answer::Solved(repaired) => Some(Layout::new(&elastic, &repaired.found)),
                _ => None,
            },
        });
        let layouts = layouts.collect::<Option<_>>()?;
        Some(Fitting { choice, area: self.costs.area(&fabric), fabric, layouts })
    }
}

/// The switches on the way to each component from the first, which is the host if there is one.
fn remoteness(choices: &Choices) -> IdVec<ComponentId, u32> {
    let (fabric, consumers) = (&choices.stock.fabric, choices.stock.fabric.consumers());
    let (mut hops, mut open) =
        (fabric.components.filled(u32::MAX), VecDeque::from_iter(fabric.components.ids().take(1).map(|id| (id, 0))));
    while let Some((id, count)) = open.pop_front() {
        if count < hops[id] {
            hops[id] = count;
            let further = count + u32::from(matches!(fabric.body(id), Body::Switch(_)));
            open.extend(consumers[id].iter().flatten().map(|&Input(next, _)| (next, further)));
        }
    }
    hops
}
