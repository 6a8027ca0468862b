//! From a netlist to a fabric: each input is traced to its driver, and each memory interface to its memories.

use std::collections::{BTreeSet, HashMap, HashSet};

use loom_model::fabric::{Body, Component, ComponentId, MAX_DEPTH, MemoryId, Output, Part, PartId, Switch, Wire};
use loom_model::{Fabric, Id, IdVec};

use super::inline::{Draft, Netlist, Node};
use super::module::Label;
use super::{Budget, Read};

#[derive(Default)]
struct Assembly {
    fabric: Fabric,
    origins: IdVec<ComponentId, usize>,
    parts: HashMap<Part, PartId>,
}

/// Finds the memories behind memrefs, and counts the interfaces that reach each.
struct Reach<'a> {
    nodes: &'a [Node],
    /// For each storage of the netlist.
    ids: Vec<MemoryId>,
    interfaces: IdVec<MemoryId, u32>,
    budget: Budget,
}

pub(super) fn narrower(a: Wire, b: Wire) -> Wire {
    Wire { bits: a.bits.min(b.bits), tag_bits: a.tag_bits.min(b.tag_bits) }
}

impl Netlist<'_> {
    /// The fabric, and the offset at which each component is written.
    pub(super) fn assemble(self, name: &str) -> Read<(Fabric, IdVec<ComponentId, usize>)> {
        let Self { nodes, drafts, storage, budget } = self;
        let mut listed = Vec::from_iter(0..storage.len());
        listed.sort_by_key(|&index| storage[index].order.unwrap_or(index));
        let mut ids = vec![MemoryId::new(0); listed.len()];
        listed.iter().enumerate().for_each(|(id, &index)| ids[index] = MemoryId::new(id));
        let mut reach = Reach { nodes: &nodes, interfaces: vec![0; ids.len()].into(), ids, budget };

        let (mut assembly, mut known, mut narrowings) = (Assembly::default(), HashMap::new(), Vec::new());
        for draft @ Draft { label, part, .. } in drafts.iter() {
            let id = match part.body {
                Body::MemoryEngine(_) => assembly.intern(reach.engine(draft)?),
                _ => *known.entry(std::ptr::from_ref(*part)).or_insert_with(|| assembly.intern((*part).clone())),
            };
            let mut drive = |port: usize| match trace(&nodes, draft.inputs[port], part.inputs[port]) {
                (driver, None) => driver,
                (driver, Some(wire)) => {
                    narrowings.push((Label { name: format!("{}/narrow{port}", label.name), ..*label }, driver, wire));
                    Output(ComponentId::new(drafts.len() + narrowings.len() - 1), 0)
                }
            };
            assembly.add(label.clone(), id, (0..part.inputs.len()).map(&mut drive).collect());
        }
        for (label, driver, wire) in narrowings {
            let id = assembly.intern(Part {
                inputs: vec![wire],
                outputs: vec![wire],
                body: Body::Switch(Switch::default()),
            });
            assembly.add(label, id, vec![driver]);
        }

        let memories = listed.iter().zip(reach.interfaces.iter()).map(|(&index, interfaces)| {
            let mut memory = storage[index].memory.clone();
            if !storage[index].has_banks {
                memory.banks = *interfaces.clamp(&1, &MAX_DEPTH);
            }
            memory
        });
        Ok((Fabric { name: name.into(), memories: memories.collect(), ..assembly.fabric }, assembly.origins))
    }
}

/// The driver of a token that enters a `port`, and the narrowest wire on the way if the two ends would not show it.
///
/// Each token has one consumer, so the way back from a component cannot enter a ring of bare wires.
fn trace(nodes: &[Node], mut node: usize, port: Wire) -> (Output, Option<Wire>) {
    let mut least = port;
    loop {
        match nodes[node] {
            Node::Output(driver, wire) => {
                return (driver, Some(narrower(least, wire)).filter(|&it| it != narrower(port, wire)));
            }
            Node::Through(from, port) => {
                (node, least) = (from, port.wire().map_or(least, |wire| narrower(least, wire)))
            }
            Node::Storage(_) | Node::Memrefs(_) => unreachable!("a memref is never converted to a token"),
        }
    }
}

impl Assembly {
    fn intern(&mut self, part: Part) -> PartId {
        *self.parts.entry(part).or_insert_with_key(|part| self.fabric.parts.push(part.clone()))
    }

    fn add(&mut self, Label { at, name, position }: Label, part: PartId, inputs: Vec<Output>) {
        self.fabric.components.push(Component { name, part, position, inputs });
        self.origins.push(at);
    }
}

impl Reach<'_> {
    /// The draft's part, with memories in place of targets.
    fn engine(&mut self, draft: &Draft) -> Read<Part> {
        let mut part = draft.part.clone();
        if let Body::MemoryEngine(engine) = &mut part.body {
            for row in engine.loads.iter_mut().chain(&mut engine.stores) {
                *row =
                    self.memories(draft.label.at, row.iter().map(|target| draft.targets[target.index()]).collect())?;
                row.iter().for_each(|&memory| self.interfaces[memory] += 1);
            }
        }
        Ok(part)
    }

    fn memories(&mut self, at: usize, mut waiting: Vec<usize>) -> Read<Vec<MemoryId>> {
        let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
        while let Some(node) = waiting.pop() {
            self.budget.spend(at, 1)?;
            match &self.nodes[node] {
                _ if !seen.insert(node) => {}
                Node::Storage(index) => _ = found.insert(self.ids[*index]),
                Node::Through(from, _) => waiting.push(*from),
                Node::Memrefs(others) => waiting.extend(others),
                Node::Output(..) => unreachable!("a token is never converted to a memref"),
            }
        }
        Ok(found.into_iter().collect())
    }
}
