//! The values that each dial of the envelope can take, and what each step up costs at least.

use std::collections::{HashMap, HashSet};

use loom_fabric::cost::Costs;
use loom_fabric::stock::{Choice, Dial, DialId, Feature, Stock};
use loom_model::fabric::{Body, ComponentId, Part};
use loom_model::{Elastic, Fabric, IdVec};

use super::Fit;
use super::demands::Demands;

/// Depths go up in ones as far as this, and then double.
const FINE_DEPTHS: u32 = 4;

pub(super) struct Choices {
    pub(super) stock: Stock,
    /// In ascending order. A unit that no kernel can use has its least alone.
    pub(super) values: IdVec<DialId, Vec<u32>>,
    dials: HashMap<Feature, DialId>,
    /// For each component, the dials of its part, in order.
    of_parts: IdVec<ComponentId, Vec<DialId>>,
    /// For each kernel, what its counts are made of.
    pub(super) demands: Vec<Demands>,
}

impl Choices {
    pub(super) fn new(stock: Stock, fit: &Fit) -> Self {
        let demands =
            Vec::from_iter(fit.kernels.iter().map(|(graph, _)| Demands::new(&Elastic::new(graph, &stock.fabric))));
        let seats = demands.iter().flat_map(|it| it.seats.iter().flatten());
        let used = HashSet::<_>::from_iter(seats.filter_map(|&(_, pe, unit)| Some(Feature::Unit(pe, unit?))));
        let values = stock.dials.map(|&Dial { feature, least, most, .. }| match feature {
            Feature::Unit(..) if !used.contains(&feature) => vec![least],
            Feature::Slots(_) | Feature::RegisterSlots(_) => (least..=most)
                .filter(|&it| it <= FINE_DEPTHS || it.is_power_of_two() || it == least || it == most)
                .collect(),
            _ => (least..=most).collect(),
        });
        let mut of_parts = stock.fabric.components.filled(Vec::new());
        for (id, dial) in stock.dials.entries().filter(|(_, dial)| !matches!(dial.feature, Feature::Block(_))) {
            dial.feature.component().inspect(|&component| of_parts[component].push(id));
        }
        Self {
            dials: stock.dials.entries().map(|(id, it)| (it.feature, id)).collect(),
            stock,
            values,
            of_parts,
            demands,
        }
    }

    pub(super) fn dial(&self, feature: Feature) -> Option<DialId> {
        self.dials.get(&feature).copied()
    }

    pub(super) fn greatest(&self) -> Choice {
        self.values.map(|values| values[values.len() - 1])
    }

    pub(super) fn build(&self, choice: &Choice) -> Option<Fabric> {
        self.stock.build(choice).ok()
    }

    /// Each value above a dial's least.
    pub(super) fn steps(&self) -> impl Iterator<Item = (DialId, u32)> {
        self.values.entries().flat_map(|(dial, values)| values[1..].iter().map(move |&value| (dial, value)))
    }

    pub(super) fn without(&self, mut choice: Choice, steps: &[(DialId, u32)]) -> Choice {
        steps.iter().for_each(|&(dial, value)| choice[dial] = choice[dial].min(self.below(dial, value)));
        choice
    }

    fn below(&self, dial: DialId, value: u32) -> u32 {
        self.values[dial].iter().copied().rfind(|&it| it < value).unwrap_or(value)
    }

    /// What the step up to `value` adds with all else at its least, leaving out the ports of switches.
    pub(super) fn price(&self, costs: &Costs, dial: DialId, value: u32) -> f64 {
        let Dial { feature, components, .. } = &self.stock.dials[dial];
        let area = |id, value| costs.part_area(&self.least_part(id, (dial, value)));
        match (*feature, feature.component()) {
            (Feature::Block(_) | Feature::Link(_), _) => components.iter().map(|&id| area(id, value)).sum(),
            (Feature::LocalMemory(memory), _) => costs.memory_area(&self.stock.fabric.memories[memory]),
            // Units share their PE's ops, so that what they add one by one is more than they add together.
            (Feature::Unit(id, unit), _) if let Body::Pe(pe) = self.stock.fabric.body(id) => {
                costs.unit_area(&pe.units[unit])
            }
            (_, Some(id)) => area(id, value) - area(id, self.below(dial, value)),
            (_, None) => {
                let least = |value| {
                    let mut choice = self.stock.least();
                    choice[dial] = value;
                    self.build(&choice).map_or(0.0, |fabric| costs.area(&fabric))
                };
                (least(value) - least(self.below(dial, value))).max(0.0)
            }
        }
    }

    /// With the narrowest tags, with one dial at a value and the others at their least, and if it is a switch, with no ports.
    pub(super) fn least_part(&self, id: ComponentId, raised: (DialId, u32)) -> Part {
        let mut part = self.stock.fabric.part(id).clone();
        for &dial in &self.of_parts[id] {
            let Dial { feature, least, .. } = self.stock.dials[dial];
            feature.set(&mut part, if dial == raised.0 { raised.1 } else { least });
        }
        let spare = self.spare_tag_bits();
        for wire in part.inputs.iter_mut().chain(&mut part.outputs).filter(|wire| wire.is_tagged()) {
            wire.tag_bits = wire.tag_bits.saturating_sub(spare).max(1);
        }
        if let Body::Switch(_) = part.body {
            part.outputs.clear();
        }
        part
    }

    pub(super) fn spare_tag_bits(&self) -> u32 {
        self.dial(Feature::TagBits).map_or(0, |dial| self.stock.dials[dial].most - self.stock.dials[dial].least)
    }

    /// What a choice has above the least, in words.
    pub(super) fn additions(&self, choice: &Choice) -> Vec<String> {
        let raised = self
            .stock
            .dials
            .entries()
            .filter(|&(id, dial)| choice[id] > dial.least && dial.owner.is_none_or(|it| choice[it] > 0));
        raised
            .map(|(id, it)| {
                it.feature.describe(&self.stock.fabric, it.least, choice[id], it.components.first().copied())
            })
            .collect()
    }
}
