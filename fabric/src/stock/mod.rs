//! A generous fabric as a stock to choose from: a dial for each PE, unit, link, table and queue.
//!
//! Turning a dial down only takes hardware away, and keeps every name. So what maps on a choice maps on each greater one.

mod cutting;
mod feature;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use loom_model::fabric::{Body, ComponentId, Consumers, Input, Output};
use loom_model::{Fabric, IdVec};

pub use self::feature::Feature;

loom_model::ids! {
    pub DialId;
}

/// A value for each dial.
pub type Choice = IdVec<DialId, u32>;

pub struct Stock {
    pub fabric: Fabric,
    pub dials: IdVec<DialId, Dial>,
    consumers: Consumers,
}

#[derive(Clone, Debug)]
pub struct Dial {
    pub feature: Feature,
    pub least: u32,
    /// Its value in the stock.
    pub most: u32,
    /// The block or link that it is a dial of, which comes before it.
    pub owner: Option<DialId>,
    /// For a block or a link: what goes with it, and the wires to and from the switches around it.
    pub components: Vec<ComponentId>,
    pub wires: Vec<Output>,
}

impl Dial {
    fn new(feature: Feature, least: u32, most: u32) -> Self {
        Self { feature, least, most, owner: None, components: Vec::new(), wires: Vec::new() }
    }
}

impl Stock {
    pub fn new(fabric: Fabric) -> Self {
        let mut stock = Self { consumers: fabric.consumers(), dials: IdVec::default(), fabric };
        let mut owners = stock.fabric.components.filled(None);
        for piece in Vec::from_iter(stock.fabric.components.ids().flat_map(|id| stock.pieces_from(id))) {
            let dial = stock.dials.push(piece);
            stock.dials[dial].components.iter().for_each(|&component| owners[component] = Some(dial));
        }
        for (feature, least, most) in Feature::of_parts(&stock.fabric) {
            let owner = feature.component().and_then(|component| owners[component]);
            stock.dials.push(Dial { owner, ..Dial::new(feature, least, most) });
        }
        stock
    }

    /// The same, where no dial goes below what `given` has. The stock's fabric was made of that by edits.
    pub fn above(fabric: Fabric, given: Fabric) -> Self {
        let floors = HashMap::<_, _>::from_iter(Self::new(given).dials.iter().map(|it| (it.feature, it.most)));
        let mut stock = Self::new(fabric);
        stock.dials.iter_mut().for_each(|dial| dial.least = floors.get(&dial.feature).copied().unwrap_or(dial.least));
        stock
    }

    pub fn most(&self) -> Choice {
        self.dials.map(|dial| dial.most)
    }

    pub fn least(&self) -> Choice {
        self.dials.map(|dial| dial.least)
    }

    pub fn consumer(&self, Output(component, port): Output) -> Option<Input> {
        self.consumers[component][port as usize]
    }

    /// A PE or a memory engine that is wired to switches alone, or the links that leave a switch.
    fn pieces_from(&self, id: ComponentId) -> Vec<Dial> {
        let outputs = || (0..self.consumers[id].len() as u32).map(move |port| Output(id, port));
        match self.fabric.body(id) {
            Body::Switch(_) => {
                outputs().filter_map(|wire| self.piece(Feature::Link(wire), vec![], vec![wire])).collect()
            }
            Body::Pe(_) | Body::MemoryEngine(_) => {
                let wires = self.fabric.components[id].inputs.iter().copied().chain(outputs()).collect();
                Vec::from_iter(self.piece(Feature::Block(id), vec![id], wires))
            }
            _ => Vec::new(),
        }
    }

    /// Takes in the FIFOs and boundaries along the wires. None if one leads to anything but those or a switch.
    fn piece(&self, feature: Feature, components: Vec<ComponentId>, mut open: Vec<Output>) -> Option<Dial> {
        let (mut components, mut wires) = (BTreeSet::from_iter(components), BTreeSet::new());
        while let Some(wire) = open.pop() {
            let Some(Input(consumer, _)) = self.consumer(wire).filter(|_| wires.insert(wire)) else { continue };
            for end in [wire.0, consumer] {
                match (self.fabric.body(end), &self.fabric.components[end].inputs[..], self.consumers[end].len()) {
                    _ if components.contains(&end) => {}
                    (Body::Switch(_), ..) => {}
                    (Body::Fifo(_) | Body::Boundary(_), &[driver], 1) => {
                        components.insert(end);
                        open.extend([driver, Output(end, 0)]);
                    }
                    _ => return None,
                }
            }
        }
        let (components, wires) = (components.into_iter().collect(), Vec::from_iter(wires));
        (!wires.is_empty()).then(|| Dial { components, wires, ..Dial::new(feature, 0, 1) })
    }
}
