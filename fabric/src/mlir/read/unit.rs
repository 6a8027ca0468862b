//! Functional units, and the ops, muxes and demuxes in them.

use loom_model::dataflow::Predicate;
use loom_model::fabric::{Cell, Datapath, Family, Gate, Opcode, Tap, Unit};
use loom_syntax::fabric::{DEMUX, FU, MUX, OP, OP_LIST};
use loom_syntax::{Attribute, Data, Operation, Value};

use super::attributes::{Attributes, choice, each, expected, number, numbers, word};
use super::values::{self, Port, Scope, Signature, check_match};
use super::{Fault, Read, invalid};

/// In the order in which MLIR numbers them.
const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"];

pub(super) fn read(op: &Operation, ports: &Signature) -> Read<Unit> {
    Attributes::knowing(op, &[])?;
    let (block, operations, end) = values::body(op)?;
    check_match(op.at, "input", &block.arguments, &values::ports(&block.arguments)?, &ports.inputs)?;
    let scope = Scope::new(block)?;
    let results =
        (0..).zip(operations).flat_map(|(cell, op)| (0..op.results.len() as u32).map(move |it| Tap::Cell(cell, it)));
    let taps = Vec::from_iter((0..block.arguments.len() as u32).map(Tap::Input).chain(results));
    let find = |operands: &[Value]| operands.iter().map(|operand| Ok(taps[scope.find(operand)?])).collect::<Read<_>>();
    let cell =
        |op: &Operation| Ok(Cell { gate: gate(op)?, inputs: find(&op.operands)?, outputs: widths(&op.results)? });
    let unit = Unit {
        inputs: widths(&block.arguments)?,
        cells: operations.iter().map(cell).collect::<Read<_>>()?,
        outputs: find(values::yielded(op, end, &ports.outputs)?)?,
    };
    for (cell, op) in unit.cells.iter().zip(operations) {
        unit.check_cell(cell).map_err(|fault| invalid(op.at, format!("this is {fault}")))?;
    }
    unit.check().map_err(|fault| invalid(op.at, format!("the unit {fault}")))?;
    Ok(unit)
}

fn widths(values: &[Value]) -> Read<Vec<u32>> {
    let width = |value: &Value| match Port::of(value)? {
        Port::Token(wire) if !wire.is_tagged() => Ok(wire.bits),
        other => Err(invalid(value.at, format!("a unit works on untagged bits, and this is `{other}`"))),
    };
    values.iter().map(width).collect()
}

fn gate(op: &Operation) -> Read<Gate> {
    match op.name.as_str() {
        OP => datapath(op).map(Gate::Op),
        MUX => Attributes::knowing(op, &[]).map(|_| Gate::Mux),
        DEMUX => Attributes::knowing(op, &[]).map(|_| Gate::Demux),
        other => {
            Err(invalid(op.at, format!("a `{FU}` holds only `{OP}`, `{MUX}` and `{DEMUX}`, and this is a `{other}`")))
        }
    }
}

fn datapath(op: &Operation) -> Read<Datapath> {
    let known = [OP_LIST, "latency", "integer_widths", "float_formats", "predicates", "step_kind"];
    let attributes = Attributes::knowing(op, &known)?;
    let opcode = |name: &Attribute| word(name)?.parse().map_err(|error| Fault { at: name.at, error });
    let ops: Vec<Opcode> = attributes.required(OP_LIST, |list| each(list, opcode))?;
    let family = ops.iter().find_map(Opcode::family);
    let widest = |widths| numbers(widths)?.into_iter().max().ok_or_else(|| expected(widths, "a width"));
    let formats = attributes.optional("float_formats", |formats| each(formats, ieee_width))?;
    let predicates = attributes.optional("predicates", |all| each(all, |it| predicate(it, family)))?;
    // A graph's streams all add their step, so a unit that steps otherwise is left with no test that it can count by.
    let steps_otherwise = family == Some(Family::Stream) && attributes.get("step_kind").is_some_and(|kind| !adds(kind));
    Ok(Datapath {
        latency: attributes.number_or("latency", family.map_or(1, Family::default_latency))?,
        integer_bits: attributes.optional("integer_widths", widest)?,
        float_bits: formats.map(|formats| formats.into_iter().flatten().collect()),
        predicates: if steps_otherwise { Some(Vec::new()) } else { predicates },
        ops,
    })
}

fn adds(step_kind: &Attribute) -> bool {
    let is_addition = |name: &str| name.to_lowercase().starts_with("add") || name.starts_with('+');
    word(step_kind).is_ok_and(is_addition) || number::<u32>(step_kind).is_ok_and(|kind| kind == 0)
}

/// `f32` or `32`. Formats such as `bf16` and `f8E5M2` have none.
fn ieee_width(format: &Attribute) -> Read<Option<u32>> {
    if let Data::Integer(..) = format.data {
        return number(format).map(Some);
    }
    let name = word(format)?.to_lowercase();
    match name.strip_prefix('f').and_then(|bits| bits.parse().ok()) {
        None if !["bf16", "tf32", "f4e", "f6e", "f8e"].iter().any(|other| name.starts_with(other)) => {
            Err(invalid(format.at, format!("unknown float format `{name}`")).help("write `f16`, `f32` or `f64`"))
        }
        bits => Ok(bits),
    }
}

fn predicate(attribute: &Attribute, family: Option<Family>) -> Read<String> {
    if let Ok(name) = word(attribute).map(str::to_lowercase)
        && name.parse::<Predicate>().is_ok()
    {
        return Ok(name);
    }
    let names: &[&str] = if family == Some(Family::FloatCompare) { &FLOAT_PREDICATES } else { &INTEGER_PREDICATES };
    choice(attribute, &Vec::from_iter(names.iter().map(|&name| (name, name)))).map(String::from)
}
