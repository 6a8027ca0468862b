//! From a choice to its fabric. What it leaves with no way in or no way out goes too.

use std::collections::HashSet;

use loom_model::fabric::{Body, Component, ComponentId, Fifo, Grant, Input, MemoryId, Output, Part, Switch};
use loom_model::{Error, Fabric, Id, IdVec};

use super::{Choice, Feature, Stock};
use crate::edits::{shift_tags, tidied};

struct Cutting<'a> {
    stock: &'a Stock,
    /// Those that differ from the stock's.
    parts: IdVec<ComponentId, Option<Part>>,
    is_gone: IdVec<ComponentId, bool>,
    cut: HashSet<Output>,
}

impl Stock {
    /// A value may exceed the stock's, but for those of blocks, links, units and memories.
    pub fn build(&self, choice: &Choice) -> Result<Fabric, Error> {
        let components = &self.fabric.components;
        let mut cutting = Cutting {
            stock: self,
            parts: components.filled(None),
            is_gone: components.filled(false),
            cut: HashSet::new(),
        };
        let changed = self.dials.iter().zip(choice.iter().copied()).filter(|(dial, value)| *value != dial.most);
        for (dial, value) in changed.clone().filter(|(dial, _)| dial.owner.is_none_or(|owner| choice[owner] > 0)) {
            match (dial.feature, dial.feature.component()) {
                (Feature::Block(_) | Feature::Link(_), _) => cutting.cut.extend(&dial.wires),
                (feature, Some(id)) => {
                    feature.set(cutting.parts[id].get_or_insert_with(|| self.fabric.part(id).clone()), value)
                }
                (_, None) => {}
            }
        }
        cutting.spread();
        let mut fabric = cutting.finish();
        for (dial, value) in Vec::from_iter(changed).into_iter().rev() {
            match dial.feature {
                Feature::TagBits => shift_tags(&mut fabric, value as i32 - dial.most as i32),
                Feature::LocalMemory(memory) => remove_memory(&mut fabric, memory),
                _ => {}
            }
        }
        tidied(fabric)
    }
}

impl Cutting<'_> {
    fn part(&self, id: ComponentId) -> &Part {
        self.parts[id].as_ref().unwrap_or_else(|| self.stock.fabric.part(id))
    }

    fn outputs(&self, id: ComponentId) -> impl Iterator<Item = Output> + use<> {
        (0..self.part(id).outputs.len() as u32).map(move |port| Output(id, port))
    }

    /// Whether each input, and each output, is left.
    fn ports(&self, id: ComponentId) -> [Vec<bool>; 2] {
        let inputs = self.stock.fabric.components[id].inputs.iter().map(|wire| !self.cut.contains(wire));
        [inputs.collect(), self.outputs(id).map(|wire| !self.cut.contains(&wire)).collect()]
    }

    /// A switch loses the ports that nothing can pass. Anything else goes whole if it loses one.
    fn spread(&mut self) {
        let mut open = Vec::from_iter(self.is_gone.ids());
        while let Some(id) = open.pop() {
            if self.is_gone[id] {
                continue;
            }
            let [inputs, outputs] = self.ports(id);
            let stays: [Vec<bool>; 2] = match &self.part(id).body {
                Body::Switch(switch) => {
                    let joins =
                        |from: usize, to: usize| inputs[from] && outputs[to] && switch.connects(from as u32, to as u32);
                    let stays_in = (0..inputs.len()).map(|from| (0..outputs.len()).any(|to| joins(from, to)));
                    [
                        stays_in.collect(),
                        (0..outputs.len()).map(|to| (0..inputs.len()).any(|from| joins(from, to))).collect(),
                    ]
                }
                Body::Pe(pe) if pe.units.is_empty() => [vec![false; inputs.len()], vec![false; outputs.len()]],
                _ => [&inputs, &outputs]
                    .map(|ports| vec![!inputs.contains(&false) && !outputs.contains(&false); ports.len()]),
            };
            self.is_gone[id] = stays.concat().iter().all(|stays| !stays) && self.part(id).body != Body::Host;
            let wires = self.stock.fabric.components[id].inputs.iter().copied().chain(self.outputs(id));
            for (wire, _) in wires.zip(stays.concat()).filter(|(_, stays)| !stays) {
                if self.cut.insert(wire) {
                    open.extend(
                        [Some(wire.0), self.stock.consumer(wire).map(|Input(consumer, _)| consumer)]
                            .into_iter()
                            .flatten(),
                    );
                }
            }
        }
    }

    fn is_wire(&self, id: ComponentId) -> bool {
        matches!(self.part(id).body, Body::Fifo(Fifo { slots: 0, .. }))
    }

    fn finish(&self) -> Fabric {
        let old = &self.stock.fabric;
        let kept = Vec::from_iter(old.components.ids().filter(|&id| !self.is_gone[id] && !self.is_wire(id)));
        let renumbered = |mut wire: Output| {
            while self.is_wire(wire.0) {
                wire = old.components[wire.0].inputs[0];
            }
            let port = self.outputs(wire.0).take(wire.1 as usize).filter(|it| !self.cut.contains(it)).count();
            Output(ComponentId::new(kept.partition_point(|&id| id < wire.0)), port as u32)
        };
        let mut fabric = Fabric {
            name: old.name.clone(),
            memories: old.memories.clone(),
            parts: old.parts.clone(),
            ..Fabric::default()
        };
        for &id in &kept {
            let (component, ports) = (&old.components[id], self.ports(id));
            let is_same = self.parts[id].is_none() && !ports.concat().contains(&false);
            let part = if is_same { component.part } else { fabric.parts.push(narrowed(self.part(id), &ports)) };
            let inputs = only(&component.inputs, &ports[0]).into_iter().map(renumbered).collect();
            fabric.components.push(Component {
                name: component.name.clone(),
                part,
                position: component.position,
                inputs,
            });
        }
        fabric
    }
}

