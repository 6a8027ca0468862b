//! What two systems differ in. Their stations and links go by their names.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::system::{Role, System};
use serde_json::{Value, json};

use super::{Change, Edits};
use crate::compare::pairing::Pairing;

/// Each station and link, with what is known of it.
fn facts(system: &System) -> Vec<(&String, BTreeMap<String, Value>)> {
    let joined = |a: Value, b: Value| [a, b].into_iter().filter_map(|it| it.as_object().cloned()).flatten().collect();
    let stations = system.stations.iter().map(|station| {
        let facts = match &station.role {
            Role::Host(host) => joined(json!({"role": "host"}), json!(host)),
            Role::Core(module, core) => {
                joined(json!({"role": "core", "module": system.modules[*module].name}), json!(core))
            }
            Role::Memory(memory) => joined(json!({"role": "memory"}), json!(memory)),
            Role::Router => joined(json!({"role": "router"}), Value::Null),
        };
        (&station.name, facts)
    });
    let links = system.links.iter().map(|link| {
        let [from, to] = [link.from, link.to].map(|it| &system.stations[it].name);
        (&link.name, joined(json!({"from": from, "to": to}), json!(link.carrier)))
    });
    // The first core's own differences are told in full.
    let others = system.modules.iter().filter(|module| module.name != system.first_core().name);
    stations
        .chain(links)
        .chain(others.map(|it| (&it.name, joined(json!({"hardware": it.identity()}), Value::Null))))
        .collect()
}

pub(super) fn edits(before: &System, after: &System) -> Edits {
    let (old, new) = (facts(before), facts(after));
    let [old_names, new_names] = [&old, &new].map(|all| Vec::from_iter(all.iter().map(|it| it.0)));
    let mut pairing = Pairing::empty(old.len(), new.len());
    pairing.join_equal(old_names.iter().enumerate(), new_names.iter().enumerate());
    let changes = |a: usize, b: usize| {
        let keys = BTreeSet::from_iter(old[a].1.keys().chain(new[b].1.keys()));
        keys.into_iter().filter_map(|key| Change::of(key, old[a].1.get(key), new[b].1.get(key))).collect()
    };
    Edits::new(&pairing, [old_names, new_names], changes, |_, _| Vec::new())
}
