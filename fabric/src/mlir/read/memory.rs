//! Mems, and the storage that they reach.
//!
//! A mem's *targets* are its memref operands, and then any storage of its own. Which memories those stand for is known
//! only once the fabric is inlined.

use std::collections::BTreeSet;
use std::ops::Range;

use loom_model::Id;
use loom_model::fabric::{Body, Memory, MemoryEngine, MemoryId, Part};
use loom_syntax::fabric::{OPERAND_GROUPS, SCHEDULE};
use loom_syntax::{Attribute, Data, Entry, Operation};

use super::attributes::{Attributes, dictionary, each, expected, items, mask, number, numbers, text};
use super::values::{Port, Signature};
use super::{Budget, Read, checked_part, invalid};

const TEMPORAL_KEYS: [&str; 2] = ["tag_width", "operation_table_size"];
const OTHER_KEYS: [&str; 10] = [
    SCHEDULE,
    OPERAND_GROUPS,
    "load_group_size",
    "store_group_size",
    "data_width",
    "dispatch_eligibility",
    "operation_issue_depth",
    "one_port",
    "indexed",
    "storage",
];
const TIMING_KEYS: [&str; 4] = ["latency", "banks", "word_bytes", "order"];

pub(super) struct Mem {
    pub(super) managers: usize,
    pub(super) storage: Option<Storage>,
    /// Its interfaces list the numbers of targets, in place of memories.
    pub(super) engine: Option<Part>,
    /// For each memref result, the targets that it leads to.
    pub(super) subordinates: Vec<Vec<u32>>,
}

/// A memory, as far as its description goes.
#[derive(Clone)]
pub(super) struct Storage {
    pub(super) memory: Memory,
    /// If not, it gets a bank for each interface that reaches it.
    pub(super) has_banks: bool,
    /// Its place in the fabric's list.
    pub(super) order: Option<usize>,
}

impl Storage {
    /// The memory behind a memref argument. It has no name unless it is given one.
    pub(super) fn external(description: Option<&Attribute>) -> Read<Self> {
        let empty = Attribute { at: 0, data: Data::Dictionary(Vec::new()) };
        let description = description.unwrap_or(&empty);
        Self::new(description.at, &Attributes::only(description, &[&["name"], &TIMING_KEYS[..]].concat())?, None)
    }

    fn local(description: &Attribute) -> Read<Self> {
        let attributes = Attributes::only(description, &[&["bytes"], &TIMING_KEYS[..]].concat())?;
        Self::new(description.at, &attributes, Some(attributes.required("bytes", number)?))
    }

    fn new(at: usize, attributes: &Attributes, local_bytes: Option<u64>) -> Read<Self> {
        let memory = Memory {
            name: attributes.optional("name", text)?.unwrap_or_default().into(),
            local_bytes,
            latency: attributes.number_or("latency", if local_bytes.is_some() { 1 } else { 2 })?,
            banks: attributes.number_or("banks", 1)?,
            word_bytes: attributes.number_or("word_bytes", 8)?,
        };
        memory.check().map_err(|fault| invalid(at, format!("the memory {fault}")))?;
        Ok(Self { memory, has_banks: attributes.get("banks").is_some(), order: attributes.optional("order", number)? })
    }
}

pub(super) fn read(op: &Operation, ports: &Signature, budget: &mut Budget) -> Read<Mem> {
    let attributes = Attributes::knowing(op, &[&TEMPORAL_KEYS[..], &OTHER_KEYS].concat())?;
    let is_temporal = attributes.is_temporal(&TEMPORAL_KEYS)?;
    ports.check_tag_width(&attributes)?;
    let (managers, subordinates) = (memrefs(op, &ports.inputs)?, memrefs(op, &ports.outputs)?);
    let (inputs, outputs) = (&ports.inputs[managers..], &ports.outputs[subordinates..]);
    let (loads, stores) = interfaces(op, &attributes, managers, inputs.len(), outputs.len())?;

    let storage = attributes.optional("storage", Storage::local)?;
    let (targets, counts) = (managers + usize::from(storage.is_some()), [loads, stores, subordinates]);
    if targets == 0 {
        return Err(invalid(op.at, "the mem reaches no memory").help("give it a memref in `mgr(..)`, or `storage`"));
    }
    budget.spend(op.at, targets * counts.iter().sum::<usize>())?;
    let [load_rows, store_rows, subordinates] = dispatch(attributes.get("dispatch_eligibility"), counts, targets)?;

    let engine = || {
        let ids = |rows: Vec<Vec<u32>>| {
            rows.iter().map(|row| row.iter().map(|&it| MemoryId::new(it as usize)).collect()).collect()
        };
        let values = outputs.iter().step_by(2).take(loads).chain(inputs.iter().skip(2 * loads + 1).step_by(3));
        let widest = values.filter_map(|port| port.wire()).map(|wire| wire.bits).max().unwrap_or(0);
        let engine = MemoryEngine {
            loads: ids(load_rows),
            stores: ids(store_rows),
            data_bits: attributes.number_or("data_width", widest)?,
            issue_depth: attributes.number_or("operation_issue_depth", 1)?,
            one_port: attributes.flag_or("one_port", false)?,
            indexed: attributes.flag_or("indexed", true)?,
            rows: is_temporal.then(|| attributes.required("operation_table_size", number)).transpose()?,
        };
        checked_part("the mem", op.at, ports, Body::MemoryEngine(engine))
    };
    let has_engine = loads + stores + inputs.len() + outputs.len() > 0;
    Ok(Mem { managers, storage, engine: has_engine.then(engine).transpose()?, subordinates })
}

