//! From a [`Fabric`] to generic ops: a template for each part that is long to write, and then the top module.

mod memory;
mod parts;
mod pe;
mod system;

use loom_model::fabric::{Body, Clock, MemoryId, Output, Part, PartId, Wire};
use loom_model::{Fabric, IdVec};
use loom_syntax::fabric::{
    BITS, CALLEE, INSTANTIATE, MODULE, PORT_TYPES, SCHEDULE, SIGNATURE, SYMBOL, TAGGED_BITS, YIELD,
};
use loom_syntax::{Block, Data, Entry, Form, Operation, Type, Value};

use super::names::Names;

/// How the components of one part are written.
struct Pattern {
    /// It lacks operands and results.
    op: Operation,
    /// The memories that it takes before its tokens.
    memories: Vec<MemoryId>,
}

pub(super) fn operations(fabric: &Fabric, form: Form) -> Vec<Operation> {
    let modules = fabric.system.as_ref().map_or(std::slice::from_ref(fabric), |system| &system.modules);
    let mut symbols = Names::default();
    modules.iter().chain([fabric]).for_each(|it| _ = symbols.reserve(&it.name));
    let modules = Vec::from_iter(modules.iter().flat_map(|it| module(it, &mut symbols, form)));
    modules.into_iter().chain(fabric.system.iter().map(|it| system::operation(&fabric.name, it))).collect()
}

fn module(fabric: &Fabric, symbols: &mut Names, form: Form) -> Vec<Operation> {
    let (mut names, mut file) = (Names::default(), Vec::new());
    let memrefs =
        fabric.memories.map(|it| Value::new(names.fresh(&identifier(&it.name)), None, memory::memref(it, form)));
    let results = fabric.components.map(|component| match &fabric.parts[component.part] {
        Part { body: Body::Host, outputs, .. } => {
            let arguments = numbered("in", outputs.iter().copied()).into_iter();
            arguments.map(|argument| Value { name: names.fresh(&argument.name), ..argument }).collect()
        }
        Part { outputs, .. } => group(&names.fresh(&identifier(&component.name)), outputs),
    });
    let patterns = patterns(fabric, &memrefs, symbols, &mut file);

    let mut top = Operation::new(MODULE);
    if let Some(Clock { contexts, links_per_cycle, keeps_results }) = fabric.clock {
        let limits = [Entry::new("contexts", contexts), Entry::new("links_per_cycle", links_per_cycle)];
        top.set(
            "clock",
            Data::Dictionary(limits.into_iter().chain([Entry::new("keeps_results", keeps_results)]).collect()),
        );
    }
    let (mut arguments, mut body) = memory::declare(&fabric.memories, &memrefs, &mut top);
    let (mut end, mut ends) = (Operation::new(YIELD), Vec::new());
    for (id, component) in fabric.components.entries() {
        let ports = &fabric.parts[component.part].inputs;
        let drivers = component.inputs.iter().map(|&Output(driver, port)| results[driver][port as usize].clone());
        let mut label = vec![Entry::new("name", component.name.as_str())];
        label.extend(component.position.map(|(x, y)| Entry::new("position", Data::list([x, y]))));
        let Some(Pattern { op, memories }) = &patterns[component.part] else {
            top.set("host", Data::Dictionary(label));
            arguments.extend(results[id].iter().cloned());
            (end, ends) = (connected(Operation::new(YIELD), Vec::new(), drivers, ports), wire_types(ports));
            continue;
        };
        let mut op = connected(op.clone(), memories.iter().map(|&it| memrefs[it].clone()).collect(), drivers, ports);
        op.results.clone_from(&results[id]);
        op.attributes.extend(label);
        body.push(op);
    }
    body.push(end);
    file.push(named(with_block(top, arguments.clone(), body), &fabric.name, types(&arguments), ends));
    file
}

