//! What has become of a fabric's components and memories.

use std::collections::{BTreeMap, HashMap};

use loom_model::fabric::{Body, ComponentId, Memory, MemoryId, Output};
use loom_model::{Fabric, Id};
use serde_json::json;

use super::{Change, Edits, parameters};
use crate::compare::fabrics::FabricPairing;

pub(super) fn components(pairing: &FabricPairing) -> Edits {
    let (old, new) = (pairing.old.fabric, pairing.new.fabric);
    let new_memory = |id: MemoryId| new.memories[id].name.clone();
    let old_memory = |id: MemoryId| {
        pairing.memories.image(id.index()).map_or(old.memories[id].name.clone(), |it| new_memory(MemoryId::new(it)))
    };
    let mut by_parts = HashMap::new();
    let changes = |before, after| {
        let (before, after) = (&old.components[ComponentId::new(before)], &new.components[ComponentId::new(after)]);
        let compare =
            || parameters::of_parts([(&old.parts[before.part], &old_memory), (&new.parts[after.part], &new_memory)]);
        let mut changes = Vec::clone(by_parts.entry((before.part, after.part)).or_insert_with(compare));
        // A new name most often spells out the new position.
        changes.extend(Change::of("position", before.position, after.position).filter(|_| before.name == after.name));
        changes
    };
    let rewirings = |before, after| rewirings(pairing, ComponentId::new(before), ComponentId::new(after));
    let names = [old, new].map(|fabric| fabric.components.iter().map(|it| &it.name).collect());
    Edits::new(&pairing.components, names, changes, rewirings)
}

pub(super) fn memories(pairing: &FabricPairing) -> Edits {
    let (old, new) = (pairing.old.fabric, pairing.new.fabric);
    let stored =
        |fabric: &Fabric, id| json!(Memory { name: String::new(), ..fabric.memories[MemoryId::new(id)].clone() });
    let changes = |before, after| parameters::of_values(&stored(old, before), &stored(new, after));
    let names = [old, new].map(|fabric| fabric.memories.iter().map(|it| &it.name).collect());
    Edits::new(&pairing.memories, names, changes, |_, _| Vec::new())
}

/// Where ports have come or gone, their numbers say nothing, and nor does a driver that has come or gone with them.
fn rewirings(pairing: &FabricPairing, before: ComponentId, after: ComponentId) -> Vec<Change> {
    let (old, new) = (pairing.old.fabric, pairing.new.fabric);
    let is_switch = matches!(old.body(before), Body::Switch(_));
    let (before, after) = (&old.components[before].inputs, &new.components[after].inputs);
    let has_lost_ports = is_switch && before.iter().any(|it| pairing.component(it.0).is_none());
    if before.len() == after.len() && !has_lost_ports {
        let is_kept = |from: &Output, to: &Output| {
            let has_other_ports = old.part(from.0).outputs.len() != new.part(to.0).outputs.len();
            pairing.component(from.0) == Some(to.0) && (from.1 == to.1 || has_other_ports)
        };
        let name = |fabric: &Fabric, &Output(driver, port)| format!("{}:out{port}", fabric.components[driver].name);
        let ports = before.iter().zip(after).enumerate().filter(|(_, (from, to))| !is_kept(from, to));
        return ports
            .map(|(port, (from, to))| Change::new(format!("in{port}"), name(old, from), name(new, to)))
            .collect();
    }
    let mut counts = BTreeMap::<ComponentId, [usize; 2]>::new();
    before.iter().filter_map(|it| pairing.component(it.0)).for_each(|driver| counts.entry(driver).or_default()[0] += 1);
    let known = after.iter().filter(|it| pairing.components.origin(it.0.index()).is_some());
    known.for_each(|it| counts.entry(it.0).or_default()[1] += 1);
    let change = |(driver, [from, to]): (ComponentId, [usize; 2])| {
        Change::of(format!("wires from {}", new.components[driver].name), from, to)
    };
    counts.into_iter().filter_map(change).collect()
}
