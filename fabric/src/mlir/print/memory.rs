//! Memories and memory engines.

use std::collections::BTreeSet;

use loom_model::fabric::{Memory, MemoryEngine, MemoryId, Part, Wire};
use loom_model::{Id, IdVec};
use loom_syntax::fabric::{MEM, OPERAND_GROUPS};
use loom_syntax::{Data, Entry, Form, Operation, Type, Value};

use super::{scheduled, wire_type};

pub(super) fn memref(memory: &Memory, form: Form) -> Type {
    let bits = 8 * memory.word_bytes;
    let element = match form {
        Form::Custom => wire_type(Wire::untagged(bits)),
        // A tool without the dialect refuses its types as elements.
        Form::Generic => Type::named(format!("i{bits}"), ""),
    };
    Type::MemRef { shape: "?x".into(), element: element.into() }
}

/// Gives the arguments of `top` that are the external memories, and the ops that are the local ones.
pub(super) fn declare(
    memories: &IdVec<MemoryId, Memory>,
    memrefs: &IdVec<MemoryId, Value>,
    top: &mut Operation,
) -> (Vec<Value>, Vec<Operation>) {
    let has_externals_first = memories.is_sorted_by_key(|memory| memory.local_bytes.is_some());
    let (mut arguments, mut externals, mut locals) = (Vec::new(), Vec::new(), Vec::new());
    for (id, Memory { name, local_bytes, latency, banks, word_bytes }) in memories.entries() {
        let first = local_bytes.map_or(Entry::new("name", name.as_str()), |bytes| Entry::new("bytes", bytes));
        let timing =
            [("latency", latency), ("banks", banks), ("word_bytes", word_bytes)].map(|(key, &it)| Entry::new(key, it));
        let order = (!has_externals_first).then(|| Entry::new("order", id.index() as u32));
        let description = Data::Dictionary([first].into_iter().chain(timing).chain(order).collect());
        if local_bytes.is_some() {
            let mut op = Operation { results: vec![memrefs[id].clone()], ..scheduled(MEM, false) };
            op.set(OPERAND_GROUPS, Data::array("i32", [0; 3]));
            op.set("storage", description);
            op.set("name", name.as_str());
            locals.push(op);
        } else {
            arguments.push(memrefs[id].clone());
            externals.push(description);
        }
    }
    if !externals.is_empty() {
        top.set("memories", Data::list(externals));
    }
    (arguments, locals)
}

/// Its template, and the memories that an instance passes to it.
pub(super) fn engine(part: &Part, engine: &MemoryEngine) -> (Operation, Vec<MemoryId>) {
    let interfaces = || engine.loads.iter().chain(&engine.stores);
    let memories = Vec::from_iter(BTreeSet::from_iter(interfaces().flatten().copied()));
    let mut op = scheduled(MEM, engine.rows.is_some());
    op.set("load_group_size", engine.loads.len() as u32);
    op.set("store_group_size", engine.stores.len() as u32);
    op.set("data_width", engine.data_bits);
    if interfaces().any(|reached| *reached != memories) {
        let target = |memory: &MemoryId| memories.partition_point(|other| other < memory) as u32;
        op.set("dispatch_eligibility", Data::list(interfaces().map(|reached| Data::list(reached.iter().map(target)))));
    }
    if let Some(rows) = engine.rows {
        let tag_bits = part.inputs[0].tag_bits;
        if part.inputs.iter().chain(&part.outputs).all(|wire| wire.tag_bits == tag_bits) {
            op.set("tag_width", tag_bits);
        }
        op.set("operation_table_size", rows);
    }
    op.set("operation_issue_depth", engine.issue_depth);
    op.set("one_port", engine.one_port);
    op.set("indexed", engine.indexed);
    (op, memories)
}
