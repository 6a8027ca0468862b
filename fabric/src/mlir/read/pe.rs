//! PEs. Tags stop at their ports, so inside one only the widths of data are compared.

use loom_model::fabric::{Body, Gate, Part, Pe, QueueSharing, Schedule, Unit};
use loom_syntax::fabric::{FU, SCHEDULE};
use loom_syntax::{Operation, Value};

use super::attributes::{Attributes, choice, number};
use super::library::Library;
use super::values::{self, Port, Scope, Signature, check_match};
use super::{Hardware, Read, checked_part, invalid, symbols, unsupported};

const TEMPORAL_KEYS: [&str; 8] = [
    "tag_width",
    "num_instruction",
    "num_reg_fifo",
    "reg_fifo_depth",
    "reg_fifo_ports",
    "operand_buffer_size",
    "operand_buffer_mode",
    "fu_config_mode",
];

/// A temporal PE may bind its inputs as `tagged to untagged`. Its `ports` then get their tags back.
pub(super) fn read(library: &mut Library, op: &Operation, ports: &mut Signature) -> Read<Part> {
    let attributes = Attributes::knowing(op, &[&TEMPORAL_KEYS[..], &[SCHEDULE, "any_operands"]].concat())?;
    let temporal = attributes.is_temporal(&TEMPORAL_KEYS)?.then(|| schedule(&attributes)).transpose()?;
    let outer = ports.outputs.first().and_then(|port| port.wire());
    if let (Some(outer), Some(_), false) = (outer, temporal, symbols::is_template(op)) {
        let stripped = ports.inputs.iter_mut().filter(|port| **port == Port::Token(outer).without_tag());
        stripped.for_each(|port| *port = Port::Token(outer));
    }
    ports.check_tag_width(&attributes)?;

    let (block, operations, end) = values::body(op)?;
    let [found, declared] = [&values::ports(&block.arguments)?, &ports.inputs].map(|it| without_tags(it));
    check_match(op.at, "input", &block.arguments, &found, &declared)?;
    let scope = Scope::new(block)?;
    let mut units = Vec::new();
    for inner in operations {
        if library.kind(inner) != FU {
            return Err(invalid(inner.at, format!("a PE holds only `{FU}`s, and this is a `{}`", library.kind(inner))));
        } else if !symbols::is_template(inner) {
            inner.operands.iter().try_for_each(|operand| check_is_input(&scope, operand, block.arguments.len()))?;
            units.push(unit(library, inner, outer.map_or(0, |wire| wire.bits))?);
        }
    }
    // Selectors drive the outputs, so a yield says nothing.
    end.iter().flat_map(|end| &end.operands).try_for_each(|operand| scope.find_ignoring_tags(operand).map(drop))?;
    let any_operands = attributes.flag_or("any_operands", false)?;
    checked_part("the PE", op.at, ports, Body::Pe(Pe { units, temporal, any_operands }))
}

fn schedule(attributes: &Attributes) -> Read<Schedule> {
    use QueueSharing::{AllFuShare, PerInputPort, PerInstruction};
    let sharings =
        [("per_instruction", PerInstruction), ("per_input_port", PerInputPort), ("all_fu_share", AllFuShare)];
    let configurations = [("per_instruction_fu_config", false), ("per_fu_config", true)];
    let registers = attributes.number_or("num_reg_fifo", 0)?;
    Ok(Schedule {
        rows: attributes.required("num_instruction", number)?,
        operand_slots: attributes.number_or("operand_buffer_size", 2)?,
        operand_sharing: attributes
            .optional("operand_buffer_mode", |it| choice(it, &sharings))?
            .unwrap_or(PerInstruction),
        registers,
        register_slots: attributes.number_or("reg_fifo_depth", if registers > 0 { 2 } else { 0 })?,
        register_ports: attributes.number_or("reg_fifo_ports", 1)?,
        shared_configuration: attributes.optional("fu_config_mode", |it| choice(it, &configurations))?.unwrap_or(false),
    })
}

fn check_is_input(scope: &Scope, operand: &Value, inputs: usize) -> Read<()> {
    if scope.find_ignoring_tags(operand)? < inputs {
        return Ok(());
    }
    let fault = invalid(operand.at, format!("a unit reads only its PE's inputs, and `{operand}` is a unit's result"));
    Err(fault.help("ops that feed each other go in one `fabric.fu`"))
}

fn unit(library: &mut Library, op: &Operation, pe_bits: u32) -> Read<Unit> {
    let template = library.hardware(op)?;
    let Hardware::Unit(unit) = &template.hardware else { unreachable!("its op is a `{FU}`") };
    // The model has no width for a unit's output but that of the value.
    for (output, (&tap, port)) in unit.outputs.iter().zip(&template.ports.outputs).enumerate() {
        if port.wire().is_some_and(|wire| wire.bits < pe_bits.min(unit.bits(tap).unwrap_or(0))) {
            let fault = unsupported(op.at, format!("the unit narrows its result {output} to less than the PE's ports"));
            return Err(fault.help("give the op that makes it a narrower result"));
        }
    }
    library.budget.spend(op.at, size(unit))?;
    Ok(unit.clone())
}

/// About how many words a copy takes.
fn size(unit: &Unit) -> usize {
    let lists = unit.cells.iter().map(|cell| match &cell.gate {
        Gate::Op(datapath) => {
            let names = datapath.ops.iter().map(|opcode| opcode.name());
            let names = names.chain(datapath.predicates.iter().flatten().map(String::as_str));
            names.map(|name| 4 + name.len() / 8).sum::<usize>() + datapath.float_bits.as_ref().map_or(0, Vec::len)
        }
        Gate::Mux | Gate::Demux => 0,
    });
    lists.sum::<usize>() + unit.cells.iter().map(|cell| 16 + cell.inputs.len() + cell.outputs.len()).sum::<usize>()
}

fn without_tags(ports: &[Port]) -> Vec<Port> {
    ports.iter().map(|port| port.without_tag()).collect()
}
