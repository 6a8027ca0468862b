//! The parameters that two parts differ in.
//!
//! They are compared in their stored form, so that a parameter that is added to a part is never overlooked.

use std::collections::BTreeSet;

use loom_model::fabric::{Body, Gate, MemoryId, Part, Unit, Wire};
use loom_model::free_name;
use serde_json::{Map, Value, json};

use super::Change;

/// Keys that only group others, and are left out of those others' names.
const GROUPS: [&str; 6] = ["temporal", "gate", "op", "cells", "discipline", "retag"];

/// Each comes with the name of each memory that it may reach.
pub(super) fn of_parts(parts: [(&Part, &dyn Fn(MemoryId) -> String); 2]) -> Vec<Change> {
    let [mut old, mut new] = parts.map(|(part, memory)| stored(part, memory));
    // A grant lists every input, so it cannot stay the same when their number changes.
    if old["inputs"] != new["inputs"] {
        for side in [&mut old, &mut new] {
            if let Some(grant @ Value::Object(_)) = side.pointer_mut("/temporal/grant") {
                *grant = json!(grant.as_object().and_then(|it| it.keys().next()));
            }
        }
    }
    of_values(&old, &new)
}

/// The leaves that differ, each named by the keys that lead to it.
pub(super) fn of_values(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    compare("", "", old, new, &mut changes);
    changes
}

fn compare(outer: &str, key: &str, old: &Value, new: &Value, changes: &mut Vec<Change>) {
    let path = format!("{outer} {key}");
    if let (Value::Object(before), Value::Object(after)) = (old, new) {
        let path = if GROUPS.contains(&key) { outer } else { path.trim() };
        for key in before.keys().chain(after.keys().filter(|&key| !before.contains_key(key))) {
            compare(path, key, &old[key], &new[key], changes);
        }
    } else if old != new {
        let brief = |it: &Value| if it.is_object() && key != "discipline" { json!("present") } else { it.clone() };
        changes.push(Change::new(path.trim(), brief(old), brief(new)));
    }
}

fn stored(part: &Part, memory: &dyn Fn(MemoryId) -> String) -> Value {
    let body = json!(part.body);
    let mut fields = match body.as_object().and_then(|it| it.values().next()) {
        Some(Value::Object(fields)) => fields.clone(),
        Some(kind) => Map::from_iter([("kind".into(), kind.clone())]),
        None => Map::new(),
    };
    match &part.body {
        Body::Pe(pe) => {
            fields.shift_remove("units");
            for unit in &pe.units {
                let name = free_name(&unit_name(unit), " #", |name| !fields.contains_key(name));
                fields.insert(name, stored_unit(unit));
            }
        }
        Body::MemoryEngine(engine) => {
            for (key, interfaces) in [("loads", &engine.loads), ("stores", &engine.stores)] {
                let reach = |memories: &Vec<MemoryId>| BTreeSet::from_iter(memories.iter().map(|&it| memory(it)));
                fields.insert(key.into(), json!(Vec::from_iter(interfaces.iter().map(reach))));
            }
        }
        _ => {}
    }
    for (side, wires) in [("input", &part.inputs), ("output", &part.outputs)] {
        fields.insert(format!("{side}s"), json!(wires.len()));
        fields.insert(format!("{side} width"), widths(wires));
    }
    Value::Object(fields)
}

fn widths(wires: &[Wire]) -> Value {
    match wires {
        [first, rest @ ..] if rest.iter().all(|it| it == first) => json!(first),
        _ => json!(wires),
    }
}

/// After the first op of each of its datapaths.
fn unit_name(unit: &Unit) -> String {
    let first_ops = unit.cells.iter().filter_map(|cell| match &cell.gate {
        Gate::Op(datapath) => datapath.ops.first().map(ToString::to_string),
        Gate::Mux | Gate::Demux => None,
    });
    format!("unit {}", Vec::from_iter(first_ops).join("+"))
}

fn stored_unit(unit: &Unit) -> Value {
    let cells = unit.cells.iter().enumerate().map(|(index, cell)| (format!("cell {index}"), json!(cell)));
    let cells = if let [only] = &unit.cells[..] { json!(only) } else { Value::from_iter(cells) };
    json!({"input widths": unit.inputs, "cells": cells, "results": unit.outputs})
}