fn only<T: Clone>(items: &[T], is_kept: &[bool]) -> Vec<T> {
    items.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item.clone()).collect()
}

fn narrowed(part: &Part, [inputs, outputs]: &[Vec<bool>; 2]) -> Part {
    let mut part =
        Part { inputs: only(&part.inputs, inputs), outputs: only(&part.outputs, outputs), body: part.body.clone() };
    let Body::Switch(Switch { connectivity, temporal }) = &mut part.body else { return part };
    let number =
        |&input: &u32| inputs[input as usize].then(|| inputs[..input as usize].iter().filter(|&&it| it).count() as u32);
    let numbered = |list: &Vec<u32>| Vec::from_iter(list.iter().filter_map(number));
    let rows = connectivity.as_ref().map(|rows| Vec::from_iter(only(rows, outputs).iter().map(numbered)));
    *connectivity = rows.filter(|rows| rows.iter().any(|row| row.len() < part.inputs.len()));
    let merges = connectivity.as_ref().map_or(part.inputs.len() > 1, |rows| rows.iter().any(|row| row.len() > 1));
    if let Some(routing) = temporal {
        routing.grant = routing.grant.as_ref().filter(|_| merges).map(|grant| match grant {
            Grant::FixedPriority { order } => Grant::FixedPriority { order: numbered(order) },
            Grant::RoundRobin { order, first } => {
                Grant::RoundRobin { order: numbered(order), first: number(first).unwrap_or(0) }
            }
        });
    }
    part
}

fn remove_memory(fabric: &mut Fabric, memory: MemoryId) {
    fabric.memories = fabric.memories.entries().filter(|&(id, _)| id != memory).map(|(_, it)| it.clone()).collect();
    for part in fabric.parts.iter_mut() {
        let Body::MemoryEngine(engine) = &mut part.body else { continue };
        for reached in engine.loads.iter_mut().chain(&mut engine.stores) {
            reached.retain(|&id| id != memory);
            reached.iter_mut().filter(|id| **id > memory).for_each(|id| *id = MemoryId::new(id.index() - 1));
        }
    }
}