/// How many of the ports are memrefs, which come first.
fn memrefs(op: &Operation, ports: &[Port]) -> Read<usize> {
    let count = ports.iter().take_while(|port| port.wire().is_none()).count();
    match ports[count..].iter().all(|port| port.wire().is_some()) {
        true => Ok(count),
        false => Err(invalid(op.at, "the mem's memrefs must come before its other operands and results")),
    }
}

/// How many loads and stores there are. The operands, the results and any group sizes must agree on it.
fn interfaces(
    op: &Operation,
    attributes: &Attributes,
    managers: usize,
    inputs: usize,
    outputs: usize,
) -> Read<(usize, usize)> {
    let (loads, stores) = match attributes.optional(OPERAND_GROUPS, |sizes| each(sizes, number::<usize>))?.as_deref() {
        None => {
            let stores = inputs.saturating_sub(outputs) / 2;
            (inputs.saturating_sub(3 * stores) / 2, stores)
        }
        Some(&[memrefs, loads, stores]) if memrefs == managers && loads.checked_add(stores) == Some(inputs) => {
            (loads / 2, stores / 3)
        }
        Some(_) => return Err(invalid(op.at, "the mem's memrefs, and no other operands, go in `mgr(..)`")),
    };
    if 2 * loads + 3 * stores != inputs {
        return Err(invalid(
            op.at,
            "the mem needs an address and an order for each load, and a value too for each store",
        ));
    }
    for (key, count) in [("load_group_size", loads), ("store_group_size", stores)] {
        if let Some(given) = attributes.get(key)
            && number::<usize>(given)? != count
        {
            return Err(invalid(given.at, format!("`{key}` differs from the ports, which make it {count}")));
        }
    }
    Ok((loads, stores))
}

/// The targets of each load, each store and each subordinate, of which there are `counts`. By default they are all.
fn dispatch(table: Option<&Attribute>, counts: [usize; 3], targets: usize) -> Read<[Vec<Vec<u32>>; 3]> {
    let [loads, stores, _] = counts;
    let (interfaces, all) = (loads + stores, counts.iter().sum());
    let mut rows = vec![Vec::from_iter(0..targets as u32); all];
    let mut fill = |given: &Attribute, range: Range<usize>| {
        if items(given).len() != range.len() {
            return Err(expected(given, &format!("a list of targets for each port, {} in all", range.len())));
        }
        each(given, |row| reached(row, targets)).map(|found| rows[range].clone_from_slice(&found))
    };
    match table {
        None => {}
        Some(list @ Attribute { data: Data::List(_) | Data::Array(..), .. }) => {
            fill(list, 0..if items(list).len() == all { all } else { interfaces })?;
        }
        Some(groups) => {
            let ranges =
                [("load", 0..loads), ("store", loads..interfaces), ("op", 0..interfaces), ("sub", interfaces..all)];
            for Entry { key, at, value } in dictionary(groups)? {
                let unknown = || invalid(*at, format!("unknown group of ports `{key}`"));
                let range = ranges.iter().find(|(start, _)| key.starts_with(start)).map(|(_, range)| range.clone());
                fill(
                    value,
                    range.ok_or_else(|| unknown().expecting(key, ["loads", "stores", "operations", "subordinates"]))?,
                )?;
            }
        }
    }
    let mut rows = rows.into_iter();
    Ok(counts.map(|count| rows.by_ref().take(count).collect()))
}

fn reached(row: &Attribute, targets: usize) -> Read<Vec<u32>> {
    let listed = if let Data::String(_) = row.data { mask(row, targets, "target")? } else { numbers(row)? };
    match listed.iter().max() {
        None => Err(invalid(row.at, "this port reaches no target")),
        Some(&last) if last as usize >= targets => {
            Err(invalid(row.at, format!("there is no target {last}"))
                .help("the memrefs count from 0, and storage is last"))
        }
        Some(_) => Ok(BTreeSet::from_iter(listed).into_iter().collect()),
    }
}