/// The host has no pattern. Templates are added to `file`.
fn patterns(
    fabric: &Fabric,
    memrefs: &IdVec<MemoryId, Value>,
    symbols: &mut Names,
    file: &mut Vec<Operation>,
) -> IdVec<PartId, Option<Pattern>> {
    fabric.parts.map(|part| {
        let in_place = |op| Some(Pattern { op, memories: Vec::new() });
        let (kind, (template, memories)) = match &part.body {
            Body::Host => return None,
            Body::Fifo(fifo) => return in_place(parts::fifo(fifo)),
            Body::Boundary(boundary) => return in_place(parts::boundary(*boundary)),
            Body::Switch(switch) if parts::fits_one_switch(part) => return in_place(parts::switch(part, switch)),
            Body::Switch(switch) => ("crossbar", (parts::crossbar(part, switch), Vec::new())),
            Body::Pe(pe) => ("pe", (pe::template(part, pe), Vec::new())),
            Body::MemoryEngine(engine) => ("mem", memory::engine(part, engine)),
        };
        let symbol = symbols.fresh(kind);
        let inputs = memories.iter().map(|&memory| memrefs[memory].ty.clone()).chain(wire_types(&part.inputs));
        file.push(named(template, &symbol, inputs.collect(), wire_types(&part.outputs)));
        let mut op = Operation::new(INSTANTIATE);
        op.set(CALLEE, Data::Symbol(vec![symbol]));
        Some(Pattern { op, memories })
    })
}

/// As much of a name as a value's can hold: `pe[1,2]` gives `pe_1_2`.
fn identifier(name: &str) -> String {
    let words = Vec::from_iter(name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    let joined = words.join("_");
    if joined.starts_with(char::is_alphabetic) { joined } else { format!("v{joined}") }
}

pub(super) fn wire_type(Wire { bits, tag_bits }: Wire) -> Type {
    match tag_bits {
        0 => Type::named(BITS, bits.to_string()),
        _ => Type::named(TAGGED_BITS, format!("{bits}, {tag_bits}")),
    }
}

fn wire_types(wires: &[Wire]) -> Vec<Type> {
    wires.iter().map(|&wire| wire_type(wire)).collect()
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty.clone()).collect()
}

/// Results that share a name.
fn group(name: &str, wires: &[Wire]) -> Vec<Value> {
    (0..)
        .zip(wires)
        .map(|(index, &wire)| Value::new(name, (wires.len() > 1).then_some(index), wire_type(wire)))
        .collect()
}

/// Arguments, each with its number after the `stem`.
fn numbered(stem: &str, wires: impl IntoIterator<Item = Wire>) -> Vec<Value> {
    wires.into_iter().enumerate().map(|(at, wire)| Value::new(format!("{stem}{at}"), None, wire_type(wire))).collect()
}

fn named(mut op: Operation, symbol: &str, inputs: Vec<Type>, results: Vec<Type>) -> Operation {
    let header = [Entry::new(SYMBOL, symbol), Entry::new(SIGNATURE, Type::Function { inputs, results })];
    op.attributes.splice(..0, header);
    op
}

fn with_block(op: Operation, arguments: Vec<Value>, operations: Vec<Operation>) -> Operation {
    Operation { regions: vec![Block { arguments, operations, ..Block::default() }], ..op }
}

/// Gives the op its operands, converting the tokens to the `ports` where they differ.
fn connected(mut op: Operation, memrefs: Vec<Value>, tokens: impl Iterator<Item = Value>, ports: &[Wire]) -> Operation {
    let ports = [types(&memrefs), wire_types(ports)].concat();
    op.operands = memrefs.into_iter().chain(tokens).collect();
    if !op.operands.iter().map(|operand| &operand.ty).eq(&ports) {
        op.set(PORT_TYPES, Data::list(ports));
    }
    op
}

fn scheduled(name: &str, is_temporal: bool) -> Operation {
    let mut op = Operation::new(name);
    op.set(SCHEDULE, if is_temporal { "temporal" } else { "spatial" });
    op
}
