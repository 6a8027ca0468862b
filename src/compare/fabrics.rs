//! Which wire, component and memory of one fabric is which of another, once the blocks are paired.

use std::hash::Hash;
use std::mem::discriminant;

use loom_model::fabric::{Body, ComponentId};
use loom_model::{Fabric, Id};

use super::blocks::pair_blocks;
use super::pairing::Pairing;
use super::skeleton::{Skeleton, Wire};
use super::stake::Stake;

pub(super) struct FabricPairing<'a> {
    pub(super) old: Skeleton<'a>,
    pub(super) new: Skeleton<'a>,
    /// Two wires are paired only if the blocks at their ends are.
    pub(super) wires: Pairing,
    pub(super) components: Pairing,
    pub(super) memories: Pairing,
}

/// Whether they are equal but for their own names.
pub(super) fn is_same_hardware(old: &Fabric, new: &Fabric) -> bool {
    std::ptr::eq(old, new)
        || (old.clock, &old.memories, &old.parts, &old.components)
            == (new.clock, &new.memories, &new.parts, &new.components)
}

impl<'a> FabricPairing<'a> {
    pub(super) fn new(old: Skeleton<'a>, new: Skeleton<'a>, stake: Option<&Stake>) -> Self {
        let (blocks, is_by_name) = pair_blocks(&old, &new, stake);
        let wires = Pairing::empty(old.wires.len(), new.wires.len());
        let components = Pairing::empty(old.fabric.components.len(), new.fabric.components.len());
        let mut it = Self { memories: pair_memories(old.fabric, new.fabric), old, new, wires, components };
        for (old, new) in blocks.pairs() {
            it.components.join(it.old.blocks[old].index(), it.new.blocks[new].index());
        }

        it.pair_wires(&blocks, |side, wire| Some(side.fabric.components[*wire.stages.first()?].name.as_str()));
        it.pair_wires(&blocks, |side, wire| {
            let part = |&stage: &ComponentId| side.part_digests[side.fabric.components[stage].part];
            Some(Vec::from_iter(wire.stages.iter().map(part)))
        });
        it.pair_wires(&blocks, |_, _| Some(()));

        it.pair_stages(|fabric, stage| fabric.components[stage].name.as_str());
        it.pair_stages(|fabric, stage| match fabric.body(stage) {
            Body::Boundary(boundary) => Some(discriminant(boundary)),
            _ => None,
        });
        if is_by_name {
            // These have been rewired.
            let [old, new] = [it.old.fabric, it.new.fabric].map(|fabric| {
                fabric.components.entries().map(|(id, it)| (id.index(), (&it.name, discriminant(fabric.body(id)))))
            });
            it.components.join_equal(old, new);
        }
        it
    }

    pub(super) fn component(&self, old: ComponentId) -> Option<ComponentId> {
        self.components.image(old.index()).map(ComponentId::new)
    }

    /// Pairs the free wires between paired blocks that have equal keys.
    fn pair_wires<Key: Eq + Hash>(&mut self, blocks: &Pairing, key: impl Fn(&Skeleton<'a>, &Wire) -> Option<Key>) {
        let keyed = |side: &Skeleton<'a>, bundle: &[usize]| {
            let mut bundle = bundle.to_vec();
            // The ports of a PE or a memory have roles, where those of a switch are only numbered.
            bundle.sort_by_key(|&index| {
                let wire = &side.wires[index];
                if matches!(side.body(wire.ends.1), Body::Switch(_)) { wire.from.1 } else { wire.to.1 }
            });
            Vec::from_iter(bundle.into_iter().filter_map(|index| Some((index, key(side, &side.wires[index])?))))
        };
        for ((from, to), bundle) in self.old.bundles() {
            if let Some(ends) = blocks.image(from).zip(blocks.image(to))
                && bundle.iter().any(|&wire| self.wires.image(wire).is_none())
            {
                self.wires.join_equal(keyed(&self.old, bundle), keyed(&self.new, self.new.bundle(ends)));
            }
        }
    }

    /// Pairs the free stages of paired wires that have equal keys.
    fn pair_stages<Key: Eq + Hash>(&mut self, key: impl Fn(&'a Fabric, ComponentId) -> Key) {
        for (old, new) in self.wires.pairs() {
            let [old, new] = [(&self.old, old), (&self.new, new)]
                .map(|(side, wire)| side.wires[wire].stages.iter().map(|&it| (it.index(), key(side.fabric, it))));
            self.components.join_equal(old, new);
        }
    }
}

/// Memories go by name, then by their parameters, and then by whether they are local.
fn pair_memories(old: &Fabric, new: &Fabric) -> Pairing {
    let mut pairing = Pairing::empty(old.memories.len(), new.memories.len());
    let sides = [&old.memories, &new.memories];
    let [old, new] = sides.map(|side| side.iter().map(|it| &it.name).enumerate());
    pairing.join_equal(old, new);
    let [old, new] = sides.map(|side| side.iter().map(|it| (it.local_bytes, it.latency, it.banks)).enumerate());
    pairing.join_equal(old, new);
    let [old, new] = sides.map(|side| side.iter().map(|it| it.local_bytes.is_some()).enumerate());
    pairing.join_equal(old, new);
    pairing
}
