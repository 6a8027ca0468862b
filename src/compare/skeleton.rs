//! A fabric as *blocks*, and *wires* between them that pass *stages*: FIFOs and boundaries with one way in and out.

use std::collections::HashMap;
use std::mem::discriminant;

use loom_model::fabric::{Body, ComponentId, Input, Output, PartId};
use loom_model::{Fabric, Id, IdVec};

use super::pairing::digest;
use super::structure::{Vertex, connect};

pub(super) struct Skeleton<'a> {
    pub(super) fabric: &'a Fabric,
    pub(super) blocks: Vec<ComponentId>,
    /// In the order of the inputs that they drive.
    pub(super) wires: Vec<Wire>,
    /// For each block, the wires into it, by the block that drives them.
    bundles: Vec<Vec<(usize, Vec<usize>)>>,
    /// The wire that each stage is on.
    stage_wires: IdVec<ComponentId, Option<usize>>,
    /// The same for equal parts of two fabrics.
    pub(super) part_digests: IdVec<PartId, u64>,
}

pub(super) struct Wire {
    pub(super) from: Output,
    pub(super) stages: Vec<ComponentId>,
    pub(super) to: Input,
    /// The blocks of `from` and `to`.
    pub(super) ends: (usize, usize),
}

impl<'a> Skeleton<'a> {
    pub(super) fn new(fabric: &'a Fabric) -> Self {
        let is_stage = stages(fabric);
        let blocks = Vec::from_iter(fabric.components.ids().filter(|&id| !is_stage[id]));
        let mut stage_wires = fabric.components.filled(None);
        let (mut wires, mut bundles) = (Vec::new(), Vec::new());
        for (block, &id) in blocks.iter().enumerate() {
            let mut arriving = HashMap::<usize, Vec<usize>>::new();
            for (port, &(mut from)) in (0..).zip(&fabric.components[id].inputs) {
                let mut stages = Vec::new();
                while is_stage[from.0] {
                    stage_wires[from.0] = Some(wires.len());
                    stages.push(from.0);
                    from = fabric.components[from.0].inputs[0];
                }
                stages.reverse();
                let driver = blocks.partition_point(|&it| it < from.0);
                arriving.entry(driver).or_default().push(wires.len());
                wires.push(Wire { from, stages, to: Input(id, port), ends: (driver, block) });
            }
            let mut arriving = Vec::from_iter(arriving);
            arriving.sort_unstable();
            bundles.push(arriving);
        }
        Self { fabric, blocks, wires, bundles, stage_wires, part_digests: fabric.parts.map(|part| digest(part)) }
    }

    pub(super) fn name(&self, block: usize) -> &'a str {
        &self.fabric.components[self.blocks[block]].name
    }

    pub(super) fn part(&self, block: usize) -> PartId {
        self.fabric.components[self.blocks[block]].part
    }

    pub(super) fn body(&self, block: usize) -> &'a Body {
        self.fabric.body(self.blocks[block])
    }

    /// The wires from one block to another.
    pub(super) fn bundle(&self, (from, to): (usize, usize)) -> &[usize] {
        let arriving = &self.bundles[to];
        arriving.binary_search_by_key(&from, |it| it.0).map_or(&[], |found| &arriving[found].1)
    }

    /// Each two blocks that are joined, with their wires.
    pub(super) fn bundles(&self) -> impl Iterator<Item = ((usize, usize), &[usize])> {
        let blocks = self.bundles.iter().enumerate();
        blocks.flat_map(|(to, arriving)| arriving.iter().map(move |(from, wires)| ((*from, to), &wires[..])))
    }

    /// What blocks of a part can stand in for. A switch's ports are left out, since they follow from its neighbours.
    pub(super) fn class(&self, part: PartId) -> u64 {
        match &self.fabric.parts[part].body {
            Body::Switch(switch) => digest(switch.temporal.is_some()),
            _ => self.part_digests[part],
        }
    }

    /// The blocks. The number of wires between two is left out, so that lanes may come and go.
    pub(super) fn vertices(&self) -> Vec<Vertex> {
        let vertex = |block: usize| {
            let (class, family) = (self.class(self.part(block)), digest(discriminant(self.body(block))));
            let stem = self.name(block).replace(|it: char| it.is_ascii_digit(), "");
            Vertex { variant: class, class, family, hint: digest(stem), neighbours: Vec::new() }
        };
        let mut vertices = Vec::from_iter((0..self.blocks.len()).map(vertex));
        connect(&mut vertices, self.wires.iter().map(|wire| (wire.ends.0, wire.ends.1, 0)));
        vertices
    }

    /// Finds the wire that a resource is all or a piece of, by the stage or the port that it is named after.
    pub(super) fn wire_finder(&self) -> impl Fn(&str) -> Option<usize> {
        let components = self.fabric.components.iter().enumerate();
        let by_name = HashMap::<_, _>::from_iter(components.map(|(id, it)| (it.name.as_str(), ComponentId::new(id))));
        let leaving = HashMap::<_, _>::from_iter(self.wires.iter().enumerate().map(|(index, it)| (it.from, index)));
        move |resource| {
            let (name, port) = resource.split_once(':').unwrap_or((resource, ""));
            let component = *by_name.get(name)?;
            match (self.stage_wires[component], port.strip_prefix("out")) {
                (Some(wire), _) => Some(wire),
                (_, Some(output)) => leaving.get(&Output(component, output.parse().ok()?)).copied(),
                (_, None) => self.wire_into(Input(component, port.strip_prefix("in")?.parse().ok()?)),
            }
        }
    }

    pub(super) fn wire_into(&self, input: Input) -> Option<usize> {
        self.wires.binary_search_by_key(&input, |wire| wire.to).ok()
    }
}

/// One that leads to no block is a block itself, so that every component has a place.
fn stages(fabric: &Fabric) -> IdVec<ComponentId, bool> {
    let consumers = fabric.consumers();
    let is_in_line = |id: ComponentId| {
        matches!(fabric.body(id), Body::Fifo(_) | Body::Boundary(_))
            && fabric.components[id].inputs.len() == 1
            && consumers[id].iter().skip(1).all(Option::is_none)
    };
    let mut is_stage = fabric.components.filled(false);
    for (_, block) in fabric.components.entries().filter(|&(id, _)| !is_in_line(id)) {
        for &Output(mut driver, _) in &block.inputs {
            while is_in_line(driver) {
                is_stage[driver] = true;
                driver = fabric.components[driver].inputs[0].0;
            }
        }
    }
    is_stage
}
